"""The canonical order of node names."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from graphcert._support.arrays import Ints

_INTEGER = re.compile(r"-?[0-9]{1,30}")
# No two of these have the same value, and each fits in 64 bits.
_PLAIN_INTEGER = re.compile(r"0|[1-9][0-9]{0,17}")


def canonical_order(names: Sequence[Any]) -> list[int]:
    """The positions that sort the names, with "2" before "10" and integer text before words."""
    positions, name = range(len(names)), names.__getitem__
    types = set(map(type, names))
    if types <= {int}:
        return sorted(positions, key=name)
    if types == {str}:
        if all(map(_PLAIN_INTEGER.fullmatch, names)):
            order: list[int] = np.array(list(map(int, names))).argsort().tolist()
            return order
        order = sorted(positions, key=name)
        # Text that starts with a letter sorts after ":", and needs no closer look.
        numerals = {i: int(names[i]) for i in order if names[i] < ":" and is_integer(names[i])}
        return sorted(numerals, key=numerals.__getitem__) + [i for i in order if i not in numerals]
    order = sorted(positions, key=lambda i: (type(names[i]).__name__, repr(names[i])))
    try:
        return sorted(order, key=name)
    except TypeError:
        return order


def is_integer(text: str) -> bool:
    return _INTEGER.fullmatch(text) is not None


def canonical(names: Sequence[Hashable]) -> tuple[Sequence[Hashable], Ints]:
    """The names in canonical order, and the new position of each."""
    order = canonical_order(names)
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    return compact([names[i] for i in order]), rank


def compact(names: Iterable[Hashable]) -> Sequence[Hashable]:
    """The names as a tuple, or as a range if they are the integers from 0."""
    nodes = tuple(names)
    counting = all(type(node) is int and node == i for i, node in enumerate(nodes))
    return range(len(nodes)) if counting else nodes
