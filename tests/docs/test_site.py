"""The site builds without a warning, which a broken link or a page outside the navigation gives."""

import re
import subprocess
import sys
from pathlib import Path

import graphcert as gc

ROOT = Path(__file__).resolve().parents[2]


def test_the_site_builds_whole_and_offline(tmp_path):
    command = [sys.executable, "-m", "sphinx", "-q", "-W", ROOT / "docs", tmp_path]
    build = subprocess.run(command, capture_output=True, text=True)
    assert build.returncode == 0, build.stderr

    loads = re.compile(r"""(src=|<link[^>]*href=|url\(|@import )["']?(https?:)?//""")
    for path in [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]:
        assert not loads.search(path.read_text(encoding="utf-8")), path.name

    api = (tmp_path / "api.html").read_text(encoding="utf-8")
    assert [name for name in gc.__all__ if f'graphcert.{name}"' not in api] == []
    assert "<math" in (tmp_path / "notebooks" / "03_duality.html").read_text(encoding="utf-8")


def test_the_readme_links_to_every_page_and_to_nothing_missing():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    targets = {ROOT / target for target in re.findall(r"\]\(([^)#]+)", readme)}
    assert [target for target in targets if not target.exists()] == []
    assert set(ROOT.glob("docs/*.md")) - targets == {ROOT / "docs" / "index.md"}
