"""Program (2): the ALM to a proved gap of 10⁻⁴, beside SCS and beside one eigendecomposition.

Each row is timed with the presolve, which often leaves the ALM no step to take, and without it.
Our time includes building the problem from the graph. SCS gets the linear form and eps=1e-5; its
time is CVXPY's `solve` alone, and its answer is not checked.

Arguments: the first seed, and the numbers of the graphs to run, from 0.
"""

import statistics
import sys
from functools import partial

import numpy as np
from timing import peak_bytes, print_table, timed

import graphcert as gc
from graphcert.formulations.nuclear import linear_form
from graphcert.problems import planted_partition, working_weights

# The constants of the solver were tuned on seeds below 10.
FIRST_SEED = int(sys.argv[1]) if sys.argv[1:] else 2000


def instances(sizes, p, q, count):
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        planted = planted_partition(sizes, p, q, shuffle=True, seed=seed)
        yield planted.graph, working_weights(planted.graph, planted.labels, kappa=1.5)


def ours(graph, weights, **options):
    solution = gc.solve(gc.ClusteringProblem(graph, *weights), "alm", tol=1e-4, **options)
    assert solution.status == "optimal", solution.message
    return solution


def scs_seconds(graph, weights):
    model = linear_form(gc.ClusteringProblem(graph, *weights))
    return timed(lambda: model.problem.solve("SCS", eps=1e-5))[0]


def eigh_seconds(graph, weights):
    B = gc.ClusteringProblem(graph, *weights).B
    return timed(lambda: np.linalg.eigh(B), 3 if len(B) <= 1000 else 1)[0]


def rows(sizes, p, q, count, peer):
    cases, n = list(instances(sizes, p, q, count)), sum(sizes)
    other = statistics.geometric_mean(peer(*case) for case in cases)
    name = f"{len(sizes)}×{sizes[0]}, p = {p}, q = {q}"
    # The ALM alone would take many minutes on the largest graph.
    for presolve in (True, False) if n <= 1000 else (True,):
        solves = [partial(ours, *case, presolve=presolve) for case in cases]
        repeats = 3 if n <= 200 or (presolve and n <= 1000) else 1
        time = statistics.geometric_mean(timed(solve, repeats)[0] for solve in solves)
        arrays = peak_bytes(solves[-1]) / (8 * n**2)
        ratio = f"{other / time:.0f}× SCS" if peer is scs_seconds else f"{time / other:.2f} eigh"
        figures = f"{time:.3g} s", f"{other:.3g} s", ratio, f"{arrays:.1f}"
        yield name, count, "yes" if presolve else "no", *figures


if __name__ == "__main__":
    ours(*next(instances([50] * 4, 0.45, 0.15, 1)))
    work = [
        ([50] * 4, 0.7, 0.1, 3, scs_seconds),
        ([50] * 4, 0.45, 0.15, 6, scs_seconds),
        ([200] * 5, 0.35, 0.1, 3, eigh_seconds),
        ([500] * 10, 0.3, 0.05, 1, eigh_seconds),
    ]
    work = [work[int(number)] for number in sys.argv[2:]] or work
    header = ["Work", "Seeds", "Presolve", "Ours", "Peer", "Ratio", "Peak n×n arrays"]
    print_table(header, (row for case in work for row in rows(*case)))
