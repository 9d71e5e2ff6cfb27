"""The probability models of a map.

Node i has an observation O_i and an exposure t_i: a population, a number of trials, or the
precision of a value. Under the null hypothesis every node has the same rate μ̄ = ΣO/Σt. Under the
alternative a connected set has one rate and the rest of the map another. A blank node has
O_i = t_i = 0 and so says nothing.

Each model is an exponential family, so all likelihood ratios follow from one function, the
Kullback–Leibler divergence D(a‖b) between two rates for one unit of exposure.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import kl_div, ndtri

from graphcert._support.arrays import Bools, Floats, Ints

# Values of unequal precision are permuted within classes of like precision: at most this many
# classes, of about this many nodes at least. Smaller ones would hold little but the cluster.
MOST_CLASSES, CLASS_SIZE = 50, 12


@dataclass(frozen=True, eq=False)
class NullModel(ABC):
    """A map, and how its replicates are drawn.

    Attributes:
        sign: +1 to look for high rates, −1 for low ones.
    """

    name: ClassVar[str]
    null: ClassVar[str]
    limits: ClassVar[tuple[float, float]]
    observed: Floats
    exposure: Floats
    sign: int = 1

    @abstractmethod
    def divergence(self, a: Any, b: Any) -> Floats:
        """D(a‖b), for rates or arrays of them."""

    @abstractmethod
    def replicates(self, count: int, generator: np.random.Generator) -> Floats:
        """`count` maps, one a row, drawn under the null hypothesis given the data's total."""

    def reordered(self, rows: Ints) -> Self:
        return replace(self, observed=self.observed[rows], exposure=self.exposure[rows])

    def scaled(self, weights: Floats | Bools) -> Self:
        """The map with each node's evidence multiplied by its weight; 0 makes it a blank."""
        return replace(self, observed=self.observed * weights, exposure=self.exposure * weights)

    @cached_property
    def total_exposure(self) -> float:
        return float(self.exposure.sum())

    @cached_property
    def rate(self) -> float:
        """μ̄"""
        return float(self.observed.sum()) / self.total_exposure

    @cached_property
    def shares(self) -> Floats:
        return self.exposure / self.total_exposure

    def rates(self, observed: Any, exposure: Any) -> tuple[Floats, Floats]:
        """The rates inside and outside sets with these sums; μ̄ where there is no exposure."""
        excess, rest = observed - self.rate * exposure, self.total_exposure - exposure
        inside = self.rate + excess / np.where(exposure > 0, exposure, np.inf)
        outside = self.rate - excess / np.where(rest > 0, rest, np.inf)
        return np.clip(inside, *self.limits), np.clip(outside, *self.limits)

    def llr(self, observed: Any, exposure: Any) -> Floats:
        """Kulldorff's log likelihood ratio of sets with these sums; 0 in the wrong direction."""
        inside, outside = self.rates(observed, exposure)
        ratio = exposure * self.divergence(inside, self.rate)
        ratio += (self.total_exposure - exposure) * self.divergence(outside, self.rate)
        return np.where(self.sign * (inside - self.rate) > 0, np.maximum(ratio, 0), 0.0)

    def set_llr(self, members: Bools) -> float:
        return float(self.llr(self.observed @ members, self.exposure @ members))

    def log_ratio(self, inside: Any, outside: Any) -> tuple[Floats, Floats]:
        """(slope, drift): a node's log likelihood ratio of two rates is slope·O_i − drift·t_i."""
        loss = self.divergence(outside, inside)
        step = np.where(inside == outside, np.inf, inside - outside)
        slope = (self.divergence(inside, outside) + loss) / step
        return slope, slope * outside + loss

    def residuals(self, observed: Floats) -> Floats:
        """Each node's deviance residual, about standard normal and positive in the direction."""
        inside, _ = self.rates(observed, self.exposure)
        deviance = np.maximum(2 * self.exposure * self.divergence(inside, self.rate), 0)
        residuals: Floats = self.sign * np.sign(inside - self.rate) * np.sqrt(deviance)
        return residuals

    def report(self, observed: float, exposure: float) -> tuple[float | None, float]:
        """A set's relative risk, its rate over that of the rest, and its log likelihood ratio."""
        inside, outside = map(float, self.rates(observed, exposure))
        # Where the set holds all the cases or none, the other rate is 0 but for rounding.
        inside, outside = (rate if rate > 1e-12 * self.rate else 0.0 for rate in (inside, outside))
        risk = inside / outside if outside > 0 else math.inf if inside > 0 else None
        return risk, float(self.llr(observed, exposure))


class Poisson(NullModel):
    """Counts in proportion to a population or to expected counts."""

    name = "poisson"
    null = "the cases fall on the nodes in proportion to their expected counts"
    limits = (0.0, math.inf)

    def divergence(self, a: Any, b: Any) -> Floats:
        return np.asarray(kl_div(a, b))

    def replicates(self, count: int, generator: np.random.Generator) -> Floats:
        total = float(self.observed.sum())
        cases = max(round(total), 1)
        # NumPy gives the last category whatever rounding leaves, so a blank must not be one.
        exposed = self.exposure > 0
        maps = np.zeros((count, len(exposed)))
        maps[:, exposed] = generator.multinomial(cases, self.shares[exposed], count)
        return maps * (total / cases)


