"""`graphcert demo`: both programs on planted graphs, each by the oracle and by our solver."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from graphcert._support.figures import interval
from graphcert._support.interrupts import Interrupted
from graphcert.cli.terminal import aligned, paragraphs

if TYPE_CHECKING:
    from graphcert.problems.problem import Problem
    from graphcert.problems.solution import Solution

SIZES, P, Q = (40, 40), 0.98, 0.02
GAMMA = 0.3


def demo() -> int:
    """Plant clusters and an anomaly, find them, and check the proofs. Needs no files."""
    checks = [_clusters(), _anomaly()]
    return 0 if all(checks) else 1


def _clusters() -> bool:
    import numpy as np

    from graphcert.certificates import search_weights
    from graphcert.problems import planted_partition
    from graphcert.problems.points import Clusters

    planted = planted_partition(SIZES, P, Q)
    report = search_weights(planted.graph, planted.labels, P, Q)
    problem = report.problem
    _say(
        f"1. Clusters, by program (2). Two clusters of {SIZES[0]} nodes are planted, with p = {P} "
        f"and q = {Q}; c_edge = {problem.c_edge:.3f} and c_non_edge = {problem.c_non_edge:.3f}."
    )
    solutions, agree = _compare(problem, ("scs", "alm"))
    truth = Clusters(planted.labels).matrix()
    recovered = all(np.array_equal(np.round(solution.matrix), truth) for solution in solutions)
    _say("Both give the planted clusters." if recovered else "The planted clusters were missed.")
    print(f"The paper's certificate W₁ + W₂, at ε = {report.epsilon:.2f}:")
    verdicts = {
        f"  {k}. {c.statement}": ("holds" if c.holds else "FAILS")
        + f": {c.value:.3g} against {c.limit:.3g}"
        for k, c in enumerate(report.conditions, 1)
    }
    print(aligned(verdicts))
    _say(report.explain())
    return agree and recovered and report.holds


def _anomaly() -> bool:
    from graphcert.problems import planted_anomaly
    from graphcert.problems.subgraph import SubgraphProblem
    from graphcert.solvers.rounding import round_masses

    planted = planted_anomaly("grid", 6, 8.0, n_nodes=25, root=12)
    problem = SubgraphProblem(planted.graph, planted.signal, root=planted.root, gamma=GAMMA)
    _say(
        f"2. A connected anomaly, by the Q_γ(M) ⪰ 0 SDP. On a 5×5 grid of counts, the nodes "
        f"{_listed(planted.nodes)} are raised; the root is {planted.root} and γ = {GAMMA}."
    )
    solutions, agree = _compare(problem, ("clarabel", "saddle"))
    found = round_masses(problem, solutions[-1].matrix.diagonal() ** 0.5)
    print(paragraphs(f"Rounding the optimum gives the connected set {_listed(found.nodes)}."))
    return agree


def _compare(problem: "Problem", solvers: Sequence[str]) -> tuple[list["Solution"], bool]:
    from graphcert.solving import solve

    solutions = []
    try:
        for solver in solvers:
            # A first call loads the solver, which is no part of its time.
            solve(problem, solver, tol=0.1)
            solutions.append(solve(problem, solver))
    except Interrupted as stop:
        solutions.append(stop.result)
        raise
    finally:
        print(aligned({f"  {solution.solver}": _figures(solution) for solution in solutions}))
    agree = max(s.lower for s in solutions) <= min(s.upper for s in solutions)
    _say(f"The proved brackets of the oracle and our solver {'' if agree else 'DO NOT '}overlap.")
    return solutions, agree


def _figures(solution: "Solution") -> str:
    bracket = interval(solution.lower, solution.upper)
    return f"{bracket:<26} {solution.status:<8} {1e3 * solution.seconds:6.1f} ms"


def _listed(nodes: Sequence[object]) -> str:
    return ", ".join(sorted(map(str, nodes), key=int))


def _say(text: str) -> None:
    print(paragraphs(text), end="\n\n", flush=True)
