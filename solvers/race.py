"""Spend a budget on the bounds of some pieces, wherever they are falling fastest."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.budget import Budget
from graphcert.certificates.large.piece import Piece, PieceBound

# A method's first round gets this share of the work, and each later one as much as all before it.
FIRST_SHARE = 1 / 32
LEAST_SHARE = 0.04
# Doubling a method's work gains about this share of what the last doubling gained.
DECAY = 0.6
# Without a time limit, a gap is narrow below this share of the score and that of what is at stake.
NARROW, NARROW_AT_STAKE = 0.02, 0.5
# A wider one is left as it is if all the rest of the work would take less than this share off it.
LEAST_GAIN = 0.05


class Method(Protocol):
    """A way to bound one piece, in rounds. It adds its work to the budget that it was made with."""

    @property
    def least_work(self) -> float:
        """That of the shortest round that is worth its check, or ∞ once it can do no more."""

    def improve(self, work: float) -> PieceBound | None:
        """A round of about so much work, and the bound after it, if there is a new one."""


@dataclass
class Runner:
    """A method, and its bound after each round against its work until then."""

    method: Method
    spent: float = 0.0
    history: list[tuple[float, float]] = field(default_factory=list)
    gave_up: bool = False

    def forecast(self, work: float) -> float:
        """Its bound after so much more work, or −∞ while too little is known."""
        if len(self.history) < 2:
            return -math.inf
        (earlier, before), (later, upper) = self.history[-2:]
        gain = max(before - upper, 0) / max(math.log2(later / earlier), 0.5)
        doublings = math.log2(1 + work / later)
        return upper - gain * DECAY * (1 - math.pow(DECAY, doublings)) / (1 - DECAY)


class Offer(NamedTuple):
    """The method that promises most, the work that it can use, and its gain for each unit."""

    rate: float
    runner: Runner
    work: float


class Race:
    """The methods that compete on one piece.

    Args:
        score: That of good clusters of the piece.
        horizon: The work that the piece can expect.
        enough: The work after which a narrow gap ends the race, if it need not use up the budget.
        known_gap: One that is proved already by other means, and so is the one to beat.

    Attributes:
        best: The best bound so far.
    """

    def __init__(
        self,
        piece: Piece,
        score: float,
        methods: Sequence[Method],
        horizon: float,
        enough: float | None,
        known_gap: float = math.inf,
    ) -> None:
        self.piece, self.best = piece, piece.trivial_bound()
        self._score, self._horizon, self._enough = score, horizon, enough
        self._known_gap = known_gap
        self._stake, self._runners = piece.ceiling - score, list(map(Runner, methods))
        self._narrow = min(NARROW * abs(score), NARROW_AT_STAKE * self._stake)

    @property
    def gap(self) -> float:
        return min(self.best.upper - self._score, self._known_gap)

    @property
    def is_closed(self) -> bool:
        """Whether the bound meets the score, up to rounding."""
        return self.best.upper - self._score <= 16 * self.piece.rounding + 1e-7 * self._stake

    def offer(self, work: float) -> Offer | None:
        """What the piece would do with up to so much work, if anything."""
        runners, least_gain = self._runners, -math.inf
        if self._enough is not None and self.gap < self._narrow:
            work = min(work, self._enough - sum(runner.spent for runner in runners))
            runners = [runner for runner in runners if runner.history] or runners
        elif self._enough is not None:
            least_gain = LEAST_GAIN * self.gap
        able = [r for r in runners if not r.gave_up and r.method.least_work < work]
        if self.is_closed or not able:
            return None
        runner = min(able, key=lambda runner: runner.forecast(work))
        gain = self.gap - max(runner.forecast(work) - self._score, 0)
        return Offer(gain / work, runner, work) if gain > least_gain else None

    def run(self, runner: Runner, work: float, budget: Budget) -> None:
        """One round, which takes all of the work if that would not pay for two more."""
        size = max(runner.spent, FIRST_SHARE * self._horizon, runner.method.least_work)
        before, last = budget.spent, work < 2.5 * size
        bound = runner.method.improve(work if last else min(size, work))
        runner.spent += budget.spent - before
        runner.gave_up = bound is None
        if bound is not None:
            runner.history.append((runner.spent, bound.upper))
            self.best = min(self.best, bound, key=lambda each: each.upper)


def shares_of(pieces: Sequence[Piece]) -> Floats:
    """The share of the work for each piece. Even a small one must be able to pay for a round."""
    sizes = np.array([len(piece) + len(piece.positive.first) for piece in pieces])
    weights = np.maximum(sizes / sizes.sum(), LEAST_SHARE)
    return np.asarray(weights / weights.sum())


def rounds(races: Sequence[Race], budget: Budget) -> Iterator[None]:
    """Run the most promising round while there is one, and yield after each.

    The pieces share what is left by their sizes. One that has no use for its share leaves.
    """
    races = sorted(races, key=lambda race: len(race.piece))
    while races:
        work = budget.left * shares_of([race.piece for race in races])
        offers = {r: offer for r, own in zip(races, work, strict=True) if (offer := r.offer(own))}
        if len(offers) < len(races):
            races.remove(next(race for race in races if race not in offers))
            continue
        race = max(offers, key=lambda race: offers[race].rate)
        race.run(offers[race].runner, offers[race].work, budget)
        yield
