"""Rank the levels of a resolution search.

The shortest description takes edges to be independent. Where they are not, as among nearest
neighbours or shared words, it keeps splitting. So it only sets the finest level that the data
support, and among the supported levels

    merit = modularity × stability⁴.

Stability alone would favour cutting off one loose end, which modularity counts for little. Levels
of nearly equal merit are common, so the choice is their consensus: the level that agrees most with
the others, each weighted by merit².

None of this is needed where the clusters with the shortest description are random inside, as in a
block model. Cutting them then loses more likelihood than it costs in labels, and they are chosen
as they are.
"""

import math
import statistics
from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Floats
from graphcert.problems.partition import PartitionProblem
from graphcert.solvers.leiden.levels import FIRST, INNER, SIZE, VOLUME
from graphcert.solvers.leiden.runs import Partition
from graphcert.solvers.selection.ladder import RUNGS_PER_OCTAVE, nearest_rung, resolutions_at
from graphcert.solvers.selection.profile import Level, Profile
from graphcert.solvers.selection.resolution_search import (
    MOST_RUNGS,
    Candidate,
    ResolutionSearch,
)
from graphcert.solvers.selection.stability import Comparison

# Set on the tuning graphs of benchmarks/selection.py. Powers from 3 to 5, and from 2 to 4,
# do about equally well.
STABILITY_POWER, VOTE_POWER = 4, 2
# Levels with less than this share of the best merit would hardly count, and do not vote.
LEAST_VOTING = 0.25
# Another seed moves one level's agreement against another's by a few percent. So levels with this
# share of the most are tied, and their merit decides.
TIED_AGREEMENT = 0.97
# Where blocks fit, a coarser level outranks them only if it is this stable: the same for about
# three octaves.
OUTRANKING = 0.95
# The components are best at every resolution below some rung. So many of those rungs are kept.
COMPONENT_RUNGS = 2 * RUNGS_PER_OCTAVE
# A level that stays the same for more than an octave is about this stable.
PLAINLY_STABLE = 0.8
# A level is also good if it has this share of the best merit, or half as much and is plainly
# stable. It is clearly different if its effective number of clusters differs by this factor.
ALSO_GOOD, CLEARLY_DIFFERENT = 0.75, 1.5


class Ranking(NamedTuple):
    """The best partition at each rung of the ladder, and how the rungs compare.

    Attributes:
        finest: The place in these lists of the last rung with the shortest description.
        blocks_fit: Whether its clusters are random inside. Their breaking up is no instability.
        best: The place of the level that is chosen.
    """

    resolutions: list[float]
    candidates: list[Candidate]
    stability: list[float]
    merit: list[float]
    supported: list[bool]
    finest: int
    blocks_fit: bool
    best: int


def rank_levels(search: ResolutionSearch, including: float | None = None) -> Ranking:
    """Compare the rungs from the components up to the highest that was probed.

    Args:
        including: A resolution that takes the place of the rung nearest to it.
    """
    resolutions, candidates = _ladder(search, including)
    places = range(len(candidates))
    finest = max(places, key=lambda k: (candidates[k].saving, k))
    top = candidates[finest]
    finer = candidates[finest + 1 : finest + 3]
    losses = [top.gain - known.gain >= known.cost - top.cost for known in finer]
    blocks_fit = top.saving > 0 and bool(finer) and all(losses)
    supported = [k <= finest or (not blocks_fit and candidates[k].nearly_ties(top)) for k in places]

    rows: dict[int, int] = {}
    at_rung = np.array([rows.setdefault(id(known), len(rows)) for known in candidates])
    distinct = {id(known): known.partition.labels for known in candidates}
    weights, settled_weight, settled_crowding = _undecided(search, top.partition)
    comparison = Comparison(np.array(list(distinct.values())), at_rung, weights)
    stability = comparison.stabilities(finest if blocks_fit else None).tolist()

    total, volume = search.base.total_weight - settled_weight, float(weights.sum())
    merit = [
        ((found.inner - settled_weight) / total - (found.crowding - settled_crowding) / volume**2)
        * steady**STABILITY_POWER
        for (found, *_), steady in zip(candidates, stability, strict=True)
    ]
    best = max(places, key=lambda k: (supported[k], merit[k]))
    # The components cost nothing to describe. They are stable by construction, so never outrank.
    if blocks_fit and (stability[best] < OUTRANKING or candidates[best].cost == 0):
        # A complete component saves the same whole as in single nodes, so levels can tie.
        best = max(places, key=lambda k: (math.isclose(candidates[k].saving, top.saving), merit[k]))
    elif not blocks_fit and merit[best] > 0:
        shares = np.multiply(merit, supported) / merit[best]
        agreement = comparison.agreements((shares > LEAST_VOTING) * shares**VOTE_POWER).tolist()
        enough = TIED_AGREEMENT * max(agreement)
        best = max(places, key=lambda k: (agreement[k] >= enough, merit[k]))
    return Ranking(resolutions, candidates, stability, merit, supported, finest, blocks_fit, best)


