"""The options that say how to read the files, and the reading of them."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from graphcert._support.text import counted
from graphcert.cli.options import Flag, Knowledge
from graphcert.cli.terminal import warn
from graphcert.files.read.graphs import read_graph
from graphcert.files.read.pairs import read_pairs
from graphcert.files.read.rows import Rows, read_rows
from graphcert.files.read.tables import NodeTable, read_table
from graphcert.graphs.graph import Graph


@Parameter(name="*", group=Group("Reading (needed only where a message asks)", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read the files.

    Attributes:
        source: The column of each edge's first end, by name or number from 1.
        target: The column of its other end.
        weight: The column or attribute of the edge weights.
        unweighted: Give every edge the weight 1.
        header: Whether the first row of the graph's table names its columns.
        directed: Whether the edges' directions count; by default, if the file declares them.
        multigraph: Whether self-loops and repeated edges count; by default, if the file declares
            a multigraph.
        two_mode: Whether the two ends, or a matrix's rows and columns, are nodes of two kinds.
        comments: Whether lines that open with # or % are comments.
        format: edges, matrix, ncol, graphml, gexf, gml, json, pajek, mtx, npz, dimacs, networkx,
            adjlist, gwt, metis, gal, lgl or sif.
        names: The attribute that names the nodes of a graph file or a map, or id.
        node: The column of names in a node table.
        node_header: Whether the first row of a node table names its columns.
        separator: What stands between cells, or tab or space.
        decimal: The decimal mark, a point or a comma.
        encoding: The text encoding, if not UTF-8, UTF-16 or Windows-1252.
        sheet: The sheet of an Excel workbook that holds the graph.
        node_sheet: The sheet that holds the node table.
        layer: The layer of a GeoPackage, by name or number from 1.
        coordinates: The two columns, as in x,y, that make a table a map of points.
        contiguity: A map's areas are neighbours if they share a point (queen) or a border (rook).
        link_islands: Join each island of a map to the nearest area.
    """

    source: str | None = None
    target: str | None = None
    weight: str | None = None
    unweighted: Flag = False
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    directed: Annotated[bool | None, Parameter(negative="--undirected")] = None
    multigraph: Annotated[bool | None, Parameter(negative="--simple")] = None
    two_mode: Annotated[bool | None, Parameter(negative="--one-mode")] = None
    comments: Annotated[bool | None, Parameter(negative="--no-comments")] = None
    format: str | None = None
    names: str | None = None
    node: str | None = None
    node_header: Annotated[bool | None, Parameter(negative="--no-node-header")] = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    node_sheet: str | None = None
    layer: str | None = None
    coordinates: str | None = None
    contiguity: Literal["queen", "rook"] = "queen"
    link_islands: Flag = False

    def graph(self, path: Path) -> Graph:
        """Read the graph, and say what was read."""
        graph = read_graph(
            path,
            source=self.source,
            target=self.target,
            weight=False if self.unweighted else self.weight,
            header=self.header,
            directed=self.directed,
            multigraph=self.multigraph,
            two_mode=self.two_mode,
            format=self.format,
            names=self.names,
            sheet=self.sheet,
            layer=self.layer,
            coordinates=None if self.coordinates is None else self.coordinates.split(","),
            contiguity=self.contiguity,
            link_islands=self.link_islands,
            **self._text_options(),
        )
        warn(f"Read {'standard input' if str(path) == '-' else path} as {_summary(graph)}.")
        return graph

    def table(self, path: Path, graph: Graph | None = None) -> NodeTable:
        """Read a node table or a file of labels."""
        options = {"header": self.node_header, "sheet": self.node_sheet, **self._text_options()}
        return read_table(path, graph, node=self.node, **options)

    def rows(self, path: Path, headings: Collection[str] = ()) -> Rows:
        """Read a table in which a node may have several rows."""
        options = {"header": self.node_header, "sheet": self.node_sheet, **self._text_options()}
        return read_rows(path, headings=headings, **options)

    def known(self, graph: Graph, knowledge: Knowledge) -> dict[str, Any]:
        """Read the constraints, as the arguments of `cluster` that hold them."""
        options = self._text_options()
        del options["decimal"]
        paths = {"must_link": knowledge.must_link, "cannot_link": knowledge.cannot_link}
        found: dict[str, Any] = {
            name: read_pairs(path, graph, **options) for name, path in paths.items() if path
        }
        if knowledge.fixed:
            found["fixed"] = self.labels(knowledge.fixed, graph)
        return found

    def labels(self, path: Path, graph: Graph) -> dict[str, str | None]:
        """Read labels for some or all of the nodes, and say what that took."""
        table = self.table(path, graph)
        for note in table.rows.notes:
            warn(f"Note: {path}: {note}")
        return table.known_labels()

    def graph_and_table(self, edges: Path, nodes: Path) -> tuple[Graph, NodeTable]:
        """Read both. Nodes that only the table has join the graph as isolated nodes."""
        graph = self.graph(edges)
        table = self.table(nodes, graph)
        return table.join(graph), table

    def _text_options(self) -> dict[str, Any]:
        names = ("separator", "decimal", "encoding", "comments")
        return {name: getattr(self, name) for name in names}


def _summary(graph: Graph) -> str:
    nodes = counted(graph.n_nodes, "node")
    if graph.sides is not None:
        nodes += f" on two sides ({(graph.sides == 0).sum():,} and {(graph.sides == 1).sum():,})"
    weights = "signed" if graph.is_signed else "weighted" if graph.is_weighted else "unweighted"
    edges, directions = graph.n_edges, "directed" if graph.directed else "undirected"
    if graph.arcs is not None:
        edges = len(graph.edges_as_given()[0])
    return f"{graph.format}: {nodes}, {counted(edges, 'edge')}, {weights}, {directions}"


# The default in a command's signature.
READING = Reading()
