"""Choose the model, its resolution and the clusters from the graph alone."""

import math
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphcert._support.arrays import Ints
from graphcert._support.interrupts import Interrupted
from graphcert.graphs.graph import Graph
from graphcert.problems.models import valid_model
from graphcert.problems.pairs import Constraints
from graphcert.problems.partition import Model, PartitionProblem
from graphcert.problems.points import by_falling_size
from graphcert.solvers.leiden.objective import Objective
from graphcert.solvers.leiden.runs import Leiden, Partition
from graphcert.solvers.selection.budget import SearchBudget
from graphcert.solvers.selection.description_length import degrees_are_even
from graphcert.solvers.selection.ladder import nearest_rung, resolution_at, shortened
from graphcert.solvers.selection.null_test import rests_on_heavy_edges
from graphcert.solvers.selection.outcome import Choice, choice_at, with_profile
from graphcert.solvers.selection.posed import cost_of_constraints, posed_choice
from graphcert.solvers.selection.preferences import Preferences, check_count
from graphcert.solvers.selection.ranking import Ranking, rank_levels
from graphcert.solvers.selection.resolution_search import ResolutionSearch
from graphcert.solvers.selection.weak import probe_from_spectrum, unstructured, weak_choice


def select(
    graph: Graph, wanted: Preferences, budget: SearchBudget, earlier: Choice | None = None
) -> Choice:
    """Search for clusters, with an `earlier` choice among the candidates.

    Ctrl-C raises `Interrupted` with the best choice so far, once there is one.
    """
    model = valid_model(graph, wanted.model)
    if model != "correlation" and not wanted.constraints:
        return _unconstrained(graph, model, wanted, budget, earlier)
    starts = [z for z in (wanted.start, earlier and earlier.partition.labels) if z is not None]
    if model != "correlation" and wanted.resolution is None:
        return _constrained(graph, model, wanted, budget, starts)
    problem = PartitionProblem(graph, model, wanted.resolution).under(wanted.constraints)
    return posed_choice(problem, wanted, budget, starts)


def _constrained(
    graph: Graph, model: Model, wanted: Preferences, budget: SearchBudget, starts: list[Ints]
) -> Choice:
    """Choose the objective from the graph alone, and then search it under the constraints."""
    free = replace(wanted, constraints=Constraints(), deadline=wanted.deadline.share(1 / 2))
    if free.n_clusters and free.n_clusters < connected_components(graph.adjacency)[0]:
        # Nodes that must link may join the components up.
        free = replace(free, n_clusters=None)
    try:
        chosen = _unconstrained(graph, model, free, budget._replace(to_deadline=False))
    except Interrupted as stop:
        problem = PartitionProblem(graph, stop.result.model, stop.result.resolution)
        mended = problem.partition(wanted.constraints.imposed_on(stop.result.partition.labels))
        changes = {"partition": mended, "value": problem.objective(mended), "evidence": None}
        raise Interrupted(stop.result._replace(**changes)) from None
    problem = PartitionProblem(graph, chosen.model, chosen.resolution).under(wanted.constraints)
    reason = "The resolution was chosen from the graph, without the constraints."
    if chosen.unstructured:
        reason = "The graph alone has no clusters beyond chance, so the resolution is the default."
    elif (level := chosen.profile.alternative) and not problem.allows(chosen.partition):
        other = PartitionProblem.like(problem, resolution=level.resolution)
        if cost_of_constraints(other, wanted.seed) < cost_of_constraints(problem, wanted.seed) / 2:
            problem = other
            reason = "Of the graph's two good levels, the constraints agree better with this one."
    labels = chosen.partition.labels
    choice = posed_choice(problem, wanted, budget, [labels, *starts])
    if np.array_equal(by_falling_size(choice.partition.labels), by_falling_size(labels)):
        choice = choice._replace(evidence=chosen.evidence, null_test=chosen.null_test)
    return choice._replace(reason=reason, conclusive=chosen.conclusive)


