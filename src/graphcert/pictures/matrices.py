"""Square matrices with their rows ordered by cluster. Large ones are averaged over square bins."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.patches import Rectangle
from scipy import sparse

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert.certificates.nuclear.conditions import ConditionsReport
from graphcert.graphs.align import NodeValues
from graphcert.graphs.graph import Graph
from graphcert.pictures import style
from graphcert.pictures.sources import bracket_of, graph_of, labels_of, required
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.points import Clusters, Point
from graphcert.problems.solution import Bracket
from graphcert.workflows.result import Result

# A picture has about a pixel for each of so many rows. Larger matrices get `BINS` bins a side.
MOST_ROWS, BINS = 300, 150
MOST_TICKS = 24
# A factored point of more rows is binned without being built.
MOST_BUILT = 2_000


def adjacency(source: Any, labels: NodeValues = None, *, ax: Axes | None = None) -> Axes:
    """Draw the adjacency matrix A of a result or a graph, with a box round each cluster.

    For program (2), A has ones on its diagonal. A directed graph has its arcs from row to column.
    """
    graph = graph_of(source, signed=True)
    z = labels_of(source, graph, labels)
    order = _order(z, graph.n_nodes)
    A: Any = graph.adjacency if graph.arcs is None else graph.arcs
    problem = getattr(source, "problem", source)
    if isinstance(getattr(problem, "base", problem), ClusteringProblem):
        A = A + sparse.eye_array(graph.n_nodes)
    entries = _binned(A, order)
    if graph.is_signed:
        return _show(ax, entries, graph.nodes, order, z, "A", "edge weight", _centred(entries))
    weighted = bool((A.data != 1).any())
    plain = graph.n_nodes <= MOST_ROWS and not weighted
    # A few crowded bins or heavy edges would wash out all the rest.
    reach = np.quantile(entries[entries > 0], 0.98) if entries.any() else 1
    caption = None if plain else "edge weight" if weighted else "edge density"
    shades = {"cmap": "Greys", "norm": PowerNorm(0.6, 0, 1.25 if plain else reach)}
    return _show(ax, entries, graph.nodes, order, z, "A", caption, shades)


def matrix(source: Any, labels: NodeValues = None, *, ax: Axes | None = None) -> Axes:
    """Draw Y ordered by cluster, M ordered by mass, or any square array.

    Args:
        source: A result, a solution or an array. The Y of `cluster` is that of its labels; pass
            `result.solution` for the relaxation's own point, which may be fractional.
        labels: The clusters to order the rows by.
    """
    if not isinstance(source, Result | Bracket):
        entries = square(source)
        n, none = entries.shape[0], np.empty(0, int)
        if isinstance(labels, dict):
            # An array has no names, so the labels of a result are taken in their own order.
            labels = labels if set(labels) == set(range(n)) else list(labels.values())
        z = labels_of(None, Graph.from_edges(n, none, none), labels)
        order = _order(z, n)
        return _show(ax, _binned(entries, order), range(n), order, z, "", "")
    graph, own = graph_of(source), getattr(source, "clusters", None)
    point = own if isinstance(own, Clusters) else bracket_of(source).primal
    z, masses = labels_of(source, graph, labels), getattr(point, "masses", None)
    order = _order(z, graph.n_nodes)
    if masses is not None and z is None:
        order = np.argsort(-masses, kind="stable")
        # The tail is blank, and in a large graph it would be all that one sees.
        order = order[: max(np.count_nonzero(masses > 0.1 * masses.max()), 2 * MOST_TICKS)]
    title = "Y" if masses is None else "M"
    shades = {"cmap": style.SEQUENTIAL, "norm": Normalize(0, 1 if masses is None else None)}
    entries = _binned_point(point, graph.n_nodes, order)
    return _show(ax, entries, graph.nodes, order, z, title, "", shades)


def certificate(
    report: ConditionsReport, part: Literal["w", "w1", "w2"] = "w", *, ax: Axes | None = None
) -> Axes:
    """Draw W, W₁ or W₂ of `four_conditions`, ordered by cluster."""
    report = required(report, ConditionsReport, "the report of four_conditions")
    titles = {"w": "W", "w1": "W₁", "w2": "W₂"}
    if part not in titles:
        raise InputError(f"The part must be 'w', 'w1' or 'w2', not {part!r}.")
    nodes, z = report.problem.graph.nodes, report.labels
    order = _order(z, len(nodes))
    entries = _binned(getattr(report, part), order)
    return _show(ax, entries, nodes, order, z, titles[part], "", _centred(entries))


def square(given: Any) -> Any:
    """A square array of finite numbers, which stays sparse if it was."""
    try:
        entries = given.tocsr() if hasattr(given, "tocsr") else np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError(f"Cannot draw a {type(given).__name__} as a matrix.") from None
    if entries.ndim != 2 or not entries.shape[0] == entries.shape[1] > 0:
        raise InputError(f"The matrix must be square, but it has the shape {entries.shape}.")
    if not np.isfinite(entries.sum()):
        raise InputError("The matrix has entries that are not finite.")
    return entries


def dense(X: Any) -> Floats:
    """A sparse or dense matrix as an array."""
    return np.asarray(X.toarray() if hasattr(X, "toarray") else X)


def _order(z: Ints | None, n: int) -> Ints:
    """The rows by cluster, with the outliers last."""
    return np.arange(n) if z is None else np.argsort(np.where(z < 0, n, z), kind="stable")


def _averaging(order: Ints, n: int) -> Any:
    """P, whose rows average the bins, so that PXPᵀ is what is drawn of X."""
    k = len(order)
    bins = np.arange(k) * (k if k <= MOST_ROWS else BINS) // k
    return sparse.csr_array((1 / np.bincount(bins)[bins], (bins, order)), shape=(bins[-1] + 1, n))


def _binned(X: Any, order: Ints) -> Floats:
    P = _averaging(order, X.shape[0])
    return dense(P @ X @ P.T)


def _binned_point(point: Point, n: int, order: Ints) -> Floats:
    names = [name for name in ("indicator", "masses", "factor", "vectors") if hasattr(point, name)]
    if n <= MOST_BUILT or not names:
        return _binned(point.matrix(), order)
    factor = getattr(point, names[0])
    means = sparse.csr_array(_averaging(order, n) @ factor.reshape(n, -1))
    return dense(means @ means.T)


def _centred(entries: Floats) -> dict[str, Any]:
    reach = np.abs(entries).max() or 1
    return {"cmap": style.DIVERGING, "norm": Normalize(-reach, reach)}


def _show(
    ax: Axes | None,
    entries: Floats,
    nodes: Sequence[Hashable],
    order: Ints,
    z: Ints | None,
    title: str,
    caption: str | None,
    shades: dict[str, Any] | None = None,
) -> Axes:
    """Draw binned entries; the colour bar has this caption, and None means no bar."""
    ax, k = style.axes(ax, 5.2, 4.4), len(order)
    if shades is None:
        # A solver's entry of −1e-9 is no reason for a second colour.
        signed = entries.min() < -1e-3 * entries.max()
        positive = {"cmap": style.SEQUENTIAL, "norm": Normalize(0, entries.max() or 1)}
        shades = _centred(entries) if signed else positive
    image = ax.imshow(entries, extent=(0, k, k, 0), origin="upper", **shades)
    if caption is not None:
        clipped = entries.max() > (1 + 1e-6) * image.get_clim()[1]
        style.colour_bar(ax, image, caption, extend="max" if clipped else "neither")
    ax.set_title(title)
    ax.spines[:].set_color(style.PALE)
    ax.tick_params(length=0, labelsize=style.SMALL - 1)
    names = [style.shortened(nodes[i], 12) for i in order[:MOST_TICKS].tolist()]
    if k <= MOST_TICKS and style.in_font(names):
        turn = 90 * (max(map(len, names)) > 2)
        ax.set_xticks(np.arange(k) + 0.5, names, rotation=turn, **style.VERBATIM)
        ax.set_yticks(np.arange(k) + 0.5, names, **style.VERBATIM)
    else:
        ax.set(xticks=[], yticks=[])
        rows = f"{k:,} nodes" if k == len(nodes) else f"the top {k:,} of {len(nodes):,} nodes"
        if z is not None:
            rows += " by cluster"
        if k > MOST_ROWS:
            rows += f", averaged in {BINS} bins"
        ax.set_xlabel(rows, size=style.SMALL)
    if z is not None:
        _box_clusters(ax, Clusters(z).sizes, k)
    return ax


def _box_clusters(ax: Axes, sizes: Ints, n: int) -> None:
    starts, looks = sizes.cumsum() - sizes, style.cluster_looks(sizes)
    for cluster in np.flatnonzero(sizes * MOST_ROWS >= n).tolist():
        start, size = int(starts[cluster]), int(sizes[cluster])
        colour = (
            style.cluster_style(looks[cluster])[0] if looks[cluster] < style.STYLES else style.GREY
        )
        box: dict[str, Any] = {"fill": False, "lw": 1.3, "clip_on": False, "zorder": 3}
        ax.add_patch(Rectangle((start, start), size, size, edgecolor=colour, **box))
