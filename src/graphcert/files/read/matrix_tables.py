"""A grid of cells as an adjacency matrix, with names over it, beside it, both or neither."""

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.text import counted, listed, quoted
from graphcert.files.read.grid import BLANK, SAMPLE, TOTAL, Grid
from graphcert.files.read.node_column import NODE_HEADINGS
from graphcert.files.read.numbers import is_word, read_numbers
from graphcert.files.read.options import Options
from graphcert.files.read.words import numbered
from graphcert.graphs.columns import WIDEST_BARE_EDGES, named_ends, names_weighted_edges, word
from graphcert.graphs.graph import Graph
from graphcert.graphs.matrices import from_matrix, looks_like_matrix
from graphcert.graphs.name_order import is_integer
from graphcert.graphs.two_mode import from_biadjacency


def matrix_graph(grid: Grid, options: Options, told: bool) -> Graph | None:
    """The graph if the grid is a square matrix.

    Args:
        told: The user has said that it is a matrix, however like a few edges it looks.
    """
    rows = len(grid) + (grid.header is not None)
    top = list(grid.header or grid.row(0))
    if (
        rows < 2 - told
        or abs(rows - grid.width) > 1
        or (named_ends(top) and not told and grid.width < 3)
    ):
        return None
    below = grid.codes if grid.header else grid.codes[:, 1:]
    side = grid.decoded(below[0])
    nodes: list[str] | None = None
    # R writes no name over its column of row names, so the names sit one cell to the left.
    columns = top[:-1] if top[-1] == "" else top[1:]
    labelled = len(set(side)) == len(side) and sorted(side) == sorted(columns) and all(side)
    row_numbers = "" in (top[0], top[-1]) and _counts(side)
    if labelled and (grid.header or _heads_a_matrix(top, options.header)):
        position = {name: k + 1 for k, name in enumerate(columns)}
        nodes, cells = side, below[[position[name] for name in side]]
    elif rows == grid.width and row_numbers and _are_names(columns, grid, below[1:], told):
        nodes, cells = columns, below[1:]
    elif rows == grid.width + 1 and _are_names(top, grid, below, told):
        nodes, cells = top, below
    elif (
        rows == grid.width - 1
        and not grid.header
        and _are_names(grid.column(0), grid, grid.codes[1:], told)
    ):
        nodes, cells = grid.column(0), grid.codes[1:]
    elif rows == grid.width and not grid.header:
        cells = grid.codes
    else:
        return None
    if not told and any(map(is_word, grid.distinct(cells))):
        return None
    sure = told or nodes is side
    if not sure and (len(cells) < 2 or names_weighted_edges(top)):
        return None
    matrix, notes = _entries(grid, cells, options)
    counting = options.counting
    if not (sure or looks_like_matrix(matrix, bool(named_ends(top)), bool(counting.directed))):
        return None
    if notes:
        if not sure and not cells[-1].all() and not (cells == cells.T)[cells == BLANK].all():
            return None
        # A triangular matrix is read as one half of a symmetric matrix.
        if not counting.directed and not (np.triu(cells, 1).any() and np.tril(cells, -1).any()):
            matrix = matrix + matrix.T - np.diag(matrix.diagonal())
    if nodes and _ends_in_sums(matrix, nodes[-1]):
        notes.append(f"Skipped the row and column of sums, {quoted(nodes[-1])}.")
        matrix, nodes = matrix[:-1, :-1], nodes[:-1]
    try:
        graph = from_matrix(matrix, tuple(nodes or numbered(len(matrix))), counting)
    except InputError as error:
        hint = (
            "" if sure else " If its rows are edges, use --format edges, or --source and --target."
        )
        raise type(error)(f"{error}{hint}") from None
    return graph.noted(*grid.notes, *notes)


