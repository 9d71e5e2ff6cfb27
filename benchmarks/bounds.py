"""The closed-form certificates at scale, and how near the low-rank bounds come to the optimum.

python benchmarks/bounds.py [--full]
"""

import sys
from functools import partial

import igraph
import numpy as np
from timing import DATA, peak_bytes, print_table, timed

import graphcert as gc
from graphcert.certificates import certify_clustering, certify_partition
from graphcert.problems import planted_partition
from graphcert.problems.points import Clusters
from graphcert.problems.weights import likelihood_threshold

FULL = "--full" in sys.argv
SIZES = (10**5, 10**6) if FULL else (10**5,)


def ten_clusters(n, inside, outside):
    """A planted graph, given a node's mean number of edges into its own and each other cluster."""
    p, q = inside * 10 / n, outside * 10 / n
    planted = planted_partition([n // 10] * 10, p, q, seed=1)
    return planted.graph, Clusters(np.array(planted.labels)), likelihood_threshold(p, q)


def closed_form_row(name, certify, problem, clusters):
    run = partial(certify, problem, clusters)
    seconds, report = timed(run, repeats=3)
    graph, peak = problem.graph, peak_bytes(run)
    sizes = f"{graph.n_nodes:,}", f"{graph.n_edges:,}"
    memory = f"{peak / 1e6:.0f}", f"{peak / graph.n_edges:.0f}"
    return name, *sizes, report.holds, f"{seconds:.2f}", *memory


def closed_forms():
    for n in SIZES:
        graph, clusters, t = ten_clusters(n, 55, 1.7)
        problem = gc.PartitionProblem(graph, "planted", t)
        yield closed_form_row("Partition", certify_partition, problem, clusters)
        # Program (2) needs stronger clusters, and κ < 1; its noise norm is about 2√degree.
        graph, clusters, t = ten_clusters(n, 85, 1.5)
        scale = 0.9 / (2 * np.sqrt(graph.degrees.mean()))
        problem = gc.ClusteringProblem(graph, scale * (1 - t), scale * t)
        yield closed_form_row("Program (2)", certify_clustering, problem, clusters)


def real_graphs():
    """The longer run's feasible point is below the optimum, so the excesses are upper estimates."""
    gc.solve(gc.PartitionProblem(gc.problems.named.karate()), "low-rank", rounds=1)
    for path in sorted(DATA.glob("communities/*/edges.csv")):
        problem = gc.PartitionProblem(gc.as_graph(path))
        rounds = 4 if FULL or problem.graph.n_nodes < 2000 else 3
        short, long = (gc.solve(problem, "low-rank", rounds=r) for r in (1, rounds))
        cells = [path.parent.name, problem.graph.n_nodes]
        cells.append(f"{short.history[0].lower / problem.total_weight:.4f}")
        for run in (short, long):
            excess = run.upper / long.lower - 1
            cells += [
                f"{run.upper / problem.total_weight:.4f}",
                f"{excess:.2%}",
                f"{run.seconds:.1f}",
            ]
        yield cells


def uncertified():
    for n in SIZES:
        for inside, outside in ((14, 0.7), (40, 3.3)):
            graph = ten_clusters(n, inside, outside)[0]
            peer = igraph.Graph(n, np.column_stack(graph.edges))
            leiden, found = timed(partial(peer.community_leiden, "modularity"))
            problem = gc.PartitionProblem(graph)
            run = gc.solve(problem, "low-rank", warm_start=np.array(found.membership), rounds=1)
            ends = (f"{end / problem.total_weight:.4f}" for end in (run.lower, run.upper))
            yield f"{n:,}", f"{graph.n_edges:,}", *ends, f"{run.seconds:.1f}", f"{leiden:.1f}"


if __name__ == "__main__":
    print_table(
        ["Closed form", "Nodes", "Edges", "Holds", "Seconds", "Peak MB", "Bytes an edge"],
        closed_forms(),
    )
    run_columns = ["above the optimum by at most", "seconds"]
    print_table(
        ["Graph", "Nodes", "Modularity", "One round", *run_columns, "Longer run", *run_columns],
        real_graphs(),
    )
    print_table(
        ["Nodes", "Edges", "Leiden's modularity", "Bound", "Bound, seconds", "Leiden, seconds"],
        uncertified(),
    )
