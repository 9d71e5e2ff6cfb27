"""What the two certificates accept at their very edge also holds in rational arithmetic."""

import math

import numpy as np
import pytest
from certificates.exactly import exact, last_accepted

from graphcert import Graph, SubgraphProblem
from graphcert.certificates.subgraph import slack
from graphcert.certificates.subgraph.witnesses import (
    RankOne,
    UpperWitness,
    least_weight,
    lower_bound,
    upper_bound,
)
from graphcert.problems import named

EDGE = named.path(2)
# Products of these fall among the subnormal numbers, vanish or overflow.
SCALES = [1, 1, 1, 1e-9, 1e9, 1e-105, 1e-160, 1e-310, 1e-322, 1e100, 1e160]


def tau(problem):
    return exact(problem.gamma) ** 2 / 2


def exact_P(problem, y):
    A, y = exact(problem.graph.adjacency.toarray()), exact(y)
    to_root = y - y[problem.root_position]
    return A * (y[:, None] - y) ** 2 / 2 - np.diag(A.sum(axis=1) * to_root**2 * tau(problem))


def test_the_least_mass_at_the_root_that_is_accepted():
    rng = np.random.default_rng(0)
    for _ in range(40):
        # Node 1 draws on the root, and feeds a light leaf whose own test has room to spare.
        gamma = rng.choice([0.1, 1, 1e9]) * rng.uniform(0.5, 1)
        problem = SubgraphProblem(named.path(3), np.ones(3), root=0, gamma=gamma)
        m = np.array([0, 1, rng.random() * (gamma < 0.1)]) * rng.choice(SCALES[:-1]) * rng.random()
        y = np.array([0, 1, rng.uniform(2, 9)]) * rng.choice(SCALES[:7]) * rng.uniform(0.5, 1)

        def accepts(mass, problem=problem, m=m, y=y):
            return lower_bound(problem, RankOne(np.append(mass, m[1:]), y)) >= 0

        if accepts(enough := 1e150):
            m[0] = last_accepted(accepts, enough, 0)
            m, y = exact(m), exact(y)
            assert m[0] * y[1] + m[2] * (y[1] - y[2]) >= tau(problem) * 2 * m[1] * y[1]
        else:
            assert y[1] < 1e-100 or m[1] > 1e99 or m[1] < 1e-100


@pytest.mark.parametrize(
    ("m", "y"),
    [
        ([0, 0], [0, 1]),
        ([-1, 0], [0, 1]),
        ([math.inf, 0], [0, 1]),
        ([1, 0], [0, math.inf]),
        ([1, 0], [0, -math.inf]),
        ([1, 1], [0, 0]),
        ([1, 9], [0, -1]),
        ([1e300, 3e300], [0, 1e300]),
        ([1, 1, 1], [0, 1, 1]),
        ([1, 1], [0, 1, 1]),
    ],
)
def test_points_that_prove_nothing(m, y):
    problem = SubgraphProblem(EDGE, [1, 1], root=0, gamma=1)
    assert lower_bound(problem, RankOne(np.array(m, float), np.array(y, float))) == -math.inf


def test_witnesses_in_single_precision_are_not_judged():
    problem = SubgraphProblem(EDGE, [1, 1], root=0, gamma=1)
    m, y = np.array([[1, 1], [0, 1]], np.float32)
    assert lower_bound(problem, RankOne(m, y)) == -math.inf
    assert upper_bound(problem, UpperWitness(0 * y, m)) == math.inf


def test_the_value_of_a_point_is_rounded_down():
    rng, graph = np.random.default_rng(0), named.star(4)
    for _ in range(60):
        x, m = rng.random(5) * rng.choice([1, 1e-155, 1e-161]), np.append(1, rng.random(4)) * 3
        for given in ({"signal": x}, {"C": np.outer(x, x)}):
            problem = SubgraphProblem(graph, root=0, gamma=0.1, **given)
            C = exact(problem.C) if "C" in given else np.outer(exact(x), exact(x))
            lower = lower_bound(problem, RankOne(m, np.array([0.0, 1, 1, 1, 1])))
            assert 0 <= exact(lower) <= exact(m) @ C @ exact(m) / (exact(m) @ exact(m))


def test_a_mass_that_underflows_is_not_rounded_up():
    problem = SubgraphProblem(EDGE, C=[[0, 1e140], [1e140, 0]], root=0, gamma=1)
    point = RankOne(np.array([1e200, 3e-124]), np.array([0.0, 1]))
    assert 0 <= lower_bound(problem, point) <= 6e-184


def test_the_least_weight_satisfies_its_row():
    rng, A = np.random.default_rng(0), named.path(3).adjacency
    for _ in range(1500):
        x, y, w = rng.random((3, 3)) * rng.choice([0, *SCALES], (3, 1))
        y[rng.random(3) < 0.3], t = rng.choice([0, y[1]]), rng.choice([1e-50, 1, 1e50]) / 3
        least = least_weight(A.indptr, A.indices, t, x, y, w, 1)
        if least < math.inf:
            x, y, w = exact(x), exact(y), exact(w)
            gain = (w * (y - y[1]) ** 2).sum() / 2
            assert (1 + exact(t) * 2 * y[1] ** 2) * exact(least) >= x[1] + gain


def test_the_bound_of_a_signal_is_rounded_up():
    rng, graph = np.random.default_rng(0), named.path(6)
    for _ in range(40):
        x = rng.random(6) * rng.choice([1, 1e-155, 1e-170]) * (rng.random(6) < 0.8)
        upper = upper_bound(
            SubgraphProblem(graph, x, root=0, gamma=1), UpperWitness(np.zeros(6), x)
        )
        assert exact(x) @ exact(x) <= exact(upper) <= exact(x @ x * (1 + 1e-12) + 1e-300)


