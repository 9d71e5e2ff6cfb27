"""Put values that belong to nodes into the order of a graph's rows.

Whatever carries names (a dict, a pandas series, a table of two columns) is aligned by name, never
by position. Names from files are text, so 7 stands for the node "7" if the graph has no node 7.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.text import counted, listed, quoted
from graphcert._support.values import as_numbers, is_blank, is_instance
from graphcert.graphs.graph import Graph
from graphcert.graphs.name_order import canonical

# An array in the order of the nodes, a dict or series keyed by node, or a node attribute's name.
NodeValues: TypeAlias = Any

OUTLIER = -1
# As `missing`: a node without a value is an error.
REFUSE: Any = object()


def with_named_nodes(graph: Graph, *columns: NodeValues) -> Graph:
    """The graph with the nodes that only these values name, which an edge list cannot hold."""
    for values in columns:
        _refuse_sorted_rows(graph, values)
    return graph.with_nodes(name for values in columns for name in _by_name(values) or ())


def node_values(graph: Graph, values: NodeValues, what: str, missing: Any = REFUSE) -> NDArray[Any]:
    """One value for each node. Values for names that are not in the graph are left out.

    Args:
        what: Names the values in messages.
        missing: The value for a node that has none. By default such nodes are an error.
    """
    if isinstance(values, str):
        # A shapefile may have its headings in capitals.
        alike = [key for key in graph.attributes if str(key).casefold() == values.casefold()]
        if values not in graph.attributes and len(alike) != 1:
            raise InputError(
                f"The nodes have no attribute {quoted(values)} to take {what} from; "
                f"they have {listed(graph.attributes, 20) or 'none'}."
            )
        values = graph.attributes[values if values in graph.attributes else alike[0]]
    elif (named := _by_name(values)) is not None:
        _refuse_sorted_rows(graph, values)
        values = _aligned(graph, named, what, missing)
    array = _vector(values, what)
    if array.shape != (graph.n_nodes,):
        size = counted(array.size, "value") if array.ndim == 1 else f"the shape {array.shape}"
        raise InputError(f"The graph has {counted(graph.n_nodes, 'node')}, but {what} has {size}.")
    return array


def node_numbers(graph: Graph, values: NodeValues, what: str, missing: Any = REFUSE) -> Floats:
    """A new array with one number for each node; a blank is NaN."""
    return as_numbers(node_values(graph, values, what, missing), what)


def node_labels(graph: Graph, labels: NodeValues, missing: Any = REFUSE) -> Ints:
    """Clusters numbered 0 to r − 1, none of them empty; the label −1 stays an outlier.

    Besides a label for each node, this takes sets of nodes and igraph's `VertexClustering`.
    """
    labels = getattr(labels, "membership", labels)
    if isinstance(labels, Iterable) and not hasattr(labels, "__len__"):
        labels = list(labels)
    if isinstance(labels, list | tuple | Set) and labels and all(map(_is_group, labels)):
        pairs = [(node, k) for k, group in enumerate(labels) for node in group]
        labels = _distinct(pairs)
    values = node_values(graph, labels, "labels", missing)
    if values.dtype.kind in "iub":
        distinct, codes = np.unique(values, return_inverse=True)
        names: Sequence[Hashable] = distinct.tolist()
    else:
        cells = values.tolist()
        if blank := [node for node, cell in zip(graph.nodes, cells, strict=True) if is_blank(cell)]:
            raise InputError(f"The label is blank for {listed(blank)}; −1 marks an outlier.")
        names = canonical(list(set(cells)))[0]
        code = {name: k for k, name in enumerate(names)}
        codes = np.array([code[cell] for cell in cells], np.intp)
    clustered = np.array([name not in (OUTLIER, str(OUTLIER)) for name in names], bool)
    return np.where(clustered, np.cumsum(clustered) - 1, OUTLIER)[codes]


def _is_group(item: object) -> bool:
    return isinstance(item, Set | list)


def _refuse_sorted_rows(graph: Graph, values: NodeValues) -> None:
    """A sorted or filtered frame keeps its old row numbers as labels; a matrix of it does not."""
    is_frame = is_instance(values, "pandas", "DataFrame") and values.shape[1] == 1
    if graph.numbered and (is_frame or is_instance(values, "pandas", "Series")):
        labels = values.index.to_numpy()
        is_whole = len(labels) == graph.n_nodes and labels.dtype.kind in "iu"
        if is_whole and (labels != np.arange(graph.n_nodes)).any():
            raise InputError(
                "The graph's nodes are only row numbers, and the series is indexed by other "
                f"numbers ({listed(labels, 3)}), as after a sort or a filter. To match by position "
                "pass series.to_numpy(), and to match by label series.to_dict(). A GeoDataFrame "
                "given as the graph needs neither."
            )


def _by_name(values: NodeValues) -> Mapping[Hashable, Any] | None:
    """The values by node name, if they carry names."""
    if isinstance(values, Mapping):
        return values
    if is_instance(values, "pandas", "DataFrame"):
        if values.shape[1] == 2:
            return _distinct(list(values.itertuples(index=False)))
        values = values.squeeze(axis="columns")
    if is_instance(values, "pandas", "Series"):
        return _distinct(list(values.items()))
    if is_instance(values, "polars", "DataFrame") and values.width == 2:
        return _distinct(values.rows())
    if type(values).__module__.startswith("networkx"):
        return dict(values)
    return None


def _distinct(pairs: Sequence[tuple[Hashable, Any]]) -> dict[Hashable, Any]:
    named: dict[Hashable, Any] = {}
    for name, value in pairs:
        if name in named:
            raise InputError(f"The node {quoted(name)} is given more than once.")
        named[name] = value
    return named


def _aligned(graph: Graph, named: Mapping[Hashable, Any], what: str, missing: Any) -> list[Any]:
    values = [named.get(node, REFUSE) for node in graph.nodes]
    if not any(value is REFUSE for value in values):
        return values
    for name, value in named.items():
        if (i := graph.find(name)) is not None and values[i] is REFUSE:
            values[i] = value
    absent = [node for node, value in zip(graph.nodes, values, strict=True) if value is REFUSE]
    if absent and (missing is REFUSE or len(absent) == graph.n_nodes):
        raise InputError(
            f"There is no value of {what} for {counted(len(absent), 'node')}: {listed(absent)}. "
            f"Values are matched by name, and are given for {listed(named, 3) or 'no node'}."
        )
    return [missing if value is REFUSE else value for value in values]


def _vector(values: Any, what: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    if isinstance(values, Set) or not (isinstance(values, Iterable) or np.ndim(values)):
        raise InputError(f"Give {what} as a list, array, dict, series or attribute name.")
    if not hasattr(values, "__array__"):
        values = list(values)
        # NumPy would turn numbers among text into text, and tuples into a second axis.
        if not all(isinstance(value, int | float | np.number | np.bool_) for value in values):
            return np.fromiter(values, object, len(values))
    array = np.asarray(values)
    return array[:, 0] if array.shape[1:] == (1,) else array


def cluster_names(graph: Graph, given: NodeValues, z: Ints) -> tuple[str, ...]:
    """For each cluster of `z`, the label that `given` has for it, or its number if it has none."""
    clusters, first = np.unique(z, return_index=True)
    try:
        labels = node_values(graph, getattr(given, "membership", given), "labels")[first].tolist()
    except InputError:
        # Sets of nodes have no labels.
        labels = clusters.tolist()
    return tuple(
        str(k if isinstance(label, Set | list) else label)
        for k, label in zip(clusters.tolist(), labels, strict=True)
        if k >= 0
    )


def is_label_one(names: Sequence[Hashable]) -> bool:
    """Whether the only cluster is called 1. Beside it, −1 is likely a second cluster."""
    return [str(name).lstrip("+").removesuffix(".0") for name in names] == ["1"]
