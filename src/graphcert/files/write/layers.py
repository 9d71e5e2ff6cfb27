"""What was found for each node of a map, as a layer for a GIS."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from graphcert._support.errors import InputError
from graphcert._support.extras import require_extra
from graphcert.files.write.results import with_attributes
from graphcert.graphs.graph import Graph
from graphcert.graphs.maps import WGS84, Map

LAYER_SUFFIXES = (".geojson", ".gpkg")


def require_map(graph: Graph) -> Map:
    """The graph, if it has shapes to write."""
    if not isinstance(graph, Map):
        raise InputError(
            "A map layer needs shapes, and this graph has none. Give a map or a table of points "
            "as the input, or save the result as .csv."
        )
    return graph


def layer_frame(graph: Graph, columns: Mapping[str, Sequence[Any]]) -> Any:
    """A GeoDataFrame indexed by node, with these columns and then the map's own."""
    shapes = require_map(graph).shapes
    # A GeoPackage keeps "fid" and "geom" for itself.
    table = with_attributes(graph, columns, reserved=("node", "geometry", "fid", "geom"))
    geopandas = require_extra("geopandas", "maps", "A map layer")
    frame = geopandas.GeoDataFrame({name: list(table[name]) for name in table}, geometry=shapes)
    return frame.set_axis(list(graph.nodes)).rename_axis("node")


def layer_bytes(graph: Graph, columns: Mapping[str, Sequence[Any]], suffix: str) -> bytes:
    """The layer as a GeoPackage, or as GeoJSON, whose standard asks for degrees."""
    frame, buffer = layer_frame(graph, columns).reset_index(), io.BytesIO()
    if suffix == ".geojson" and frame.crs is not None:
        frame = frame.to_crs(WGS84)
    driver = "GeoJSON" if suffix == ".geojson" else "GPKG"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        frame.to_file(buffer, driver=driver, layer="clusters", index=False)
    return buffer.getvalue()
