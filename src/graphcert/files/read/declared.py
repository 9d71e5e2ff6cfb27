"""What SNAP and KONECT say about an edge list in the comments above it."""

import re
from typing import NamedTuple

from graphcert._support.errors import InputError
from graphcert._support.text import counted
from graphcert.graphs.graph import Graph

# The kind of graph and of weights, then perhaps the numbers of edges and of the nodes at each end.
_KONECT = re.compile(r"\s*% *(sym|asym|bip)\b(.*)\n(?:% *(\d{1,18}) +(\d{1,18}) +(\d{1,18})\s*\n)?")


class Declared(NamedTuple):
    """The counts are None where the file gives none."""

    konect: bool
    two_mode: bool
    directed: bool
    multigraph: bool
    nodes: int | None
    edges: int | None

    def checked(self, graph: Graph, rows: int) -> Graph:
        """Refuse a list that is cut short, and note any other difference from the counts."""
        if self.edges is not None and rows < self.edges:
            raise InputError(
                f"It declares {counted(self.edges, 'edge')} but lists {rows:,}. If that is meant, "
                "delete the line with the counts."
            )
        if self.edges not in (None, rows, graph.n_edges):
            graph = graph.noted(f"It declares {self.edges:,} edges but lists {rows:,}.")
        if self.nodes not in (None, graph.n_nodes):
            graph = graph.noted(
                f"It declares {self.nodes:,} nodes but its edges mention {graph.n_nodes:,}."
            )
        return graph


def declared_in(text: str) -> Declared:
    found = re.match(r"(\s*[#%].*\n)*", text[: 2**16])
    comments = found[0] if found else ""
    if konect := _KONECT.match(comments):
        two_mode, m, n = konect[1] == "bip", None, None
        if konect[3]:
            m, n = int(konect[3]), int(konect[4]) + two_mode * int(konect[5])
        # "positive" is KONECT's word for repeated edges without weights.
        multigraph = konect[2].strip().startswith(("positive", "multi"))
        return Declared(True, two_mode, konect[1] == "asym", multigraph, n, m)
    counts = re.search(r"(?i)# *nodes: (\d{1,18})\s+edges: (\d{1,18})", comments)
    n, m = map(int, counts.groups()) if counts else (None, None)
    return Declared(False, False, bool(re.search(r"(?m)^# Directed graph", comments)), False, n, m)
