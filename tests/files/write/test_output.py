import json
import os

import networkx as nx
import polars as pl
import pytest
from halves import NAMES, Halves

from graphcert import InputError, as_graph, read_graph
from graphcert.cli.output import Output


@pytest.fixture
def result():
    return Halves(as_graph(nx.path_graph(NAMES)))


def test_json_is_strict(result, tmp_path):
    result.save(tmp_path / "out.json")
    found = json.loads((tmp_path / "out.json").read_text(), parse_constant=pytest.fail)
    assert found == {"labels": {"7": 1}, "bound": None, "x": [None, 1], "z": NAMES}


def test_the_graphs_own_file_is_not_replaced(tmp_path):
    path = tmp_path / "edges.csv"
    pl.DataFrame({"source": range(5), "target": range(1, 6)}).write_csv(path)
    before = path.read_bytes()
    (tmp_path / "link.csv").symlink_to(path)
    with pytest.raises(InputError, match="is an input"):
        Halves(read_graph(path)).save(tmp_path / "link.csv")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("option", "name", "own"),
    [("proof", "nodes.csv", "graphcert proof 1\n"), ("report", "a.html", "<!doctype html>\n")],
)
def test_a_proof_or_report_replaces_only_its_like(option, name, own, tmp_path):
    path = tmp_path / name
    path.write_text(own)
    Output(**{option: path}).check()
    path.write_text("node,cases\na,1\n")
    with pytest.raises(InputError, match=f"exists and is no {option}"):
        Output(**{option: path}).check()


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
