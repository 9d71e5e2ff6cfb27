"""The coordinates to draw at: those given, or any in a table, a map or the attributes."""

from contextlib import suppress
from typing import Any, TypeAlias

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert.files.read.tables import NodeTable
from graphcert.graphs.graph import Graph
from graphcert.graphs.maps import Map, coordinate_columns
from graphcert.graphs.places import attribute_places, given_places, if_places, projected

# An n×2 array, a dict from node to (x, y), an attribute of such pairs, a tuple of x and y (each
# anything that gives a number for each node), or a `NodeTable` that may have such columns.
Positions: TypeAlias = Any


def coordinates(graph: Graph, positions: Positions) -> Floats | None:
    """The positions given, or else any in a table or the attributes: n×2, with NaN for unknown."""
    if positions is not None and not isinstance(positions, NodeTable):
        return given_places(graph, positions)
    if isinstance(graph, Map):
        return graph.points
    if positions is None or not (names := coordinate_columns(positions.columns)):
        return attribute_places(graph)
    with suppress(InputError):
        xy = given_places(graph, tuple(map(positions.numbers, names)))
        return if_places(projected(xy, *names))
    return None
