"""A map's areas, shaded by a number or by cluster, with a scan's clusters outlined and named."""

from typing import Any

import numpy as np
from matplotlib import colormaps, patheffects
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.ticker import NullLocator

from graphcert._support.arrays import Bools, Floats, Ints
from graphcert._support.errors import InputError
from graphcert.graphs.align import NodeValues, node_numbers
from graphcert.graphs.graph import Graph
from graphcert.graphs.maps import Map
from graphcert.pictures import style
from graphcert.pictures.sources import graph_of, labels_of
from graphcert.workflows.scan.result import ScanResult, significance

# Areas are named in a view of at most so many.
MOST_NAMES = 120
_HALO = [patheffects.withStroke(linewidth=2, foreground="white", alpha=0.8)]


def has_areas(graph: Graph) -> bool:
    """Whether this is a map of polygons."""
    return isinstance(graph, Map) and bool(np.nansum(_polygons(graph.drawn)))


def choropleth(
    source: Any,
    values: NodeValues = None,
    *,
    label: str = "",
    cluster: int | None = None,
    names: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a map of areas: a scan's by observed over expected, and any other result's by its sets.

    Args:
        source: A map, or a result on one. A scan's significant clusters are outlined.
        values: A number for each area, to shade by.
        label: The caption of the colour bar.
        cluster: Draw only the surroundings of the scan's cluster with this number, from 1.
        names: Whether to name the areas in clusters; by default if the view has few areas.
    """
    graph = graph_of(source)
    if not isinstance(graph, Map) or not has_areas(graph):
        raise InputError("A choropleth needs a map of areas, such as a shapefile or GeoDataFrame.")
    ax = style.axes(ax)
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.set_aspect("equal")
    rows = np.flatnonzero(_polygons(graph.plane))
    width = float(np.clip(6 / np.sqrt(len(rows)), 0.05, 0.5))
    areas = PathCollection([_path(graph.plane[i]) for i in rows], ec=style.GREY, lw=width)
    ax.add_collection(areas)
    scan = source if isinstance(source, ScanResult) else None
    if values is None and scan is None:
        areas.set_facecolor(_colours(source, graph)[rows].tolist())
    else:
        x, label, shades = _shading(scan, graph, values, label)
        areas.set_facecolor(shades.to_rgba(x[rows]).tolist())
        bar = style.colour_bar(ax, shades, label)
        if isinstance(shades.norm, LogNorm):
            ticks = np.geomspace(*shades.get_clim(), 5)
            bar.set_ticks(ticks.tolist(), labels=[f"{tick:.2f}" for tick in ticks])
            bar.ax.yaxis.set_minor_locator(NullLocator())
        if np.isnan(x[rows]).any():
            ax.set_title("Grey areas have no data.", size=style.SMALL, loc="left")
    _frame(ax, graph, rows, 0.02)
    if scan is not None:
        _clusters(ax, scan, graph, cluster, names)
    return ax


def _polygons(shapes: Any) -> Any:
    return np.isin(shapes.geom_type, ("Polygon", "MultiPolygon")) & ~shapes.is_empty


def _path(shape: Any) -> Path:
    """Normalising winds the holes against the outer rings, so that they stay empty."""
    parts = getattr(shape := shape.normalize(), "geoms", [shape])
    areas = [part for part in parts if part.geom_type == "Polygon"]
    rings = [ring for part in areas for ring in (part.exterior, *part.interiors)]
    return Path.make_compound_path(*(Path(np.array(r.coords)[:, :2], closed=True) for r in rings))


def _frame(ax: Axes, graph: Map, rows: Ints, margin: float) -> None:
    left, bottom, right, top = graph.plane[rows].total_bounds
    pad = margin * max(right - left, top - bottom)
    ax.set(xlim=(left - pad, right + pad), ylim=(bottom - pad, top + pad))


def _colours(source: Any, graph: Map) -> Any:
    """A colour for each area: its cluster's, or else vermilion for a subgraph's set."""
    z = labels_of(source, graph)
    if z is None:
        z = np.full(graph.n_nodes, -1)
        rows = [graph.position(node) for node in getattr(source, "best", graph).nodes]
        z[rows] = style.COLOURS.index(style.VERMILION)
    return np.where(z < 0, "#eef0f3", np.array(style.COLOURS)[z % len(style.COLOURS)])


def _shading(
    scan: ScanResult | None, graph: Map, values: NodeValues, label: str
) -> tuple[Floats, str, ScalarMappable]:
    diverging = colormaps[style.DIVERGING].with_extremes(bad="#b4bbc4")
    if scan is None or values is not None:
        x = node_numbers(graph, values, "the values", np.nan)
        low, high = np.nanmin(x, initial=0), np.nanmax(x, initial=0)
        if low >= 0:
            heat = colormaps["Oranges"].with_extremes(bad="#b4bbc4")
            return x, label, ScalarMappable(Normalize(0, high or 1), heat)
    elif scan.model == "gaussian":
        x, label = scan.observed - scan.expected, label or "value − mean"
    else:
        # A ratio of 0 has no logarithm. A few small areas with extreme ratios set no scale.
        x = np.maximum(scan.observed / np.where(scan.expected > 0, scan.expected, np.nan), 1e-9)
        logs = np.abs(np.log(x[x > 1e-9]))
        reach = float(np.exp(np.clip(1.2 * np.quantile(np.append(logs, 0), 0.95), 0.1, 2)))
        shades = ScalarMappable(LogNorm(1 / reach, reach), diverging)
        return x, label or "observed ÷ expected", shades
    reach = float(np.nanmax(np.abs(x))) or 1.0
    return x, label, ScalarMappable(Normalize(-reach, reach), diverging)


def _clusters(ax: Axes, scan: ScanResult, graph: Map, only: int | None, names: bool | None) -> None:
    """Outline, number and name the marked clusters, or else the most likely one with dashes."""
    if only is not None and only not in range(1, len(scan.clusters) + 1):
        raise InputError(f"The cluster must be from 1 to {len(scan.clusters)}, not {only!r}.")
    drawn = _polygons(graph.plane)
    if only is not None and len(rows := _drawn(scan.clusters[only - 1].positions, drawn)):
        _frame(ax, graph, rows, 0.35 if len(rows) > 3 else 1.0)
    (left, right), (bottom, top), (x, y) = ax.get_xlim(), ax.get_ylim(), graph.points.T
    in_view = (x > left) & (x < right) & (y > bottom) & (y < top)
    names = in_view.sum() <= MOST_NAMES if names is None else names
    keys, captions = [], []
    for rank, found in enumerate(scan.clusters, start=1):
        rows = _drawn(found.positions, drawn)
        if not (rank <= max(len(scan.marked), 1) or rank == only) or not in_view[rows].any():
            continue
        line = "-" if found.is_significant else "--"
        _outline(ax, graph.plane[rows], str(rank), lw=1.5, ls=line)
        for k, peak in enumerate(found.peaks, start=1):
            if len(inner := _drawn(peak.positions, drawn)):
                _outline(ax, graph.plane[inner], f"{rank}.{k}", lw=0.8)
        text = style.escaped(f"{rank}: {style.shortened(found.labels[0])}")
        if len(found.nodes) > 1:
            text += f" and {len(found.nodes) - 1:,} more"
        keys.append(
            Line2D([], [], color=style.INK, ls=line, label=f"{text}, {significance(found)}")
        )
        captions += [i for i in rows.tolist() if names and in_view[i]]
    _names(ax, [style.shortened(scan.labels[i]) for i in captions], graph.points[captions])
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "frameon": False}
    if keys:
        ax.legend(handles=keys[:12], ncols=1 + (len(keys) > 3), fontsize=style.SMALL - 1, **place)


def _drawn(rows: Ints, drawn: Bools) -> Ints:
    return rows[drawn[rows]]


def _outline(ax: Axes, areas: Any, number: str, **line: Any) -> None:
    """The number is on the outline's topmost point, where it hides no name."""
    path = _path(areas.make_valid().union_all())
    ax.add_collection(PathCollection([path], fc="none", ec=style.INK, **line), autolim=False)
    points = np.asarray(path.vertices)
    box = {"boxstyle": "round,pad=0.2,rounding_size=0.6", "fc": style.INK, "ec": "white", "lw": 0.6}
    looks: dict[str, Any] = {"ha": "center", "va": "center", "color": "white", "weight": "bold"}
    x, y = points[points[:, 1].argmax()]
    ax.text(x, y, number, size=7, bbox=box, clip_on=True, zorder=6, **looks)


def _names(ax: Axes, texts: list[str], places: Floats) -> None:
    """Write the names in turn, but for any that would cover an earlier one."""
    if not style.in_font(texts):
        return
    ax.apply_aspect()
    taken: list[Any] = []
    looks: dict[str, Any] = {"ha": "center", "va": "center", "path_effects": _HALO}
    for text, (x, y) in zip(texts, places, strict=True):
        name = ax.text(x, y, text, size=6.5, color=style.INK, zorder=5, **looks, **style.VERBATIM)
        box = name.get_window_extent()
        if box.count_overlaps(taken):
            name.remove()
        else:
            taken.append(box)
