"""The fast form of `plain`: sparse gradients, Y as a factor, and a choice of step rules.

The graph is connected, and C is scaled to ‖C‖ = 1.

    minimise f(Y) = λ_max(C + P(Y)/δ)   over   Y ⪰ 0,  ⟨D,Y⟩ = 1;        ∇f = Q_γ(vvᵀ)/δ

for the top eigenvector v ≥ 0. With G_t = D^{-1/2} δ∇f D^{-1/2}, a step sets
X = D^{1/2} Y D^{1/2} ∝ exp(−H), where H sums the past G_t by one of three rules:

    "textbook"   H = η Σ G_t,       η = √(2 log n/T)/ρ, for T steps and the width ρ, as in `plain`
    "adaptive"   H = η_t Σ G_t,     η_t = 3 √(log n / Σ ‖G_t‖²)
    "local"      H = Σ η_t G_t,     η_t = 1.5 √(log n / Σ ⟨X_t, G_t²⟩), the sum fading with age

The regret of a step is η⟨X_t, G_t²⟩, of which η‖G_t‖² is only a bound. Near the optimum GX → 0
while ‖G‖ does not, so the local rule keeps taking long steps where the other rules take short ones.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from graphcert._support.arrays import EPS, Floats, Sparse
from graphcert._support.deadline import NO_DEADLINE, Deadline, OutOfTime
from graphcert._support.eigen import eigenpairs, norm_estimate
from graphcert.certificates.subgraph.slack import by_degrees, objective_norm
from graphcert.problems.subgraph import SubgraphProblem
from graphcert.solvers.mirror_descent.plain import step_length

StepRule: TypeAlias = Literal["local", "adaptive", "textbook"]
Exponential: TypeAlias = Callable[[Sparse], tuple[Floats, float]]

# Up to here LAPACK finds the top eigenvector sooner than ARPACK.
DENSE_SIZE = 120
# The local rule's constants, from a search on the reference problems and on planted grids: the
# factor in η, and how many steps its sum remembers, at first and as a share of those taken.
LOCAL_FACTOR, MEMORY, MEMORY_SHARE = 1.5, 10, 0.02
# This share of ‖G‖_F² bounds η as GX → 0, and with it H and the length of the sketch's series.
FLOOR = 1e-8


class Gradient(NamedTuple):
    """f(Y), the unit eigenvector v ≥ 0 that reaches it, and ∇f(Y) = Q_γ(vvᵀ)/δ."""

    value: float
    vector: Floats
    matrix: Sparse


def gradient(
    problem: SubgraphProblem,
    factor: Floats,
    delta: float,
    *,
    norm: float = 1.0,
    start: Floats | None = None,
    deadline: Deadline = NO_DEADLINE,
) -> Gradient:
    """Evaluate f(Y) = λ_max(C/norm + P(Y)/δ) at Y = FFᵀ, where `factor` is F.

    Args:
        start: A guess at v, which saves time on a large graph.

    Raises:
        OutOfTime: The deadline passed before v was found.
    """
    n = problem.graph.n_nodes
    P = problem.P(factor / math.sqrt(delta), factored=True)
    if n <= DENSE_SIZE:
        values, vectors = eigenpairs(problem.C / norm + P.toarray())
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        def product(v: Floats) -> Floats:
            if deadline.has_passed():
                raise OutOfTime
            # Adding I keeps the eigenvalue away from 0, to which ARPACK's tolerance is relative.
            return np.asarray(problem.times_C(v) / norm + P @ v + v)

        shifted = LinearOperator((n, n), matvec=product, dtype=float)
        # A positive start cannot miss the Perron vector.
        guess = np.ones(n) if start is None else start + 1e-2 / math.sqrt(n)
        values, vectors = eigsh(shifted, 1, which="LA", v0=guess, ncv=12, tol=1e-5)
        values -= 1
    v = np.abs(vectors[:, -1])
    return Gradient(float(values[-1]), v, problem.Q(v / math.sqrt(delta), factored=True))


def in_search_order(problem: SubgraphProblem) -> SubgraphProblem:
    """The root's component in the order of `layers`, where neighbours share the cache."""
    return problem.on_rows(problem.layers[0])


class Descent:
    """The state of a run. δ may be lowered between steps.

    Attributes:
        depth: −λ_min(H) at the last step: the log of the ratio of X's weight on its main
            direction to its weight on D^{1/2}1. Weight on D^{1/2}1 has no effect on f.
        last: The squares of v and of y_i = ‖F_i − F_r‖ at the last step, for Y = ‖C‖FFᵀ/δ.
        mean: Their means, diag M̄ and ⟨L_ri,Ȳ⟩.
    """

    def __init__(
        self,
        part: SubgraphProblem,
        delta: float,
        exponential: Exponential,
        rule: StepRule,
        horizon: int,
        deadline: Deadline = NO_DEADLINE,
    ) -> None:
        n = part.graph.n_nodes
        self.part, self.delta, self.exponential, self.rule = part, delta, exponential, rule
        self.norm, self.deadline = objective_norm(part), deadline
        self.eta = step_length(part, horizon) if rule == "textbook" else 1.0
        self.total: Sparse = sparse.csr_array((n, n))
        self.squares = EPS**2
        self.count = 0
        self.depth = 0.0
        self.last, self.mean = np.zeros((2, 2, n))

    def step(self) -> None:
        part = self.part
        H = self.total if self.rule == "local" else self.eta * self.total
        X_factor, self.depth = self.exponential(H)
        F = X_factor / np.sqrt(part.graph.degrees)[:, None]
        start = np.sqrt(self.last[0])
        _, v, slope = gradient(
            part, F, self.delta, norm=self.norm, start=start, deadline=self.deadline
        )
        self.count += 1
        self._add(by_degrees(part, slope), X_factor)
        F -= F[part.root_position]
        self.last = np.stack([v**2, np.vecdot(F, F) * (self.norm / self.delta)])
        # The local rule weights step t by about t⁵, to forget its start.
        power = 6 if self.rule == "local" else 1
        self.mean += (self.last - self.mean) * (power / (self.count + power - 1))

    def _add(self, G: Sparse, X_factor: Floats) -> None:
        """Add a gradient to the sum, and set the step."""
        n = len(X_factor)
        G.data *= self.delta
        if self.rule == "local":
            size = float(G.data @ G.data)
            if self.count == 1:
                # At X = I/n, ⟨X,G²⟩ is only ‖G‖_F²/n, which would make the first step too long.
                self.squares = size / math.log(n)
            self.squares *= 1 - 1 / (MEMORY + MEMORY_SHARE * self.count)
            self.squares += float(np.sum(np.asarray(G @ X_factor) ** 2)) + FLOOR * size + EPS**2
            G.data *= LOCAL_FACTOR * math.sqrt(math.log(n) / self.squares)
        elif self.rule == "adaptive":
            self.squares += norm_estimate(lambda V: np.asarray(G @ V), n) ** 2
            self.eta = 3 * math.sqrt(math.log(n) / self.squares)
        self.total = self.total + G
