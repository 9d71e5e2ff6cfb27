"""Proofs about the best partition: maximise ⟨B,Y⟩ over all partitions Y, by cuts and by cases.

For an integer vector b, every partition has bᵀYb = Σ_C b(C)² ≥ h, where h is the least sum of
squares of integers that add up to 1ᵀb: any number of them, or at most K = `max_clusters`. So for
u ≥ 0 and Z ⪯ 0, with R = B + Σ u bbᵀ − Z,

    ⟨B,Y⟩ ≤ ⟨R,Y⟩ − Σ u h + ⟨Z,J⟩/K,

where the last term needs at most K clusters, as then Y ⪰ J/K. Each part of the graph has a binary
tree. Its branches join a pair or keep it apart, so its leaves hold every partition between them,
but for swaps of twins.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Bools, Floats, Ints
from graphcert._support.errors import InputError, TooLargeError
from graphcert._support.memory import require_memory
from graphcert.proofs.format import Proof, unpacked
from graphcert.proofs.verify.arithmetic import (
    UNDERFLOW,
    Rational,
    floats,
    moderate,
    rational,
    require,
    sums,
)
from graphcert.proofs.verify.conclusion import CHOLESKY, Conclusion
from graphcert.proofs.verify.definite import is_definite
from graphcert.proofs.verify.objective import Objective
from graphcert.proofs.verify.pairs import constraints
from graphcert.proofs.verify.partition import least_step, posed
from graphcert.proofs.verify.reader import Reader
from graphcert.proofs.verify.reductions import (
    checked_groups,
    checked_parts,
    checked_twins,
    components,
)

# A record of the array `tree` is a pair i < j to branch on, or a leaf: the negative code of how its
# Z is stored, and the number of its cuts.
NO_Z, SINGLE_Z, DOUBLE_Z = -1, -2, -3
# These keep every sum of products of a cut's coefficients exact in float64.
MOST_TERMS = 1000
# A leaf without Z takes a few bytes, but n² time and memory. So parts have a limit, and so has the
# work, which is counted in entries of a matrix: a record or an edge costs as much as many.
MOST_GROUPS, MOST_DEPTH = 5000, 10_000
MOST_ENTRIES_PER_BYTE, ALWAYS_ENTRIES, PER_RECORD, PER_EDGE = 100, 10**9, 20_000, 100


class _Case(NamedTuple):
    """The partitions of a part in which each group is whole and the pairs in `apart` are apart.

    Attributes:
        kinds: For each group that is one node, its class of twins, and otherwise −1.
    """

    groups: Ints
    apart: Ints
    kinds: Ints
    depth: int = 0

    def orbit(self, node: int) -> Ints:
        """The node, and its twins that are apart from the same nodes as it is."""
        alike = np.flatnonzero(self.kinds == self.kinds[node])
        if self.kinds[node] < 0 or len(alike) == 1:
            return np.array([node])
        parted = np.zeros((len(self.kinds),) * 2, bool)
        parted[tuple(self.apart.T)] = parted[tuple(self.apart.T[::-1])] = True
        return np.asarray(alike[(parted[alike] == parted[node]).all(axis=1)])


class Part(NamedTuple):
    """Some nodes, with B on them, their groups from 0, and the case that holds all partitions."""

    nodes: Ints
    B: Objective
    groups: Ints
    root: _Case


class _Evidence(Reader):
    """The arrays of the trees, and the work that their size allows."""

    def __init__(self, proof: Proof) -> None:
        super().__init__(proof, _ARRAYS)
        size = sum(values.nbytes for values in proof.arrays.values())
        self._entries_left = ALWAYS_ENTRIES + MOST_ENTRIES_PER_BYTE * size

    def charge(self, entries: int) -> None:
        self._entries_left -= entries
        if self._entries_left < 0:
            raise InputError("Its trees would take far longer to check than its size suggests.")


_ARRAYS = ("tree", "cut_sizes", "cut_nodes", "cut_coefficients", "multipliers", "Z32", "Z")


class Reduced(NamedTuple):
    """A problem, its labels, and the group, part and twins of each node, all of them checked."""

    B: Objective
    parameters: dict[str, float | str]
    labels: Ints
    max_clusters: int | None
    apart: Ints | None
    groups: Ints
    parts: Ints
    twins: Ints


def check(proof: Proof) -> Conclusion:
    problem = reduced(proof)
    value, upper = problem.B.of_labels(problem.labels), trees_bound(proof, problem)
    return Conclusion(
        problem.parameters, value, upper, CHOLESKY, value=value, optimal=upper == value
    )


def posed_with_limit(proof: Proof) -> tuple[Objective, dict[str, float | str], Ints, int | None]:
    """B, its parameters, the labels, and the limit on the clusters, which they must meet."""
    B, parameters = posed(proof)
    labels, K = proof.positions("labels", proof.n), proof.parameters.get("max_clusters")
    if K is not None:
        if type(K) is not int or not 1 <= K <= 2**31:
            raise InputError("'max_clusters' must be a whole number above 0.")
        require(len(np.unique(labels)) <= K, "the labels have more clusters than are allowed")
        parameters["max_clusters"] = K
    return B, parameters, labels, K


def reduced(proof: Proof) -> Reduced:
    """Check the problem, the labels and the reductions, on which the trees and pieces build."""
    B, parameters, labels, K = posed_with_limit(proof)
    together, apart = constraints(proof)
    twins = proof.positions("twins", proof.n) if "twins" in proof.arrays else np.arange(proof.n)
    twins = checked_twins(B, twins, together, apart)
    groups = checked_groups(B, proof.positions("groups", proof.n), twins, together, apart)
    parts = _part_of(proof, B, groups, split=K is None)
    return Reduced(B, parameters, labels, K, apart, groups, parts, twins)


def trees_bound(proof: Proof, problem: Reduced, skipped: Bools | None = None) -> Rational:
    """A bound on the score of all parts except those whose nodes are `skipped`."""
    step, evidence = least_step(problem.B), _Evidence(proof)
    upper, parts = _parts(problem, np.zeros(proof.n, bool) if skipped is None else skipped)
    for part in parts:
        labels = problem.labels[part.nodes]
        upper += _part_bound(part, labels, problem.max_clusters, step, evidence)
    evidence.require_all_used()
    return upper


def _part_of(proof: Proof, B: Objective, groups: Ints, *, split: bool) -> Ints:
    """The part of each node. Unless the proof names its parts, they are the graph's components."""
    if "parts" in proof.arrays:
        part = proof.positions("parts", proof.n)
    else:
        part = components(proof.n, B.rows, B.columns) * split
    require(split or not np.ptp(part), "it splits the graph although the clusters are limited")
    return checked_parts(B, groups, part)


