"""Hotspots on a map or a layout, and the test behind their p-value."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.text import counted
from graphcert.pictures import style
from graphcert.pictures.places import Positions, coordinates
from graphcert.pictures.scene import MOST_NAMES, Scene
from graphcert.pictures.sources import required
from graphcert.pictures.views import view
from graphcert.workflows.scan.result import Hotspot, ScanResult, significance
from graphcert.workflows.subgraph import SubgraphResult

# Vermilion comes first, and then the colours least like it.
_ORDER = (5, 6, 2, 3, 1, 0, 4, 7)


class Spot(NamedTuple):
    """A set to draw, by its rows in the graph."""

    rows: Ints
    caption: str
    significant: bool = True


def hotspot(
    result: ScanResult | SubgraphResult,
    positions: Positions = None,
    cluster: int | None = None,
    *,
    names: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the most likely cluster of a scan and the others with p ≤ 0.05, or a subgraph's set.

    Args:
        positions: The nodes' coordinates, in any form that `graph` takes.
        cluster: Draw only the neighbourhood of the cluster with this number, from 1.
        names: Whether to write the nodes' names; by default for up to 40.
    """
    spots = _spots(result)
    if cluster is None:
        shown = [k for k, spot in enumerate(spots) if k == 0 or spot.significant][: style.STYLES]
    elif cluster in range(1, len(spots) + 1):
        shown = [cluster - 1]
    else:
        raise InputError(f"The cluster must be a number from 1 to {len(spots)}, not {cluster!r}.")
    z = np.full(result.graph.n_nodes, -1)
    for k in shown:
        z[spots[k].rows] = _style_number(k)
    seeds = np.concatenate([spots[k].rows for k in shown])
    xy = coordinates(result.graph, positions)
    priority = (z >= 0).astype(np.float64)
    # A subgraph's set starts at its root, which should stand for its cell on a crowded map.
    priority[seeds[0]] = 2
    scene = Scene(ax, view(result.graph, xy, seeds, priority, zoom=cluster is not None))
    scene.edges(z, bold=2)
    scene.nodes(z < 0, 0.7, color=style.PALE if scene.size > 12 else "#b4bbc4")
    for k in shown:
        colour, marker = style.cluster_style(_style_number(k))
        members = z == _style_number(k)
        scene.nodes(members, scene.emphasis(members), color=colour, marker=marker, zorder=3)
        scene.key(spots[k].caption, colour, marker)
    unnamed = names is None and len(scene.view.rows) > MOST_NAMES
    if isinstance(result, ScanResult) and xy is not None and unnamed:
        for k in shown:
            _name(scene.ax, k + 1, result.clusters[k], xy)
    if isinstance(result, SubgraphResult):
        scene.root(result.problem.root_position)
    return scene.finish(names, columns=2)


def _name(ax: Axes, rank: int, cluster: Hotspot, xy: Floats) -> None:
    """Write a cluster's number above its topmost node, with its place if that has a name."""
    places, label = xy[cluster.positions], cluster.labels[0]
    text = f"cluster {rank}" if label.isdecimal() else f"{rank}: {style.shortened(label, 24)}"
    if not np.isnan(places).all() and style.in_font([text]):
        top = tuple(places[np.nanargmax(places[:, 1])])
        box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none", "alpha": 0.8}
        looks: dict[str, Any] = {"ha": "center", "size": style.SMALL - 1, "bbox": box, "zorder": 5}
        ax.annotate(text, top, (0, 6), textcoords="offset points", **looks, **style.VERBATIM)


def _style_number(k: int) -> int:
    return k - k % len(_ORDER) + _ORDER[k % len(_ORDER)]


def _spots(result: ScanResult | SubgraphResult) -> list[Spot]:
    if isinstance(result, SubgraphResult):
        return [Spot(result.best.positions, f"the set: {counted(len(result.nodes), 'node')}")]
    spots = []
    scan = required(result, ScanResult, "the result of scan or subgraph")
    for rank, found in enumerate(scan.clusters, start=1):
        kind = f" ({found.direction})" if scan.direction == "both" else ""
        caption = (
            f"cluster {rank}{kind}: {counted(len(found.nodes), 'node')}, {significance(found)}"
        )
        spots.append(Spot(found.positions, caption, found.is_significant))
    return spots


def null_distribution(result: ScanResult, *, ax: Axes | None = None) -> Axes:
    """Draw the statistic of the replicates as a histogram, and that of the real map as a line."""
    result = required(result, ScanResult, "the result of scan")
    ax = style.chart(ax, "scan statistic", "replicates")
    null, observed = result.null_statistics, result.statistic
    if not len(null):
        ax.set(xticks=[], yticks=[])
        text = "No replicates were drawn, so nothing is tested."
        ax.text(0.5, 0.5, text, ha="center", transform=ax.transAxes)
        return ax
    bins = int(np.clip(np.sqrt(len(null)), 5, 40))
    caption = f"{counted(len(null), 'map')} under the null hypothesis"
    ax.hist(null, bins, color=style.COLOURS[4], label=caption)
    spread = float(np.ptp(null)) or 1.0
    caption = f"observed: {observed:,.2f}, p = {result.p_value:.3g}"
    if observed <= null.max() + 3 * spread:
        ax.axvline(observed, color=style.VERMILION, lw=2, ymax=0.8, label=caption)
    else:
        # If the axis reached the real statistic, the histogram would shrink to a single line.
        ax.set_xlim(right=null.max() + 0.6 * spread)
        caption += " (off the scale)"
        place: dict[str, Any] = {"transform": ax.transAxes, "clip_on": False}
        ax.plot(0.98, 0.06, ">", color=style.VERMILION, ms=10, label=caption, **place)
    ax.margins(y=0.28)
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.legend(frameon=False, fontsize=style.SMALL, loc="upper right")
    return ax
