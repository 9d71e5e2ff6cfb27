from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import graphcert as gc
from graphcert.problems.named import cycle, grid

MAP = grid(12, 12)
PEOPLE = np.random.default_rng(0).integers(500, 2000, 144)
LEFT, RIGHT = [62, 63, 74, 75], [67, 68, 79, 80]


def counts(seed, risk, rate=0.02, people=PEOPLE):
    raised = np.where(np.isin(np.arange(144), LEFT + RIGHT), risk, 1)
    return np.random.default_rng(seed).poisson(rate * people * raised)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rate", [0.02, 0.2])
def test_two_hotspots_four_hops_apart_stay_two(seed, rate):
    result = gc.scan(
        MAP, cases=counts(seed, 2.2, rate), population=PEOPLE, replicates=19, max_clusters=2
    )
    left, right = sorted(result.to_sets()[:2], key=lambda nodes: LEFT[0] not in nodes)
    assert left & {*LEFT, *RIGHT} == set(LEFT)
    assert right & {*LEFT, *RIGHT} == set(RIGHT)
    assert result.clusters[1].is_significant
    assert result.weights[[65, 77]].min() < 0.1


@pytest.mark.parametrize("seed", range(4))
def test_a_cap_that_does_not_bind_leaves_the_outlines_alone(seed):
    options = {"cases": counts(seed, 1.7), "population": PEOPLE, "replicates": 0}
    caps = [{}, {"max_share": 0.45}, {"max_share": 0.4}, {"max_nodes": 100}]
    assert len({gc.scan(MAP, **options, **cap).clusters[0].nodes for cap in caps}) == 1


def test_the_outline_does_not_come_from_the_candidates():
    options = {"cases": counts(0, 1.9), "population": PEOPLE, "replicates": 0, "dispersion": 1}
    trees, growth = (gc.scan(MAP, **options, candidates=kind) for kind in ("trees", "growth"))
    assert trees.clusters[0].nodes == growth.clusters[0].nodes


def test_a_cap_in_nodes_binds():
    result = gc.scan(MAP, cases=counts(0, 3), population=PEOPLE, max_nodes=3, replicates=0)
    assert max(len(each.nodes) for each in result.clusters) == 3
    assert set(result.clusters[0].nodes) < set(LEFT + RIGHT)


@pytest.mark.parametrize("graph", [MAP, cycle(144), gc.as_graph(nx.balanced_tree(11, 2))], ids=repr)
def test_names_change_nothing_on_a_symmetric_map(graph):
    n = graph.n_nodes
    cases = counts(1, 2, people=1000)[:n]
    first = gc.scan(graph, cases=cases, expected=np.ones(n), replicates=19)
    for seed in range(3):
        rows = np.random.default_rng(seed).permutation(n)
        moved = graph.adjacency[rows][:, rows]
        other = gc.scan(moved, cases=cases[rows], expected=np.ones(n), replicates=19)
        assert (other.statistic, other.p_value) == (first.statistic, first.p_value)
        assert [set(rows[each.positions]) for each in other.clusters] == first.to_sets()


def placed(graph, x, y):
    return replace(graph, attributes={"x": tuple(x), "y": tuple(y)})


def test_coordinates_outline_a_circle_that_the_graph_does_not_show():
    # The cells are three times as tall as wide.
    y, x = np.divmod(np.arange(144), 12) * np.array([[3], [1]])
    disc = np.hypot(x - 5, y - 15) <= 3.7
    errors = np.zeros(2)
    for seed in range(10):
        cases = np.random.default_rng(seed).poisson(0.02 * PEOPLE * (1 + 0.45 * disc))
        for k, graph in enumerate((placed(MAP, x, y), MAP)):
            found = gc.scan(graph, cases=cases, population=PEOPLE, replicates=0).clusters[0]
            errors[k] += len(set(found.nodes) ^ set(np.flatnonzero(disc)))
    assert errors[0] < errors[1] / 2


