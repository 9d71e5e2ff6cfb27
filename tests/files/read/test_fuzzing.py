"""A damaged file ends in a result or an `InputError`, never in a crash or a stray warning.

Set GRAPHCERT_FUZZ to the number of files to try for each sample, for a longer run.
"""

import contextlib
import gzip
import io
import os
import random
import re

import numpy as np
import pytest

import graphcert as gc
from graphcert import InputError, TooLargeError, read_graph, read_table
from graphcert._support import memory
from graphcert.files.read.pairs import read_pairs
from graphcert.testing.answers import SolverFault, checked_answer
from graphcert.testing.files.answers import read_answer
from graphcert.testing.files.mat import read_problem, write_problem
from graphcert.workflows.sweeps.grid import HEADER, run_cells

ROUNDS = int(os.environ.get("GRAPHCERT_FUZZ", "25"))
GRAPHS = {
    "edges.csv": 'source,target,weight\na,b,1.5\nb,"c, d",2\n"c, d",a,3e0\n',
    "semicolons.csv": "\ufeffsep=;\r\nTitle\r\n\r\nfrom;to;weight\r\n1;2;1,5\r\n2;3;1.000,25\r\n",
    "snap.txt": "# Nodes: 4\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n2\t3\n",
    "spaces.txt": "% sym\n1  2 0.5\n2 3 1\n 3 1 2\n",
    "networkx.txt": "a b {'weight': 2}\nb c {}\n",
    "matrix.csv": ",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n",
    "matrix.txt": "0 1 1\n1 0 0\n1 0 0\n",
    "a.gal": "0 3 map id\na 1\nb\nb 2\na c\nc 1\nb\n",
    "a.net": '*Vertices 3\n1 "a b"\n2 c 0.1 0.2\n*Edges\n1 2 1.5\n*Arcslist\n2 3 1\n',
    "matrix.net": "*Vertices 2\n*Matrix\n0 1\n1 0\n",
    "a.mtx": "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5\n3 2 1\n",
    "a.gml": 'graph [\n node [ id 0 label "a" ]\n node [ id 1 ]\n edge [ source 0 target 1 ]\n]\n',
    "a.graphml": '<graphml><graph><node id="a"/><edge source="a" target="b"/></graph></graphml>',
    "a.gexf": '<gexf><graph><nodes count="1"><node id="a" label="b"/></nodes></graph></gexf>',
    "a.graph": "3 2 11\n1 2 5\n1 1 5 3 2\n1 2 2\n",
    "a.col": "c a\np edge 3 2\ne 1 2\ne 2 3\n",
    "a.gwt": "0 3 Unknown Unknown\n1 3 1.5\n3 1 1.5\n",
    "a.adjlist": "#a\n# GMT b\n# \na 1\nb {'weight': 2}\nb 0\n",
    "a.lgl": "# a\nb 1\n# b\nc 2\n",
    "a.sif": "a pp b c\nd\n",
    "a.json": '{"nodes": [{"id": 1}, {"id": 2}], "links": [{"source": 1, "target": 2}]}',
    "konect.txt": "% bip weighted\n% 2 2 1\n1 1 2\n2 1 3\n",
    "correlations.csv": ",a,b,c\na,1,-0.5,0.25\nb,-0.5,1,2e-1\nc,0.25,2e-1,\n",
    "signed.csv": "Source,Target,Type,Weight\na,b,Directed,-1\nb,a,Directed,2\nb,b,Undirected,1\n",
    "two-mode.net": "*Vertices 3 1\n1 a\n2 b\n3 c\n*Matrix\n1 2\n",
}
TWO_MODE = {
    "visits.csv": "source,target\na,x\nb,x\nb,a\n",
    "cross.csv": ",x,y,z\na,1,0,2\nb,,1,0\n",
}
PATH = gc.as_graph([("a", "b"), ("b", "c")])
PAIRS = {"pairs.csv": "source,target,why\na,b,met\nc,a,kin\n", "pairs.txt": "# known\na b\nb c\n"}
LABELS = {"fixed.csv": "node,label\na,x\nc,y\n", "series.csv": ",0\na,2.0\nb,-1.0\nc,\n"}
PROBLEM = gc.ClusteringProblem(PATH, 0.5, 0.5)


def written(write, *arguments):
    write(*arguments, stream := io.BytesIO())
    return stream.getvalue()


