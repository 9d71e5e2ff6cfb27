"""`graphcert scan`"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from graphcert._support.errors import InputError
from graphcert.cli.options import RUN, EdgesFile, NodesFile, Run
from graphcert.cli.output import OUTPUT, Output
from graphcert.cli.progress import count_bar
from graphcert.cli.reading import READING, Reading
from graphcert.cli.terminal import paragraphs, warn
from graphcert.files.read.maps import is_map_file
from graphcert.files.read.tables import NodeTable
from graphcert.files.write.layers import LAYER_SUFFIXES, require_map
from graphcert.graphs.graph import Graph
from graphcert.graphs.maps import coordinate_columns
from graphcert.graphs.reader_names import name_columns


def scan(
    edges: EdgesFile,
    nodes: NodesFile | None = None,
    /,
    *,
    cases: str | None = None,
    population: str | None = None,
    expected: str | None = None,
    controls: str | None = None,
    value: str | None = None,
    variance: str | None = None,
    strata: str | None = None,
    population_table: Path | None = None,
    labels: str | None = None,
    model: Literal["poisson", "bernoulli", "gaussian"] | None = None,
    direction: Literal["high", "low", "both"] = "high",
    dispersion: str = "auto",
    replicates: int = 999,
    max_share: float = 0.5,
    max_nodes: int | None = None,
    max_clusters: int = 10,
    candidates: Literal["trees", "sdp", "growth"] = "trees",
    workers: int | None = None,
    run: Run = RUN,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """Find connected hotspots, with Monte Carlo p-values.

    Args:
        cases: The column of counts, or of 0/1 alarms.
        population: The column of people at risk, for --cases or for rates in --value.
        expected: The column of expected counts, for --cases.
        controls: The column of controls, for --cases.
        value: The column of measurements or 0/1 alarms, in place of --cases.
        variance: The column of each value's variance.
        strata: The columns to adjust for, as in age,sex; or none, to add up each node's rows.
        population_table: A second table, if the population is not in the first.
        labels: The column of names for readers.
        model: By default it follows from the columns.
        direction: Whether to look for high rates, low rates or both.
        dispersion: The variance of counts over the classical one: auto, or a number from 1.
        replicates: The number of maps drawn under the null hypothesis.
        max_share: The largest share of the population in one cluster.
        max_nodes: The most nodes in one cluster.
        max_clusters: The most clusters to list.
        candidates: Random trees, the SDP at every root, or a simple growth rule.
        workers: The number of threads; by default all cores.
    """
    from graphcert.workflows.scan.scan import scan

    output.check(edges, nodes, population_table)
    columns: dict[str, Any] = {"cases": cases, "population": population, "expected": expected}
    columns |= {"controls": controls, "values": value, "variance": variance}
    layers = strata and [name.strip() for name in strata.split(",") if strata.lower() != "none"]
    headings = [name for name in (*columns.values(), *(layers or ()), reading.node) if name]
    table = rows = None
    if nodes is None or is_map_file(edges) or reading.coordinates or strata or population_table:
        graph = (reading if nodes else _with_coordinates(reading, edges)).graph(edges)
        rows = nodes and reading.rows(nodes, headings)
    else:
        graph, table = reading.graph_and_table(edges, nodes)
        graph = _with_places(graph, table)
        columns = {what: name and table.numbers(name) for what, name in columns.items()}
    if output.out and output.out.suffix.lower() in LAYER_SUFFIXES:
        require_map(graph)
    with output.even_if_interrupted(table), count_bar("Replicates") as callback:
        result = scan(
            graph,
            rows,
            **columns,
            strata=None if strata is None else layers or [],
            population_table=population_table and reading.rows(population_table, headings),
            node=reading.node,
            labels=labels if table is None else _labels(table, labels),
            model=model,
            direction=direction,
            dispersion=_dispersion(dispersion),
            replicates=replicates,
            max_share=max_share,
            max_nodes=max_nodes,
            max_clusters=max_clusters,
            candidates=candidates,
            seed=run.seed,
            workers=workers,
            time_limit=run.time_limit,
            callback=callback,
        )
    output.show(result, table)
    if output.proof:
        warn(paragraphs(result.clusters[0].certificate.explain("cluster 1")))


def _with_coordinates(reading: Reading, path: Path) -> Reading:
    """A table of nodes that comes without edges is a map of points, if it has coordinates."""
    if reading.coordinates is None and not is_map_file(path) and path.is_file():
        with suppress(InputError):
            if found := coordinate_columns(reading.rows(path).columns):
                return replace(reading, coordinates=",".join(found))
    return reading


def _with_places(graph: Graph, table: NodeTable) -> Graph:
    """The graph with the table's coordinates as attributes, as a table in Python would give."""
    attributes = dict(graph.attributes)
    with suppress(InputError):
        for heading in coordinate_columns(table.columns) or ():
            axis = table.numbers(heading)
            attributes.setdefault(heading, tuple(axis.get(str(node)) for node in graph.nodes))
    return replace(graph, attributes=attributes)


def _labels(table: NodeTable, column: str | None) -> dict[str, str | None] | None:
    column = column or next(iter(name_columns(table.columns)), None)
    return None if column is None else table.labels(column)


def _dispersion(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return text.lower()
