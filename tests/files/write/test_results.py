import csv
from dataclasses import replace

import networkx as nx
import pytest
from halves import CLUSTERS, NAMES, Halves

from graphcert import as_graph, read_table


@pytest.fixture
def result():
    return Halves(as_graph(nx.path_graph(NAMES)))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet"])
def test_a_saved_table_reads_back_as_labels(suffix, result, tmp_path):
    result.save(tmp_path / f"out{suffix}")
    labels = read_table(tmp_path / f"out{suffix}").labels()
    assert labels == {name: str(k) for name, k in CLUSTERS.items()}


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".graphml"])
@pytest.mark.parametrize(
    "names",
    [
        ["Total", "# c", "node", "cluster", "%", "Sum"],
        ["a", "b;c;d", "NA", "'=x", 'say "hi"', "Total"],
        ["1.0", "2.0", "3.0", "4.0", "5.0", "6.0"],
        [" a", "Zoe\u0308", "#REF!", "a\tb", "c\nd", "*Vertices 3"],
        ["1", "1.0", "1e+05", "```", "source", "{'a': 1}"],
    ],
)
def test_any_names_read_back(names, suffix, tmp_path):
    graph = as_graph(nx.path_graph(names))
    Halves(graph).save(tmp_path / f"out{suffix}")
    labels = read_table(tmp_path / f"out{suffix}", graph).labels()
    assert labels == dict(zip(names, "000111", strict=True))


def test_names_stay_text_in_a_spreadsheet(result, tmp_path):
    result.save(tmp_path / "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows[:4] == [
        ["node", "cluster", "mass"],
        ["'=1+1", "0", ""],
        ["-5", "0", "1.0"],
        ["'@Zoë", "0", "1.0"],
    ]


def test_graphml_holds_the_graph_and_the_clusters(result, tmp_path):
    result.save(tmp_path / "out.graphml")
    network = nx.read_graphml(tmp_path / "out.graphml")
    assert list(network)[:5] == NAMES[:5]
    assert [k for _, k in network.nodes(data="cluster")] == [0, 0, 0, 1, 1, 1]
    assert nx.is_path(network, list(network))


def test_graphml_keeps_the_sides_and_an_attribute_whose_name_is_taken(tmp_path):
    graph = as_graph([("a", "x"), ("b", "x"), ("b", "y")], two_mode=True)
    Halves(replace(graph, attributes={"cluster": tuple("pqrs")})).save(tmp_path / "out.graphml")
    read = as_graph(tmp_path / "out.graphml")
    assert read.sides.tolist() == [0, 0, 1, 1]
    assert (read.attributes["cluster"], read.attributes["input_cluster"]) == (
        (0, 0, 0, 1),
        tuple("pqrs"),
    )