def test_the_bound_of_a_matrix_is_rounded_up():
    rng = np.random.default_rng(0)
    for _ in range(120):
        x = rng.random(3) * rng.choice([0, 1e-160, 1e-3, 1, 1])
        gamma = rng.uniform(0.1, 2)
        problem = SubgraphProblem(named.path(3), C=np.outer(x, x), root=0, gamma=gamma)
        y = np.append(0, rng.random(2)) * rng.choice([0, 1e-160, 1e-165, 1, 1])
        w = 1 + rng.random(3) * rng.choice([1, 1e50], 3)
        ratios = (exact(problem.C) + exact_P(problem, y)) @ exact(w) / exact(w)
        upper = upper_bound(problem, UpperWitness(y, w))
        assert ratios.max() <= exact(upper) <= ratios.max() * exact(1 + 1e-9) + exact(1e-200)


@pytest.mark.parametrize("given", [{"signal": [0, 1]}, {"C": [[0, 0], [0, 1]]}])
@pytest.mark.parametrize(
    ("y", "w"),
    [
        ([0, 9], [0, 1]),
        ([0, 9], [-1, 1]),
        ([0, 0], [1, -1]),
        ([0, 0], [1, math.inf]),
        ([0, 0], [1, math.nan]),
        ([0, math.inf], [1, 1]),
        ([0, -1e200], [1, 1]),
        ([0, math.nan], [1, 1]),
        ([0, 0, 0], [1, 1, 1]),
    ],
)
def test_witnesses_that_prove_nothing(given, y, w):
    problem = SubgraphProblem(EDGE, root=0, gamma=1, **given)
    assert upper_bound(problem, UpperWitness(np.array(y, float), np.array(w, float))) == math.inf


@pytest.mark.parametrize("dense_size", [9, 0])
def test_the_slack_bracket(monkeypatch, dense_size):
    monkeypatch.setattr(slack, "DENSE_SIZE", dense_size)
    monkeypatch.setattr(slack.lanczos_estimates, "__defaults__", (12,))
    rng = np.random.default_rng(0)
    for k in range(16):
        graph = Graph.from_edges(4, [0, 1, 2, 1][: 3 + k % 2], [1, 2, 3, 3][: 3 + k % 2])
        x, delta = rng.random(4) * rng.choice([0.1, 9]), rng.choice([0.01, 0.3])
        given = {"signal": x} if k % 3 else {"C": np.outer(x, x) + np.diag(x)}
        problem = SubgraphProblem(graph, root=0, gamma=rng.choice([0.01, 1.5]), **given)
        masses, y = rng.normal(size=4), rng.normal(size=4) * rng.choice([0.1, 999])
        found, d = slack.slack_bracket(problem, delta, masses, y), graph.degrees
        norm = slack.objective_norm(problem)
        assert norm == pytest.approx(np.linalg.norm(problem.C, 2))
        assert found.failure_probability == (0 if dense_size else 2e-9)

        m = abs(masses) / np.linalg.norm(masses)
        Q = problem.Q(m, factored=True).toarray() / np.sqrt(np.outer(d, d))
        lower = m @ problem.C @ m + norm * np.linalg.eigvalsh(Q)[0] / delta
        y = y - d @ y / d.sum()
        y = y * math.sqrt(min(1, norm / delta / (d @ y**2)))
        upper = np.linalg.eigvalsh(problem.C + problem.P(y, factored=True))[-1]
        assert (found.lower, found.upper) == pytest.approx((lower, upper), rel=1e-7, abs=1e-9)
        assert found.lower < lower
        assert found.upper > upper


def test_slack_brackets_keep_the_better_ends_and_both_risks():
    first, second = slack.SlackBracket(1, 4, 0.25), slack.SlackBracket(2, 5, 0.5)
    assert first.tightened(second) == second.tightened(first) == (2, 4, 0.75)


def test_the_width_is_reached_on_a_star_with_a_leaf_as_root():
    problem = SubgraphProblem(named.star(99), np.ones(100), root=1, gamma=1)
    G = slack.by_degrees(problem, problem.Q(np.eye(100)[0], factored=True)).toarray()
    assert slack.width(problem, 0.1) == pytest.approx(np.linalg.norm(G, 2) / 0.1)
    assert slack.width(SubgraphProblem(EDGE, [1, 1], root=0, gamma=0.1)) == 1


def test_the_slack_bracket_holds_before_lanczos_has_converged(monkeypatch):
    problem = SubgraphProblem(named.path(9), np.arange(9), root=0, gamma=1)
    tight = slack.slack_bracket(problem, 0.1, np.ones(9), np.arange(9.0))
    monkeypatch.setattr(slack, "DENSE_SIZE", 0)
    monkeypatch.setattr(slack.lanczos_estimates, "__defaults__", (2,))
    assert (
        tight.tightened(slack.slack_bracket(problem, 0.1, np.ones(9), np.arange(9.0)))[:2]
        == (tight[:2])
    )


@pytest.mark.parametrize("given", [{"signal": [0]}, {"C": [[0]]}])
def test_the_slack_bracket_of_a_lone_root_without_signal(given):
    problem = SubgraphProblem(named.empty(1), root=0, gamma=1, **given)
    lower, upper, _ = slack.slack_bracket(problem, 0.1, np.ones(1), np.ones(1))
    assert -1e-9 < lower <= 0 <= upper < 1e-9


def test_masses_of_any_scale():
    for scale in (1e-200, 1e200):
        assert RankOne(np.array([3, 4]) * scale, np.zeros(2)).masses == pytest.approx([0.6, 0.8])
