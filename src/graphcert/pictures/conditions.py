"""How much room a certificate has: each condition's margin, and a spectrum against its limit."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from graphcert._support.errors import InputError, TooLargeError
from graphcert.certificates.closed_form.report import ClosedFormReport
from graphcert.certificates.nuclear.conditions import ConditionsReport
from graphcert.certificates.nuclear.tangent import TangentSpace
from graphcert.pictures import style
from graphcert.pictures.matrices import dense, square
from graphcert.pictures.sources import bracket_of, required
from graphcert.pictures.spectra import LimitedMatrix
from graphcert.problems.solution import Bracket
from graphcert.programs import PROGRAMS, load
from graphcert.workflows.result import Result

# Computing all eigenvalues of a larger matrix takes more than a few seconds.
MOST_EIGENVALUES = 5_000
# Bars end at this multiple of their limit.
LONGEST = 2.0


def margins(report: ConditionsReport, *, ax: Axes | None = None) -> Axes:
    """Draw each of the four conditions as a bar: its value as a share of its limit."""
    report = required(report, ConditionsReport, "the report of four_conditions")
    ax = style.chart(ax, "value ÷ limit", "")
    for row, condition in enumerate(report.conditions):
        share = float(np.clip(condition.value / condition.limit, 0, LONGEST))
        colour, hatch = (style.BLUE, "") if condition.holds else (style.VERMILION, "///")
        ax.barh(row, share, 0.24, color=colour, hatch=hatch, edgecolor="white", lw=0)
        sign, verdict = ("≤", "holds") if condition.holds else (">", "fails")
        figures = f"{verdict}: {condition.value:.3g} {sign} {condition.limit:.3g}"
        text = f"{row + 1}. {condition.statement}\n    {figures}"
        ax.text(0.01, row - 0.2, text, size=style.SMALL, in_layout=False, **style.VERBATIM)
        ax.plot([1, 1], [row - 0.16, row + 0.2], color=style.INK, lw=1.5)
    ax.set(xlim=(0, LONGEST), ylim=(3.35, -0.75), yticks=[])
    ax.set_xticks([0, 0.5, 1, 1.5, LONGEST], ["0", "0.5", "limit", "1.5", f"≥ {LONGEST:g}"])
    return ax


def spectrum(
    source: Any, limit: float | tuple[float, float] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw all eigenvalues of a certificate, and the limit that they must keep to.

    Args:
        source: A report of `four_conditions` (P_T⊥(W) within ±1); a result, solution or closed
            form of a clustering (the dual point Z, within ±1 for program (2) and at most 0 for its
            tightening); one of the subgraph SDP (Q_γ(M) at least 0); or a symmetric array.
        limit: An upper limit, or a lower and an upper one; by default the source's own.
    """
    X, name, ends = _certified_matrix(source)
    if limit is not None:
        ends = (limit[0], limit[1]) if isinstance(limit, tuple | list) else (-math.inf, limit)
    if np.allclose(X, X.T, rtol=0, atol=1e-6 * np.abs(X).max()):
        values, noun = np.linalg.eigvalsh(X), "eigenvalue"
    else:
        values, noun = np.linalg.svdvals(X)[::-1], "singular value"
    ax = style.chart(ax, "rank, from the least", f"{noun} of {name}" if name else noun)
    # The picture is not a proof, so an eigenvalue within rounding of the limit counts as inside.
    slack = 1e-9 * np.abs(values).max()
    beyond = (values < ends[0] - slack) | (values > ends[1] + slack)
    ranks, size = np.arange(1, len(values) + 1), float(np.clip(1500 / len(values), 5, 30))
    ax.scatter(ranks[~beyond], values[~beyond], size, style.BLUE, lw=0, zorder=3)
    if beyond.any():
        caption = f"{beyond.sum():,} beyond it"
        looks: dict[str, Any] = {"marker": "X", "lw": 0, "zorder": 3, "label": caption}
        ax.scatter(ranks[beyond], values[beyond], 2 * size + 10, style.VERMILION, **looks)
    limits = [end for end in ends if math.isfinite(end)]
    for k, end in enumerate(limits):
        ax.axhline(end, color=style.INK, ls="--", lw=1, label=None if k else "the limit")
    if limits:
        style.legend_above(ax)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def _certified_matrix(source: Any) -> LimitedMatrix:
    """The matrix, its name, and the interval in which its spectrum should lie."""
    if isinstance(source, ConditionsReport):
        _require_small(len(source.w))
        tangent = TangentSpace(source.problem.graph, source.labels)
        return tangent.project_off(source.w), "P_T⊥(W)", (-1, 1)
    if isinstance(source, ClosedFormReport):
        if source.bracket is None:
            raise InputError(f"There is no dual point to draw. {source.reason}")
        source = source.bracket
    if not isinstance(source, Result | Bracket):
        X = square(source)
        _require_small(X.shape[0])
        return dense(X), "", (-math.inf, math.inf)
    bracket = bracket_of(source)
    if bracket.problem.kind not in PROGRAMS:
        raise InputError("No spectrum is drawn for a program with added constraints.")
    _require_small(bracket.problem.graph.n_nodes)
    drawn: LimitedMatrix = load(PROGRAMS[bracket.problem.kind].spectrum)(bracket.problem, bracket)
    return drawn


def _require_small(n: int) -> None:
    if n > MOST_EIGENVALUES:
        raise TooLargeError(f"A spectrum is drawn for up to {MOST_EIGENVALUES:,} rows, not {n:,}.")
