"""Monte Carlo p-values: a cluster's statistic is ranked among the replicates' values of T.

No cluster's statistic is above that of the first. Under the classical null hypothesis the data and
the replicates are exchangeable, so the chance that any classical p-value is at most α is at most α.
"""

from functools import partial

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.deadline import Deadline
from graphcert._support.interrupts import finished
from graphcert._support.parallel import CountCallback, run_seeded
from graphcert.scan_statistic.statistic import BATCH, Statistic, either

# Node values per job: enough to outweigh the cost of dispatch, few enough to stop promptly.
JOB_VALUES = 2**15
# Equal statistics may be summed in different orders, in single precision; they must still tie.
TIE = 1e-5


def null_statistics(
    sides: list[Statistic],
    count: int,
    *,
    seed: int,
    workers: int | None,
    deadline: Deadline,
    callback: CountCallback | None,
) -> Floats:
    """T for each of `count` replicates, or for the first of them if the run is stopped."""
    step = BATCH * min(max(JOB_VALUES // (BATCH * len(sides[0].model.observed)), 1), 8)
    seconds = deadline.seconds_left

    def report(jobs: int, _: int) -> None:
        if callback:
            callback(min(jobs * step, count), count)
        # On a large graph one job is a good part of a time limit, so the next one must fit.
        if deadline.seconds_left < (seconds - deadline.seconds_left) / jobs:
            raise StopIteration

    run = partial(
        run_seeded,
        partial(_replicate, sides),
        [min(step, count - first) for first in range(0, count, step)],
        seed=seed,
        workers=workers,
        threads=True,
        deadline=deadline,
        callback=report,
    )
    return finished(run, lambda batches: np.concatenate([np.empty(0), *batches]))


def _replicate(sides: list[Statistic], count: int, generator: np.random.Generator) -> Floats:
    maps = sides[0].model.replicates(count, generator)
    return either([side.values(maps) for side in sides])


def p_value(value: float, null: Floats) -> float | None:
    """(1 + #{T_b ≥ T})/(B + 1), or None without replicates."""
    if not len(null):
        return None
    return (1 + int(np.count_nonzero(null >= value - TIE * max(abs(value), 1)))) / (len(null) + 1)
