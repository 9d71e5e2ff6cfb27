"""Progress bars on standard error. They show only on a terminal, and vanish when done."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from graphcert.problems.solution import Progress


@contextmanager
def gap_bar(title: str, tol: float = 1e-6) -> Iterator[Callable[[Progress], None]]:
    """A solver's callback that shows the proved gap. The bar fills by digits, from 1 to `tol`."""
    with _bar(title) as update:

        def show(progress: Progress) -> None:
            met = progress.gap <= tol or not 0 < tol < 1
            share = 1.0 if met else math.log(min(progress.gap, 1.0), tol)
            figures = f"gap {progress.gap:.1e}  [{progress.lower:.7g}, {progress.upper:.7g}]"
            update(completed=share, total=1.0, figures=figures)

        yield show


@contextmanager
def count_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """A callback for counted work, called with the number done and the total."""
    with _bar(title) as update:
        yield lambda done, total: update(completed=done, total=total, figures=f"{done:,}/{total:,}")


@contextmanager
def _bar(title: str) -> Iterator[Callable[..., Any]]:
    if not sys.stderr.isatty():
        yield lambda **_: None
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TextColumn("{task.fields[figures]}", markup=False),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(title, total=None, figures="")
        yield lambda **state: bar.update(task, **state)
