import bz2
import gzip
import io
import lzma
import sys
import unicodedata
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from graphcert import InputError, TooLargeError, as_graph, read_graph
from graphcert.files.read import delimited, long_text, opening

ROWS = [("NA", "null"), ("null", "007"), ("007", "7"), ("7", "1e3"), ("1e3", "Zoë Müller")]
NODES = ("007", "7", "1e3", "NA", "Zoë Müller", "null")
EDGES = {tuple(sorted(row)): 1 for row in ROWS}


def table(form="{},{}\n", header=("source", "target"), rows=ROWS):
    return "".join(form.format(*row) for row in ([header] if header else []) + rows)


def zipped(**files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


CLEAN = table()
VARIANTS = {
    "clean": CLEAN,
    "semicolon": table("{};{}\n", ("From", "To")),
    "tab": table("{}\t{}\n", ("SOURCE", "TARGET")),
    "bar": table("{}|{}\n"),
    "spaces": table('  "{}"   "{}" \n'),
    "space after comma": table('{}, "{}"\n'),
    "padded": table(" {} , {} \n"),
    "no header": table(header=None),
    "no header, words first": table(header=None, rows=ROWS[::-1]),
    "unusual header": table(header=("gene1", "gene2")),
    "title": "Who knows whom\nSaved on 4 May, 2020\n\n" + CLEAN,
    "title, no header": "Who knows whom,\n" + table(header=None),
    "footnote": CLEAN + "\nFrom our survey\n",
    "excel hint": "sep=;\n" + table("{};{}\n"),
    "empty rows": table("{},{}\n\n,\n"),
    "empty columns": table(",{},{},,\n"),
    "crlf": table("{},{}\r\n"),
    "cr": table("{},{}\r"),
    "no last line break": CLEAN.rstrip(),
    "snap": "# Graph, undirected\n# FromNodeId\tToNodeId\n" + table("{}\t{}\n#cut\n", None),
    "long preamble": "# About this file\n" * 2000 + CLEAN,
    "joined files": table(rows=ROWS[:2]) + "\ufeff" + table(rows=ROWS[2:]),
    "pandas index": pd.DataFrame(ROWS, columns=["x", "y"]).to_csv(),
    "r row names": '"x" "y"\n'
    + "".join(f'"{k}" "{u}" "{v}"\n' for k, (u, v) in enumerate(ROWS, 1)),
    "gephi": "Id,Source,Target,Type\n" + table("9,{},{},Undirected\n", None),
    "rows reversed": table(rows=[row[::-1] for row in ROWS[::-1]]),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "no-break space": CLEAN.replace(" ", "\u00a0"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    **{module.__name__: module.compress(CLEAN.encode()) for module in (gzip, bz2, lzma)},
    "zip": zipped(edges=CLEAN),
}


@pytest.fixture(params=["csv", "polars"])
def either_parser(request, monkeypatch):
    """Small files go the way of long ones too, a row or two at a time."""
    if request.param == "polars":
        monkeypatch.setattr(delimited, "LONG_FILE", 0)
        monkeypatch.setattr(delimited, "_HEAD", 60)
        monkeypatch.setattr(delimited, "_MORE_ROWS", 1)
        monkeypatch.setattr(long_text, "PIECE", 12)
        monkeypatch.setattr(opening, "_MAPPED", 1)


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_graph(variant, saved, edges_of):
    graph = read_graph(saved(VARIANTS[variant]))
    assert graph.nodes == NODES
    assert edges_of(graph) == EDGES


@pytest.mark.parametrize(
    "form", ["{},{},{}\n", "{} {} {}\r\n", '"{}";"{}";{}\n', "{0}, {1}, {2}.{1}0{1}1\n"]
)
def test_a_long_file_is_split_by_polars_as_by_csv(form, saved, monkeypatch):
    rng = np.random.default_rng(0)
    rows = [(f"é{u}", v, w) for u, v, w in rng.integers(1, 900, (8000, 3))]
    path = saved(table(form, None, rows) + "\n")
    expected = read_graph(path)
    monkeypatch.setattr(delimited, "LONG_FILE", 0)
    monkeypatch.setattr(long_text, "PIECE", 3000)
    # Only the head may go through `csv`.
    parsed = delimited._parsed
    monkeypatch.setattr(delimited, "_parsed", lambda text, *rest: parsed(text[:40_000], *rest))
    graph = read_graph(path)
    assert graph.nodes == expected.nodes
    assert (graph.adjacency != expected.adjacency).nnz == 0


def test_a_wide_matrix_keeps_its_decimals_as_numbers_not_texts(saved, monkeypatch):
    C = np.corrcoef(np.random.default_rng(0).normal(size=(300, 40)))
    C, names = (C + C.T) / 2, [f"g{i:03}" for i in range(300)]
    rows = ([name, *map(repr, row)] for name, row in zip(names, C.tolist(), strict=True))
    text = "".join(",".join(row) + "\n" for row in [["", *names], *rows])
    monkeypatch.setattr(delimited, "LONG_FILE", 0)
    monkeypatch.setattr(delimited, "_HEAD", 60)
    assert len(delimited.read_delimited(text, None, None).texts) < C.size / 20
    graph = read_graph(saved(text))
    assert graph.nodes == tuple(names)
    assert (graph.adjacency != as_graph(C).adjacency).nnz == 0
    assert np.array_equal(graph.edges_as_given()[2], as_graph(C).edges_as_given()[2])


def test_standard_input(monkeypatch, edges_of):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(VARIANTS["gzip"])))
    assert edges_of(read_graph("-")) == EDGES


