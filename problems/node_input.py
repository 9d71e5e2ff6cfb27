"""Pairs of nodes, and labels for some nodes, from the forms in which users give them."""

import os
from collections.abc import Hashable, Iterable, Mapping, Set
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from graphcert._support.arrays import Ints
from graphcert._support.errors import InputError
from graphcert._support.text import quoted
from graphcert._support.values import is_blank, is_instance
from graphcert.graphs.align import (
    OUTLIER,
    NodeValues,
    is_label_one,
    node_labels,
    node_values,
    with_named_nodes,
)
from graphcert.graphs.columns import named_ends
from graphcert.graphs.graph import Graph

# Pairs of nodes: a list of them, a k×2 array, a table of two columns, or such a table's path.
Pairs: TypeAlias = Any


def node_pairs(graph: Graph, pairs: Pairs, what: str) -> Ints:
    """The rows of the nodes of each pair, k×2. `what` names the pairs in messages."""
    if isinstance(pairs, str | os.PathLike):
        from graphcert.files.read.pairs import read_pairs

        pairs = read_pairs(pairs, graph)
    elif is_instance(pairs, "pandas", "DataFrame") or is_instance(pairs, "polars", "DataFrame"):
        headings = list(pairs.columns)
        ends = named_ends(headings) or range(len(headings))
        pairs = zip(*(pairs[headings[k]].to_list() for k in ends), strict=True)
    elif isinstance(pairs, np.ndarray):
        pairs = pairs.tolist()
    elif is_instance(pairs, "networkx", "Graph"):
        pairs = pairs.edges()
    if pairs is not None and (isinstance(pairs, dict) or not isinstance(pairs, Iterable)):
        raise InputError(f"Give {what} as a list of pairs of nodes, not {quoted(pairs)}.")
    rows = []
    for pair in () if pairs is None else pairs:
        if isinstance(pair, str | bytes) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"Each item of {what} must be a pair of nodes, not {quoted(pair)}.")
        rows.append([_position(graph, node, what) for node in pair])
    return np.array(rows, np.int32).reshape(-1, 2)


def partial_labels(graph: Graph, labels: NodeValues, what: str) -> tuple[Ints, list[Hashable]]:
    """Clusters numbered from 0, with −1 for a node that has none, and the label of each cluster.

    This takes what `node_labels` does, and the path of a table of nodes. A node has no label if it
    is left out, or if its label is blank or −1.
    """
    is_attribute = isinstance(labels, str) and not Path(labels).expanduser().is_file()
    if isinstance(labels, str | os.PathLike) and not (is_attribute and graph.attributes):
        from graphcert.files.read.tables import read_table

        labels = read_table(labels, graph).known_labels()
    labels = _by_node(getattr(labels, "membership", labels), what)
    if labels is None or (hasattr(labels, "__len__") and not len(labels)):
        return np.full(graph.n_nodes, OUTLIER), []
    for unknown in with_named_nodes(graph, labels).nodes[graph.n_nodes :]:
        _position(graph, unknown, what)
    cells = node_values(graph, labels, what, missing=None).tolist()
    known = np.fromiter((OUTLIER if is_blank(cell) else cell for cell in cells), object, len(cells))
    numbers = node_labels(graph, known)
    clusters, first = np.unique(numbers, return_index=True)
    names = known[first[clusters != OUTLIER]].tolist()
    if is_label_one(names) and any(
        cell in (OUTLIER, str(OUTLIER)) for cell in cells if not is_blank(cell)
    ):
        raise InputError(
            f"In {what}: −1 marks a node without a label, but beside 1 alone it may name a second "
            "cluster. Call the two clusters 0 and 1, or leave the unknown labels blank."
        )
    return numbers, names


def known_labels(graph: Graph, labels: NodeValues, what: str) -> dict[Hashable, Hashable]:
    """The label of each node that has one, from all that `partial_labels` takes."""
    numbers, names = partial_labels(graph, labels, what)
    return {graph.nodes[i]: names[numbers[i]] for i in np.flatnonzero(numbers != OUTLIER).tolist()}


def _by_node(labels: NodeValues, what: str) -> NodeValues:
    """Sets of nodes as a dict, and a dict without its blanks."""
    if isinstance(labels, Mapping):
        return {node: label for node, label in labels.items() if not is_blank(label)}
    if isinstance(labels, Iterable) and not hasattr(labels, "__len__"):
        labels = list(labels)
    is_list = isinstance(labels, list | tuple | Set)
    if not (is_list and all(isinstance(group, Set | list) for group in labels)):
        return labels
    numbers: dict[Hashable, int] = {}
    for number, group in enumerate(labels):
        for node in group:
            if numbers.setdefault(node, number) != number:
                raise InputError(f"The node {quoted(node)} is in two of the sets of {what}.")
    return numbers


def _position(graph: Graph, node: Hashable, what: str) -> int:
    try:
        return graph.position(node)
    except InputError as error:
        raise InputError(f"In {what}: {error}") from None
