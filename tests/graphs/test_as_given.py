"""Directions, self-loops, repeats, signs and sides, against NetworkX's and igraph's own figures."""

import json
import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphcert as gc

CLASSES = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
ARCS = [("a", "b"), ("b", "a"), ("b", "c"), ("b", "c"), ("c", "c"), ("c", "d")]


def random_network(kind, seed, weighted=True):
    rng, network = np.random.default_rng(seed), kind()
    network.add_nodes_from(range(12))
    for i, j in rng.integers(12, size=(50, 2)).tolist():
        network.add_edge(i, j, **({"weight": rng.uniform(0.1, 3)} if weighted else {}))
    return network, rng.integers(3, size=12)


def modularity(graph, z, resolution=1):
    problem = gc.PartitionProblem(graph, "modularity", resolution)
    return problem.objective(z) / problem.total_weight


def sets(z):
    return [set(np.flatnonzero(z == k).tolist()) for k in np.unique(z)]


def arcs(graph):
    return (graph.adjacency if graph.arcs is None else graph.arcs).toarray().tolist()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize("seed", range(3))
def test_modularity_is_that_of_networkx_and_igraph(kind, weighted, seed):
    network, z = random_network(kind, seed, weighted)
    other = igraph.Graph.from_networkx(network)
    theirs = other.modularity(z.tolist(), "weight" if weighted else None, resolution=1.3)
    assert nx.community.modularity(network, sets(z), resolution=1.3) == pytest.approx(theirs)
    assert modularity(network, z, 1.3) == pytest.approx(theirs)
    assert modularity(other, z, 1.3) == pytest.approx(theirs)
    counted = nx.community.modularity(network, sets(z), weight=None)
    assert modularity(gc.as_graph(network, weight=False), z) == pytest.approx(counted)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_matrix_keeps_its_diagonal_on_request_as_networkx_reads_it(kind):
    network, z = random_network(kind, 0)
    matrix, directed = nx.to_numpy_array(network), network.is_directed() or None
    kept = gc.as_graph(matrix, directed=directed, multigraph=True)
    assert modularity(kept, z) == pytest.approx(nx.community.modularity(network, sets(z)))
    unit = gc.as_graph(matrix, directed=directed, multigraph=True, weight=False)
    assert modularity(unit, z) == pytest.approx(nx.community.modularity(network, sets(z), None))
    network.remove_edges_from(list(nx.selfloop_edges(network)))
    dropped = gc.as_graph(matrix, directed=directed)
    assert modularity(dropped, z) == pytest.approx(nx.community.modularity(network, sets(z)))
    assert "self-loops" in dropped.simplifications[0]


