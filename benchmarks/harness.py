"""`check_solver` beyond the user's solver, and a 20×20 phase diagram beside SCS.

SCS's time is estimated from a random sample of the cells, each on the linear form with eps=1e-5,
one after another; it uses all cores as it sees fit. Ours includes starting the worker processes.
"""

import statistics

import numpy as np
from timing import print_table, timed

import graphcert as gc
from graphcert.formulations.nuclear import linear_form
from graphcert.problems import planted_partition

SAMPLE = 12


def harness_row(program):
    own = []

    def solver(problem):
        seconds, solution = timed(lambda: gc.solve(problem))
        own.append(seconds)
        return solution.matrix

    seconds, report = timed(lambda: gc.check_solver(solver, program))
    assert report.passed, report
    return program, report.instances, f"{seconds - sum(own):.1f} s"


def scs_seconds(row):
    graph = planted_partition([50] * 4, row["p"], row["q"]).graph
    model = linear_form(gc.ClusteringProblem(graph, row["c_edge"], row["c_non_edge"]))
    return timed(lambda: model.problem.solve("SCS", eps=1e-5))[0]


def diagram_row():
    p, q = np.linspace(0.35, 0.95, 20), np.linspace(0.02, 0.3, 20)
    seconds, table = timed(lambda: gc.sweep_clustering(200, 50, p, q))
    peer = len(table) * statistics.mean(map(scs_seconds, table.sample(SAMPLE, seed=0).to_dicts()))
    verdicts = f"{table['recovered'].sum()} recovered, {table['recovered'].null_count()} undecided"
    return verdicts, f"{seconds:.1f} s", f"{peer:.0f} s", f"1/{peer / seconds:.0f}"


if __name__ == "__main__":
    programs = ("clustering", "partition", "subgraph")
    print_table(["Program", "Instances", "`check_solver`"], map(harness_row, programs))
    print_table(["400 cells at n = 200", "Sweep", "SCS, estimated", "Ratio"], [diagram_row()])