def _parts(problem: Reduced, skipped: Bools) -> tuple[Rational, list[Part]]:
    """The value of the parts that are one group, and the others in the order of their groups."""
    B, apart, groups, part = problem.B, problem.apart, problem.groups, problem.parts
    n, count = len(groups), int(part.max()) + 1
    least, most = np.full(count, n), np.zeros(count, int)
    np.minimum.at(least, part, groups)
    np.maximum.at(most, part, groups)
    wanted = np.bincount(part[~skipped], minlength=count) > 0
    settled = B.of_labels(np.where((wanted & (least == most))[part], part, -1))
    opened = sorted(np.flatnonzero(wanted & (least < most)), key=least.__getitem__)
    index = np.full(count, -1)
    index[opened] = np.arange(len(opened))
    part, count = index[part], len(opened)
    apart = np.empty((0, 2), int) if apart is None else apart
    nodes = _members(part, part, count)
    arcs = _members(part[B.rows], part[B.columns], count)
    pairs = _members(part[apart[:, 0]], part[apart[:, 1]], count)
    place, found = np.empty(n, int), []
    for c in range(count):
        place[nodes[c]] = np.arange(len(nodes[c]))
        ends = place[B.rows[arcs[c]]], place[B.columns[arcs[c]]]
        w, v = B.w[nodes[c]], B.v[nodes[c]]
        inside = Objective(*ends, B.entries[arcs[c]], B.scale, B.rho, w, w if B.v is B.w else v)
        own = np.unique(groups[nodes[c]], return_inverse=True)[1]
        _, first, sizes = np.unique(own, return_index=True, return_counts=True)
        kinds = np.where(sizes == 1, problem.twins[nodes[c][first]], -1)
        root = _Case(np.arange(len(first)), own[place[apart[pairs[c]]]], kinds)
        found.append(Part(nodes[c], inside, own, root))
    return settled, found


