"""`gc.cluster` beside igraph's Leiden and regularised spectral clustering.

    python benchmarks/communities.py [--full]

Leiden maximises modularity with its default two iterations. Spectral clustering is told the number
of groups. Each library gets the graph in its own form, already built, except that the large planted
graphs reach `gc.cluster` as a SciPy matrix. AMI is on the largest component. --full adds 10⁶ nodes.
"""

import random
import statistics
import sys

import igraph
import networkx as nx
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score
from timing import DATA, peak_bytes, print_table, timed

import graphcert as gc
from graphcert.problems.planted import planted_partition

REAL = "football polbooks polblogs dolphins email-eu-core primary-school cora caltech"
SEEDS = range(5)
UNKNOWN = {"caltech": "0"}


def largest_component(graph, truth):
    component = connected_components(graph.adjacency)[1]
    kept = np.flatnonzero(component == np.bincount(component).argmax())
    return gc.as_graph(graph.subgraph(kept).adjacency), np.asarray(truth)[kept]


def real_graph(name):
    """The largest component, and its known groups with −1 for a node whose group is unknown."""
    graph = gc.read_graph(DATA / "communities" / name / "edges.csv")
    known = gc.read_table(DATA / "communities" / name / "labels.csv").labels()
    groups = np.array([known[node] for node in graph.nodes])
    codes = np.unique(groups, return_inverse=True)[1]
    return largest_component(graph, np.where(groups == UNKNOWN.get(name), -1, codes))


def lfr(n, mixing, seed):
    network = nx.LFR_benchmark_graph(
        n, 2.5, 1.5, mixing, 16, max_degree=60, min_community=25, max_community=120, seed=seed
    )
    truth = [min(network.nodes[i]["community"]) for i in range(n)]
    return largest_component(gc.Graph.from_edges(n, *np.array(network.edges).T), truth)


