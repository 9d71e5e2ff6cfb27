import json
import pickle
from itertools import combinations

import joblib
import networkx as nx
import numpy as np
import pytest
from scipy import stats

import graphcert as gc
from graphcert.problems.named import grid, path
from graphcert.scan_statistic.preparation import FAMILIES

MAP = grid(10, 10)
PEOPLE = np.random.default_rng(0).integers(500, 2000, 100)
CORNER, BAR = {0, 1, 2, 10, 11, 20}, {75, 76, 77, 78}


def counts(*planted, seed=0):
    rates = np.full(100, 0.02)
    for nodes, risk in planted:
        rates[list(nodes)] *= risk
    return np.random.default_rng(seed).poisson(rates * PEOPLE)


def scan(cases, **options):
    return gc.scan(MAP, cases=cases, population=PEOPLE, **{"replicates": 99, **options})


def connected_sets(network, most):
    for size in range(1, most + 1):
        for nodes in combinations(network, size):
            if nx.is_connected(network.subgraph(nodes)):
                yield list(nodes)


@pytest.mark.parametrize("candidates", FAMILIES)
def test_two_planted_clusters_are_found_in_order(candidates):
    cases = counts((CORNER, 3), (BAR, 2.5))
    result = scan(cases, candidates=candidates, replicates=19)
    first, second = result.clusters[:2]
    assert (set(first.nodes), set(second.nodes)) == (CORNER, BAR)
    assert first.p_value == second.p_value == result.p_value == 0.05
    assert result.statistic == first.statistic > second.statistic
    observed = cases[list(BAR)].sum()
    expected = cases.sum() * PEOPLE[list(BAR)].sum() / PEOPLE.sum()
    rest = (cases.sum() - observed) / (cases.sum() - expected)
    assert (second.observed, second.expected) == pytest.approx((observed, expected))
    assert second.relative_risk == pytest.approx(observed / expected / rest)
    assert {node for node, weight in result.inclusion.items() if weight > 0.5} == CORNER | BAR


def test_each_cluster_has_its_own_refinement():
    first, second = scan(counts((CORNER, 3), (BAR, 2.5))).clusters[:2]
    assert (set(first.certificate.refined), set(second.certificate.refined)) == (CORNER, BAR)


def test_low_clusters_are_found_on_request():
    cases = counts((CORNER, 0.1), (BAR, 3))
    low = scan(cases, direction="low").clusters[0]
    assert set(low.nodes) == CORNER
    assert low.relative_risk < 0.2
    assert low.p_value == 0.01


def test_each_model_finds_the_cluster():
    generator, inside = np.random.default_rng(0), np.isin(np.arange(100), list(CORNER))
    cases = generator.binomial(60, np.where(inside, 0.6, 0.1))
    for model, columns in [
        ("bernoulli", {"cases": cases, "controls": 60 - cases}),
        ("bernoulli", {"cases": cases, "population": np.full(100, 60), "model": "bernoulli"}),
        ("bernoulli", {"cases": inside}),
        ("bernoulli", {"values": inside}),
        ("poisson", {"cases": cases, "expected": np.ones(100)}),
        ("gaussian", {"values": 1e9 + generator.normal(6 * inside)}),
        ("gaussian", {"values": 1e-200 * generator.normal(-6 * inside), "direction": "low"}),
    ]:
        result = gc.scan(MAP, replicates=99, **columns)
        assert (result.model, set(result.clusters[0].nodes)) == (model, CORNER)
        assert result.p_value == 0.01