def _part_bound(
    part: Part, labels: Ints, K: int | None, step: Rational, evidence: _Evidence
) -> Rational:
    """A bound on the part's partitions: the labels' own value, if no leaf holds a better one."""
    _, B, groups, root = part
    N = int(groups.max()) + 1
    if N > MOST_GROUPS:
        raise TooLargeError(f"A part of it has {N:,} nodes, and the limit is {MOST_GROUPS:,}.")
    require_memory(64 * N * N, "Verifying it", "Use a machine with more memory.")
    upper = value = B.of_labels(np.unique(labels, return_inverse=True)[1])
    matrix, size, scored = _on_groups(B, groups), B.size(), cache(lambda: _scored(B, groups))
    # An entry of `matrix` comes from two sums, each over some of the nodes.
    error = rational(EPS) * (len(groups) + 4) * size
    for case, code, n_cuts in _leaves(root, evidence):
        evidence.charge(N * N)
        R, bound = _leaf_bound(matrix, size, case, K, code, n_cuts, evidence)
        if (bound := bound + error) < value + step:
            continue
        R[_contracted(scored(), case.groups) == 0] = -np.inf
        if (favourite := _favourite(R, bound - value)) is not None:
            evidence.charge(PER_EDGE * (len(B.rows) + len(groups)))
            if B.of_labels(favourite[case.groups][groups]) <= value:
                continue
        upper = max(upper, bound)
    return upper


def _on_groups(B: Objective, groups: Ints) -> Floats:
    """The sum of B over each pair of groups, in floating point."""
    n, N = len(groups), int(groups.max()) + 1
    w, v = sums(groups, B.w, N), sums(groups, B.v, N)
    A = sparse.csr_array((B.float_entries(), (B.rows, B.columns)), shape=(n, n))
    expected = np.outer(floats(w * B.rho), floats(v))
    return np.asarray(_contracted(A, groups).toarray() - (expected + expected.T) / 2)


def _scored(B: Objective, groups: Ints) -> Floats:
    """1 for each pair of groups between which B has a term that is not 0, and otherwise 0."""
    N = int(groups.max()) + 1
    w, v = (np.asarray(sums(groups, weights, N) * B.rho > 0, bool) for weights in (B.w, B.v))
    scored, arcs = np.outer(w, v), B.entries != 0
    scored[groups[B.rows[arcs]], groups[B.columns[arcs]]] = True
    return np.asarray(scored | scored.T, np.float64)


def _contracted(matrix: Any, groups: Ints) -> Any:
    """The sums over each pair of groups, transposed, of a dense or sparse matrix."""
    G = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    return G @ (G @ matrix).T


def _leaves(root: _Case, evidence: _Evidence) -> Iterator[tuple[_Case, int, int]]:
    """The cases of a tree in preorder, the joined one first. Each branch opens both of its own."""
    waiting = [root]
    while waiting:
        case, (i, j) = waiting.pop(), evidence.take("tree", 2).tolist()
        evidence.charge(PER_RECORD + 10 * len(case.apart))
        if i < 0:
            yield case, i, j
            continue
        n = len(case.kinds)
        if not i < j < n or case.depth >= MOST_DEPTH:
            raise InputError("A branch must name two nodes i < j of its case, at a modest depth.")
        # A partition that joins twins of i and j scores as one in the joined case does.
        parted = np.stack(np.meshgrid(case.orbit(i), case.orbit(j)), axis=-1).reshape(-1, 2)
        evidence.charge(n * n + 10 * len(parted))
        # Every waiting case keeps its own pairs, and 16 bits can number `MOST_GROUPS` nodes.
        parted = np.vstack([case.apart, parted[parted[:, 0] != parted[:, 1]]], dtype=np.int16)
        waiting.append(case._replace(apart=parted, depth=case.depth + 1))
        new = np.arange(n)
        kinds = np.delete(np.where(new == i, -1, case.kinds), j)
        new = np.where(new == j, i, new - (new > j))
        waiting.append(_Case(new[case.groups], new[case.apart], kinds, case.depth + 1))


