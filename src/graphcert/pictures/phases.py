"""A phase diagram: one column of a sweep, averaged over a grid of two others."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from graphcert._support.arrays import Ints
from graphcert._support.errors import InputError
from graphcert._support.text import listed, quoted
from graphcert._support.values import as_numbers, is_blank
from graphcert.graphs.name_order import canonical
from graphcert.pictures import style

MOST_TICKS = 10


def phase_diagram(
    table: Any, x: str, y: str, value: str = "recovered", *, ax: Axes | None = None
) -> Axes:
    """Draw the mean of `value` for each pair of `x` and `y`, over all rows that have that pair.

    Verdicts give the share of trials in which they are true, and an undecided one is not true.
    A cell with no value is grey. Cell (i, j) is centred on the point (i, j) of the axes.

    Args:
        table: A Polars or pandas frame, such as that of `sweep_clustering`, or a dict of columns.
    """
    (columns, across), (rows, up) = _levels(table, x), _levels(table, y)
    cells = _column(table, value)
    numbers = as_numbers(cells, f"the column {quoted(value)}")
    verdicts = all(isinstance(cell, bool | np.bool_) or is_blank(cell) for cell in cells)
    known, cell, size = np.isfinite(numbers), up * len(columns) + across, len(rows) * len(columns)
    totals = np.bincount(cell[known], numbers[known], size)
    decided = np.bincount(cell[known], minlength=size)
    counts = np.bincount(cell, minlength=size) if verdicts else decided
    means = np.divide(totals, counts, out=np.full(size, np.nan), where=decided > 0)
    shares = ((numbers[known] >= 0) & (numbers[known] <= 1)).all()
    ax = style.chart(ax, x, y, height=4.4)
    image = ax.imshow(
        means.reshape(len(rows), len(columns)),
        cmap=colormaps["viridis"].with_extremes(bad=style.PALE),
        vmin=0 if shares else None,
        vmax=1 if shares else None,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    style.colour_bar(ax, image, "share of trials" if verdicts else "mean")
    ax.set_title(style.escaped(value))
    for axis, levels in ((ax.xaxis, columns), (ax.yaxis, rows)):
        ticks = range(0, len(levels), -(-len(levels) // MOST_TICKS))
        texts = [_tick(levels[k]) for k in ticks]
        axis.set_ticks(ticks, texts, size=style.SMALL, **style.VERBATIM)
    return ax


def _column(table: Any, name: str) -> list[Any]:
    names = list(table if isinstance(table, dict) else getattr(table, "columns", ()))
    if name not in names:
        raise InputError(f"The table has no column {quoted(name)}; it has {listed(names, 20)}.")
    if not len(table[name]):
        raise InputError("The table has no rows.")
    return list(table[name])


def _levels(table: Any, name: str) -> tuple[list[Any], Ints]:
    """The distinct values of a column in order, and the rank of each row's."""
    cells = _column(table, name)
    if any(map(is_blank, cells)):
        raise InputError(f"The column {quoted(name)} has blanks, so it cannot be an axis.")
    levels = list(canonical(list(set(cells)))[0])
    rank = {level: k for k, level in enumerate(levels)}
    return levels, np.array([rank[cell] for cell in cells])


def _tick(level: Any) -> str:
    return f"{level:.3g}" if isinstance(level, float) else style.shortened(level)
