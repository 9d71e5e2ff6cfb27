import igraph
import networkx as nx
import pytest
from halves import CLUSTERS, NAMES, Halves

from graphcert import InputError, as_graph
from graphcert.cli.output import Output


@pytest.fixture
def result():
    return Halves(as_graph(nx.path_graph(NAMES)))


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