NULLS = {
    "poisson": lambda rng: {"cases": rng.poisson(0.002 * PEOPLE[:20]), "population": PEOPLE[:20]},
    "bernoulli": lambda rng: {
        "cases": (cases := rng.binomial(PEOPLE[:20] // 100, 0.3)),
        "controls": PEOPLE[:20] // 100 - cases,
    },
    "gaussian": lambda rng: {"values": rng.standard_exponential(20)},
    "rates": lambda rng: {
        "values": rng.poisson(0.01 * (people := PEOPLE[:20] ** 2 / 1e3)) / people,
        "population": people,
    },
    "heavy tails": lambda rng: {"values": rng.standard_cauchy(20)},
}


def null_ranks(model, **options):
    """How many of 200 maps with no cluster get each of the p-values 0.1, 0.2, ..., 1."""
    generator, graph = np.random.default_rng(5), grid(4, 5)
    options |= {"replicates": 9, "workers": 1, "max_clusters": 1}
    p = [gc.scan(graph, seed=k, **options, **NULLS[model](generator)).p_value for k in range(200)]
    return np.bincount(np.rint(10 * np.array(p)).astype(int), minlength=11)[1:]


@pytest.mark.parametrize(
    ("model", "candidates"), [*((model, "trees") for model in NULLS), ("poisson", "sdp")]
)
def test_p_values_are_uniform_under_the_null(model, candidates):
    assert stats.chisquare(null_ranks(model, candidates=candidates, dispersion=1)).pvalue > 0.005


@pytest.mark.parametrize("model", ["poisson", "bernoulli"])
def test_an_estimated_dispersion_makes_no_p_value_too_small(model):
    # Its null hypothesis holds every dispersion, so at any one of them it may be conservative.
    at_most = null_ranks(model).cumsum()[:5]
    assert (at_most <= stats.binom.ppf(0.95, 200, np.arange(1, 6) / 10)).all()
    assert at_most[-1] > 0


def test_ties_count_against_the_data():
    # Every replicate is the data again, but for the names of the nodes.
    result = gc.scan(nx.empty_graph(4), cases=[0, 1, 0, 0], replicates=99)
    assert result.p_value == 1


@pytest.mark.parametrize("seed", range(8))
def test_a_clear_cluster_is_the_best_of_all_connected_sets(seed):
    generator = np.random.default_rng(seed)
    network = nx.connected_watts_strogatz_graph(10, 4, 0.5, seed=seed)
    sets = list(connected_sets(network, 5))
    planted = np.isin(np.arange(10), generator.choice(np.array(sets[:80], object)))
    cases = generator.poisson(np.where(planted, 90, 30))

    def llr(nodes):
        inside, share, total = cases[nodes].sum(), len(nodes) / 10, cases.sum()
        fitted = max(inside / total, share)
        return stats.binom.logpmf(inside, total, fitted) - stats.binom.logpmf(inside, total, share)

    best = max(sets, key=llr)
    found = gc.scan(network, cases=cases, expected=np.ones(10), replicates=0).clusters[0]
    assert sorted(found.nodes) == sorted(best)
    assert found.llr == pytest.approx(llr(best))


@pytest.mark.parametrize("seed", range(12))
def test_clusters_of_noise_are_connected_disjoint_and_ordered(seed):
    generator = np.random.default_rng(seed)
    network = nx.gnm_random_graph(40, 50, seed=seed)
    cases = generator.poisson(generator.gamma(1, 10.0 ** (seed % 6), 40)).astype(float)
    cases[generator.random(40) < 0.15] = np.nan
    result = gc.scan(
        network,
        cases=cases,
        expected=np.ones(40),
        replicates=19,
        max_share=0.3,
        direction=("high", "low")[seed % 2],
        candidates=list(FAMILIES)[seed // 4],
    )
    sets = result.to_sets()
    assert all(nx.is_connected(network.subgraph(nodes)) for nodes in sets)
    assert sum(map(len, sets)) == len(set().union(*sets))
    p = [cluster.p_value for cluster in result.clusters]
    assert p == sorted(p)
    for cluster in result.clusters:
        assert cluster.llr > 0
        assert cluster.expected <= 0.3001 * np.nansum(cases)
    assert ((result.weights >= 0) & (result.weights <= 1)).all()


def test_a_large_cluster_is_outlined_whole():
    rows, columns = np.divmod(np.arange(3600), 60)
    truth = (rows < 12) | ((columns < 10) & (rows < 50))
    alarms = truth ^ (np.random.default_rng(0).random(3600) < 0.05)
    result = gc.scan(grid(60, 60), cases=alarms, replicates=0)
    assert len(set(result.clusters[0].nodes) ^ set(np.flatnonzero(truth))) < 40
    assert np.mean((result.weights > 0.5) == truth) > 0.99


def test_a_ratio_beyond_the_range_of_floats_keeps_its_order():
    values = [
        gc.scan(MAP, cases=10**k * counts((CORNER, 3)), expected=PEOPLE, replicates=0, dispersion=1)
        for k in (0, 2, 5, 9)
    ]
    assert all(set(result.clusters[0].nodes) >= CORNER for result in values)
    assert np.isfinite([result.statistic for result in values]).all()
    assert (np.diff([result.statistic for result in values]) > 0).all()


@pytest.mark.parametrize("candidates", FAMILIES)
@pytest.mark.parametrize(
    "columns",
    [{"cases": [0] * 6, "expected": [1] * 6}, {"values": [0.1] * 6}, {"cases": [1] * 6}],
    ids=["no cases", "constant", "all alarms"],
)
def test_a_flat_map_has_p_1(columns, candidates):
    result = gc.scan(path(6), replicates=19, candidates=candidates, **columns)
    assert [(cluster.llr, cluster.p_value) for cluster in result.clusters] == [(0, 1)]
    assert "no evidence" in result.explain()


def test_the_sdp_bounds_every_set_as_well_connected_as_the_cluster():
    from graphcert.certificates.subgraph.connectivity import conductance

    network, cases = nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 3)), np.full(9, 20)
    cases[[0, 1, 8]] = 70, 60, 40
    result = gc.scan(network, cases=cases, expected=np.ones(9), replicates=0)
    certificate = result.clusters[0].certificate
    problem = certificate.problem
    scores = [
        problem.signal[nodes].sum() ** 2 / len(nodes)
        for nodes in connected_sets(network, 9)
        if problem.root in nodes and conductance(network, nodes, problem.root) >= problem.gamma
    ]
    assert result.solution.status == "optimal"
    assert certificate.score == pytest.approx(max(scores))
    assert max(scores) <= result.solution.upper < np.sum(problem.signal**2)
    assert set(certificate.refined) == set(result.clusters[0].nodes) == {0, 1}


def test_the_seed_moves_only_the_replicates():
    cases = counts((CORNER, 1.6))
    first, again, other = (scan(cases, seed=s, workers=w) for s, w in [(1, 1), (1, 3), (2, 1)])
    assert first.to_dict() == again.to_dict()
    assert not np.isin(first.null_statistics, other.null_statistics).any()
    untested = scan(cases, replicates=0)
    assert untested.statistic == first.statistic == other.statistic
    assert untested.clusters[0].nodes == other.clusters[0].nodes
    assert untested.p_value is None
    assert "nothing is tested" in untested.explain()


def test_dask_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    cases = counts((CORNER, 1.6))
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster),
        distributed.get_task_stream() as tasks,
        joblib.parallel_config(backend="dask"),
    ):
        remote = scan(cases, replicates=199)
    assert tasks.data
    assert remote.to_dict() == scan(cases, replicates=199).to_dict()


