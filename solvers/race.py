"""Spend a budget on the bounds of some pieces, wherever they are falling fastest."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from graphcert._support.arrays import Ints
from graphcert.certificates.large.piece import Piece, PieceBound
from graphcert.solvers.cuts.work import Budget

# A method's first round gets this share of the work, and each later one as much as all before it.
FIRST_SHARE = 1 / 32
# Doubling a method's work gains about this share of what the last doubling gained.
DECAY = 0.55
# A method whose rounds cost more than this share is tried only if the others prove too little.
DEAR, TOO_LITTLE = 0.12, 0.6


class Method(Protocol):
    """A way to bound one piece, in rounds. It adds its work to the budget that it was made with."""

    finished: bool

    @property
    def least_work(self) -> float: ...

    def improve(self, work: float) -> PieceBound | None:
        """A round of about so much work, and the bound after it, if there is a new one."""


Maker: TypeAlias = Callable[[Piece, Ints, float, Budget, int], Method]


@dataclass
class _Runner:
    """A method, and its bound after each round against its work until then."""

    method: Method
    spent: float = 0.0
    history: list[tuple[float, float]] = field(default_factory=list)

    def forecast(self, work: float) -> float:
        """Its bound after so much more work, or −∞ while too little is known."""
        if len(self.history) < 2:
            return -math.inf
        (earlier, before), (later, upper) = self.history[-2:]
        gain = max(before - upper, 0) / max(math.log2(later / earlier), 0.5)
        doublings = math.log2(1 + work / later)
        return upper - gain * DECAY * (1 - DECAY**doublings) / (1 - DECAY)


class Race:
    """The methods that compete on one piece.

    Args:
        labels: Good clusters of the piece.
        horizon: The work that the piece can expect.

    Attributes:
        best: The best bound so far.
    """

    def __init__(
        self,
        piece: Piece,
        labels: Ints,
        makers: Sequence[Maker],
        horizon: float,
        budget: Budget,
        seed: int,
    ) -> None:
        self.piece, self.best, self._score = piece, piece.trivial_bound(), piece.score(labels)
        self._horizon, self._budget = horizon, budget
        self._runners = [_Runner(make(piece, labels, horizon, budget, seed)) for make in makers]

    @property
    def spent(self) -> float:
        return sum(runner.spent for runner in self._runners)

    @property
    def is_closed(self) -> bool:
        """Whether the bound meets the labels, up to rounding."""
        stake = self.piece.ceiling - self._score
        return self.best.upper - self._score <= 16 * self.piece.rounding + 1e-7 * stake

    def prospect(self, work: float) -> tuple[float, _Runner | None]:
        """How far so much work should lower the bound, and the method that would do it."""
        gap, stake = self.best.upper - self._score, self.piece.ceiling - self._score
        able = [
            runner
            for runner in self._runners
            if not runner.method.finished and runner.method.least_work < work
        ]
        if self.is_closed or not able:
            return 0.0, None
        if gap < (1 - TOO_LITTLE) * stake:
            cheap = [r for r in able if r.spent or r.method.least_work < DEAR * self._horizon]
            able = cheap or able
        runner = min(able, key=lambda runner: runner.forecast(work))
        return self.gain(runner, work), runner

    def gain(self, runner: _Runner, work: float) -> float:
        return self.best.upper - max(runner.forecast(work), self._score)

    def run(self, runner: _Runner, work: float) -> None:
        """One round, or the last if `work` would not pay for two."""
        least = runner.method.least_work
        size = max(runner.spent, FIRST_SHARE * self._horizon, least)
        before = self._budget.spent
        last = len(runner.history) >= 2 and work < 2.5 * size
        bound = runner.method.improve(work if last else min(size, work))
        runner.spent += self._budget.spent - before
        runner.method.finished |= bound is None
        if bound is not None:
            runner.history.append((runner.spent, bound.upper))
            self.best = min(self.best, bound, key=lambda each: each.upper)


def rounds(races: Sequence[Race], budget: Budget, least_rate: float) -> Iterator[None]:
    """Run rounds until the budget is used up, yielding after each.

    Args:
        least_rate: A piece is left alone once a unit of work would gain less than this.
    """
    while races:
        size = sum(len(race.piece) for race in races)
        offers = []
        for race in races:
            work = budget.left * len(race.piece) / size
            gain, runner = race.prospect(work)
            soon = min(work, max(race.spent, 0.1))
            if runner is not None and (
                not least_rate or race.gain(runner, soon) >= least_rate * soon
            ):
                offers.append((gain / work, race, runner, work))
        if len(offers) == len(races):
            _, race, runner, work = max(offers, key=lambda offer: offer[0])
            race.run(runner, work)
            yield
        races = [offer[1] for offer in offers]
