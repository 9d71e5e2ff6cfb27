"""What a selection hands back: an objective, its labels, and the grounds for both."""

import math
from typing import NamedTuple

from graphcert.problems.partition import Model
from graphcert.problems.points import Clusters
from graphcert.solvers.leiden.runs import Partition
from graphcert.solvers.selection.null_test import NullTest
from graphcert.solvers.selection.profile import NO_PROFILE, Profile
from graphcert.solvers.selection.ranking import Ranking, profile_of, rank_levels
from graphcert.solvers.selection.resolution_search import Candidate, ResolutionSearch


class Choice(NamedTuple):
    """An objective, the best labels found for it, and how it was chosen.

    Attributes:
        evidence: The bits by which the labels shorten the graph's description, if that is known.
        null_test: The comparison with rewired copies, if the evidence called for one.
        conclusive: Whether a certificate may end the search. It may not where the labels have no
            evidence, or are coarser than those with the most: a longer search may see more.
        unstructured: Whether nothing beyond chance was found. The clusters are then the components.
    """

    model: Model
    resolution: float
    partition: Clusters
    value: float
    components: Partition
    reason: str
    evidence: float | None = None
    profile: Profile = NO_PROFILE
    null_test: NullTest | None = None
    conclusive: bool = True
    unstructured: bool = False


def choice_at(
    search: ResolutionSearch, resolution: float, reason: str, found: Candidate | None = None
) -> Choice:
    """The choice of this resolution, by default with the best partition that is known for it."""
    found, components = found or search.best_at(resolution), search.leiden.components
    value = found.partition.value(search.penalty(resolution))
    bits = (found.saving + search.components_saving) / math.log(2)
    return Choice(
        search.base.model,
        resolution,
        Clusters(found.partition.labels),
        value,
        components,
        reason,
        bits,
    )


def with_profile(
    choice: Choice, search: ResolutionSearch, ranking: Ranking | None = None
) -> Choice:
    """The choice with its profile. A `ranking` that is up to date spares making another."""
    if search.n_clusters is not None:
        return choice
    if ranking is None or choice.resolution not in ranking.resolutions:
        ranking = rank_levels(search, choice.resolution)
    chosen = None if choice.unstructured else choice.resolution
    return choice._replace(profile=profile_of(search, ranking, chosen))
