"""A table as a graph: a list of edges, unless it is an adjacency matrix."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from graphcert._support.arrays import Bools, Ints
from graphcert._support.errors import InputError
from graphcert._support.text import listed, quoted
from graphcert.files.read.declared import declared_in
from graphcert.files.read.first_row import below_first_row
from graphcert.files.read.formats import EDGES, MATRIX, NCOL, Format
from graphcert.files.read.grid import BLANK, SAMPLE, Grid
from graphcert.files.read.matrix_tables import (
    matrix_graph,
    refuse_misshapen_matrix,
    two_mode_matrix,
)
from graphcert.files.read.names import with_names
from graphcert.files.read.numbers import is_word, read_numbers
from graphcert.files.read.opening import File
from graphcert.files.read.options import Options
from graphcert.files.read.sheets import read_grid
from graphcert.files.read.spelling import look_alikes
from graphcert.graphs.columns import Column, edge_columns, named_ends, word
from graphcert.graphs.graph import Graph
from graphcert.graphs.two_mode import from_columns

# Above this many nodes we assume that a program wrote the names, and do not look for typos.
_TYPED_BY_HAND = 20_000
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*$|.*[eE]-")
_UNIX_TIME = re.compile(r"\d{9,10}|\d{13}")


def table_graph(file: File, kind: Format | None, options: Options) -> Graph:
    """`kind` is the format that the file or the user has named, if any."""
    declared = declared_in(file.text)
    if declared.two_mode and options.two_mode is None:
        options = replace(options, two_mode=True)
    counting = options.counting.declared(declared.directed, declared.multigraph)
    options = replace(options, counting=counting)
    if kind is NCOL:
        options = replace(options, separator=options.separator or " ")
    # These two formats have no header, and their columns are the ends and the weight.
    if fixed := (declared.konect or kind is NCOL):
        options = replace(options, header=bool(options.header))
    asked = {word(options.source), word(options.target)}

    def is_header(row: Sequence[str]) -> bool:
        return not fixed and (named_ends(row) is not None or asked <= set(map(word, row)))

    sheets = ("edges", "links", "edgelist")
    grid = read_grid(file, options.separator, options.comments, options.sheet, sheets)
    grid = grid.trimmed(is_header)
    within = f" in {file.format.title}" if file.content and file.format else ""
    graph = None
    if kind is MATRIX and options.two_mode:
        graph = two_mode_matrix(grid, options)
    elif kind is MATRIX or not (fixed or kind is EDGES or options.source or options.two_mode):
        graph = matrix_graph(grid, options, told=kind is MATRIX)
    if graph is not None:
        return replace(graph, format=MATRIX.title + within)
    if kind is MATRIX:
        raise InputError(
            f"With {len(grid)} rows and {grid.width} columns it is not square. If its rows and "
            "columns are nodes of two kinds, use --two-mode."
        )
    if grid.header is None:
        wanted: list[Column] = [c for c in (options.source, options.target, options.weight) if c]
        grid = below_first_row(grid, options.header, wanted)
    if len(grid) == 0:
        raise InputError("It has a header but no edges.")
    told = fixed or options.source is not None or options.target is not None
    if options.source is None and options.target is None:
        grid, options = _with_usual_columns(grid, options, fixed)
    graph = declared.checked(_edge_graph(grid, options, told), len(grid))
    return replace(graph, format=EDGES.title + within)


def _with_usual_columns(grid: Grid, options: Options, fixed: bool) -> tuple[Grid, Options]:
    """Without a header, numbers after the ends are a weight or a time. Words could be an end."""
    if not fixed and not named_ends(grid.names):
        refuse_misshapen_matrix(grid)
    if grid.header is None and options.separator is None and (other := _rival_separator(grid)):
        raise InputError(
            f"Rows such as {grid.shown(0)} part evenly at {grid.separator!r} and at {other!r}. "
            "Say which separates the cells with --separator."
        )
    if grid.header is None and grid.width > 2 and grid.has_blanks and not fixed:
        short = np.flatnonzero((grid.codes[1] != BLANK) & (grid.codes[-1] == BLANK))
        if short.size:
            raise InputError(
                f"The row {grid.shown(short[0])} has fewer cells than others. Fill it up, put "
                "quotes around names that hold the separator, or name the ends with --source and "
                "--target. For lists of neighbours, use --format adjlist."
            )
    if grid.header is not None or grid.width < 3 or any(map(is_word, grid.sample(2))):
        return grid, options
    if not fixed and (doubt := _other_reading(grid)):
        raise InputError(
            f"It may not be a list of edges in its first two columns: {doubt}. Name the ends, as "
            "in --source 1 --target 2 --weight 3, or the format with --format."
        )
    options = replace(options, source=1, target=2)
    times = all(map(_UNIX_TIME.fullmatch, grid.sample(2)))
    if options.weight is None and (fixed or grid.width == 3) and not times:
        note = "Took the third column as the weights; --unweighted leaves it out."
        return grid.noted(note), replace(options, weight=3)
    return grid, options


def _rival_separator(grid: Grid) -> str | None:
    """The edges of a node "a,b" part evenly at its comma, but then no name is in both columns."""
    if grid.separator not in (",", ";", "|") or grid.width != 2:
        return None
    first, second = (grid.decoded(column[:SAMPLE]) for column in grid.codes)
    if not set(first).isdisjoint(second):
        return None
    rows = [u + v for u, v in zip(first, second, strict=True)]
    return next((sep for sep in " ,;|" if {row.count(sep) for row in rows} in ({1}, {2})), None)


def _other_reading(grid: Grid) -> str | None:
    """What else three or four columns without a header look like."""
    first, second, third = (set(grid.sample(k)) for k in range(3))
    shared = len(second & third)
    # Lists of contacts have a time first: "t i j".
    timed = shared >= 8 and 3 * shared > len(second | third) and 4 * len(first & second) < shared
    if timed and not any(map(is_word, first)):
        return "columns 2 and 3 share their values, so try --source 2 --target 3"
    if first & third and all(map(is_word, second)) and not any(map(is_word, first)):
        return "columns 1 and 3 share their values, as in SIF"
    if len(grid) < 4 or len(first) < len(grid.sample(0)) or len(second) < 2:
        return None
    heads = grid.codes[0]
    if len(grid.used(heads)) < len(grid):
        return None
    if not np.isin(grid.codes[1], heads).any():
        return "column 1 has each name once and column 2 has none of them, as in a table of nodes"
    if np.isin(grid.codes, heads).all() and np.diff(np.sort(grid.codes, axis=0), axis=0).all():
        return "each node has one row, which names other nodes, as in an adjacency list"
    return None


def _edge_graph(grid: Grid, options: Options, told: bool) -> Graph:
    """`told` is whether the user or the format has said which columns are the ends."""
    s, t, w, notes = edge_columns(
        grid.names, grid.column, options.source, options.target, options.weight
    )
    if not (told or named_ends(grid.names)):
        _refuse_unlikely_ends(grid, s, t)
    grid, lone = _without_lone_nodes(with_names(grid, s, t), s, t)
    weights = None
    if w is not None:
        what = f"the column {quoted(grid.names[w])}"
        weights = read_numbers(grid, grid.codes[w], what, options.decimal)
    headings = (grid.header[s], grid.header[t]) if grid.header else None
    i, j = grid.codes[s], grid.codes[t]
    counting = options.counting.declared(_marked_directed(grid))
    graph = from_columns(grid.texts, i, j, weights, headings, options.two_mode, counting, lone)
    if graph.n_nodes <= _TYPED_BY_HAND and (alike := look_alikes(map(str, graph.nodes))):
        graph = graph.noted(f"Kept apart names that look alike, such as {listed(alike)}.")
    return graph.noted(*grid.notes, *notes)


def _marked_directed(grid: Grid) -> Bools | bool:
    """Gephi says of each edge whether it has a direction."""
    headings = [word(name) for name in grid.names]
    if "type" not in headings:
        return False
    cells = grid.codes[headings.index("type")]
    return np.isin(cells, [k for k in grid.used(cells) if word(grid.texts[k]) == "directed"])


def _refuse_unlikely_ends(grid: Grid, s: int, t: int) -> None:
    first, second = ends = [grid.decoded(grid.codes[k, :SAMPLE]) for k in (s, t)]
    numeric = [not any(map(is_word, cells)) for cells in ends]
    doubt = None
    for cells in compress(ends, numeric):
        if found := next(filter(_FRACTION.match, cells), None):
            doubt = f"it is not a square matrix, but has numbers such as {found} in place of names"
    if numeric == [False, True] and len(set(first)) == len(first) > 3:
        doubt = "it has a number for each name, as a table of nodes does"
    if all(name.endswith(":") for name in first) and not any(name[-1:] == ":" for name in second):
        doubt = "each row opens with a name and a colon, as in lists of neighbours"
    if doubt:
        raise InputError(
            f"It may not be a list of edges: {doubt}. If it is one, name the ends with --source "
            "and --target."
        )


def _without_lone_nodes(grid: Grid, s: int, t: int) -> tuple[Grid, Ints]:
    """A row with only a first end lists an isolated node, unless that has edges or other data."""
    if not grid.has_blanks:
        return grid, np.empty(0, int)
    whole = (grid.codes[s] != BLANK) & (grid.codes[t] != BLANK)
    rows = np.flatnonzero(~whole)
    lone: Ints = grid.codes[s, rows]
    if not rows.size:
        return grid, lone
    unsplit = [any(sign in name for sign in ";\t|") for name in grid.decoded(lone)]
    broken = np.isin(lone, grid.codes[[s, t]][:, whole]) | (lone == BLANK) | unsplit
    broken |= np.count_nonzero(grid.codes[:, rows], axis=0) > 1
    broken |= np.bincount(lone)[lone] > 1
    if not named_ends(grid.names) and 2 * len(rows) > len(grid):
        raise InputError(
            f"Edges need two columns, but most rows have one: {grid.shown(rows[0])}. Name what "
            "separates them with --separator."
        )
    if broken.any():
        raise InputError(f"The row {grid.shown(rows[broken][0])} lacks an end of its edge.")
    note = f"Took {listed(grid.distinct(lone))}, alone in a row, as isolated."
    return grid.rows(whole, note), lone
