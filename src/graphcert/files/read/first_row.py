"""Whether the first row of an edge list is a header, an edge, or the graph's size."""

import re
from dataclasses import replace

from graphcert._support.errors import InputError
from graphcert.files.read.grid import Grid
from graphcert.files.read.numbers import is_number, is_word
from graphcert.graphs.columns import Column, named_ends, names_weight, twin_ends, word

# Fewer edges than this say too little about what an edge of the file looks like.
_ENOUGH_ROWS = 8


def below_first_row(grid: Grid, header: bool | None, wanted: list[Column]) -> Grid:
    """The rows of edges, with the names of the columns if the first row gives them.

    Args:
        header: What the user has said of the first row, if anything.
        wanted: The columns that the user has asked for.
    """
    if header is None and _declares_size(grid):
        note = f"Took the first row, {grid.shown(0)}, as the numbers of nodes and edges."
        return grid.rows(slice(1, None), note).without_header()
    if (header and may_number_the_columns(grid)) or (header is None and numbers_the_columns(grid)):
        if wanted:
            return grid.with_header()
        body = grid.rows(slice(1, None), f"Skipped the numbers of the columns, {grid.shown(0)}.")
        return replace(body, codes=body.codes[int(grid.row(0)[0] == "") :]).without_header()
    if header is None:
        _refuse_doubtful_first_edge(grid)
        header = _is_header(grid, [name for name in wanted if isinstance(name, str)])
    if header is not None:
        return grid.with_header() if header else grid.without_header()
    if not _is_unlike_the_edges(grid):
        raise InputError(
            f"Cannot tell whether the first row, {grid.shown(0)}, is a header or an edge between "
            "two nodes that have no other. Say which with --header or --no-header (in Python, "
            "header=)."
        )
    note = (
        f"Took the first row, {grid.shown(0)}, as a header, since no other row is spelled so; "
        "--no-header keeps it as an edge."
    )
    return grid.noted(note).with_header()


def _declares_size(grid: Grid) -> bool:
    """The row "n m" above m edges on n numbered nodes. It could be an edge if m is a node too."""
    cells = [cell for cell in grid.row(0) if cell]
    if len(cells) != 2 or cells[1] != str(len(grid) - 1) or not re.fullmatch(r"\d{1,9}", cells[0]):
        return False
    n, m = map(int, cells)
    nodes = grid.distinct(grid.codes[:2, 1:])
    if not all(re.fullmatch(r"\d{1,9}", node) and int(node) <= n for node in nodes):
        return False
    if 2 < m <= n + 1:
        raise InputError(
            f"The first row, {grid.shown(0)}, may be an edge or the numbers of nodes and edges. "
            "Keep it with --no-header, or skip it with --header."
        )
    return m > n + 1


def _is_header(grid: Grid, wanted: list[str]) -> bool | None:
    """None where the row's cells are words that no other row has, above other words."""
    first = grid.row(0)
    if any(word(name) in map(word, first) for name in wanted if not name.isdecimal()):
        return True
    if ends := named_ends(first):
        # In a graph on the letters, "u,v" is an edge.
        return len(first[ends[0]]) > 2 or not grid.recurs(0, ends)
    if len(grid) == 1:
        return grid.width > 2 and not any(map(is_number, first))
    if any(map(is_number, first)):
        return False
    if any(map(names_weight, first[2:])) or first[0] == "":
        return True
    if grid.recurs(0, range(grid.width)):
        return False
    numeric = [all(map(is_number, filter(None, grid.sample(k)))) for k in range(grid.width)]
    if any(is_word(name) and below for name, below in zip(first, numeric, strict=True)):
        return True
    # The likes of gene1 and gene2 name columns, unless the nodes are named that way too.
    if twins := twin_ends(first):
        stem = word(first[twins[0]])[:-1]
        if not any(word(name).startswith(stem) for name in grid.sample(twins[0])):
            return True
    return None


def numbers_the_columns(grid: Grid) -> bool:
    """Whether the first row is surely the 0, 1, … with which pandas heads unnamed columns.

    Its row numbers show that, and so does a column of words or, in a long file, of decimals.
    """
    if not may_number_the_columns(grid):
        return False
    columns = [grid.sample(k) for k in range(grid.width)]
    decimals = len(grid) > _ENOUGH_ROWS and any(all("." in c for c in x) for x in columns)
    return decimals or grid.row(0)[0] == "" or not any(map(is_number, columns[0] + columns[1]))


def may_number_the_columns(grid: Grid) -> bool:
    """Whether the first row counts from 0, perhaps after a blank over the row numbers."""
    first = grid.row(0)
    counted = first[first[0] == "" :]
    return min(grid.width, len(grid)) > 1 and counted == [str(k) for k in range(len(counted))]


def _refuse_doubtful_first_edge(grid: Grid) -> None:
    """As an edge, the header of pandas would add two lone nodes, or change an edge's weight."""
    if grid.separator != "," or len(grid) <= _ENOUGH_ROWS or not may_number_the_columns(grid):
        return
    is_0, is_1 = (grid.codes[:2, 1:] == code for code in grid.codes[:2, 0])
    repeated = (is_0.any(axis=0) & is_1.any(axis=0)).any()
    if not (is_0 | is_1).any() or (repeated and grid.width > 2):
        raise InputError(
            f"The first row, {grid.shown(0)}, may be an edge or the header that pandas writes. Say "
            "which with --no-header or --header (in Python, header=)."
        )


def _is_unlike_the_edges(grid: Grid) -> bool:
    """Whether two of its cells are spelled unlike their columns, as small letters over names.

    A row that is spelled like the others could be an edge, however alone, and is never dropped.
    """
    first = grid.row(0)
    if len(grid) <= _ENOUGH_ROWS or not all(map(is_word, first)):
        return False
    unlike = (_pattern(cell) not in map(_pattern, grid.sample(k)) for k, cell in enumerate(first))
    return sum(unlike) >= 2


def _pattern(text: str) -> str:
    """The runs of capitals, small letters and digits: "Aa Aa" for "Zoë Müller"."""
    kinds = (
        "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in text
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))
