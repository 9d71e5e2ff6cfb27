"""A proved bracket on the slack form, which is the program that mirror descent solves.

    maximise ⟨C,M⟩ − ‖C‖s   subject to   M ⪰ 0,  M ≥ 0,  tr M = 1,  Q_γ(M) + sδD ⪰ 0.

The factor ‖C‖ makes δ free of the scale of C. Any M gives a lower bound with the least s that it
needs, and any Y ⪰ 0 with ⟨D,Y⟩ ≤ ‖C‖/δ gives the upper bound λ_max(C + P(Y)). The value is at
least the SDP's, and equal to it once δ is small enough.
"""

from scipy.linalg import eigvalsh

from graphcert.problems.subgraph import SubgraphProblem


def objective_norm(problem: SubgraphProblem) -> float:
    """‖C‖ on the root's component, or 1 if C is zero there."""
    part = problem.connected
    if part.signal is not None:
        return float(part.signal @ part.signal) or 1.0
    return float(eigvalsh(part.C)[-1]) or 1.0
