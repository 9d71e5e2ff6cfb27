"""The checker of the connected subgraph SDP: any candidate in, a proved bracket out.

Of a matrix M only m = √diag M is kept, since mmᵀ is as feasible and as good (Theorem 3.4).
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.deadline import NO_DEADLINE, Deadline
from graphcert.certificates.candidates import finite_array
from graphcert.certificates.subgraph.witnesses import (
    RankOne,
    UpperWitness,
    lower_bound,
    upper_bound,
)
from graphcert.graphs.align import node_numbers
from graphcert.problems.solution import Bracket
from graphcert.problems.subgraph import SubgraphProblem

BASIS = "sums and products checked node by node"
# The shares of the time left that each repair may search for. A few solves follow each search.
LOWER_SHARE, UPPER_SHARE = 0.35, 0.8


def bracket_of(problem: SubgraphProblem, primal: RankOne, dual: UpperWitness) -> Bracket:
    """The bracket of two witnesses, without repair. A witness that fails gives an infinite end."""
    lower, upper = lower_bound(problem, primal), upper_bound(problem, dual)
    return Bracket(problem=problem, lower=lower, upper=upper, primal=primal, dual=dual, basis=BASIS)


# An extreme candidate may overflow during repair. The result then fails its certificate.
@np.errstate(all="ignore")
def check(
    problem: SubgraphProblem,
    candidate: Any = None,
    dual: Any = None,
    *,
    deadline: Deadline = NO_DEADLINE,
) -> Bracket:
    """Repair a candidate and a dual point, each over all the graph's nodes, and bracket the SDP.

    Args:
        candidate: A matrix M, a vector m for M = mmᵀ/mᵀm, or a `RankOne`. For a matrix, `details`
            gives its `claimed_value` ⟨C,M⟩, its `violations`, and the worst as `infeasibility`.
        dual: A square Y, any other array F for Y = FFᵀ, or an `UpperWitness`.
        deadline: The repairs are cut short in time for it, which only widens the bracket.
    """
    from graphcert.certificates.subgraph.lower import repaired_point, root_alone
    from graphcert.certificates.subgraph.upper import implied_dual, repaired_witness

    details = {}
    if candidate is None:
        primal = root_alone(problem)
    elif isinstance(candidate, RankOne) and lower_bound(problem, candidate) >= 0:
        primal = candidate
    else:
        entries = candidate_entries(problem, candidate)
        primal = repaired_point(problem, masses_of(entries), deadline.share(LOWER_SHARE))
        if entries.ndim == 2:
            details = _before_repair(problem, entries)
    if dual is None:
        implied = implied_dual(problem, primal, lower_bound(problem, primal))
        dual = repaired_witness(problem, implied, deadline.share(UPPER_SHARE))
    elif not isinstance(dual, UpperWitness) or upper_bound(problem, dual) == math.inf:
        dual = repaired_witness(
            problem, _distances_from_root(problem, dual), deadline.share(UPPER_SHARE)
        )
    return replace(bracket_of(problem, primal, dual), details=details)


def candidate_entries(problem: SubgraphProblem, candidate: Any) -> Floats:
    """The candidate as a finite n×n matrix, or as a vector of n masses."""
    given = candidate.m if isinstance(candidate, RankOne) else candidate
    return _finite(problem, given, "The candidate", square=True)


def masses_of(entries: Floats) -> Floats:
    """√diag M, at the scale of the entries."""
    return np.abs(entries) if entries.ndim == 1 else np.sqrt(np.maximum(entries.diagonal(), 0))


def _before_repair(problem: SubgraphProblem, M: Floats) -> dict[str, Any]:
    from graphcert.certificates.subgraph.violations import violations

    amounts, x = violations(problem, M), problem.signal
    return {
        "claimed_value": float(np.vdot(problem.C, M) if x is None else x @ M @ x),
        "infeasibility": max(amounts),
        "violations": amounts._asdict(),
    }


def _distances_from_root(problem: SubgraphProblem, dual: Any) -> Floats:
    """y_i = √⟨L_ri,Y⟩"""
    given = dual.y if isinstance(dual, UpperWitness) else dual
    Y = _finite(problem, given, "The dual point", square=False)
    n, r = len(Y), problem.root_position
    size = np.abs(Y).max(initial=0) or 1.0
    Y = Y / size
    if Y.shape == (n, n):
        squares: Floats = np.maximum(Y.diagonal() + Y[r, r] - Y[r] - Y[:, r], 0)
        return math.sqrt(size) * np.sqrt(squares)
    return np.asarray(min(size, 1e300) * np.linalg.norm((Y - Y[r]).reshape(n, -1), axis=1))


def _finite(problem: SubgraphProblem, given: Any, name: str, *, square: bool) -> Floats:
    """A vector or a matrix with a row for each node."""
    n = problem.graph.n_nodes
    flat = isinstance(given, list | tuple) and all(map(np.isscalar, given))
    if flat or getattr(given, "ndim", None) == 1:
        column = node_numbers(problem.graph, given, name.lower())[:, None]
        return finite_array(column, name, n, square=False)[:, 0]
    return finite_array(given, name, n, square=square)
