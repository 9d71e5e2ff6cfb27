"""The pictures in the report of a `ClusterResult`."""

from collections.abc import Iterator
from functools import partial

from graphcert.pictures.graphs import CROWDED_NODES, graph
from graphcert.pictures.matrices import adjacency
from graphcert.pictures.panels.common import Panel, run_panels
from graphcert.pictures.places import Positions
from graphcert.pictures.profiles import profile
from graphcert.workflows.clustering.result import ClusterResult


def contents(result: ClusterResult, xy: Positions) -> tuple[str, list[Panel]]:
    """The report's title and panels."""
    return "Clusters", [*_cluster_panels(result, xy), *run_panels(result)]


def _cluster_panels(result: ClusterResult, xy: Positions) -> Iterator[Panel]:
    caption = "The graph by cluster."
    if xy is None:
        caption += " The layout draws each cluster together, so it is no evidence for them."
    if result.graph.is_signed:
        caption += " Negative edges are not drawn."
    if xy is None and result.graph.n_nodes >= CROWDED_NODES:
        yield Panel("A map of the clusters.", partial(graph, result))
    else:
        yield Panel(caption, partial(graph, result, positions=xy))
    yield Panel(
        "The adjacency matrix in the order of the clusters. Edges inside a cluster lie in its box.",
        partial(adjacency, result),
    )
    if result.profile:
        yield Panel(
            "What each resolution gave. A good one has a high modularity, and clusters that stay "
            "the same at the resolutions near it.",
            partial(profile, result),
        )
