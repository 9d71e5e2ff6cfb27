"""Both certificates of the subgraph SDP, restated in exact arithmetic."""

from fractions import Fraction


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
