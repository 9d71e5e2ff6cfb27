"""A quick refusal of work that cannot fit in memory."""

import sys
from contextlib import suppress
from pathlib import Path

from graphcert.problems.errors import TooLargeError
from graphcert.problems.names import counted

# Asking the system costs more than solving a small problem.
ALWAYS_AVAILABLE = 2**27

# Positions in a graph's arrays are 32-bit integers, and each edge is stored twice.
MAX_NODES, MAX_EDGES = 10**8, 10**9
# A name, its entries in a result's dict and lists, and a few vectors.
_BYTES_PER_NODE = 400
# Both directions as 64-bit keys while they are sorted, then as an index and a weight.
_BYTES_PER_EDGE = 48

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """The bytes that this process can still take, under a container's cap or `ulimit` too."""
    import psutil

    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            room.append(int(Path(file).read_text()) - used.rss)
    if sys.platform == "linux":
        import resource

        for kind, size in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data)):
            cap = resource.getrlimit(kind)[0]
            if cap != resource.RLIM_INFINITY:
                room.append(cap - size)
    return max(int(min(room)), 0)


def require_memory(size: float, task: str, advice: str) -> None:
    """Refuse `task` unless `size` more bytes are free; `advice` says what to do instead."""
    if size <= ALWAYS_AVAILABLE:
        return
    available = available_memory()
    if size > available:
        raise TooLargeError(
            f"{task} needs about {size / 2**30:,.1f} GiB of memory, "
            f"and {available / 2**30:,.1f} GiB is free. {advice}"
        )


def require_graph_size(n_nodes: int, n_edges: int) -> None:
    """Refuse a graph past the limits, before anything of its size is made."""
    graph = f"A graph of {counted(n_nodes, 'node')} and {counted(n_edges, 'edge')}"
    if n_nodes > MAX_NODES or n_edges > MAX_EDGES:
        raise TooLargeError(
            f"{graph} is past the limits of {MAX_NODES:,} nodes and {MAX_EDGES:,} edges."
        )
    size = _BYTES_PER_NODE * n_nodes + _BYTES_PER_EDGE * n_edges
    require_memory(size, graph, "Check that the size is meant, or take a part of the graph.")
