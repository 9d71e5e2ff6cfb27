"""The examples of the README and the manual run, and what they say of the commands is true."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from graphcert.cli.main import COMMANDS, main

ROOT = Path(__file__).resolve().parents[2]
README, CLI = ROOT / "README.md", ROOT / "docs" / "cli.md"


def blocks(page, language):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [token for token in tokens if token.type == "fence" and token.info == language]


def run_python(page):
    names = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        # The blank lines make a traceback point at the line of the page.
        exec(compile("\n" * (block.map[0] + 1) + block.content, str(page), "exec"), names)


PAGES = [page for page in [README, *sorted(ROOT.glob("docs/*.md"))] if blocks(page, "python")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_python_of_a_page_runs(page, reader):
    run_python(page)


def test_the_readme_shows_what_its_example_prints(reader, capsys):
    run_python(README)
    assert capsys.readouterr().out == "".join(block.content for block in blocks(README, "text"))


def test_a_false_example_fails_at_its_line(reader):
    page = reader / "page.md"
    page.write_text("```python\nx = 1\n```\n\n- Item\n\n  ```python\n  assert x == 2\n  ```\n")
    with pytest.raises(AssertionError) as failure:
        run_python(page)
    assert failure.traceback[-1].lineno + 1 == 8


def test_the_commands_run_on_the_files_to_try(reader):
    for table in ROOT.glob("docs/examples/*.csv"):
        shutil.copy(table, reader)
    pages = (CLI, README, ROOT / "docs" / "proofs.md", ROOT / "docs" / "subgraph.md")
    lines = "".join(block.content for page in pages for block in blocks(page, "sh")).splitlines()
    commands = dict.fromkeys(line for line in lines if line.startswith("graphcert "))
    assert commands
    for command in commands:
        assert main(shlex.split(command)[1:]) == 0, command


def test_the_manual_names_every_option_and_no_other(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    for command in COMMANDS:
        main([command, "--help"])
    option = re.compile(r"--[a-z][a-z-]+")
    offered = {"--help", *option.findall(capsys.readouterr().out)}
    assert set(option.findall(CLI.read_text(encoding="utf-8"))) == offered
