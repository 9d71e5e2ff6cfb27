"""Mirror descent: how a sketched step scales, and how soon each step rule closes the bracket."""

import itertools
import time

import numpy as np
from timing import print_table, timed

import graphcert as gc
from graphcert._support.blas import one_blas_thread
from graphcert.problems.anomalies import planted_anomaly
from graphcert.solvers.mirror_descent.descent import Descent, in_search_order
from graphcert.solvers.mirror_descent.exponential import SketchedExponential
from graphcert.solvers.mirror_descent.matrix import SKETCH_COLUMNS
from graphcert.solvers.rounding import round_masses

STEPS = 40


def planted(kind, n, gamma, size=10):
    anomaly = planted_anomaly(kind, size, n_nodes=n, distribution="poisson", seed=1)
    return gc.SubgraphProblem(anomaly.graph, anomaly.signal, root=anomaly.root, gamma=gamma)


@one_blas_thread
def step_cost(part):
    sketch = SketchedExponential(part.graph.degrees, SKETCH_COLUMNS, np.random.default_rng(0))
    descent = Descent(part, 0.05, sketch, "local", STEPS)
    started = time.perf_counter()
    for _ in range(STEPS):
        descent.step()
    return (time.perf_counter() - started) / STEPS, sketch.products / STEPS


def scaling_rows():
    step_cost(planted("grid", 200, 0.3))
    for kind in ("grid", "geometric"):
        previous = None
        for n in (10**3, 10**4, 10**5):
            part = in_search_order(planted(kind, n, 0.3))
            edges, (seconds, products) = part.graph.n_edges, step_cost(part)
            growth = "" if previous is None else f"{seconds / edges / previous * 10:.1f}×"
            previous = seconds / edges
            yield kind, f"{n:,}", f"{edges:,}", f"{products:.0f}", f"{seconds * 1e3:.1f} ms", growth


def rule_rows():
    for kind, n in itertools.product(("grid", "geometric"), (25, 64)):
        problem, cells = planted(kind, n, 0.5), []
        for step in ("local", "adaptive", "textbook"):
            run = gc.solve(problem, "mirror-descent", tol=0.01, step=step, steps=2000)
            cells.append(f"{run.gap:.1%} after {run.iterations:,} steps, {run.seconds:.2f} s")
        yield f"{kind}, {n} nodes", *cells


def rounding_rows():
    for side in (10, 100, 1000):
        graph = gc.problems.named.grid(side, side)
        problem = gc.SubgraphProblem(graph, np.ones(side**2), root=0, gamma=0.3)
        # Even masses are the worst case: the set grows over the whole graph.
        masses = np.random.default_rng(0).uniform(1, 2, side**2)
        seconds, found = timed(lambda: round_masses(problem, masses), 3)  # noqa: B023
        yield f"{side**2:,}", f"{len(found.nodes):,}", f"{seconds * 1e3:.1f} ms"


if __name__ == "__main__":
    print(f"Sketched mirror descent, mean of the first {STEPS} steps")
    print_table(
        ["Graph", "Nodes", "Edges", "Products", "Step", "Growth for 10× the edges"], scaling_rows()
    )
    print("\nThe SDP's proved gap, asking for 1% with δ chosen by the solver")
    print_table(["Problem", "local", "adaptive", "textbook"], rule_rows())
    print("\nRounding on a grid, with the set's conductance")
    print_table(["Nodes", "In the set", "Time"], rounding_rows())
