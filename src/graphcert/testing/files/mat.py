"""Problems as MAT files of version 5, which MATLAB, Octave, Julia, R and SciPy all read.

Only numbers and text are ever taken from such a file, so loading one runs no code.
"""

import io
import math
import subprocess
import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import scipy.io
from scipy import sparse

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError, TooLargeError
from graphcert._support.memory import require_memory
from graphcert._support.text import listed, quoted
from graphcert.files.paths import FilePath, naming
from graphcert.files.read.opening import parsing
from graphcert.graphs.graph import Graph
from graphcert.problems.problem import Problem
from graphcert.programs import PROGRAMS
from graphcert.testing.programs import support_for

# The matrices are dense, and the format holds at most 2 GiB in one variable.
MAX_NODES = 10_000

# SciPy's type stubs leave out that these functions take streams.
_matlab: Any = scipy.io
# The type of a compressed variable, in either byte order.
_COMPRESSED = (b"\x0f\0\0\0", b"\0\0\0\x0f")
_TRIAL = """
import contextlib, io, sys, scipy.io
content = sys.stdin.buffer.read()
for name in sys.argv[1:]:
    with contextlib.suppress(Exception):
        scipy.io.loadmat(io.BytesIO(content), variable_names=[name], spmatrix=False)
"""
_NOT_DATA = ("struct", "object", "function", "opaque", "unknown")


def write_problem(problem: Problem, stream: BinaryIO) -> None:
    """Write the program's name, the nodes' names, A, and the program's own variables."""
    graph, n = problem.graph, problem.graph.n_nodes
    _require_size(n)
    require_memory(40 * n * n, f"A MAT file of {n:,} nodes", "Export a part of the graph.")
    A = (graph.adjacency if graph.arcs is None else graph.arcs).toarray()
    if PROGRAMS[problem.kind].adds_self_loops:
        np.fill_diagonal(A, 1)
    names = np.array([str(node) for node in graph.nodes], dtype=object)
    variables = {"program": problem.kind, "nodes": names, "A": A}
    variables |= support_for(problem.kind).variables(problem)
    _matlab.savemat(stream, variables, do_compression=True, oned_as="column")


def read_problem(path: FilePath) -> Problem:
    """The problem in a file that `write_problem` wrote, or that a user wrote in the same form."""
    with naming(path):
        variables = Variables(path)
        support = support_for(kind := _program(variables))
        graph = _graph(variables, as_given=PROGRAMS[kind].uses_edge_weights)
        graph = replace(graph, file=Path(path).expanduser().resolve())
        problem = support.from_variables(graph, variables)
        # B and C follow from the other variables, and a solver may have used either.
        for name, expected in support.variables(problem).items():
            if isinstance(expected, np.ndarray) and expected.ndim == 2 and name in variables:
                given, size = variables.matrix(name), np.abs(expected).max()
                if given.shape != expected.shape or not np.allclose(given, expected, 0, size / 1e9):
                    raise InputError(f"Its {name} is not the one that its other variables give.")
        return problem


class Variables:
    """The variables of a MAT file, each loaded when it is asked for."""

    def __init__(self, path: FilePath) -> None:
        file = Path(path).expanduser()
        require_memory(file.stat().st_size, "Reading it", "Use a smaller problem.")
        self._content = file.read_bytes()
        if not self._content.startswith(b"MATLAB 5.0"):
            raise InputError(
                "It is not a MAT file of version 5. graphcert export writes one, as does "
                "save('-v7', ...) in MATLAB and Octave."
            )
        with parsing("a MAT file"):
            listing = _matlab.whosmat(io.BytesIO(self._content))
        self._shapes = {name: shape for name, shape, kind in listing if kind not in _NOT_DATA}
        if self._content[128:132] not in _COMPRESSED:
            self._try_in_another_process()

    def _try_in_another_process(self) -> None:
        """Without compression nothing has a checksum, and one wrong byte can crash SciPy."""
        shapes = self._shapes.items()
        names = [name for name, shape in shapes if math.prod(shape) <= MAX_NODES**2]
        command = [sys.executable, "-P", "-c", _TRIAL, *filter(str.isidentifier, names)]
        if subprocess.run(command, input=self._content, capture_output=True).returncode:
            raise InputError("The MAT file is damaged.")

    def __contains__(self, name: str) -> bool:
        return name in self._shapes

    @property
    def names(self) -> Collection[str]:
        return self._shapes.keys()

    def matrix(self, name: str) -> Floats:
        """A real matrix, dense or sparse."""
        value = self._load(name)
        if value.dtype.kind not in "biuf" or value.ndim != 2:
            raise InputError(f"Its {name} must be a matrix of real numbers.")
        return np.asarray(value, np.float64)

    def number(self, name: str) -> float:
        if (value := self.matrix(name)).size != 1:
            raise InputError(f"Its {name} must be one number, not an array of shape {value.shape}.")
        return float(value.item())

    def texts(self, name: str) -> list[str]:
        """The strings of a cell array or a character array, or the numbers of a vector."""
        cells = [np.ravel(cell) for cell in self._load(name).ravel()]
        if any(cell.size > 1 or cell.dtype.kind not in "iufU" for cell in cells):
            raise InputError(f"Its {name} must hold text.")
        items = [cell.item() if cell.size else "" for cell in cells]
        return [item if isinstance(item, str) else f"{item:.15g}" for item in items]

    def text(self, name: str) -> str:
        return " ".join(self.texts(name))

    def _load(self, name: str) -> Any:
        if name not in self:
            raise InputError(f"It has no variable {quoted(name)}, only {listed(self.names, 10)}.")
        # A small compressed file can announce a huge array.
        shape = self._shapes[name]
        _require_size(max(shape, default=0))
        require_memory(24 * math.prod(shape), f"Its {name}", "Use a smaller problem.")
        with parsing("a MAT file"):
            stream = io.BytesIO(self._content)
            value = _matlab.loadmat(stream, variable_names=[name], spmatrix=False)[name]
            if isinstance(value, np.ndarray):
                return value
            value.check_format()
            return value.toarray()


def _program(variables: Variables) -> str:
    if "program" in variables:
        return variables.text("program")
    for telltale, kind in (("c_edge", "clustering"), ("gamma", "subgraph"), ("model", "partition")):
        if telltale in variables:
            return kind
    raise InputError(
        f"It holds no problem, only {listed(variables.names, 10) or 'nothing'}. "
        "graphcert export writes one."
    )


def _graph(variables: Variables, as_given: bool) -> Graph:
    """The graph of A. If `as_given`, it keeps A's directions, signs and diagonal."""
    A = variables.matrix("A")
    if A.shape != A.T.shape or not np.isfinite(A).all():
        raise InputError("Its A must be square, with finite entries.")
    names = tuple(variables.texts("nodes")) if "nodes" in variables else range(len(A))
    if len(names) != len(A):
        raise InputError(f"It names {len(names):,} nodes, but its A has {len(A):,} rows.")
    directed = not np.array_equal(A, A.T)
    if not as_given:
        if directed or (A < 0).any():
            raise InputError("Its A must be symmetric, with entries of at least 0.")
        np.fill_diagonal(A, 0)
    # An undirected self-loop stands in A with twice its weight.
    edges = sparse.coo_array(A if directed else np.triu(A) - np.diag(A.diagonal() / 2))
    return Graph.from_edges(
        names, edges.row, edges.col, edges.data, directed=directed, multigraph=True
    )


def _require_size(n: int) -> None:
    if n > MAX_NODES:
        raise TooLargeError(
            f"A MAT file holds dense matrices and is limited to {MAX_NODES:,} nodes, not {n:,}."
        )
