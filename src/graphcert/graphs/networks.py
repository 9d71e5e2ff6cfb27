"""The graphs of NetworkX, igraph and libpysal. They keep their own order of nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphcert._support.errors import InputError
from graphcert._support.text import listed
from graphcert._support.values import is_instance
from graphcert.graphs.annotated import observation_names, set_observation_column
from graphcert.graphs.columns import Weight, weight_attribute
from graphcert.graphs.counting import Counting
from graphcert.graphs.edge_lists import optional_weights
from graphcert.graphs.graph import Graph
from graphcert.graphs.matrices import from_matrix
from graphcert.graphs.name_order import compact
from graphcert.graphs.two_mode import with_marked_sides


def from_networkx(network: Any, weight: Weight, counting: Counting) -> Graph:
    """Any of NetworkX's four graph classes. Every edge counts, as it does there."""
    position = {node: i for i, node in enumerate(network)}
    edges = list(network.edges(data=True))
    key = weight_attribute(dict.fromkeys(key for _, _, data in edges for key in data), weight)
    graph = counting.declared(network.is_directed(), multigraph=True).graph(
        compact(network),
        np.fromiter((position[u] for u, _, _ in edges), np.int32, len(edges)),
        np.fromiter((position[v] for _, v, _ in edges), np.int32, len(edges)),
        None if key is None else optional_weights([data.get(key) for _, _, data in edges]),
    )
    rows = [data for _, data in network.nodes(data=True)]
    keys = dict.fromkeys(key for row in rows for key in row)
    attributes = {key: tuple(row.get(key) for row in rows) for key in keys}
    return with_marked_sides(replace(graph, attributes=attributes))


def from_igraph(network: Any, weight: Weight, counting: Counting) -> Graph:
    """The nodes are the vertices' "name" attribute, or else their numbers."""
    key = weight_attribute(network.es.attributes(), weight)
    ends = np.array(network.get_edgelist(), np.int32).reshape(-1, 2)
    weights = None if key is None else optional_weights(network.es[key])
    counting = counting.declared(network.is_directed(), multigraph=True)
    graph = counting.graph(_igraph_nodes(network), ends[:, 0], ends[:, 1], weights)
    attributes = {key: tuple(network.vs[key]) for key in network.vs.attributes() if key != "name"}
    return with_marked_sides(replace(graph, attributes=attributes))


def from_libpysal(spatial: Any, weight: Weight, counting: Counting) -> Graph:
    """`libpysal.weights.W` or `libpysal.graph.Graph`. Its directions count only on request."""
    counting = counting._replace(directed=bool(counting.directed))
    if hasattr(spatial, "unique_ids"):
        nodes, transform = spatial.unique_ids.tolist(), spatial.transformation
    else:
        nodes, transform = spatial.id_order, spatial.transform
    # Standardised weights describe a spatial model, not how strongly two areas are joined.
    standardised = transform.upper() not in ("O", "B")
    if not standardised and weight is not False:
        return from_matrix(spatial.sparse, compact(nodes), counting)
    graph = from_matrix(spatial.sparse != 0, compact(nodes), counting)
    return replace(graph, notes=(*graph.notes, "The spatial weights only tell who is a neighbour."))


def set_node_attributes(
    network: Any, graph: Graph, columns: Mapping[str, Sequence[Any]], overwrite: bool
) -> None:
    """Write columns that are in the order of `graph.nodes` on NetworkX, igraph or AnnData."""
    if networkx := is_instance(network, "networkx", "Graph"):
        nodes, taken = list(network), {key for _, data in network.nodes(data=True) for key in data}
    elif is_instance(network, "igraph", "Graph"):
        nodes, taken = list(_igraph_nodes(network)), set(network.vs.attributes())
    elif is_instance(network, "anndata", "AnnData"):
        nodes, taken = list(observation_names(network, graph)), set(network.obs.columns)
    else:
        raise InputError(
            f"Expected a NetworkX or igraph graph or an AnnData, not a {type(network).__name__}."
        )
    if (clash := sorted(taken & columns.keys())) and not overwrite:
        raise InputError(f"The nodes already have {listed(clash)}; give a prefix, or overwrite.")
    rows = [graph.find(node) for node in nodes]
    if absent := set(range(graph.n_nodes)).difference(rows):
        raise InputError(f"That graph lacks {listed([graph.nodes[i] for i in sorted(absent)])}.")
    for key, column in columns.items():
        if networkx:
            pairs = zip(nodes, rows, strict=True)
            network.add_nodes_from((node, {key: column[i]}) for node, i in pairs if i is not None)
            continue
        values = [None if i is None else column[i] for i in rows]
        if is_instance(network, "igraph", "Graph"):
            network.vs[key] = values
        else:
            set_observation_column(network, key, values)


def _igraph_nodes(network: Any) -> Sequence[Any]:
    for key in ("name", "_nx_name"):
        if key in network.vs.attributes():
            return compact(network.vs[key])
    return range(network.vcount())
