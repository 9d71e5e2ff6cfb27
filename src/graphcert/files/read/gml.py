"""GML. NetworkX's reader takes 1e-05 for 1, and refuses igraph's Inf and Gephi's bare words."""

import html
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

from graphcert._support.errors import InputError
from graphcert._support.text import quoted
from graphcert.files.read.attributed import Attributes, assembled, only_graph
from graphcert.files.read.opening import File
from graphcert.files.read.options import Options
from graphcert.graphs.graph import Graph

# Each key with all its values, as keys may repeat.
_Block: TypeAlias = dict[str, list[Any]]

_TOKEN = re.compile(r'#[^\r\n]*|("[^"]*"|[\[\]"]|[^\s\[\]"]+)')
# The values of these are names, however much they look like numbers.
_NAMES = ("id", "source", "target", "label", "name")


def gml(file: File, options: Options) -> Graph:
    graph = only_graph(_blocks(_parsed(file.text), "graph"))
    nodes, edges = _blocks(graph, "node"), _blocks(graph, "edge")
    if any(_blocks(node, key) for node in nodes for key in ("graph", "node", "edge")):
        raise InputError("A node holds a graph of its own, and only a flat graph can be read.")
    keys = {key for edge in edges for key in edge}
    # Newman's widely copied files, and Gephi, call the weight "value".
    if options.weight is None and keys & {"value", "weight"} == {"value"}:
        options = replace(options, weight="value")
    return assembled(
        [(_taken(node, "id"), _attributes(node)) for node in nodes],
        [(_taken(edge, "source"), _taken(edge, "target"), _attributes(edge)) for edge in edges],
        [edge.get("directed", graph.get("directed")) == [1] for edge in edges],
        options,
        ids_are_names=False,
        multigraph=graph.get("multigraph") == [1],
    )


def _parsed(text: str) -> _Block:
    open_blocks: list[_Block] = [{}]
    tokens = filter(None, _TOKEN.findall(text))
    for key in tokens:
        if key == "]" and len(open_blocks) > 1:
            open_blocks.pop()
            continue
        value = next(tokens, "]")
        if not key.replace("-", "_").isidentifier() or value in ("]", '"'):
            raise InputError(
                f"It has {quoted(f'{key} {value}')} where a key and a value should be."
            )
        values = open_blocks[-1].setdefault(key, [])
        if value == "[":
            open_blocks.append({})
        values.append(open_blocks[-1] if value == "[" else _value(key, value))
    if len(open_blocks) > 1:
        raise InputError("It is cut short: a bracket is not closed.")
    return open_blocks[0]


def _value(key: str, token: str) -> Any:
    if token[0] == '"':
        return re.sub(r"&#?\w+;", _character, token[1:-1])
    if key not in _NAMES:
        with suppress(ValueError):
            # NetworkX writes NumPy's numbers as NP.FLOAT64(1.5).
            token = token.partition("(")[2][:-1] if token.startswith("NP.") else token
            return int(token) if token.lstrip("+-").isdigit() else float(token)
    return token


def _character(entity: re.Match[str]) -> str:
    code = entity[0][2:-1]
    # HTML would drop the control characters.
    return chr(int(code)) if code.isdecimal() and int(code) < 256 else html.unescape(entity[0])


def _blocks(block: _Block, key: str) -> list[_Block]:
    return [value for value in block.get(key, []) if isinstance(value, dict)]


def _taken(block: _Block, key: str) -> str:
    values = block.pop(key, [])
    if len(values) != 1 or not isinstance(values[0], str):
        raise InputError(f"A node or an edge needs one {key}, but has {quoted(values)}.")
    return values[0]


def _attributes(block: _Block) -> Attributes:
    """A repeated key is a list. Of a block within, such as "graphics", only the place is kept."""
    found = {key: v[0] if len(v) == 1 else v for key, v in block.items() if not _blocks(block, key)}
    for drawing in _blocks(block, "graphics"):
        found = {axis: drawing[axis][0] for axis in "xy" if axis in drawing} | found
    return found
