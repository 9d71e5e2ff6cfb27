import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from graphcert import Graph, InputError, TooLargeError, as_graph

PAIRS = [("b", "a"), ("b", "c"), ("c", "d"), ("d", "b")]
EDGES = {("a", "b"): 1, ("b", "c"): 1, ("c", "d"): 1, ("b", "d"): 1}
MATRIX = np.array([[0, 1, 0, 0], [1, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]])
SOURCES, TARGETS = map(list, zip(*PAIRS, strict=True))
NAMES = list("abcd")


def weights_by_name(graph):
    edges = zip(*graph.edges, graph.weights, strict=True)
    return {tuple(sorted((graph.nodes[i], graph.nodes[j]))): weight for i, j, weight in edges}


@pytest.mark.parametrize(
    "given",
    [
        PAIRS,
        set(PAIRS),
        iter(PAIRS),
        np.array(PAIRS),
        {"b": ["a", "c"], "d": {"c", "b"}},
        {"source": SOURCES, "target": TARGETS},
        dict.fromkeys(PAIRS, 1),
        nx.Graph(PAIRS),
        nx.Graph(PAIRS).edges(data=True),
        nx.Graph(PAIRS).edges,
        nx.MultiGraph(PAIRS).edges,
        pd.DataFrame({"id": range(4), "gene1": SOURCES, "gene2": TARGETS, "p": 0.5}),
        nx.to_dict_of_dicts(nx.Graph(PAIRS)),
        nx.MultiDiGraph([*PAIRS, ("a", "b"), ("b", "c"), ("d", "d")]),
        igraph.Graph.TupleList(PAIRS, directed=True),
        igraph.Graph.from_networkx(nx.Graph(PAIRS)),
        pd.DataFrame(PAIRS),
        pd.DataFrame({"year": 2020, "To": TARGETS, "From": SOURCES}),
        pd.DataFrame(PAIRS, columns=["x", "y"]).astype("category"),
        pd.DataFrame(MATRIX, NAMES, NAMES)[NAMES[::-1]],
        pd.DataFrame(MATRIX, columns=NAMES),
        pl.DataFrame({"src": SOURCES, "dst": TARGETS}),
        pl.LazyFrame({"x": SOURCES, "y": TARGETS}).cast(pl.Categorical),
        pl.DataFrame({"": NAMES, **dict(zip(NAMES, MATRIX, strict=True))}),
    ],
    ids=lambda given: type(given).__name__,
)
def test_named_objects_give_the_same_graph(given):
    assert weights_by_name(as_graph(given)) == EDGES


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.bool_,
        np.float16,
        pd.DataFrame,
        np.argwhere,
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.coo_array,
        sparse.lil_array,
        sparse.dok_array,
        lambda matrix: sparse.csr_matrix(matrix).todense(),
        lambda matrix: igraph.Graph.Adjacency(matrix.tolist()),
        lambda matrix: matrix + np.eye(4),
    ],
)
def test_numbered_objects_give_the_same_graph(convert):
    graph = as_graph(convert(MATRIX))
    assert graph.nodes == range(4)
    assert np.array_equal(graph.adjacency.toarray(), MATRIX)
    assert graph.adjacency.indices.dtype == graph.adjacency.indptr.dtype == np.int32


def test_the_smallest_matrices_are_not_taken_for_edges():
    for convert in (list, pd.DataFrame):
        assert as_graph(convert([[0]])).n_nodes == 1
        assert weights_by_name(as_graph(convert([[0, 0.5], [0.5, 0]]))) == {(0, 1): 0.5}
        assert as_graph(convert([[1, 2, 0], [2, 1, 3], [0, 3, 1]])).weights.tolist() == [2, 3]
        assert as_graph(convert([[0, 1], [1, 2]])).n_nodes == 3
    assert as_graph([(0, 1, 1), (1, 0, 1), (1, 1, 1)]).n_nodes == 2


