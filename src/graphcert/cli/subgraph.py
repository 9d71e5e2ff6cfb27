"""`graphcert subgraph`"""

from typing import Literal

from graphcert.cli.options import RUN, EdgesFile, NodesFile, Run
from graphcert.cli.output import OUTPUT, Output
from graphcert.cli.progress import gap_bar
from graphcert.cli.reading import READING, Reading
from graphcert.graphs.maps import node_named


def subgraph(
    edges: EdgesFile,
    nodes: NodesFile | None = None,
    /,
    *,
    root: str,
    gamma: float,
    value: str | None = None,
    cases: str | None = None,
    population: str | None = None,
    expected: str | None = None,
    solver: Literal["saddle", "mirror-descent", "scs", "clarabel"] = "saddle",
    tol: float = 1e-6,
    run: Run = RUN,
    output: Output = OUTPUT,
    reading: Reading = READING,
) -> None:
    """Find a well-connected set of nodes with high values around a root.

    Args:
        root: The node that the set must hold; on a map, by any of its names or codes.
        gamma: The conductance asked of the set, usually 0.01 to 1. A smaller one reaches further.
        value: The column of values, none of them negative.
        cases: The column of counts, in place of --value.
        population: The column of people at risk, for --cases.
        expected: The column of expected counts, for --cases.
        solver: Whichever solves it, the same checker proves the bracket.
        tol: The proved relative gap at which to stop.
    """
    from graphcert.workflows.subgraph import subgraph

    output.check(edges, nodes)
    graph, table = reading.graph_and_table(edges, nodes) if nodes else (reading.graph(edges), None)

    def column(name: str | None) -> object:
        """Without a table, the name is that of a node attribute."""
        return name if name is None or table is None else table.numbers(name)

    with output.even_if_interrupted(table), gap_bar("Solving", tol) as callback:
        result = subgraph(
            graph,
            column(value),
            root=node_named(graph, root),
            gamma=gamma,
            cases=column(cases),
            population=column(population),
            expected=column(expected),
            solver=solver,
            tol=tol,
            seed=run.seed,
            time_limit=run.time_limit,
            callback=callback,
        )
    output.show(result, table)
