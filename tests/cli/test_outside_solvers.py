"""`export`, `check` and `check-solver`."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import graphcert as gc
from graphcert.cli.main import main
from graphcert.testing.files.mat import read_problem

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
OPTIONS = {
    "clustering": "--c-edge 0.7 --c-non-edge 0.6",
    "partition": "--resolution 1.2",
    "subgraph": "nodes.csv --value x --root b --gamma 0.5",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("source,target\na,b\nb,c\nc,d\nd,e\ne,a\n")
    Path("nodes.csv").write_text("node,x\na,1\nb,0\nc,2\nd,5\ne,1\n")


def run(line, *words):
    return main([*line.split(), *map(str, words)])


def exported(program):
    assert run(f"export edges.csv {OPTIONS[program]} --program {program} --out p.mat") == 0
    return read_problem("p.mat")


@pytest.mark.parametrize("program", OPTIONS)
def test_a_right_answer_passes_and_a_wrong_one_fails(program, capsys):
    solution = gc.solve(exported(program))
    np.savetxt("right.csv", solution.matrix, delimiter=",")
    np.savetxt("wrong.csv", 0.9 * solution.matrix, delimiter=",")
    assert run("check p.mat right.csv --json --proof p.proof") == 0
    found = json.loads(capsys.readouterr().out)
    assert found["passed"]
    assert found["lower"] - 1e-5 <= solution.value <= found["upper"] + 1e-5
    assert run("verify p.proof --graph edges.csv") == 0
    assert run("check p.mat wrong.csv") == 1
    assert "allowance is" in " ".join(capsys.readouterr().out.split())


def test_a_factor_and_a_dual_point(capsys):
    solution = gc.solve(exported("subgraph"))
    np.savetxt("m.csv", solution.primal.masses)
    np.savetxt("y.csv", solution.dual.y)
    np.savetxt("zero.csv", np.zeros(5))
    assert run("check p.mat m.csv --dual y.csv") == 0
    assert run("check p.mat m.csv --dual zero.csv") == 1
    assert "weak dual" in capsys.readouterr().out


def test_an_answer_does_not_pass_for_want_of_a_bracket(capsys):
    np.savetxt("edges.csv", np.transpose(gc.problems.named.karate().edges), "%d", ",")
    np.savetxt("right.csv", gc.solve(exported("partition"), tol=1e-5).matrix)
    assert run("check p.mat right.csv --time-limit 1e-9 --json") == 1
    assert json.loads(capsys.readouterr().out)["outcome"] == "undecided"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("export edges.csv --program partition --out p.txt", ".mat .dat-s"),
        ("export edges.csv --program partition --gamma 1 --out q.mat", "goes with --program sub"),
        ("export edges.csv --program clustering --c-edge 1 --out q.mat", "--c-non-edge"),
        ("export edges.csv --program subgraph --out q.mat", "needs a NODES table"),
        ("check edges.csv p.mat", "not a MAT file"),
        ("check p.mat missing.csv", "missing.csv"),
        ("check p.mat small.csv", "shape (2, 2), not (5, 5)"),
        ("check p.mat small.csv --proof small.csv", "is an input"),
        ("check-solver --program clustering", "command after --"),
        ("check-solver --program clustering -- ./edges.csv", "interpreter"),
    ],
)
def test_bad_input_gives_status_2_and_its_cause(line, cause, capsys):
    exported("clustering")
    Path("small.csv").write_text("1,0\n0,1\n")
    assert run(line) == 2
    assert cause in capsys.readouterr().err
    assert not Path("q.mat").exists()


def test_a_failing_command_gives_a_table_and_a_saved_counterexample(capsys):
    Path("half.py").write_text("import sys; open(sys.argv[-1], 'w').write('0.5')")
    line = "check-solver --program partition --max-nodes 2 --examples 0 --json --out small.mat --"
    assert run(line, sys.executable, "-S", "half.py", "--help", "--tol") == 1
    report = json.loads(capsys.readouterr().out)
    assert [row["outcome"] for row in report["instances"]] == ["infeasible", "wrong shape"]
    assert read_problem("small.mat").graph.n_nodes == 1


@pytest.mark.skipif(shutil.which("octave-cli") is None, reason="Octave is not installed")
def test_the_manuals_octave_solver_passes(capsys):
    line = "check-solver --program clustering --max-nodes 4 --examples 0 -- octave-cli"
    assert run(line, EXAMPLES / "admm.m") == 0
    assert "Dual error" in capsys.readouterr().out


def test_the_exported_objective_is_the_one_that_cluster_proves():
    Path("edges.csv").write_text("source,target\na,b\nb,c\nc,a\nc,d\nd,d\n")
    options = "--directed --multigraph"
    assert run(f"export edges.csv {options} --program partition --out p.mat") == 0
    graph = gc.read_graph("edges.csv", directed=True, multigraph=True)
    problem = gc.PartitionProblem(graph)
    assert np.array_equal(read_problem("p.mat").B, problem.B)
    np.savetxt("right.csv", gc.solve(problem).matrix)
    assert run("check p.mat right.csv --proof p.proof") == 0
    assert run(f"verify p.proof --graph edges.csv {options}") == 0
