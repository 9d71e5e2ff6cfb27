"""The test statistic T: the log of the likelihood ratio, averaged over sets and effect sizes.

For one effect, a set's likelihood ratio against the null hypothesis is a constant times
Π_{i∈S} w_i, which a forest averages over all its sets at once.

The mean is taken in single precision if it fits, and otherwise in double. If it leaves that range
too, T is the log of the power mean (1/β) log mean ratio^β, for the first β in 1, ¼, ... that fits.
One rule serves every map.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphcert._support.arrays import Bools, Floats
from graphcert.scan_statistic.candidates import Candidates
from graphcert.scan_statistic.dispersion import Dispersion
from graphcert.scan_statistic.effects import SCALES, Effects, effects
from graphcert.scan_statistic.forest import Forest
from graphcert.scan_statistic.models import NullModel

# Maps that go through a forest together. With fewer, the vector instructions are not kept busy.
BATCH = 16
SMALLEST_MEAN, SINGLE_RANGE = 1e-250, 1e20


@dataclass(frozen=True, eq=False)
class Statistic:
    """T as a function of a map. The data and the replicates go through the same `values`.

    Attributes:
        barred: The nodes that no set may hold, if any. Some set must be left.
    """

    model: NullModel
    candidates: Candidates
    barred: Bools | None = None

    def values(self, maps: Floats) -> Floats:
        """T for each row."""
        step = 1 if self.candidates.sees_data else BATCH
        return np.concatenate([self._batch(maps[k : k + step]) for k in range(0, len(maps), step)])

    def value(self, dispersion: Dispersion) -> float:
        """T for the data, with the likelihood of the model itself or of an overdispersed one."""
        model = self.model
        if dispersion.is_classical:
            return float(self.values(model.observed[None])[0])
        deflated = dispersion.deflated(model)
        sizes = effects(deflated, max_share=self.candidates.max_share)
        rates = np.concatenate([sizes.inside, sizes.outside, [deflated.rate]])
        # About any rate but the likeliest, a mere shift of the whole map would count as evidence.
        rates = np.minimum(rates * (dispersion.rate / deflated.rate), model.limits[1] * (1 - 1e-9))
        inside, outside, null = np.hsplit(dispersion.log_likelihoods(model, rates), [SCALES, -1])
        forest = self.candidates.forest(deflated, deflated.observed)
        return self._power_mean(forest, inside - outside, (outside - null).sum(axis=0))

    def _batch(self, maps: Floats) -> Floats:
        forest, sizes = self.candidates.forest(self.model, maps[0]), self._effects
        beta, terms = self.candidates.exponent, sizes.terms(self.model, maps, np.float32)
        means = self._means(forest, terms, sizes.offset, beta)
        fits = (means > 1 / SINGLE_RANGE) & (means < SINGLE_RANGE)
        values: Floats = np.log(np.where(fits, means, 1)) / beta
        for k in np.flatnonzero(~fits):
            terms = sizes.terms(self.model, maps[k, None])[:, 0]
            values[k] = self._power_mean(forest, terms, sizes.offset)
        return values

    def _power_mean(self, forest: Forest, terms: Floats, offset: Floats) -> float:
        beta = self.candidates.exponent
        while beta > 0:
            [mean] = self._means(forest, terms[:, None].copy(), offset, beta)
            if SMALLEST_MEAN < mean < np.inf:
                return float(np.log(mean) / beta)
            beta /= 4
        return -np.inf

    def _means(self, forest: Forest, terms: Floats, offset: Floats, beta: float) -> Floats:
        """The mean of ratio^β for each map. It overwrites the terms."""
        with np.errstate(all="ignore"):
            if beta != 1:
                terms *= beta
            weights = np.exp(terms, out=terms).reshape(len(terms), -1)
            if self.barred is not None:
                weights[self.barred] = 0
            products = forest.mean_products(weights).reshape(-1, SCALES)
            return np.asarray((products * np.exp(beta * offset)).mean(axis=1))

    @cached_property
    def _effects(self) -> Effects:
        return effects(self.model, max_share=self.candidates.max_share)


def either(values: Sequence[Floats] | Floats) -> Floats:
    """T for a cluster that may lie in any of these directions, from T for each."""
    return np.asarray(np.logaddexp.reduce(values) - np.log(len(values)))
