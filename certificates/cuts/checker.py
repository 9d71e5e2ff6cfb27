"""Turn labels and proof trees into a proved bracket on the score of the best partition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphcert._support.arrays import Bools, Ints, frozen
from graphcert._support.errors import InputError
from graphcert._support.text import counted
from graphcert.certificates.candidates import dimensions
from graphcert.certificates.cuts.parts import Part, parts_of
from graphcert.certificates.cuts.reductions import Reduction, reduced
from graphcert.certificates.cuts.subproblem import CutDual, first_members
from graphcert.certificates.cuts.tree import Path, ProofTree
from graphcert.certificates.partition.dual import edge_bound
from graphcert.certificates.spectrum import CHOLESKY
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket


@dataclass(frozen=True, eq=False)
class TreeDual:
    """The evidence for a bound on every partition: a tree for each part of the graph.

    Attributes:
        groups: For each node, the number of the group that it is contracted to.
        parts: For each node, a number that it shares with the rest of its part.
        twins: For each node, a number that it shares with its twins.
        trees: For each part with several groups, the dual point at each leaf.
        optimum: The partition that they prove to be exactly optimal, if they do.
    """

    groups: Ints
    parts: Ints
    twins: Ints
    trees: Sequence[Mapping[Path, CutDual]]
    optimum: Clusters | None = None

    @property
    def n_leaves(self) -> int:
        return sum(map(len, self.trees))

    @property
    def n_cuts(self) -> int:
        return sum(len(dual.cuts) for tree in self.trees for dual in tree.values())

    def proves_optimal(self, clusters: Clusters) -> bool:
        """Whether this is the partition that is proved to be the best."""
        return self.optimum is not None and np.array_equal(
            first_members(self.optimum.labels), first_members(clusters.labels)
        )

    def reordered(self, rows: Ints) -> "TreeDual":
        optimum = self.optimum and self.optimum.reordered(rows)
        groups, parts, twins = (
            frozen(each[rows]) for each in (self.groups, self.parts, self.twins)
        )
        return TreeDual(groups, parts, twins, self.trees, optimum)


class Forest:
    """A proof tree for each part of a problem. A solver grows them, and they check each change.

    Args:
        ranks: Numbers by which to order the nodes of each part.
        skipped: Whether each node lies in a part that is left to another method.
        reduction: `reduced(problem)`, if the caller has it already.
    """

    def __init__(
        self,
        problem: BestPartitionProblem,
        ranks: Ints,
        skipped: Bools | None = None,
        reduction: Reduction | None = None,
    ) -> None:
        reduction = reduction or reduced(problem)
        self.problem, self.part_of = problem, frozen(reduction.parts)
        self._twins = frozen(reduction.twins)
        self.skipped = np.zeros(len(ranks), bool) if skipped is None else skipped
        if not _refines(self.part_of, self.skipped):
            raise InputError("Only whole parts of the graph can be left out.")
        self.groups, self.parts, self._settled = parts_of(problem, reduction, ranks, self.skipped)
        self.trees = [ProofTree(part.root) for part in self.parts]

    @classmethod
    def from_dual(
        cls,
        problem: BestPartitionProblem,
        dual: Any,
        skipped: Bools | None = None,
        reduction: Reduction | None = None,
    ) -> "Forest":
        """The trees of a `TreeDual`, all of whose leaves are checked again."""
        if not isinstance(dual, TreeDual) or np.shape(dual.groups) != (problem.graph.n_nodes,):
            raise InputError("The dual point must be the `dual` of a solution of this problem.")
        forest = cls(problem, dual.groups, skipped, reduction)
        if len(dual.trees) != len(forest.parts):
            raise InputError("The dual point must have one tree for each part of this problem.")
        pairs = zip(forest.parts, dual.trees, strict=True)
        forest.trees = [ProofTree.from_duals(part.root, duals) for part, duals in pairs]
        return forest

    @property
    def n_leaves(self) -> int:
        return sum(len(tree.leaves) for tree in self.trees)

    def bound(self, clusters: Clusters) -> tuple[float, TreeDual]:
        """A bound on the score of the parts that are not skipped, and its evidence."""
        labels, upper = clusters.labels, self._settled + self.problem.rounding
        optimal = not self.skipped.any()
        for part, tree in zip(self.parts, self.trees, strict=True):
            bound, closed = _part_bound(part, tree, labels[part.rows])
            upper, optimal = upper + bound, optimal and closed
        optimum = clusters if optimal and self._keeps_to_the_parts(labels) else None
        trees = [{path: leaf.dual for path, leaf in tree.leaves.items()} for tree in self.trees]
        return upper, TreeDual(frozen(self.groups), self.part_of, self._twins, trees, optimum)

    def bracket(self, clusters: Clusters) -> Bracket:
        """The bracket from the score of `clusters` to the bound that the trees prove now."""
        assert not self.skipped.any()
        problem, (upper, dual) = self.problem, self.bound(clusters)
        value, rounding = problem.objective(clusters), problem.rounding
        # The driver keeps the narrowest bracket, so one that proves the labels optimal must be it.
        upper = value + rounding if dual.optimum else max(upper, value + rounding) + 2 * rounding
        return Bracket(
            problem=problem,
            lower=value - rounding,
            upper=upper,
            primal=clusters,
            dual=dual,
            basis=_basis(dual),
        )

    def _keeps_to_the_parts(self, labels: Ints) -> bool:
        """Whether no group is cut, and B is 0 wherever a cluster spans two parts."""
        problem, A = self.problem, self.problem.adjacency
        if not _refines(self.groups, labels):
            return False
        if _refines(labels, self.part_of):
            return True
        split = np.unique(labels * np.int64(len(labels)) + self.part_of, return_inverse=True)[1]
        weighted = problem.node_weights > 0, problem.in_weights > 0

        def count_terms(z: Ints) -> tuple[int, int]:
            """The entries of A, and of ρwvᵀ, that lie inside clusters and are not 0."""
            arcs = np.count_nonzero(np.repeat(z, np.diff(A.indptr)) == z[A.indices])
            sources, targets = (np.bincount(z[nodes], minlength=len(z)) for nodes in weighted)
            return int(arcs), int(sources @ targets) if problem.resolution else 0

        return count_terms(labels) == count_terms(split)


def check(problem: BestPartitionProblem, candidate: Any = None, dual: Any = None) -> Bracket:
    """Prove lower ≤ the best partition's score ≤ upper, trusting neither argument.

    Args:
        candidate: Labels or `Clusters` that the problem allows. The default has as many clusters
            as it can, or as few if their number is limited.
        dual: A `TreeDual`, all of whose leaves are checked again. Without one, the bound is that
            of Z = 0.
    """
    clusters = allowed_partition(problem, candidate)
    if dual is None:
        lower = problem.objective(clusters) - problem.rounding
        return Bracket(
            problem=problem, lower=lower, primal=clusters, **edge_bound(problem)._asdict()
        )
    return Forest.from_dual(problem, dual).bracket(clusters)


def allowed_partition(problem: BestPartitionProblem, candidate: Any) -> Clusters:
    """The candidate as a partition. Raises an `InputError` if the problem does not allow it."""
    limit = problem.max_clusters
    if candidate is None:
        candidate = _plainest_labels(problem)
    if not isinstance(candidate, Clusters) and dimensions(candidate) != 1:
        raise InputError("The candidate must be a partition: give each node's label.")
    clusters = problem.partition(candidate)
    if limit is not None and len(clusters.sizes) > limit:
        raise InputError(f"The candidate has more than {counted(limit, 'cluster')}.")
    if not problem.allows(clusters):
        raise InputError("The candidate splits a must-link pair or joins a cannot-link pair.")
    return clusters


def _plainest_labels(problem: BestPartitionProblem) -> Clusters:
    n, limit = problem.graph.n_nodes, problem.max_clusters
    groups = np.arange(n) if problem.together is None else problem.together
    if limit is None:
        return Clusters(groups)
    colours = np.zeros(n, int)
    if problem.apart is not None:
        import networkx as nx

        coloured = nx.greedy_color(nx.Graph(groups[problem.apart].tolist()), "smallest_last")
        colours[list(coloured)] = list(coloured.values())
    if colours.max() >= limit:
        raise InputError(
            f"No way was found to keep the cannot-link pairs apart in {counted(limit, 'cluster')}. "
            "Allow more clusters, or start from labels that do so."
        )
    return Clusters(colours[groups])


def _part_bound(part: Part, tree: ProofTree, labels: Ints) -> tuple[float, bool]:
    """A bound on the part's partitions, and whether it shows that none beats these labels."""
    if (merged := part.on_groups(labels)) is None:
        return tree.upper, False
    value = part.value(merged)
    still_open = [
        leaf.upper for leaf in tree.leaves.values() if not part.closes(leaf, merged, value)
    ]
    return max([value + part.root.error / 2, *still_open]), not still_open


def _refines(fine: Ints, coarse: Ints | Bools) -> bool:
    """Whether nodes with one label in `fine` always have one label in `coarse`."""
    return bool((coarse[first_members(fine)] == coarse).all())


def _basis(dual: TreeDual) -> str:
    if dual.n_leaves > len(dual.trees):
        return f"{counted(dual.n_leaves, 'case')}, each with cuts and {CHOLESKY}"
    return f"{counted(dual.n_cuts, 'cut')} and {CHOLESKY}" if dual.n_cuts else CHOLESKY