class Bernoulli(NullModel):
    """Cases among a whole number of trials at each node; an alarm is one trial."""

    name = "bernoulli"
    null = "every trial is equally likely to be one of the cases"
    limits = (0.0, 1.0)

    def divergence(self, a: Any, b: Any) -> Floats:
        return np.asarray(kl_div(a, b) + kl_div(1 - a, 1 - b))

    def replicates(self, count: int, generator: np.random.Generator) -> Floats:
        trials, cases = self.exposure.astype(np.int64), int(self.observed.sum())
        return generator.multivariate_hypergeometric(trials, cases, count).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Gaussian(NullModel):
    """Values x_i of variance σ²/t_i, held as O_i = t_i x_i. Replicates permute them.

    So they need not be normal. Where the precisions t_i differ, the standardised values are
    permuted among nodes of like precision, whose distributions have a like shape.
    """

    name = "gaussian"
    null = "every arrangement of the values on nodes of like precision is equally likely"
    limits = (-math.inf, math.inf)

    @cached_property
    def _deviations(self) -> Floats:
        """(x_i − μ̄)√t_i, at the nodes with data."""
        exposed = self.exposure > 0
        precision = self.exposure[exposed]
        deviations: Floats = (self.observed[exposed] / precision - self.rate) * np.sqrt(precision)
        return deviations

    @cached_property
    def deviation(self) -> float:
        """σ, which permutations keep; infinite if the values are all equal."""
        exposed = self.exposure > 0
        values = self.observed[exposed] / self.exposure[exposed]
        if np.ptp(values) <= 4 * np.spacing(np.abs(values).max()):
            return math.inf
        unit = np.abs(self._deviations).max()
        return float(unit * np.sqrt(np.mean(np.square(self._deviations / unit))))

    @property
    def extremes(self) -> Bools:
        """The values far beyond √(2 log n) deviations, which is about the largest of n normals."""
        limit = 1.5 * math.sqrt(2 * math.log(len(self._deviations)))
        return np.abs(self.residuals(self.observed)) > limit

    def with_common_variance(self) -> "Gaussian":
        """Add to each 1/t_i the likeliest variance that all nodes share, however precise."""
        exposed = self.exposure > 0
        own = 1 / self.exposure[exposed]
        if np.ptp(own) == 0 or self.deviation == math.inf:
            return self
        x = (self.observed[exposed] * own - self.rate) / self.deviation

        def deviance(common: float) -> float:
            t = 1 / (own + common)
            return float(len(x) * np.log(t @ (x - t @ x / t.sum()) ** 2) - np.log(t).sum())

        common = min([0.0, *np.geomspace(own.min() / 10, own.max() * 10, 40)], key=deviance)
        return self.scaled(1 / (1 + common * self.exposure))

    def ranked(self) -> "Gaussian":
        """The normal scores of the ranks, for a map with extreme values.

        Every replicate would have those values too, and they would mask any cluster. The rule
        does not see where values lie, so it treats the data and its permutations alike.
        """
        exposed, scores = self.exposure > 0, np.zeros_like(self.observed)
        _, level, ties = np.unique(self._deviations, return_inverse=True, return_counts=True)
        scores[exposed] = ndtri((ties.cumsum() - ties / 2) / ties.sum())[level]
        return replace(self, observed=scores * np.sqrt(self.exposure))

    def divergence(self, a: Any, b: Any) -> Floats:
        return np.asarray(np.square((a - b) / self.deviation) / 2)

    def replicates(self, count: int, generator: np.random.Generator) -> Floats:
        exposed, maps = np.flatnonzero(self.exposure), np.zeros((count, len(self.exposure)))
        for members in self._classes:
            deviations = np.tile(self._deviations[members], (count, 1))
            maps[:, exposed[members]] = generator.permuted(deviations, axis=1)
        maps *= np.sqrt(self.exposure)
        maps += np.outer(self.observed.sum() - maps.sum(axis=1), self.shares)
        return maps

    @cached_property
    def _classes(self) -> list[Ints]:
        """Nodes of equal precision are always in one class."""
        precision = self.exposure[self.exposure > 0]
        count = min(max(len(precision) // CLASS_SIZE, 1), MOST_CLASSES)
        labels = np.searchsorted(np.sort(precision), precision) * count // len(precision)
        return [np.flatnonzero(labels == label) for label in np.unique(labels)]

    def report(self, observed: float, exposure: float) -> tuple[float | None, float]:
        """No relative risk, and the ratio with the variance fitted under each hypothesis."""
        n = len(self._deviations)
        explained = 2 * float(self.llr(observed, exposure)) / n
        return None, -n / 2 * math.log1p(-explained) if explained < 1 else math.inf
