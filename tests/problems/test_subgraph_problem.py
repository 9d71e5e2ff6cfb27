import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from graphcert import Graph, InputError, SubgraphProblem
from graphcert.problems import named
from graphcert.testing.strategies import graphs


def laplacian(n, i, j):
    difference = np.eye(n)[i] - np.eye(n)[j]
    return np.outer(difference, difference)


@given(graphs(), st.integers(0, 99))
def test_q_is_as_defined_and_p_is_its_adjoint(graph, seed):
    rng, n = np.random.default_rng(seed), graph.n_nodes
    problem = SubgraphProblem(graph, np.ones(n), root=seed % n, gamma=0.6)
    V, F = rng.standard_normal((2, n, 3))
    M, Y = V @ V.T, F @ F.T
    on_edges = sum(M[i, j] * laplacian(n, i, j) for i, j in zip(*graph.edges, strict=True))
    star = sum(graph.degrees[i] * M[i, i] * laplacian(n, seed % n, i) for i in range(n))
    Q, P = problem.Q(M).toarray(), problem.P(Y).toarray()
    assert_allclose(Q, on_edges - 0.18 * star, atol=1e-12)
    assert np.vdot(Q, Y) == pytest.approx(np.vdot(P, M), abs=1e-10)
    assert_allclose(problem.Q(V, factored=True).toarray(), Q, atol=1e-12)
    assert_allclose(problem.P(F, factored=True).toarray(), P, atol=1e-12)


def test_only_the_roots_component_counts():
    problem = SubgraphProblem(
        [("a", "b"), ("c", "d"), ("d", "e")],
        dict(zip("edcba", range(5), strict=True)),
        root="e",
        gamma=0.3,
    )
    assert problem.reachable_signal.tolist() == [0, 0, 2, 1, 0]
    assert list(problem.connected.graph.nodes) == ["c", "d", "e"]
    assert problem.connected.root_position == 2
    assert [part.tolist() for part in problem.layers] == [[4, 3, 2], [0, 1, 2]]


def test_weights_are_ignored_with_a_note():
    problem = SubgraphProblem(Graph.from_edges(2, [0], [1], [5.0]), [1, 1], root=0, gamma=0.3)
    assert problem.graph.degrees.tolist() == [1, 1]
    assert "ignored" in problem.graph.notes[-1]


def test_the_users_arrays_stay_their_own():
    x, C = np.ones(3), np.ones((3, 3))
    ranked, general = (
        SubgraphProblem(named.path(3), root=0, gamma=1, **data)
        for data in ({"signal": x}, {"C": C})
    )
    x[0] = C[0, 0] = 7
    assert ranked.C.max() == general.C.max() == 1
    assert (ranked.default_solver, general.default_solver) == ("saddle", "mirror-descent")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"signal": [1, -1, 1]}, "negative at 1 of 3 nodes, first at 1"),
        ({"signal": [1, 1, np.nan]}, "NaN"),
        ({"signal": [1, 1, np.inf]}, "infinite"),
        ({"signal": [1, 1]}, "2 values"),
        ({"root": 3}, "no node 3"),
        ({"gamma": 0}, "gamma"),
        ({"gamma": 1e200}, "gamma"),
        ({"signal": None}, "either"),
        ({"C": np.eye(3)}, "either"),
        ({"signal": None, "C": np.eye(2)}, "shape"),
        ({"signal": None, "C": -np.eye(3)}, "from 0"),
        ({"signal": None, "C": np.tri(3)}, "symmetric"),
    ],
)
def test_bad_input_names_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        SubgraphProblem(named.path(3), **{"signal": [1, 1, 1], "root": 0, "gamma": 0.3, **change})
