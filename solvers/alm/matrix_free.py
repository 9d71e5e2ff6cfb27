"""A low-rank ALM for program (2), in memory linear in the edges and in n × clusters.

Put Y = VVᵀ, and keep of the n² constraints 0 ≤ Y ≤ 1 only a mean for each node i and group b:

    Σ_{j∈b} π_j Y_ij ≥ 0 for another group,        Σ_{j∈b} π_j Y_ij ≤ 1 for i's own cluster.

The multiplier of that constraint is S[i,b] ≥ 0. The weights π follow b's own multipliers for i's
group, which gives each block of the dual point rank one, as `block_dual` requires. The constraints
Y_ii ≤ 1 are kept too, with multipliers s. A step moves S and s along the constraints' violation,
and then V along the gradient of the Lagrangian, (Z − I)V.

V serves only to find the dual point. The feasible point is UUᵀ for partial memberships U ≥ 0. So
the bracket closes only if the optimum has about the rank of the guess. That takes a κ below 1, or
clusters that are clear enough to be thinned.

Under constraints the dual point is that of the problem without them, and the guess stays the
feasible point. So the gap includes what the constraints cost.
"""

from dataclasses import replace

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.deadline import Deadline, OutOfTime
from graphcert.certificates.nuclear.block_dual import ACCURACY, BlockDual, BlockOperator
from graphcert.certificates.nuclear.checker import check
from graphcert.certificates.nuclear.thinned import FULL, least_levels, thinned_adjacency
from graphcert.certificates.spectrum import lanczos_estimates
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.goal import Goal, Steps
from graphcert.problems.points import Clusters, Gram
from graphcert.solvers.presolve.memberships import ROUGHLY_SETTLED, memberships
from graphcert.solvers.presolve.weights import noise_estimate

# The step in V, and the penalty ρ, which is the step in S.
STEP, PENALTY = 0.7, 0.5
# Edges are thinned until the noise in Z has this norm. Above 1, V would grow without limit.
LARGEST_NOISE = 0.97
FIRST_CHECK, LAST_CHECK = 10, 640
# Under a time limit the last check begins when the time for so many steps is left.
CHECK_IN_STEPS = 30
# After so many steps, the run ends when doubling its length closes less than this share of the gap.
PATIENCE, LEAST_PROGRESS = 100, 0.05
# Limits on the groups, and on the entries of an n × groups array. Smaller clusters are left out,
# unless they hold more than the last share of the nodes.
MOST_GROUPS, MOST_ENTRIES, MOST_LEFT_OUT = 250, 50_000_000, 0.2
# Without a time limit, the steps end after this many multiplications: about a minute.
WORK = 1e11
# With a smaller share of the edges, so much of the bound is lost that more steps cannot help.
LEAST_SHARE = 0.8
TINY, EIGENVALUE_STEPS = 1e-6, 60