def _leaf_bound(
    matrix: Floats,
    size: Rational,
    case: _Case,
    K: int | None,
    code: int,
    n_cuts: int,
    evidence: _Evidence,
) -> tuple[Floats, Rational]:
    """R, with −∞ at the pairs that are apart, and its bound. `size` is at least Σ|B|."""
    N, n = len(matrix), int(case.groups.max()) + 1
    b, sizes, u = _cuts(n, n_cuts, evidence)
    R = _contracted(matrix, case.groups) + (b.T @ (sparse.diags_array(u) @ b)).toarray()
    R = (R + R.T) / 2
    cut_size, most_terms = float(u @ sizes**2), int(np.bincount(b.indices, minlength=1).max())
    size, bound = size + 2 * rational(cut_size), -_weighted_right_sides(b, u, K)
    if code != NO_Z:
        if code not in (SINGLE_Z, DOUBLE_Z):
            raise InputError("A leaf's code must be −1, −2 or −3.")
        Z = moderate(
            unpacked(evidence.take("Z32" if code == SINGLE_Z else "Z", n * (n + 1) // 2), n)
        )
        R -= Z
        size += 2 * rational(float(np.abs(Z).sum()))
        bound += rational(float(Z.sum(axis=1).sum())) / K if K else 0
        require(is_definite(np.negative(Z, out=Z)), "Z could not be shown to be negative definite")
    diagonal = float(R.trace())
    i, j = case.apart.T
    R[i, j] = R[j, i] = -np.inf
    np.fill_diagonal(R, 0)
    bound += rational(diagonal) + rational(float(np.maximum(R, 0).sum(axis=1).sum()))
    # Contracting B and adding up R each take two sums of at most N terms, at ε/2 for each term.
    error = (2 * N + 16) * size + (most_terms + 4) * rational(cut_size)
    return R, bound + rational(EPS) * error + rational(UNDERFLOW)


def _cuts(n: int, count: int, evidence: _Evidence) -> tuple[sparse.csr_array, Floats, Floats]:
    """The vectors b as rows, their sizes ‖b‖₁, and their multipliers."""
    lengths = evidence.take("cut_sizes", count).astype(np.int64)
    if ((lengths < 0) | (lengths > MOST_TERMS)).any():
        raise InputError(f"A cut must have from 0 to {MOST_TERMS:,} terms.")
    starts = np.append(0, np.cumsum(lengths))
    nodes = evidence.take("cut_nodes", int(starts[-1])).astype(np.int64)
    if ((nodes < 0) | (nodes >= n)).any():
        raise InputError("A cut names a node that its case does not have.")
    entries = evidence.take("cut_coefficients", len(nodes)).astype(np.float64)
    b = sparse.csr_array((entries, nodes, starts), shape=(count, n))
    b.sum_duplicates()
    u = moderate(evidence.take("multipliers", count))
    require((u >= 0).all(), "a cut has a negative multiplier")
    return b, abs(b) @ np.ones(n), u


def _weighted_right_sides(b: sparse.csr_array, u: Floats, K: int | None) -> Rational:
    """A lower bound on Σ u h. The squares are least when 1ᵀb is spread as evenly as it can be."""
    h = np.abs(b @ np.ones(b.shape[1]))
    if K is not None:
        share, rest = np.divmod(h, K)
        h = (K - rest) * share**2 + rest * (share + 1) ** 2
    return rational(math.fsum((u * h).tolist())) * (1 - 2 * rational(EPS))


def _favourite(R: Floats, gap: Rational) -> Ints | None:
    """A partition that ties with every one within `gap` of the bound, or None if none is shown.

    R is −∞ at the pairs that are apart or not scored. A partition that differs from
    Y_ij = [R_ij > 0] at another pair loses |R_ij| + |R_ji| of the bound. One that does not agrees
    with this pattern's components at every scored pair.
    """
    sizes = np.abs(R)
    np.fill_diagonal(sizes, np.inf)
    if gap > 2 * rational(min(float(sizes.min()), 2.0**1000)):
        return None
    return components(len(R), *np.nonzero(R > 0))


def _members(first: Ints, second: Ints, count: int) -> list[Ints]:
    """For each label from 0 to `count` − 1, the positions at which both arrays have it."""
    places = np.flatnonzero((first == second) & (first >= 0))
    ends = np.cumsum(np.bincount(first[places], minlength=count))
    return np.split(places[np.argsort(first[places], kind="stable")], ends)
