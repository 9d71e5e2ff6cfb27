"""Each notebook runs with its assertions, and its executed copy is up to date."""

import ast
import importlib
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RENDERER = runpy.run_path(str(ROOT / "docs" / "tools" / "render_notebooks.py"))
SOURCES, PAGES, stamp = (RENDERER[name] for name in ("SOURCES", "PAGES", "stamp"))

each_notebook = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)


@each_notebook
def test_it_runs(source, reader):
    runpy.run_path(str(source), run_name="__main__")
    assert not list(reader.iterdir()), "A notebook leaves no files behind."


@each_notebook
def test_it_imports_only_public_names(source):
    for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("graphcert"):
            public = importlib.import_module(node.module).__all__
            assert {alias.name for alias in node.names} <= set(public)


@each_notebook
def test_its_page_is_fresh(source):
    page = (PAGES / f"{source.stem}.md").read_text(encoding="utf-8")
    assert page.startswith(stamp(source)), "Run `make pages`."
    assert not re.search(r"/(home|Users|tmp|root)/|site-packages", page)


def test_the_pages_folder_holds_nothing_else():
    pages = sorted(PAGES.glob("*.md"))
    assert [page.stem for page in pages] == [source.stem for source in SOURCES] != []
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    pictures = list((PAGES / "images").iterdir())
    assert {path.name for path in pictures} == set(re.findall(r"\(images/(.+?)\)", text))
    assert sum(path.stat().st_size for path in pictures) < 3e6