def test_parquet_and_excel(tmp_path, edges_of):
    frame = pl.DataFrame(ROWS, ["source", "target"], orient="row")
    frame.write_parquet(tmp_path / "edges.parquet")
    with xlsxwriter.Workbook(tmp_path / "edges.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Notes")
        sheet = book.add_worksheet("Who")
        sheet.write(0, 0, "A title")
        for k, row in enumerate([("From", "To"), *ROWS], start=2):
            sheet.write_row(k, 1, [7 if cell == "7" else cell for cell in row])
    for name in ("edges.parquet", "edges.xlsx"):
        assert edges_of(as_graph(tmp_path / name)) == EDGES
    with pytest.raises(InputError, match="no sheet 'Edges', only 'About', 'Who'"):
        read_graph(tmp_path / "edges.xlsx", sheet="Edges")


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("source,target,Weight\na,b,1.5\nb,c,2\n", {}),
        ("a b 1.5\nb c 2\n", {}),
        ("a b 1,5\nb c 2\n", {}),
        ("von;nach;Gewicht\na;b;1,5\nb;c;2\n", {}),
        ("a b {'weight': 1.5, 'hue': 'red'}\nb c {'weight': 2}\n", {}),
        ("# source target time weight\na b 9 1.5\nb c 9 2\n", {}),
        ("km,x,y\n1.5,a,b\n2,b,c\n", {"source": "X", "target": "Y", "weight": "km"}),
        ("1.5,a,b\n2,b,c\n", {"source": 2, "target": 3, "weight": 1}),
        (",a,b,c\na,0,1.5,0\nb,1.5,0,2\nc,0,2,0\n", {}),
        ("name;c;a;b\na;0;0;1,5\nb;2;1,5;0\nc;0;0;2\n", {}),
        ('"","a","b","c"\n"1",0,1.5,0\n"2",1.5,0,2\n"3",0,2,0\n', {}),
        (",a,b,c,All\na,0,1.5,0,1.5\nb,1.5,0,2,3.5\nc,0,2,0,2\nAll,1.5,3.5,2,7\n", {}),
        ("a::b::1.5\nb::c::2\n", {"separator": "::"}),
        ("a->b->{'on': datetime.date(2020, 1, 2), 'weight': 1.5}\nb->c->{'weight': 2}\n", {}),
        ("a b 1.5\n#a c 9\n# b a 1\nb c 2\n", {}),
        ("% asym posweighted\na b 1.5 1082040961\nb c 2 1082040962\n", {}),
        ("a,b,c\n0,1.5,0\n1.5,0,2\n0,2,0\n", {}),
        ("a,0,1.5,0\nb,1.5,0,2\nc,0,2,0\n", {}),
        ('"a" "b" "c"\n"a" 0 1.5 0\n"b" 1.5 0 2\n"c" 0 2 0\n', {}),
        (",a,b,c\na,,,\nb,1.5,,\nc,,2,\n", {}),
        (",a,b,c\na,0,1.5,0\nb,0,0,2\nc,0,0,0\n", {"directed": True}),
    ],
)
def test_weights_and_matrices(text, options, saved, edges_of):
    assert edges_of(read_graph(saved(text), **options)) == {("a", "b"): 1.5, ("b", "c"): 2}


