"""The short HTML form in which notebooks show results. All that is passed in stays text."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

from graphcert._support.text import listed

MOST_ROWS = 8

# No colours, so that it suits a notebook's light and dark themes alike.
_CELL = 'style="text-align:left;vertical-align:top"'


def card(
    title: str,
    facts: Mapping[str, object],
    text: str = "",
    rows: Iterable[Sequence[object]] = (),
    header: Sequence[str] = (),
    code: str = "",
) -> str:
    """A title, figures by label, a table of `rows`, a paragraph per line of `text`, then code."""
    figures = [_cells("th", [label]) + _cells("td", [value]) for label, value in facts.items()]
    lines = [_cells("td", row) for row in rows]
    if lines and header:
        lines.insert(0, _cells("th", header))
    paragraphs = "".join(f"<p>{_text(line)}</p>" for line in text.splitlines())
    paragraphs += f"<pre>{_text(code)}</pre>" if code else ""
    # These classes ask MathJax 2 and 3 to leave the text between two dollar signs alone.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width:48em">'
        f"<strong>{_text(title)}</strong>{_table(figures)}{_table(lines)}{paragraphs}</div>"
    )


def group_rows(groups: Sequence[tuple[str, str, Sequence[object]]]) -> list[tuple[str, str, str]]:
    """Rows for the first few groups of a result: title, figures and the first few members."""
    rows = [(title, figures, listed(nodes, 6)) for title, figures, nodes in groups[:MOST_ROWS]]
    if len(groups) > MOST_ROWS:
        rows.append(("…", f"{len(groups) - MOST_ROWS:,} more", ""))
    return rows


def _text(value: object) -> str:
    return escape(str(value))


def _cells(tag: str, values: Iterable[object]) -> str:
    return "".join(f"<{tag} {_CELL}>{_text(value)}</{tag}>" for value in values)


def _table(lines: Sequence[str]) -> str:
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<table style="margin:0.5em 0;table-layout:auto">{body}</table>' if lines else ""
