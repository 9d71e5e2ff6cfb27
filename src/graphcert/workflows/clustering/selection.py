"""Choose the model, its resolution and the clusters from the graph alone."""

from typing import NamedTuple

import numpy as np

from graphcert.problems.errors import InputError
from graphcert.problems.graph import Graph
from graphcert.problems.names import counted
from graphcert.problems.partition import Model, PartitionProblem
from graphcert.solvers.local_search.climber import Climber, Partition
from graphcert.workflows.clustering.chance import beats_rewiring, rests_on_heavy_edges
from graphcert.workflows.clustering.effort import Effort
from graphcert.workflows.clustering.evidence import degrees_are_even
from graphcert.workflows.clustering.ladder import Ladder
from graphcert.workflows.clustering.request import Request


class Choice(NamedTuple):
    """An objective, the best labels found for it, and in words how it was chosen.

    Attributes:
        structureless: Whether nothing was found, so that the clusters are the components.
        interrupted: Whether Ctrl-C ended the search.
    """

    model: Model
    resolution: float
    partition: Partition
    components: Partition
    reason: str
    structureless: bool = False
    interrupted: bool = False


def select(graph: Graph, request: Request, effort: Effort, earlier: Choice | None = None) -> Choice:
    """Search for clusters, with an `earlier` choice among the candidates.

    Ctrl-C ends the search with the best so far, once there are any.
    """
    ladder = _ladder(graph, request.model or "modularity", request, effort)
    n_components = ladder.climber.components.n_clusters
    if request.n_clusters is not None:
        _check_count(request.n_clusters, n_components, graph.n_nodes)
    if request.resolution is None and n_components in (graph.n_nodes, request.n_clusters):
        return _whole(ladder, "The clusters can only be the components.")
    try:
        if earlier is not None:
            ladder.add(ladder.climber.partition(earlier.partition.labels))
        return _fixed(ladder) if request.resolution else _chosen(ladder, request)
    except KeyboardInterrupt:
        if not ladder.champions:
            raise
        return _shortest(ladder)._replace(reason="The search was interrupted.", interrupted=True)


def _ladder(graph: Graph, model: Model, request: Request, effort: Effort) -> Ladder:
    base = PartitionProblem(graph, model, request.resolution)
    climber = Climber(graph.adjacency, base.node_weights, request.seed, request.deadline)
    return Ladder(base, climber, effort, request.n_clusters)


def _choice(ladder: Ladder, rung: float, found: Partition, reason: str) -> Choice:
    base = ladder.base
    return Choice(base.model, rung * base.resolution, found, ladder.climber.components, reason)


def _check_count(n_clusters: int, n_components: int, n_nodes: int) -> None:
    if n_clusters > n_nodes:
        raise InputError(f"A graph of {counted(n_nodes, 'node')} has no {n_clusters:,} clusters.")
    if n_clusters < n_components:
        raise InputError(
            f"The graph has {n_components:,} components, isolated nodes included, and a cluster "
            f"must be connected, so it has no {counted(n_clusters, 'cluster')}. Ask for at least "
            f"{n_components:,}, leave the number open, or cluster the largest component alone."
        )


def _fixed(ladder: Ladder) -> Choice:
    ladder.probe(1.0)
    return _choice(ladder, 1.0, ladder.deepen(1.0), "")


def _chosen(ladder: Ladder, request: Request) -> Choice:
    ladder.explore()
    if ladder.effort.thorough and ladder.choice()[1].faint and not ladder.climber.out_of_time:
        _probe_from_spectrum(ladder)
    ladder.settle()
    best = ladder.choice()[1]
    graph, components = ladder.base.graph, ladder.climber.components
    if not best.shortens or rests_on_heavy_edges(graph, ladder.base.model, best.partition):
        return _weak(ladder, request.seed)
    if request.model is None and degrees_are_even(graph, best.partition, components, ladder.units):
        even = _ladder(graph, "planted", request, ladder.effort)
        start = even.add(even.climber.partition(best.partition.labels))
        if start.estimate > 0 and not even.climber.out_of_time:
            even.probe(start.estimate, start.partition)
            even.settle()
            # On sparse graphs this model sheds nodes of low degree, and then describes less well.
            if even.choice()[1].merit >= start.merit:
                return _shortest(even)
    return _shortest(ladder)


def _probe_from_spectrum(ladder: Ladder) -> None:
    """Local moves drown faint clusters in noise, from which eigenvectors can still tell them."""
    from graphcert.problems.spectral import spectral_guess

    graph, components = ladder.base.graph, ladder.climber.components
    giant = np.flatnonzero(components.labels == np.bincount(components.labels).argmax())
    count = ladder.n_clusters and min(ladder.n_clusters - components.n_clusters + 1, len(giant))
    labels = components.labels.copy()
    labels[giant] = spectral_guess(graph.subgraph(giant).unweighted(), count)
    start = ladder.climber.partition(labels)
    for rung in (1 / ladder.effort.step, 1.0):
        ladder.probe(rung, start)


def _shortest(ladder: Ladder) -> Choice:
    rung, best = ladder.choice()
    reason = "Of the resolutions tried, this one gave the shortest description of the graph."
    return _choice(ladder, rung, best.partition, reason)


def _weak(ladder: Ladder, seed: int) -> Choice:
    """No partition shortens the description. Keep clusters only if chance cannot match them."""
    found = ladder.deepen(1.0)
    reason = "The clusters do not shorten the graph's description, so the resolution is the default"
    if ladder.n_clusters is not None:
        return _choice(ladder, 1.0, found, f"{reason}. They may be due to chance.")
    distinct = not ladder.climber.out_of_time and beats_rewiring(ladder, found, seed)
    if ladder.climber.out_of_time:
        reason += ". Time ran out before they could be told from chance."
    elif distinct:
        reason += ". They are weak, but score clearly more than those of a randomly rewired copy."
    else:
        reason = "No clusters were found that chance does not explain."
        return _whole(ladder, reason)._replace(structureless=True)
    return _choice(ladder, 1.0, found, reason)


def _whole(ladder: Ladder, reason: str) -> Choice:
    """One cluster for each component, at a resolution so low that the closed form proves it.

    That needs a resolution below λ₂ of each component's Laplacian, scaled by w, which is at least
    the least weight over diameter × Σw (Chung, Spectral Graph Theory, Lemma 1.9).
    """
    base = ladder.base
    weights = base.graph.adjacency.data
    share = weights.min() / base.total_weight / base.graph.n_nodes if len(weights) else 1.0
    reason += " Each component is one cluster, and the resolution is so low that no cut pays."
    return _choice(ladder, float(share), ladder.climber.components, reason)
