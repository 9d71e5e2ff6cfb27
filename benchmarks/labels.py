"""The search for labels: its speed beside NetworKit's ParallelLeiden, and the values it reaches.

    python benchmarks/labels.py [speed] [planted] [best] [signed] [million]

Each library gets the graph in its own form, already built. NetworKit, of the dependency group
`benchmarks`, runs on one core and on all, and the faster counts.

The annealing was tuned on `TUNING` and on every second signed instance, from the first.
"""

import csv
import os
import statistics
import sys
import time
from functools import partial
from unittest import mock

import families
import igraph
import numpy as np
from timing import DATA, print_table, timed

import graphcert as gc
from graphcert.problems.planted import planted_partition
from graphcert.solvers.leiden import Evolution, Objective
from graphcert.workflows.clustering import bounding

TUNING = ("power", "mesh_4elt", "astro_ph")
LARGE = ("power", "wiki_vote", "pgp", "mesh_4elt", "astro_ph")
SIMULATED = {"dense": 10**4, "hubs": 10**4, "weighted": 10**4}
SIMULATED |= {"grid": 10**5, "geometric": 10**5, "lfr": 10**5}


def known(folder, file):
    with (DATA / folder / file).open() as lines:
        return list(csv.DictReader(lines))


def real(folder, name):
    """The graph with numbers for names, as NetworKit has it."""
    return gc.as_graph(gc.read_graph(DATA / folder / f"{name}.csv.gz").adjacency)


def simulated(family, n):
    return getattr(families, family)(n, np.random.default_rng(2))


def as_networkit(graph):
    import networkit

    ends = tuple(end.astype(np.uint64) for end in graph.edges)
    return networkit.GraphFromCoo((graph.weights.copy(), ends), graph.n_nodes, graph.is_weighted)


def parallel_leiden(network, threads, iterations=3):
    import networkit

    networkit.setNumberOfThreads(threads)
    return networkit.community.ParallelLeiden(network, iterations=iterations).run().getPartition()


def side_by_side(graph, ours, runs):
    """Seconds and modularity: ours, NetworKit's default, and NetworKit's with one iteration."""
    network, problem, cores = as_networkit(graph), gc.PartitionProblem(graph), os.cpu_count()
    contenders = [ours] + [
        lambda _, settings=settings: parallel_leiden(network, *settings)
        for settings in [(cores, 3), (cores, 1), (1, 3), (1, 1)][: 5 if runs > 3 else 2]
    ]
    figures = []
    for contender in contenders:
        seconds, results = zip(*(timed(partial(contender, s)) for s in range(runs)), strict=True)
        labels = [r.clusters.labels if contender is ours else r.getVector() for r in results]
        values = [problem.objective(np.asarray(z)) / problem.total_weight for z in labels]
        figures.append((statistics.median(seconds), statistics.mean(values)))
    return figures[0], min(figures[1::2]), min(figures[2::2])


