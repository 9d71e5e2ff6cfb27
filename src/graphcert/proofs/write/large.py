"""The evidence in a proof file about the best partition: trees, and that of any large pieces."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from graphcert.certificates.large.checker import PieceDual, PiecewiseDual
from graphcert.certificates.large.flows import FlowDual
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.solution import Bracket
from graphcert.proofs.verify.large import ARCS_PER_UNIT, ARRAYS, FLOWS, LOWERED, SPECTRAL, TRIVIAL
from graphcert.proofs.write import cuts
from graphcert.proofs.write.evidence import Draft, Parts, lower_triangle


def drafts(problem: BestPartitionProblem, bracket: Bracket, result: Any) -> Iterator[Draft]:
    """There is one draft, since the checker has already allowed for the verifier's rounding."""
    if not isinstance(dual := bracket.dual, PiecewiseDual):
        yield from cuts.drafts(problem, bracket, result)
        return
    clusters: Any = result.primal if isinstance(result, Bracket) else result.clusters
    arrays = cuts.tree_arrays(problem, clusters, dual.forest) | {"pieces": dual.pieces}
    lowered = {} if dual.resolution is None else {LOWERED: dual.resolution}
    # Routing a flow again would double the time of the run, so it is checked without its passes.
    yield Draft(
        "pieces",
        arrays | _joined(dual.duals),
        problem.parameters | lowered,
        stand_ins=_joined(map(_without_passes, dual.duals)),
        gain=math.fsum(each.gain for each in dual.duals if isinstance(each, FlowDual)),
    )


def _without_passes(dual: PieceDual) -> PieceDual:
    if isinstance(dual, FlowDual):
        return replace(dual, plans=(), shares=np.empty(0, int))
    return dual


def _joined(duals: Iterable[PieceDual]) -> Parts:
    """The arrays of one piece after the other."""
    pieces = list(map(_arrays, duals))
    return {
        name: np.concatenate([np.ravel(piece.get(name, np.empty(0, np.int8))) for piece in pieces])
        for name in ARRAYS
    }


def _arrays(dual: PieceDual) -> dict[str, Any]:
    if dual is None:
        return {"arguments": [TRIVIAL, 0, 0, 0]}
    if isinstance(dual, FlowDual):
        return {
            "arguments": [FLOWS, len(dual.plans), -(-dual.arcs // ARCS_PER_UNIT), dual.seed],
            "masses": np.append(dual.network.sources, dual.network.sinks),
            "capacities": dual.network.capacities,
            "plans": np.append(dual.first_level, np.column_stack([dual.plans, dual.shares])),
        }
    return {
        "arguments": [SPECTRAL, len(dual.paths), len(dual.lift), 0],
        "paths": dual.paths,
        "amounts": dual.amounts,
        "blocks": dual.blocks,
        "lift": lower_triangle(dual.lift),
        "D": dual.diagonal,
    }
