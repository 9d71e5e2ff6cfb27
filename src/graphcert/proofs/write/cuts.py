"""The evidence in a proof file about the best partition: its trees, one after the other."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphcert.certificates.cuts.checker import Forest, TreeDual
from graphcert.certificates.cuts.subproblem import CutDual
from graphcert.certificates.cuts.tree import Path
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.proofs.verify.cuts import DOUBLE_Z, NO_Z, SINGLE_Z
from graphcert.proofs.write.evidence import Draft, Parts, lower_triangle


def drafts(problem: BestPartitionProblem, bracket: Bracket, result: Any) -> Iterator[Draft]:
    """There is one draft, since the checker has already allowed for the verifier's rounding."""
    clusters: Any = result.primal if isinstance(result, Bracket) else result.clusters
    dual = bracket.dual
    if dual is None:
        dual = Forest(problem, np.arange(problem.graph.n_nodes)).bracket(clusters).dual
    yield Draft("tree", tree_arrays(problem, clusters, dual), problem.parameters)


def tree_arrays(problem: BestPartitionProblem, clusters: Clusters, dual: TreeDual) -> Parts:
    """The labels, the reductions, and each tree in preorder."""
    records: list[tuple[int, int]] = []
    leaves: list[CutDual] = []
    for tree in dual.trees:
        opened: set[Path] = set()
        for path in sorted(tree, key=lambda path: [not decision.joined for decision in path]):
            for depth, (i, j, _) in enumerate(path):
                if path[:depth] not in opened:
                    opened.add(path[:depth])
                    records.append((i, j))
            leaves.append(tree[path])
            records.append((_code(tree[path]), len(tree[path].cuts)))
    arrays = {
        "labels": problem.partition(clusters).labels,
        "groups": dual.groups,
        "parts": dual.parts,
    }
    if len(np.unique(dual.twins)) < len(dual.twins):
        arrays["twins"] = dual.twins
    return arrays | {"tree": np.array(records, int).ravel(), **_leaf_arrays(leaves)}


def _code(leaf: CutDual) -> int:
    if leaf.Z is None:
        return NO_Z
    return SINGLE_Z if leaf.Z.dtype == np.float32 else DOUBLE_Z


def _leaf_arrays(leaves: list[CutDual]) -> Parts:
    pieces: dict[str, list[Any]] = {
        name: [np.empty(0, np.int8)]
        for name in ("cut_sizes", "cut_nodes", "cut_coefficients", "multipliers", "Z32", "Z")
    }
    for leaf in leaves:
        pieces["cut_sizes"].append(leaf.cuts.sizes)
        pieces["cut_nodes"].append(leaf.cuts.nodes)
        pieces["cut_coefficients"].append(leaf.cuts.coefficients)
        pieces["multipliers"].append(leaf.multipliers)
        if leaf.Z is not None:
            pieces["Z32" if _code(leaf) == SINGLE_Z else "Z"].append(lower_triangle(leaf.Z))
    return {name: np.concatenate(parts) for name, parts in pieces.items()}