def two_mode_matrix(grid: Grid, options: Options) -> Graph:
    """A matrix of any shape. Words over it or beside it, or an empty corner, show names."""
    top = list(grid.header or grid.row(0))
    headed = grid.header is not None or top[0] == "" or any(map(is_word, top[1:]))
    if not headed and options.header is None and is_word(top[0]) and _may_be_names(top[1:]):
        raise InputError(
            f"The first row, {grid.shown(0)}, may hold weights or the names of the columns. Say "
            "which with --no-header or --header (in Python, header=)."
        )
    if grid.header is None and (headed if options.header is None else options.header):
        grid = grid.with_header()
    sided = word(grid.names[0]) in ("", *NODE_HEADINGS) or any(map(is_word, grid.column(0)))
    if grid.header and not sided and _may_be_names(grid.column(0)):
        raise InputError(
            f"The column {quoted(grid.names[0])} may hold weights or the names of the rows. If it "
            "holds names, head it 'id'. If not, put a column of names before it."
        )
    rows = grid.column(0) if sided else numbered(len(grid))
    columns = grid.header[sided:] if grid.header else numbered(grid.width - sided)
    matrix, notes = _entries(grid, grid.codes[int(sided) :], options)
    return from_biadjacency(matrix, rows, columns).noted(*grid.notes, *notes)


def _may_be_names(cells: list[str]) -> bool:
    """Distinct whole numbers may be years or identifiers, which a cross table has as its names."""
    distinct = len(set(cells)) == len(cells) > 1
    return distinct and set(cells) != {"0", "1"} and all(map(is_integer, cells))


def _entries(grid: Grid, cells: Ints, options: Options) -> tuple[Floats, list[str]]:
    matrix = read_numbers(grid, cells.T, "the matrix", options.decimal)
    matrix[cells.T == BLANK] = 0
    blanks = int(np.count_nonzero(cells == BLANK))
    return matrix, [f"Took {counted(blanks, 'empty cell')} of the matrix as 0."] if blanks else []


def _heads_a_matrix(top: list[str], header: bool | None) -> bool:
    """Whether the first row and column are names. They are alike in any symmetric matrix."""
    if header is not None:
        return header
    if word(top[0]) == "" or top[-1] == "" or any(map(is_word, top)):
        return True
    if len(top) > 3 and all(map(is_integer, top)):
        raise InputError(
            "The first row and column of the matrix may be weights or the names of its nodes. Say "
            "which with --no-header or --header."
        )
    return False


def _ends_in_sums(matrix: Floats, name: str) -> bool:
    """A pivot table has margins, which pandas heads "All"."""
    named = bool(TOTAL.fullmatch(name)) or name == "All"
    return named and len(matrix) > 2 and np.allclose(matrix[:-1].sum(axis=0), matrix[-1], atol=0)


def _counts(cells: list[str]) -> bool:
    return any(tuple(cells) == numbered(len(cells), start) for start in (0, 1))


def _are_names(names: list[str], grid: Grid, cells: Ints, told: bool) -> bool:
    """Numbers need more to show that they are names, or a matrix of the wrong shape would pass."""
    if len(set(names)) < len(names) or not all(names):
        return False
    if told or any(map(is_word, names)) or (_counts(names) and len(names) > 2):
        return True
    zeros = {"0.0", "0"} if len(names) > 2 else {"0.0"}
    return set(grid.decoded(cells.diagonal())) <= zeros and np.array_equal(cells, cells.T)


def refuse_misshapen_matrix(grid: Grid) -> None:
    """Refuse a malformed matrix, as two of its columns would be misread as an edge list."""
    if grid.width < 3:
        return
    advice = (
        "If it lists edges, name their columns with --source and --target. If its rows and columns "
        "are nodes of two kinds, use --format matrix --two-mode."
    )
    top = set(grid.header or grid.row(0)) - {""}
    sides = (set(grid.decoded(column)) for column in grid.codes[:SAMPLE, :SAMPLE])
    side = max(sides, key=lambda names: len(names & top))
    if (grid.header or grid.row(0)[0] == "") and 2 * len(top & side) >= len(top):
        if odd := sorted((top ^ side) - {"", grid.names[0]}):
            raise InputError(
                "It looks like a matrix, but is not square with the same names for rows and "
                f"columns: see {listed(odd)}. {advice}"
            )
        read_numbers(grid, grid.codes[1:, int(not grid.header) :], "the matrix", None)
    cells = set(grid.decoded(np.unique(grid.codes[1:, :SAMPLE])))
    binary = cells <= {"0", "1", "0.0", "1.0"} and len(grid) > 1
    if not any(map(is_word, cells)) and (grid.width > WIDEST_BARE_EDGES or binary):
        shape = f"With {counted(len(grid), 'row')} and {grid.width} columns"
        if len(grid) == grid.width:
            raise InputError(f"{shape} it may be a matrix, for --format matrix. {advice}")
        raise InputError(f"{shape} it is not a square matrix. {advice}")
