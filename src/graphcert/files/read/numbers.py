"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5 or 1 234,5.

A column's own cells usually show which mark is the decimal one. If they could be read both ways,
the other columns decide, or the habits of programs; failing that, the user is asked.
"""

import re
from collections.abc import Sequence

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.text import quoted
from graphcert.files.read.grid import FAULT, Grid

MISSING = frozenset(
    ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", ".", "-", "–", "—"]
)
_TRUTH = {"true": 1.0, "false": 0.0}
_GROUPING = {".": ", '’", ",": ". '’"}
# Groups have three digits, or two before the last as in India.
_NUMBER = {
    mark: re.compile(
        rf"[+\-−]?([1-9]\d{{0,2}}([{signs}]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}|\d+|(?=[.,]\d))"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?"
    )
    for mark, signs in _GROUPING.items()
}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(signs))
    for mark, signs in _GROUPING.items()
}


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBER.values())


def is_word(text: str) -> bool:
    """Neither a number, a blank nor a spreadsheet's error."""
    known = text.casefold() in MISSING or text.casefold() in (*_TRUTH, "inf", "-inf")
    return not (is_number(text) or known or FAULT.fullmatch(text))


def read_numbers(grid: Grid, codes: Ints, what: str, decimal: str | None) -> Floats:
    """The numbers in some cells of a grid, with NaN for blanks. `what` names them in messages."""
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {quoted(decimal)}.")
    used = grid.used(codes)
    texts = grid.decoded(used)
    readings = _readings(texts, decimal or ".,")
    if not readings:
        raise InputError(_complaint(grid, texts, what, decimal))
    mark = next(iter(readings))
    if len(readings) == 2 and not np.array_equal(readings["."], readings[","], equal_nan=True):
        mark = _settled_mark(grid, texts, what)
    values = np.concatenate([np.empty(len(grid.texts)), grid.floats])
    values[used] = readings[mark]
    return values[codes]


def _readings(texts: Sequence[str], marks: str) -> dict[str, Floats]:
    """The values under each decimal mark that suits all the texts."""
    readings = {}
    for mark in marks:
        try:
            readings[mark] = np.array([_value(text, mark) for text in texts], np.float64)
        except ValueError:
            continue
    return readings


def _value(text: str, mark: str) -> float:
    if mark == "." and "_" not in text:
        try:
            return float(text)
        except ValueError:
            pass
    if _NUMBER[mark].fullmatch(text):
        return float(text.translate(_PLAIN[mark]))
    if text.casefold() not in MISSING and text.casefold() not in _TRUTH:
        raise ValueError(text)
    return _TRUTH.get(text.casefold(), np.nan)


def _settled_mark(grid: Grid, texts: Sequence[str], what: str) -> str:
    suited = [_readings(grid.distinct(column), ".,") for column in grid.codes]
    shown = {mark for marks in suited if len(marks) == 1 for mark in marks}
    doubtful = next(text for text in texts if "," in text or "." in text)
    # A program gives all its numbers three decimals, or drops the zeros at their ends. So 1.200
    # beside 800 is not its work, and 1.234 beside 800 may not be.
    uneven = "." in doubtful and any(text.lstrip("+-").strip("0").isdigit() for text in texts)
    padded = uneven and any("." in text and text.endswith("0") for text in texts)
    if len(shown) == 1 and not (padded and "." in shown):
        return shown.pop()
    # Where a comma is the decimal mark, spreadsheets separate cells with semicolons or tabs.
    if not uneven and (grid.separator == "," or (grid.separator == " " and "." in doubtful)):
        return "."
    raise InputError(
        f"In {what}, {quoted(doubtful)} is ambiguous: it could hold a decimal mark or a thousands "
        "separator. Name the decimal mark with --decimal . or --decimal ,"
    )


def _complaint(grid: Grid, texts: Sequence[str], what: str, decimal: str | None) -> str:
    if words := [text for text in texts if not _readings([text], ".,")]:
        row = int((grid.codes == grid.texts.index(words[0])).any(axis=0).argmax())
        return f"In {what}, {quoted(words[0])} is not a number; see the row {grid.shown(row)}."
    unfit = [next(t for t in texts if not _readings([t], mark)) for mark in decimal or ".,"]
    if decimal:
        return f"In {what}, {quoted(unfit[0])} is not a number with the decimal mark {decimal!r}."
    return f"In {what}, {quoted(unfit[0])} and {quoted(unfit[1])} use different decimal marks."
