"""Proof files: `save_proof` writes one, and `verify` checks it with no solver and no checker."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