@pytest.mark.parametrize("n", [3, 4, 30])
def test_matrices_as_numpy_and_pandas_save_them(n, tmp_path):
    matrix, path = nx.to_numpy_array(nx.star_graph(n - 1)), tmp_path / "matrix.txt"
    for save in (
        lambda: np.savetxt(path, matrix),
        lambda: np.savetxt(path, matrix, "%d", ","),
        lambda: pd.DataFrame(matrix).to_csv(path),
        lambda: pd.DataFrame(matrix).to_csv(path, index=False),
    ):
        save()
        assert np.array_equal(read_graph(path).adjacency.toarray(), matrix)


@pytest.mark.parametrize(
    ("text", "nodes"),
    [
        ("#ai,#ml\n#ml,bob\n", ("#ai", "#ml", "bob")),
        ("#ai\t#ml\n#ml\tbob\n", ("#ai", "#ml", "bob")),
        ("u,v\nv,w\n", ("u", "v", "w")),
        ("PAR1,F2\nF2,F3\n", ("F2", "F3", "PAR1")),
        ("source,target\na,b\nisle,\n", ("a", "b", "isle")),
        ('"Doe, A" "Roe, B"\n"Roe, B" Poe\n', ("Doe, A", "Poe", "Roe, B")),
        ("New York,San Jose\nSan Jose,El Paso\n", ("El Paso", "New York", "San Jose")),
        ("who,whom\n1,99999999999999\n", ("1", "99999999999999")),
        ("source,target\n1,2.0\n2,3.0\n4,\n", ("1", "2", "3", "4")),
        ("1.00e+00 2.00e+00\n2.00e+00 1.00e+01\n", ("1", "2", "10")),
        ("source,target\n1,1.0\n1.0,1.10\n", ("1", "1.0", "1.10")),
        ("0,1\n1,2\n", ("0", "1", "2")),
        ("0,1\n1,a\n", ("0", "1", "a")),
        ("3 2\n1 2\n1 3\n", ("1", "2", "3")),
        ("(0, 0)\t(0, 1)\n(0, 1)\t(1, 1)\n", ("(0, 0)", "(0, 1)", "(1, 1)")),
        ("A pp B\nB pp C\nC pd A\n", ("A", "B", "C")),
        ("1,2,1\n2,3,1\n3,1,1\n", ("1", "2", "3")),
        ("source,target\nТагу,簇吝\n👩‍🎨,Тагу\n", ("Тагу", "簇吝", "👩‍🎨")),
    ],
)
def test_look_alikes_are_edges(text, nodes, saved):
    assert read_graph(saved(text)).nodes == nodes


def test_the_times_in_a_temporal_edge_list_are_no_weights(saved):
    assert not read_graph(saved("1 2 1082040961\n3 4 1082155839\n")).is_weighted


def test_an_option_settles_a_doubtful_comment(saved):
    path = saved("source,target\na,b\n# z,a\n")
    assert [read_graph(path, comments=choice).n_edges for choice in (True, False)] == [1, 2]


