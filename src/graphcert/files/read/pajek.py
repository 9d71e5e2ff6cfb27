"""Pajek. NetworkX's reader merges vertices of equal label, and skips sections that it lacks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphcert._support.errors import InputError
from graphcert._support.text import listed, quoted
from graphcert.files.read.attributed import named, only_graph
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
from graphcert.graphs.two_mode import with_sides

# What a project file holds besides networks. Each has a section *Vertices of its own.
_ON_VERTICES = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
# NetworkX leaves the quotes within a label as they are, and follows it with a place and a shape.
_LABEL = re.compile(
    r'\s*\S+\s+(?:"([^ ]*+ .*)"(?= \S+ \S+ ellipse$)|"(.*?)"(?!\S)|(\S+))',
)


class _Section(NamedTuple):
    name: str
    arguments: list[str]
    lines: list[str]


def pajek(file: File, options: Options) -> Graph:
    sections, notes = _network(file.text)
    heading, *rest = sections
    counts = [whole(word, "the number of vertices") for word in heading.arguments[:2]]
    n, first_side = [*(counts or [len(heading.lines)]), 0][:2]
    require_graph_size(n, 0)
    by_section = [list(_edges(section, n, first_side)) for section in rest]
    edges = [edge for listing in by_section for edge in listing]
    i, j, given = ([edge[k] for edge in edges] for k in range(3))
    weights = None if options.weight is False else optional_weights(given)
    # A square matrix lists an undirected edge both ways, so its entries are arcs too.
    one_way = ("*arcs", "*arcslist") if first_side else ("*arcs", "*arcslist", "*matrix")
    kinds = np.array([section.name.lower() in one_way for section in rest], bool)
    counting = options.counting.declared(kinds.repeat(list(map(len, by_section))))
    if len(relations := {s.arguments[0] for s in rest if ":" in "".join(s.arguments[:1])}) > 1:
        notes.append(f"Merged its {len(relations)} relations into one graph.")
    graph = counting.graph(numbered(n, 1), np.array(i), np.array(j), weights)
    graph = replace(graph, attributes={"label": _labels(heading.lines, n)}).noted(*notes)
    graph = named(graph, options.names, ids_are_names=False)
    return with_sides(graph, np.arange(n) >= first_side) if first_side else graph


def _network(text: str) -> tuple[list[_Section], list[str]]:
    """The sections of the network, from its *Vertices on, and a note on the others."""
    sections = [_Section("", [], [])]
    for line in map(str.strip, lines_of(text)):
        if line.startswith("*"):
            name, *arguments = line.split()
            sections.append(_Section(name, arguments, []))
        elif line and line[0] not in "%#":
            sections[-1].lines.append(line)
    networks: list[list[_Section]] = []
    skipped, previous = sections[0].lines[:1], ""
    for section in sections[1:]:
        name = section.name.lower()
        if name in _ON_VERTICES:
            skipped.append(" ".join([section.name, *section.arguments]))
        elif name == "*vertices":
            networks += [] if previous in _ON_VERTICES else [[section]]
        elif networks and (name != "*network" or section.lines):
            networks[-1].append(section)
        previous = name
    if not networks:
        raise InputError("It has no section *Vertices. For another format, use --format.")
    return only_graph(networks), [f"Skipped {listed(skipped)}."] if skipped else []


def _labels(lines: list[str], n: int) -> list[str]:
    labels, seen = list(numbered(n, 1)), set()
    for line in lines:
        if (k := vertex(line.split()[0], n)) in seen:
            raise InputError(f"It lists vertex {k + 1} twice. Is a line such as *Edges missing?")
        seen.add(k)
        if label := _LABEL.match(line):
            labels[k] = (label[1] or label[2] or label[3] or "").replace("&#34;", '"')
    return labels


def _edges(section: _Section, n: int, first_side: int) -> Iterator[tuple[int, int, float | None]]:
    name = section.name.lower()
    if name in ("*edges", "*arcs", "*links"):
        if section.arguments and section.arguments[0].isdecimal():
            require_count(int(section.arguments[0]), len(section.lines), "edge")
        for line in section.lines:
            if len(words := line.split()) < 2:
                raise misshapen(line, "vertex vertex weight")
            # The settings for drawing an edge, such as "c Blue", come in pairs.
            drawn = len(words) == 2 or (len(words) > 3 and re.fullmatch(r"[a-z]{1,4}\d?", words[2]))
            yield vertex(words[0], n), vertex(words[1], n), None if drawn else real(words[2])
    elif name in ("*edgeslist", "*arcslist"):
        for u, *others in map(str.split, section.lines):
            yield from ((vertex(u, n), vertex(v, n), None) for v in others)
    elif name == "*matrix":
        # In two-mode data the rows are the first side and the columns the second.
        entries, width = " ".join(section.lines).split(), n - first_side
        require_count((first_side or n) * width, len(entries), "matrix cell")
        for k, value in enumerate(map(real, entries)):
            if value:
                yield k // width, first_side + k % width, value
    else:
        raise InputError(f"It has a section {quoted(section.name)}, which cannot be read.")
