import networkx as nx
import pandas as pd
import pytest

from graphcert import InputError, read_graph

NAMES = ["Ann", "Bob", "Cy", "Di", "Ed", "Flo"]
NUMBERED = list(nx.complete_graph(6).edges)
NAMED = [(NAMES[u], NAMES[v]) for u, v in NUMBERED]


def rows(edges, form="{},{}"):
    return "".join(form.format(u, v, i=i) + "\n" for i, (u, v) in enumerate(edges))


def pairs(graph):
    return {frozenset((graph.nodes[i], graph.nodes[j])) for i, j in zip(*graph.edges, strict=True)}


def as_text(edges):
    return {frozenset(map(str, edge)) for edge in edges}


@pytest.mark.parametrize(
    ("header", "form", "edges"),
    [
        ("employee,manager", "{},{}", NAMED),
        ("employee,manager", "{},{}", [*NAMED, ("Gus", "Hal")]),
        ("employee,manager,relation", "{},{},reports", NAMED),
        ("id,user,friend", "{i},{},{}", NAMED),
        ("day,who,whom", "2020-01-01,{},{}", NAMED),
        ("6 15", "{} {}", NUMBERED),
        ("6 15", "{} {} 2.5", NUMBERED),
    ],
)
def test_the_other_rows_show_that_the_first_is_no_edge(header, form, edges, saved):
    graph = read_graph(saved(f"{header}\n{rows(edges, form)}"))
    assert pairs(graph) == as_text(edges)
    assert graph.notes


@pytest.mark.parametrize(
    "edges",
    [
        [("Yan", "Zed"), *NAMED],
        [("Yan", "Zed"), *NAMED, ("Gus", "Hal")],
        [("Yan", "Zed"), *NAMED, ("Gus", "Hal"), ("Hal", "Gus")],
        [("n8", "n9"), *((f"n{u}", f"n{v}") for u, v in NUMBERED)],
        [("NA", "null"), *NAMED],
    ],
)
def test_a_first_row_like_the_edges_is_never_dropped(edges, saved):
    with pytest.raises(InputError, match="--header or --no-header"):
        read_graph(saved(rows(edges)))
    assert pairs(read_graph(saved(rows(edges)), header=False)) == as_text(edges)


@pytest.mark.parametrize(("edges", "index"), [(NAMED, False), (NAMED, True), (NUMBERED[1:], True)])
@pytest.mark.parametrize("weights", [(), (2.5,)])
def test_a_frame_that_pandas_saved_without_names(edges, index, weights, tmp_path):
    pd.DataFrame([(*edge, *weights) for edge in edges]).to_csv(tmp_path / "a.csv", index=index)
    graph = read_graph(tmp_path / "a.csv")
    assert pairs(graph) == as_text(edges)
    assert set(graph.weights) == set(weights or [1])


@pytest.mark.parametrize("slip", ["ann", "Ann.", "Ａｎｎ"])
def test_names_that_look_alike_are_kept_apart_and_named(slip, saved):
    graph = read_graph(saved(f"from,to\nAnn,Bob\nBob,{slip}\n"))
    assert graph.n_nodes == 3
    assert repr(slip) in graph.notes[0]


@pytest.mark.parametrize("form", ["{},{},{i}.5", "{}.0,{}.0"])
def test_decimals_below_show_the_header_of_pandas(form, saved):
    header = "0,1,2"[: 1 + 2 * form.count(",")]
    assert pairs(read_graph(saved(f"{header}\n{rows(NUMBERED[1:], form)}"))) == as_text(
        NUMBERED[1:]
    )


@pytest.mark.parametrize(
    "text", ["0,1\n" + rows(NUMBERED, "10{},10{}"), "0,1,2\n" + rows(NUMBERED, "{},{},7")]
)
def test_a_first_edge_that_may_be_the_header_of_pandas_is_refused(text, saved):
    with pytest.raises(InputError, match="header that pandas writes"):
        read_graph(saved(text))
    assert read_graph(saved(text), header=True).n_edges == len(NUMBERED)


@pytest.mark.parametrize(
    "edges", [NUMBERED, NUMBERED[:1] + NUMBERED, list(nx.path_graph(12).edges)]
)
def test_an_ordinary_first_edge_from_0_to_1_is_kept(edges, saved):
    graph = read_graph(saved(rows(edges)))
    assert (pairs(graph), graph.is_weighted) == (as_text(edges), False)


def cross_table(saved, index, columns, **options):
    frame = pd.DataFrame([[1, 0, 1], [0, 2, 2]], pd.Series(index[1:], name=index[0]), columns)
    return read_graph(saved(frame.to_csv()), format="matrix", two_mode=True, **options)


@pytest.mark.parametrize(
    ("index", "columns", "options"),
    [
        (["person", "Ann", "Bob"], ["E1", "E2", "e3"], {}),
        (["person", "Ann", "Bob"], [2019, 2020, 2021], {"header": True}),
        (["id", 17, 4], ["x", "y", "z"], {}),
    ],
)
def test_a_cross_table_with_a_named_corner(index, columns, options, saved):
    expected = [(index[i], columns[j]) for i, j in [(1, 0), (1, 2), (2, 1), (2, 2)]]
    assert pairs(cross_table(saved, index, columns, **options)) == as_text(expected)


@pytest.mark.parametrize(
    ("index", "columns"),
    [(["person", "Ann", "Bob"], [2019, 2020, 2021]), (["case", 17, 4], [*"xyz"])],
)
def test_numbers_that_may_name_a_cross_tables_nodes_are_not_taken_as_weights(index, columns, saved):
    with pytest.raises(InputError, match="may hold weights or the names"):
        cross_table(saved, index, columns)


def test_a_name_such_as_e1_is_no_number(saved):
    assert read_graph(saved(",E1,E2\nE1,0,.5\nE2,.5,0\n")).weights.tolist() == [0.5]
    assert read_graph(saved("E1,E2,E3\n0,1,0\n1,0,1\n0,1,0\n")).nodes == ("E1", "E2", "E3")
