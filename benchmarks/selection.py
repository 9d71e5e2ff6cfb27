"""How well the default clusters agree with known groups, beside igraph's Leiden.

    python benchmarks/selection.py [--tuning]

The rule that chooses the resolution was tuned on `TUNING`, on data/communities, and on the seeds
below 200 of each simulated family. Without --tuning, only the other graphs are scored. Leiden
maximises modularity under the given weights, and its AMI is a mean of five runs.
"""

import random
import statistics
import sys
from unittest import mock

import igraph
import labelled
import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_mutual_info_score
from timing import DATA, print_table

import graphcert as gc
from graphcert.workflows.clustering import bounding

TUNING = (
    "blobs-2d blobs-moons citation-databases citation-interaction lfr-small neighbours-iris "
    "neighbours-digits social-karate text-2a text-3"
)
FRESH_SEEDS = range(200, 208)
UNKNOWN = {"caltech": "0"}
HEADER = ["AMI", "bound=False", "Leiden", "Worst beside Leiden"]


def real_graph(folder):
    """The graph, and its known groups with −1 for a node whose group is unknown.

    Of data/communities only the largest component is taken.
    """
    graph = gc.read_graph(folder / "edges.csv")
    known = gc.read_table(folder / "labels.csv").labels()
    groups = np.array([known[node] for node in graph.nodes])
    codes = np.unique(groups, return_inverse=True)[1]
    truth = np.where(groups == UNKNOWN.get(folder.name), -1, codes)
    if folder.parent.name == "communities":
        component = connected_components(graph.adjacency)[1]
        kept = np.flatnonzero(component == np.bincount(component).argmax())
        graph, truth = graph.subgraph(kept), truth[kept]
    return gc.as_graph(graph.adjacency), truth


def ami(truth, labels):
    return adjusted_mutual_info_score(truth[truth >= 0], np.asarray(labels)[truth >= 0])


def default_labels(graph):
    """The default's labels without the seconds of its bound, which seldom improves on them."""
    with mock.patch.object(bounding, "bound"):
        return gc.cluster(graph).clusters.labels


def scores(graph, truth):
    network = igraph.Graph(graph.n_nodes, np.column_stack(graph.edges))
    runs = [network.community_leiden("modularity", graph.weights.tolist()) for _ in range(5)]
    return (
        ami(truth, default_labels(graph)),
        ami(truth, gc.cluster(graph, bound=False).clusters.labels),
        statistics.mean(ami(truth, run.membership) for run in runs),
    )


def row(name, scored):
    table = np.array(scored)
    worst = (table[:, 0] - table[:, 2]).min()
    return [name, len(table), *(f"{mean:.3f}" for mean in table.mean(axis=0)), f"{worst:+.3f}"]


def family_rows(families):
    everything = []
    for name, graphs in families:
        scored = [scores(*graph) for graph in graphs]
        everything += scored
        yield row(name, scored)
    yield row("all", everything)


def main():
    random.seed(0)
    header = ["Family", "Graphs", *HEADER]
    folders = [path.parent for path in sorted(DATA.glob("labelled/*/edges.csv"))]
    chosen = [[folder for folder in folders if folder.name not in TUNING.split()]]
    if "--tuning" in sys.argv:
        chosen += [folders, [path.parent for path in sorted(DATA.glob("communities/*/edges.csv"))]]
    for group in filter(None, chosen):
        families = {}
        for folder in group:
            families.setdefault(folder.name.split("-")[0], []).append(real_graph(folder))
        print_table(header, family_rows(families.items()))
    for group in labelled.LOCAL, labelled.BLOCKS, labelled.WEIGHTED:
        drawn = (
            (family.__name__, [family(np.random.default_rng(seed)) for seed in FRESH_SEEDS])
            for family in group
        )
        print_table(header, family_rows(drawn))


if __name__ == "__main__":
    main()
