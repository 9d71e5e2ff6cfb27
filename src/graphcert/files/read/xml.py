"""GraphML and GEXF.

NetworkX's readers drop nested graphs and some defaults, and refuse mixed directions and attributes
of types that they do not know, so the elements are read here.
"""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from graphcert._support.errors import InputError
from graphcert._support.text import quoted
from graphcert.files.read.attributed import Attributes, assembled, only_graph
from graphcert.files.read.opening import File, require_room_to_parse
from graphcert.files.read.options import Options
from graphcert.files.read.words import require_count, whole
from graphcert.graphs.graph import Graph

_TYPES: dict[str | None, Any] = {
    **dict.fromkeys(("int", "integer", "long", "short", "byte", "biginteger"), int),
    **dict.fromkeys(("float", "double", "bigdecimal"), float),
    "boolean": lambda text: text.strip().lower() in ("true", "1"),
}
# The elements of one node's drawing that are searched. yEd's have a few dozen.
_DRAWING = 200


def graphml(file: File, options: Options) -> Graph:
    root = fromstring(file.text.lstrip())
    only_graph(root.findall("{*}graph"))
    for tag in ("hyperedge", "locator"):
        if root.find(f".//{{*}}{tag}") is not None:
            raise InputError(f"It has a <{tag}>, and only plain nodes and edges can be read.")
    keys = {key.get("id"): key for key in root.iterfind("{*}key")}

    def entry(key: Element, value: Element) -> tuple[str, Any]:
        name = key.get("attr.name") or _required(key, "id")
        return name, _typed(value.text, key.get("attr.type"))

    defaults = {
        part: dict(
            entry(key, default)
            for key in keys.values()
            for default in key.iterfind("{*}default")
            if key.get("for", "all") in (part, "all")
        )
        for part in ("node", "edge")
    }

    _require_room_for_defaults(root, defaults)

    def values(element: Element, part: str) -> Attributes:
        found = dict(defaults[part])
        for data in _tagged(element, "data"):
            if len(data) == 0:
                found.update([entry(_declared(keys, data.get("key")), data)])
            # yEd keeps a node's caption and place within its drawing.
            elif labels := _tagged(drawing := list(islice(data.iter(), _DRAWING)), "NodeLabel"):
                found.setdefault("label", labels[0].text)
                for box in _tagged(drawing, "Geometry"):
                    found |= {axis: _typed(box.get(axis), "double") for axis in "xy"}
        return found

    nodes = [(_required(e, "id"), values(e, "node")) for e in root.iterfind(".//{*}node")]
    edges, directed = [], []
    for graph in root.iterfind(".//{*}graph"):
        usual = "true" if graph.get("edgedefault") == "directed" else "false"
        for part in ("node", "edge"):
            _check_count(graph.get(f"parse.{part}s"), len(_tagged(graph, part)), part)
        for edge in _tagged(graph, "edge"):
            edges.append((*_ends(edge), values(edge, "edge")))
            directed.append(edge.get("directed", usual) in ("true", "1"))
    return assembled(nodes, edges, directed, options)


def gexf(file: File, options: Options) -> Graph:
    graph = only_graph(fromstring(file.text.lstrip()).findall("{*}graph"))
    keys: dict[str, dict[str | None, Element]] = {"node": {}, "edge": {}}
    defaults: dict[str, Attributes] = {"node": {}, "edge": {}}

    def entry(key: Element, text: str | None) -> tuple[str, Any]:
        return key.get("title") or _required(key, "id"), _typed(text, key.get("type"))

    for part in keys:
        for key in graph.iterfind(f"{{*}}attributes[@class='{part}']/{{*}}attribute"):
            keys[part][key.get("id")] = key
            defaults[part].update(entry(key, each.text) for each in _tagged(key, "default"))
        for group in graph.iterfind(f"{{*}}{part}s"):
            # With nested nodes, the count may be of the first level or of all.
            if group.find(".//{*}nodes") is None:
                _check_count(group.get("count"), len(_tagged(group, part)), part)
    _require_room_for_defaults(graph, defaults)
    # Gephi uses this one without declaring it.
    keys["edge"].setdefault("weight", Element("attribute", id="weight", type="double"))

    def values(element: Element, part: str) -> Attributes:
        found = dict(defaults[part])
        for name, kind in (("label", "string"), ("weight", "double")):
            if name in element.attrib:
                found[name] = _typed(element.get(name), kind)
        over_time: dict[str, list[Any]] = {}
        for value in (each for group in _tagged(element, "attvalues") for each in group):
            key = _declared(keys[part], value.get("for", value.get("id")))
            name, typed = entry(key, value.get("value"))
            over_time.setdefault(name, []).append(typed)
        return found | {name: v[0] if len(set(v)) == 1 else v for name, v in over_time.items()}

    nodes = [(_required(e, "id"), values(e, "node")) for e in graph.iterfind(".//{*}node")]
    elements = graph.findall(".//{*}edge")
    directed = [e.get("type", graph.get("defaultedgetype")) == "directed" for e in elements]
    return assembled(nodes, [(*_ends(e), values(e, "edge")) for e in elements], directed, options)


def _require_room_for_defaults(root: Element, defaults: dict[str, Attributes]) -> None:
    """Each node and edge gets a copy of its defaults, so they can far outgrow the file."""
    copies = (
        len(given) * len(_tagged(root.iter(), part)) for part, given in defaults.items() if given
    )
    require_room_to_parse(64 * sum(copies))


def _tagged(elements: Iterable[Element], tag: str) -> list[Element]:
    """Those with a tag in any namespace. On an element's children it is faster than `findall`."""
    return [child for child in elements if child.tag.rpartition("}")[2] == tag]


def _typed(text: str | None, kind: str | None) -> Any:
    """Dates, lists and whatever does not fit its declared type stay text."""
    if kind not in _TYPES:
        return text or ""
    with suppress(ValueError):
        return _TYPES[kind](text or "")
    return text or ""


def _required(element: Element, name: str) -> str:
    if (value := element.get(name)) is None:
        raise InputError(f"An element <{element.tag.rpartition('}')[2]}> has no {name}.")
    return value


def _ends(edge: Element) -> tuple[str, str]:
    return _required(edge, "source"), _required(edge, "target")


def _declared(keys: dict[str | None, Element], name: str | None) -> Element:
    if name not in keys:
        raise InputError(f"It has values for the attribute {quoted(name)}, which is not declared.")
    return keys[name]


def _check_count(declared: str | None, found: int, noun: str) -> None:
    if declared is not None:
        require_count(whole(declared, "a count"), found, noun)
