"""How messages list, quote, count and tabulate things."""

from collections.abc import Collection, Sequence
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
    parts = []
    if group_sizes:
        groups = counted(len(group_sizes), "group")
        parts.append(f"{counted(sum(group_sizes), 'node')} must link in {groups}")
    if n_apart:
        parts.append(f"{counted(n_apart, 'pair')} cannot link")
    return "; ".join(parts)


def counted(number: int, noun: str) -> str:
    """For example "1 edge" or "1,200 edges"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def text_table(rows: Sequence[Sequence[str]]) -> str:
    """Rows under a header, in columns. Those in which no cell is a word are set to the right."""
    aligned = []
    for column in zip(*rows, strict=True):
        numbers = not any(cell[:1].isalpha() for cell in column[1:])
        width = max(map(len, column))
        aligned.append([cell.rjust(width) if numbers else cell.ljust(width) for cell in column])
    return "\n".join("  ".join(row).rstrip() for row in zip(*aligned, strict=True))
