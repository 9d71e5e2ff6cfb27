"""The effect sizes over which likelihood ratios are averaged.

An effect is a rate inside a set and a rate outside it. Each gives a cluster of some share of the
exposure the same log likelihood ratio, so a large effect goes with a small cluster. The effects
depend on the map only through its total (and variance), which replicates share.
"""

from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.compiled import kernel
from graphcert.scan_statistic.models import NullModel

# A cluster with this log likelihood ratio is just easy to detect. The shares fall from the largest
# to a tenth of a mean node. Tuned on the tuning models of benchmarks/hotspots.py.
DETECTABLE_LLR = 10.0
SCALES, LARGEST_SHARE = 8, 0.3


class Effects(NamedTuple):
    """For each effect, log ratio = offset + Σ_{i∈S} (slope·(O_i − E_i) − drift·t_i)."""

    inside: Floats
    outside: Floats
    slope: Floats
    drift: Floats
    offset: Floats

    def terms(self, model: NullModel, maps: Floats, precision: type = np.float64) -> Floats:
        """The terms of that sum, by node, map and effect."""
        terms: Floats = np.empty((maps.shape[1], len(maps), SCALES), precision)
        _fill_terms(maps, model.rate, model.exposure, self.slope, self.drift, terms)
        return terms


@kernel
def _fill_terms(
    maps: Floats, rate: float, exposure: Floats, slope: Floats, drift: Floats, terms: Floats
) -> None:
    for i in range(len(exposure)):
        t = exposure[i]
        for m in range(len(maps)):
            excess = maps[m, i] - rate * t
            for k in range(SCALES):
                terms[i, m, k] = slope[k] * excess - drift[k] * t


def effects(model: NullModel, llr: float = DETECTABLE_LLR, max_share: float = 1.0) -> Effects:
    """The effects at which clusters of several sizes, up to `max_share`, reach `llr`."""
    total, exposed = model.total_exposure, model.shares[model.shares > 0]
    largest = min(LARGEST_SHARE, max_share)
    smallest = min(max(exposed.min(), 0.1 / len(exposed)), largest)
    shares = largest * (smallest / largest) ** (np.arange(SCALES) / (SCALES - 1))
    excess = _excess_for(llr, model, shares * total)
    inside = model.rate + excess / (shares * total)
    outside = model.rate - excess / ((1 - shares) * total)
    slope, drift = model.log_ratio(inside, outside)
    offset = -total * model.divergence(model.rate, outside)
    return Effects(inside, outside, slope, drift - slope * model.rate, offset)


_STEPS = np.geomspace(1e-9, 0.9, 128)


def _excess_for(llr: float, model: NullModel, exposures: Floats) -> Floats:
    """O − E at which sets of these exposures reach `llr`, or nearly the most possible."""
    low, high = model.limits
    up, down = high - model.rate, model.rate - low
    inside, outside = (up, down) if model.sign > 0 else (down, up)
    room = np.minimum(inside * exposures, outside * (model.total_exposure - exposures))
    # Values have no limits, but no set's excess is above the sum of the positive deviations.
    deviations = np.maximum(model.observed - model.rate * model.exposure, 0).sum()
    excess = model.sign * np.where(np.isfinite(room), room, deviations)[:, None] * _STEPS
    ratios = model.llr(model.rate * exposures[:, None] + excess, exposures[:, None])
    pairs = zip(np.sqrt(ratios), excess, strict=True)
    return np.array([np.interp(llr**0.5, *pair) for pair in pairs])
