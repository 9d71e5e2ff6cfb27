"""`cluster(program="nuclear")` on large planted graphs, and on small ones of high rank.

Name the tables to run as arguments: clear, million, weak, high-rank, pairs, command, limits. The
last two are in wall time, and the others in CPU time.
"""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import starmap
from pathlib import Path

import numpy as np
import polars as pl
from families import FAMILIES
from sklearn.metrics import adjusted_rand_score
from timing import peak_bytes, print_table, timed

import graphcert as gc
from graphcert.problems import planted_partition

# The constants were tuned on seeds below 10.
SEED = 2000
# Clusters, their size, and a node's mean number of edges inside and outside its cluster.
PLANTED = {
    "clear": [(10, 10**4, 70, 10), (200, 500, 40, 8), (10, 10**4, 50, 20), (30, 3000, 36, 12)],
    "million": [(100, 10**4, 45, 5)],
    "weak": [
        (5, 4000, 25, 15),
        (3, 6667, 16, 10),
        (8, 2500, 30, 50),
        (4, 5000, 8, 6),
        (4, 5000, 6, 4.5),
    ],
}


def cpu_timed(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def sampled(count, size, inside, outside, **options):
    q = outside / (size * (count - 1))
    return planted_partition([size] * count, inside / size, q, shuffle=True, seed=SEED, **options)


def planted_row(count, size, inside, outside, *, beside_default):
    planted = sampled(count, size, inside, outside)
    result, seconds = cpu_timed(gc.cluster, planted.graph, program="nuclear")
    if beside_default:
        default, other = cpu_timed(gc.cluster, planted.graph)
        last = f"{default.status}, {other:.2g} s"
    else:
        again = {"warm_start": result.clusters, "max_iterations": 15}
        last = f"{peak_bytes(lambda: gc.solve(result.problem, **again)) / 1e6:.0f} MB"
    agreement = adjusted_rand_score(planted.labels, result.clusters.labels)
    gaps = f"{result.solution.gap:.1%}", f"{result.gap:.1%}"
    name = f"{count}×{size:,}", f"{inside} + {outside}"
    proved = "best clustering" if result.solution.problem.kind != "clustering" else "optimum"
    status = f"certified, {proved}" if result.certified else result.status
    return *name, status, f"{agreement:.2f}", *gaps, f"{seconds:.2g} s", last


def high_rank_row(name):
    graph = FAMILIES[name](600, np.random.default_rng(SEED))
    result, seconds = cpu_timed(gc.cluster, graph, program="nuclear")
    return name, f"{result.solution.gap:.1%}", f"{seconds:.2g} s"


def pair_rows():
    """Four clusters with p = .7 and q = .1, of which some pairs are hidden."""
    rng = np.random.default_rng(SEED)
    for size in (60, 250):
        planted, n = sampled(4, size, 0.7 * size, 0.3 * size), 4 * size
        activity, batch = rng.uniform(0.2, 1, n), rng.integers(3, size=n)
        for name, chance in {
            "60%, at random": 0.6,
            "25%, at random": 0.25,
            "4 to 100%, by the nodes' activity": np.outer(activity, activity),
            "All in each of three batches, and 10% between": np.where(
                batch[:, None] == batch, 1, 0.1
            ),
        }.items():
            mask = np.triu(rng.random((n, n)) < chance, 1)
            mask |= mask.T
            seen = gc.as_graph(planted.graph.adjacency.toarray() * mask)
            result, seconds = cpu_timed(gc.cluster, seen, program="nuclear", pair_weights=mask)
            both = result, gc.cluster(seen, program="nuclear")
            scores = (f"{adjusted_rand_score(planted.labels, r.clusters.labels):.2f}" for r in both)
            yield n, name, result.status, f"{result.gap:.2%}", f"{seconds:.2g} s", *scores


def command_rows():
    """The whole command, with Python's start and the reading of the file."""

    def run(graph, *words):
        with tempfile.TemporaryDirectory() as folder:
            edges, nodes = Path(folder, "edges.csv"), Path(folder, "nodes.csv")
            pl.DataFrame(dict(zip(("source", "target"), graph.edges, strict=True))).write_csv(edges)
            files = [edges]
            if words[0] == "subgraph":
                pl.DataFrame({"node": range(graph.n_nodes), "x": grid.signal}).write_csv(nodes)
                files.append(nodes)
            command = [sys.executable, "-m", "graphcert", words[0], *files, *words[1:], "--json"]
            seconds, done = timed(lambda: subprocess.run(command, check=True, capture_output=True))
        return json.loads(done.stdout)["status"], f"{seconds:.1f} s"

    nuclear = "cluster", "--program", "nuclear"
    clear = sampled(10, 10**4, 50, 20).graph
    yield "10×10,000, degree 50 + 20, default program", *run(clear, "cluster")
    yield "The same, program (2)", *run(clear, *nuclear)
    yield "8×2,500, degree 30 + 50", *run(sampled(8, 2500, 30, 50).graph, *nuclear)
    yield "Path of 600 nodes", *run(gc.problems.named.path(600), *nuclear)
    grid = gc.problems.planted_anomaly("grid", 10, n_nodes=10**5, strength=3, seed=SEED)
    options = f"--root {grid.root} --gamma 0.05 --value x --solver mirror-descent --tol 0.01"
    yield "Mirror descent, grid of 10⁵ nodes", *run(grid.graph, "subgraph", *options.split())


def limit_rows():
    def nuclear(*model):
        return partial(gc.cluster, sampled(*model).graph, program="nuclear")

    def descent(kind, n, method):
        planted = gc.problems.planted_anomaly(kind, 10, n_nodes=n, strength=3, seed=SEED)
        problem = gc.SubgraphProblem(planted.graph, planted.signal, root=planted.root, gamma=0.05)
        return partial(gc.solve, problem, "mirror-descent", method=method, tol=1e-3)

    for name, run, limits in [
        ("Program (2), 4×500, degree 6 + 4.5", nuclear(4, 500, 6, 4.5), (0.5, 2, 4)),
        ("Program (2), 4×5,000, degree 6 + 4.5", nuclear(4, 5000, 6, 4.5), (0.3, 0.6, 1.5)),
        ("Program (2), 8×2,500, degree 30 + 50", nuclear(8, 2500, 30, 50), (0.5, 1, 3)),
        ("Program (2), 4×50,000, degree 7 + 5", nuclear(4, 50_000, 7, 5), (3, 6)),
        ("Program (2), 10×10,000, degree 50 + 20", nuclear(10, 10**4, 50, 20), (0.6, 0.9, 2)),
        ("Steps on the factors, grid of 10⁵", descent("grid", 10**5, "factors"), (0.5, 1.5)),
        ("Steps on the matrix, grid of 10⁴", descent("grid", 10**4, "matrix"), (0.5, 1, 3)),
        ("The same, geometric, 10⁵", descent("geometric", 10**5, "matrix"), (2, 5)),
        ("The same, grid of 10⁵", descent("grid", 10**5, "matrix"), (2, 5, 10)),
    ]:
        run(time_limit=0.3)
        taken = (timed(partial(run, time_limit=limit))[0] for limit in limits)
        yield name, ", ".join(map(str, limits)), ", ".join(f"{seconds:.2f}" for seconds in taken)


def tables():
    planted = ["Clusters", "Degree", "Status", "ARI", "Program's gap", "Labels' gap", "Time"]
    for name, cases in PLANTED.items():
        last, clear = ("Solver's memory", False) if name == "weak" else ("Default program", True)
        yield name, [*planted, last], starmap(partial(planted_row, beside_default=clear), cases)
    yield "high-rank", ["Graph", "Gap", "Time"], map(high_rank_row, ("path", "weak", "hubs"))
    header = ["Nodes", "Observed", "Status", "Gap", "Time", "ARI", "ARI without the mask"]
    yield "pairs", header, pair_rows()
    yield "command", ["Work", "Status", "Time"], command_rows()
    yield "limits", ["Work", "Limits", "Seconds taken"], limit_rows()


if __name__ == "__main__":
    for program in ("auto", "nuclear"):
        gc.cluster(planted_partition([1000] * 3, 0.05, 0.002).graph, program=program)
    for graph in (gc.problems.named.karate(), gc.problems.named.path(80)):
        gc.cluster(graph, program="nuclear")
    for name, header, rows in tables():
        if name in sys.argv[1:] or not sys.argv[1:]:
            print_table(header, rows)
