"""The plain methods and their fast forms take the same steps."""

from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphcert as gc
from graphcert._support import deadline
from graphcert.problems import named, planted_anomaly
from graphcert.problems.goal import Goal
from graphcert.programs import PROGRAMS, load
from graphcert.solvers.alm import plain
from graphcert.solvers.alm.splitting import RHO, Splitting
from graphcert.solvers.mirror_descent import plain as plain_descent
from graphcert.solvers.mirror_descent.descent import Descent
from graphcert.solvers.mirror_descent.exponential import exact_exponential
from graphcert.testing.strategies import clustering_problems, partition_problems

NUCLEAR = gc.ClusteringProblem(named.karate(), 0.45, 0.12)
PARTITION = gc.PartitionProblem(named.karate())
SUBGRAPH = gc.SubgraphProblem(named.house(), [1, 0, 2, 5, 0], root=0, gamma=0.8)
PLAIN = [(NUCLEAR, "plain-alm"), (PARTITION, "plain-alm"), (SUBGRAPH, "plain-mirror-descent")]


def assert_same_steps(fast, B, prox, clip):
    # The fast form starts where the first plain step ends.
    for X, dual in islice(plain.iterates(B, prox, clip, fast.mu, RHO), 1, 30):
        step = fast.step(exact=True)
        assert np.allclose(step.X, X, rtol=0, atol=1e-9)
        assert np.allclose(step.Z, dual, rtol=0, atol=1e-9)


@given(clustering_problems(min_nodes=3))
def test_the_fast_alm_takes_the_plain_steps_on_program_2(problem):
    fast = Splitting(problem.B, accelerate=False)
    assert_same_steps(fast, problem.B, plain.shrink_spectrum, plain.clip_to_box)


@given(partition_problems(min_nodes=3))
def test_the_fast_alm_takes_the_plain_steps_on_the_tightening(problem):
    fast = Splitting(problem.B, semidefinite=True, accelerate=False)
    assert_same_steps(fast, problem.B, plain.positive_part, plain.clip_with_unit_diagonal)


@given(st.sampled_from([9, 16, 25]), st.floats(0.1, 1.5), st.floats(0.05, 1), st.integers(0, 99))
def test_fast_mirror_descent_takes_the_plain_steps(n, gamma, delta, seed):
    anomaly = planted_anomaly("grid", 4, n_nodes=n, seed=seed)
    # A positive signal makes the top eigenvector unique.
    problem = gc.SubgraphProblem(
        anomaly.graph, anomaly.signal + 0.1, root=anomaly.root, gamma=gamma
    )
    fast, r = Descent(problem, delta, exact_exponential, "textbook", 15), problem.root_position
    eta = plain_descent.step_length(problem, 15)
    for M, Y in islice(plain_descent.iterates(problem, delta, eta), 15):
        fast.step()
        assert np.allclose(fast.mean[0], M.diagonal())
        assert np.allclose(fast.mean[1] * delta / fast.norm, Y.diagonal() + Y[r, r] - 2 * Y[r])


@pytest.mark.parametrize("graph", [named.path(1), gc.Graph.from_edges(5, [0, 2, 3], [1, 3, 4])])
def test_plain_mirror_descent_keeps_to_the_roots_component(graph):
    n = graph.n_nodes
    problem = gc.SubgraphProblem(graph, np.arange(n, 0, -1), root=n - 1, gamma=0.5)
    found, exact = gc.solve(problem, "plain-mirror-descent", tol=0.05), gc.solve(problem)
    assert found.status == "optimal"
    assert max(found.lower, exact.lower) <= min(found.upper, exact.upper)


@pytest.mark.parametrize(("problem", "solver"), PLAIN)
def test_a_plain_method_ends_after_its_steps(problem, solver):
    solution = gc.solve(problem, solver, steps=3)
    assert (solution.status, solution.iterations) == ("stalled", 3)
    with pytest.raises(gc.InputError, match="steps"):
        gc.solve(problem, solver, steps=0)


@pytest.mark.parametrize(
    ("problem", "solver"),
    [*PLAIN, (NUCLEAR, "alm"), (PARTITION, "alm"), (SUBGRAPH, "mirror-descent")],
)
def test_without_a_time_limit_no_clock_is_read(problem, solver, monkeypatch):
    def run():
        return list(islice(load(PROGRAMS[problem.kind].solvers[solver])(problem, Goal()), 200))

    run()  # Loading a kernel reads the clock, to keep that time out of any limit.
    with monkeypatch.context() as patch:
        for clock in ("monotonic", "perf_counter"):
            patch.setattr(deadline.time, clock, None)
        assert len(run()) > 10