def test_a_dict_that_went_through_json_has_each_node_once():
    assert as_graph({"0": [1], "1": [0]}).nodes == ("0", "1")


def test_libpysal_keeps_its_order_and_islands():
    import libpysal

    neighbours = {"d": ["b", "c"], "a": ["b"], "b": ["a", "c", "d"], "c": ["b", "d"], "isle": []}
    weights = libpysal.weights.W(neighbours, id_order=list(neighbours), silence_warnings=True)
    spatial = libpysal.graph.Graph.from_W(weights)
    weights.transform = "r"
    for form in (weights, spatial, spatial.transform("r")):
        graph = as_graph(form)
        assert graph.nodes == tuple(neighbours)
        assert weights_by_name(graph) == EDGES


def test_names_come_back_as_they_went_in():
    names = [(0, 1), 7, "7", 2.5, frozenset("a")]
    assert as_graph(nx.path_graph(names)).nodes == tuple(names)
    pairs = list(nx.path_graph(names).edges)
    assert set(as_graph(pairs).nodes) == set(names)
    assert as_graph(pairs).nodes == as_graph(pairs[::-1]).nodes
    assert as_graph([("10", "9"), ("b", "009"), ("-1", "B")]).nodes == (
        "-1",
        "009",
        "9",
        "10",
        "B",
        "b",
    )
    assert as_graph(pl.DataFrame({"u": [10**15, 3], "v": [3, 5]})).nodes == (3, 5, 10**15)


@pytest.mark.parametrize(
    ("edges", "expected", "note"),
    [
        ([(0, 1), (1, 0), (0, 1)], 1, "Merged 2 repeated or reversed edges"),
        ([(0, 1), (1, 1)], 1, "Dropped 1 self-loop."),
        ([(0, 1, 2), (1, 2, 0)], 2, "Dropped 1 edge of weight 0."),
        ([(0, 1, 2), (0, 1, 3)], 5, "Added up the weights of 1 repeated edge."),
        ([(0, 1, 2), (1, 0, 2)], 2, "Counted once 1 edge"),
        ([(0, 1, 2), (1, 0, 3)], 5, "two directions of 1 edge"),
        (as_graph(nx.DiGraph([(0, 1)])).simple(), 1, "directions of the edges are ignored"),
    ],
)
def test_each_rule_is_applied_and_reported(edges, expected, note):
    graph = as_graph(edges)
    assert weights_by_name(graph) == {(0, 1): expected}
    assert [note in text for text in graph.notes] == [True]


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.floats(0, 9)), min_size=1),
    st.randoms(),
)
def test_edges_match_dense_arithmetic_in_any_order(edges, random):
    arcs = np.zeros((6, 6))
    for i, j, weight in edges:
        arcs[i, j] += weight * (i != j)
    both = (arcs > 0) & (arcs.T > 0)
    alike = np.allclose(arcs[both], arcs.T[both], rtol=1e-6, atol=0)
    graph = Graph.from_edges(6, *zip(*edges, strict=True))
    assert np.allclose(
        graph.adjacency.toarray(), np.maximum(arcs, arcs.T) if alike else arcs + arcs.T
    )
    random.shuffle(edges)
    i, j, weights = zip(*edges, strict=True)
    assert (Graph.from_edges(6, i, j, weights).adjacency != graph.adjacency).nnz == 0
    plain = Graph.from_edges(6, i, j)
    assert set(zip(*plain.edges, strict=True)) == {
        (min(e), max(e)) for e in zip(i, j, strict=True) if e[0] != e[1]
    }
    for made in (graph, plain):
        assert made.adjacency.has_canonical_format
        assert made.adjacency.indices.dtype == np.int32


def test_weights_by_option():
    network = nx.Graph([(0, 1, {"weight": 2, "km": 5}), (1, 2, {})])
    assert as_graph(network).weights.tolist() == [2, 1]
    assert as_graph(network, weight="KM").weights.tolist() == [5, 1]
    assert not as_graph(network, weight=False).is_weighted
    frame = pd.DataFrame({"n": [4, 6], "a": [0, 1], "b": [1, 2]})
    assert as_graph(frame, source="a", target="b", weight="n").weights.tolist() == [4, 6]


