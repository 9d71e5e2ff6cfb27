"""Draw nodes and edges: the canvas under the pictures of graphs and hotspots."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.lines import Line2D
from scipy.spatial import KDTree

from graphcert._support.arrays import Bools, Ints
from graphcert._support.text import counted
from graphcert.pictures import style
from graphcert.pictures.lettering import write_beside, write_inside
from graphcert.pictures.views import MOST_EDGES, View

MOST_NAMES = 40


class Scene:
    """A view on some axes. Arguments that are given for each node cover the whole graph."""

    def __init__(self, ax: Axes | None, shown: View) -> None:
        self.ax, self.view = style.axes(ax), shown
        self.keys: list[Line2D] = []
        self._dark = np.zeros(len(shown.rows), bool)
        room = 72 * np.array(self.ax.bbox.size) / self.ax.figure.dpi
        side, extent = float(room.min()), np.ptp(shown.xy, axis=0)
        # Points for each unit of the places, after the margins and the legend.
        self._scale = 0.8 / (float((extent / room).max()) or 1)
        spacing = np.median(KDTree(shown.xy).query(shown.xy, [2])[0]) * self._scale
        # The area of a node, in square points.
        share = 0.17 * side**2 / len(shown.rows)
        self.size = float(np.clip(min(share, max(spacing**2, share / 4)), 2.5, 1.1 * side))
        self.ax.set(xticks=[], yticks=[], ylabel="", frame_on=False)
        self.ax.set_aspect("equal", adjustable="datalim")
        self.ax.margins(0.07 if len(shown.rows) <= MOST_NAMES else 0.03)

    def edges(self, labels: Ints | None = None, bold: float = 1) -> None:
        """Draw the edges, those inside a cluster in its colour and `bold` times as wide."""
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
            # Edges get fainter as their total length, in widths of the picture, grows.
            ink = lengths[(inside < 0) == (shade < 0)].sum()
            alpha = float(np.clip(40 * side / (ink or 1), 0.03, 0.65))
            wide = width if shade < 0 else bold * width
            self.ax.add_collection(
                LineCollection(lines, colors=colour, linewidths=wide, alpha=alpha, zorder=1)
            )

    def nodes(self, where: Bools, scale: Any = 1, **looks: Any) -> PathCollection:
        """Draw the nodes at which `where` holds; `c` may have a number for each node."""
        chosen = where[self.view.rows]
        if "c" in looks:
            looks["c"] = looks["c"][self.view.rows][chosen]
        rim = min(np.sqrt(self.size) / 14, 0.9) if self.size > 6 else 0
        looks = {"edgecolors": "white", "linewidths": rim, "zorder": 2} | looks
        x, y = self.view.xy[chosen].T
        dots = self.ax.scatter(x, y, s=scale * self.size, clip_on=False, **looks)
        dots.update_scalarmappable()
        if len(fills := np.reshape(dots.get_facecolor(), (-1, 4))) and chosen.any():
            self._dark[chosen] = fills[:, :3] @ style.LUMA < 0.5
        return dots

    def emphasis(self, where: Bools) -> float:
        """The scale at which these nodes stand out in a crowd without hiding it."""
        count = int(where[self.view.rows].sum())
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
        """Write the names, the remarks and the legend."""
        remarks = list(self.view.remarks)
        if names or (names is None and len(self.view.rows) <= MOST_NAMES):
            remarks += self._names(forced=bool(names))
        self.ax.set_xlabel("\n".join(remarks), size=style.SMALL)
        if self.keys:
            legend = self.ax.legend(
                self.keys,
                [str(key.get_label()) for key in self.keys],
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                borderaxespad=0.2 + 1.5 * len(remarks),
                ncols=columns,
                frameon=False,
                fontsize=style.SMALL,
                handletextpad=0.1,
                columnspacing=0.8,
            )
            for text in legend.get_texts():
                text.set(**style.VERBATIM)
        return self.ax

    def _names(self, forced: bool) -> list[str]:
        """Write the nodes' names, and return a remark if any are left out."""
        texts = [style.shortened(node) for node in self.view.graph.nodes]
        xy, diameter = self.view.xy, float(np.sqrt(self.size))
        if not forced and not style.in_font(texts):
            return ["The font lacks letters of the names."]
        if max(map(len, texts)) <= 2 and diameter >= 9:
            write_inside(self.ax, texts, xy, self._dark, diameter)
        elif lost := write_beside(self.ax, texts, xy, self._scale, diameter, all_names=forced):
            return [f"No room for {counted(lost, 'name')}."]
        return []