def _unconstrained(
    graph: Graph,
    model: Model,
    wanted: Preferences,
    budget: SearchBudget,
    earlier: Choice | None = None,
) -> Choice:
    search = _resolution_search(graph, model, wanted, budget)
    n_components = search.leiden.components.n_clusters
    if wanted.n_clusters is not None:
        check_count(wanted.n_clusters, n_components, search.base)
    if wanted.resolution is None and n_components == wanted.n_clusters:
        return _components(search)
    if wanted.resolution is None and graph.n_edges == 0:
        return unstructured(search, "The graph has no edges.")
    try:
        if earlier is not None:
            search.add(search.leiden.partition(earlier.partition.labels))
        if search.start and wanted.n_clusters in (None, search.start.n_clusters):
            search.add(search.start)
        return _fixed(search, wanted.seed) if wanted.resolution else _chosen(search, wanted)
    except KeyboardInterrupt:
        if not search.probed:
            raise
        raise Interrupted(
            choice_at(search, _shortest(search), "The search was interrupted.")
        ) from None


def _resolution_search(
    graph: Graph,
    model: Model,
    wanted: Preferences,
    budget: SearchBudget,
    components: Partition | None = None,
) -> ResolutionSearch:
    base = PartitionProblem(graph, model, wanted.resolution)
    leiden = Leiden.of(Objective.of(base), wanted.seed, wanted.deadline)
    if components is not None:
        leiden.components = components
    return ResolutionSearch(base, leiden, budget, wanted.n_clusters, wanted.start)


def _fixed(search: ResolutionSearch, seed: int) -> Choice:
    search.probe(search.base.resolution)
    search.search_further(search.base.resolution)
    search.finish(search.base.resolution, seed)
    return choice_at(search, search.base.resolution, "")


def _chosen(search: ResolutionSearch, wanted: Preferences) -> Choice:
    search.explore()
    shortest = search.best_at(_shortest(search))
    # Where the labels cost most of what they gain, local moves may have missed the clusters.
    faint = shortest.saving <= shortest.gain / 5
    # A quick search takes the guess only before it would say that there may be no clusters.
    worth_it = faint if search.budget.thorough else search.budget.patience and shortest.saving <= 0
    guess = probe_from_spectrum(search) if worth_it and not search.leiden.out_of_time else None
    resolution, ranking = _settle(search)
    found = search.best_at(resolution)
    shortest = found if ranking is None else ranking.candidates[ranking.finest]
    if shortest.saving <= 0 or rests_on_heavy_edges(search.linked, shortest.partition):
        return weak_choice(search, wanted.seed, guess)
    if ranking is None:
        reason = "Of the resolutions tried, this one gave the shortest description of the graph."
    else:
        reason = "Of the resolutions that the data support, this one gave clear, stable clusters."
    # The planted model has no place for directions, sides or self-loops, so it is not tried there.
    open_model = wanted.model is None and search.linked is search.base
    if open_model and found is shortest and not search.leiden.out_of_time:
        blocks_fit = ranking is not None and ranking.blocks_fit
        if planted := _planted(search, found.partition, wanted, blocks_fit):
            search, resolution = planted
            search.finish(resolution, wanted.seed)
            return with_profile(choice_at(search, resolution, reason), search)
    if search.finish(resolution, wanted.seed):
        # With another number of clusters, this resolution may no longer be the one to choose.
        count = search.best_at(resolution).partition.n_clusters
        if search.budget.thorough and count != found.partition.n_clusters:
            resolution, earlier = _settle(search)[0], resolution
            if resolution != earlier:
                search.finish(resolution, wanted.seed)
        ranking = None
    choice = choice_at(search, resolution, reason)._replace(conclusive=found is shortest)
    return with_profile(choice, search, ranking)


