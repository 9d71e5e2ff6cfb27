"""The evidence in a proof file for the connected subgraph SDP."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphcert._support.errors import InputError
from graphcert.certificates.subgraph.connectivity import check_connectivity
from graphcert.problems.solution import Bracket
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.problems.subgraph_objective import arrays_of
from graphcert.proofs.identity import stored_names
from graphcert.proofs.write.evidence import Draft


def drafts(problem: SubgraphProblem, bracket: Any, result: Any) -> Iterator[Draft]:
    """The rank-one primal and dual points, and any set with the flow that connects it."""
    if bracket is None:
        raise InputError("This result has no solution of the subgraph SDP to prove.")
    parts = arrays_of(problem.objective) if problem.signal is None else {"signal": problem.signal}
    parts |= {
        "m": bracket.primal.m,
        "y": bracket.primal.y,
        "v": bracket.dual.y,
        "w": bracket.dual.w,
    }
    if not isinstance(result, Bracket):
        nodes = result.groups()[0].nodes
        parts["members"] = np.array([problem.graph.position(node) for node in nodes])
        connectivity = check_connectivity(problem.graph, nodes, problem.root, problem.gamma)
        if connectivity.holds:
            parts["flow"] = connectivity.whole_flow.astype(np.float64)
    root = stored_names(problem.graph.nodes)[problem.root_position]
    yield Draft("rank-one", parts, problem.parameters | {"root": root})
