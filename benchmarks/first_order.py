"""The solver "mirror-descent" to a proved 1%, by CPU time, building the problem included.

Arguments: the first seed, and the numbers of nodes. With FORMS=dense, say, only that column is run.
"""

import os
import sys
import time

import numpy as np
from families import hubs
from scipy import sparse
from timing import print_table

import graphcert as gc
from graphcert.problems import named, planted_anomaly

# The solver's constants were tuned on seeds below 10.
SEED = int(sys.argv[1]) if sys.argv[1:] else 1000
SIZES = [int(n) for n in sys.argv[2:]] or [10**3, 10**4, 10**5]
GAMMAS = (0.05, 0.15, 0.5)
FORMS = os.environ.get("FORMS", "signal sparse scattered factors regions dense").split()
# The caller's dense C and the problem's copy of it then take 6.4 GB.
MOST_DENSE = 20_000


def anomaly(kind, n, seed):
    given = {"path": named.path, "hubs": lambda n: hubs(n, np.random.default_rng(seed))}
    graph = {"graph": given[kind](n)} if kind in given else {"graph": kind, "n_nodes": n}
    distribution = ("poisson", "gaussian")[seed % 2]
    return planted_anomaly(size=10, strength=3, distribution=distribution, seed=seed, **graph)


def objective(form, planted, rng):
    """The argument of `SubgraphProblem` that gives C in this form."""
    x, A = planted.signal, planted.graph.adjacency
    if form == "sparse":
        X = sparse.diags_array(x, dtype=float)
        return {"C": X @ (A + sparse.eye_array(len(x))) @ X}
    if form == "scattered":
        # Ten entries a row at random places, which have nothing to do with the graph or the signal.
        C = sparse.random_array(A.shape, density=5 / len(x), rng=rng)
        return {"C": C + C.T}
    if form == "regions":
        # Twenty factors, each on its own range of nodes, so that C's top eigenvalues nearly tie.
        return {"factors": x[:, None] * (np.arange(len(x))[:, None] * 20 // len(x) == range(20))}
    if form == "factors":
        return {"factors": x[:, None] * rng.exponential(size=(len(x), 5))}
    if form == "dense":
        features, C = rng.random(len(x)).astype(np.float32), np.empty((len(x), len(x)))
        for i, feature in enumerate(features):
            C[i] = np.exp(-10 * np.abs(feature - features)) * (x[i] * x)
        return {"C": C}
    return {"signal": x}


def row(kind, n):
    cells = []
    for form in FORMS:
        seconds = []
        for seed, gamma in enumerate(GAMMAS, start=SEED):
            if form == "dense" and (n > MOST_DENSE or (n > 1000 and gamma > GAMMAS[0])):
                continue
            planted = anomaly(kind, n, seed)
            data = objective(form, planted, np.random.default_rng(seed))
            started = time.process_time()
            problem = gc.SubgraphProblem(planted.graph, root=planted.root, gamma=gamma, **data)
            solution = gc.solve(problem, "mirror-descent", tol=0.01)
            missed = "" if solution.status == "optimal" else f" (gap {solution.gap:.1%})"
            seconds.append(f"{time.process_time() - started:.2g}{missed}")
            del data, problem, solution
        cells.append(", ".join(seconds))
    return kind, f"{n:,}", *cells


if __name__ == "__main__":
    row("path", 100)
    print(f"Seconds at γ = {GAMMAS}")
    kinds = ("grid", "geometric", "path", "hubs")
    header = ["Graph", "Nodes", *map(str.capitalize, FORMS)]
    print_table(header, (row(kind, n) for n in SIZES for kind in kinds))
