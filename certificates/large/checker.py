"""Add up a bound on the best partition from pieces of the graph, each with its own argument.

A piece is a union of the parts of `cuts.reductions`, so B ≤ 0 between pieces and their bounds add.
Parts that are in no piece have proof trees. A piece's bound ignores the pairs that must stay
apart, which leaves it valid. A limit on the clusters enters only as in `cluster_limit`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from graphcert._support.arrays import Ints, frozen
from graphcert._support.errors import InputError
from graphcert.certificates.cuts import checker as cuts
from graphcert.certificates.cuts.checker import Forest, TreeDual
from graphcert.certificates.large.cluster_limit import lowered
from graphcert.certificates.large.flows import FlowDual, flow_bound
from graphcert.certificates.large.piece import Piece, PieceBound
from graphcert.certificates.large.spectral import SpectralDual, spectral_bound
from graphcert.certificates.spectrum import CHOLESKY, LANCZOS
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket

# With `spectral.MAX_ATTEMPTS`, this keeps the risk of all Lanczos runs below the stated one.
MAX_PIECES = 20

PieceDual: TypeAlias = FlowDual | SpectralDual | None


@dataclass(frozen=True, eq=False)
class PiecewiseDual:
    """The evidence for a bound on every partition of a large graph.

    Attributes:
        forest: The groups and the parts of the whole graph, and the trees of parts in no piece.
        pieces: The piece of each node, or −1.
        duals: For each piece, its evidence, or None for the trivial bound.
        resolution: If given, all this is about the problem at that resolution, without its limit.
    """

    forest: TreeDual
    pieces: Ints
    duals: Sequence[PieceDual]
    resolution: float | None = None

    @property
    def trees(self) -> Any:
        return self.forest.trees

    def reordered(self, rows: Ints) -> "PiecewiseDual":
        """A piece's evidence follows the numbers of the groups, so it stays as it is."""
        return replace(self, forest=self.forest.reordered(rows), pieces=frozen(self.pieces[rows]))


def pieces_of(forest: Forest, piece_of: Ints) -> list[Piece]:
    """Build the pieces from the piece of each node. The forest must skip just their nodes."""
    whole = np.array_equal(piece_of[forest.part_of], piece_of)
    counts = np.bincount(piece_of[forest.skipped])
    if not (whole and counts.all() and len(counts) <= MAX_PIECES):
        raise InputError(f"There may be up to {MAX_PIECES} pieces, each made of whole parts.")
    members = (np.flatnonzero(piece_of == index) for index in range(len(counts)))
    return [Piece.of(forest.problem, rows, forest.groups) for rows in members]


def bracket(
    forest: Forest, piece_of: Ints, bounds: Sequence[PieceBound], clusters: Clusters
) -> Bracket:
    """The bracket from the score of `clusters` to the sum of the trees' and pieces' bounds."""
    problem, (upper, trees) = forest.problem, forest.bound(clusters)
    dual = PiecewiseDual(trees, frozen(piece_of), tuple(bound.dual for bound in bounds))
    risk = max(bound.failure_probability for bound in bounds)
    return Bracket(
        problem=problem,
        lower=problem.objective(clusters) - problem.rounding,
        upper=upper + sum(bound.upper for bound in bounds) + problem.rounding,
        primal=clusters,
        dual=dual,
        basis=_basis(dual, LANCZOS if risk else CHOLESKY),
        failure_probability=risk,
    )


def limited(
    problem: BestPartitionProblem, clusters: Clusters, relaxed: Bracket, added: float
) -> Bracket:
    """The bracket that follows from one on the `lowered` problem, which adds so much to a score."""
    assert isinstance(relaxed.problem, BestPartitionProblem)
    return replace(
        relaxed,
        problem=problem,
        lower=problem.objective(clusters) - problem.rounding,
        upper=relaxed.upper - added,
        primal=clusters,
        dual=replace(relaxed.dual, resolution=relaxed.problem.resolution),
    )


def check(problem: BestPartitionProblem, candidate: Any = None, dual: Any = None) -> Bracket:
    """Prove lower ≤ the best partition's score ≤ upper, trusting neither argument.

    Args:
        candidate: Labels or `Clusters` that the problem allows.
        dual: The `dual` of a solution, all of which is checked again. A flow takes as long to
            check as it took to find.
    """
    if not isinstance(dual, PiecewiseDual):
        return cuts.check(problem, candidate, dual)
    clusters, piece_of = cuts.allowed_partition(problem, candidate), np.asarray(dual.pieces)
    if dual.resolution is not None:
        relaxed, added = lowered(problem, dual.resolution)
        found = check(relaxed, clusters, replace(dual, resolution=None))
        return limited(problem, clusters, found, added)
    if (
        piece_of.shape != clusters.labels.shape
        or piece_of.max() + 1 != len(dual.duals)
        or not dual.duals
    ):
        raise InputError("The dual point must have evidence for each piece of this problem.")
    forest = Forest.from_dual(problem, dual.forest, piece_of >= 0)
    bounds = list(map(_bound, pieces_of(forest, piece_of), dual.duals))
    return bracket(forest, piece_of, bounds, clusters)


def _bound(piece: Piece, dual: PieceDual) -> PieceBound:
    if isinstance(dual, FlowDual):
        return flow_bound(piece, dual)
    return piece.trivial_bound() if dual is None else spectral_bound(piece, dual)


def _basis(dual: PiecewiseDual, eigenvalue: str) -> str:
    """The arguments that were used, that of the most nodes first."""
    names = {FlowDual: "flows", SpectralDual: f"a spectral bound with {eigenvalue}"}
    sizes = np.bincount(dual.pieces + 1)[1:]
    used = [names.get(type(dual.duals[k]), "a sum over the edges") for k in np.argsort(-sizes)]
    first, *others = dict.fromkeys(used + ["cuts"] * bool(dual.trees))
    return first + (f", and on other components {' and '.join(others)}" if others else "")
