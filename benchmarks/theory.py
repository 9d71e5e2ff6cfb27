"""Time `graphcert theory`, each kind of search in it, and checks of one large instance,
and measure how near Algorithm 1 comes to the optimum.

    python benchmarks/theory.py [--full]

`--full` adds the thorough search, which takes several minutes.
"""

import json
import subprocess
import sys
from functools import partial

import numpy as np
from timing import print_table, timed

import graphcert as gc
from graphcert.problems import named
from graphcert.problems.planted import planted_partition
from graphcert.testing import reference_cases
from graphcert.theory import STATEMENTS, search


def commands():
    extras = [[], ["lemma_4_1"], *([["--thorough"]] if "--full" in sys.argv else [])]
    for extra in extras:
        command = [sys.executable, "-m", "graphcert", "theory", "--json", *extra]
        seconds, run = timed(partial(subprocess.run, command, capture_output=True, check=True))
        findings = json.loads(run.stdout)["findings"]
        checks = sum(finding["tried"] for finding in findings)
        yield " ".join(["graphcert theory", *extra]), len(findings), f"{checks:,}", f"{seconds:.1f}"


def kinds():
    for kind in dict.fromkeys(statement.over for statement in STATEMENTS.values()):
        seconds, report = timed(partial(search, [s for s in STATEMENTS.values() if s.over is kind]))
        checks = sum(finding.tried for finding in report)
        yield kind.__name__, report.coverage()[kind.__name__], f"{checks:,}", f"{seconds:.2f}"


def instances():
    model, grid = planted_partition([250] * 4, 0.6, 0.1), named.grid(25, 40)
    masses = np.random.default_rng(0).uniform(0.5, 1, 1000)
    for name, graph, given in [
        ("theorem_3_2", grid, {"nodes": range(500), "root": 0, "gamma": 0.001}),
        ("theorem_3_4", grid, {"root": 0, "gamma": 0.001, "factor": masses}),
        ("inequality_12", grid, {"root": 0, "gamma": 0.001, "factor": masses}),
        ("lemma_1", model.graph, {"labels": model.labels, "c_edge": 0.035, "c_non_edge": 0.017}),
    ]:
        seconds, verdict = timed(partial(STATEMENTS[name].check, graph, **given))
        yield name, f"{graph.n_nodes:,}", verdict.outcome, f"{seconds:.2f}"


def algorithm_1():
    """The per cent by which it ends above the optimum, on the reference problems."""
    for solver, options in [
        ("algorithm-1", {}),
        ("algorithm-1", {"mu": 0.1}),
        ("algorithm-1-mended", {}),
        ("algorithm-1-mended", {"alpha": 1.1}),
        ("algorithm-1-mended", {"alpha": 1.5}),
    ]:
        runs = [(c, gc.solve(c.problem, solver, **options)) for c in reference_cases("clustering")]
        excess = [100 * max(run.upper / case.upper - 1, 0) for case, run in runs]
        steps = max(run.iterations for _, run in runs)
        yield solver, str(options), f"{np.median(excess):.4f}", f"{max(excess):.3f}", steps


if __name__ == "__main__":
    print_table(["Command", "Statements", "Checks", "Seconds"], commands())
    print_table(["Instance", "Searched", "Checks", "Seconds"], kinds())
    print_table(["Statement", "Nodes", "Outcome", "Seconds"], instances())
    print_table(["Solver", "Options", "Median %", "Worst %", "Most steps"], algorithm_1())
