"""The canonical order of node names, and how messages list and count things."""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from graphcert.problems.arrays import Ints

_INTEGER = re.compile(r"-?[0-9]{1,30}")


def canonical_order(names: Sequence[Any]) -> list[int]:
    """The positions that sort the names, with "2" before "10" and integer text before words."""
    positions, name = range(len(names)), names.__getitem__
    types = set(map(type, names))
    if types <= {int}:
        return sorted(positions, key=name)
    if types == {str}:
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


def listed(items: Collection[Any], most: int = 5) -> str:
    """The first few items, quoted, and how many more there are."""
    shown = ", ".join(map(quoted, islice(items, most)))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def quoted(item: Any) -> str:
    """An item as a message shows it, cut short if it is long."""
    text = repr(item.item() if isinstance(item, np.generic) else item)
    return text if len(text) <= 80 else f"{text[:77]}..."


def counted(number: int, noun: str) -> str:
    """For example "1 edge" or "1,200 edges"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
