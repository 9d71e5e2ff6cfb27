import itertools
import json
import math
from functools import partial

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import graphcert as gc
from graphcert.problems import named
from graphcert.problems.planted import planted_partition
from graphcert.problems.points import by_falling_size
from graphcert.solvers.leiden.levels import leiden_passes
from graphcert.testing.strategies import graphs


def recovered(result, planted):
    return (result.clusters.labels == by_falling_size(planted.labels)).all()


def best_with_at_most(problem, most):
    labellings = [[0]]
    for _ in range(problem.graph.n_nodes - 1):
        labellings = [[*z, c] for z in labellings for c in range(min(max(z) + 2, most))]
    return max(problem.B[z[:, None] == z].sum() for z in np.array(labellings))


@given(
    graphs(max_nodes=7),
    st.sampled_from([{}, {"resolution": 1.0}, {"resolution": 1.7}, {"model": "planted"}]),
    st.integers(0, 3),
)
def test_every_claim_holds_against_brute_force(graph, options, extra):
    k = min(connected_components(graph.adjacency)[0] + extra, graph.n_nodes) if extra else None
    result = gc.cluster(graph, k, **options)
    z = result.clusters.labels
    most = getattr(result.solution and result.solution.problem, "max_clusters", None)
    best = best_with_at_most(result.problem, most or graph.n_nodes)
    assert result.value == pytest.approx(result.problem.B[z[:, None] == z].sum(), abs=1e-9)
    assert result.bound >= best - 1e-12
    if result.status == "certified" or (k is None and result.status != "unstructured"):
        assert result.value == pytest.approx(best, abs=1e-9)
    pieces = connected_components(graph.adjacency.toarray() * (z[:, None] == z))[0]
    assert pieces == result.n_clusters == (k or pieces)
    assert (np.diff(np.bincount(z)) <= 0).all()
    assert json.loads(result.to_json())["status"] == result.status


@pytest.mark.parametrize(
    ("sizes", "p", "q"),
    [([60, 40, 25], 0.6, 0.05), ([900, 700, 500, 400], 0.12, 0.004), ([12] * 40, 0.95, 0.001)],
)
def test_planted_clusters_are_recovered_and_certified_without_their_number(sizes, p, q):
    planted = planted_partition(sizes, p, q, seed=3)
    result = gc.cluster(planted.graph.adjacency)
    assert recovered(result, planted)
    assert (result.status, result.gap) == ("certified", 0)
    assert result.failure_probability == (1e-9 if sum(sizes) > 2000 else 0)
    assert recovered(gc.cluster(planted.graph, bound=False), planted)
    assert gc.cluster(planted.graph, len(sizes)).status == "certified"


def test_the_solver_closes_a_bracket_that_the_closed_form_cannot():
    planted = planted_partition([30] * 3, 0.6, 0.1, seed=1)
    result = gc.cluster(planted.graph)
    assert not gc.certificates.certify_partition(result.problem, result.clusters).holds
    assert (result.status, result.solution.solver) == ("certified", "branch-and-cut")
    assert result.bound - result.value <= 1e-9 * result.bound


def test_a_fractional_optimum_is_bounded_and_agrees_with_the_oracle():
    result = gc.cluster(named.karate(), resolution=1, program="psd")
    oracle = gc.solve(result.problem, "clarabel")
    assert result.status == "bounded"
    assert result.modularity == pytest.approx(
        nx.community.modularity(
            nx.from_scipy_sparse_array(result.graph.adjacency), result.to_sets()
        )
    )
    assert result.value < oracle.lower <= result.bound <= oracle.upper * 1.001
    assert "Not proved" in result.explain()


def test_a_named_solver_is_run_even_where_the_closed_form_holds():
    seen = []
    result = gc.cluster(named.two_cliques(6), solver="scs", callback=seen.append)
    assert (result.status, result.solution.solver) == ("certified", "scs")
    assert seen[0].gap > result.solution.gap


def test_labels_alone_claim_nothing():
    result = gc.cluster(named.two_cliques(6), bound=False)
    assert (result.status, result.n_clusters, result.bound) == ("unproved", 2, math.inf)
    assert result.to_dict()["bound"] is None
    assert "Proved" not in result.explain()


def test_a_count_that_the_graph_does_not_suggest_is_met_and_not_certified_falsely():
    planted = planted_partition([20] * 3, 0.9, 0.05)
    for k in (1, 2, 4, 9):
        result = gc.cluster(planted.graph, k, resolution=1, program="psd")
        assert (result.n_clusters, result.status) == (k, "bounded")
        assert "any number of clusters" in result.explain()
        assert gc.cluster(planted.graph, k, bound=False).n_clusters == k


def test_answers_depend_on_names_and_not_on_their_order():
    edges = [(f"n{i}", f"n{j}") for i, j in nx.grid_2d_graph(9, 9).edges]
    shuffled = [edges[i][::-1] for i in np.random.default_rng(0).permutation(len(edges))]
    for bound in (True, False):
        first, *others = (
            gc.cluster(graph, seed=5, bound=bound, program="psd").labels
            for graph in (edges, shuffled, nx.Graph(edges), nx.Graph(shuffled))
        )
        assert all(labels == first for labels in others)
    assert list(others[-1]) == list(gc.as_graph(nx.Graph(shuffled)).nodes)


