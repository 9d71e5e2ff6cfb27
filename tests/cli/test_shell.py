import io
import json
import os
import subprocess
import sys
from contextlib import nullcontext
from unittest.mock import Mock

import pytest

from graphcert import InputError, Interrupted, Progress, cluster, solve
from graphcert.cli import output, reading
from graphcert.cli.main import COMMANDS, main
from graphcert.cli.progress import count_bar, gap_bar

EDGES = "source,target\na,b\nb,c\nc,a\nd,e\ne,f\nf,d\na,a\n"


@pytest.fixture(autouse=True)
def edges_in_the_folder(tmp_path, monkeypatch):
    (tmp_path / "edges.csv").write_text(EDGES)
    monkeypatch.chdir(tmp_path)


def test_help_loads_nothing_heavy():
    script = """
import sys
from graphcert.cli.main import main
for words in ([], ["cluster"], ["subgraph"], ["scan"]):
    assert main([*words, "--help"]) == 0
assert not {"numba", "cvxpy", "polars", "networkx", "pandas"} & sys.modules.keys()
"""
    text = subprocess.check_output([sys.executable, "-c", script]).decode()
    assert all(command in text for command in COMMANDS)


def test_json_alone_is_on_standard_output(capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(EDGES.encode())))
    assert main(["cluster", "-", "--json", "--out", "out.csv"]) == 0
    out, err = capsys.readouterr()
    assert set(json.loads(out)["labels"]) == set("abcdef")
    assert "Dropped 1 self-loop" in err
    assert "Wrote out.csv" in err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("clutser edges.csv", "clutser"),
        ("cluster", "graphcert cluster --help"),
        ("cluster absent.csv", "absent.csv: No such file"),
        ("cluster .", "directory"),
        ("cluster edges.csv --seed x", "--seed"),
        ("cluster edges.csv --seed -1", "--seed"),
        ("cluster edges.csv --time-limit 0", "--time-limit"),
        ("cluster edges.csv --weight km", "no column 'km'"),
        ("cluster edges.csv --format dot", "no format 'dot'"),
        ("cluster edges.csv --encoding klingon", "klingon"),
        ("cluster edges.csv --out ./edges.csv", "is an input"),
        ("cluster edges.csv --proof edges.csv", "is an input"),
        ("cluster edges.csv --out nowhere/out.csv", "no folder nowhere"),
        ("cluster edges.csv --out out.docx", ".graphml"),
        ("cluster edges.csv --out a.json --proof a.json", "a file of their own"),
    ],
)
def test_bad_input_is_one_message_and_status_2(words, message, capsys, tmp_path):
    assert main(words.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("Error: ")) == ("", 1)
    assert message in err
    assert [file.read_text() for file in tmp_path.iterdir()] == [EDGES]


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (MemoryError, 2)])
def test_no_traceback_when_reading_is_cut_short(error, status, monkeypatch):
    def read_graph(*_, **__):
        raise error

    monkeypatch.setattr(reading, "read_graph", read_graph)
    assert main(["cluster", "edges.csv"]) == status


class Panic(BaseException):
    """What a Rust library raises."""


@pytest.mark.parametrize("error", [ImportError, RuntimeError, Panic])
@pytest.mark.parametrize(("limit", "status", "text"), [(None, 3, "Traceback"), (2**31, 2, "2,048")])
def test_an_unexpected_error_is_no_failed_proof(error, limit, status, text, monkeypatch, capsys):
    monkeypatch.setattr(reading, "read_graph", Mock(side_effect=error))
    monkeypatch.setattr("graphcert.cli.main.ulimit", lambda: limit)
    assert main(["cluster", "edges.csv"]) == status
    assert text in capsys.readouterr().err


@pytest.mark.parametrize("error", [InputError("The disk is full."), BrokenPipeError()])
def test_ctrl_c_ends_the_job_even_if_the_output_fails(error, monkeypatch):
    stopped = Mock(side_effect=Interrupted(cluster("edges.csv", bound=False)))
    monkeypatch.setattr("graphcert.workflows.clustering.cluster.cluster", stopped)
    monkeypatch.setattr(output.Output, "_save", Mock(side_effect=error))
    assert main(["cluster", "edges.csv"]) == 130


def test_ctrl_c_shows_the_theory_so_far(monkeypatch, capsys):
    interrupt = Mock(side_effect=KeyboardInterrupt)
    monkeypatch.setattr("graphcert.cli.theory.count_bar", lambda _: nullcontext(interrupt))
    assert main(["theory", "--json"]) == 130
    out, err = capsys.readouterr()
    assert json.loads(out)
    assert "cut short" in err


def test_ctrl_c_shows_the_demo_so_far(monkeypatch, capsys):
    def interrupted(problem, solver, **_):
        raise Interrupted(solve(problem, "alm"))

    monkeypatch.setattr("graphcert.solving.solve", interrupted)
    assert main(["demo"]) == 130
    assert capsys.readouterr().out.splitlines()[-1].split()[0] == "alm"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe otherwise")
def test_a_closed_pipe_is_quiet_and_the_file_is_still_written(tmp_path):
    closed, pipe = os.pipe()
    os.close(closed)
    command = [sys.executable, "-m", "graphcert", "cluster", "edges.csv", "--out", "out.csv"]
    run = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True)
    os.close(pipe)
    assert run.returncode == 141
    assert "Error" not in run.stderr
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 7


def test_bars_show_on_a_terminal_only(capsys, monkeypatch):
    def shown():
        with gap_bar("Solving") as callback:
            for gap in (float("inf"), 0.0, 0.002):
                callback(Progress(1, 0.1, 1.0, 1.002, gap))
        with count_bar("Replicates") as callback:
            callback(5, 999)
        return capsys.readouterr().err

    assert shown() == ""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    text = shown()
    assert "gap 2.0e-03" in text
    assert "5/999" in text
