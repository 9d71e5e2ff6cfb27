"""A map as a graph: its areas or points are the nodes, and neighbours are joined by edges."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.extras import require_extra
from graphcert._support.text import counted, listed, quoted
from graphcert._support.values import as_numbers, is_blank, is_instance
from graphcert.graphs.columns import Column, find_column, word
from graphcert.graphs.graph import Graph
from graphcert.graphs.name_order import compact

CONTIGUITIES = ("queen", "rook")
GEOGRAPHIC = (("longitude", "latitude"), ("lon", "lat"), ("long", "lat"), ("lng", "lat"))
COORDINATES = (("x", "y"), ("easting", "northing"), *GEOGRAPHIC)
WGS84 = "EPSG:4326"


@dataclass(frozen=True, eq=False, repr=False)
class Map(Graph):
    """A graph whose nodes have shapes.

    Attributes:
        drawn: GeoPandas' array of the shapes of the first nodes. Nodes added later have none.
    """

    drawn: Any = field(default=None, kw_only=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, ({each.name: getattr(self, each.name) for each in fields(self)},)

    @cached_property
    def shapes(self) -> Any:
        """The shape of each node, or None, with the map's coordinate reference system."""
        rows = np.arange(self.n_nodes)
        return self.drawn.take(np.where(rows < len(self.drawn), rows, -1), allow_fill=True)

    @cached_property
    def plane(self) -> Any:
        """The shapes on a plane, where they can be drawn and measured."""
        return _on_a_plane(self.shapes)

    @cached_property
    def points(self) -> Floats:
        """A point of the plane within each shape: n×2, with NaN for a node that has none."""
        return _points(self.plane)

    @cached_property
    def centres(self) -> Floats:
        """The centroid of each shape on the plane, in the form of `points`."""
        return _as_array(self.plane.centroid)


def _unpickled(values: dict[str, Any]) -> Map:
    return Map(**values)


def is_map(source: object) -> bool:
    """Whether this is a GeoDataFrame, a GeoSeries or an n×2 array that cannot be edges."""
    if isinstance(source, np.ndarray) and source.dtype.kind == "f" and source.shape[1:] == (2,):
        return len(source) > 2 and bool((source != np.rint(source)).any())
    return any(is_instance(source, "geopandas", kind) for kind in ("GeoDataFrame", "GeoSeries"))


def from_map(
    source: Any,
    *,
    names: Column | None = None,
    coordinates: Sequence[Column] | None = None,
    contiguity: str = "queen",
    link_islands: bool = False,
) -> Map:
    """Make the graph of a map. `as_graph` describes the arguments."""
    if contiguity not in CONTIGUITIES:
        raise InputError(f"The contiguity must be 'queen' or 'rook', not {quoted(contiguity)}.")
    frame = as_geodataframe(source, coordinates)
    attributes = {
        str(name): tuple(column.tolist())
        for name, column in frame.items()
        if column.dtype.name != "geometry"
    }
    nodes = compact(frame.index.tolist()) if names is None else column_of_names(attributes, names)
    if len(set(nodes)) < len(nodes):
        twice = [node for node, count in Counter(nodes).items() if count > 1]
        raise InputError(
            f"Each row of a map needs a name of its own, but {listed(twice)} recur. Name another "
            "column with --names (in Python, names=), or dissolve the rows of each area into one."
        )
    shapes = frame.geometry.array.copy()
    edges, notes = _neighbours(shapes, nodes, contiguity == "rook", link_islands)
    graph = Graph.from_edges(nodes, *np.unique(np.sort(edges, axis=0), axis=1))
    return Map(graph.adjacency, nodes, tuple(notes), attributes, drawn=shapes)


def one_row_for_each_shape(frame: Any, varying: Sequence[str], key: str) -> tuple[Any, Any]:
    """A GeoDataFrame that repeats its shapes as a map and a long table, which share `key`."""
    areas = frame.geometry.to_wkb().factorize(use_na_sentinel=False)[0]
    table = frame.drop(columns=frame.active_geometry_name).assign(**{key: areas})
    counts = table.groupby(key).nunique(dropna=False).max()
    skipped = set(map(word, varying))
    kept = [name for name, most in counts.items() if most == 1 and word(name) not in skipped]
    first = np.unique(areas, return_index=True)[1]
    shapes = frame[[*kept, frame.active_geometry_name]].assign(**{key: areas}).iloc[first]
    return shapes, table


def column_of_names(attributes: Mapping[str, Sequence[Any]], column: Column) -> Sequence[Hashable]:
    heading = list(attributes)[find_column(list(attributes), column)]
    if blanks := sum(map(is_blank, attributes[heading])):
        raise InputError(f"The column {quoted(heading)} is blank in {counted(blanks, 'row')}.")
    return compact(attributes[heading])


def as_text(name: object) -> str:
    """A name as a table spells it. A shapefile may hold the code 42001 as 42001.0."""
    return str(int(name) if isinstance(name, float) and name.is_integer() else name).strip()