@pytest.mark.parametrize("n", [3, 4, 26])
def test_a_matrix_whose_names_are_like_those_of_ends(n, tmp_path):
    matrix, path = nx.to_numpy_array(nx.cycle_graph(n)), tmp_path / "matrix.csv"
    for names in ([f"V{k + 1}" for k in range(n)], list("ijabcdefghklmnopqrstuvwxyz"[:n])):
        frame = pd.DataFrame(matrix, columns=names)
        frame.to_csv(path, index=False)
        for graph in (read_graph(path), as_graph(frame), as_graph(pl.from_pandas(frame))):
            assert graph.nodes == tuple(names)
            assert np.array_equal(graph.adjacency.toarray(), matrix)


def test_merged_numbers_and_formulas_without_a_value_are_refused(tmp_path):
    for fill, message in [
        (lambda sheet: sheet.merge_range("C2:C3", 5, None), "#MERGED! in cell C3"),
        (lambda sheet: sheet.write_column("C2", [5, "=C2*2"]), "formula in cell C3"),
    ]:
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            sheet = book.add_worksheet()
            for k, row in enumerate([("source", "target", "weight"), "ab", "bc"]):
                sheet.write_row(k, 0, row)
            fill(sheet)
        with pytest.raises(InputError, match=message):
            read_graph(tmp_path / "a.xlsx")


def test_an_option_settles_a_doubtful_header(saved):
    path = saved("ann,bob\ncy,di\ndi,ed\n")
    with pytest.raises(InputError, match=r"'ann,bob'.*--header or --no-header"):
        read_graph(path)
    assert (read_graph(path, header=True).n_edges, read_graph(path, header=False).n_edges) == (2, 3)


