import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.io import loadmat, savemat

import graphcert as gc
from graphcert.problems import named
from graphcert.testing.files.mat import read_problem, write_problem

PATH = named.path(3).adjacency.toarray()
NAMED = gc.Graph.from_edges(("Zoë", "b c", "7"), [0, 1], [1, 2], [0.5, 2])
CLUSTERING = {"A": PATH + np.eye(3), "c_edge": 0.3, "c_non_edge": 0.4}
SUBGRAPH = {"A": PATH, "x": [1, 2, 3], "root": 3, "gamma": 0.5}


def written(folder, problem):
    with (folder / "p.mat").open("wb") as stream:
        write_problem(problem, stream)
    return folder / "p.mat"


def test_program_2_has_the_stated_variables(tmp_path):
    file = written(tmp_path, gc.ClusteringProblem(named.path(3), 0.3, 0.4))
    assert file.read_bytes().startswith(b"MATLAB 5.0")
    found = loadmat(file)
    assert found["A"].tolist() == [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    assert (found["c_edge"].item(), found["c_non_edge"].item()) == (0.3, 0.4)


def test_the_root_counts_from_one(tmp_path):
    found = loadmat(written(tmp_path, gc.SubgraphProblem(NAMED, [1, 2, 3], root="7", gamma=0.5)))
    assert (found["root"].item(), found["x"].shape, found["C"][2, 1]) == (3, (3, 1), 6)


@pytest.mark.parametrize(
    "problem",
    [
        gc.ClusteringProblem(NAMED, 0.1, 1 / 3),
        gc.PartitionProblem(NAMED, "planted", 0.3),
        gc.PartitionProblem(gc.Graph.from_edges(("one",), [], [])),
        gc.PartitionProblem(nx.MultiDiGraph(["ab", "ab", "bc", "cc"])),
        gc.PartitionProblem(nx.MultiGraph(["ab", "ab", "bc", "cc"])),
        gc.PartitionProblem([("a", "b", 2), ("b", "c", -1)], resolution=0.5),
        gc.PartitionProblem(gc.as_graph([("a", "x"), ("b", "x"), ("b", "y")], two_mode=True)),
        gc.SubgraphProblem(NAMED, [1, 0, 3], root="b c", gamma=0.5),
        gc.SubgraphProblem(NAMED, C=PATH, root="7", gamma=0.5),
    ],
    ids=repr,
)
def test_a_problem_comes_back_whole(tmp_path, problem):
    read = read_problem(written(tmp_path, problem))
    assert (type(read), read.parameters) == (type(problem), problem.parameters)
    assert read.graph.nodes == problem.graph.nodes
    matrix = "C" if problem.kind == "subgraph" else "B"
    assert np.array_equal(getattr(read, matrix), getattr(problem, matrix))


@pytest.mark.parametrize("A", [PATH, PATH > 0, sparse.csc_array(PATH + np.eye(3))])
def test_a_users_own_file_needs_only_the_programs_data(tmp_path, A):
    savemat(
        tmp_path / "p.mat",
        {**CLUSTERING, "A": A, "notes": {"by": "hand"}},
        do_compression=A is not PATH,
    )
    assert np.array_equal(read_problem(tmp_path / "p.mat").A, CLUSTERING["A"])


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"Y": PATH}, "holds no problem, only 'Y'"),
        ({"A": PATH, "c_edge": 1}, "no variable 'c_non_edge'"),
        ({**CLUSTERING, "A": np.triu(PATH)}, "symmetric"),
        ({**CLUSTERING, "A": PATH * 2}, "only 0 and 1"),
        ({**CLUSTERING, "A": PATH * 1j}, "real numbers"),
        ({**CLUSTERING, "A": sparse.csc_array((10**6, 10**6))}, "limited to 10,000"),
        ({**CLUSTERING, "c_edge": [1, 2]}, "one number"),
        ({**CLUSTERING, "program": "cliques"}, "one of clustering"),
        ({**CLUSTERING, "nodes": [1, 2]}, "names 2 nodes"),
        ({**SUBGRAPH, "root": 0}, "from 1 to 3"),
        ({**SUBGRAPH, "C": PATH}, "C is not the one"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, variables, cause):
    savemat(tmp_path / "p.mat", variables, do_compression=True)
    with pytest.raises(gc.InputError, match=rf"p\.mat: .*{cause}"):
        read_problem(tmp_path / "p.mat")


def test_a_damaged_file_is_bad_input(tmp_path):
    file = written(tmp_path, gc.ClusteringProblem(named.path(3), 0.3, 0.4))
    whole = file.read_bytes()
    for content in [b"# Created by Octave", *(whole[:end] for end in range(0, len(whole) - 8, 9))]:
        file.write_bytes(content)
        with pytest.raises(gc.InputError):
            read_problem(file)


def test_damage_that_crashes_scipy_is_bad_input(tmp_path):
    savemat(file := tmp_path / "p.mat", CLUSTERING)
    # The type of A's nine numbers, 9 for double, becomes one that the format leaves unused.
    file.write_bytes(file.read_bytes().replace(b"\x09\0\0\0\x48\0\0\0", b"\x08\0\0\0\x48\0\0\0"))
    with pytest.raises(gc.InputError, match=r"damaged|Cannot read"):
        read_problem(file)
