"""Draw nodes and edges: the canvas under the pictures of graphs and hotspots."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from graphcert.pictures import style
from graphcert.pictures.layouts import layout
from graphcert.pictures.places import neighbourhood, thinned
from graphcert.problems.arrays import Bools, Floats, Ints
from graphcert.problems.graph import Graph
from graphcert.problems.names import counted

# More nodes or edges than these only add ink and time.
MOST_NODES, MOST_EDGES = 15_000, 20_000
MOST_NAMES = 40


@dataclass(frozen=True)
class View:
    """The part of a graph that is drawn.

    Attributes:
        rows: Where the nodes of `graph` are in the whole graph.
        remarks: What is left out, in words.
    """

    graph: Graph
    rows: Ints
    xy: Floats
    remarks: tuple[str, ...] = ()


def view(
    graph: Graph,
    xy: Floats | None,
    seeds: Ints,
    priority: Floats,
    *,
    labels: Ints | None = None,
    zoom: bool = False,
) -> View:
    """All of the graph if that is legible, or else its most telling part.

    Args:
        seeds: The rows whose neighbourhood is drawn on `zoom`, or for a large graph with no `xy`.
        priority: Which node stands for its cell on a crowded map.
    """
    n, remarks = graph.n_nodes, []
    rows: Ints = np.arange(n)
    if zoom or (xy is None and n > MOST_NODES):
        size = min(4 * len(seeds) + (20 if zoom else 400), MOST_NODES)
        rows = neighbourhood(graph, seeds, size)
        if len(rows) < n:
            remarks.append(f"A neighbourhood: {len(rows):,} of {n:,} nodes.")
    if xy is not None and np.isnan(xy[rows]).all():
        xy = None
    if xy is not None:
        placed = ~np.isnan(xy[rows, 0])
        if not placed.all():
            remarks.append(f"Not drawn: {counted(int((~placed).sum()), 'node')} with no position.")
        rows = rows[placed]
        if len(rows) > MOST_NODES:
            remarks.append(f"Each dot stands for those near it, of {len(rows):,} nodes.")
            rows = rows[thinned(xy[rows], priority[rows])]
            none = np.empty(0, int)
            dots = Graph.from_edges([graph.nodes[i] for i in rows.tolist()], none, none)
            return View(dots, rows, xy[rows], tuple(remarks))
    part = graph if len(rows) == n else graph.subgraph(rows)
    if part.n_edges > MOST_EDGES:
        remarks.append(f"A sample of the {part.n_edges:,} edges.")
    places = layout(part, None if labels is None else labels[rows]) if xy is None else xy[rows]
    return View(part, rows, places, tuple(remarks))


class Scene:
    """A view on some axes. Arguments that are given for each node cover the whole graph."""

    def __init__(self, ax: Axes | None, shown: View) -> None:
        self.ax, self.view = style.axes(ax), shown
        self.keys: list[Line2D] = []
        self._dark = np.zeros(len(shown.rows), bool)
        side = 72 * min(self.ax.bbox.size) / self.ax.figure.dpi
        # The area of a node, in square points.
        self.size = float(np.clip(0.17 * side**2 / len(shown.rows), 2.5, 1.1 * side))
        self.ax.set(xticks=[], yticks=[], frame_on=False)
        self.ax.set_aspect("equal", adjustable="datalim")
        self.ax.margins(0.07 if len(shown.rows) <= MOST_NAMES else 0.03)
        self.ax.set_xlabel("\n".join(shown.remarks), size=style.SMALL)

    def edges(self, labels: Ints | None = None) -> None:
        """Draw the edges, those inside a cluster in its colour."""
        i, j = self.view.graph.edges
        if len(i) > MOST_EDGES:
            sample = np.random.default_rng(0).choice(len(i), MOST_EDGES, replace=False)
            i, j = i[sample], j[sample]
        z = np.full(len(self.view.rows), -1) if labels is None else labels[self.view.rows]
        inside = np.where((z[i] == z[j]) & (z[i] >= 0), z[i] % len(style.COLOURS), -1)
        segments = np.stack([self.view.xy[i], self.view.xy[j]], axis=1)
        width = float(np.clip(np.sqrt(self.size) / 12, 0.35, 1.3))
        lengths = np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1)
        side = np.ptp(self.view.xy, axis=0).max()
        for shade in np.unique(inside).tolist():
            colour = style.GREY if shade < 0 else style.COLOURS[shade]
            lines = list(segments[inside == shade])
            # Fainter as there is more line to draw, in widths of the picture.
            ink = lengths[(inside < 0) == (shade < 0)].sum()
            alpha = float(np.clip(40 * side / (ink or 1), 0.03, 0.65))
            self.ax.add_collection(
                LineCollection(lines, colors=colour, linewidths=width, alpha=alpha, zorder=1)
            )

    def nodes(self, where: Bools, scale: float = 1, **looks: Any) -> PathCollection:
        """Draw the nodes at which `where` holds; `c` may have a number for each node."""
        chosen = where[self.view.rows]
        if "c" in looks:
            looks["c"] = looks["c"][self.view.rows][chosen]
        rim = min(np.sqrt(self.size) / 14, 0.9) * (self.size > 6)
        looks = {"edgecolors": "white", "linewidths": rim, "zorder": 2} | looks
        x, y = self.view.xy[chosen].T
        dots = self.ax.scatter(x, y, s=scale * self.size, clip_on=False, **looks)
        dots.update_scalarmappable()
        if len(fills := np.reshape(dots.get_facecolor(), (-1, 4))) and chosen.any():
            self._dark[chosen] = fills[:, :3] @ style.LUMA < 0.5
        return dots

    def emphasis(self, where: Bools) -> float:
        """The scale at which these nodes stand out in a crowd without hiding it."""
        count = np.count_nonzero(where[self.view.rows])
        return max(1, min(16, 12_000 / max(count, 1)) / self.size)

    def key(self, text: str, colour: str, marker: str = "o", rim: str = "none") -> None:
        """Add an entry to the legend."""
        self.keys.append(Line2D([], [], ls="", marker=marker, mfc=colour, mec=rim, label=text))

    def root(self, row: int) -> None:
        """Mark the root with a square round it."""
        for x, y in self.view.xy[self.view.rows == row]:
            area = max(1.9 * self.size, 50)
            self.ax.scatter(x, y, area, "none", marker="s", ec=style.INK, zorder=4, clip_on=False)
            self.key("root", "none", "s", style.INK)

    def finish(self, names: bool | None, columns: int = 4) -> Axes:
        """Write the names and the legend."""
        nodes = self.view.graph.nodes
        if names or (names is None and len(nodes) <= MOST_NAMES):
            texts = [style.shortened(node) for node in nodes]
            if names or style.in_font(texts):
                self._names(texts)
        if self.keys:
            lines = len(self.view.remarks)
            self.ax.legend(
                handles=self.keys,
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                borderaxespad=0.2 + 1.5 * lines,
                ncols=columns,
                frameon=False,
                fontsize=style.SMALL,
                handletextpad=0.1,
                columnspacing=0.8,
            )
        return self.ax

    def _names(self, texts: list[str]) -> None:
        diameter = float(np.sqrt(self.size))
        inside = max(map(len, texts)) <= 2 and diameter >= 9
        halo = [] if inside else [withStroke(linewidth=1.8, foreground="white")]
        for text, (x, y), dark in zip(texts, self.view.xy, self._dark, strict=True):
            self.ax.annotate(
                text,
                (x, y),
                (0, -0.3 if inside else diameter / 2 + 5),
                textcoords="offset points",
                ha="center",
                va="center",
                size=min(0.56 * diameter, 9) if inside else 7.5,
                color="white" if inside and dark else style.INK,
                path_effects=halo,
                zorder=5,
                **style.VERBATIM,
            )
