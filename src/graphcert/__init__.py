"""Graph clusters and connected anomalies by convex programs, each answer with its proof."""

import os
from typing import Any

import lazy_loader

from graphcert.problems.convert import as_graph
from graphcert.problems.graph import Graph

# The public names are listed in __init__.pyi and load on first use, CVXPY and Numba with them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


@as_graph.register
def _read_path(path: str | os.PathLike, **options: Any) -> Graph:
    """Let a path stand for a graph everywhere, although the problems know nothing of files."""
    from graphcert.files.graphs import read_graph

    return read_graph(path, **options)
