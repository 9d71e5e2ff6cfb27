"""A quick refusal of work that cannot fit in memory."""

from graphcert.problems.errors import TooLargeError

# Asking the system costs more than solving a small problem.
ALWAYS_AVAILABLE = 2**27


def require_memory(size: float, task: str, advice: str) -> None:
    """Refuse `task` unless `size` more bytes are free; `advice` says what to do instead."""
    if size <= ALWAYS_AVAILABLE:
        return
    import psutil

    available = psutil.virtual_memory().available
    if size > available:
        raise TooLargeError(
            f"{task} needs about {size / 2**30:,.1f} GiB of memory, "
            f"and {available / 2**30:,.1f} GiB is free. {advice}"
        )
