"""The arguments and option groups that the commands share."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, validators

from graphcert._support.errors import GraphcertError, InputError
from graphcert._support.interrupts import Interrupted
from graphcert._support.text import counted
from graphcert.cli.main import ARGUMENTS
from graphcert.cli.quoting import shareable
from graphcert.cli.terminal import describe, warn
from graphcert.files.read.graphs import read_graph
from graphcert.files.read.pairs import read_pairs
from graphcert.files.read.rows import Rows, read_rows
from graphcert.files.read.tables import NodeTable, read_table
from graphcert.files.write.layers import LAYER_SUFFIXES
from graphcert.files.write.output import check_output, check_replaceable
from graphcert.files.write.results import RESULT_SUFFIXES
from graphcert.graphs.graph import Graph
from graphcert.workflows.result import Result

EdgesFile = Annotated[
    Path,
    Parameter(
        help="The graph: an edge list, a matrix, a graph file or a map; - is standard input.",
        allow_leading_hyphen=True,
    ),
]
NodesFile = Annotated[
    Path, Parameter(help="A table with a row for each node.", allow_leading_hyphen=True)
]


@Parameter(name="*", group=Group("Constraints", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """What is known about the clusters.

    Attributes:
        must_link: A table with two nodes in each row, which must share a cluster.
        cannot_link: A table with two nodes in each row, which cannot share a cluster.
        fixed: A table of some nodes and their labels. Nodes with one label share a cluster, and
            nodes with different labels do not.
    """

    must_link: Path | None = None
    cannot_link: Path | None = None
    fixed: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.must_link, self.cannot_link, self.fixed) if path]


@Parameter(name="*", group=Group("Running", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Run:
    """Options for the computation.

    Attributes:
        seed: The same seed gives the same answer.
        time_limit: Seconds after which to return the best answer so far.
    """

    seed: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0
    time_limit: Annotated[float | None, Parameter(validator=validators.Number(gt=0))] = None


@Parameter(name="*", group=Group("Output", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Output:
    """Where the result goes.

    Attributes:
        out: Save the result as .csv, .tsv, .json, .parquet or .graphml; a map's also as .geojson
            or .gpkg.
        json: Print one JSON object instead of text.
        proof: Save a proof for `graphcert verify`.
        report: Save a report with pictures as .html.
    """

    out: Path | None = None
    json: Annotated[bool, Parameter(show_default=False)] = False
    proof: Path | None = None
    report: Path | None = None

    def check(self, *inputs: Path | None) -> None:
        """Refuse, before the work starts, a file that could not be written or is an input."""
        tables = (*RESULT_SUFFIXES, *LAYER_SUFFIXES)
        wanted = [
            (self.out, tables),
            (self.proof, ()),
            (self.report, (".html", ".htm")),
        ]
        paths = [check_output(path, suffixes, inputs) for path, suffixes in wanted if path]
        if len(set(paths)) < len(paths):
            raise InputError("--out, --proof and --report each need a file of their own.")
        if self.proof:
            check_replaceable(self.proof, "proof")
        if self.report:
            check_replaceable(self.report, "report")

    def show(self, result: Result, table: NodeTable | None = None) -> None:
        """Print the result and write the files. A failure of one loses none of the others.

        Args:
            table: The nodes' table, whose coordinates the report draws on if it has any.
        """
        try:
            for note in dict.fromkeys((*result.graph.notes, *result.notes)):
                warn(f"Note: {note}")
            print(result.to_json() if self.json else describe(result), flush=True)
        finally:
            self._save(result, table)

    @contextmanager
    def even_if_interrupted(self, table: NodeTable | None) -> Iterator[None]:
        """After Ctrl-C, show and save the best result so far, and then end the command."""
        try:
            yield
        except Interrupted as stop:
            self.show(stop.result, table)
            raise

    def _save(self, result: Result, table: NodeTable | None) -> None:
        failures = []
        report: Callable[[Result, Path], None] = partial(self._save_report, table=table)
        wanted = [(self.out, Result.save), (self.proof, _save_proof), (self.report, report)]
        for path, save in wanted:
            if path is not None:
                try:
                    save(result, path)
                except GraphcertError as error:
                    failures.append(str(error))
                else:
                    warn(f"Wrote {path}")
        if failures:
            raise InputError(" ".join(failures))

    def _save_report(self, result: Result, path: Path, table: NodeTable | None) -> None:
        from graphcert.pictures.report import save_report

        files = [result.graph.file, table and table.path, self.out, self.proof, self.report]
        # A command may have read further tables. `Path.is_file` would raise on a very long word.
        words = (word.partition("=")[2] or word for word in ARGUMENTS.get())
        tables = list(filter(os.path.isfile, map(os.path.expanduser, words)))
        files = [*files, *tables]
        command = shareable(ARGUMENTS.get(), [Path(file) for file in files if file])
        save_report(result, path, command, positions=table)


def _save_proof(result: Result, path: Path) -> None:
    from graphcert.proofs.write.saving import save_proof

    save_proof(result, path)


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
    unweighted: Annotated[bool, Parameter(show_default=False)] = False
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
    link_islands: Annotated[bool, Parameter(show_default=False)] = False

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


# The defaults in a command's signature.
KNOWLEDGE, RUN, OUTPUT, READING = Knowledge(), Run(), Output(), Reading()
