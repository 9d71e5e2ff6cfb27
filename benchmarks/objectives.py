"""The default choice of clusters on directed, two-mode and looped graphs, and what knowledge adds.

    python benchmarks/objectives.py [choice] [knowledge]

Each graph is drawn from a block model with uneven degrees. A graph without blocks should come out
as "unstructured". No bound is computed, as only the labels are judged.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score

import graphcert as gc

SEEDS = range(100, 110)


def arcs(rows: Any, columns: Any, degree: float, mixing: float, rng: np.random.Generator) -> Any:
    """A 0/1 matrix between nodes with these blocks. `mixing` of the arcs ignore the blocks."""
    rates = np.outer(rng.lognormal(0, 0.6, len(rows)), rng.lognormal(0, 0.6, len(columns)))
    inside = rates * (rows[:, None] == columns)
    chances = (1 - mixing) * inside / inside.sum() + mixing * rates / rates.sum()
    return (rng.random(rates.shape) < degree * len(rows) * chances).astype(float)


def directed(z: Any, mixing: float, rng: np.random.Generator) -> tuple[gc.Graph, Any]:
    return gc.as_graph(arcs(z, z, 8, mixing, rng), directed=True), z


def reciprocal(z: Any, mixing: float, rng: np.random.Generator) -> tuple[gc.Graph, Any]:
    """Four in five arcs are returned."""
    G = arcs(z, z, 6, mixing, rng)
    return gc.as_graph(np.maximum(G, G.T * (rng.random(G.shape) < 0.8)), directed=True), z


def acyclic(z: Any, mixing: float, rng: np.random.Generator) -> tuple[gc.Graph, Any]:
    """Each node cites only earlier ones."""
    return gc.as_graph(np.tril(arcs(z, z, 16, mixing, rng), -1), directed=True), z


def two_mode(z: Any, mixing: float, rng: np.random.Generator) -> tuple[gc.Graph, Any]:
    """One side has five times the nodes of the other."""
    few = z[: len(z) // 5]
    return gc.as_graph(sparse.csr_array(arcs(z, few, 8, mixing, rng))), np.append(z, few)


def looped(z: Any, mixing: float, rng: np.random.Generator) -> tuple[gc.Graph, Any]:
    """A fifth of the nodes have a heavy self-loop, and some edges are double."""
    G = arcs(z, z, 8, mixing, rng)
    loops = np.diag(10.0 * (rng.random(len(z)) < 0.2))
    return gc.as_graph(G + G.T + loops, multigraph=True), z


def choice() -> None:
    print("| Graph | AMI, 4 blocks | AMI, 20 blocks | Without blocks, `unstructured` |")
    print("|---|---|---|---|")
    families: list[Callable[..., Any]] = [directed, reciprocal, acyclic, two_mode, looped]
    for family in families:
        cells = []
        for blocks, mixing in ((4, 0.45), (20, 0.35), (1, 1.0)):
            scores = []
            for seed in SEEDS:
                rng = np.random.default_rng(seed)
                graph, truth = family(np.arange(600) % blocks, mixing, rng)
                result = gc.cluster(graph, bound=False)
                agreement = adjusted_mutual_info_score(truth, result.clusters.labels)
                scores.append(agreement if blocks > 1 else result.unstructured)
            cells.append(
                f"{np.mean(scores):.2f}" if blocks > 1 else f"{sum(scores)} of {len(SEEDS)}"
            )
        print(f"| {family.__name__.replace('_', '-')} | {' | '.join(cells)} |")


def knowledge() -> None:
    print("| Nodes with a fixed label | AMI on the others |")
    print("|---|---|")
    for share in (0, 0.05, 0.2):
        scores = []
        for seed in SEEDS:
            rng, z = np.random.default_rng(seed), np.arange(600) % 4
            graph = gc.as_graph(arcs(z, z, 6, 0.6, rng), directed=False)
            known = rng.random(len(z)) < share
            result = gc.cluster(graph, fixed=np.where(known, z, -1), bound=False)
            scores.append(adjusted_mutual_info_score(z[~known], result.clusters.labels[~known]))
        print(f"| {share:.0%} | {np.mean(scores):.2f} |")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("choice", "knowledge"):
        {"choice": choice, "knowledge": knowledge}[name]()
