"""Names of nodes for people to read, where the nodes themselves are codes or row numbers."""

from collections.abc import Iterable

from graphcert._support.values import is_blank
from graphcert.graphs.align import NodeValues, node_values
from graphcert.graphs.columns import word
from graphcert.graphs.graph import Graph
from graphcert.graphs.maps import as_text

# The headings of a column of names for readers, in order of preference.
_NAMES = ("name", "namelsad", "areaname", "countyname", "county", "district", "municipality")


def name_columns(headings: Iterable[str]) -> list[str]:
    """The columns whose headings say that they hold names for readers, the likeliest first."""
    words = {word(heading).rstrip("0123456789"): heading for heading in reversed(list(headings))}
    return [words[name] for name in _NAMES if name in words]


def reader_names(graph: Graph, labels: NodeValues) -> tuple[str, ...]:
    """A name for each node: from `labels`, or an attribute such as "name", or else its own."""
    if labels is None:
        columns = (graph.attributes[heading] for heading in name_columns(graph.attributes))
        labels = next((cells for cells in columns if any(map(_is_words, cells))), None)
    if labels is None:
        return tuple(map(str, graph.nodes))
    pairs = zip(node_values(graph, labels, "labels", None).tolist(), graph.nodes, strict=True)
    return tuple(str(node) if is_blank(cell) else as_text(cell) for cell, node in pairs)


def _is_words(cell: object) -> bool:
    return isinstance(cell, str) and not cell.isdecimal()
