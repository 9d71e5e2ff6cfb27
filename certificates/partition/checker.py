"""Turn any candidate for the tightening into a proved bracket on its optimum."""

from typing import Any

from graphcert.certificates.partition.dual import dense_bound, edge_bound
from graphcert.certificates.partition.primal import feasible_point
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.solution import Bracket


def check(
    problem: PartitionProblem,
    candidate: Any = None,
    dual: Any = None,
    *,
    top_eigenvalue: float | None = None,
) -> Bracket:
    """Prove lower ≤ optimum ≤ upper, trusting neither point."""
    point, lower = feasible_point(problem, candidate)
    bound = edge_bound(problem) if dual is None else dense_bound(problem, dual, top_eigenvalue)
    return Bracket(problem=problem, lower=lower, primal=point, **bound._asdict())
