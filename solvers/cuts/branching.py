"""The search in one part: tighten the leaf with the highest bound, and split it once that stalls.

The ALM runs in phases, through which μ falls and rises again. A large μ holds Y still while the
multipliers travel, and a small one clears the noise from the dual point, whose bound is then best.
"""

import heapq
import itertools
import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Ints
from graphcert._support.budget import Budget
from graphcert.certificates.cuts.parts import Part
from graphcert.certificates.cuts.subproblem import NO_DUAL, Leaf, Subproblem
from graphcert.certificates.cuts.tree import Path, ProofTree
from graphcert.solvers.cuts.alm import CutALM
from graphcert.solvers.cuts.incumbent import Incumbent
from graphcert.solvers.cuts.projection import SWEEPS
from graphcert.solvers.cuts.subspace import Matrix
from graphcert.solvers.cuts.work import check_work, step_work


class Cycle(NamedTuple):
    """How the ALM runs between two decisions on a leaf.

    Attributes:
        factors: The multiple of the usual μ in each phase.
        shortest, longest: Limits on the steps of a phase, which are a quarter of those so far.
        deep: Whether to look hard for cuts, and to sweep them more often.
    """

    factors: tuple[float, ...]
    shortest: int
    longest: int
    deep: bool


# The constants were set on real graphs, and on random ones with and without signs. The first
# cycle serves while X is near a partition, and the second while it outscores the labels.
PLAIN, DEEP = Cycle((8.0, 2.0, 0.5), 6, 60, False), Cycle((0.5,), 18, 30, True)
# The multipliers of a large root have far to travel, so it opens with a larger μ.
OPENING, LARGE_NODES = PLAIN._replace(factors=(32.0, 4.0, 0.5)), 400
# A leaf that is still open after so many steps lacks cuts that only a deep search finds.
LATE, LATE_STEPS = PLAIN._replace(deep=True), 250
SEPARATE_EVERY = 6
# The search for cuts goes deep once X outscores the labels by this share of a slowly falling gap.
DEEP_SHARE = 0.1
# Below this relative gap, the ALM restarts at the best labels if they outscore X.
RESTART_GAP = 1e-3
# The smallest relative gaps that single and double precision can reach.
SINGLE_GAP, LEAST_GAP = 3e-5, 1e-9
# The push away from the labels changes the objective at X by at most this share of the gap.
PUSH_SHARE = 0.15
# A leaf of up to SLOW_NODES is split once a cycle closes less than this share of its gap. In a
# larger problem a decision on one pair matters less, so the share falls and cutting goes on longer.
SLOW_SHARE, SLOW_NODES = 0.7, 100
# For a split, X must also outscore the labels by half of the gap. In a larger problem the bound
# lags further behind X, so that share falls, down to this.
LEAST_GAIN_SHARE = 0.2
# A leaf has stalled if, after so many steps, two cycles leave this share of its gap.
STALL_STEPS, STALL_SHARE = 600, 0.97
# A late leaf crawls if two cycles leave this share of its gap, and then a split closes it sooner.
CRAWL_SHARE = 0.3
# The most leaves that are split only to set apart partitions of equal value.
MOST_TIE_SPLITS = 32
# The share of all work that goes into the search for better labels, and the most at one time.
SEARCH_SHARE, LONGEST_SEARCH = 0.04, 0.5
# Work below this is negligible: it neither postpones a check nor pays for a search for labels.
SMALL_WORK = 0.03
# The memory for a part's dual points, beyond which no leaf is split.
MOST_BYTES = 2**30