@pytest.mark.parametrize("options", [{}, {"bound": False}, {"program": "nuclear"}])
def test_renaming_and_reordering_the_nodes_changes_nothing(options):
    network = nx.powerlaw_cluster_graph(60, 3, 0.6, seed=1)
    names = np.random.default_rng(0).permutation(60).tolist()
    renamed = [(f"x{names[i]}", f"x{names[j]}") for i, j in network.edges]
    first, second = (gc.cluster(graph, **options) for graph in (network, renamed))
    assert (first.value, first.bound) == (second.value, second.bound)
    assert {frozenset(f"x{names[i]}" for i in nodes) for nodes in first.to_sets()} == set(
        map(frozenset, second.to_sets())
    )
    if first.solution is not None:
        again = gc.check(second.solution.problem, second.solution)
        assert (again.lower, again.upper) == pytest.approx(
            (first.solution.lower, first.solution.upper), rel=1e-4
        )


def test_without_a_time_limit_the_clock_changes_nothing(monkeypatch):
    graph = planted_partition([15] * 3, 0.4, 0.1).graph
    usual = gc.cluster(graph, resolution=1)
    hours = itertools.count(step=3600.0)
    monkeypatch.setattr("time.monotonic", lambda: next(hours))
    slow = gc.cluster(graph, resolution=1)
    assert (slow.labels, slow.bound) == (usual.labels, usual.bound)
    assert "time limit cut" in gc.cluster(graph, resolution=1, time_limit=1).explain()


def test_ctrl_c_during_the_bound_gives_the_labels_and_the_bound_so_far():
    def interrupt(progress):
        raise KeyboardInterrupt

    karate = named.karate()
    for call in (partial(gc.cluster, karate), partial(gc.judge, karate, "club")):
        with pytest.raises(gc.Interrupted) as stop:
            call(resolution=1, callback=interrupt)
        assert (stop.value.result.status, stop.value.result.graph) == ("bounded", karate)


def test_awkward_graphs_are_clustered_by_stated_rules():
    network = nx.MultiDiGraph(nx.disjoint_union(nx.barbell_graph(8, 0), nx.path_graph(2)))
    network.add_edges_from([(0, 0), (0, 1)])
    network.add_node("alone")
    result = gc.cluster(gc.as_graph(network, directed=False))
    assert result.clusters.sizes.tolist() == [8, 8, 2, 1]
    assert result.labels["alone"] == 3
    for rule in ("loop", "isolated node", "2 components"):
        assert rule in " ".join(result.notes)


@pytest.mark.parametrize(
    ("graph", "count"),
    [(named.empty(1), 1), (named.empty(4), 4), (named.complete(9), 1), (named.star(30), 1)],
)
def test_graphs_that_cannot_be_divided_are_unstructured(graph, count):
    result = gc.cluster(graph)
    assert (result.n_clusters, result.status) == (count, "unstructured")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 1}, "2 components"),
        ({"n_clusters": 5}, "4 nodes"),
        ({"n_clusters": 0}, "whole number"),
        ({"n_clusters": 2.5}, "whole number"),
        ({"program": "leiden"}, "program"),
        ({"model": "cpm"}, "model"),
        ({"resolution": 0}, "resolution"),
        ({"solver": "saddle"}, "solver"),
        ({"solver": "alm", "bound": False}, "solver"),
        ({"seed": -1}, "seed"),
        ({"time_limit": 0}, "time limit"),
        ({"program": "nuclear", "resolution": 1}, "no model or resolution"),
    ],
)
def test_bad_requests_are_refused_with_the_reason(options, message):
    with pytest.raises(gc.InputError, match=message):
        gc.cluster([(0, 1), (2, 3)], **options)


def test_the_callers_matrix_is_left_as_it_was():
    matrix = sparse.csr_array(named.karate().adjacency.toarray())
    gc.cluster(matrix, bound=False)
    assert matrix.data.flags.writeable
    assert (matrix != named.karate().adjacency).nnz == 0


def test_a_time_limit_that_is_already_over_still_gives_labels():
    planted = planted_partition([50] * 4, 0.6, 0.02)
    result = gc.cluster(planted.graph, time_limit=1e-9)
    assert recovered(result, planted)
    assert result.status == "unproved"
    assert "stopped before a bound" in result.explain()


def test_ctrl_c_during_the_search_gives_the_best_labels_so_far(monkeypatch):
    real, calls = leiden_passes, iter(range(6))

    def interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        real(*arguments)

    monkeypatch.setattr("graphcert.solvers.leiden.runs.leiden_passes", interrupted)
    with pytest.raises(gc.Interrupted) as stop:
        gc.cluster(named.two_cliques(8))
    result = stop.value.result
    assert (result.n_clusters, result.status) == (2, "unproved")
    assert "interrupted" in result.explain()


def test_a_callback_can_stop_the_bound():
    def stop(progress):
        raise StopIteration

    result = gc.cluster(named.karate(), resolution=1, callback=stop)
    assert (result.status, result.solution.status) == ("bounded", "interrupted")


def test_program_2_is_minimised():
    planted = planted_partition([25, 20], 0.9, 0.05)
    result = gc.cluster(planted.graph, program="nuclear")
    assert recovered(result, planted)
    assert (result.program, result.scaled_value) == ("nuclear", None)
    assert result.bound <= result.value
    assert "lower cost" in result.explain()


def test_the_modularity_bound_is_above_the_karate_clubs_known_optimum():
    result = gc.cluster(gc.problems.named.karate(), resolution=1, program="psd")
    assert result.modularity == pytest.approx(0.41979, abs=1e-5)
    assert 0.41979 < result.modularity_bound < 0.45