def _settle(search: ResolutionSearch) -> tuple[float, Ranking | None]:
    """Search further at the best resolution, until that no longer changes which one is best.

    Returns:
        The last resolution that was searched, and the ranking, unless a count was given.
    """
    _follow_estimate(search)
    searched: list[float] = []
    while True:
        ranking = rank_levels(search) if search.n_clusters is None else None
        resolution = _shortest(search) if ranking is None else _most_provable(search, ranking)
        if resolution in searched:
            return resolution, ranking
        if len(searched) == (4 if search.budget.thorough else 1):
            return searched[-1], ranking
        searched.append(resolution)
        known = len(search.pool)
        search.search_further(resolution)
        if len(search.pool) == known:
            return resolution, ranking


def _follow_estimate(search: ResolutionSearch) -> None:
    """Try the resolution that the partition with the shortest description suggests."""
    for _ in range(2 if search.budget.thorough else 1):
        resolution = _shortest(search)
        found = search.best_at(resolution)
        # The estimate is too rough for a smaller difference to matter.
        if abs(math.log(found.estimate / resolution)) > 0.05 and not search.leiden.out_of_time:
            search.probe(shortened(found.estimate), found.partition)


def _shortest(search: ResolutionSearch) -> float:
    """Of the resolutions probed, one whose partition has the shortest description.

    Of several, this is the one at which its certificate is most likely to hold.
    """

    def rank(resolution: float) -> tuple[object, ...]:
        known = search.best_at(resolution)
        distance = abs(math.log(known.estimate / resolution)) if known.estimate > 0 else resolution
        return known.saving, search.probed[resolution] == search.n_clusters, -distance

    return max(search.probed, key=rank)


def _most_provable(search: ResolutionSearch, ranking: Ranking) -> float:
    """A resolution for the best level: its own estimate if it is best there, or else its rung."""
    best = ranking.best
    found = ranking.candidates[best]
    if found.estimate > 0 and search.best_at(shortened(found.estimate)) is found:
        return shortened(found.estimate)
    return ranking.resolutions[best]


def _planted(
    search: ResolutionSearch, found: Partition, wanted: Preferences, blocks_fit: bool
) -> tuple[ResolutionSearch, float] | None:
    """The planted model's search and resolution, if it describes the graph no less well.

    Modularity merges small clusters that lie beside a large one, and the degrees inside the merged
    cluster then look uneven. So where blocks fit, a thorough search tries this model regardless.
    """
    graph, components = search.base.graph, search.leiden.components
    free_to_split = blocks_fit and search.budget.thorough
    if not (free_to_split or degrees_are_even(graph, found, components, search.units)):
        return None
    even = _resolution_search(
        graph, "planted", wanted, search.budget, components.with_unit_weights()
    )
    start = even.add(found.with_unit_weights())
    if not start.estimate > 0:
        return None
    even.probe(shortened(start.estimate), start.partition)
    if free_to_split:
        even.probe(shortened(start.estimate))
    _follow_estimate(even)
    resolution = _shortest(even)
    if not degrees_are_even(graph, even.best_at(resolution).partition, components, even.units):
        return None
    for known in search.pool:
        even.add(known.partition.with_unit_weights())
    even.reach = max(search.probed) * even.base.resolution
    best = even.search_further(resolution)
    # On sparse graphs this model sheds nodes of low degree, and then describes less well.
    if best.saving < start.saving or (
        best.partition.n_clusters > found.n_clusters and not blocks_fit
    ):
        return None
    return even, resolution


def _components(search: ResolutionSearch) -> Choice:
    """As many clusters were asked for as there are components, so those are the only answer.

    No cut pays at a resolution below λ₂ of each component's Laplacian, scaled by w, which is at
    least the least weight over diameter × Σw (Chung, Spectral Graph Theory, Lemma 1.9).
    """
    base = search.base
    weights = base.adjacency.data
    share = weights.min() / base.total_weight / base.graph.n_nodes if len(weights) else 1.0
    resolution = resolution_at(nearest_rung(share * base.resolution) - 1)
    reason = "The clusters can only be the components, so the resolution is one where no cut pays."
    return choice_at(search, resolution, reason, search.add(search.leiden.components))