class PartSearch:
    """Best-bound-first branch and cut, which grows a `ProofTree`.

    Args:
        cuts: If False, solve the plain tightening, and do not branch.
    """

    def __init__(
        self,
        budget: Budget,
        seed: int,
        cuts: bool,
        part: Part,
        tree: ProofTree,
        incumbent: Incumbent,
    ) -> None:
        self.part, self.tree, self.incumbent = part, tree, incumbent
        self._budget, self._cuts, self._seeds = budget, cuts, itertools.count(seed)
        self._scale = float(np.abs(tree.root.B).sum()) / 4 or 1.0
        self._search_credit, self._tie_splits = 0.0, 0

    def steps(self) -> Iterator[bool]:
        """Work until every leaf is closed or can get no better. Yields whether it made a check."""
        ids, labels = itertools.count(), self.incumbent.labels
        clusters = (labels[:, None] == np.unique(labels)).astype(np.float32)
        waiting: list[tuple[float, int, Path, Matrix]] = [(0.0, next(ids), (), clusters)]
        while waiting:
            _, _, path, F = heapq.heappop(waiting)
            if self._is_closed(self.tree.leaves[path]):
                continue
            problem = self.tree.subproblem(path)
            if path and not self._budget.allows(1.2 * check_work(len(problem))):
                return
            if np.count_nonzero(problem.apart) == len(problem) * (len(problem) - 1):
                self._settle(path, problem)
                continue
            alm = CutALM(problem, F, self.tree.leaves[path].dual, next(self._seeds))
            self._spend(check_work(len(problem)) / 4)
            if (yield from self._tighten(path, alm)):
                if not path:
                    # Labels that fall short make the whole tree larger, so they are worth a search.
                    self._search(min(self._budget.spent, self._budget.left / 4))
                pair, F = _most_doubtful_pair(alm), alm.full_factor().astype(np.float32)
                for child in self.tree.branch(path, *pair):
                    start = _joined(F, *pair) if child[-1].joined else F
                    heapq.heappush(
                        waiting, (-self.tree.leaves[child].upper, next(ids), child, start)
                    )
                self._spend(check_work(len(problem)))
                yield True

    def _settle(self, path: Path, problem: Subproblem) -> None:
        """A leaf in which all pairs are apart holds one partition, or none if that has too many."""
        n, dual = len(problem), NO_DUAL
        if n > (problem.max_clusters or n):
            # Z = −tJ lowers the bound by t(n²/K − n), which is at least t.
            dual = replace(dual, Z=np.full((n, n), -8 * self._scale))
        self.tree.tighten(path, dual)
        self.incumbent.round(np.eye(n), problem)

    def _tighten(self, path: Path, alm: CutALM) -> Generator[bool, None, bool]:
        """Run cycles of the ALM on a leaf, and return whether the leaf should now be split."""
        gaps, outscoring = [math.inf, math.inf], bool(path)
        while (yield from self._cycle(path, alm, _next_cycle(path, alm, outscoring))):
            gap, gain = self._gap(path), self._fractional_gain(alm)
            gaps.append(gap)
            outscoring = gain > DEEP_SHARE * gap and (outscoring or gap > gaps[-2] / 3)
            stalled = alm.steps > STALL_STEPS and gap > STALL_SHARE * gaps[-3]
            if gap < LEAST_GAP * self._scale:
                # Without granularity, each of several optimal partitions needs a leaf of its own.
                if gap > gaps[-3] / 2:
                    self._tie_splits += 1
                    return self._cuts and self._tie_splits <= MOST_TIE_SPLITS
            elif self._cuts and self.tree.nbytes < MOST_BYTES:
                if stalled or self._split_pays(path, alm, gaps, gain):
                    return True
            elif stalled:
                return False
        return False

    def _split_pays(self, path: Path, alm: CutALM, gaps: list[float], gain: float) -> bool:
        """Whether a split should close a leaf sooner than more cycles, from its gap after each."""
        n, gap = len(alm.problem), gaps[-1]
        # A decision on one pair is worth about one node's share of the scores. A root with a wider
        # gap would need so many splits that cuts lower its bound faster.
        in_reach = bool(path) or gap < self._scale / n
        if in_reach and alm.steps > LATE_STEPS and gap > CRAWL_SHARE * gaps[-3]:
            return True
        smallness, excess = min(SLOW_NODES / n, 1), gap - self.part.step
        # If X scores so much more than the labels, cuts alone will not close the leaf.
        fractional = gain - self.part.step > excess * max(smallness / 2, LEAST_GAIN_SHARE)
        return fractional and gaps[-2] - gap < SLOW_SHARE * smallness**2 * excess

    def _cycle(self, path: Path, alm: CutALM, cycle: Cycle) -> Generator[bool, None, bool]:
        """One phase for each μ. Returns whether the leaf is still open, with work left for it."""
        budget, check, unchecked = self._budget, check_work(len(alm.problem)), 0.0
        factors, shortest, longest, deep = cycle
        alm.projection.sweeps = SWEEPS + deep
        for factor in factors:
            length = min(max(alm.steps // 4, shortest), longest)
            # The last phase that the budget allows has the small μ, and ends in a check.
            last = budget.left < 2 * length * self._step_work(alm, deep) + 2 * check
            alm.set_mu(alm.unit_mu * (factors[-1] if last else factor))
            for _ in range(3 * longest if last else length):
                if self._cuts and alm.steps % SEPARATE_EVERY == 1:
                    alm.separate(min(self._gap(path) / self._scale / 10, 1e-3), deep)
                alm.step()
                unchecked += self._spend(self._step_work(alm, deep))
                yield False
                if last and budget.left < 1.2 * check:
                    break
            # On a large problem a check costs more than a short phase, and has to wait.
            if not last and unchecked + SMALL_WORK < check * (2 if factor == factors[-1] else 3):
                alm.widen()
                continue
            (leaf, rounded), unchecked = self._check(path, alm), 0.0
            yield True
            if self._is_closed(self.tree.leaves[path]) or not budget.allows(1.2 * check):
                return False
            self._adapt(alm, leaf, rounded, self._gap(path))
        return True

    def _check(self, path: Path, alm: CutALM) -> tuple[Leaf, Ints]:
        """Have the dual point checked, and look for better labels. Also returns X rounded."""
        leaf, rounded = self.tree.tighten(path, alm.dual_point()), self.incumbent.labels
        self._spend(check_work(len(alm.problem)))
        if not self._is_closed(leaf):
            rounded = self.incumbent.round(alm.X, alm.problem)
            if self._search_credit >= SMALL_WORK:
                self._search(self._search_credit)
                self._search_credit = 0.0
        return leaf, rounded

    def _search(self, work: float) -> None:
        self._budget.spent += self.incumbent.search(min(work, LONGEST_SEARCH))

    def _adapt(self, alm: CutALM, leaf: Leaf, rounded: Ints, gap: float) -> None:
        """As the gap narrows, aim the ALM at a proof that the leaf's best labels are optimal."""
        if gap < SINGLE_GAP * self._scale:
            alm.use_double_precision()
        labels = _within(alm.problem, self.incumbent.labels)
        if labels is None and self.part.value(rounded) > self.incumbent.value - gap:
            labels = _within(alm.problem, rounded)
        # Between partitions that nearly tie, X would take thousands of steps to drift to the best.
        near = gap < RESTART_GAP * self._scale and alm.mu < alm.unit_mu
        if labels is not None and near and self._fractional_gain(alm) < 0:
            alm.restart_at(labels)
        needs_margin = self.part.step < 2 * leaf.allowance
        alm.push_away(labels, leaf.allowance * needs_margin, PUSH_SHARE * gap)

    def _fractional_gain(self, alm: CutALM) -> float:
        """By how much X outscores the best labels."""
        return float(np.einsum("ij,ij", alm.problem.B, alm.X)) - self.incumbent.value

    def _gap(self, path: Path) -> float:
        return max(self.tree.leaves[path].upper - self.incumbent.value, 0.0)

    def _is_closed(self, leaf: Leaf) -> bool:
        return self.part.closes(leaf, self.incumbent.labels, self.incumbent.value)

    def _step_work(self, alm: CutALM, deep: bool) -> float:
        return step_work(len(alm.problem), alm.cone.width, alm.projection.n_entries, deep)

    def _spend(self, work: float) -> float:
        self._budget.spent += work
        self._search_credit += SEARCH_SHARE * work
        return work


def _next_cycle(path: Path, alm: CutALM, outscoring: bool) -> Cycle:
    """The cycle that suits a leaf now. `outscoring` says that X keeps outscoring the labels."""
    large_root = not path and len(alm.problem) >= LARGE_NODES
    if outscoring and not large_root:
        return DEEP
    if alm.steps > LATE_STEPS:
        return LATE
    return OPENING if large_root else PLAIN


def _within(problem: Subproblem, labels: Ints) -> Ints | None:
    """Labels of the root's nodes as labels of a subproblem's, if they obey its decisions."""
    own = np.empty(len(problem), int)
    own[problem.groups] = labels
    obey = np.array_equal(own[problem.groups], labels)
    return own if obey and not problem.apart[own[:, None] == own].any() else None


def _most_doubtful_pair(alm: CutALM) -> tuple[int, int]:
    """The free pair that X leaves most undecided, with more weight on nodes that matter more.

    Joining a pair lowers the bound more than parting it does, so the ideal X_ij is ⅔.
    """
    X = np.clip(alm.X, 0, 1)
    doubt = (X * X * (1 - X) + 1e-12) * np.outer(alm.scales, alm.scales)
    doubt[alm.problem.apart | np.tri(len(X), dtype=bool)] = -1
    return divmod(int(doubt.argmax()), len(X))


def _joined(F: Matrix, i: int, j: int) -> Matrix:
    """The factor with rows i and j replaced by their common direction."""
    row = F[i] + F[j]
    joined = np.delete(F, j, axis=0)
    joined[i] = row / max(np.linalg.norm(row), 1e-6)
    return joined
