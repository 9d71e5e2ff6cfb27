"""How messages list, quote and count things."""

from collections.abc import Collection
from itertools import islice
from typing import Any

import numpy as np


def listed(items: Collection[Any], most: int = 5) -> str:
    """The first few items, quoted, and how many more there are."""
    shown = ", ".join(map(quoted, islice(items, most)))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def quoted(item: Any) -> str:
    """An item as a message shows it, cut short if it is long."""
    text = repr(item.item() if isinstance(item, np.generic) else item)
    return text if len(text) <= 80 else f"{text[:77]}..."


def constraints_in_words(group_sizes: Collection[int], n_apart: int) -> str:
    """For example "5 nodes must link in 2 groups; 1 pair cannot link"."""
    groups = counted(len(group_sizes), "group")
    must = [f"{counted(sum(group_sizes), 'node')} must link in {groups}"] if group_sizes else []
    return "; ".join(must + [f"{counted(n_apart, 'pair')} cannot link"] * bool(n_apart))


def counted(number: int, noun: str) -> str:
    """For example "1 edge" or "1,200 edges"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
