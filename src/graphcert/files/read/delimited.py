"""Text with separators, as a grid of cells.

The `csv` module reads the head of every file, where titles and comments are, which spares a small
file two imports. Polars reads the rest of a long one, unless it is irregular.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from graphcert._support.errors import InputError
from graphcert._support.text import counted, quoted
from graphcert.files.read.grid import Grid
from graphcert.files.read.opening import parsing, require_room_to_parse

# Shorter files go to `csv`, which reads them in less time than importing Polars takes.
LONG_FILE = 2**22
# The head holds this many characters of rows, after at most so many of comments. Some more rows
# follow, since one row of a matrix can be as long, and could not show what its columns hold.
_HEAD, _PREAMBLE, _MORE_ROWS = 2**15, 2**20, 6
# Bytes of memory per byte of text, with short names.
_GROWTH = 30
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
# A comment in any file. "#ai" could be a hashtag, so that depends on the rest of the file.
_COMMENT = re.compile(r"[#%]([\s#%]|$)|```")
# What stands in for a separator that `csv` cannot take: ASCII's unit separator.
_STAND_IN = "\x1f"


def read_delimited(text: str, separator: str | None, comments: bool | None) -> Grid:
    """The cells of a text, without its comments."""
    first_row = re.search(r"(?m)^[^#%\r\n]", text[:_PREAMBLE])
    cut = _HEAD + (first_row.start() if first_row else 0)
    for _ in range(_MORE_ROWS):
        cut = text.find("\n", cut) + 1 or len(text)
    sep = named_separator(separator) if separator else sniffed_separator(list(_lines(text[:cut])))
    if len(sep.encode()) > 1:
        return replace(
            read_delimited(text.replace(sep, _STAND_IN), _STAND_IN, comments), separator=sep
        )
    if len(text) > max(LONG_FILE, cut) and text[:cut].count('"') % 2 == 0:
        from graphcert.files.read.long_text import with_tail

        head = _parsed(text[:cut], sep, comments)
        if head.width and (grid := with_tail(head, text, cut)) is not None:
            return grid
    return _parsed(text, sep, comments)


def _lines(text: str) -> Iterable[str]:
    # A StringIO would take four bytes for each character.
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")


def named_separator(separator: str) -> str:
    if any(sign in separator for sign in '"\r\n'):
        raise InputError(f"The separator cannot be {quoted(separator)}.")
    return _SEPARATOR_NAMES.get(separator.casefold(), separator)


def sniffed_separator(lines: Sequence[str]) -> str:
    """The separator that splits the most lines evenly. `csv.Sniffer` is misled by titles."""
    rows = (line for line in lines if line.strip() and not _COMMENT.match(line))
    bare = [re.sub(r'"[^"]*"', "_", line) for line in islice(rows, 300)] or [""]

    def parted(sep: str | None) -> tuple[int, int]:
        widths = Counter(width for line in bare if (width := len(line.split(sep))) > 1)
        return widths.total(), max(widths.values(), default=0)

    sep = max("\t;,|", key=parted)
    share, spaced = parted(sep)[0], parted(None)[1]
    if spaced == len(bare):
        decimals = sep == "," and not any(re.search(r"\D,|,\D", line) for line in bare)
        if (decimals and len(bare[0].split()) > 2) or (
            share < spaced and (decimals or sep == "\t")
        ):
            return " "
    return sep if 2 * share >= len(bare) or share >= spaced else " "


def _parsed(text: str, sep: str, comments: bool | None) -> Grid:
    require_room_to_parse(_GROWTH * len(text))
    # If white space separates cells, # starts a comment unless other cells start with it too.
    loose = sep.isspace() and not re.search(r"(?m)^(?![#%]\s)\S+[ \t]+[#%]\w", text[:_HEAD])
    signs = "" if comments is False else "#%`"
    above: list[str] = []
    among: list[str] = []

    def data() -> Iterator[str]:
        skipped = above
        for line in _lines(text):
            if line[0] in signs and (comments or loose or sep not in line or _COMMENT.match(line)):
                skipped.append(line)
            else:
                skipped = among if line.strip() else skipped
                yield line

    grid = Grid.from_rows(_split(data(), sep))
    if comments is None and (above or among):
        _refuse_rows_as_comments(grid, sep, above, among)
    notes = (f"Skipped {counted(len(among), 'comment')} among the rows.",) if among else ()
    if any("\n" in cell for cell in grid.texts):
        # A quote that is never closed swallows the rows after it.
        _split(data(), sep, strict=True)
    comment = [cell.strip() for cell in _split([above[-1].lstrip("#%")], sep)[0]] if above else []
    return replace(grid, separator=sep, comment=["", *filter(None, comment)], notes=notes)


def _refuse_rows_as_comments(grid: Grid, sep: str, above: list[str], among: list[str]) -> None:
    """A node may be named "#1" or "# c". Its row has the table's width, and is not prose."""
    names, heading = set(grid.texts), set(above)
    for line in above + among:
        first, *others = [cell.strip() for cell in _split([line], sep)[0]]
        bare = first.lstrip("#%` ")
        # A sign before a node's name has put a row out of use.
        if len(others) + 1 != grid.width or not others or (bare in names and first not in names):
            continue
        if first in names or others[0] in names or not (line in heading or f"{sep} " in line):
            raise InputError(
                f"The line {quoted(line.strip())} may be a comment or a row. Say which with "
                "--comments or --no-comments (in Python, comments=)."
            )


def _split(lines: Iterable[str], sep: str, strict: bool = False) -> list[list[str]]:
    if sep == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    # A cell that holds the polygon of an area often exceeds the default size limit.
    limit = csv.field_size_limit(2**31 - 1)
    try:
        with parsing("a table, perhaps for a quote that is not closed"):
            return list(csv.reader(lines, delimiter=sep, skipinitialspace=True, strict=strict))
    finally:
        csv.field_size_limit(limit)
