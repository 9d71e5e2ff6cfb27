"""A fast heuristic that proposes labels for any objective Σ_{same cluster} (A_ij − ρ w_i v_j).

It proves nothing. Every cluster that it returns is connected, by positive edges or by `together`.
"""

from graphcert.solvers.leiden.evolution import Evolution
from graphcert.solvers.leiden.objective import Objective
from graphcert.solvers.leiden.proposals import polish, round_matrix, search, with_n_clusters

__all__ = ["Evolution", "Objective", "polish", "round_matrix", "search", "with_n_clusters"]
