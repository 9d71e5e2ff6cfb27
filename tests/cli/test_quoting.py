from pathlib import Path

import pytest

from graphcert.cli.main import main
from graphcert.cli.quoting import shareable


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "alice"
    (home / "work").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    return home


@pytest.mark.parametrize(
    ("folder", "file", "shown"),
    [
        ("work", "work/data/a.csv", "data/a.csv"),
        ("work", "work/-a.csv", "./-a.csv"),
        ("work", "my data/$a.csv", "~/'my data/$a.csv'"),
        ("..", "work/a.csv", "~/work/a.csv"),
        ("work", "../shared/a.csv", "../../shared/a.csv"),
    ],
)
def test_paths_start_from_the_working_folder_or_the_home(folder, file, shown, home, monkeypatch):
    monkeypatch.chdir(home / folder)
    path = home / file
    assert shareable(["cluster", str(path)], [path]) == f"graphcert cluster {shown}"
    assert shareable([f"--out={path}"], [path]) == f"graphcert --out {shown}"


def test_other_words_stay_as_they_are():
    words = ["subgraph", "-", "--root", "/usr/bin", "--value=a b"]
    assert shareable(words, [Path("-")]) == "graphcert subgraph - --root /usr/bin '--value=a b'"


def test_a_report_does_not_name_the_home_folder(home, monkeypatch):
    monkeypatch.chdir(home / "work")
    edges, nodes, page = home / "edges.csv", home / "nodes.csv", home / "work" / "page.html"
    edges.write_text("from,to\na,b\nb,c\n")
    nodes.write_text("node,x\na,1\nd,2\n")
    assert main(["cluster", str(edges), "--nodes", str(nodes), "--report", str(page)]) == 0
    assert (
        "graphcert cluster ~/edges.csv --nodes ~/nodes.csv --report page.html" in page.read_text()
    )
    assert str(home) not in page.read_text()