def matrix_free_alm(problem: ClusteringProblem, goal: Goal, guess: Clusters) -> Steps:
    """Solve program (2) near a guess whose clusters are numbered by falling size."""
    n = problem.graph.n_nodes
    yield (best := check(problem, guess))
    most = min(MOST_GROUPS, MOST_ENTRIES // n)
    clusters = Clusters(np.where(guess.labels < most, guess.labels, -1))
    if guess.sizes[most:].sum() > MOST_LEFT_OUT * n:
        yield replace(best, details={"stopped": "There are too many clusters for a low rank."})
        return
    point = memberships(
        problem.unconstrained, clusters, ROUGHLY_SETTLED, goal.deadline.share(1 / 4)
    )
    before = goal.seconds_left
    yield (best := best.tightened(check(problem, guess if problem.constraints else point)))
    # That check took about as long as a step will, and setting up takes about as long as a check.
    if goal.seconds_left < 2 * CHECK_IN_STEPS * (before - goal.seconds_left):
        raise OutOfTime
    state, next_check = _State(problem, clusters, point), FIRST_CHECK
    work = state.V.shape[1] * (problem.graph.adjacency.nnz + state.S.size) + 1
    last = LAST_CHECK if goal.deadline.is_set else min(int(WORK / work), LAST_CHECK)
    last = FIRST_CHECK if state.share < LEAST_SHARE else max(last, FIRST_CHECK)
    for k in range(1, last + 1):
        before = goal.seconds_left
        if not state.step():
            break
        last_chance = goal.seconds_left < CHECK_IN_STEPS * (before - goal.seconds_left)
        if k < min(next_check, last) and not last_chance:
            yield None
            continue
        checked = check(problem, None, state.dual(goal.deadline), deadline=goal.deadline)
        width, best = best.upper - best.lower, best.tightened(checked)
        yield best
        if last_chance:
            raise OutOfTime
        if k > PATIENCE and best.upper - best.lower > (1 - LEAST_PROGRESS) * width:
            break
        next_check *= 2
    stopped = "Without n×n arrays it can close the gap only if the optimum has low rank."
    yield replace(best, details={"stopped": stopped})


class _State:
    """V and the multipliers, moved in place."""

    def __init__(self, problem: ClusteringProblem, guess: Clusters, point: Clusters | Gram) -> None:
        graph, self.guess = problem.graph, guess
        self.levels, self.share, noise = _thinning(problem, guess)
        adjacency = thinned_adjacency(graph, guess, self.levels) * self.share
        self.Z = Z = BlockOperator(problem, guess, adjacency)
        self.V = point.factor.copy() if isinstance(point, Gram) else point.indicator.toarray()
        if self.V.shape[1] < len(guess.sizes):
            # The clusters that the memberships have given up still need their multipliers.
            self.V = guess.indicator.toarray()
        # The first multipliers are those of the closed form, where they have the right sign.
        H = np.eye(len(Z.members))[Z.groups]
        wanted = H * (guess.labels >= 0)[:, None] - Z.times(np.zeros_like(H), H)
        self.S = np.maximum(Z.signs[Z.groups] * wanted, 0)
        self.F, self.s = np.zeros_like(H), np.zeros(graph.n_nodes)
        # The noise reaches down to about 2λ − noise, and s must not push it below −1.
        self.largest_s = max(0.98 - noise + 2 * problem.scale, 0)

    def step(self) -> bool:
        """Returns False if V grows without limit."""
        Z, V, S = self.Z, self.V, self.S
        # A small constant keeps the mean defined where a whole block of multipliers is 0.
        means = Z.sums(S + TINY, V) / self._totals()[:, :, None]
        for a, rows in enumerate(Z.members):
            slack = Z.signs[a] * (V[rows] @ means[:, a].T) + (Z.signs[a] < 0)
            S[rows] = np.maximum(S[rows] - PENALTY * slack, 0)
        self.s = np.clip(self.s + PENALTY * (np.vecdot(V, V) - 1), 0, self.largest_s)
        totals = self._totals()
        self.F = S / np.sqrt((totals + totals.T) / 2)[Z.groups]
        V += STEP * (self._times(V) - V)
        return bool(np.abs(V).max(initial=0) < 1e3)

    def dual(self, deadline: Deadline) -> BlockDual:
        """The dual point, shifted down until its spectrum seems to end below 1."""
        in_time = deadline.share(1 / 3)
        for estimate in lanczos_estimates(
            lambda v: self._times(v[:, None])[:, 0], len(self.s), 0, EIGENVALUE_STEPS
        ):
            excess = max(estimate.lower - 1 + 2 * ACCURACY, 0)
            if in_time.has_passed():
                break
        return BlockDual(self.guess, self.F, self.levels, self.share, self.s + excess)

    def _times(self, V: Floats) -> Floats:
        return self.Z.times(self.F, V) - self.s[:, None] * V

    def _totals(self) -> Floats:
        return np.stack([(self.S[rows] + TINY).sum(axis=0) for rows in self.Z.members])


def _thinning(problem: ClusteringProblem, guess: Clusters) -> tuple[Ints, float, float]:
    """Levels and an edge share that quiet the noise in Z, and the norm of the noise that is left.

    Thinning inside clusters costs nothing where Y = 1, so it comes first.
    """
    graph, scale = problem.graph, problem.scale
    levels: Ints = np.full(graph.n_nodes, FULL, np.int32)
    noise = scale * noise_estimate(graph.adjacency, guess)
    if noise > LARGEST_NOISE:
        levels = least_levels(problem, guess)
        noise = scale * noise_estimate(thinned_adjacency(graph, guess, levels), guess)
    if noise <= LARGEST_NOISE:
        return levels, 1.0, noise
    # The diagonal's part of the noise is λ, which no share of the edges changes.
    share = (LARGEST_NOISE - scale) / (noise - scale) if scale < LARGEST_NOISE else 0.0
    return levels, share, LARGEST_NOISE