def test_names_change_nothing_on_a_symmetric_map_with_coordinates():
    cases, (y, x) = counts(1, 2, people=1000), np.divmod(np.arange(144), 12)
    first = gc.scan(placed(MAP, x, y), cases=cases, expected=np.ones(144), replicates=19)
    rows = np.random.default_rng(0).permutation(144)
    moved = placed(gc.as_graph(MAP.adjacency[rows][:, rows]), x[rows], y[rows])
    other = gc.scan(moved, cases=cases[rows], expected=np.ones(144), replicates=19)
    assert np.array_equal(other.null_statistics, first.null_statistics)
    assert np.array_equal(other.weights, first.weights[rows])


def test_the_scanned_column_is_no_coordinate():
    x, y = np.random.default_rng(0).normal(size=(2, 144))
    result = gc.scan(placed(MAP, x, y), values="y", replicates=0)
    assert result.statistic == gc.scan(MAP, values=y, replicates=0).statistic


@pytest.mark.parametrize("model", ["poisson", "gaussian"])
@pytest.mark.parametrize("peak", [[], [93, 94, 123, 124]])
def test_a_broad_cluster_lists_its_peaks(peak, model):
    risk = np.where(np.arange(900) < 270, 2.0, 1.0)
    risk[peak] = 4
    cases = np.random.default_rng(0).poisson(50 * risk)
    data = {"cases": cases, "expected": np.ones(900)} if model == "poisson" else {"values": cases}
    result = gc.scan(grid(30, 30), **data, replicates=19)
    broad = result.clusters[0]
    assert len(set(broad.nodes) ^ set(range(270))) < 5
    assert [sorted(each.nodes) for each in broad.peaks] == [peak] * bool(peak)
    assert np.flatnonzero(result.node_columns()["peak"]).tolist() == peak
    assert ("is a broad region" in result.explain()) == bool(peak)
    for each in broad.peaks:
        assert each.observed == cases[peak].sum()
        assert each.expected == pytest.approx(4 * cases.mean())
        assert result.to_dict()["clusters"][0]["peaks"] == [each.to_dict()]


def test_both_directions():
    cases = counts(0, 1)
    cases[LEFT], cases[RIGHT] = 3 * cases[LEFT], cases[RIGHT] // 8
    result = gc.scan(MAP, cases=cases, population=PEOPLE, direction="both", replicates=99)
    assert {each.direction: sorted(each.nodes) for each in result.marked} == {
        "high": LEFT,
        "low": RIGHT,
    }


def test_a_list_that_is_cut_short_says_so():
    options = {"cases": counts(0, 3), "population": PEOPLE, "replicates": 19}
    short, whole = (gc.scan(MAP, **options, max_clusters=most) for most in (1, 2))
    assert (short.has_more_clusters, whole.has_more_clusters) == (True, False)
    assert "The list stops at 1" in short.notes[0]
    assert short.statistic == whole.statistic


def test_chance_clusters_are_not_marked():
    result = gc.scan(MAP, cases=counts(0, 1), population=PEOPLE, replicates=99)
    frame = result.to_frame()
    assert result.p_value > 0.05
    assert not frame["cluster"].any()
    assert set(frame["p_value"][frame["rank"] == 1]) == {result.p_value}
    assert frame["p_value"][frame["rank"] == 0].isna().all()


def test_rates_are_weighed_by_population_or_variance():
    people = np.where(np.arange(144) < 36, 30, 30_000)
    rates = counts(0, 1.3, 0.1, people) / people
    for weights in ({"population": people}, {"variance": 0.1 / people}):
        cluster = gc.scan(MAP, values=rates, replicates=99, **weights).clusters[0]
        assert sorted(cluster.nodes) in (LEFT, RIGHT)
        assert (cluster.rate, cluster.p_value) == pytest.approx((0.13, 0.01), abs=0.011)
