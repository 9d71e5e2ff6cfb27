"""The proof file: a version line, a line of JSON, raw arrays, and a SHA-256 of all that.

Nothing is compressed and every declared length must be there in full, so a file cannot make its
reader allocate more than a multiple of its own size.
"""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert._support.memory import require_memory

# Version 2 only added problems, evidence and arrays, so both versions are read alike.
VERSION, OLDEST_VERSION = 2, 1
_TYPES = {
    **dict.fromkeys(["sources", "targets", "labels", "groups", "members"], "<i4"),
    **dict.fromkeys(["tree", "C_rows", "C_columns", "parts"], "<i4"),
    **dict.fromkeys(["sides", "together", "apart"], "<i4"),
    **dict.fromkeys(["cut_sizes", "cut_nodes", "cut_coefficients"], "<i2"),
    **dict.fromkeys(["pieces", "arguments", "masses", "paths", "blocks", "twins"], "<i4"),
    "Z32": "<f4",
}
_DIGEST_BYTES = 32
# The problems that take edge weights, directions and self-loops.
PARTITION_PROBLEMS = ("partition", "best-partition")
_MATRICES = ("Y", "N", "Z", "Z32", "C", "W")
# Peaks of `verify`, as traced, in bytes for each byte of a matrix, of another array, and per node.
_PER_MATRIX_BYTE, _PER_VECTOR_BYTE, _PER_NODE = 14, 36, 600
_ADVICE = "Use a machine with more memory."
_HEADER = {
    "problem": str,
    "parameters": dict,
    "evidence": str,
    "claim": dict,
    "fingerprint": str,
    "nodes": list,
    "arrays": dict,
}