def node_named(graph: Graph, name: str) -> Hashable:
    """The one area of a map that has this name in some column, or else the name itself."""
    if not isinstance(graph, Map) or graph.find(name) is not None:
        return name
    columns = [list(map(as_text, cells)) for cells in graph.attributes.values()]
    rows = {cells.index(name) for cells in columns if cells.count(name) == 1}
    return graph.nodes[rows.pop()] if len(rows) == 1 else name


def coordinate_columns(columns: Sequence[Any]) -> tuple[Any, Any] | None:
    """The two of these columns whose names say that they are coordinates."""
    named = {word(name): name for name in columns}
    return next(((named[x], named[y]) for x, y in COORDINATES if {x, y} <= named.keys()), None)


def as_geodataframe(source: Any, coordinates: Sequence[Column] | None) -> Any:
    """A map or a table of points as a GeoDataFrame."""
    geopandas = require_extra("geopandas", "maps", "A map")
    if isinstance(source, geopandas.GeoSeries):
        return geopandas.GeoDataFrame(geometry=source)
    if isinstance(source, geopandas.GeoDataFrame) and coordinates is None:
        if source.active_geometry_name not in source.columns:
            raise InputError("The GeoDataFrame has no geometry; choose it with set_geometry.")
        return source
    import pandas

    if is_instance(source, "polars", "DataFrame"):
        source = source.to_dict(as_series=False)
    frame = pandas.DataFrame(source)
    coordinates = (1, 2) if coordinates is None else coordinates
    if isinstance(coordinates, str) or len(coordinates) != 2:
        raise InputError(f"Coordinates are two columns, x and then y, not {quoted(coordinates)}.")
    if isinstance(source, np.ndarray):
        frame.columns = [f"column {k + 1}" for k in range(frame.shape[1])]
    headings = [frame.columns[find_column(list(frame.columns), each)] for each in coordinates]
    if tuple(map(word, headings[::-1])) in GEOGRAPHIC:
        headings.reverse()
    x, y = (as_numbers(frame[heading].to_numpy(), "the coordinates") for heading in headings)
    degrees = tuple(map(word, headings)) in GEOGRAPHIC and not (np.abs(y) > 90).any()
    points = geopandas.points_from_xy(x, y, crs=WGS84 if degrees else None)
    points[~np.isfinite(x + y)] = None
    return geopandas.GeoDataFrame(frame, geometry=points)


def _neighbours(
    shapes: Any, nodes: Sequence[Hashable], rook: bool, link_islands: bool
) -> tuple[Ints, list[str]]:
    # SciPy's geometry is slow to load, and only maps need it.
    from graphcert.graphs import neighbours

    shapeless = shapes.isna() | shapes.is_empty
    rows, notes = np.flatnonzero(~shapeless), []
    if not len(rows):
        raise InputError("The map has no shapes.")
    if lost := [nodes[i] for i in np.flatnonzero(shapeless).tolist()]:
        notes.append(f"No shape, and so no neighbour, for {listed(lost)}.")
    shapes = shapes[rows]
    kinds = {kind.removeprefix("Multi") for kind in shapes.geom_type}
    if kinds == {"Point"}:
        notes.append("Points are neighbours if the Delaunay triangulation joins them.")
        return rows[neighbours.adjacent(_points(_on_a_plane(shapes)))], notes
    if "Point" in kinds or (rook and kinds != {"Polygon"}):
        need = "Rook contiguity needs areas" if rook else "Points need a map of their own"
        raise InputError(f"{need}, but the map has shapes of the kinds {listed(sorted(kinds))}.")
    edges = neighbours.touching(shapes, rook)
    if link_islands:
        added = neighbours.bridges(edges, _points(_on_a_plane(shapes)))
        if pairs := [f"{nodes[i]} to {nodes[j]}" for i, j in rows[added].T.tolist()]:
            notes.append(f"Linked islands by the nearest centres: {listed(pairs)}.")
        return rows[np.hstack([edges, added])], notes
    if islands := [nodes[i] for i in np.delete(rows, edges.ravel()).tolist()]:
        notes.append(
            f"No neighbour for {counted(len(islands), 'area')}: {listed(islands)}. "
            "--link-islands, or as_graph(link_islands=True), joins each to the nearest."
        )
    return rows[edges], notes


def _on_a_plane(shapes: Any) -> Any:
    """Degrees are projected stereographically about the map's middle, which keeps angles."""
    if shapes.crs is None or not shapes.crs.is_geographic:
        return shapes
    longitude, latitude = _points(shapes).T
    # The mean of directions is right across the date line too.
    middle = np.angle(np.nanmean(np.exp(1j * np.radians(longitude))), deg=True)
    return shapes.to_crs(f"+proj=stere +lon_0={middle:.1f} +lat_0={np.nanmedian(latitude):.1f}")


def _points(shapes: Any) -> Floats:
    return _as_array(shapes.representative_point())


def _as_array(points: Any) -> Floats:
    points[points.is_empty] = None
    return np.column_stack([points.x, points.y])
