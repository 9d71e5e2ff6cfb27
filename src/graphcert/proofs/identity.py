"""Fingerprints of a graph, its signal and its constraints, in any order of the nodes."""

import hashlib
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcert._support.arrays import Floats, Ints


def stored_names(nodes: Sequence[Hashable]) -> list[str | int]:
    """Keep integer names and turn the rest into text. If two would collide, use `repr` for all."""
    names = [int(node) if isinstance(node, int | np.integer) else str(node) for node in nodes]
    return names if len(set(map(str, names))) == len(names) else [repr(node) for node in nodes]


class Fingerprints:
    """SHA-256 digests over the nodes in the order of their names' UTF-8 bytes."""

    def __init__(self, names: Sequence[str | int]) -> None:
        texts = [str(name).encode(errors="surrogatepass") for name in names]
        self._order = np.array(sorted(range(len(texts)), key=texts.__getitem__))
        self._texts = sorted(texts)

    def of_graph(self, i: Ints, j: Ints, weights: Floats, directed: bool = False) -> str:
        n, rank = len(self._order), np.argsort(self._order)
        if directed:
            # These keys lie above those of all undirected edges.
            keys = (n + rank[i]) * n + rank[j]
        else:
            keys = np.minimum(rank[i], rank[j]) * n + np.maximum(rank[i], rank[j])
        order = np.argsort(keys)
        counts = np.array([n, len(keys), *map(len, self._texts)], "<i8")
        names = np.frombuffer(b"".join(self._texts), np.uint8)
        return _digest(counts, names, keys[order].astype("<i8"), weights[order].astype("<f8"))

    def of_constraints(self, together: Ints | None, apart: Ints | None) -> str:
        """Each group stands by its first name, so equivalent constraints have one digest."""
        n, rank = len(self._order), np.argsort(self._order)
        if together is not None:
            first = np.full(n, n)
            np.minimum.at(first, together, rank)
            rank = first[together]
        pairs = np.sort(rank[np.empty((0, 2), int) if apart is None else apart], axis=1)
        keys = np.unique(pairs[:, 0] * n + pairs[:, 1])
        return _digest(rank[self._order].astype("<i8"), keys.astype("<i8"))

    def of_values(self, values: Floats) -> str:
        """For a vector or a matrix over the nodes. Adding 0 turns −0 into 0."""
        return _digest((values[np.ix_(*[self._order] * values.ndim)] + 0.0).astype("<f8"))


def _digest(*arrays: NDArray[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()
