"""Matrices as SciPy and NumPy save them. The nodes are named from 0, like the rows."""

import io
import re
from typing import Any

import numpy as np
from scipy import sparse

from graphcert._support.errors import InputError
from graphcert._support.text import listed
from graphcert.files.read.opening import File
from graphcert.files.read.options import Options
from graphcert.files.read.words import misshapen, numbered
from graphcert.graphs.graph import Graph
from graphcert.graphs.limits import require_graph_size
from graphcert.graphs.matrices import from_matrix
from graphcert.graphs.two_mode import from_biadjacency

_ENTRY = {"pattern": "", "integer": r"[+-]?\d++", "real": r"[\w.+-]++"}


def matrix_market(file: File, options: Options) -> Graph:
    from scipy.io import mminfo, mmread

    # Network Repository's files open with a single percent sign.
    text = "%%" + file.text.lstrip().lstrip("%") + "\n"
    content = text.encode()
    rows, columns, entries, layout, field, symmetry = mminfo(io.BytesIO(content))
    require_graph_size(max(rows, columns), entries)
    if entries > 2 * len(content):
        raise InputError(f"It declares {entries:,} entries but is too short to hold them.")
    if field in _ENTRY:
        _require_plain_entries(text, layout, field)
    matrix: Any = mmread(io.BytesIO(content), spmatrix=False)
    if field == "pattern":
        matrix = matrix.astype(bool).tocsr()
    elif symmetry != "general" and layout == "coordinate" and matrix.tocsr().nnz < matrix.nnz:
        raise InputError("It is declared symmetric, but gives some entries twice.")
    return _graph(matrix, options)


def _require_plain_entries(text: str, layout: str, field: str) -> None:
    """SciPy reads as much of a line as it can, so that 1,5 would become 1."""
    indices = 2 * (layout == "coordinate")
    entry = r"[ \t]+".join(filter(None, [r"\d++"] * indices + [_ENTRY[field]]))
    sound = re.match(rf"(?:\s*+%.*\n)++\s*+.*\n(?:\s*+{entry}[ \t\r]*+\n)*+\s*+", text)
    if sound and sound.end() < len(text):
        form = " ".join(["row", "column"][:indices] + [field] * (field != "pattern"))
        raise misshapen(text[sound.end() : text.index("\n", sound.end())], form)


def numpy(file: File, options: Options) -> Graph:
    """Neither library is allowed to unpickle."""
    if not file.content:
        raise InputError("It should be binary, but is text. For another format, use --format.")
    loaded = np.load(io.BytesIO(file.content), allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return _graph(loaded, options)
    if "format" not in loaded:
        if len(loaded) != 1:
            raise InputError(f"It holds the arrays {listed(loaded.files)}. Save the matrix alone.")
        return _graph(loaded[loaded.files[0]], options)
    matrix = sparse.load_npz(io.BytesIO(file.content))
    if hasattr(matrix, "check_format"):
        # SciPy's routines trust the indices.
        matrix.check_format(full_check=True)
    return _graph(matrix, options)


def _graph(matrix: Any, options: Options) -> Graph:
    if matrix.ndim != 2 or not (options.two_mode or matrix.shape[0] == matrix.shape[1]):
        raise InputError(
            f"It has the shape {matrix.shape}, which is not square. If its rows and columns are "
            "nodes of two kinds, use --two-mode."
        )
    require_graph_size(max(matrix.shape), 0)
    rows, columns = map(numbered, matrix.shape)
    if options.two_mode:
        return from_biadjacency(matrix, rows, columns)
    return from_matrix(matrix, rows, options.counting)
