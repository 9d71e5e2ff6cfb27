"""A file's bytes or its text, whatever the compression and the encoding."""

import codecs
import io
import mmap
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from bs4.dammit import EncodingDetector, UnicodeDammit
from xopen import xopen

from graphcert._support.errors import GraphcertError, InputError, TooLargeError
from graphcert._support.memory import require_memory
from graphcert.files.paths import FilePath, naming
from graphcert.files.read.formats import ZIP, Format, binary_format, text_format

# Edge lists shrink 3 to 10 times and XML up to 40. A sparse matrix written out in full shrinks
# several hundred times, so any archive may hold 256 MiB, which is a matrix of 11,000 nodes.
_EXPANSION, _ALWAYS_EXPANDED = 100, 2**28
_ADVICE = "Take a part of the graph, or use a machine with more memory."
_MAPPED = 2**24
_EMPTY = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE)
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)
# What a library raises when it stumbles. The message would be about its code, not the file.
_STUMBLES = (LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_INTERNALS = re.compile(r"^\(|\{|object at|negative seek|integer string conversion")


@dataclass(frozen=True, repr=False)
class File:
    """An unpacked file.

    Attributes:
        format: What its signature or its ending says that it is, if either does.
        content: The bytes of a binary format.
        text: The text of any other.
    """

    format: Format | None
    content: bytes = b""
    text: str = ""
    notes: tuple[str, ...] = ()


@contextmanager
def reading(path: FilePath, encoding: str | None) -> Iterator[File]:
    """Open a file, or standard input for "-". Any error within the block names the file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected a file's path, not a {type(path).__name__}.")
    with naming(path):
        yield _opened(path, encoding)


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Report whatever a library raises on a damaged file as bad input."""
    try:
        yield
    except GraphcertError:
        raise
    except MemoryError:
        raise TooLargeError(f"As {kind}, it needs more memory than is free. {_ADVICE}") from None
    except Exception as error:
        cause = str(error).partition("\n")[0][:200].rstrip(".")
        if isinstance(error, _STUMBLES) or not cause or _INTERNALS.search(cause):
            cause = "a part that the format requires is missing or malformed"
        raise InputError(f"Cannot read it as {kind}: {cause}.") from None


def require_room_to_parse(size: float) -> None:
    require_memory(size, "Reading it", _ADVICE)


def _opened(path: FilePath, encoding: str | None) -> File:
    name, content = _member(Path(path).name, _expanded(path))
    if found := binary_format(name, content):
        return File(found, content[:])
    if content in _EMPTY:
        raise InputError("The file is empty.")
    text, taken = _decoded(content, encoding)
    if not text or text.isspace():
        raise InputError("The file is empty: it has only spaces.")
    # Excel for the Mac ends lines with a carriage return alone.
    text = text if "\n" in text else text.replace("\r", "\n")
    notes: tuple[str, ...] = ()
    if encoding is None and not taken.startswith("utf"):
        notes = (f"The text is not Unicode and was read as {taken}; --encoding names another.",)
    return File(text_format(name, text), text=text, notes=notes)


def _decoded(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that was taken."""
    if encoding is not None:
        try:
            return str(content, encoding).removeprefix("\ufeff"), encoding
        except (LookupError, UnicodeError):
            raise InputError(f"It is not text in an encoding named {encoding!r}.") from None
    declared = EncodingDetector.find_declared_encoding(content[:1024]) or "utf-8"
    found = UnicodeDammit(content, user_encodings=["utf-8", declared, "windows-1252", "latin-1"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"


def _expanded(path: FilePath) -> bytes:
    """The result may be a mapped file, which can be sliced and decoded as bytes can."""
    if str(path) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped in.")
        stream, size = sys.stdin.buffer, 0
    else:
        # A stream without a name makes xopen go by the content.
        stream = os.fdopen(os.open(Path(path).expanduser(), _READ_BYTES), "rb")
        size = os.fstat(stream.fileno()).st_size
    with stream, parsing("a compressed file"), xopen(stream, "rb", threads=0) as expanded:
        # Mapping a long file saves the time and the memory of a copy.
        if expanded is stream and size > _MAPPED:
            require_room_to_parse(size)
            return cast(bytes, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
        return _drained(expanded, size)


def _drained(stream: IO[bytes], packed: int) -> bytes:
    """All of a stream, within the limits. `packed` is its size on disk, or 0 for a pipe."""
    # The bytes and their text are held at once.
    require_room_to_parse(2 * packed)
    pieces, size = [], 0
    while piece := stream.read(max(packed, 2**25)):
        pieces.append(piece)
        _require_modest_expansion(packed or sys.maxsize, size := size + len(piece))
    return b"".join(pieces)


def _require_modest_expansion(packed: int, expanded: int) -> None:
    """Refuse an archive that holds far more than any real graph file of its size would."""
    if expanded > max(_EXPANSION * packed, _ALWAYS_EXPANDED):
        raise TooLargeError(
            f"It expands to over {_ALWAYS_EXPANDED >> 20} MiB and {_EXPANSION} times its size. "
            "If that is meant, unpack it first."
        )
    require_room_to_parse(expanded)


def _member(name: str, content: bytes) -> tuple[str, bytes]:
    """The one file in a zip archive. Workbooks and NumPy's archives stay as they are."""
    if content[:4] != ZIP:
        return name, content
    import zipfile

    with parsing("a zip archive"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        _require_modest_expansion(len(content), sum(item.file_size for item in archive.infolist()))
        if binary_format(name, content):
            return name, content
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        files = [name for name in names if not name.endswith("/")]
        if len(files) != 1:
            raise InputError(f"The archive holds {len(files)} files; unpack the one that you mean.")
        with archive.open(files[0]) as file:
            return files[0], _drained(file, len(content))
