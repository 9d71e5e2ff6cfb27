"""A time limit may run out at any reading of the clock, and the answer must still be true."""

import itertools
import os

import networkx as nx
import numpy as np
import pytest

import graphcert as gc
from graphcert._support.deadline import CLOCK
from graphcert.problems import named, planted_partition

# The readings at which time runs out. The variable asks for a longer run, with so many more.
READINGS = [1, 2, 3, 5, 8, 13, 21, 55, 144, *range(int(os.environ.get("GRAPHCERT_READINGS", 0)))]
HUBS = gc.as_graph(nx.barabasi_albert_graph(300, 3, seed=1))
FAINT = planted_partition([100] * 3, 0.06, 0.02, seed=1).graph
GRID = named.grid(12, 12)
COUNTS = np.random.default_rng(0).poisson(5, GRID.n_nodes)


def best_partition(solver):
    return lambda **limit: gc.solve(gc.BestPartitionProblem(HUBS), solver, **limit)


def subgraph(solver):
    return lambda **limit: gc.subgraph(GRID, COUNTS, root=0, gamma=0.2, solver=solver, **limit)


RUNS = {
    **{name: best_partition(name) for name in ("flows", "spectral", "piecewise", "branch-and-cut")},
    **{name: subgraph(name) for name in ("saddle", "mirror-descent")},
    "cluster": lambda **limit: gc.cluster(FAINT, **limit),
    "resolution": lambda **limit: gc.cluster(GRID, resolution=1, **limit),
    "count": lambda **limit: gc.cluster(GRID, 5, must_link=[(0, 9)], cannot_link=[(1, 2)], **limit),
    "psd": lambda **limit: gc.cluster(GRID, program="psd", **limit),
    "nuclear": lambda **limit: gc.cluster(FAINT, program="nuclear", **limit),
    "judge": lambda **limit: gc.judge(GRID, np.arange(GRID.n_nodes) // 36, **limit),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_bound_verifies_wherever_time_runs_out(name, monkeypatch, tmp_path):
    for last in READINGS:
        readings = itertools.count()
        with monkeypatch.context() as patch:
            patch.setattr(CLOCK, "now", lambda r=readings, last=last: 1e3 * (next(r) > last))
            result = RUNS[name](time_limit=1)
        solution = getattr(result, "solution", result)
        if solution is not None:
            assert solution.lower <= solution.upper
            gc.save_proof(solution, tmp_path / "cut.proof")
            verdict = gc.verify(tmp_path / "cut.proof")
            assert verdict.lower <= solution.upper
            assert solution.lower <= verdict.upper


@pytest.mark.parametrize(("limit", "begun"), [(40, False), (80, True)])
def test_no_dense_step_begins_that_would_end_after_the_limit(limit, begun, monkeypatch):
    """Eigenvalues take a second at 300 nodes by this clock, so 27 at 900."""
    sizes, eigenvalues = [], np.linalg.eigvalsh
    problem = gc.ClusteringProblem(planted_partition([300] * 3, 0.03, 0.02, seed=1).graph)
    monkeypatch.setattr(np.linalg, "eigvalsh", lambda A: sizes.append(len(A)) or eigenvalues(A))
    monkeypatch.setattr(CLOCK, "now", lambda: sizes.count(300))
    solution = gc.solve(problem, presolve=False, time_limit=limit, max_iterations=1)
    assert solution.status == ("iteration_limit" if begun else "time_limit")