def _ladder(
    search: ResolutionSearch, including: float | None
) -> tuple[list[float], list[Candidate]]:
    whole = search.add(search.leiden.components)
    own_rung = search.centre if including is None else nearest_rung(including)
    lowest = min(search.centre - MOST_RUNGS, own_rung)
    highest = max(nearest_rung(max(search.reach, *search.probed)), own_rung)
    resolutions = resolutions_at(range(lowest, highest + 1)).copy()
    if including is not None:
        resolutions[own_rung - lowest] = including
    places = search.places_of_best(resolutions)
    undivided = np.count_nonzero(places == [known is whole for known in search.pool].index(True))
    start = min(max(int(undivided) - COMPONENT_RUNGS, 0), own_rung - lowest)
    return resolutions[start:].tolist(), [search.pool[k] for k in places[start:].tolist()]


def _undecided(search: ResolutionSearch, finest: Partition) -> tuple[Floats, float, float]:
    """Leave out the components that even the finest level keeps whole, lest they sway the choice.

    Returns:
        The node weights, with 0 in those components, and Σ A_ij and Σ w_i w_j inside them.
    """
    components = search.leiden.components
    weights = (search.base.node_weights + search.base.in_weights) / 2
    if components.n_clusters in (1, finest.n_clusters):
        return weights, 0.0, 0.0
    tally = components.tally
    whole = finest.tally[finest.labels[tally[:, FIRST].astype(int)], SIZE] == tally[:, SIZE]
    inner, volumes = tally[whole, INNER], tally[whole, VOLUME]
    if inner.sum() > (1 - 1e-9) * components.inner:
        return weights, 0.0, 0.0
    return weights * ~whole[components.labels], float(inner.sum()), float(volumes @ volumes)


def profile_of(search: ResolutionSearch, ranking: Ranking, chosen: float | None) -> Profile:
    """The ranking as users see it. `chosen` is one of its resolutions, or None."""
    ordinary, shared = search.base, search.components_saving
    if ordinary.model == "planted":
        ordinary = PartitionProblem(ordinary.graph, "modularity")
    total = ordinary.total_weight
    figures: dict[int, tuple[int, float, float]] = {}
    levels = []
    for k, known in enumerate(ranking.candidates):
        if id(known) not in figures:
            found, crowding = known.partition, known.partition.crowding
            if search.base.model == "planted":
                crowding = float(
                    np.bincount(found.labels, ordinary.node_weights)
                    @ np.bincount(found.labels, ordinary.in_weights)
                )
            modularity = (found.inner - crowding / total) / total
            figures[id(known)] = found.n_clusters, modularity, (known.saving + shared) / math.log(2)
        count, modularity, bits = figures[id(known)]
        resolution, supported = ranking.resolutions[k], ranking.supported[k]
        levels.append(Level(resolution, count, modularity, ranking.stability[k], bits, supported))
    if chosen is None:
        return Profile(tuple(levels))
    place = ranking.resolutions.index(chosen)
    levels[place] = levels[place]._replace(supported=True)
    if (other := _alternative(ranking, place)) is not None:
        levels[other] = levels[other]._replace(supported=True)
    return Profile(tuple(levels), levels[place], None if other is None else levels[other])


def _alternative(ranking: Ranking, chosen: int) -> int | None:
    """The best of the levels that are also good and clearly differ from the one chosen.

    The components are stable by construction, which says nothing against dividing them. So beside
    them, any level that the data support is good.
    """
    only_components = ranking.candidates[chosen].cost == 0
    own = ranking.candidates[chosen].partition.crowding
    least = ALSO_GOOD * max(ranking.merit[ranking.best], ranking.merit[chosen])

    def is_good(k: int) -> bool:
        known = ranking.candidates[k]
        if own / CLEARLY_DIFFERENT < known.partition.crowding < own * CLEARLY_DIFFERENT:
            return False
        if only_components and ranking.supported[k] and known.saving > 0:
            return ranking.merit[k] > 0
        # The description has one rate between all clusters, and so undervalues nested ones.
        if ranking.stability[k] > PLAINLY_STABLE and (ranking.supported[k] or known.saving > 0):
            return ranking.merit[k] >= least / 2 > 0
        return ranking.supported[k] and ranking.merit[k] >= least > 0

    others = list(filter(is_good, range(len(ranking.merit))))
    if not others:
        return None
    # In the middle of its range, a new search is most likely to find the same partition.
    best = ranking.candidates[max(others, key=ranking.merit.__getitem__)]
    return statistics.median_low(k for k in others if ranking.candidates[k] is best)
