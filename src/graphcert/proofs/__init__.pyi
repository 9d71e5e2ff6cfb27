from .saving import save_proof as save_proof
from .verdict import Verdict as Verdict
from .verifier import verify as verify
