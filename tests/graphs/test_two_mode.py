import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphcert import InputError, as_graph, read_graph
from graphcert.cli.reading import Reading
from graphcert.graphs.edge_lists import from_two_mode_object

ROWS = "1,1\n1,2\n2,2\n3,1\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.csv"


def test_numbers_of_two_kinds_are_asked_about(path):
    path.write_text("user_id,item_id\n" + ROWS)
    for read in (
        lambda **options: read_graph(path, **options),
        lambda **options: as_graph(pd.read_csv(path), **options),
    ):
        with pytest.raises(InputError, match=r"--one-mode.*--two-mode"):
            read()
        one, two = read(two_mode=False), read(two_mode=True)
        assert (one.n_nodes, one.n_edges, one.sides) == (3, 2, None)
        assert two.nodes == ("user_id:1", "user_id:2", "user_id:3", "item_id:1", "item_id:2")
        assert (two.n_edges, two.sides.tolist()) == (4, [0, 0, 0, 1, 1])


@pytest.mark.parametrize(
    "header", ["from,to", "user1,user2", "from_user,to_user_id", "x,y", "homeTeam,awayTeam"]
)
def test_ends_of_one_kind_are_not(header, path):
    path.write_text(f"{header}\n{ROWS}")
    assert read_graph(path).sides is None


def test_sides_without_a_common_name_keep_their_names(path):
    path.write_text("author,paper\nAnn,7\nBob,7\nBob,8\n")
    graph = read_graph(path)
    assert (graph.nodes, graph.sides.tolist()) == (("7", "8", "Ann", "Bob"), [1, 1, 0, 0])
    assert graph.with_nodes(["Cy"]).sides.tolist() == [1, 1, 0, 0, -1]
    assert graph.subgraph(np.array([3, 0])).sides.tolist() == [0, 1]


def test_a_matrix_of_any_shape(path):
    matrix = np.array([[1, 0, 2], [0, 1, 1]])
    pd.DataFrame(matrix, list("ab"), list("xyz")).to_csv(path)
    np.save(path.with_suffix(".npy"), matrix)
    for graph in (
        read_graph(path, format="matrix", two_mode=True),
        read_graph(path.with_suffix(".npy"), two_mode=True),
        from_two_mode_object(matrix, None),
    ):
        assert np.array_equal(graph.adjacency[:2, 2:].toarray(), matrix)
        assert (graph.n_edges, graph.sides.tolist()) == (4, [0, 0, 1, 1, 1])


def test_the_sides_that_networkx_marks(path):
    nx.write_gml(nx.complete_bipartite_graph(1, 2), path)
    assert read_graph(path).sides.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (
            "% bip\n1 1\n1 2\n",
            "an edge list: 3 nodes on two sides (1 and 2), 2 edges, unweighted, undirected",
        ),
        (
            "*Vertices 2\n*Arcs\n1 2 5\n",
            "Pajek: 2 nodes, 1 edge, weighted, directed",
        ),
    ],
)
def test_a_command_says_what_it_read(text, line, path, capsys):
    path.write_text(text)
    Reading().graph(path)
    assert capsys.readouterr().err == f"Read {path} as {line}.\n"


@pytest.mark.parametrize(("edge", "cause"), [((0, 1), "joins 0, 1"), ((0, "new"), "'new' has no")])
def test_marks_that_do_not_fit_the_edges_get_a_note(edge, cause):
    network = nx.complete_bipartite_graph(2, 3)
    network.add_edge(*edge)
    graph = as_graph(network)
    assert graph.sides is None
    assert cause in graph.notes[0]
    assert as_graph(nx.projected_graph(nx.complete_bipartite_graph(2, 3), [0, 1])).notes == ()


def test_a_frame_of_measurements_is_no_list_of_edges():
    frame = pd.DataFrame(np.random.default_rng(0).random((20, 12)), columns=list("abcdefghijkl"))
    with pytest.raises(InputError, match="give two_mode=True"):
        as_graph(frame)
    with pytest.raises(InputError, match="'c', 'e' hold fractions"):
        as_graph(frame[["c", "e"]])
    assert as_graph(frame, two_mode=True).n_nodes == 32
