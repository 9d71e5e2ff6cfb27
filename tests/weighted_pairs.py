"""Small instances of program (2) with pair weights and constraints, and references for them.

The references read only the raw input: CVXPY on the program as printed, and every clustering.
"""

import itertools
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cvxpy as cp
import numpy as np

import graphcert as gc

BRUTE_FORCE_NODES = 7


class Case(NamedTuple):
    """A has ones on its diagonal. The diagonal of W is the median of its other weights above 0."""

    A: np.ndarray
    W: np.ndarray
    must_link: list
    cannot_link: list
    prices: tuple

    @property
    def graph(self):
        return gc.Graph.from_edges(len(self.A), *np.nonzero(np.triu(self.A, 1)))

    @property
    def options(self):
        return {
            "pair_weights": self.W,
            "must_link": self.must_link,
            "cannot_link": self.cannot_link,
        }

    def problem(self):
        return gc.ClusteringProblem(self.graph, *self.prices, **self.options)

    def C(self, prices):
        return np.where(self.A, *prices) * self.W


def random_case(seed):
    """Clusters with noise. The constraints come from the true labels, or from other labels."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 8) if seed % 3 else rng.integers(8, 15))
    labels = rng.integers(3, size=n)
    flipped = rng.random((n, n)) < rng.choice([0, 0.1, 0.3])
    A = np.triu((labels[:, None] == labels) ^ flipped, 1)
    W = [
        np.ones((n, n)),
        rng.random((n, n)) < 0.7,
        rng.lognormal(size=(n, n)),
        rng.integers(4, size=(n, n)) / 2,
        rng.random((n, n)) * (rng.random((n, n)) < 0.8) * 10.0 ** rng.integers(-6, 7),
    ][rng.integers(5)]
    W = np.triu(W, 1).astype(float)
    W[0, 1] += not W.any()
    W = W + W.T + np.median(W[W > 0]) * np.eye(n)
    known = labels if rng.random() < 0.6 else rng.integers(3, size=n)
    pairs = [tuple(rng.choice(n, 2, replace=False).tolist()) for _ in range(rng.choice([0, 1, n]))]
    must_link = [(i, j) for i, j in pairs if known[i] == known[j]]
    cannot_link = [(i, j) for i, j in pairs if known[i] != known[j]]
    prices = tuple(rng.uniform(0.15, 1.3, 2) / W[0, 0])
    return Case(A + A.T + np.eye(n), W, must_link, cannot_link, prices)


def meets(case, z):
    """For labels along the last axis."""
    kept = [(z[..., i] == z[..., j]) & (z[..., i] >= 0) for i, j in case.must_link]
    kept += [
        (z[..., i] != z[..., j]) & (z[..., i] >= 0) & (z[..., j] >= 0) for i, j in case.cannot_link
    ]
    return np.all([np.ones(z.shape[:-1], bool), *kept], axis=0)


def cost(case, prices, z):
    Y = (z[..., :, None] == z[..., None, :]) & (z[..., None] >= 0)
    return (z >= 0).sum(axis=-1) + (case.C(prices) * (case.A != Y)).sum(axis=(-1, -2))


@cache
def all_labels(n):
    rows = [[]]
    for _ in range(n):
        rows = [[*row, z] for row in rows for z in range(-1, max([-1, *row]) + 2)]
    return np.array(rows)


def least_cost(case, prices):
    z = all_labels(len(case.A))
    return cost(case, prices, z[meets(case, z)]).min()


def optimum(case, prices):
    """The relaxation, with each constraint carried along the chains of must_link."""
    n = len(case.A)
    linked = np.eye(n)
    for i, j in case.must_link:
        linked[i, j] = linked[j, i] = 1
    group = [np.flatnonzero(row) for row in np.linalg.matrix_power(linked, n)]
    Y = cp.Variable((n, n), symmetric=True)
    rules = [Y >= 0, Y <= 1]
    for node in itertools.chain(*case.must_link, *case.cannot_link):
        rules.append(Y[node, group[node]] == 1)
    rules += [Y[np.ix_(group[i], group[j])] == 0 for i, j in case.cannot_link]
    objective = cp.normNuc(Y) + cp.sum(cp.multiply(case.C(prices), cp.abs(case.A - Y)))
    return cp.Problem(cp.Minimize(objective), rules).solve("SCS", eps=1e-7, max_iters=20_000)


def verdict_on(result):
    with tempfile.TemporaryDirectory() as folder:
        gc.save_proof(result, Path(folder, "proof"))
        return gc.verify(Path(folder, "proof"))


def check_solution(case, solver=None, **options):
    """The bracket holds the optimum, and the verifier finds the same one."""
    solution, best = gc.solve(case.problem(), solver, **options), optimum(case, case.prices)
    slack = 2e-5 * best
    assert solution.lower - slack <= best <= solution.upper + slack
    verdict = verdict_on(solution)
    assert verdict.valid
    assert abs(verdict.lower - solution.lower) + abs(verdict.upper - solution.upper) <= slack
    return solution


def check_clusters(case):
    """The labels meet the constraints, and no clustering that does beats the bound."""
    result = gc.cluster(case.graph, program="nuclear", **case.options)
    prices, z, verdict = result.problem.weights, result.clusters.labels, verdict_on(result)
    assert meets(case, z)
    assert np.isclose(result.value, cost(case, prices, z), rtol=1e-12, atol=0)
    assert verdict.valid
    assert np.isclose(verdict.value, result.value, rtol=1e-12, atol=0)
    assert verdict.optimal or not result.certified
    best = least_cost(case, prices) if len(z) <= BRUTE_FORCE_NODES else None
    if best is not None:
        assert max(result.bound, verdict.lower) <= best * (1 + 1e-12)
        assert not verdict.optimal or result.value <= best * (1 + 1e-12)
    return result, best
