"""Theorem 1's conclusion under its own weights, on graphs far too small for its hypothesis.

Both weights are proportional to 1/c₁, where the supplement has 16. The planted clusters can be
optimal only if every node has (BH)[i, z_i] ≥ 1, which gives each graph a largest c₁. Above that
value a better point exists. Just below it, we try the closed-form certificate.
"""

import math

import numpy as np
import polars as pl

from graphcert._support.memory import require_memory
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.nuclear.one_node import cluster_gains, one_node_improves
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.planted import BYTES_PER_EDGE, planted_partition
from graphcert.problems.points import Clusters
from graphcert.problems.weights import theorem_weights
from graphcert.workflows.sweeps.grid import Row, cell_seed

TITLE = "Theorem 1's conclusion under its own weights"
DENSITIES = ((0.95, 0.02), (0.8, 0.05), (0.65, 0.1))
# The share of the largest possible c₁ at which the certificate is tried.
JUST_BELOW = 0.999


def cells(thorough: bool) -> list[Row]:
    """Two equal clusters. The large graphs have tens of millions of edges, so there are few."""
    runs = [(p, q, n) for p, q in DENSITIES for n in (1000, 2000, 4000)]
    runs += [(p, q, 10_000) for p, q in (DENSITIES if thorough else DENSITIES[:1])]
    if thorough:
        runs.append((*DENSITIES[1], 16_000))
    return [{"p": p, "q": q, "n": n} for p, q, n in sorted(runs, key=lambda run: -run[0])]


def measure(cell: Row) -> Row:
    """Whether the clusters are optimal at the cell's c₁, and the largest c₁ at which they are."""
    n, p, q, K = cell["n"], cell["p"], cell["q"], cell["n"] // 2
    require_memory(
        BYTES_PER_EDGE * (p + q) * K**2,
        f"The graph of {n:,} nodes in the experiment theorem-1",
        "The other experiments need little.",
    )
    planted = planted_partition([K, K], p, q, seed=cell_seed(cell, "n", "p", "q", "seed"))
    truth = Clusters(planted.labels)

    def problem(c1: float) -> ClusteringProblem:
        return ClusteringProblem(planted.graph, *theorem_weights(n, p, q, c1=c1))

    def optimal(c1: float) -> bool | None:
        if one_node_improves(problem(c1), truth):
            return False
        return certify_clustering(problem(c1), truth, cell["seed"]).holds or None

    largest = JUST_BELOW * float(cluster_gains(problem(1), truth)[np.arange(n), truth.labels].min())
    return {
        "recovered": optimal(cell["c1"]),
        "largest_c1": largest if largest > 0 and optimal(largest) else None,
        "hypothesis_c1": (p - q) * K / (math.log(n) ** 2 * math.sqrt(p * n)),
    }


def summarise(rows: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    c1, recovered = rows["c1"][0], rows.filter(recovered=True)
    table = rows.select(
        "p",
        "q",
        "n",
        pl.col("recovered").alias(f"recovered at c₁ = {c1:g}"),
        pl.col("largest_c1").alias("largest c₁ that recovers"),
        pl.col("hypothesis_c1").alias("largest c₁ in the hypothesis"),
    )
    least = f", the smallest of {recovered['n'].to_numpy().min():,} nodes" if len(recovered) else ""
    return table, (
        f"With c₁ = {c1:g} in the weights, the planted clusters were proved optimal on "
        f"{len(recovered)} of {len(rows)} graphs{least}. These graphs meet the hypothesis "
        "p − q ≥ c₁ log²n √(pn)/K only for c₁ up to "
        f"{rows['hypothesis_c1'].to_numpy().max():.2g}, where the theorem asks for 16, so it "
        "promises nothing about them and a failure does not count against it."
    )