def test_a_stopped_scan_rests_on_the_replicates_so_far():
    seen = []

    def interrupt(done, total):
        seen.append((done, total))
        raise KeyboardInterrupt

    cases = counts((CORNER, 3))
    with pytest.raises(gc.Interrupted) as stop:
        scan(cases, replicates=9999, callback=interrupt)
    for result in (
        stop.value.result,
        scan(cases, replicates=9999, time_limit=1e-6),
    ):
        assert seen == [(result.replicates, 9999)]
        assert result.p_value == 1 / (result.replicates + 1)
        assert "Stopped after" in result.notes[-1]
        assert result.solution.upper >= result.clusters[0].certificate.score


def test_results_survive_json_and_pickle():
    result = scan(counts((CORNER, 3)))
    assert set(json.loads(result.to_json())["clusters"][0]["nodes"]) == CORNER
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()
    assert set(np.flatnonzero(np.array(result.node_columns()["cluster"]) == 1)) == CORNER


def test_showing_a_result_runs_no_solver(monkeypatch, tmp_path):
    from graphcert.cli.terminal import describe

    monkeypatch.setattr("graphcert.scan_statistic.certificate.solve", pytest.fail)
    result = scan(counts((CORNER, 3)))
    for show in (repr, describe, gc.ScanResult._repr_html_, gc.ScanResult.to_json):
        assert show(result)
    gc.pictures.save_report(result, tmp_path / "report.html")
    assert "certificate" not in vars(result.clusters[0])


def test_names_and_their_order_do_not_change_the_result():
    cases, rows = counts((CORNER, 1.6)), np.random.default_rng(1).permutation(100)
    moved = MAP.adjacency[rows][:, rows]
    other = gc.scan(moved, cases=cases[rows], population=PEOPLE[rows], replicates=99)
    result = scan(cases)
    assert np.array_equal(other.null_statistics, result.null_statistics)
    assert np.array_equal(other.weights, result.weights[rows])
    assert tuple(rows[list(other.clusters[0].nodes)]) == result.clusters[0].nodes
