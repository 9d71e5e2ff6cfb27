"""GAL and GWT, the lists of neighbours of GeoDa, spdep and libpysal.

libpysal is an extra, and its readers check no count and turn the name 01001 into 1001.
"""

import csv
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from graphcert._support.errors import InputError
from graphcert._support.text import listed, quoted
from graphcert.files.read.opening import File
from graphcert.files.read.options import Options
from graphcert.files.read.words import lines_of, misshapen, numbered, real, require_count, whole
from graphcert.graphs.counting import UNDIRECTED
from graphcert.graphs.graph import Graph
from graphcert.graphs.limits import require_graph_size
from graphcert.graphs.matrices import from_matrix
from graphcert.graphs.name_order import canonical_order


def gal(file: File, options: Options) -> Graph:
    """For each area a line "name count", and then a line of that many names."""
    declared, _, lines = _opening(file)
    rows, neighbours = iter(lines), {}
    for line in rows:
        if len(words := line.split()) != 2:
            raise misshapen(line, "area count")
        name, count = words[0], whole(words[1], "a number of neighbours")
        others: list[str] = []
        while len(others) < count and (more := next(rows, None)):
            others += more.split()
        if len(others) != count or name in neighbours:
            raise InputError(f"The neighbours of {quoted(name)} are not {count:,}, or come twice.")
        neighbours[name] = others
    require_count(declared, len(neighbours), "area")
    if unknown := sorted({name for row in neighbours.values() for name in row} - neighbours.keys()):
        raise InputError(f"The neighbours {listed(unknown)} are not among its areas.")
    arcs = {(u, v): 1.0 for u, row in neighbours.items() for v in row}
    return _graph(tuple(neighbours), arcs)


def gwt(file: File, options: Options) -> Graph:
    """A line "area neighbour value" for each pair, in each direction."""
    declared, source, lines = _opening(file)
    arcs = {}
    for line in lines:
        # libpysal quotes a name as in CSV.
        words = next(csv.reader([line.strip()], delimiter=" ")) if '"' in line else line.split()
        if len(words) != 3:
            raise misshapen(line, "area neighbour value")
        if (words[0], words[1]) in arcs:
            raise InputError(f"It lists the pair of {listed(words[:2])} twice.")
        arcs[words[0], words[1]] = 1.0 if options.weight is False else real(words[2])
    # libpysal writes weights, and "Unknown" for the map's name.
    if options.weight is None and "Unknown" not in source and set(arcs.values()) - {0, 1}:
        raise InputError(
            "Its third column may hold distances, as GeoDa writes them, or weights. Use "
            "--unweighted to read only who is a neighbour, or --weight 3."
        )
    names = list(dict.fromkeys(pair[k] for k in (0, 1) for pair in arcs))
    return _graph(_with_islands(names, declared), arcs)


def _with_islands(names: list[str], declared: int) -> list[str]:
    """An area without neighbours has no line, so its name is known only if the names count."""
    if len(names) >= declared:
        require_count(declared, len(names), "area")
        return names
    require_graph_size(declared, 0)
    fits = [full for start in (0, 1) if (full := set(numbered(declared, start))) >= set(names)]
    if len(fits) != 1:
        raise InputError(
            f"It declares {declared:,} areas but names {len(names):,}. If the others have no "
            "neighbours, save it as GAL, which names them too."
        )
    every = list(fits[0])
    return [every[k] for k in canonical_order(every)]


def _opening(file: File) -> tuple[int, list[str], list[str]]:
    """The first line is "n" or "0 n map column". Returns n, those names, and the other lines."""
    first, *lines = filter(str.strip, lines_of(file.text))
    words = first.split()
    if len(words) > 1 and words[0] != "0":
        raise misshapen(first, "0 areas map column")
    return whole(words[:2][-1], "the number of areas"), words[2:], lines


def _graph(names: Sequence[str], arcs: dict[tuple[str, str], float]) -> Graph:
    position = {name: k for k, name in enumerate(names)}
    i, j = np.array([(position[u], position[v]) for u, v in arcs], np.int32).reshape(-1, 2).T
    matrix = sparse.csr_array((np.array(list(arcs.values())), (i, j)), shape=(len(names),) * 2)
    return from_matrix(matrix, tuple(names), UNDIRECTED)