def test_the_users_matrix_is_neither_changed_nor_shared():
    data, indices = np.array([1.0, 5, 2, 3, 0]), np.array([1, 0, 1, 0, 1], np.int32)
    matrix = sparse.csr_array((data.copy(), indices.copy(), [0, 3, 5]))
    graph = as_graph(matrix)
    assert graph.adjacency.toarray().tolist() == [[0, 3], [3, 0]]
    assert np.array_equal(matrix.data, data)
    assert np.array_equal(matrix.indices, indices)
    canonical = sparse.csr_array(MATRIX, dtype=float)
    assert not np.shares_memory(as_graph(canonical).adjacency.data, canonical.data)
    assert canonical.data.flags.writeable


def test_asymmetry_of_one_bit_is_seen_and_mended():
    matrix = MATRIX * 0.1
    matrix[0, 1] = np.nextafter(0.1, 1)
    graph = as_graph(matrix)
    assert (graph.adjacency != graph.adjacency.T).nnz == 0
    assert "up to rounding" in graph.notes[0]
    assert np.array_equal(as_graph(np.triu(MATRIX), directed=True).adjacency.toarray(), MATRIX)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.ones((3, 4)), "must be square"),
        (np.ones((3, 2), int), "must be square"),
        ([[0, 1, 0], [1, 0, 1]], "must be square"),
        ([[0, 1, 1, 0], [1, 0, 1, 1]], "must be square"),
        (np.triu(MATRIX), r"not symmetric: entry \(0, 1\) is 1 but \(1, 0\) is 0.*directed=True"),
        (np.roll(np.eye(3), 1, 0), "not symmetric"),
        (np.array([[0, 2.0], [8.0, 0]]), "not symmetric"),
        (np.where(MATRIX, np.nan, 0), r"Entry \(0, 1\) of the matrix is NaN"),
        (np.where(MATRIX, -np.inf, 0), "is -inf.*finite"),
        (MATRIX * 1j, "real numbers"),
        (np.zeros((0, 0)), "empty"),
        ([], "empty"),
        ([("a", "b", np.inf)], "from 'a' to 'b' has the weight inf"),
        ([("a", "b", "heavy")], "'heavy'"),
        (["ab", "bc"], "An edge must be"),
        ([("a", None)], "None or NaN"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "a"]}), "None or NaN"),
        (pd.DataFrame({"n": [0, 1], "x": [5, 6], "y": [6, 7]}), "source= and target="),
        (pd.DataFrame(MATRIX, list("abce"), NAMES), "matrix"),
        (pd.DataFrame(np.ones((4, 3), int)), "matrix"),
        (igraph.Graph(2, vertex_attrs={"name": ["a", "a"]}), "name of its own"),
        (None, "Cannot make a graph from a NoneType"),
    ],
)
def test_bad_input_names_its_cause(given, message):
    with pytest.raises(InputError, match=message):
        as_graph(given)


def test_a_huge_declared_dimension_is_refused():
    with pytest.raises(TooLargeError, match="past the limits"):
        as_graph(sparse.coo_array((10**11, 10**11)))


def test_the_attributes_of_listed_edges_are_read_as_in_networkx():
    edges = [("a", "b", {"Weight": 3, "km": 5}), ("b", "c", {})]
    assert as_graph(edges).weights.tolist() == [3, 1]
    assert as_graph(edges, weight="km").weights.tolist() == [5, 1]
    with pytest.raises(InputError, match="no attribute 'kms'"):
        as_graph(edges, weight="kms")


def test_a_dict_of_columns_says_which_column_it_left_unused():
    [note] = as_graph({"source": SOURCES, "target": TARGETS, "km": [1, 2, 3, 4]}).notes
    assert "'km'" in note
