"""The rows of a long, regular text file as codes. Importing this loads Polars and Numba.

Polars splits and hashes pieces of the file in threads, and a table from hash to code numbers the
cells. That is faster than Polars' categorical type, whose table is behind a lock.
Every cell is then compared with the text of its code, so equal hashes cannot merge two names.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graphcert.files.grid import Grid, encode
from graphcert.files.opening import require_room_to_parse
from graphcert.problems.arrays import Ints
from graphcert.problems.compiled import kernel

# Long enough to hide the cost of a call, short enough that its memory is reused while in cache.
PIECE = 2**21
# Bytes of memory per byte of text, if every cell is a short name of its own.
_GROWTH = 6
# More would only wait for the table, which one thread fills.
_THREADS = min(pl.thread_pool_size(), 4)

Hashes = NDArray[np.uint64]


class _IrregularError(Exception):
    """Polars would not split this text as the `csv` module does."""


def with_tail(head: Grid, content: bytes, cut: int) -> Grid | None:
    """The head with the rows after position `cut`, or None if they are not regular."""
    require_room_to_parse(_GROWTH * len(content))
    book, blocks, checks = _Codebook(), [], []
    try:
        with ThreadPoolExecutor(_THREADS) as pool:
            for cells, hashes in _split_pieces(pool, content, cut, head.separator, head.width):
                found = book.codes(cells, hashes)
                checks.append(pool.submit(_agree, book.texts, found, cells))
                blocks.append(found.reshape(head.width, -1))
    except (_IrregularError, pl.exceptions.PolarsError):
        return None
    # A line break may be a quote left open. Between spaces, a blank means that cells have moved.
    odd = book.texts.str.contains("[\r\n]|^$" if head.separator == " " else "[\r\n]")
    if odd.any() or not all(check.result() for check in checks):
        return None
    known = {text: code for code, text in enumerate(head.texts)}
    recoded = encode(book.texts.to_list(), known)
    codes = np.empty((head.width, len(head) + sum(block.shape[1] for block in blocks)), np.int32)
    codes[:, : len(head)], start = head.codes, len(head)
    for block in blocks:
        codes[:, start : start + block.shape[1]] = recoded.take(block)
        start += block.shape[1]
    return replace(head, texts=list(known), codes=codes)


def _split_pieces(
    pool: ThreadPoolExecutor, content: bytes, start: int, sep: str, width: int
) -> Iterator[tuple[pl.Series, Hashes]]:
    """The cells of each piece, column after column, with their hashes. A few are read ahead."""
    ahead: deque[Future[tuple[pl.Series, Hashes]]] = deque()
    while ahead or start < len(content):
        while start < len(content) and len(ahead) <= _THREADS:
            stop = content.find(b"\n", start + PIECE) + 1 or len(content)
            ahead.append(pool.submit(_split, content[start - 1 : stop], sep, width))
            start = stop
        yield ahead.popleft().result()


def _agree(texts: pl.Series, codes: Ints, cells: pl.Series) -> bool:
    return texts.gather(codes.view(np.uint32)).equals(cells)


def _split(piece: bytes, sep: str, width: int) -> tuple[pl.Series, Hashes]:
    """`piece` opens with the line break before its first row."""
    # A sign is looked for alone first, which is many times faster than looking for a pair.
    pairs = [(b"#", b"\n#"), (b"%", b"\n%"), (b"`", b"\n`"), (b'"', b' "'), (b'"', b'" ')]
    if any(sign in piece and pair in piece for sign, pair in pairs):
        raise _IrregularError
    if (sep == " " and b"\t" in piece) or (b'"' in piece and piece.count(b'"') % 2):
        raise _IrregularError
    schema: Any = dict.fromkeys(map(str, range(width)), pl.String)
    frame = pl.read_csv(piece, has_header=False, separator=sep, skip_lines=1, schema=schema)
    cells = pl.concat(frame.get_columns(), rechunk=False)
    cells = cells.fill_null("") if cells.has_nulls() else cells
    return cells, cells.hash().to_numpy(writable=True)


class _Codebook:
    """Numbers texts in the order in which they first appear."""

    def __init__(self) -> None:
        self.texts = pl.Series(dtype=pl.String)
        self._hashes: Hashes = np.empty(0, np.uint64)
        self._slots = np.empty(0, np.int32)

    def codes(self, cells: pl.Series, hashes: Hashes) -> Ints:
        known = len(self.texts)
        if known + len(cells) > len(self._hashes):
            old, room = self._hashes[:known], 1 << (known + len(cells)).bit_length()
            self._hashes, self._slots = np.empty(room, np.uint64), np.full(2 * room, -1, np.int32)
            _look_up(old, self._slots, self._hashes, 0)
        codes, new = _look_up(hashes, self._slots, self._hashes, known)
        if len(new):
            # By way of a list, as a gathered series would keep the whole piece in memory.
            self.texts = pl.concat([self.texts, pl.Series(cells[new].to_list())], rechunk=True)
        return codes


@kernel
def _look_up(hashes: Hashes, slots: Ints, seen: Hashes, known: int) -> tuple[Ints, Ints]:
    """The code of each hash, by linear probing, and where new ones first occur."""
    codes, new = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    mask, count = len(slots) - 1, known
    for k in range(len(hashes)):
        slot = np.int64(hashes[k] >> np.uint64(1)) & mask
        while slots[slot] >= 0 and seen[slots[slot]] != hashes[k]:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], seen[count], new[count - known] = count, hashes[k], k
            count += 1
        codes[k] = slots[slot]
    return codes, new[: count - known]
