"""The scaling law: clusters are recovered once (p − q)/√(p(1 − q)) exceeds a multiple of √n/K.

For each setting we bisect on that multiple, which we call the constant. A constant that varies
little while √n/K and the density vary a lot is the collapse that the law predicts.
"""

import math
from bisect import bisect_left
from collections.abc import Callable

import numpy as np
import polars as pl

from graphcert.certificates.nuclear.one_node import one_node_improves
from graphcert.graphs.spectral import spectral_guess
from graphcert.problems.planted import PlantedPartition, planted_partition
from graphcert.problems.points import Clusters, by_falling_size
from graphcert.problems.weights import KAPPA
from graphcert.workflows.sweeps.clustering import posed, recovered
from graphcert.workflows.sweeps.grid import Row, cell_seed, grid_cells

TITLE = "The scaling law of exact recovery"

# The weights of program (2) for each method that uses it. Known weights see the planted clusters.
WEIGHTS = {"known weights": f"kappa={KAPPA}", "estimated weights": "estimated"}
METHODS = (*WEIGHTS, "spectral")
# q for n nodes. In the sparsest graphs the mean degree at the threshold is a few times log n.
DENSITIES: dict[str, Callable[[int], float]] = {
    "0.2": lambda n: 0.2,
    "0.02": lambda n: 0.02,
    "log n/4n": lambda n: math.log(n) / (4 * n),
}
# The setting in which outliers and unobserved pairs are varied.
VARIED: Row = {"n": 1000, "clusters": 2, "density": "0.2"}
# The constants that are tried: 64 of them from 1 to 16, each 4.5% above the last.
CONSTANTS = np.geomspace(1, 16, 64)
# A graph on the very edge of recovery can take thousands of iterations. It is left undecided after
# so many, and the next constant is tried.
MAX_ITERATIONS = 40


def cells(thorough: bool) -> list[Row]:
    """The sizes and densities, and then one setting with outliers or with unobserved pairs."""
    sizes = [(250, 2), (250, 4), (500, 4), (1000, 2)]
    if thorough:
        sizes += [(500, 2), (1000, 4), (1000, 8)]
    plain = {"outliers": 0.0, "observed": 1.0}
    settings = [
        {"n": n, "clusters": r, "density": name, **plain} for n, r in sizes for name in DENSITIES
    ]
    base = VARIED | plain
    shares = (0.2, 0.4, 0.6) if thorough else (0.4,)
    settings += [base | {"outliers": share} for share in shares]
    settings += [
        base | {"observed": seen} for seen in ((0.5, 0.25, 0.125) if thorough else (0.25,))
    ]
    runs = grid_cells({"method": METHODS, "trial": range(3 if thorough else 1)})
    return [setting | run for setting in settings for run in runs]


def measure(cell: Row) -> Row:
    """The least constant at which the method recovered the clusters exactly; None if none did."""
    n, r, observed = cell["n"], cell["clusters"], cell["observed"]
    K, q = int(n * (1 - cell["outliers"])) // r, observed * DENSITIES[cell["density"]](n)
    # An unobserved pair counts as a non-edge, so p and q here are the chances of an observed edge.
    ps = [p for c in CONSTANTS if (p := density_at(c * math.sqrt(n) / K, q)) <= observed]
    seed = cell_seed(cell, "n", "clusters", "density", "outliers", "observed", "trial", "seed")

    def sample(step: int) -> PlantedPartition:
        return planted_partition([K] * r, ps[step], q, outliers=n - r * K, seed=seed + step)

    step = _threshold(cell["method"], sample, len(ps))
    outcome = {"K": K, "q": q, "difficulty": math.sqrt(n) / K}
    if step is None:
        return outcome | {"p": None, "constant": None, "degree": None}
    degree = 2 * sample(step).graph.n_edges / n
    return outcome | {"p": ps[step], "constant": float(CONSTANTS[step]), "degree": degree}


def summarise(rows: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """The constants of each method, for each density and for the two further axes."""
    setting = (
        pl.when(pl.col("outliers") > 0)
        .then(pl.lit("outliers"))
        .when(pl.col("observed") < 1)
        .then(pl.lit("unobserved pairs"))
        .otherwise("q = " + pl.col("density"))
    )
    constant = pl.col("constant")
    table = rows.group_by("method", setting.alias("setting"), maintain_order=True).agg(
        constant.median().alias("median"),
        constant.min().alias("least"),
        constant.max().alias("most"),
        (pl.col("degree") / pl.col("n").log()).min().alias("least degree/log n"),
        constant.null_count().alias("not recovered"),
    )
    found = rows.drop_nulls("constant")
    known, estimated, spectral = (
        found.filter(method=method)["constant"].to_numpy() for method in METHODS
    )
    ps = found.filter(method=METHODS[0])["p"].to_numpy()
    return table.sort(pl.col("method").cast(pl.Enum(METHODS)), maintain_order=True), (
        "The table gives the constant, which the theorem allows to grow as log²n. "
        "It is the least value of (p − q)/√(p(1 − q)), in units of √n/K, at which the "
        f"clusters were recovered exactly. For program (2) it lay from {known.min():.1f} to "
        f"{known.max():.1f}, while p at that threshold ran from {ps.min():.2g} to {ps.max():.2g}. "
        f"Its median was {np.median(known):.1f} with known weights and {np.median(estimated):.1f} "
        f"with estimated ones. That of spectral clustering was {np.median(spectral):.1f}, but it "
        "is told the number of clusters, is not asked to find the outliers, and proves nothing. "
        '"Not recovered" counts the runs that failed even with p as large as the setting allows.'
    )


def density_at(signal: float, q: float) -> float:
    """The p at which (p − q)/√(p(1 − q)) equals `signal`, from a quadratic in √p."""
    b = signal * math.sqrt(1 - q)
    return ((b + math.sqrt(b * b + 4 * q)) / 2) ** 2


def _threshold(method: str, sample: Callable[[int], PlantedPartition], steps: int) -> int | None:
    """A step at which the method succeeds, although it did not at the step before.

    Program (2) is bisected by a quick test that can only refute. The costly proof of recovery is
    then needed about once.
    """

    def may_succeed(step: int) -> bool:
        planted = sample(step)
        if method == "spectral":
            return spectral_recovers(planted)
        return not one_node_improves(posed(WEIGHTS[method], planted), Clusters(planted.labels))

    def succeeds(step: int) -> bool:
        if method == "spectral":
            return may_succeed(step)
        planted = sample(step)
        return bool(
            recovered(posed(WEIGHTS[method], planted), Clusters(planted.labels), MAX_ITERATIONS)
        )

    first = bisect_left(range(steps), True, key=may_succeed)
    return next(filter(succeeds, range(first, steps)), None)


def spectral_recovers(planted: PlantedPartition) -> bool:
    """Whether spectral clustering, told the number of clusters, gets every clustered node right.

    It has no way to name outliers, so it is not judged on them, and may give them a cluster.
    """
    clustered = planted.labels >= 0
    truth, r = by_falling_size(planted.labels[clustered]), int(planted.labels.max()) + 1
    guesses = (spectral_guess(planted.graph, k) for k in range(r, r + 1 + (not clustered.all())))
    return any(np.array_equal(by_falling_size(guess[clustered]), truth) for guess in guesses)
