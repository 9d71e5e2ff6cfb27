"""The graph of nodes and edges with attributes, as GraphML, GEXF, GML and JSON hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert._support.text import counted, listed, quoted
from graphcert._support.values import as_numbers
from graphcert.files.read.grid import cell_text, tidy
from graphcert.files.read.opening import require_room_to_parse
from graphcert.files.read.options import Options
from graphcert.files.read.words import numbered
from graphcert.graphs.columns import Weight, weight_attribute
from graphcert.graphs.graph import Graph
from graphcert.graphs.two_mode import with_marked_sides

Attributes: TypeAlias = dict[str, Any]
Node: TypeAlias = tuple[str, Attributes]
Edge: TypeAlias = tuple[str, str, Attributes]


def only_graph(graphs: Sequence[Any]) -> Any:
    if len(graphs) != 1:
        raise InputError(f"It holds {len(graphs)} graphs. Save the one that you mean by itself.")
    return graphs[0]


def assembled(
    nodes: Sequence[Node],
    edges: Sequence[Edge],
    directed: bool | Sequence[bool],
    options: Options,
    ids_are_names: bool = True,
    multigraph: bool = False,
) -> Graph:
    """The nodes keep the order of the file.

    Args:
        directed: What the file declares, of all edges or of each.
        multigraph: Whether it declares a multigraph.
    """
    position: dict[str, int] = {}
    for name, _ in nodes:
        if name in position:
            raise InputError(f"Two nodes have the id {quoted(name)}.")
        position[name] = len(position)
    ends = [position.setdefault(end, len(position)) for edge in edges for end in edge[:2]]
    weights, notes = edge_weights([data for _, _, data in edges], options.weight)
    if unlisted := list(position)[len(nodes) :]:
        if not ids_are_names:
            raise InputError(f"Its edges mention {listed(unlisted)}, which are not its nodes.")
        notes.append(f"Added {listed(unlisted)}, which only the edges mention.")
    i, j = np.array(ends, np.int32).reshape(-1, 2).T
    counting = options.counting.declared(directed, multigraph)
    graph = counting.graph(tuple(position), i, j, weights).noted(*notes)
    graph = replace(graph, attributes=_columns([data for _, data in nodes], len(position)))
    return named(with_marked_sides(graph), options.names, ids_are_names)


def _columns(rows: Sequence[Attributes], n: int) -> dict[str, tuple[Any, ...]]:
    """Each attribute of the n nodes, with None where a node lacks it."""
    keys = dict.fromkeys(key for row in rows for key in row)
    require_room_to_parse(16 * len(keys) * n)
    columns: dict[str, list[Any]] = {key: [None] * n for key in keys}
    for i, row in enumerate(rows):
        for key, value in row.items():
            columns[key][i] = value
    return {key: tuple(column) for key, column in columns.items()}


def edge_weights(rows: Sequence[Attributes], weight: Weight) -> tuple[Floats | None, list[str]]:
    """The weights, if any, and a note on the numbers that could have been taken for them."""
    keys = dict.fromkeys(key for row in rows for key in row)
    if (key := weight_attribute(keys, weight)) is not None:
        absent = sum(key not in row for row in rows)
        notes = [f"Gave the weight 1 to {counted(absent, 'edge')} without one."] if absent else []
        return as_numbers([row.get(key, 1) for row in rows], "the edge weights"), notes
    numbers = {key for row in rows for key in row if type(row[key]) in (int, float)} - {"id", "key"}
    if weight is False or not numbers:
        return None, []
    return None, [f"Every edge has the weight 1; --weight can choose {listed(sorted(numbers))}."]


def named(graph: Graph, attribute: str | None, ids_are_names: bool) -> Graph:
    """Name the nodes by an attribute, by default "name" or "label" where the ids only count."""
    ids = [str(node) for node in graph.nodes]
    choices: Mapping[str, Sequence[Any]] = {**graph.attributes, "id": ids}
    if attribute is not None and attribute not in choices:
        raise InputError(f"The nodes have no attribute {quoted(attribute)}: {listed(choices, 20)}.")
    serial = {name.removeprefix("n").removesuffix(".0") for name in ids}
    counting = any(serial == set(numbered(len(ids), start)) for start in (0, 1))
    usual = ("name", "label") if ids_are_names else ("label", "name")
    notes = []
    for key in [attribute] if attribute else usual if counting or not ids_are_names else ():
        if key in choices:
            names = tuple(tidy(cell_text(value)) for value in choices[key])
            if all(names) and len(set(names)) == len(names):
                return replace(graph, nodes=names)
            if attribute:
                raise InputError(f"The attribute {quoted(key)} is blank or alike for some nodes.")
            notes.append(f"The nodes go by their ids, since their {key}s are not all different.")
    tidied = tuple(map(tidy, ids))
    return replace(graph, nodes=tidied if len(set(tidied)) == len(ids) else tuple(ids)).noted(
        *notes
    )
