"""The cells of a table as text, and the rules that tell data from titles and footnotes."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.text import listed, quoted
from graphcert.files.read.opening import require_room_to_parse

BLANK = 0
# The first cells of a column, which show what it holds.
SAMPLE = 1000
# The rows that are looked at for a title, a header and the usual width.
_TOP = 200
_LONGEST_TITLE = 8
_INVISIBLE = str.maketrans("\u00a0\u202f\u2009", "   ", "\ufeff\u200b")

# A spreadsheet's error value, with its address if it comes from a workbook.
FAULT = re.compile(r"#(N/A|(DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC)!|NAME\?)|#\S+ in cell [A-Z]+\d+")
TOTAL = re.compile(r"(?i)(grand |sub)?totals?:?|sum|summe|gesamt|insgesamt")

HeaderTest = Callable[[Sequence[str]], bool]


@dataclass(frozen=True, eq=False)
class Grid:
    """Each distinct text is held once, so that questions about long columns are about integers.

    Attributes:
        texts: The distinct cells, without the spaces around them. The first is the blank.
        codes: The position in `texts` of each cell, as columns × rows. A negative one is a
            position in `floats`, from the end.
        floats: The fractions in a typed file, and the many measurements in a long text file.
        separator: What parted the cells in a text file, which hints at its decimal mark.
        header: The names of the columns, once they are known.
        comment: The comment just above the first row, which may name the columns.
        notes: What was left out.
    """

    texts: Sequence[str]
    codes: Ints
    floats: Floats = field(default_factory=lambda: np.empty(0))
    separator: str = ""
    header: Sequence[str] | None = None
    comment: Sequence[str] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str]]) -> "Grid":
        """Short rows are filled up with blanks."""
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        width = int(lengths.max(initial=0))
        require_room_to_parse(8 * width * len(rows))
        codes = np.zeros((len(rows), width), np.int32)
        known = {"": BLANK}
        codes[np.arange(width) < lengths[:, None]] = encode(chain.from_iterable(rows), known)
        return cls(list(known), codes.T)

    @classmethod
    def from_values(cls, rows: Sequence[Sequence[Any]]) -> "Grid":
        """Typed cells, in rows of one length. A fraction stays a number."""
        known, floats = {"": BLANK}, dict[float, int]()

        def code(cell: Any) -> int:
            if isinstance(cell, float) and cell == cell and not _is_whole(cell):
                return floats.setdefault(cell, -1 - len(floats))
            return known.setdefault(tidy(cell_text(cell)), len(known))

        codes = np.array([list(map(code, row)) for row in rows], np.int32, ndmin=2)
        return cls(list(known), codes.T, np.array(list(floats)[::-1]))

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    @property
    def width(self) -> int:
        return len(self.codes)

    @property
    def names(self) -> Sequence[str]:
        """The header, or else the numbers from 1."""
        return self.header or [str(k + 1) for k in range(self.width)]

    @cached_property
    def has_blanks(self) -> bool:
        return not self.codes.all()

    def decoded(self, codes: Ints) -> list[str]:
        return [self.texts[k] if k >= 0 else str(self.floats[k]) for k in codes.tolist()]

    def row(self, i: int) -> list[str]:
        return self.decoded(self.codes[:, i])

    def column(self, k: int) -> list[str]:
        return self.decoded(self.codes[k])

    def sample(self, k: int) -> list[str]:
        """The first cells of column k, without the one that may be its header."""
        return self.decoded(self.codes[k, 1:SAMPLE] if len(self) > 1 else self.codes[k])

    def used(self, codes: Ints) -> Ints:
        """The distinct codes of texts among these, in rising order."""
        seen = np.zeros(len(self.texts) + len(self.floats), bool)
        seen[codes] = True
        return np.flatnonzero(seen[: len(self.texts)])

    def distinct(self, codes: Ints) -> list[str]:
        return self.decoded(self.used(codes))

    def shown(self, i: int) -> str:
        """A row as a message quotes it."""
        return quoted((self.separator or ",").join(self.row(i)).strip())

    def rows(self, selection: slice | np.ndarray, *notes: str) -> "Grid":
        return replace(self, codes=self.codes[:, selection], notes=(*self.notes, *notes))

    def noted(self, note: str) -> "Grid":
        return replace(self, notes=(*self.notes, note))

    def copies_of(self, i: int) -> Ints:
        """The rows that equal row i, itself among them."""
        rows = np.flatnonzero(self.codes[0] == self.codes[0, i])
        copies: Ints = rows[(self.codes[:, rows] == self.codes[:, [i]]).all(axis=0)]
        return copies

    def recurs(self, i: int, columns: Iterable[int]) -> bool:
        """Whether a cell of row i is in another row too, as a name of a column seldom is."""
        chosen = [self.codes[k] for k in columns]
        own = [column[i] for column in chosen if column[i] != BLANK]
        is_own = np.zeros(len(self.texts) + len(self.floats), bool)
        is_own[own] = True
        found = sum(np.count_nonzero(is_own[column]) for column in chosen)
        return bool(found > len(own) * len(self.copies_of(i)))

    def counts_rows(self, k: int) -> bool:
        """Whether column k numbers the rows, from 0 or from 1."""
        cells = self.decoded(self.codes[k, :_TOP])
        return any(cells == [str(i + start) for i in range(len(cells))] for start in (0, 1))

    def trimmed(self, is_header: HeaderTest) -> "Grid":
        """Without empty rows and columns, a title above the table and footnotes below it."""
        grid = self._without_margins() if self.has_blanks else self
        if grid.codes.size == 0:
            raise InputError("The file is empty: it has no rows of data.")
        if start := grid._title_rows(is_header):
            title = [" ".join(filter(None, grid.row(i))) for i in range(start)]
            grid = grid.rows(slice(start, None), f"Skipped the title {listed(title, 2)}.")
        if grid.has_blanks:
            grid = replace(grid, codes=grid.codes[grid.codes.any(axis=1)])
        # The mark of the comment may stand apart as the name of a column of row numbers.
        for names in (grid.comment[1:], grid.comment):
            if len(names) == grid.width and is_header(names) and not is_header(grid.row(0)):
                return replace(grid, header=names)
        return grid

    def _title_rows(self, is_header: HeaderTest) -> int:
        """A title is far narrower than the table, or stands above a header and shares no cell."""
        counts = np.count_nonzero(self.codes[:, :_TOP], axis=0)
        start = int(np.argmax(counts > max(min(np.median(counts) // 2, counts.max() - 1), 1)))
        for i in range(start, min(len(self), start + _LONGEST_TITLE)):
            row = self.row(i)
            if is_header(row) and (i == start or not any(cell[:1].isdigit() for cell in row)):
                shared = any(self.recurs(above, range(self.width)) for above in range(start, i))
                return start if shared else i
        # pandas saves a series under a header of one name, over the second column.
        if start and self.width == 2 and self.codes[0, start - 1] == BLANK:
            return start - 1
        return start

    def _without_margins(self) -> "Grid":
        counts = np.count_nonzero(self.codes, axis=0)
        keep, notes = counts > 0, []
        wide = np.flatnonzero(counts > 1)
        gaps = np.flatnonzero(~keep[wide[-1] :]) + wide[-1] if wide.size else wide
        # Lone cells below the table are footnotes if an empty row sets them off, and only that row.
        if gaps.size and keep[gaps[0] :].any() and keep[max(wide[-1] - 1, 0)]:
            below = self.codes[:, gaps[0] :].sum(axis=0)
            notes.append(f"Skipped the footnote {listed(self.decoded(below[below != 0]), 2)}.")
            keep[gaps[0] :] = False
        return self.rows(keep, *notes)

    def with_header(self) -> "Grid":
        """The first row as the names of the columns. Copies of it, from joined files, go too."""
        header, copies = self.row(0), self.copies_of(0)
        body = self.rows(
            slice(1, None) if len(copies) == 1 else np.delete(range(len(self)), copies)
        )
        if header[-1] == "":
            # R writes no name over its column of row names.
            row_names = self.separator.isspace() and body.counts_rows(0)
            row_names = row_names or body.column(0) == header[:-1]
            if row_names and all(header[:-1]) and body.codes[-1].all():
                return replace(body, header=["", *header[:-1]])
            body.require_width(max(k for k, name in enumerate(header) if name) + 1)
        return replace(body, header=header)

    def without_header(self) -> "Grid":
        if self.has_blanks:
            ends = self.width - np.argmax(self.codes[::-1, :_TOP] != BLANK, axis=0)
            self.require_width(int(np.bincount(ends).argmax()))
        return self

    def require_width(self, width: int) -> None:
        """An extra cell means that a name or number was split, which shifts the later cells."""
        if (long := np.flatnonzero(self.codes[width:].any(axis=0))).size:
            raise InputError(
                f"The row {self.shown(long[0])} has more cells than the table's {width} columns. "
                "Put quotes around a cell that holds the separator, or name that with --separator. "
                "For lists of neighbours, use --format adjlist."
            )


def encode(cells: Iterable[str], known: dict[str, int]) -> Ints:
    """The code of each cell in `known`, which gains those that are new."""
    codes = (known.get(cell) or known.setdefault(tidy(cell), len(known)) for cell in cells)
    return np.fromiter(codes, np.int32)


def cell_text(value: Any) -> str:
    """A typed value as a name. A whole number has no decimals, though spreadsheets store them."""
    whole = isinstance(value, float) and _is_whole(value)
    return "" if value is None or value != value else str(int(value) if whole else value)


def _is_whole(value: float) -> bool:
    return value.is_integer() and abs(value) <= 2**53


def tidy(text: str) -> str:
    """One spelling for texts that look the same: ë as one character, and only plain spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    return text.strip()
