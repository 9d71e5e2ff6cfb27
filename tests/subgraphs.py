"""Awkward subgraph problems, and both certificates restated in exact arithmetic."""

from fractions import Fraction

import numpy as np

from graphcert import Graph, SubgraphProblem
from graphcert.problems import named


def awkward_problem(seed, max_nodes=40):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, max_nodes))
    later = np.arange(1, n + 1)
    graph = [
        lambda: named.path(n),
        lambda: named.star(n),
        lambda: named.grid(1 + n % 6, 1 + n // 6),
        lambda: named.complete(1 + n // 4),
        lambda: Graph.from_edges(n, *rng.integers(n, size=(2, n))),
        lambda: Graph.from_edges(n + 1, later, (later * rng.random(n) ** 3).astype(int)),
    ][seed % 6]()
    n = graph.n_nodes
    signal = [
        rng.poisson(1, n),
        np.ones(n),
        np.arange(n) == rng.integers(n),
        10 ** rng.uniform(-6, 6, n),
        10 ** rng.uniform(-6, 6, n) * (rng.random(n) < 0.3),
    ][seed % 5]
    gamma = 0.01 * 200 ** rng.choice([0, 1, rng.random(), rng.random()])
    return SubgraphProblem(graph, signal, root=int(rng.integers(n)), gamma=gamma)


def assert_exactly_proved(bracket):
    problem = bracket.problem
    A, root, tau = problem.graph.adjacency, problem.root_position, Fraction(problem.gamma) ** 2 / 2
    around = {i: A.indices[A.indptr[i] : A.indptr[i + 1]] for i in problem.component}

    def exact(values):
        return [Fraction(value) for value in values.tolist()]

    m, y = exact(bracket.primal.m), exact(bracket.primal.y)
    assert y[root] == 0
    assert all(mass == 0 or (mass > 0 and i in around) for i, mass in enumerate(m))
    for i, near in around.items():
        if i != root and m[i]:
            assert y[i] > 0
            assert sum(m[j] * (y[i] - y[j]) for j in near) >= tau * len(near) * m[i] * y[i]

    w, y = exact(bracket.dual.w), exact(bracket.dual.y)
    assert y[root] == 0
    Pw = {
        i: sum(w[j] * (y[i] - y[j]) ** 2 for j in near) / 2 - tau * len(near) * y[i] ** 2 * w[i]
        for i, near in around.items()
    }
    if problem.signal is None:
        C = [exact(row) for row in problem.C]
        value = sum(m[i] * C[i][j] * m[j] for i in around for j in around)
        for i in around:
            assert w[i] > 0
            assert sum(C[i][j] * w[j] for j in around) + Pw[i] <= Fraction(bracket.upper) * w[i]
    else:
        x = exact(problem.signal)
        value = sum(x[i] * m[i] for i in around) ** 2
        for i, near in around.items():
            assert w[i] > 0 or (w[i] == 0 and all(y[j] == y[i] for j in near))
            assert w[i] - Pw[i] >= x[i]
        assert sum(x[i] * w[i] for i in around) <= Fraction(bracket.upper)
    assert Fraction(bracket.lower) <= value / sum(mass * mass for mass in m)
