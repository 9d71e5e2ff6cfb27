import pandas as pd
import pytest

import graphcert as gc
from graphcert.files.read.pairs import read_pairs

NAMED, NUMBERED = gc.as_graph([("Ann", "Bob"), ("Cy", "Zoë")]), gc.as_graph([(1, 2), (3, 4)])


def read(text, graph, tmp_path):
    (tmp_path / "pairs.csv").write_text(text, "utf-8")
    return read_pairs(tmp_path / "pairs.csv", graph)


@pytest.mark.parametrize(
    "text",
    [
        "Ann,Cy\nZoë,Bob\n",
        "first;second\nAnn;Cy\n\nZoë;Bob\n",
        "Known pairs\n\nNode 1\tNode 2\nAnn\tCy\nZoë\tBob\n",
        ",0,1\n0,Ann,Cy\n1,Zoë,Bob\n",
        "0,1\nAnn,Cy\nZoë,Bob\n",
        "why,one,other\nmet,Ann,Cy\nkin,Zoë,Bob\n",
        "source,target,kind\nAnn,Cy,must\nZoë,Bob,must\n",
        "# by hand\nAnn Cy\nZoë Bob\n",
    ],
)
def test_pairs_as_people_save_them(text, tmp_path):
    assert read(text, NAMED, tmp_path) == [("Ann", "Cy"), ("Zoë", "Bob")]


@pytest.mark.parametrize(
    "text", ["1,3\n4,2\n", "0,1\n1,3\n4,2\n", "a,b\n1.0,3.0\n4.0,2.0\n", "1.0,3.0\n4.0,2.0\n"]
)
def test_numbers_find_numbered_nodes(text, tmp_path):
    assert read(text, NUMBERED, tmp_path) == [(1, 3), (4, 2)]


def test_a_header_alone_is_no_pairs(tmp_path):
    assert read("source,target\n", NAMED, tmp_path) == []


def test_typed_files_and_paths_as_arguments(tmp_path):
    pd.DataFrame({"u": [1, 4], "v": [3, 2]}).to_excel(tmp_path / "pairs.xlsx", index=False)
    problem = gc.PartitionProblem(NUMBERED, cannot_link=tmp_path / "pairs.xlsx")
    assert problem.apart.tolist() == [[0, 2], [1, 3]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ann,cy\nZoë,Bob\n", "no node 'ann'"),
        ("Anne,Cy\nZoë,Bob\n", "no node 'Anne'; did you mean 'Ann'"),
        ("Eve,Fay\n", "no node 'Eve'"),
        ("Ann,Cy\nZoë,\nAnn,Bob\n", "lacks one of its two nodes"),
        ("Ann\nCy\n", "two nodes in each row"),
        ("Ann,Cy,Bob\nZoë,Bob,Ann\n", "which two of the columns"),
        ("source,target,type\nAnn,Cy,must-link\nZoë,Bob,cannot-link\n", "several kinds"),
        ("Ann,Cy,1\nZoë,Bob,-1\n", "several kinds"),
    ],
)
def test_a_doubtful_table_names_the_cause(text, message, tmp_path):
    with pytest.raises(gc.InputError, match=f"pairs.csv.*{message}"):
        read(text, NAMED, tmp_path)


def test_the_header_of_pandas_never_becomes_a_constraint(tmp_path):
    graph = gc.as_graph([(0, 1), (2, 3)])
    with pytest.raises(gc.InputError, match="header that pandas writes"):
        read("0,1\n2,3\n", graph, tmp_path)
    assert (
        read("source,target\n0,1\n", graph, tmp_path) == read("0,1\n", graph, tmp_path) == [(0, 1)]
    )
