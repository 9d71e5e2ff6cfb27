"""Where program (2) recovers planted clusters, and where each certificate can say so."""

from typing import TYPE_CHECKING, Any

import numpy as np

from graphcert._support.errors import InputError
from graphcert._support.validation import positive, valid_seed, whole
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.nuclear.conditions import four_conditions
from graphcert.certificates.nuclear.one_node import one_node_improves
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.goal import Goal
from graphcert.problems.planted import PlantedPartition, planted_partition
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Progress
from graphcert.problems.weights import KAPPA, theorem_margin, theorem_weights, working_weights
from graphcert.solvers.presolve.exact import exact_proof
from graphcert.solving import solve
from graphcert.workflows.sweeps.grid import Row, cell_seed, grid_cells, run_cells

if TYPE_CHECKING:
    import polars as pl

MAX_ITERATIONS = 2000


def sweep_clustering(
    n: Any,
    K: Any,
    p: Any,
    q: Any,
    weights: Any = KAPPA,
    *,
    outliers: Any = None,
    observed: Any = None,
    trials: int = 1,
    seed: int = 0,
    **running: Any,
) -> "pl.DataFrame":
    """Sample planted partitions over a grid. Each parameter is one value or several.

    Args:
        n: The number of nodes.
        K: The size of each cluster. The nodes left over are outliers.
        weights: κ for the working weights of the planted clusters, "estimated" for those from the
            graph alone, "theorem" for Theorem 1's, or a list of pairs (c_edge, c_non_edge).
        outliers: The number of nodes that are set aside before the rest are split into clusters.
        observed: The chance that a pair is observed; one that is not counts as a non-edge.
            This and `outliers` are columns of the table only if they are given.
        trials: The number of graphs for each cell. All weights are tried on the same graphs.
        running: `checkpoint`, a file to resume from; `workers`; `time_limit`; `callback`.

    Returns:
        The parameters, the `c_edge` and `c_non_edge` used, and four verdicts. `recovered`: the
        planted clusters are proved optimal; false if a better point is proved to exist, and null
        if neither could be. `closed_form` and `w1_w2`: that certificate passes under the same
        weights. `theorem_hypothesis`: the hypothesis of Theorem 1 holds.
    """
    choices = [weights] if isinstance(weights, str) or not np.iterable(weights) else weights
    axes = {
        "n": [whole(value, "n", least=2) for value in np.atleast_1d(n)],
        "K": [whole(value, "K", least=1) for value in np.atleast_1d(K)],
        "p": np.asarray(p, float).round(12).tolist(),
        "q": np.asarray(q, float).round(12).tolist(),
        "outliers": None
        if outliers is None
        else [whole(value, "outliers", least=0) for value in np.atleast_1d(outliers)],
        "observed": None if observed is None else np.asarray(observed, float).round(12).tolist(),
        "weights": [_name(choice) for choice in choices],
        "trial": range(whole(trials, "trials", least=1)),
        "seed": valid_seed(seed),
    }
    if np.max(K) > (room := np.min(n) - np.max(0 if outliers is None else outliers)):
        raise InputError(f"A cluster of K = {np.max(K)} nodes does not fit in {room} nodes.")
    return run_cells(_measure, grid_cells(axes), **running)


def _name(choice: Any) -> str:
    """A choice of weights as text, so that all kinds fit in one column."""
    if isinstance(choice, str) and choice in ("theorem", "estimated"):
        return choice
    if np.shape(choice) == (2,):
        return ",".join(str(positive(weight, "Each weight")) for weight in choice)
    return f"kappa={positive(choice, 'kappa'):.12g}"


def posed(name: str, planted: PlantedPartition) -> ClusteringProblem:
    """Program (2) on a planted graph, under the weights that a cell of the table names."""
    graph = planted.graph
    if name == "theorem":
        # Bounds on the densities must have q < p, even in a cell where the densities do not.
        q = min(planted.q, 1 - 1e-6)
        return ClusteringProblem(
            graph, *theorem_weights(graph.n_nodes, max(planted.p, q + 1e-7), q)
        )
    if name == "estimated":
        weights = working_weights(graph)
    elif name.startswith("kappa="):
        weights = working_weights(graph, planted.labels, kappa=float(name.removeprefix("kappa=")))
    else:
        return ClusteringProblem(graph, *map(float, name.split(",")))
    # The last digits would depend on the number of BLAS threads.
    return ClusteringProblem(graph, *(float(f"{weight:.4g}") for weight in weights))


def _measure(cell: Row) -> Row:
    n, K = cell["n"], cell["K"]
    count = (n - cell.get("outliers", 0)) // K
    planted = planted_partition(
        [K] * count,
        cell["p"],
        cell["q"],
        outliers=n - count * K,
        observed=cell.get("observed", 1.0),
        seed=cell_seed(cell, "n", "K", "p", "q", "trial", "seed"),
    )
    p, q = planted.p, planted.q
    problem, truth = posed(cell["weights"], planted), Clusters(planted.labels)
    return {
        **problem.weights._asdict(),
        "recovered": recovered(problem, truth),
        "closed_form": certify_clustering(problem, truth).holds,
        "w1_w2": p > 0 and q < 1 and four_conditions(problem, truth, p, q).holds,
        "theorem_hypothesis": theorem_margin(n, K, p, q) >= 0,
    }


def recovered(
    problem: ClusteringProblem, truth: Clusters, max_iterations: int = MAX_ITERATIONS
) -> bool | None:
    """Whether the clusters are proved optimal; None if neither that nor the opposite is proved.

    Any better point settles it, so a cell that fails is not solved to the end.
    """
    beaten = problem.clustering_objective(truth) * (1 - 1e-14)

    def stop_if_beaten(progress: Progress) -> None:
        if progress.upper < beaten:
            raise StopIteration

    if problem.constant < beaten or one_node_improves(problem, truth):
        return False
    solution = solve(
        problem, warm_start=truth, max_iterations=max_iterations, callback=stop_if_beaten
    )
    if solution.upper < beaten:
        return False
    return True if exact_proof(problem, truth, solution, Goal()) else None
