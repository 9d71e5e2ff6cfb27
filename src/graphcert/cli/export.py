"""`graphcert export`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from graphcert._support.errors import InputError
from graphcert.cli.options import EdgesFile, ModelName, ProgramName
from graphcert.cli.reading import READING, Reading
from graphcert.cli.terminal import warn
from graphcert.files.write.output import atomic_write, check_output


def export(
    edges: EdgesFile,
    nodes: Annotated[Path | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    program: ProgramName,
    out: Path,
    c_edge: float | None = None,
    c_non_edge: float | None = None,
    clusters: int | None = None,
    model: ModelName | None = None,
    resolution: float | None = None,
    value: str | None = None,
    root: str | None = None,
    gamma: float | None = None,
    reading: Reading = READING,
) -> None:
    """Write a program as a MAT or SDPA file, for another solver.

    Args:
        nodes: A table with a row for each node. The subgraph SDP takes its signal from it.
        program: Program (2) (clustering), its tightening (partition), or the subgraph SDP.
        out: A .mat file for MATLAB, Octave and graphcert check, or a .dat-s file for SDPA and CSDP.
        c_edge: For clustering: the price of an edge that no cluster holds. Estimated by default.
        c_non_edge: For clustering: the price of a missing edge inside a cluster.
        clusters: For clustering: the number of clusters with which to estimate both prices.
        model: For partition: by default modularity, or barber or correlation if the graph is
            two-mode or signed.
        resolution: For partition: higher gives smaller clusters.
        value: For subgraph: the column of values, none of them negative.
        root: For subgraph: the node that the set must hold.
        gamma: For subgraph: the conductance asked of the set.
    """
    from graphcert import ClusteringProblem, PartitionProblem, SubgraphProblem
    from graphcert.problems.problem import Problem
    from graphcert.testing.files import mat, sdpa

    own_options: dict[str, dict[str, object]] = {
        "clustering": {"--c-edge": c_edge, "--c-non-edge": c_non_edge, "--clusters": clusters},
        "partition": {"--model": model, "--resolution": resolution},
        "subgraph": {"--value": value, "--root": root, "--gamma": gamma},
    }
    for owner, options in own_options.items():
        for option, given in options.items():
            if given is not None and owner != program:
                raise InputError(f"{option} goes with --program {owner}, not with {program}.")
    if (c_edge is None) != (c_non_edge is None) or None not in (c_edge, clusters):
        raise InputError("Give both --c-edge and --c-non-edge, or --clusters, or none of them.")
    writers = {".mat": mat.write_problem, ".dat-s": sdpa.write_problem}
    check_output(out, writers, [edges, nodes])
    graph, table = reading.graph_and_table(edges, nodes) if nodes else (reading.graph(edges), None)
    problem: Problem
    if program == "clustering":
        problem = ClusteringProblem(graph, c_edge, c_non_edge, n_clusters=clusters)
    elif program == "partition":
        problem = PartitionProblem(graph, model, resolution)
    elif table is None or value is None or root is None or gamma is None:
        raise InputError("--program subgraph needs a NODES table, --value, --root and --gamma.")
    else:
        problem = SubgraphProblem(graph, table.numbers(value), root=root, gamma=gamma)
    for note in problem.graph.notes:
        warn(f"Note: {note}")
    with atomic_write(out, [edges, nodes]) as stream:
        writers[out.suffix.lower()](problem, stream)
    warn(f"Wrote {out}: {problem!r}")
