"""A large graph as a map of its clusters: a disc for each, and the heaviest links between them."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from graphcert._support.arrays import Floats, Ints
from graphcert._support.text import counted
from graphcert.graphs.graph import Graph
from graphcert.pictures import style
from graphcert.pictures.layouts import layout
from graphcert.pictures.lettering import BESIDE, LETTER
from graphcert.problems.points import Clusters

MOST_DISCS, LINKS_EACH = 40, 3
# A cluster below this share of the largest would be a speck with no room for its name.
LEAST_SHARE = 1 / 100
# The room between two discs, where the areas of all add up to π.
GAP, STEPS = 0.16, 300


def cluster_map(ax: Axes | None, graph: Graph, z: Ints, names: Sequence[str]) -> Axes:
    """Draw the largest clusters of `z`, each with an area in proportion to its size."""
    clusters = Clusters(z)
    largest = np.argsort(-clusters.sizes, kind="stable")[:MOST_DISCS]
    kept = np.sort(largest[clusters.sizes[largest] >= LEAST_SHARE * clusters.sizes.max()])
    sizes, H = clusters.sizes[kept], clusters.indicator[:, kept]
    links = (H.T @ (graph.adjacency @ H)).toarray()
    np.fill_diagonal(links, 0)
    # Each cluster keeps its few heaviest links, or else every pair would be joined.
    heaviest = np.argsort(np.argsort(-links, axis=1, kind="stable"), axis=1) < LINKS_EACH
    links = links * (heaviest | heaviest.T) / (links.max() or 1)
    i, j = np.nonzero(np.triu(links))
    radii = np.sqrt(sizes / sizes.sum())
    xy = _placed(layout(Graph.from_edges(len(kept), i, j)), radii, links)

    ax = style.axes(ax)
    segments = list(np.stack([xy[i], xy[j]], axis=1))
    widths = 0.4 + 6 * links[i, j]
    ax.add_collection(LineCollection(segments, colors=style.GREY, lw=widths, alpha=0.6, zorder=1))
    low, high = (xy - radii[:, None]).min(axis=0), (xy + radii[:, None]).max(axis=0)
    points = 0.85 * 72 / ax.figure.dpi * float((ax.bbox.size / (high - low)).min())
    looks = style.cluster_looks(clusters.sizes)
    for cluster, size, (x, y), radius in zip(kept.tolist(), sizes, xy, radii, strict=True):
        # Each disc bears its name, so its colour need not be its own.
        colour = style.cluster_style(looks[cluster])[0]
        ax.add_patch(Circle((x, y), radius, color=colour, lw=0, zorder=2))
        _write(ax, (x, y), names[cluster], int(size), radius * points, colour)

    remarks = ["Each disc is a cluster, drawn to size, with its three heaviest links."]
    if left_out := graph.n_nodes - int(sizes.sum()):
        remarks.append(f"Not drawn: {counted(left_out, 'node')} in smaller clusters or in none.")
    ax.set(xticks=[], yticks=[], ylabel="", frame_on=False)
    ax.set_xlabel("\n".join(remarks), size=style.SMALL)
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.04)
    ax.autoscale_view()
    return ax


def _write(
    ax: Axes, centre: tuple[float, float], name: str, size: int, radius: float, colour: str
) -> None:
    """Write on a disc of `radius` points. A name that overflows it gets a white rim."""
    room = int(2 * radius / (LETTER * BESIDE))
    lines = textwrap.wrap(style.shortened(name.replace("_", "_ "), 26), max(room, 14))
    lines = [line.replace("_ ", "_") for line in lines]
    if room > 11:
        lines.append(counted(size, "node"))
    fits = max(map(len, lines), default=0) <= room
    dark = fits and np.dot(to_rgb(colour), style.LUMA) < 0.5
    rim = [] if fits else [withStroke(linewidth=1.8, foreground="white")]
    looks = {"ha": "center", "va": "center", "path_effects": rim, **style.VERBATIM}
    ax.text(*centre, "\n".join(lines), size=BESIDE, color="white" if dark else style.INK, **looks)


def _placed(start: Floats, radii: Floats, links: Floats) -> Floats:
    """Centres at which no discs overlap, and linked ones lie near each other."""
    z = start @ [1, 1j]
    z = 2 * (z - z.mean()) / (np.abs(z - z.mean()).max() or 1)
    apart = radii[:, None] + radii + GAP
    np.fill_diagonal(apart, 0)
    pull = links / np.maximum(links.sum(axis=1, keepdims=True), 1e-12)
    for step in range(STEPS):
        # The pull fades out, so that the last steps only part the discs.
        z += max(0.05 * (1 - 1.3 * step / STEPS), 0) * (pull @ z - 1.5 * z)
        offsets = z[:, None] - z
        overlap = np.maximum(apart - np.abs(offsets), 0)
        z += 0.4 * (overlap * np.exp(1j * np.angle(offsets))).sum(axis=1)
    return np.column_stack([z.real, z.imag])
