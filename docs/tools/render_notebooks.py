"""Run notebooks in a Jupyter kernel, and save each as Markdown with its pictures.

Without arguments it renders all of them. A page records the hash of its source, by which the tests
notice a stale one.
"""

import base64
import hashlib
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = sorted((ROOT / "notebooks").glob("*.py"))
PAGES = ROOT / "docs" / "notebooks"
WIDTH = 100
# The notice that kernels are being compiled is about this machine, and does not belong in a page.
NO_NOTICE = "import logging; logging.getLogger('graphcert').setLevel(logging.ERROR)"
WIDGET_STATE = "application/vnd.jupyter.widget-state+json"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def stamp(source: Path) -> str:
    """The first line of a source's page."""
    digest = hashlib.sha256(source.read_text(encoding="utf-8").encode()).hexdigest()[:16]
    return f"<!-- Made by `make pages` from notebooks/{source.name} ({digest}). Edit that file. -->"


def render(source: Path) -> None:
    import jupytext
    import nbclient
    from traitlets.config import Config

    no_ports = Config({"KernelManager": {"transport": "ipc"}})
    notebook = jupytext.read(source)
    nbclient.execute(
        notebook,
        kernel_name="python3",
        coalesce_streams=True,
        config=no_ports,
        extra_arguments=[f"--IPKernelApp.code_to_run={NO_NOTICE}"],
    )
    widgets = notebook.metadata.get("widgets", {}).get(WIDGET_STATE, {}).get("state", {})
    blocks, pictures = [stamp(source)], {}
    for cell in notebook.cells:
        blocks.append(f"```python\n{cell.source}\n```" if cell.cell_type == "code" else cell.source)
        for output in _shown(cell.get("outputs", []), widgets):
            if output["output_type"] == "error":
                # A widget catches what its function raises, so the run went on.
                sys.exit(f"A slider of {source.name} failed: {output['ename']}: {output['evalue']}")
            if output.get("name") == "stderr":
                # A warning is a fault to mend, and would put this machine's paths in the page.
                sys.exit(f"{source.name} wrote to standard error:\n{output['text']}")
            if "image/png" in output.get("data", {}):
                name = f"{source.stem}_{len(pictures) + 1}.png"
                pictures[name] = base64.b64decode(output["data"]["image/png"])
                blocks.append(f"![The picture that the code above draws](images/{name})")
            else:
                blocks.append(_printed(output.get("text") or output["data"]["text/plain"]))
        if cell.source.startswith("@interact"):
            blocks.append("*Run the notebook in Jupyter to move the sliders of this picture.*")
    _replace_pictures(source.stem, pictures)
    (PAGES / f"{source.stem}.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


def _shown(outputs: list[dict], widgets: dict[str, dict]) -> Iterator[dict]:
    """The outputs of a cell, with each widget replaced by what it shows at the start."""
    for output in outputs:
        if view := output.get("data", {}).get(WIDGET_VIEW):
            for child in widgets[view["model_id"]]["state"]["children"]:
                yield from widgets[child.removeprefix("IPY_MODEL_")]["state"].get("outputs", [])
        else:
            yield output


def _printed(text: str) -> str:
    lines = (textwrap.fill(line, WIDTH) for line in text.splitlines())
    return "\n".join(["```text", *lines, "```"])


def _replace_pictures(stem: str, pictures: dict[str, bytes]) -> None:
    folder = PAGES / "images"
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob(f"{stem}_*.png"):
        old.unlink()
    for name, png in pictures.items():
        (folder / name).write_bytes(png)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or SOURCES):
        print(path.name, flush=True)
        render(path)
