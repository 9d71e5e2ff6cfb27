"""Read the rows of a long, regular text file with Polars, in pieces and in threads."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcert._support.arrays import Floats, Ints
from graphcert.files.read.grid import Grid, encode
from graphcert.files.read.opening import require_room_to_parse

# Long enough to hide the cost of a call, short enough that its memory is reused while in cache.
PIECE = 2**21
# Polars has a cost for each column of each piece, so each so many columns add PIECE to its size.
_COLUMNS_PER_PIECE = 256
# Bytes of memory per byte of text, if every cell is a short name of its own.
_GROWTH = 6
# More threads would only wait for the one that numbers the cells.
_THREADS = min(pl.thread_pool_size(), 4)
# The cache takes 32 MiB, and with a million names a tenth of them share a slot.
_SLOT_BITS = 23
_LONG_DECIMAL = re.compile(r"-?\d+\.\d{4,}([eE][+-]\d+)?")


class _IrregularError(Exception):
    """Polars would not split this text as the `csv` module does."""


class _Piece(NamedTuple):
    """The cells of some rows, column after column.

    Attributes:
        codes: Those of the texts, which are right except at the positions `missed`.
        texts: The cells at those positions, whose places in the cache are `slots`.
    """

    codes: Ints
    missed: Ints
    texts: list[str]
    slots: Ints
    floats: Floats


class _Codebook:
    """Numbers texts as they first appear, by a dict with a cache in front of it.

    The cache gives the code that was last seen with a hash. That is a guess, which is checked
    against the text, so it does no harm that threads read the cache while it changes. Few cells
    fail and go to the dict. Polars' categories take twice as long.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.known = {text: code for code, text in enumerate(texts)}
        self._spellings = pl.Series(texts)
        self._cache = np.zeros(2**_SLOT_BITS, np.int32)

    def guessed(self, cells: pl.Series, floats: Floats) -> _Piece:
        """Any thread may call this."""
        slots = (cells.hash().to_numpy() >> np.uint64(64 - _SLOT_BITS)).view(np.int64)
        codes = self._cache.take(slots)
        missed = (self._spellings.gather(codes.view(np.uint32)) != cells).arg_true().to_numpy()
        return _Piece(codes, missed, cells.gather(missed).to_list(), slots[missed], floats)

    def completed(self, piece: _Piece) -> Ints:
        """The right codes. One thread calls this, on the pieces in order."""
        old, found = len(self.known), encode(piece.texts, self.known)
        if len(self.known) > old:
            # The spellings grow before the cache does, so that every code in it has one.
            codes, first = np.unique(found, return_index=True)
            new = pl.Series([piece.texts[k] for k in first[codes >= old].tolist()])
            self._spellings = pl.concat([self._spellings, new], rechunk=True)
        piece.codes[piece.missed] = self._cache[piece.slots] = found
        return piece.codes


def with_tail(head: Grid, content: str, cut: int) -> Grid | None:
    """The head with the rows after position `cut`, or None if they are not regular."""
    require_room_to_parse(_GROWTH * len(content))
    measured = np.array([_is_measured(head, k) for k in range(head.width)], bool)
    book, blocks, floats = _Codebook(head.texts), [head.codes[~measured]], []
    size = PIECE * (1 + head.width // _COLUMNS_PER_PIECE)

    def split(span: slice) -> _Piece:
        return book.guessed(*_split(content[span].encode(), head.separator, measured.tolist()))

    try:
        for piece in _read_ahead(split, _spans(content, cut, size)):
            blocks.append(book.completed(piece).reshape(len(blocks[0]), -1))
            floats.append(piece.floats)
    except (_IrregularError, pl.exceptions.PolarsError):
        return None
    texts = list(book.known)
    # A line break within a cell may be a quote left open.
    if re.search("[\r\n]", "".join(texts[len(head.texts) :])):
        return None
    values = np.concatenate([np.empty((measured.sum(), 0)), *floats], axis=1)
    codes = np.empty((head.width, len(head) + values.shape[1]), np.int32)
    for row, k in enumerate(np.flatnonzero(~measured)):
        np.concatenate([block[row] for block in blocks], out=codes[k])
    codes[measured, : len(head)] = head.codes[measured]
    codes[measured, len(head) :] = np.arange(-values.size, 0, dtype=np.int32).reshape(values.shape)
    return replace(head, texts=texts, codes=codes, floats=values.ravel())


def _is_measured(head: Grid, k: int) -> bool:
    """Whether a later column holds long decimals, which hardly repeat and have a plain point."""
    cells = head.decoded(head.codes[k, -20:])
    return k >= 2 and 2 * sum(map(bool, map(_LONG_DECIMAL.fullmatch, cells))) > len(cells)


def _read_ahead(split: Callable[[slice], _Piece], spans: Iterator[slice]) -> Iterator[_Piece]:
    """The pieces in order. Unlike with `pool.map`, only a few are in memory at once."""
    # The first pieces bring most of the names, which the others should find in the cache.
    yield from map(split, islice(spans, 3))
    ahead: deque[Future[_Piece]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for span in spans:
            ahead.append(pool.submit(split, span))
            if len(ahead) > _THREADS:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def _spans(content: str, start: int, size: int) -> Iterator[slice]:
    """Pieces of whole rows, each with the line break before its first row."""
    # Polars refuses a piece without rows, so the empty lines at the end are left out.
    end = len(content) - len(content[-1024:]) + len(content[-1024:].rstrip("\r\n"))
    while start < end:
        stop = content.find("\n", start + size, end) + 1 or end
        yield slice(start - 1, stop)
        start = stop


def _split(text: bytes, sep: str, measured: list[bool]) -> tuple[pl.Series, Floats]:
    """The texts and the floats. `text` opens with the line break before its first row."""
    # Searching for one byte is many times faster than for two, so that search comes first.
    pairs = [(b"#", b"\n#"), (b"%", b"\n%"), (b"`", b"\n`"), (b'"', b' "'), (b'"', b'" ')]
    if any(sign in text and pair in text for sign, pair in pairs):
        raise _IrregularError
    if (sep == " " and b"\t" in text) or (b'"' in text and text.count(b'"') % 2):
        raise _IrregularError
    schema: Any = dict.fromkeys(map(str, range(len(measured))), pl.String)
    frame = pl.read_csv(text, has_header=False, separator=sep, skip_lines=1, schema=schema)
    if any(frame.null_count().row(0)):
        if sep == " " or any(measured):
            frame = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
        # With spaces as the separator, an empty cell means that later cells have shifted.
        if sep == " " and any(frame.null_count().row(0)):
            raise _IrregularError
        frame = frame.fill_null("")
    columns = list(zip(frame, measured, strict=True))
    cells = pl.concat([column for column, numeric in columns if not numeric], rechunk=False)
    # One call for all columns, since a matrix has thousands.
    numbers = pl.concat([cells[:0], *(column for column, numeric in columns if numeric)])
    floats = numbers.str.strip_chars().cast(pl.Float64).to_numpy()
    floats = floats.reshape(sum(measured), len(frame))
    # Padding would give a name two spellings, of which the cache can confirm only one.
    return cells.str.strip_chars(" ") if sep != " " and b" " in text else cells, floats