SIMPLE = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]]
DIRECTED = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
MULTIPLE = [[0, 2, 0, 0], [2, 0, 2, 0], [0, 2, 2, 1], [0, 0, 1, 0]]
BOTH = [[0, 1, 0, 0], [1, 0, 2, 0], [0, 0, 1, 1], [0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("directed", "multigraph", "expected"),
    [(False, False, SIMPLE), (True, False, DIRECTED), (False, True, MULTIPLE), (True, True, BOTH)],
)
def test_the_options_settle_what_counts_in_any_input(directed, multigraph, expected, tmp_path):
    frame = pd.DataFrame(ARCS, columns=["from", "to"])
    frame.to_csv(tmp_path / "a.csv", index=False)
    nx.write_graphml(nx.MultiDiGraph(ARCS), tmp_path / "a.graphml")
    for given in (ARCS, np.array(ARCS), frame, nx.MultiDiGraph(ARCS), *tmp_path.iterdir()):
        graph = gc.as_graph(given, directed=directed, multigraph=multigraph)
        assert (arcs(graph), graph.directed) == (expected, directed)
        assert graph.adjacency.toarray().tolist() == arcs(graph.simple()) == SIMPLE
        assert arcs(pickle.loads(pickle.dumps(graph))) == expected


def rows(form):
    return "".join(form.format(*("_abcd".index(end) for end in arc)) + "\n" for arc in ARCS)


NODES = "".join(f"node [ id {k} ]\n" for k in range(1, 5))
GML_EDGES = rows("edge [ source {} target {} ]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("source,target\n" + rows("{},{}"), SIMPLE),
        ("Source,Target,Type\n" + rows("{},{},Undirected"), SIMPLE),
        ("source,target,type\n" + rows("{},{},directed"), DIRECTED),
        ("# Directed graph\n" + rows("{}\t{}"), DIRECTED),
        ("% sym unweighted\n" + rows("{} {}"), SIMPLE),
        ("% sym positive\n" + rows("{} {}"), MULTIPLE),
        ("% asym positive\n" + rows("{} {}"), BOTH),
        ("*Vertices 4\n*Arcs\n" + rows("{} {}"), DIRECTED),
        ("*Vertices 4\n*Edges\n1 2\n*Arcs\n2 3\n3 4\n", DIRECTED),
        ("p sp 4 6\n" + rows("a {} {}"), DIRECTED),
        (f"graph [\n{NODES}{GML_EDGES}]", SIMPLE),
        (f"graph [ multigraph 1\n{NODES}{GML_EDGES}]", MULTIPLE),
        (f"graph [ directed 1\n{NODES}{GML_EDGES}]", DIRECTED),
        (json.dumps(nx.node_link_data(nx.MultiDiGraph(ARCS), edges="edges")), BOTH),
        ("\n".join(nx.generate_graphml(nx.MultiDiGraph(ARCS))), DIRECTED),
        ("\n".join(nx.generate_gexf(nx.DiGraph(ARCS))), DIRECTED),
    ],
    ids=range(16),
)
def test_a_file_is_simplified_unless_it_declares_otherwise(text, expected, tmp_path):
    (tmp_path / "graph").write_text(text)
    assert arcs(gc.read_graph(tmp_path / "graph")) == expected
    assert arcs(gc.read_graph(tmp_path / "graph", directed=False, multigraph=False)) == SIMPLE


def test_notes_tell_only_what_was_left_out():
    graph = gc.as_graph(nx.MultiDiGraph(ARCS))
    assert graph.notes == ()
    left_out = " ".join(graph.unweighted().notes)
    assert all(word in left_out for word in ("directions", "1 self-loop", "Merged 2"))
    assert gc.as_graph(graph, directed=False).notes == graph.simple().notes
    assert arcs(graph.with_nodes("e")) == np.pad(BOTH, (0, 1)).tolist()
    with pytest.raises(gc.InputError, match="input that made this Graph"):
        gc.as_graph(graph, multigraph=False)


def test_an_undirected_object_has_no_directions_to_keep():
    assert not gc.as_graph(nx.path_graph(3), directed=True).directed
    assert gc.as_graph(nx.DiGraph(nx.path_graph(3))).arcs is None


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ([(0, 1, -2), (1, 0, -2), (1, 2, 3)], [[0, -2, 0], [-2, 0, 3], [0, 3, 0]]),
        ([(0, 1, -2), (1, 0, 5), (2, 1, -3)], [[0, 3, 0], [3, 0, -3], [0, -3, 0]]),
        ([(0, 1, -2), (1, 0, 2), (1, 2, -1), (1, 2, 1)], [[0] * 3] * 3),
    ],
)
def test_signed_weights_follow_the_rules_for_any_weights(edges, expected):
    graph = gc.as_graph(edges)
    assert arcs(graph) == expected
    assert graph.adjacency.nnz == np.count_nonzero(expected)


def test_a_correlation_matrix_in_each_of_its_forms(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 5)), columns=list("abcde"))
    full = table.corr()
    full.to_csv(tmp_path / "full.csv")
    full.where(np.tri(5, dtype=bool)).to_csv(tmp_path / "lower.csv", sep=";", decimal=",")
    long = full.stack().rename_axis(["source", "target"]).rename("correlation").reset_index()
    long.to_csv(tmp_path / "long.csv", index=False)
    for given in (
        full,
        full.mask(np.eye(5, dtype=bool)),
        long,
        np.corrcoef(table.T),
        *tmp_path.iterdir(),
    ):
        graph = gc.as_graph(given)
        assert graph.is_signed
        np.testing.assert_allclose(arcs(graph), full - np.eye(5), atol=1e-15)