@pytest.mark.usefixtures("either_parser")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "The file is empty"),
        ("# nothing\n\n\n", "The file is empty"),
        ("# nothing\n", "The file is empty"),
        ("source,target\n", "header but no edges"),
        ("1\n2\n3\n", "two columns"),
        (CLEAN + "Doe, A,7\n", "'Doe,A,7' has more cells"),
        ("1 2\n2 3\n3 4 5\n", "has more cells"),
        (CLEAN + "007\n", "lacks an end"),
        ("source,target\na,\nb,\na,\n", "lacks an end"),
        (CLEAN + '"open,7\nNA,7\n', "quote that is not closed"),
        ("source,target,weight\na,b,\nb,c,1\n", "from 'a' to 'b' has a blank"),
        ("source,target,weight\na,b,-inf\n", "must be finite"),
        ("source,target,weight\na,b,high\n", "'high' is not a number"),
        ("node,cases,people\n0,1,50\n1,0,60\n2,2,70\n", "--source and --target"),
        ("node,label\na,1\nb,1\n", "--source and --target"),
        ("ann,p1,UK,FR\nann,p2,FR,UK\nbob,p3,UK,UK\n", "--source and --target"),
        ("".join(f"{100 + i} {i % 9} {(i + 1) % 9}\n" for i in range(20)), "--source 2 --target 3"),
        ("ann\nZoë Müller\nbob\ncy\ndi\n", "most rows have one"),
        ("(0, 1)\n(1, 2)\n", "Python tuples"),
        ("| from | to |\n|---|---|\n| a | b |\n", "Markdown"),
        ("0,0.5,2\n0.5,0,1\n", "not a square"),
        ("0 1 2\n1 2 3\n2 3 4\n", "a matrix or 3 edges"),
        ("district,cases\nA,3\nB,4\nC,3\nD,9\n", "a number for each name"),
        ("1: 2 3\n2: 1 3\n3: 1 2\n", "a name and a colon"),
        ("V1,V2,V3,V4\n0,1,0,0\n1,0,1,0\n0,1,0,1\n", "not a square"),
        ("product_id,project_id\n1,1\n1,2\n2,1\n", "--two-mode"),
        ("uid,iid\n1,1\n1,2\n2,1\n", "--two-mode"),
        ("1,2,3,4\n2,1,3,5\n3,1\n4,1,5,6\n5,2,4\n6,4\n", "fewer cells.*adjlist"),
        ("0 2\n2 0\n", "a matrix or 2 edges"),
        ("0 6 8 3\n6 0 1 1\n8 1 0 1\n3 1 1 0\n", "weights or the names"),
        ("V1,V2,V3,V4,V5\n0,1,0,1,1\n1,0,1,0,0\n", "not a square"),
        ("V1,V2,V3\n0,1,0\n0,0,1\n1,0,0\n", "not symmetric"),
        ("a,,b,c\n0,a,1,1\n1,b,0,1\n1,c,1,0\n", "--source"),
        (",a,b,c\na,inf,1,2\nb,1,0,3\nc,2,3,0\n", "is inf"),
        (",x,y,z,w\na,1,0,1,0\nb,0,1,1,1\n", "--two-mode"),
        ("1 4100 5200\n2 4110 5200\n3 4120 5210\n4 4100 5210\n", "a table of nodes"),
        ("a 32.5\nb 33.1\nb 31.7\n", "numbers such as 32.5"),
        ("1 2 5\n2 1 3\n3 2 4\n4 3 5\n5 4 1\n", "an adjacency list"),
        ("1 pp 2\n2 pp 3\n3 pp 1\n1 pp 4\n", "as in SIF"),
        ("5 4\n1 2\n2 3\n3 4\n4 5\n", "numbers of nodes and edges"),
        ("New York Rome\nNew York Oslo\nOslo Rome\n", "fewer cells"),
        ("a,b c\na,b d\na,b e\n", "--separator"),
        ("# Nodes: 4 Edges: 3\n1 2\n2 3\n", "declares 3 edges but lists 2"),
        ("% sym unweighted\n% 3 4 4\n1 2\n2 3\n", "declares 3 edges but lists 2"),
        ("source,target\na,b\n# z,a\n", "a comment or a row"),
        ("#1 2\n2 3\n3 4\n", "a comment or a row"),
        ("source,target\na,b\n,c\n", "lacks an end"),
        ("source,target\na,#N/A\nb,#N/A\n", "left '#N/A' in place of a name"),
        ("source,target\n1.23457E+11,5\n", "in place of a name"),
        ("source,target\n1,2\n1.0,3\n", "may be one node"),
        ("source,target,weight\na,b,1.200\nb,c,800\n", "ambiguous"),
        ("1 2 1 5\n2 3 1 6\n3 4 1 7\n4 1 1 8\n", "--format edges"),
        ("0,1,0\n1,0,1\n0,1,0\n1,1,0\n", "not a square"),
        ("0,1,1,0\n1,0,1,0\n0,1,0,1\n0,0,1,0\n", "not symmetric.*--directed"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nC,2,3,0\n", "same names.*'C', 'c'"),
        (",a,b,c\na,0,1,NaN\nb,1,0,3\nc,NaN,3,0\n", "is NaN"),
        (",a,b,c\na,0,1,x\nb,1,0,3\nc,2,3,0\n", "'x' is not a number"),
        ('{"nodes": []}', 'node-link JSON.*"links"'),
        (b"\x89PNG\r\n\x1a\n\0\0\0\x0d", "a picture"),
        (b"\1\0\0\0\2\0\0\0", "not text"),
        (VARIANTS["gzip"][:-12], "Cannot read it as a compressed file"),
        (b"PAR1\0\0\0", "Cannot read it as Parquet"),
        (zipped(a=CLEAN, b=CLEAN), "holds 2 files"),
    ],
)
def test_a_bad_file_names_its_cause(content, message, saved):
    with pytest.raises(InputError, match=f"input.csv: .*{message}"):
        read_graph(saved(content))


def test_a_missing_file_and_a_missing_extra(tmp_path, saved, monkeypatch):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_graph(tmp_path / "absent.csv")
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(InputError, match=r"pip install 'graphcert\[excel\]'"):
        read_graph(saved(zipped(**{"xl/workbook.xml": ""})))


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(edges=content)])
def test_an_archive_that_expands_hugely_is_refused(pack, saved, monkeypatch):
    monkeypatch.setattr(opening, "_ALWAYS_EXPANDED", 2**20)
    with pytest.raises(TooLargeError, match="unpack it first"):
        read_graph(saved(pack(b"1,2\n" * 2**19)))


def test_a_workbook_with_a_far_cell_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "source")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(TooLargeError):
        read_graph(tmp_path / "far.xlsx")
