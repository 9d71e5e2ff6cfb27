"""Figures of smerc 1.8.4 and rflexscan 1.2.0, and what the scan finds on the same maps."""

import numpy as np
import pytest

import graphcert as gc
from graphcert.scan_statistic.inputs import read_data

NORTHEAST = "northeast_breast_cancer", {"cases": "cases", "population": "population"}
NEW_YORK = "new_york_leukemia", {"cases": "cases_floor", "population": "population"}
SCOTLAND = "scotland_lip_cancer", {"cases": "cases", "expected": "expected"}
CIRCLE = "PADelaware PAPhiladelphia"
FLEXIBLE = f"{CIRCLE} NJAtlantic NJCapeMay NJGloucester NJOcean"
HIGHLANDS = "badenoch banff-buchan caithness gordon inverness moray nairn ross-cromarty sutherland"
BROOME = "0 1 12 14 26 34 36 37 42 45 46 48 50 51 52"


@pytest.fixture
def load(real_data):
    def read(name, columns):
        table = gc.read_table(real_data / "hotspots" / name / "nodes.csv")
        graph = gc.read_graph(real_data / "hotspots" / name / "edges.csv")
        return graph, {what: table.numbers(column) for what, column in columns.items()}

    return read


@pytest.mark.parametrize(
    ("data", "nodes", "llr"),
    [
        (NORTHEAST, CIRCLE, 45.1307),
        (NORTHEAST, FLEXIBLE, 64.8964),
        (NORTHEAST, f"{FLEXIBLE} NJMonmouth PAMontgomery", 72.1578),
        (NEW_YORK, "84 85 87 88 89 91 92", 11.6713),
        (NEW_YORK, BROOME, 20.8014),
        (SCOTLAND, HIGHLANDS, 71.4863),
    ],
)
def test_ratios_equal_the_peers(load, data, nodes, llr):
    graph, model, *_ = read_data(*load(*data), None)
    assert model.set_llr(np.isin(graph.nodes, nodes.split())) == pytest.approx(llr, abs=5e-5)


@pytest.mark.parametrize(
    ("data", "core", "dispersion"),
    [(NEW_YORK, BROOME, 1), (SCOTLAND, HIGHLANDS, 1), (SCOTLAND, HIGHLANDS, "auto")],
)
def test_the_known_cluster_is_found(load, data, core, dispersion):
    graph, columns = load(*data)
    cluster = gc.scan(graph, replicates=99, dispersion=dispersion, **columns).clusters[0]
    assert cluster.p_value == 0.01
    assert np.isin(core.split(), cluster.nodes).mean() > 0.85


def test_only_a_likelier_cluster_comes_before_philadelphia(load):
    graph, columns = load(*NORTHEAST)
    clusters = gc.scan(graph, replicates=99, dispersion=1, **columns).clusters
    [rank] = [k for k, each in enumerate(clusters) if set(CIRCLE.split()) <= set(each.nodes)]
    assert clusters[rank].p_value == 0.01
    assert all(each.llr > 45.1307 for each in clusters[: rank + 1])


def test_the_northeast_is_as_overdispersed_without_its_cluster(load):
    graph, columns = load(*NORTHEAST)
    rest = {node: x for node, x in columns["cases"].items() if node not in FLEXIBLE.split()}
    whole, without = (
        gc.scan(graph, replicates=0, **{**columns, "cases": cases}).variation.tau
        for cases in (columns["cases"], rest)
    )
    assert without > 0.95 * whole > 0.1


def test_broome_county_is_outlined_under_the_dispersion_too(load):
    graph, columns = load(*NEW_YORK)
    cluster = gc.scan(graph, replicates=0, **columns).clusters[0]
    assert np.isin(BROOME.split(), cluster.nodes).mean() > 0.85


def test_the_plume_is_outlined_whole(load):
    graph, columns = load("water_network_bwsn", {"alarms": "alarm_noise4", "truth": "truth"})
    found = set(gc.scan(graph, cases=columns["alarms"], replicates=0).clusters[0].nodes)
    truth = {node for node, inside in columns["truth"].items() if inside}
    assert 2 * len(found & truth) / (len(found) + len(truth)) > 0.9


def test_heavy_tails_do_not_mask_the_lymphoma_module(load):
    graph, columns = load("lymphoma_ppi", {"values": "score"})
    cluster = gc.scan(graph, replicates=199, **columns).clusters[0]
    assert cluster.p_value < 0.1
    assert len(cluster.nodes) > 10
    assert cluster.observed > 0
    scores = list(columns["values"].values())
    assert cluster.observed / len(cluster.nodes) > np.quantile(scores, 0.75)


def test_both_directions_list_the_second_strongest_cluster_whatever_the_cap(real_data):
    folder = real_data / "hotspots" / "northeast_breast_cancer"
    files, options = (
        (folder / "edges.csv", folder / "nodes.csv"),
        {"dispersion": 1, "replicates": 0},
    )
    options |= {"cases": "cases", "population": "population"}
    low = gc.scan(*files, direction="low", **options).clusters[:2]
    for cap in (0.5, 0.4):
        both = gc.scan(*files, direction="both", max_share=cap, **options).clusters[:2]
        assert [set(each.nodes) for each in both] == [set(each.nodes) for each in low]