def degree_corrected(n, k, degree, mixing, seed):
    """Groups of unequal sizes, Pareto degrees, and a share `mixing` of edges placed at random."""
    generator = np.random.default_rng(seed)
    shares = np.arange(1, k + 1) ** -0.5
    truth = np.sort(generator.choice(k, n, p=shares / shares.sum()))
    reach = np.cumsum(np.minimum(generator.pareto(2, n) + 1, 30))
    limits = np.append(0, reach[np.cumsum(np.bincount(truth)) - 1])
    first, second, kind = generator.random((3, n * degree // 2))
    sources = np.searchsorted(reach, first * reach[-1])
    low, high = limits[truth[sources]], limits[truth[sources] + 1]
    spots = np.where(kind < mixing, second * reach[-1], low + second * (high - low))
    targets = np.searchsorted(reach, spots)
    return largest_component(gc.Graph.from_edges(n, sources, targets), truth)


def as_igraph(graph):
    return igraph.Graph(graph.n_nodes, np.column_stack(graph.edges))


def leiden(network):
    return network.community_leiden(objective_function="modularity").membership


def spectral(graph, k):
    """Qin and Rohe (2013): k-means on the normalised leading eigenvectors, τ the mean degree."""
    scale = sparse.diags_array((graph.degrees + graph.degrees.mean()) ** -0.5)
    start = np.random.default_rng(0).standard_normal(graph.n_nodes)
    vectors = eigsh(scale @ graph.adjacency @ scale, k, which="LA", v0=start)[1]
    rows = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return KMeans(k, n_init=10, random_state=0).fit_predict(rows)


def ami(truth, labels):
    return adjusted_mutual_info_score(truth[truth >= 0], np.asarray(labels)[truth >= 0])


def quick(graph, seed=0):
    return gc.cluster(graph, bound=False, seed=seed).clusters.labels


def accuracy_rows(graphs):
    """AMI of the default, then means over seeds for the rest, and the times of labels alone."""
    scores = []
    for name, (graph, truth) in graphs:
        network = as_igraph(graph)
        # The bound is cut short here, and timed in a table of its own.
        result = gc.cluster(graph, callback=stop)
        row = [
            ami(truth, result.clusters.labels),
            statistics.mean(ami(truth, quick(graph, seed)) for seed in SEEDS),
            statistics.mean(ami(truth, leiden(network)) for _ in SEEDS),
            ami(truth, spectral(graph, len(set(truth[truth >= 0])))),
        ]
        scores.append(row)
        ours = timed(lambda graph=graph: gc.cluster(graph, bound=False), 15)[0]
        theirs = timed(lambda network=network: leiden(network), 15)[0]
        times = [f"{1e3 * ours:.2f}", f"{1e3 * theirs:.2f}", f"{theirs / ours:.2f}"]
        yield [name, result.n_clusters, *(f"{score:.3f}" for score in row), *times]
    yield ["mean", "", *(f"{score:.3f}" for score in np.mean(scores, axis=0)), "", "", ""]


def stop(progress):
    raise StopIteration


def proof_rows():
    """The whole of each file, with every default."""
    for name in REAL.split():
        path = DATA / "communities" / name / "edges.csv"
        seconds, result = timed(lambda path=path: gc.cluster(path))
        figures = [result.status, f"{100 * result.gap:.2f}%", f"{seconds:.2f}"]
        yield [name, result.n_clusters, result.objective, *figures]


def planted_rows(sizes):
    for n in sizes:
        for shape, shares in ("equal", np.ones(10)), ("unequal", np.linspace(0.8, 1.4, 10)):
            counts = np.round(n * shares / shares.sum()).astype(int).tolist()
            planted = planted_partition(counts, 500 / n, 22 / n, seed=1)
            matrix, network = planted.graph.adjacency.copy(), as_igraph(planted.graph)
            repeats = 3 if n <= 10**5 else 1
            theirs = timed(lambda network=network: leiden(network), repeats)[0]
            del network
            ours, result = timed(lambda matrix=matrix: gc.cluster(matrix), repeats)
            alone = timed(lambda matrix=matrix: quick(matrix), repeats)[0]
            memory = peak_bytes(lambda matrix=matrix: gc.cluster(matrix)) / planted.graph.n_edges
            exact = len(set(zip(planted.labels, result.clusters.labels, strict=True))) == 10
            yield [
                f"{n:,} nodes, {planted.graph.n_edges:,} edges, {shape} sizes",
                "yes" if exact and result.n_clusters == 10 else "no",
                result.status,
                *(f"{figure:.2f}" for figure in (ours, alone, theirs, theirs / ours)),
                f"{memory:.0f}",
            ]
            if n > 10**5:
                break


def random_models():
    for n, mixing in (1000, 0.2), (1000, 0.35), (1000, 0.5), (5000, 0.4):
        yield f"LFR, n = {n}, μ = {mixing}", lfr(n, mixing, seed=7)
    for n, k, degree, mixing in (
        (2000, 2, 10, 0.4),
        (2000, 6, 12, 0.45),
        (3000, 20, 14, 0.5),
        (4000, 60, 12, 0.4),
    ):
        name = f"degree-corrected, n = {n}, k = {k}, degree {degree}"
        yield name, degree_corrected(n, k, degree, mixing, seed=7)


def main():
    random.seed(0)
    gc.cluster(planted_partition([1000] * 3, 0.05, 0.005).graph)  # Compiles, or loads, the kernels.
    header = ["Graph", "Clusters", "AMI", "bound=False", "Leiden", "Spectral, told k"]
    header += ["bound=False, ms", "Leiden, ms", "Speed-up"]
    if (DATA / "communities").is_dir():
        print_table(header, accuracy_rows((name, real_graph(name)) for name in REAL.split()))
        print_table(["File", "Clusters", "Objective", "Status", "Gap", "Seconds"], proof_rows())
    print_table(header, accuracy_rows(random_models()))
    print_table(
        [
            "Planted",
            "Exact",
            "Status",
            "Seconds",
            "bound=False",
            "Leiden",
            "Speed-up",
            "Bytes/edge",
        ],
        planted_rows([10**5, 10**6] if "--full" in sys.argv else [10**5]),
    )


if __name__ == "__main__":
    main()
