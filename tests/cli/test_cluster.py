import itertools
import json

import networkx as nx
import pytest

from graphcert.cli.main import main


@pytest.fixture
def edges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = [*itertools.combinations("abcdef", 2), *itertools.combinations("vwxyz", 2), "av", "aa"]
    (tmp_path / "edges.csv").write_text("source,target\n" + "".join(f"{u},{v}\n" for u, v in pairs))
    return "edges.csv"


def answer(capsys, *words):
    assert main(["cluster", *words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_text_names_the_nodes_and_says_what_is_proved(edges, capsys):
    assert main(["cluster", edges]) == 0
    out, err = capsys.readouterr()
    for expected in ("a, b, c, d, e, f", "v, w, x, y, z", "certified", "Proved:"):
        assert expected in out
    assert "loop" in err


def test_options_reach_the_result(edges, capsys):
    assert answer(capsys, edges, "--clusters", "3")["n_clusters"] == 3
    assert answer(capsys, edges, "--no-bound")["status"] == "unproved"
    assert answer(capsys, edges, "--program", "nuclear")["program"] == "nuclear"
    fixed = answer(capsys, edges, "--model", "planted", "--resolution", "0.4")
    assert fixed["parameters"] == {"model": "planted", "resolution": 0.4}


def test_saved_labels_are_judged_optimal(edges, capsys):
    answer(capsys, edges, "--out", "found.csv")
    assert answer(capsys, edges, "--labels", "found.csv")["optimal"] is True


def test_worse_labels_are_saved_beside_better_ones(edges, capsys, tmp_path):
    rows = [f"{node},{'left' if node < 'f' else 'right'}\n" for node in "abcdefvwxyz"]
    (tmp_path / "mine.csv").write_text("node,side\n" + "".join(rows))
    verdict = answer(capsys, edges, "--labels", "mine.csv", "--out", "both.csv")
    assert verdict["optimal"] is False
    assert verdict["better"]["labels"]["f"] == verdict["better"]["labels"]["a"]
    better = answer(capsys, edges, "--labels", "both.csv", "--label-column", "better_cluster")
    assert better["optimal"] is True


def test_a_node_table_adds_isolated_nodes(edges, capsys, tmp_path):
    (tmp_path / "nodes.csv").write_text("node\n" + "\n".join("abcdefvwxyzq"))
    assert answer(capsys, edges, "--nodes", "nodes.csv")["labels"]["q"] == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--clusters", "99"], "11 nodes"),
        (["--labels", "edges.csv", "--clusters", "2"], "--labels"),
        (["--label-column", "side"], "--labels"),
        (["--no-bound", "--proof", "proof.json"], "--no-bound"),
        (["--solver", "magic"], "magic"),
    ],
)
def test_bad_options_get_one_message(edges, capsys, words, message):
    assert main(["cluster", edges, *words]) == 2
    assert message in capsys.readouterr().err


def test_the_football_conferences_are_found_with_no_options(real_data, capsys):
    found = answer(capsys, str(real_data / "communities" / "football" / "edges.csv"))
    assert found["n_clusters"] == 12
    assert found["gap"] < 0.01
    assert found["labels"]["Alabama"] == found["labels"]["Auburn"] != found["labels"]["Texas"]


def test_the_summary_comes_before_the_members(edges, capsys):
    assert main(["cluster", edges]) == 0
    out = capsys.readouterr().out
    assert out.startswith("Status")
    assert out.index("Proved:") < out.index("Cluster 0")


def test_the_help_has_an_example_in_plain_words(capsys):
    main(["cluster", "--help"])
    text = " ".join(capsys.readouterr().out.split())
    assert "graphcert cluster edges.csv" in text
    assert "(2)" not in text


def test_constraints_and_a_start_come_from_files(edges, capsys, tmp_path):
    files = {"must": "a,z\n", "cannot": "first,second\nb,c\n", "fixed": "node,group\nv,V\nb,B\n"}
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text)
    known = ["--must-link", "must.csv", "--cannot-link", "cannot.csv", "--fixed", "fixed.csv"]
    found = answer(capsys, edges, *known, "--start", "fixed.csv", "--proof", "a.proof")
    labels = found["labels"]
    assert (labels["a"] == labels["z"], labels["b"] == labels["c"]) == (True, False)
    assert found["fixed_labels"] == {str(labels["v"]): "V", str(labels["b"]): "B"}
    assert main(["verify", "a.proof", "--graph", edges, *known]) == 0
    assert main(["verify", "a.proof", "--graph", edges, *known[:2]]) == 1
    assert main(["cluster", edges, *known, "--out", "must.csv"]) == 2
    assert main(["cluster", edges, "--must-link", "must.csv", "--cannot-link", "must.csv"]) == 2
    assert "'a' and 'z' cannot link, but 'a' must link with 'z'" in capsys.readouterr().err


def test_directions_and_loops_count_on_request(edges, capsys):
    options = ["--directed", "--multigraph"]
    found = answer(capsys, edges, *options, "--proof", "a.proof", "--out", "a.graphml")
    network = nx.read_graphml("a.graphml")
    assert (network.is_directed(), network.number_of_edges()) == (True, 27)
    sets = nx.utils.groups(found["labels"]).values()
    assert found["modularity"] == pytest.approx(nx.community.modularity(network, sets))
    assert main(["verify", "a.proof", "--graph", edges, *options]) == 0
    assert main(["verify", "a.proof", "--graph", edges]) == 1


def test_a_signed_graph_has_a_threshold_and_a_report(edges, capsys, tmp_path):
    (tmp_path / "signed.csv").write_text("from,to,sign\na,b,1\nb,c,0.1\nc,d,1\na,d,-0.05\n")
    found = answer(capsys, "signed.csv", "--threshold", "0.25", "--report", "a.html")
    assert (found["n_clusters"], found["value"], found["status"]) == (2, 3, "certified")
    assert "Negative edges are not drawn" in (tmp_path / "a.html").read_text("utf-8")
