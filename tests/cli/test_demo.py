import subprocess
import sys

from graphcert.cli import demo
from graphcert.cli.main import main


def test_the_demo_shows_both_programs_agreeing_with_the_oracle(capsys):
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out
    assert printed.count("our solver overlap") == 2
    assert printed.count("holds:") == 4


def test_the_demo_fails_where_the_certificate_does(capsys, monkeypatch):
    monkeypatch.setattr(demo, "SIZES", (12, 12))
    monkeypatch.setattr(demo, "P", 0.7)
    assert main(["demo"]) == 1
    assert "FAILS" in capsys.readouterr().out


def test_importing_and_asking_for_help_load_no_heavy_library():
    script = (
        "import sys, graphcert; from graphcert.cli.main import main; main(['--help']);"
        "sys.exit(len({'cvxpy', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
