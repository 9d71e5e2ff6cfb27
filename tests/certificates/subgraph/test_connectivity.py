import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphcert._support.errors import InputError
from graphcert.certificates.subgraph.connectivity import check_connectivity, conductance, sweep_cut
from graphcert.graphs.graph import Graph
from graphcert.problems import named
from graphcert.testing.strategies import graphs


@st.composite
def rooted_sets(draw):
    graph = draw(graphs(min_nodes=1, max_nodes=8))
    root = draw(st.sampled_from(graph.nodes))
    return graph, {root, *draw(st.sets(st.sampled_from(graph.nodes))) ^ set(graph.nodes)}, root


def ratio(graph, nodes, part):
    A = graph.adjacency.toarray().astype(int)
    volume = int(A[list(part)].sum())
    edges = sum(int(A[i, j]) for i in part for j in set(nodes) - set(part))
    return Fraction(edges, volume) if volume else math.inf


def brute_force(graph, nodes, root):
    others = sorted(nodes - {root})
    parts = (part for k in range(len(nodes)) for part in itertools.combinations(others, k))
    return min(ratio(graph, nodes, part) for part in parts)


def assert_routes_the_degrees(graph, nodes, root, gamma, flow):
    inside = np.isin(np.arange(graph.n_nodes), list(nodes))
    demands = graph.degrees * inside
    demands[root] -= demands.sum()
    assert flow.sum(axis=0) == pytest.approx(demands)
    assert abs(flow + flow.T).sum() == 0
    capacities = graph.adjacency.multiply(inside).multiply(inside[:, None]) / gamma
    assert (abs(flow) - capacities * (1 + 1e-12)).max() <= 0


@settings(max_examples=200)
@given(rooted_sets(), st.floats(0.01, 1.2))
def test_max_flow_agrees_with_brute_force_and_shows_why(case, gamma):
    graph, nodes, root = case
    least = float(brute_force(*case))
    verdict = check_connectivity(graph, nodes, root, gamma)
    assert verdict.conductance == conductance(*case) == least
    assert verdict.holds == (least >= gamma)
    if verdict.holds:
        assert verdict.violating_set is None
        assert_routes_the_degrees(graph, nodes, root, gamma, verdict.flow)
    else:
        assert verdict.flow is None
        assert set(verdict.violating_set) <= nodes - {root}
        assert float(ratio(graph, nodes, verdict.violating_set)) < gamma


@pytest.mark.parametrize(("size", "tie"), [(2, 0.5), (4, 1 / 6), (6, 0.1)])
def test_a_tie_holds_and_the_next_float_fails(size, tie):
    graph = named.path(10)
    assert check_connectivity(graph, range(size), 0, tie).holds
    assert not check_connectivity(graph, range(size), 0, math.nextafter(tie, 1)).holds


def test_hubs_whose_capacities_need_more_than_32_bits():
    middle = np.arange(2, 70_002)
    graph = Graph.from_edges(70_002, np.repeat([0, 1], 70_000), np.tile(middle, 2))
    verdict = check_connectivity(graph, graph.nodes, 0, 1 / 3)
    assert verdict.conductance == 1 / 3
    assert_routes_the_degrees(graph, graph.nodes, 0, 1 / 3, verdict.flow)


def test_the_violating_set_is_given_by_name():
    edges = [("r", "a"), ("a", "b"), ("b", "c")]
    assert check_connectivity(edges, "rac", "r", 1e-9).violating_set == ("c",)


@settings(max_examples=100)
@given(rooted_sets(), st.lists(st.integers(-3, 3), min_size=8, max_size=8))
def test_the_sweep_cut_is_the_best_level_set(case, values):
    graph, nodes, root = case
    v = values[: graph.n_nodes]
    levels = [[i for i in nodes if abs(v[i] - v[root]) >= theta] for theta in range(1, 8)]
    cut = sweep_cut(graph, nodes, root, v)
    assert set(cut.nodes) in map(set, levels)
    assert cut.ratio == float(min(ratio(graph, nodes, part) for part in levels))


def test_a_negative_direction_of_q_sweeps_to_a_violating_set():
    graph, gamma = named.path(12), 0.3
    grounded = (np.diag(graph.degrees) * (1 - gamma**2 / 2) - graph.adjacency.toarray())[1:, 1:]
    values, vectors = np.linalg.eigh(grounded)
    assert values[0] < 0
    assert sweep_cut(graph, graph.nodes, 0, np.r_[0, vectors[:, 0]]).ratio < gamma


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda graph: conductance(graph, [1, 2], 0), "hold the root"),
        (lambda graph: conductance(graph, [0, 9], 0), "no node 9"),
        (lambda graph: check_connectivity(graph, [0], 0, 0), "gamma"),
        (lambda graph: sweep_cut(graph, [0, 1], 0, [0, np.nan, 1]), "finite"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call(named.path(3))


def test_the_sweep_finds_a_leaf_that_is_cut_off():
    assert sweep_cut(named.path(4), [0, 1, 3], 0, [0, 1, 0, 2]).nodes == (3,)


def test_a_signed_graph_has_no_conductance():
    with pytest.raises(InputError, match="Conductance"):
        conductance(Graph.from_edges(2, [0], [1], [-1]), [0, 1], 0)