@dataclass(frozen=True, kw_only=True)
class Proof:
    """What a file holds. Its methods refuse a part that is missing or of the wrong size."""

    problem: str
    parameters: Mapping[str, Any]
    evidence: str
    claim: Mapping[str, Any]
    fingerprint: str
    nodes: list[str | int]
    arrays: Mapping[str, NDArray[Any]]
    version: int = VERSION

    @property
    def n(self) -> int:
        return len(self.nodes)

    def vector(self, name: str, length: int | None = None) -> NDArray[Any]:
        if name not in self.arrays:
            raise InputError(f"The array {name!r} is missing.")
        if length not in (None, len(self.arrays[name])):
            raise InputError(f"The array {name!r} must have {length:,} entries.")
        return self.arrays[name]

    def positions(self, name: str, length: int | None = None, least: int = 0) -> Ints:
        """A vector of integers from `least` to n − 1."""
        values = self.vector(name, length)
        if ((values < least) | (values >= self.n)).any():
            raise InputError(f"The entries of {name!r} must be from {least} to {self.n - 1}.")
        return values.astype(np.int64)

    def symmetric(self, name: str) -> Floats:
        """The n×n matrix whose lower triangle is stored row by row."""
        return unpacked(self.vector(name, self.n * (self.n + 1) // 2), self.n)

    @property
    def keeps_graph_as_given(self) -> bool:
        """Whether the graph may have directions and self-loops. Version 1 had neither."""
        return self.problem in PARTITION_PROBLEMS and self.version > 1

    @property
    def directed(self) -> bool:
        return self.keeps_graph_as_given and self.flag("directed")

    def edges(self) -> tuple[Ints, Ints, Floats]:
        """The ends and the weight of each edge.

        Only a partition problem has weights, self-loops or `directed` edges. Otherwise i < j.
        """
        i = self.positions("sources")
        j, as_given = self.positions("targets", len(i)), self.keeps_graph_as_given
        backwards = not self.directed and (i > j if as_given else i >= j).any()
        if backwards or (np.diff(i * self.n + j) <= 0).any():
            raise InputError("The edges must be in order, each once, with the lower end first.")
        if "weights" not in self.arrays:
            return i, j, np.ones(len(i))
        weights = self.vector("weights", len(i))
        signed = self.parameters.get("model") == "correlation"
        if (
            self.problem not in PARTITION_PROBLEMS
            or (weights == 0 if signed else weights <= 0).any()
        ):
            raise InputError(
                "Only a partition problem has edge weights, and they are above 0, or under the "
                "model 'correlation' other than 0."
            )
        return i, j, weights

    def flag(self, name: str) -> bool:
        """A parameter that is true or false, and false if it is absent."""
        if not isinstance(value := self.parameters.get(name, False), bool):
            raise InputError(f"The parameter {name!r} must be true or false.")
        return value

    def positive(self, name: str) -> float:
        """A parameter that must be above 0."""
        value = number(self.parameters, name)
        if value <= 0:
            raise InputError(f"The parameter {name!r} must be above 0.")
        return value


def unpacked(triangle: NDArray[Any], n: int) -> Floats:
    """The symmetric n×n matrix with this lower triangle."""
    matrix, lower = np.empty((n, n)), np.tri(n, dtype=bool)
    matrix[lower] = matrix.T[lower] = triangle
    return matrix


def number(fields: Mapping[str, Any], name: str) -> float:
    """A JSON number as the nearest float64."""
    value = fields.get(name)
    if (type(value) is float and math.isfinite(value)) or (
        type(value) is int and abs(value) <= 2**53
    ):
        return float(value)
    raise InputError(f"{name!r} must be a finite number.")


def write(proof: Proof, stream: BinaryIO) -> None:
    header = {name: getattr(proof, name) for name in _HEADER}
    header["arrays"] = {name: len(values) for name, values in proof.arrays.items()}
    lines = f"graphcert proof {VERSION}\n{json.dumps(header, separators=(',', ':'))}\n".encode()
    arrays = (np.ascontiguousarray(values, _dtype(name)) for name, values in proof.arrays.items())
    digest = hashlib.sha256()
    parts: list[bytes | memoryview] = [lines, *(values.data for values in arrays)]
    for part in parts:
        stream.write(part)
        digest.update(part)
    stream.write(digest.digest())


def read(file: Path) -> Proof:
    if not file.is_file():
        raise InputError("There is no such file, or it is a folder or a device.")
    with file.open("rb") as stream:
        opening = stream.readline(32)
        if not (version := re.fullmatch(rb"graphcert proof (\d+)\r?\n", opening)):
            raise InputError("It is not a proof file. Make one with --proof FILE.")
        if not OLDEST_VERSION <= int(version[1]) <= VERSION:
            raise InputError(
                f"Its format is version {int(version[1])}, and this release reads versions "
                f"{OLDEST_VERSION} to {VERSION}. A newer graphcert may read it."
            )
        require_memory(_PER_MATRIX_BYTE * file.stat().st_size, "Reading it", _ADVICE)
        line, rest = stream.readline(), memoryview(stream.read())
    body, digest = rest[:-_DIGEST_BYTES], hashlib.sha256(opening + line)
    digest.update(body)
    if digest.digest() != rest[-_DIGEST_BYTES:]:
        raise InputError("Its checksum is wrong: it was cut short, or changed after it was saved.")
    header = _header(line)
    arrays = _arrays(header["arrays"], body)
    vectors = sum(values.nbytes for name, values in arrays.items() if name not in _MATRICES)
    size = _PER_VECTOR_BYTE * vectors + _PER_NODE * len(header["nodes"])
    require_memory(size, "Verifying it", _ADVICE)
    return Proof(**{**header, "arrays": arrays, "version": int(version[1])})


def _dtype(name: str) -> np.dtype[Any]:
    return np.dtype(_TYPES.get(name, "<f8"))


def _header(line: bytes) -> dict[str, Any]:
    try:
        header = json.loads(line.decode())
    except (ValueError, RecursionError):
        raise InputError("Its second line is not JSON.") from None
    if not isinstance(header, dict) or {key: type(item) for key, item in header.items()} != _HEADER:
        raise InputError(f"Its header must have the fields {', '.join(_HEADER)}, each of its type.")
    nodes = header["nodes"]
    if not nodes or not set(map(type, nodes)) <= {str, int}:
        raise InputError("It must name at least one node, and each by text or an integer.")
    if len(set(map(str, nodes))) < len(nodes):
        raise InputError("Two of its nodes have the same name.")
    return header


def _arrays(lengths: dict[str, Any], body: memoryview) -> dict[str, NDArray[Any]]:
    if any(type(length) is not int or length < 0 for length in lengths.values()):
        raise InputError("The length of each array must be a whole number.")
    if sum(length * _dtype(name).itemsize for name, length in lengths.items()) != len(body):
        raise InputError(f"The arrays that it declares do not fill the {len(body):,} bytes it has.")
    arrays, start = {}, 0
    for name, length in lengths.items():
        arrays[name] = np.frombuffer(body, _dtype(name), length, start)
        start += arrays[name].nbytes
        if not np.isfinite(arrays[name]).all():
            raise InputError(f"The array {name[:40]!r} has an entry that is NaN or infinite.")
    return arrays
