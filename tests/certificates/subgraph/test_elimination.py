import math

import numpy as np
import pytest
from subgraphs import assert_exactly_proved

from graphcert import SubgraphProblem, solve
from graphcert.certificates.subgraph import elimination
from graphcert.certificates.subgraph.checker import check
from graphcert.problems import named


@pytest.mark.parametrize("kind", [elimination.ZMatrix, elimination.IterativeZMatrix])
def test_the_solution_is_positive_just_when_the_matrix_is_definite(kind):
    B = named.grid(6, 6).adjacency
    top, ones = 4 * math.cos(math.pi / 7), np.ones(36)
    expected = np.linalg.solve(1.001 * top * np.eye(36) - B.toarray(), ones)
    assert kind(B).solve(1.001 * top * ones, ones) == pytest.approx(expected)
    assert not (kind(B).solve(0.999 * top * ones, ones) > 0).all()


def test_conjugate_gradients_repair_as_well_as_elimination(monkeypatch):
    problem = SubgraphProblem(named.karate(), np.arange(34) % 5, root=16, gamma=0.6)
    solution = solve(problem)
    point = solution.primal.masses + 1e-3, solution.dual.y
    direct = check(problem, *point)
    monkeypatch.setattr(elimination, "MANY_OPERATIONS", 0)
    iterative = check(problem, *point)
    assert (iterative.lower, iterative.upper) == pytest.approx((direct.lower, direct.upper))
    assert_exactly_proved(iterative)
