"""Find clusters one after the other, each on the map without those before it.

The classical statistic of the k-th cluster is T for that map. If the dispersion is estimated, the
statistic is the larger of two, of which the first suits classical counts and the second the others:

    T − guard,        T(θ_k) − margin + max(log L(θ̂) − log L(θ_k) − CHANCE_CREDIT, 0).

Here θ_k is the dispersion of that map if it had no cluster, and so is inflated by any that it has.
The estimate θ̂ and the likelihood L are those of the nodes outside all clusters. With the last term,
T(θ_k) becomes the likelihood ratio with the dispersion fitted under each hypothesis.

Where most nodes have no case, θ_k is so large that the counts say little. T(θ_k) then also averages
over the map of which nodes have any case.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Bools
from graphcert._support.deadline import Deadline
from graphcert.scan_statistic.candidates import Candidates
from graphcert.scan_statistic.dispersion import (
    Dispersion,
    affected_nodes,
    can_be_overdispersed,
    classical,
    fitted,
    guard,
    is_sparse,
    log_likelihoods,
    margin,
)
from graphcert.scan_statistic.models import Gaussian, NullModel
from graphcert.scan_statistic.outline import Outline, completed, outline
from graphcert.scan_statistic.statistic import Statistic, either

# The most clusters that are set aside to estimate the dispersion, however many are listed.
MOST_SET_ASIDE = 10
# The fewest nodes with cases from which a cluster's own dispersion is estimated.
ENOUGH_NODES = 10
# Setting aside chance clusters raises the log likelihood by up to about this much. Beyond it, the
# outlines are also drawn again under θ̂. It was tuned on the tuning maps of
# benchmarks/hotspots.py.
CHANCE_CREDIT = 2.5
# The search ends at a statistic that a quarter of so many replicates reach. They have a seed of
# their own, so that the clusters depend neither on the user's seed nor on the number of replicates.
PILOT_REPLICATES = 32
# A later cluster must also stand out from the whole map, and not only from what is left of it.
LEAST_LLR = 2.0
# Below a decisive statistic, an outline must hold this share of the mean likelihood ratio.
DECISIVE, FAIR_SHARE, MOST_TRIES = 5.0, 0.2, 4
# A cluster of BROAD nodes is a region, and is searched for peaks. A mean likelihood ratio reaches
# e^CLEAR_PEAK in at most one of twenty even regions (Markov's inequality).
BROAD, CLEAR_PEAK = 100, 3.0


class Detection(NamedTuple):
    """A cluster with its statistics.

    Attributes:
        sign: +1 if it is high and −1 if it is low.
        peaks: The clusters within it, if it is broad.
    """

    statistic: float
    classical_statistic: float
    sign: int
    outline: Outline
    peaks: tuple["Detection", ...] = ()


class Detections(NamedTuple):
    """The clusters, θ̂, and whether the time limit ended the search."""

    clusters: list[Detection]
    dispersion: Dispersion
    cut_short: bool


class _Step(NamedTuple):
    """A cluster, the statistics of its map, and what is left without it.

    Attributes:
        classical, guarded, dispersed: T, T − guard and T(θ_k) − margin; −∞ where one has no use.
    """

    sign: int
    outline: Outline
    classical: float
    guarded: float
    dispersed: float
    dispersion: Dispersion
    rest: NullModel
    rest_dispersion: Dispersion


@dataclass(frozen=True, eq=False)
class Search:
    """A map, with its nodes in structural order, and what to look for in it.

    Attributes:
        signs: The directions.
        phi: The variance over the classical one, or None to estimate the dispersion.
        unranked: The values as given, if `model` holds the scores of their ranks.
        outside: The nodes that are left out of the map, if any.
    """

    model: NullModel
    candidates: Candidates
    signs: tuple[int, ...]
    phi: float | None
    unranked: Gaussian | None = None
    outside: Bools | None = None

    def sides(self, barred: Bools | None = None) -> list[Statistic]:
        """The statistic for each direction."""
        barred = self.outside if barred is None else barred
        rest = self.model if barred is None else self.model.scaled(~barred)
        return [Statistic(replace(rest, sign=sign), self.candidates, barred) for sign in self.signs]

    def detections(self, most: int, deadline: Deadline) -> Detections:
        """The most likely cluster, then up to `most` in all while the evidence favours another."""
        estimated = self.phi is None and not self._dispersion.is_classical
        steps = self._steps(None, deadline)
        aside = list(islice(steps, MOST_SET_ASIDE if estimated else 0))
        if aside and _credit(aside[0], aside[-1]) > CHANCE_CREDIT and not deadline.has_passed():
            again = self._steps(aside[-1].rest_dispersion, deadline)
            redrawn = list(islice(again, MOST_SET_ASIDE))
            if not deadline.cut_short or len(redrawn) >= len(aside):
                steps, aside = again, redrawn
        clusters, value, classic = [], math.inf, math.inf
        for k, step in enumerate(islice(chain(aside, steps), most)):
            credit = _credit(step, aside[-1]) if k < len(aside) else 0
            value = min(value, max(step.guarded, step.dispersed + max(credit - CHANCE_CREDIT, 0)))
            classic = min(classic, step.classical)
            clusters.append(Detection(value, classic, step.sign, step.outline))
        final = aside[-1].rest_dispersion if aside else self._dispersion
        return Detections(clusters, final, deadline.cut_short)

    def with_peaks(self, cluster: Detection, most: int, deadline: Deadline) -> Detection:
        """Search a broad cluster as a map of its own, with its own rate and dispersion."""
        members = cluster.outline.members
        if members.sum() < BROAD or self._may_be_chance(cluster.statistic) or deadline.has_passed():
            return cluster
        region = replace(
            self, model=self.model.scaled(members), signs=(cluster.sign,), outside=~members
        )
        found = region.detections(most, deadline).clusters
        return cluster._replace(peaks=tuple(each for each in found if each.statistic > CLEAR_PEAK))

    @cached_property
    def _dispersion(self) -> Dispersion:
        return self._fitted(self.model)

    def _may_be_chance(self, value: float) -> bool:
        return value <= DECISIVE and value <= self._chance

    @cached_property
    def _chance(self) -> float:
        maps = self.model.replicates(PILOT_REPLICATES, np.random.default_rng(0))
        return float(np.quantile(either([side.values(maps) for side in self.sides()]), 0.75))

    def _fitted(self, model: NullModel) -> Dispersion:
        if self.phi is None or not can_be_overdispersed(model):
            return fitted(model)
        return Dispersion(self.phi, 0.0, model.rate)

    def _steps(self, guide: Dispersion | None, deadline: Deadline) -> Iterator[_Step]:
        """The clusters in turn, outlined under `guide` or else under their own θ_k."""
        barred = np.zeros(len(self.model.observed), bool) if self.outside is None else self.outside
        dispersion, is_later = self._dispersion, False
        while True:
            models, classic, guarded, dispersed = self._statistics(barred, dispersion)
            model = models[0]
            # A sparse map's few counts say little until they are set aside, and blur if deflated.
            sparse = self.phi is None and is_sparse(model)
            is_last = is_later or not (dispersion.is_classical or sparse)
            is_last = is_last and self._may_be_chance(max(guarded, dispersed))
            if is_last and is_later:
                return
            if is_last:
                # With nothing to show under the dispersion, show what the classical p-value is of.
                found = self._outline(model, barred)
            else:
                value = classic if dispersion.is_classical else dispersed
                weighting = classical(model) if sparse else guide or dispersion
                model, found = self._strongest(models, weighting, barred, value)
            whole = replace(self.model, sign=model.sign)
            if is_later and whole.set_llr(found.members) < LEAST_LLR:
                return
            barred = barred | found.members
            rest = self.model.scaled(~barred)
            no_case_left = can_be_overdispersed(model) and not rest.observed.any()
            if is_last := is_last or int(np.count_nonzero(rest.exposure)) < 2:
                rest = model
            elif no_case_left and np.count_nonzero(model.observed) >= ENOUGH_NODES:
                # Only the cluster's own counts can show the dispersion.
                rest = model.scaled(model.observed > 0)
            is_settled = is_last or dispersion.is_classical or deadline.has_passed()
            after = dispersion if is_settled else self._fitted(rest)
            yield _Step(model.sign, found, classic, guarded, dispersed, dispersion, rest, after)
            is_last = is_last or no_case_left or not (self.candidates.eligible & ~barred).any()
            if is_last or deadline.has_passed():
                return
            dispersion, is_later = after, True

    def _statistics(
        self, barred: Bools, dispersion: Dispersion
    ) -> tuple[list[NullModel], float, float, float]:
        """The map without these nodes, for each direction to outline, and a `_Step`'s statistics.

        The likelier direction comes first. The other follows if its evidence is decisive too, since
        a broad high region may be no more than the complement of a low cluster.
        """
        sides = self.sides(barred)
        model = sides[0].model
        classic = np.array([side.value(classical(model)) for side in sides])
        guarded = dispersed = np.full(len(sides), -np.inf)
        if not dispersion.is_classical:
            offset = margin(model, dispersion) if self.phi is None else 0
            dispersed = np.array([self._dispersed(side, dispersion) - offset for side in sides])
        if self.phi is None and can_be_overdispersed(model):
            guarded = classic - guard(model, dispersion)
        elif dispersion.is_classical:
            guarded = classic
        values = np.maximum(guarded, dispersed)
        first, *others = np.argsort(-values, kind="stable").tolist()
        models = [sides[k].model for k in (first, *others) if k == first or values[k] > DECISIVE]
        return models, float(either(classic)), float(either(guarded)), float(either(dispersed))

    def _dispersed(self, side: Statistic, dispersion: Dispersion) -> float:
        """T(θ_k)"""
        value = side.value(dispersion)
        if self.phi is not None or not is_sparse(side.model):
            return value
        affected = affected_nodes(side.model, dispersion)
        by_place = replace(side, model=affected).value(classical(affected))
        return float(either(np.array([value, by_place])))

    def _strongest(
        self, models: list[NullModel], dispersion: Dispersion, barred: Bools, value: float
    ) -> tuple[NullModel, Outline]:
        """The direction whose outline is the strongest under this dispersion, and that outline."""
        deflated = [dispersion.deflated(model) for model in models]
        outlines = [self._outline_of_evidence(model, barred, value) for model in deflated]
        ratios = [x.set_llr(found.members) for x, found in zip(deflated, outlines, strict=True)]
        model, found = models[best := int(np.argmax(ratios))], outlines[best]
        if model.set_llr(found.members) == 0:
            # Once deflated, large nodes of the opposite kind weighed too little to be kept out.
            found = self._outline(model, barred)
        return model, completed(model, self.candidates, found, barred)

    def _outline_of_evidence(self, model: NullModel, barred: Bools, value: float) -> Outline:
        """The likeliest outline among those that hold a fair share of the statistic's evidence.

        The test and the outline have different priors. Where the evidence is slight, they may
        favour different places, and the p-value must not be shown for the wrong one.
        """
        first = found = self._outline(model, barred)
        if value > DECISIVE:
            return first
        plain, passed = classical(model), barred
        before = Statistic(model, self.candidates, barred).value(plain)
        for _ in range(MOST_TRIES):
            passed = passed | found.members
            if not (self.candidates.eligible & ~passed).any():
                break
            after = Statistic(model, self.candidates, passed).value(plain)
            if after < before + math.log(1 - FAIR_SHARE):
                return found
            if self._may_be_chance(value):
                break
            found, before = self._outline(model, passed), after
        return first

    def _outline(self, model: NullModel, barred: Bools) -> Outline:
        found, unranked = outline(model, self.candidates, barred), self.unranked
        if unranked is None or not found.members[unranked.extremes].all():
            return found
        # The extreme values are the cluster and not noise, and they outline it better than ranks.
        return outline(replace(unranked.scaled(~barred), sign=model.sign), self.candidates, barred)


def _credit(step: _Step, last: _Step) -> float:
    """log L(θ̂) − log L(θ_k)"""
    return float(np.diff(log_likelihoods(last.rest, step.dispersion, last.rest_dispersion))[0])
