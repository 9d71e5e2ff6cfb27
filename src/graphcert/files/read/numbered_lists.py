"""METIS and DIMACS, whose vertices are numbered from 1 and whose edges are counted in advance."""

import re
from dataclasses import replace

import numpy as np

from graphcert._support.errors import InputError
from graphcert._support.text import counted, quoted
from graphcert.files.read.opening import File
from graphcert.files.read.options import Options
from graphcert.files.read.words import (
    lines_of,
    misshapen,
    numbered,
    real,
    require_count,
    vertex,
    whole,
)
from graphcert.graphs.edge_lists import optional_weights
from graphcert.graphs.graph import Graph
from graphcert.graphs.limits import require_graph_size

_DIMACS_GRAPHS = ("edge", "edges", "col", "sp", "max", "tw", "asn", "mat")


def metis(file: File, options: Options) -> Graph:
    """A line "n m fmt ncon", then a line of neighbours for each vertex, which may be empty."""
    lines = [line for line in lines_of(file.text.strip()) if not line.lstrip().startswith("%")]
    first = lines.pop(0) if lines else ""
    heading = re.fullmatch(r"\s*(\d+)\s+(\d+)(?:\s+([01]{1,3})(?:\s+(\d{1,3}))?)?\s*", first)
    if not heading:
        raise misshapen(first, "vertices edges")
    n, m = whole(heading[1], "a count"), whole(heading[2], "a count")
    require_graph_size(n, m)
    # The three digits say whether there are vertex sizes, vertex weights and edge weights.
    sized, heavy, weighted = map(int, (heading[3] or "").zfill(3))
    keys = ["size"] * sized + [f"weight{k or ''}" for k in range(heavy * int(heading[4] or 1))]
    if len(lines) > n:
        raise InputError(f"It declares {n:,} vertices but has {len(lines):,} lines of neighbours.")
    arcs: list[tuple[int, int, float]] = []
    own = []
    for u, line in enumerate(lines + [""] * (n - len(lines)) if keys else lines):
        words = line.split()
        others = words[len(keys) :]
        if len(words) < len(keys) or len(others) % (1 + weighted):
            raise misshapen(line, " ".join([*keys, "neighbour", *["weight"] * weighted, "..."]))
        own.append(list(map(real, words[: len(keys)])))
        weights = map(real, others[1::2]) if weighted else [1.0] * len(others)
        arcs += (
            (u, vertex(v, n), w) for v, w in zip(others[:: 1 + weighted], weights, strict=True)
        )
    once = [arc for arc in arcs if arc[0] <= arc[1]]
    if lone := set(once).symmetric_difference((v, u, w) for u, v, w in arcs if u >= v):
        u, v, _ = min(lone)
        raise InputError(f"The edge {u + 1}–{v + 1} is not listed alike at both of its ends.")
    require_count(m, len(once), "edge")
    i, j, given = (np.array([arc[k] for arc in once]) for k in range(3))
    graph = Graph.from_edges(numbered(n, 1), i, j, given if weighted else None)
    return replace(graph, attributes=dict(zip(keys, zip(*own, strict=True), strict=bool(keys))))


def dimacs(file: File, options: Options) -> Graph:
    """A line "p kind n m", then a line "e u v" for each edge or "a u v weight" for each arc."""
    lines = [line for line in map(str.strip, lines_of(file.text)) if line and line[0] != "c"]
    first = lines.pop(0) if lines else ""
    if len(heading := first.split()) != 4 or heading[0] != "p":
        raise misshapen(first, "p edge vertices edges")
    if heading[1] not in _DIMACS_GRAPHS:
        raise InputError(
            f"Its problem {quoted(heading[1])} is not a graph with one weight an edge."
        )
    n, m = whole(heading[2], "a count"), whole(heading[3], "a count")
    require_graph_size(n, m)
    i, j, given, directed, marked = [], [], [], [], 0
    for line in lines:
        # The PACE challenges leave out the letter.
        letter, *words = ["e"] * line[0].isdigit() + line.split()
        if letter == "n":
            marked += 1
            continue
        if letter not in ("e", "a") or len(words) not in (2, 3):
            raise misshapen(line, "e vertex vertex")
        i.append(vertex(words[0], n))
        j.append(vertex(words[1], n))
        given.append(real(words[2]) if words[2:] else None)
        directed.append(letter == "a")
    weights = None if options.weight is False else optional_weights(given)
    graph = options.counting.declared(directed).graph(numbered(n, 1), i, j, weights)
    # Some files list each edge in both directions, and count it once.
    require_count(m, m if graph.n_edges == m else len(i), "edge")
    return graph.noted(f"Skipped {counted(marked, 'line')} about vertices.") if marked else graph
