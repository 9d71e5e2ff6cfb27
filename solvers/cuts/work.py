"""The work of the steps of branch and cut, in the unit of a `Budget`."""

from graphcert._support.memory import memory_capacity
from graphcert.certificates.cuts.parts import ARRAYS, MAX_PART_NODES
from graphcert.certificates.cuts.reductions import reduced
from graphcert.problems.best_partition import BestPartitionProblem

LEAST_CHECKS = 4


def step_work(n: int, width: int, entries: int, deep: bool) -> float:
    """One step of the ALM on n nodes with so many entries in its cuts, separation included."""
    separation = n * (2e-6 + 2e-9 * n) * (2 if deep else 1)
    products = n * n * (2e-9 + 3.5e-11 * width) + 7e-8 * width**2
    # The pairs of a small problem stay in the cache.
    return 8e-5 + separation + products + min(3e-9 + 4e-11 * n, 2e-8) * entries


def check_work(n: int) -> float:
    """One dual point and its check."""
    return 5e-4 + 5e-8 * n * n + 1e-10 * n**3


def affordable_checks(problem: BestPartitionProblem, work: float) -> float:
    """How many checks of the largest part so much work pays for, or 0 if it gives no useful bound.

    A useful bound takes `LEAST_CHECKS` checks of every part.
    """
    sizes = reduced(problem).part_sizes
    memory = 8 * ARRAYS * float(sizes @ sizes.astype(float))
    if sizes.max() > MAX_PART_NODES or memory > max(memory_capacity() / 2, 2**27):
        return 0
    # The smallest runs are over so soon that no time limit is too short for them.
    work, all_parts = max(work, 0.1), sum(map(check_work, sizes[sizes > 1].tolist()))
    return work / check_work(int(sizes.max())) if LEAST_CHECKS * all_parts <= work else 0
