"""Cells as the names of nodes, where a program or a spreadsheet has taken them for numbers."""

import re
from dataclasses import replace

import numpy as np

from graphcert._support.errors import InputError
from graphcert._support.text import listed, quoted
from graphcert.files.read.grid import FAULT, Grid, cell_text, encode
from graphcert.graphs.name_order import is_integer

# pandas writes 7.0, NumPy 7.000e+00, and R 1e+05 among other integers.
_FLOAT = re.compile(r"-?(\d{1,15}\.0|\d(\.\d+)?e\+(0\d|1[0-4]))")
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+\d\d")
# Only a text with one of these can be any of the above, or a spreadsheet's error.
_SIGNS = re.compile(r"\.0|[eE]\+|#")


def with_names(grid: Grid, *columns: int) -> Grid:
    """Make these columns text, with one spelling for a whole number. Refuse a ruined name."""
    if len(grid.floats) and (grid.codes[list(columns)] < 0).any():
        typed = np.unique(grid.codes[list(columns)])
        typed = typed[typed < 0]
        grid = _renamed(
            grid, columns, {k: cell_text(float(grid.floats[k])) for k in typed.tolist()}
        )
    suspect = np.fromiter((("." in t or "+" in t or "#" in t) for t in grid.texts), bool)
    suspect[suspect] = [bool(_SIGNS.search(t)) for t in grid.decoded(np.flatnonzero(suspect))]
    if not suspect.any():
        return grid
    whole: dict[int, str] = {}
    twice: list[tuple[str, str]] = []
    plain = True
    for k in columns:
        used = grid.used(grid.codes[k])
        if not suspect[used].any():
            continue
        names = {code: grid.texts[code] for code in used.tolist() if code}
        for name in names.values():
            if FAULT.fullmatch(name) or _ROUNDED.fullmatch(name):
                raise InputError(f"A spreadsheet has left {quoted(name)} in place of a name.")
        floats = {code: float(name) for code, name in names.items() if _FLOAT.fullmatch(name)}
        found = {code: str(int(value)) for code, value in floats.items() if value.is_integer()}
        others = {name for code, name in names.items() if code not in found}
        plain &= not found or all(map(is_integer, others))
        twice += [(names[code], name) for code, name in found.items() if name in others]
        whole |= found
    if not whole or not plain:
        return grid
    if twice:
        raise InputError(f"The names {listed(twice[0])} may be one node. Spell them alike.")
    note = f"Read names such as {quoted(grid.texts[max(whole)])} as whole numbers."
    return _renamed(grid, columns, whole).noted(note)


def _renamed(grid: Grid, columns: tuple[int, ...], names: dict[int, str]) -> Grid:
    known = {text: code for code, text in enumerate(grid.texts)}
    recoded = np.concatenate([np.arange(len(known)), np.arange(-len(grid.floats), 0)])
    recoded[list(names)] = encode(names.values(), known)
    codes = grid.codes.copy()
    codes[list(columns)] = recoded[codes[list(columns)]]
    return replace(grid, texts=list(known), codes=codes)
