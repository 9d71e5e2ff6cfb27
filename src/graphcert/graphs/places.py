"""The user's own coordinates: given in any usual form, or found by the names of attributes."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert.graphs.align import node_numbers
from graphcert.graphs.graph import Graph
from graphcert.graphs.maps import GEOGRAPHIC, Map, coordinate_columns


def attribute_places(graph: Graph) -> Floats | None:
    """The places in attributes such as x and y, or pos: n×2, with NaN for unknown."""
    with suppress(InputError):
        return if_places(given_places(graph, coordinate_columns(list(graph.attributes)) or "pos"))
    return None


def if_places(xy: Floats) -> Floats | None:
    """Columns named x and y may be data. Places are mostly known, and mostly distinct."""
    known = xy[~np.isnan(xy[:, 0])]
    return xy if 2 * len(np.unique(known @ [1, 1j])) > len(xy) else None


def given_places(graph: Graph, positions: Any) -> Floats:
    """From an n×2 array, a dict from node to (x, y), an attribute of pairs, or x and y apart."""
    if isinstance(positions, str) and positions in graph.attributes:
        positions = dict(zip(graph.nodes, graph.attributes[positions], strict=True))
    if hasattr(positions, "iloc") and positions.shape[1:] == (2,):
        positions = positions.iloc[:, 0], positions.iloc[:, 1]
    try:
        if isinstance(positions, Mapping):
            known = {node: place for node, place in positions.items() if place is not None}
            positions = tuple({node: place[k] for node, place in known.items()} for k in (0, 1))
        columns = isinstance(positions, tuple) and len(positions) == 2
        x, y = positions if columns else np.asarray(positions, float).T
    except (TypeError, ValueError, LookupError):
        raise InputError(
            "Give positions as an n×2 array, a dict from node to (x, y), or a tuple of x and y."
        ) from None
    xy = np.column_stack([node_numbers(graph, axis, "positions", np.nan) for axis in (x, y)])
    xy[~np.isfinite(xy).all(axis=1)] = np.nan
    if np.isnan(xy).all():
        raise InputError("No node has both of its coordinates.")
    return projected(xy, x, y)


def projected(xy: Floats, x: Any, y: Any) -> Floats:
    """The places to scale, if x and y are the names of geographic columns."""
    if isinstance(x, str) and isinstance(y, str) and (x.lower(), y.lower()) in GEOGRAPHIC:
        # A degree of longitude is shorter away from the equator.
        xy[:, 0] *= np.cos(np.radians(np.nanmedian(xy[:, 1])))
    return xy


def places_apart_from(graph: Graph, data: Floats) -> Floats | None:
    """A map's centroids or the places in the attributes, unless one of their axes is this data."""
    if isinstance(graph, Map):
        return graph.centres
    xy = attribute_places(graph)
    if xy is None or (np.isnan(xy) | (xy == data[:, None])).all(axis=0).any():
        return None
    return xy
