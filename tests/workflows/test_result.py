import csv
import json
import os
from dataclasses import dataclass

import igraph
import networkx as nx
import numpy as np
import polars as pl
import pytest

from graphcert import Graph, InputError, as_graph, read_graph, read_table
from graphcert.cli.options import Output
from graphcert.workflows.result import Group, Result

NAMES = ["=1+1", "-5", "@Zoë", "007", "[red]x[/red]", "a,\x1b[2J<b>"]
CLUSTERS = dict(zip(NAMES, [0, 0, 0, 1, 1, 1], strict=True))


@dataclass(frozen=True)
class Halves(Result):
    graph: Graph
    notes: tuple = ("A rule was applied.",)

    def facts(self):
        return {"Status": "bounded"}

    def explain(self):
        return "Nothing is proved."

    def groups(self):
        nodes = self.graph.nodes
        return [Group(f"Half {k}", "", half) for k, half in enumerate([nodes[:3], nodes[3:]])]

    def node_columns(self):
        n = self.graph.n_nodes
        return {"cluster": np.minimum(np.arange(n) // 3, 1), "mass": np.r_[np.nan, np.ones(n - 1)]}

    def to_dict(self):
        return {"labels": {7: np.int32(1)}, "bound": np.inf, "x": np.array([np.nan, 1]), "z": NAMES}


@pytest.fixture
def result():
    return Halves(as_graph(nx.path_graph(NAMES)))


def test_json_is_strict(result, tmp_path):
    result.save(tmp_path / "out.json")
    found = json.loads((tmp_path / "out.json").read_text(), parse_constant=pytest.fail)
    assert found == {"labels": {"7": 1}, "bound": None, "x": [None, 1], "z": NAMES}


def test_frames_and_sets(result):
    for library in ("pandas", "polars"):
        frame = result.to_frame(library)
        assert dict(zip(frame["node"], frame["cluster"], strict=True)) == CLUSTERS
    assert nx.community.is_partition(nx.path_graph(NAMES), result.to_sets())


def test_attributes_go_back_by_name_and_replace_none(result):
    network = nx.path_graph([*NAMES[::-1], "other"])
    result.annotate(network)
    assert nx.get_node_attributes(network, "cluster") == CLUSTERS
    with pytest.raises(InputError, match="already have 'cluster'"):
        result.annotate(network)
    other = igraph.Graph(6, vertex_attrs={"name": NAMES[::-1]})
    result.annotate(other, "found_")
    assert other.vs["found_cluster"] == [1, 1, 1, 0, 0, 0]
    with pytest.raises(InputError, match="lacks '=1"):
        result.annotate(nx.path_graph(NAMES[1:]))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet"])
def test_a_saved_table_reads_back_as_labels(suffix, result, tmp_path):
    result.save(tmp_path / f"out{suffix}")
    labels = read_table(tmp_path / f"out{suffix}").labels()
    assert labels == {name: str(k) for name, k in CLUSTERS.items()}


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


def test_the_graphs_own_file_is_not_replaced(tmp_path):
    path = tmp_path / "edges.csv"
    pl.DataFrame({"source": range(5), "target": range(1, 6)}).write_csv(path)
    before = path.read_bytes()
    (tmp_path / "link.csv").symlink_to(path)
    with pytest.raises(InputError, match="is an input"):
        Halves(read_graph(path)).save(tmp_path / "link.csv")
    assert path.read_bytes() == before


def test_a_full_disk_keeps_the_old_file_and_the_printed_result(
    result, tmp_path, monkeypatch, capsys
):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out.csv"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        Output(out=path).show(result)
    assert "Nothing is proved." in capsys.readouterr().out
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_markup_and_control_characters_stay_text_in_the_terminal(result, capsys):
    Output().show(result)
    out, err = capsys.readouterr()
    assert '007, [red]x[/red], "a,\\x1b[2J<b>"' in out
    assert err == "Note: A rule was applied.\n"


def test_a_long_listing_is_cut_and_says_so(capsys):
    Output().show(Halves(as_graph(nx.path_graph(1000))))
    out = capsys.readouterr().out
    assert "and 977 more" in out
    assert "--out" in out