def speed_rows():
    graphs = {
        row["name"]: real("modularity", row["name"]) for row in known("modularity", "best.csv")
    }
    graphs |= {family: simulated(family, n) for family, n in SIMULATED.items()}
    for name, graph in graphs.items():
        runs = 25 if graph.n_edges < 20_000 else 11 if graph.n_edges < 150_000 else 3
        quick = partial(gc.cluster, graph, bound=False)
        ours, theirs, once = side_by_side(graph, lambda s, f=quick: f(resolution=1, seed=s), runs)
        choosing = timed(quick, runs // 2)[0]
        yield [
            name,
            f"{graph.n_edges:,}",
            f"{1e3 * ours[0]:.3g}",
            f"{ours[1]:.4f}",
            *(f"{t / ours[0]:.1f}× | {q - ours[1]:+.4f}" for t, q in (theirs, once)),
            f"{1e3 * choosing:.3g}",
        ]


def planted_rows():
    for shape, shares in ("equal", np.ones(10)), ("unequal", np.linspace(0.8, 1.4, 10)):
        sizes = np.round(10**5 * shares / shares.sum()).astype(int).tolist()
        graph = planted_partition(sizes, 500e-5, 22e-5, shuffle=True, seed=2).graph
        ours, theirs, _ = side_by_side(graph, lambda s, g=graph: gc.cluster(g, seed=s), 3)
        status = gc.cluster(graph).status
        yield [shape, status, f"{ours[0]:.2f}", f"{theirs[0]:.2f}", f"{theirs[0] / ours[0]:.1f}×"]


def default_labels(graph, **options):
    """The default's search without its bound, and the CPU time that it took."""
    with mock.patch.object(bounding, "bound"):
        started = time.process_time()
        # Before branch and cut, the search of a small graph would be cut short.
        return gc.cluster(graph, program="psd", **options), time.process_time() - started


def as_igraph(graph):
    return igraph.Graph(graph.n_nodes, np.column_stack(graph.edges))


def best_rows():
    for row in known("modularity", "best.csv"):
        graph, name = real("modularity", row["name"]), row["name"]
        results = [default_labels(graph, resolution=1, seed=seed) for seed in range(3)]
        values, network = [result.modularity for result, _ in results], as_igraph(graph)
        leiden = (network.community_leiden("modularity", n_iterations=-1) for _ in range(10))
        figures = [float(row["modularity"]), min(values), max(values)]
        figures.append(max(run.modularity for run in leiden))
        if name in LARGE:
            problem, labels = results[0][0].problem, results[0][0].clusters.labels
            evolution = Evolution.of(Objective.of(problem), labels, seed=3)
            evolution.advance(5.0)
            figures.append(evolution.best.value(problem.penalty) / problem.total_weight)
        seconds = statistics.mean(seconds for _, seconds in results)
        yield [name + "*" * (name in TUNING), f"{seconds:.2f}", *(f"{q:.6f}" for q in figures)]


def signed_rows():
    instances = known("signed", "values.csv")
    for part, rows in ("tuning", instances[::2]), ("held out", instances[1::2]):
        missed, seconds = [], []
        for row in rows:
            graph = real("signed", row["name"])
            for seed in range(2):
                taken, result = timed(partial(gc.cluster, graph, bound=False, seed=seed))
                seconds.append(taken)
                # The library counts each pair once.
                missed += [row["name"]] * (result.value < 2 * int(row["value"]))
        times = (f"{figure(seconds):.3f}" for figure in (statistics.median, max))
        yield [part, len(rows), len(seconds) - len(missed), *times, " ".join(missed)]


def million_rows(names=("grid", "geometric", "lfr")):
    for family in names:
        graph = simulated(family, 10**6)
        ours, network = default_labels(graph)[1], as_igraph(graph)
        started = time.process_time()
        network.community_leiden("modularity")
        theirs = time.process_time() - started
        yield [family, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.1f}×"]


TABLES = {
    "speed": (
        speed_rows,
        "Graph|Edges|ms|Modularity|NetworKit|Its gain|One iteration|Its gain|Choosing, ms",
    ),
    "planted": (planted_rows, "Sizes|Status|Seconds|NetworKit|Ratio"),
    "best": (
        best_rows,
        "Graph|CPU seconds|Best known|Worst of 3|Best of 3|Ten Leiden runs|5 s more",
    ),
    "signed": (signed_rows, "Instances|Number|Runs that hit|Median seconds|Most|Missed"),
    "million": (million_rows, "Graph|CPU seconds|igraph|Ratio"),
}

if __name__ == "__main__":
    # Compiles, or loads, the kernels.
    default_labels(simulated("weighted", 200))
    gc.cluster(planted_partition([1000] * 3, 0.05, 0.005).graph)
    for table in sys.argv[1:] or TABLES:
        print_table(TABLES[table][1].split("|"), TABLES[table][0]())
