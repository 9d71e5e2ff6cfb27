import networkx as nx
import numpy as np
import pytest
from scipy import stats

import graphcert as gc
from graphcert.problems.named import grid
from graphcert.scan_statistic.dispersion import Dispersion, fitted
from graphcert.scan_statistic.models import Bernoulli, Poisson

MAP = grid(9, 9)
PEOPLE = np.random.default_rng(0).integers(2000, 20000, 81)
E = 0.002 * PEOPLE
BLOCK = [10, 11, 19, 20, 28]


@pytest.mark.parametrize("kind", [Poisson, Bernoulli])
def test_the_distribution_has_the_stated_mean_and_variance(kind):
    counts, theta = np.arange(2001.0), Dispersion(1.5, 0.04, 0.01)
    model = kind(counts, np.full(len(counts), 2000.0))
    pmf = np.exp(theta.log_likelihoods(model, np.array([0.01]))[:, 0])
    assert (pmf.sum(), pmf @ counts) == pytest.approx((1, 20), rel=1e-3)
    assert pmf @ (counts - 20) ** 2 == pytest.approx(20 * theta.factors(model)[0], rel=0.02)


def test_a_constant_factor_is_the_negative_binomial():
    model = Poisson(np.array([0.0, 3, 40]), np.array([1.0, 2, 3]))
    logs = Dispersion(3 - 1e-3, 0, 5).log_likelihoods(model, np.array([5.0]))[:, 0]
    assert logs == pytest.approx(stats.nbinom.logpmf(model.observed, 2.5 * model.exposure, 1 / 3))


def test_both_terms_are_recovered():
    generator = np.random.default_rng(0)
    means = generator.lognormal(3, 1.5, 5000)
    risks = generator.lognormal(0, 0.2, 5000)
    theta = fitted(Poisson(generator.negative_binomial(means * risks / 2, 1 / 3) * 1.0, means))
    assert (theta.phi, theta.tau) == pytest.approx((3, 0.2), rel=0.12)


NOISES = {
    "risk": lambda rng: rng.poisson(E * rng.lognormal(0, 0.3, 81)),
    "duplicates": lambda rng: rng.negative_binomial(E / 3, 1 / 4),
    "weights": lambda rng: rng.gamma(rng.poisson(E / 5), 5),
}


@pytest.mark.parametrize("noise", NOISES)
def test_noise_is_no_cluster_though_the_classical_test_says_so(noise):
    generator = np.random.default_rng(1)
    scans = [
        gc.scan(MAP, cases=NOISES[noise](generator), population=PEOPLE, replicates=19, workers=1)
        for _ in range(40)
    ]
    assert sum(result.p_value <= 0.05 for result in scans) <= 6
    assert sum(result.classical_p_value <= 0.05 for result in scans) >= 30


@pytest.mark.parametrize("planted", [BLOCK, [40], [*BLOCK, 69, 70, 79]])
@pytest.mark.parametrize("model", ["poisson", "bernoulli"])
def test_true_clusters_do_not_inflate_the_estimate(planted, model):
    risk = np.where(np.isin(np.arange(81), planted), 6, 1)
    cases = np.random.default_rng(2).poisson(E * risk)
    result = gc.scan(MAP, cases=cases, population=PEOPLE, model=model, replicates=99)
    assert result.dispersion == 1
    assert sorted(node for each in result.marked for node in each.nodes) == planted


def test_a_cluster_is_found_in_noise_and_the_classical_test_is_kept():
    generator, risk = np.random.default_rng(3), np.where(np.isin(np.arange(81), BLOCK), 4, 1)
    cases = generator.poisson(E * risk * generator.lognormal(0, 0.3, 81))
    result, classical, given = (
        gc.scan(MAP, cases=cases, population=PEOPLE, replicates=99, dispersion=dispersion)
        for dispersion in ("auto", 1, 3)
    )
    assert set(BLOCK) <= set(result.marked[0].nodes)
    assert result.variation.tau == pytest.approx(0.3, abs=0.12)
    assert result.classical_p_value == classical.p_value
    assert (classical.variation, given.dispersion) == (None, 3)
    assert given.statistic < classical.statistic / 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", ["poisson", "bernoulli"])
@pytest.mark.parametrize(
    ("counts", "strays"), [([50, 50, 40], []), ([12, 9, 14, 10, 8], []), ([12, 9, 14, 10, 8], [70])]
)
def test_an_outbreak_is_found_where_hardly_any_other_node_has_a_case(counts, strays, model):
    cases, outbreak = np.zeros(81), BLOCK[: len(counts)]
    cases[outbreak], cases[strays] = counts, 1
    first = gc.scan(MAP, cases=cases, population=PEOPLE, model=model, replicates=199).clusters[0]
    assert (sorted(first.nodes), first.is_significant) == (outbreak, True)
    assert (first.relative_risk == np.inf) == (not strays)


def test_scattered_outbreaks_among_empty_nodes_are_no_cluster():
    generator = np.random.default_rng(0)
    maps = generator.negative_binomial(8 * PEOPLE / PEOPLE.sum() / np.log(30), 1 / 30, (40, 81))
    scans = [gc.scan(MAP, cases=x, population=PEOPLE, replicates=19, workers=1) for x in maps]
    assert sum(result.p_value <= 0.05 for result in scans) <= 5
    assert sum(result.classical_p_value <= 0.05 for result in scans) >= 35


def test_a_region_that_holds_all_cases_shows_its_own_dispersion():
    cases = np.random.default_rng(0).poisson(E * (np.arange(81) < 27) * 3)
    result = gc.scan(MAP, cases=cases, population=PEOPLE, replicates=99)
    assert (sorted(result.clusters[0].nodes), result.p_value) == (list(range(27)), 0.01)
    assert result.dispersion < 1.5


def test_large_hubs_do_not_lift_a_low_cluster_above_the_maps_rate():
    network, generator = nx.barabasi_albert_graph(60, 2, seed=112), np.random.default_rng(112)
    people = np.ceil(generator.lognormal(11, 2.5, 60)).astype(int)
    high = np.isin(np.arange(60), list(nx.bfs_tree(network, 19))[:21])
    cases = generator.binomial(people, np.where(high, 0.5, 0.01))
    options = {"direction": "low", "max_nodes": 20, "max_share": 0.9, "replicates": 0}
    result = gc.scan(network, cases=cases, population=people, **options)
    assert all(each.relative_risk < 0.5 for each in result.clusters)
