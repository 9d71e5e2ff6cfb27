"""`graphcert cluster`"""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from graphcert._support.errors import InputError
from graphcert.cli.options import KNOWLEDGE, RUN, EdgesFile, Flag, Knowledge, ModelName, Run
from graphcert.cli.output import OUTPUT, Output
from graphcert.cli.progress import gap_bar
from graphcert.cli.reading import READING, Reading

_WITH_EXAMPLE = Parameter(
    help="The graph: an edge list, a matrix, a graph file or a map; - is standard input.\n\n"
    "Example: `graphcert cluster edges.csv --out clusters.csv --report clusters.html` reads a "
    "table with two nodes in each row, saves each node's cluster, and writes a page with pictures."
)


def cluster(
    edges: Annotated[EdgesFile, _WITH_EXAMPLE],
    /,
    *,
    clusters: int | None = None,
    program: Literal["auto", "psd", "nuclear"] = "auto",
    model: ModelName | None = None,
    resolution: float | None = None,
    threshold: float | None = None,
    weight_cap: float | None = None,
    no_bound: Flag = False,
    solver: str | None = None,
    nodes: Path | None = None,
    labels: Path | None = None,
    label_column: str | None = None,
    start: Path | None = None,
    pair_weights: Path | None = None,
    unobserved: Path | None = None,
    knowledge: Knowledge = KNOWLEDGE,
    run: Run = RUN,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """Find the clusters of a graph, and prove how good they are.

    Args:
        clusters: The number of clusters; by default it comes from the graph.
        program: How the labels are proved. auto works towards an exact proof, for about 10 s at
            most unless there is a time limit. psd gives a quicker, looser bound. nuclear is the
            nuclear-norm method of Chen, Sanghavi and Xu, which may leave nodes out as outliers.
        model: modularity allows for uneven degrees, and barber is its form for two-mode graphs.
            planted treats all nodes alike. correlation takes negative weights too. By default it
            comes from the graph.
        resolution: Higher gives smaller clusters, and 1 is ordinary modularity. By default it
            comes from the graph.
        threshold: For the model correlation: the weight above which a pair of nodes gains by
            sharing a cluster. The default is 0.
        weight_cap: Heavier edges count as this much. By default very skewed weights are capped,
            unless a resolution is given; inf keeps them as they are.
        no_bound: Only search for labels, quickly, and prove nothing.
        solver: alm, low-rank, scs or clarabel, in place of the default for the bound.
        nodes: A table that also lists the nodes without edges.
        labels: A table of nodes and their clusters, to be judged instead.
        label_column: The column of --labels that holds the clusters.
        start: A table of nodes and their clusters, from which the search also starts.
        pair_weights: For the program nuclear: a table of pairs of nodes and how much each counts.
        unobserved: For the program nuclear: a table of pairs of nodes that cost nothing.
    """
    from graphcert.workflows.clustering.cluster import cluster
    from graphcert.workflows.clustering.judge import judge

    if labels is None and label_column is not None:
        raise InputError("--label-column names a column of --labels, which is not given.")
    if labels is not None and (clusters is not None or nodes is not None or program == "nuclear"):
        raise InputError("--labels goes with none of --clusters, --nodes and --program nuclear.")
    if labels is not None and weight_cap is not None:
        raise InputError("--labels are judged under the weights as they are, with no --weight-cap.")
    if labels is not None and (start or pair_weights or unobserved):
        raise InputError("--labels goes with none of --start, --pair-weights and --unobserved.")
    if no_bound and output.proof:
        raise InputError("--no-bound proves nothing, so there would be no --proof to save.")
    output.check(edges, nodes, labels, start, pair_weights, unobserved, *knowledge.files)
    path = labels or nodes
    graph, table = reading.graph_and_table(edges, path) if path else (reading.graph(edges), None)
    known = reading.known(graph, knowledge)
    if start:
        known["start"] = reading.labels(start, graph)
    with output.even_if_interrupted(table), gap_bar("Proving", 1e-4) as callback:
        options: dict[str, Any] = {
            "model": model,
            "resolution": resolution,
            "threshold": threshold,
            **known,
            "bound": not no_bound,
            "solver": solver,
            "seed": run.seed,
            "time_limit": run.time_limit,
            "callback": callback,
        }
        if labels is None or table is None:
            options |= {"pair_weights": pair_weights, "unobserved": unobserved}
            result = cluster(graph, clusters, program=program, weight_cap=weight_cap, **options)
        else:
            result = judge(graph, table.labels(label_column), **options)
    output.show(result, table)
