"""The evidence in a proof file about the best partition: trees, and that of any large pieces."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from graphcert.certificates.large.checker import PiecewiseDual
from graphcert.certificates.large.flows import FlowDual
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.solution import Bracket
from graphcert.proofs.verify.large import ARCS_PER_UNIT, ARRAYS, FLOWS, SPECTRAL, TRIVIAL
from graphcert.proofs.write import cuts
from graphcert.proofs.write.evidence import Draft, lower_triangle


def drafts(problem: BestPartitionProblem, bracket: Bracket, result: Any) -> Iterator[Draft]:
    """The checker has left the verifier its room already, so there is one draft."""
    if not isinstance(dual := bracket.dual, PiecewiseDual):
        yield from cuts.drafts(problem, bracket, result)
        return
    parts: dict[str, list[Any]] = defaultdict(list)
    for each in dual.duals:
        if each is None:
            arrays: dict[str, Any] = {"arguments": [TRIVIAL, 0, 0, 0]}
        elif isinstance(each, FlowDual):
            work = -(-each.arcs // ARCS_PER_UNIT)
            arrays = {
                "arguments": [FLOWS, len(each.plans), work, each.seed],
                "masses": np.append(each.network.sources, each.network.sinks),
                "capacities": each.network.capacities,
                "plans": np.append(each.first_level, np.column_stack([each.plans, each.shares])),
            }
        else:
            arrays = {
                "arguments": [SPECTRAL, len(each.paths), len(each.lift), 0],
                "paths": each.paths,
                "amounts": each.amounts,
                "blocks": each.blocks,
                "lift": lower_triangle(each.lift),
                "D": each.diagonal,
            }
        for name, values in arrays.items():
            parts[name].append(np.ravel(values))
    clusters: Any = result.primal if isinstance(result, Bracket) else result.clusters
    arrays = cuts.tree_arrays(problem, clusters, dual.forest) | {"pieces": dual.pieces}
    arrays |= {name: np.concatenate(parts[name] or [np.empty(0, int)]) for name in ARRAYS}
    yield Draft("pieces", arrays, problem.parameters)