@pytest.mark.parametrize("negative", ["(1)", "1-", "negative", "-"])
def test_signs_that_cannot_be_read_are_not_passed_over(negative, tmp_path):
    (tmp_path / "a.csv").write_text(f"source,target,sign\na,b,1\nb,c,{negative}\n")
    with pytest.raises(gc.InputError, match=r"not a number|blank"):
        gc.read_graph(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "use",
    [
        lambda graph: gc.cluster(graph, program="nuclear"),
        lambda graph: gc.cluster(graph, model="modularity"),
        lambda graph: gc.judge(graph, [0, 0, 1], model="planted"),
        lambda graph: gc.ClusteringProblem(graph, 1, 1),
        lambda graph: gc.subgraph(graph, [1, 0, 2], root=0, gamma=0.5),
        lambda graph: gc.scan(graph, cases=[1, 0, 2], population=[9, 9, 9]),
        lambda graph: gc.certificates.check_connectivity(graph, [0, 1], root=0, gamma=0.5),
    ],
)
def test_other_methods_refuse_negative_weights(use):
    with pytest.raises(gc.InputError, match=r"from 1 to 2 has the weight -2.*not negative"):
        use([(0, 1, 1), (1, 2, -2)])


LINKS = (np.random.default_rng(0).random((6, 8)) < 0.5) * 1 | np.eye(6, 8, dtype=int)


def test_a_rectangular_matrix_is_two_mode():
    named = pd.DataFrame(LINKS, list("abcdef"), list("klmnopqr"))
    i, j = np.nonzero(LINKS)
    crossed = pd.crosstab(pd.Series(i, name="user"), pd.Series(j + 10, name="item"))
    pivoted = crossed.where(crossed > 0)
    for given in (LINKS, sparse.coo_array(LINKS), named, crossed, pivoted):
        graph = gc.as_graph(given)
        assert graph.sides.tolist() == [0] * 6 + [1] * 8
        assert np.array_equal(graph.adjacency[:6, 6:].toarray(), LINKS)


@pytest.mark.parametrize(
    "given",
    [LINKS[:, :3], LINKS - 0.5, pd.DataFrame(LINKS), pd.DataFrame(LINKS[:, :3], [*"abcdef"])],
)
def test_a_doubtful_matrix_is_two_mode_only_on_request(given):
    with pytest.raises(gc.InputError, match="two_mode=True"):
        gc.as_graph(given)
    assert np.array_equal(gc.as_graph(given, two_mode=True).adjacency[:6, 6:].toarray(), given)


def test_marked_sides_can_be_declined_or_demanded():
    assert gc.as_graph(nx.complete_bipartite_graph(2, 3), two_mode=False).sides is None
    with pytest.raises(gc.InputError, match="'bipartite'"):
        gc.as_graph(nx.path_graph(3), two_mode=True)


@pytest.mark.parametrize("options", [{}, {"multigraph": True}, {"directed": True}])
@pytest.mark.parametrize("as_matrix", [False, True])
def test_the_sums_of_repeated_edges_do_not_depend_on_any_order(options, as_matrix):
    def summed(i, j, weights):
        if as_matrix:
            matrix = sparse.coo_array((weights, (i, j)))
            return np.array(arcs(gc.as_graph(matrix, **{"directed": False} | options)))
        return np.array(arcs(gc.Graph.from_edges(20, i, j, weights, **options)))

    rng = np.random.default_rng(0)
    (i, j), weights = rng.integers(20, size=(2, 3000)), rng.lognormal(0, 2, 3000)
    rows, order = rng.permutation(20), rng.permutation(3000)
    moved = summed(rows[i][order], rows[j][order], weights[order])
    assert np.array_equal(moved[np.ix_(rows, rows)], summed(i, j, weights))
