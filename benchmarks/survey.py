"""Every public task on every awkward family of graphs, at its usual size and ten times that.

    python benchmarks/survey.py [TASK...]

Each is timed warm beside a peer or a floor, and the worst gaps are listed last. Peak memory is read
from Linux.
"""

import io
import multiprocessing
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from families import FAMILIES
from scipy import sparse
from timing import print_table, timed

import graphcert as gc

TIMEOUT = 60


class Case:
    """A graph with what the tasks need beside it."""

    def __init__(self, family, n, folder):
        rng = np.random.default_rng(77)
        self.graph, self.folder = FAMILIES[family](n, rng), Path(folder)
        self.n = self.graph.n_nodes
        self.root = int(self.graph.degrees.argmax())
        self.counts = rng.poisson(3, self.n).astype(float)
        self.population = np.full(self.n, 100.0)

    def edge_file(self):
        file = self.folder / "edges.csv"
        np.savetxt(
            file, np.transpose(self.graph.edges), "n%d", ",", header="source,target", comments=""
        )
        return file

    def node_file(self):
        file, table = self.folder / "nodes.csv", np.c_[range(self.n), self.counts, self.population]
        np.savetxt(file, table, "n%d,%d,%d", header="node,cases,population", comments="")
        return file

    def labels(self):
        return gc.cluster(self.graph, bound=False)

    def modularity(self, graph=None, **options):
        return gc.cluster(self.graph if graph is None else graph, resolution=1, **options)

    def reweighted(self, negative_share=0.0, directed=False):
        """The graph with some edges made negative, or with a random direction for each."""
        rng, ends = np.random.default_rng(78), np.array(self.graph.edges)
        signs = np.where(rng.random(self.graph.n_edges) < negative_share, -1.0, 1.0)
        ends = tuple(rng.permuted(ends, axis=0))
        matrix = sparse.csr_array((signs * self.graph.weights, ends), (self.n, self.n))
        return gc.as_graph(matrix if directed else matrix + matrix.T, directed=directed)

    def constraints(self):
        """One node in fifty is in a pair of each kind."""
        nodes = np.random.default_rng(79).permutation(self.n)[: self.n // 100 * 4]
        must_link, cannot_link = nodes.reshape(2, -1, 2).tolist()
        return {"must_link": must_link, "cannot_link": cannot_link}

    def subgraph(self, gamma=0.3):
        return gc.subgraph(self.graph, self.counts, root=self.root, gamma=gamma)

    def scan(self):
        return gc.scan(self.graph, cases=self.counts, population=self.population, replicates=99)

    def proof(self, result):
        gc.save_proof(result, self.folder / "proof")
        return self.folder / "proof"


def then(prepared, function):
    return lambda: function(prepared)


def products(count):
    def floor(c):
        return lambda: [c.graph.adjacency @ c.counts for _ in range(count)]

    return f"{count} products Av", floor


def leiden(c):
    import igraph

    graph = igraph.Graph(c.n, np.transpose(c.graph.edges).tolist())
    return lambda: graph.community_leiden(
        "modularity", weights=c.graph.weights.tolist() if c.graph.is_weighted else None
    )


def pandas_reader(c):
    import pandas

    return then(c.edge_file(), lambda file: pandas.factorize(pandas.read_csv(file).values.ravel()))


LEIDEN = "Leiden", leiden
EIGH = (
    "5 eigh",
    lambda c: then(c.graph.adjacency.toarray(), lambda A: [np.linalg.eigh(A) for _ in range(5)]),
)


class Task(NamedTuple):
    nodes: int
    floor: tuple
    prepare: object


def nuclear(c):
    return gc.ClusteringProblem(c.graph)


def drawn(result):
    from matplotlib.figure import Figure

    figure = Figure()
    gc.pictures.graph(result, ax=figure.add_subplot())
    figure.savefig(io.BytesIO(), format="png")


TASKS = {
    "as_graph": Task(20_000, products(10), lambda c: then(c.graph.adjacency.copy(), gc.as_graph)),
    "read_graph": Task(
        20_000, ("pandas", pandas_reader), lambda c: then(c.edge_file(), gc.read_graph)
    ),
    "read_table": Task(
        20_000,
        products(100),
        lambda c: then(c.node_file(), lambda f: gc.read_table(f).numbers("cases")),
    ),
    "labels": Task(10_000, LEIDEN, lambda c: c.labels),
    "cluster": Task(10_000, LEIDEN, lambda c: then(c.graph, gc.cluster)),
    "cluster_small": Task(200, EIGH, lambda c: then(c.graph, gc.cluster)),
    "modularity": Task(10_000, LEIDEN, lambda c: c.modularity),
    "modularity_small": Task(100, EIGH, lambda c: c.modularity),
    "directed": Task(10_000, LEIDEN, lambda c: then(c.reweighted(directed=True), c.modularity)),
    "signed": Task(10_000, LEIDEN, lambda c: then(c.reweighted(0.3), gc.cluster)),
    "constrained": Task(10_000, LEIDEN, lambda c: lambda: c.modularity(**c.constraints())),
    "n_clusters": Task(
        10_000,
        LEIDEN,
        lambda c: then(c.labels().n_clusters + 3, lambda k: gc.cluster(c.graph, k, bound=False)),
    ),
    "judge": Task(
        10_000, LEIDEN, lambda c: then(c.labels().labels, lambda z: gc.judge(c.graph, z))
    ),
    "nuclear": Task(60, EIGH, lambda c: lambda: gc.cluster(c.graph, program="nuclear")),
    "conditions": Task(
        100,
        EIGH,
        lambda c: then(
            (nuclear(c), c.labels().labels), lambda a: gc.certificates.four_conditions(*a)
        ),
    ),
    "subgraph": Task(20_000, products(200), lambda c: c.subgraph),
    "small_gamma": Task(2_000, products(200), lambda c: lambda: c.subgraph(0.02)),
    "mirror": Task(
        30,
        EIGH,
        lambda c: then(
            c.subgraph().solution.problem, lambda p: gc.solve(p, "mirror-descent", tol=1e-2)
        ),
    ),
    "scan": Task(2_000, products(1000), lambda c: c.scan),
    "save": Task(
        20_000, products(100), lambda c: then(c.labels(), lambda r: r.save(c.folder / "out.csv"))
    ),
    "prove_subgraph": Task(20_000, products(200), lambda c: then(c.subgraph(), c.proof)),
    "verify_subgraph": Task(
        20_000, products(200), lambda c: then(c.proof(c.subgraph()), gc.verify)
    ),
    "verify_cluster": Task(100, EIGH, lambda c: then(c.proof(gc.cluster(c.graph)), gc.verify)),
    "prove_bound": Task(5_000, LEIDEN, lambda c: then(c.modularity(), c.proof)),
    "verify_bound": Task(5_000, LEIDEN, lambda c: then(c.proof(c.modularity()), gc.verify)),
    "picture": Task(5_000, LEIDEN, lambda c: then(c.labels(), drawn)),
    "report": Task(
        5_000,
        LEIDEN,
        lambda c: then(c.labels(), lambda r: gc.pictures.save_report(r, c.folder / "r.html")),
    ),
}


def resident_megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(name, family, n):
    """Our seconds, our peak megabytes, and the floor's seconds."""
    with tempfile.TemporaryDirectory() as folder:
        case = Case(family, n, folder)
        run = TASKS[name].prepare(case)
        Path("/proc/self/clear_refs").write_text("5")
        before = resident_megabytes("VmRSS")
        seconds = timed(run)[0]
        peak = resident_megabytes("VmHWM") - before
        return seconds, peak, timed(TASKS[name].floor[1](case))[0]


def task_rows(name, gaps):
    pool, task = None, TASKS[name]
    for family in FAMILIES:
        try:
            if pool is None:
                pool = multiprocessing.get_context("spawn").Pool(1)
                pool.apply(measure, (name, "weighted", task.nodes))
            small, large = (
                pool.apply_async(measure, (name, family, n)).get(TIMEOUT)
                for n in (task.nodes, 10 * task.nodes)
            )
        except multiprocessing.TimeoutError:
            pool.terminate()
            pool = None
            gaps.append((np.inf, TIMEOUT, name, family))
            yield name, family, task.nodes, "", f"over {TIMEOUT}", "", "", ""
        except gc.GraphcertError as error:
            yield name, family, task.nodes, "", f"refused: {error}", "", "", ""
        else:
            gaps.append((large[0] / large[2], large[0], name, family))
            seconds = (f"{result[0]:.3g}" for result in (small, large))
            memory = f"{small[1]:.0f}, {large[1]:.0f}"
            yield name, family, task.nodes, *seconds, memory, task.floor[0], f"{gaps[-1][0]:.2g}"
    if pool is not None:
        pool.terminate()


if __name__ == "__main__":
    chosen, gaps = sys.argv[1:] or list(TASKS), []
    header = ["Task", "Family", "n", "Seconds at n", "at 10n", "Peak MB", "Beside", "Ratio at 10n"]
    print_table(header, (row for name in chosen for row in task_rows(name, gaps)))
    # What takes under a second is no one's wait, whatever its ratio.
    worst = sorted((gap for gap in gaps if gap[1] > 1), reverse=True)[:15]
    rows = (
        (name, family, f"{seconds:.3g}", f"{ratio:.0f}") for ratio, seconds, name, family in worst
    )
    print_table(["Worst gaps", "Family", "Seconds", "Ratio"], rows)
