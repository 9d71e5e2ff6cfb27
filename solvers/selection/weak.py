"""What to answer where no cut shortens the graph's description: weak clusters, or none."""

import numpy as np

from graphcert._support.deadline import OutOfTime
from graphcert.solvers.leiden.runs import Partition
from graphcert.solvers.selection.ladder import resolution_at
from graphcert.solvers.selection.null_test import null_test
from graphcert.solvers.selection.outcome import Choice, choice_at, with_profile
from graphcert.solvers.selection.ranking import PLAINLY_STABLE, rank_levels
from graphcert.solvers.selection.resolution_search import ResolutionSearch

# The limit on nodes × clusters in a spectral guess, which takes some seconds.
GUESS_ENTRIES = 3_000_000


def probe_from_spectrum(search: ResolutionSearch) -> Partition | None:
    """Start from a spectral guess, which can find clusters too faint for local moves.

    Returns:
        The guess, or None if time ran out.
    """
    from graphcert.graphs.spectral import FIRST_COLUMNS, MOST_CLUSTERS, spectral_guess

    graph, components = search.linked.graph, search.leiden.components
    giant = np.flatnonzero(components.labels == np.bincount(components.labels).argmax())
    count = search.n_clusters and min(search.n_clusters - components.n_clusters + 1, len(giant))
    most = min(max(GUESS_ENTRIES // len(giant), FIRST_COLUMNS), MOST_CLUSTERS)
    count = count if count and count <= most else None
    labels, deadline = components.labels.copy(), search.leiden.deadline
    try:
        labels[giant] = spectral_guess(graph.subgraph(giant).unweighted(), count, deadline, most)
    except OutOfTime:
        return None
    start = search.leiden.partition(labels)
    for rung in (search.centre - 2, search.centre):
        search.probe(resolution_at(rung), start)
    return start


def weak_choice(search: ResolutionSearch, seed: int, guess: Partition | None) -> Choice:
    """No cut shortens the description. Keep clusters only if chance cannot match them."""
    default, components = resolution_at(search.centre), search.leiden.components
    weak = "The clusters are too weak to shorten the graph's description"
    separate = "The components are the clusters: no cut inside them is beyond chance."
    if search.n_clusters is not None:
        search.search_further(default)
        return choice_at(search, default, f"{weak}, and may be due to chance.")._replace(
            conclusive=False
        )
    components_stand_out = search.components_saving > 0
    if components_stand_out and search.best_at(default).partition.same_as(components):
        return with_profile(choice_at(search, default, separate), search)
    # A sketch is followed by a longer search, unless time runs out.
    test = null_test(search, seed, guess) if search.budget.patience else None
    if test is None:
        choice = _weak_clusters(
            search, f"{weak}. Time ran out before they could be told from chance."
        )
    elif test.significant:
        choice = _weak_clusters(search, f"{weak}, but score clearly more than chance does.")
    elif components_stand_out:
        choice = choice_at(search, rank_levels(search).resolutions[0], separate)
    elif test.is_inconclusive(search.linked.graph, components):
        choice = _weak_clusters(search, f"{weak}, and so few nodes cannot tell them from chance.")
    else:
        choice = unstructured(search, "")
    return with_profile(choice, search)._replace(null_test=test, conclusive=False)


def _weak_clusters(search: ResolutionSearch, reason: str) -> Choice:
    """The clusters of the default resolution, or finer ones that hold over a wide range."""
    ranking, resolution = rank_levels(search), resolution_at(search.centre)
    best = max(range(len(ranking.merit)), key=ranking.merit.__getitem__)
    # The last rung looks stable only because nothing is known beyond it.
    if ranking.stability[best] > PLAINLY_STABLE and best < len(ranking.merit) - 1:
        resolution = max(resolution, ranking.resolutions[best])
    search.search_further(resolution)
    return choice_at(search, resolution, reason)


def unstructured(search: ResolutionSearch, reason: str) -> Choice:
    whole = search.add(search.leiden.components)
    return choice_at(search, resolution_at(search.centre), reason, whole)._replace(
        unstructured=True
    )