ANSWERS = {
    "answer.csv": ",a,b,c\na,1,1,0\nb,1,1,0\nc,0,0,1e0\n",
    "answer.txt": "1 0\n1 0\n0 1\n",
    "answer.npy": written(lambda stream: np.save(stream, np.eye(3))),
}
PROBLEMS = {"problem.mat": written(write_problem, PROBLEM)}
CHECKPOINTS = {
    "sweep.jsonl": HEADER
    + b'{"cell": {"n": 1}, "outcome": {"gap": 0.5, "status": "optimal"}}\n'
    + b'{"cell": {"n": 2}, "outcome": {"gap": 1, "status": null}}\n'
}
TABLES = {
    "nodes.csv": 'node,cases,cluster\na,1,x\nb,"1,200",-1\nc,,x\nTotal,1201,\n',
    "nodes.tsv": "\tname\tshare\n0\ta\t1,5 %\n1\tb\t(2)\n2\t'=c\tNA\n",
    "bare.txt": "a 1\nb 2.0\n",
}
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#%'*,-.019;=e|\x80\xff"),
    *b"nan inf 1e999 1e-999 -1 99999999999999999999 4294967296 {} *Edges source weight".split(),
    *b'[] [1] null true NaN "" {"a":1}'.split(),
    *(text.encode() for text in ("\ufeff", "\u2028", "\xa0", "−", "²", "٣", "\n\n", "9" * 5000)),
]


def damaged(content, rng):
    for _ in range(rng.randint(1, 4)):
        parts = re.split(rng.choice([rb"(\w+)", rb"(\n)", rb"(?s)(.)"]), content)
        k = rng.randrange(len(parts))
        parts[k:] = rng.choice(
            [
                [rng.choice(PIECES), *parts[k:]],
                [rng.choice(PIECES), *parts[k + 1 :]],
                [rng.choice(PIECES), *parts[k + 1 :]],
                [rng.choice(parts), *parts[k:]],
                parts[k + rng.randint(1, 9) :],
            ]
        )
        content = b"".join(parts)
    if rng.random() < 0.05:
        content = content.decode(errors="ignore").encode("utf-16")
    return gzip.compress(content)[: rng.randint(20, 200)] if rng.random() < 0.03 else content


def use_graph(path, **options):
    graph = read_graph(path, **options)
    assert len(set(graph.nodes)) == graph.n_nodes
    assert all(0 < abs(weight) < float("inf") for weight in graph.weights)
    assert (graph.adjacency != graph.adjacency.T).nnz == 0


def use_table(path):
    table = read_table(path)
    assert len(set(table.nodes)) == len(table.nodes)
    for column in range(1, len(table.columns) + 1):
        for read in (table.labels, table.numbers):
            with contextlib.suppress(InputError):
                assert tuple(read(column)) == table.nodes


def use_two_mode(path):
    use_graph(path, two_mode=True, format="matrix" if path.name == "cross.csv" else None)


def use_pairs(path):
    assert {node for pair in read_pairs(path, PATH) for node in pair} <= set(PATH.nodes)
    gc.PartitionProblem(PATH, cannot_link=path)


def use_labels(path):
    gc.PartitionProblem(PATH, fixed=read_table(path, PATH).known_labels())


def use_answer(path):
    with contextlib.suppress(SolverFault):
        checked_answer(PROBLEM, read_answer(PROBLEM, path), False)


def use_checkpoint(path):
    cells = [{"n": 1}, {"n": 2}]
    table = run_cells(lambda _: {"gap": 0.0, "status": ""}, cells, checkpoint=path, workers=1)
    assert table["n"].to_list() == [1, 2]


SAMPLES = {
    name: (use, content if isinstance(content, bytes) else content.encode())
    for use, samples in [
        (use_graph, GRAPHS),
        (use_two_mode, TWO_MODE),
        (use_table, TABLES),
        (use_pairs, PAIRS),
        (use_labels, LABELS),
        (use_answer, ANSWERS),
        (read_problem, PROBLEMS),
        (use_checkpoint, CHECKPOINTS),
    ]
    for name, content in samples.items()
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused(name, saved):
    use, sound = SAMPLES[name]
    use(saved(sound, name))
    rng = random.Random(name)
    for _ in range(ROUNDS):
        content = damaged(sound, rng)
        try:
            with contextlib.suppress(InputError, TooLargeError):
                use(saved(content, name))
        except Exception as error:
            error.add_note(f"The file held {content!r:.600}")
            raise


def huge_array(stream):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**9)}
    np.lib.format.write_array_header_1_0(stream, header)


@pytest.mark.parametrize("use", [use_graph, use_answer])
def test_an_array_that_declares_a_huge_shape_is_refused(use, saved):
    with pytest.raises(TooLargeError, match="more memory"):
        use(saved(written(huge_array), "a.npy"))


@pytest.mark.parametrize(
    ("keys", "node"),
    [('<key id="{0}"><default>1</default></key>', ""), ('<key id="{0}"/>', '<data key="{0}"/>')],
)
def test_attributes_that_far_outgrow_their_file_are_refused(keys, node, saved, monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2**27)
    parts = keys, f'<node id="{{0}}">{node}</node>'
    text = "<graphml>{}<graph>{}</graph></graphml>".format(
        *("".join(map(part.format, range(3000))) for part in parts)
    )
    with pytest.raises(TooLargeError):
        read_graph(saved(text, "a.graphml"))
