"""The rank-one solver beside SCS and Clarabel, and beside a sparse product on a million nodes.

Our times are to a proved gap of 1e-6 and include building the problem. A peer's include building
its model, and its error is that of the value it reports. `--full` lifts the peers' time limits.
"""

import sys
import warnings

import numpy as np
from timing import peak_bytes, print_table, timed

import graphcert as gc
from graphcert.formulations.subgraph import cone_model, sdp_model
from graphcert.problems import planted_anomaly

LIMIT = 3600 if "--full" in sys.argv else 40
NAMES = {"SCS": "SCS, SDP", "CLARABEL": "Clarabel, cone form"}


def grid(side):
    """Poisson counts of mean 1, and of mean 4 on a connected set round the centre."""
    centre = side * (side // 2) + side // 2
    size = min(side, 30)
    return planted_anomaly("grid", size, 3, n_nodes=side**2, distribution="poisson", root=centre)


def ours(instance, gamma):
    # A new Graph on the same matrix has nothing cached from an earlier run.
    graph = gc.Graph(instance.graph.adjacency, instance.graph.nodes)
    problem = gc.SubgraphProblem(graph, instance.signal, root=instance.root, gamma=gamma)
    solution = gc.solve(problem)
    assert solution.status == "optimal"
    return solution


def beside_peer(side, gamma, build, solver, label, **settings):
    instance = grid(side)
    seconds, solution = timed(lambda: ours(instance, gamma), 201 if side < 20 else 7)

    def peer():
        model = build(solution.problem).problem
        model.solve(solver=solver, **settings)
        return model

    peer_seconds, model = timed(peer)
    stopped = model.solver_stats.solve_time >= 0.98 * LIMIT
    error = "no value" if model.value is None else f"{model.value / solution.lower - 1:+.2%}"
    return (
        f"{side}×{side} grid, γ = {gamma}",
        f"{1e3 * seconds:.3g} ms",
        NAMES[solver] + label,
        f"{peer_seconds:.3g} s{', stopped' if stopped else ''}",
        error,
        f"{'over ' if stopped else ''}{peer_seconds / seconds:,.0f}×",
    )


def peer_rows():
    # The first solve of each kind loads code.
    ours(grid(8), 0.3)
    sdp_model(ours(grid(2), 0.3).problem).problem.solve(solver="SCS")
    for eps in (1e-3, 1e-4):
        settings = {"eps_abs": eps, "eps_rel": eps, "time_limit_secs": LIMIT}
        yield beside_peer(8, 0.3, sdp_model, "SCS", f", eps {eps:g}", **settings)
    for gamma in (0.05, 0.3):
        yield beside_peer(100, gamma, cone_model, "CLARABEL", "", time_limit=LIMIT)


def large_row(side):
    instance = grid(side)
    A, vector = instance.graph.adjacency, np.ones(side * side)
    product, _ = timed(lambda: A @ vector, 31)
    seconds, _ = timed(lambda: ours(instance, 0.3), 5)
    memory = peak_bytes(lambda: ours(instance, 0.3))
    return (
        f"{side}×{side} grid, γ = 0.3",
        f"{seconds:.3g} s",
        f"{1e3 * product:.3g} ms",
        f"{seconds / product:,.0f}",
        f"{memory / 2**20:,.0f} MiB",
        f"{memory / instance.graph.n_edges:.0f}",
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Solution may be inaccurate")
    print_table(["Work", "Ours", "Peer", "Its time", "Its error", "Ratio"], peer_rows())
    header = ["Work", "Ours", "One product", "Products", "Peak memory", "Bytes an edge"]
    print_table(header, map(large_row, (500, 1000, 2000)))
