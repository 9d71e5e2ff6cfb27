"""Find the graph, the labels or the run in whatever a picture is asked to show."""

from collections.abc import Sequence
from typing import Any, TypeVar

from graphcert._support.arrays import Ints
from graphcert._support.errors import InputError
from graphcert.graph_input import as_graph
from graphcert.graphs.align import NodeValues, cluster_names, node_labels
from graphcert.graphs.graph import Graph
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.workflows.result import Result
from graphcert.workflows.scan.result import ScanResult

Kind = TypeVar("Kind")


def graph_of(source: Any, *, signed: bool = False) -> Graph:
    """The graph of a result, bracket, report, problem or planted instance; or a graph itself.

    Args:
        signed: Whether to keep negative edges, which a layout or a line cannot show.
    """
    held = getattr(getattr(source, "problem", source), "graph", None)
    graph = held if isinstance(held, Graph) else as_graph(source)
    return graph.positive_part() if graph.is_signed and not signed else graph


def labels_of(source: Any, graph: Graph, labels: NodeValues = None) -> Ints | None:
    """The labels given, or else the source's own, if it has any."""
    if labels is not None:
        return labels.labels if isinstance(labels, Clusters) else node_labels(graph, labels)
    for name in ("clusters", "primal"):
        if isinstance(held := getattr(source, name, None), Clusters):
            return held.labels
    # A scan's `labels` are its nodes' names, and no clusters.
    own = None if isinstance(source, ScanResult) else getattr(source, "labels", None)
    return None if own is None else node_labels(graph, own)


def names_of(source: Any, graph: Graph, labels: NodeValues, z: Ints) -> Sequence[str]:
    """What the clusters of `z` are called in the labels given, or else in the source."""
    if labels is None:
        return getattr(source, "cluster_names", ()) or list(map(str, range(z.max() + 1)))
    return cluster_names(graph, labels, z)


def bracket_of(source: Any) -> Bracket:
    """The bracket itself, or that of a result."""
    if not isinstance(source, Result):
        return required(source, Bracket, "a result or a solution")
    solution: Bracket | None = getattr(source, "solution", None)
    if solution is None:
        raise InputError("This result has no bound, so there is no run or certificate to draw.")
    return solution


def required(source: Any, kind: type[Kind], what: str) -> Kind:
    """The source, if it is of the kind that a picture needs."""
    if not isinstance(source, kind):
        raise InputError(f"This picture needs {what}, not {type(source).__name__}.")
    return source
