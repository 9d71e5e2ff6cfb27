"""Instances, constraints and objective of the partition SDP, for the harness."""

from typing import Any

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert.formulations import standard_form as forms
from graphcert.graphs.graph import Graph
from graphcert.graphs.two_mode import with_sides
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.problem import Problem
from graphcert.testing.files.mat import Variables
from graphcert.testing.programs.large_graphs import planted_graph
from graphcert.testing.reference import reference_cases

SCALE_NAME = "the size of the optimum, or a hundredth of the sum of the degrees if that is more"
SIZE_NAME = "the sum of all |B_ij|"

standard_form = forms.partition


def problem_on(graph: Graph, rng: np.random.Generator) -> Problem:
    return PartitionProblem(graph, model="modularity" if rng.random() < 0.5 else "planted")


def known_problems() -> list[Problem]:
    return [PartitionProblem(case.problem.graph) for case in reference_cases("clustering")]


def large_problems(n: int, rng: np.random.Generator) -> dict[str, Problem]:
    """Optima that are a partition, fractional, and of rank about n/2."""
    pairs = planted_graph(n, n // 2, 1, 0.5 / n, rng)
    return {
        "clear clusters": PartitionProblem(planted_graph(n, 4, 0.9, 0.1, rng)),
        "weak clusters": PartitionProblem(planted_graph(n, 4, 0.45, 0.15, rng)),
        "high rank": PartitionProblem(pairs, "planted", 0.7),
    }


def arguments(problem: PartitionProblem, kept: Ints) -> dict[str, Any] | None:
    return problem.parameters


def violations(problem: PartitionProblem, Y: Floats) -> dict[str, float]:
    groups, apart = problem.constraints.groups(len(Y)), problem.apart
    return {
        "0 ≤ Y ≤ 1": float(max(-Y.min(), Y.max() - 1)),
        "symmetry": float(np.abs(Y - Y.T).max()),
        "diag Y = 1": float(np.abs(Y.diagonal() - 1).max()),
        "Y ⪰ 0": float(-np.linalg.eigvalsh(np.clip(Y, -2, 2))[0]),
        "must_link": float(np.max(1 - Y, where=groups[:, None] == groups, initial=0)),
        "cannot_link": 0.0 if apart is None else float(Y[apart[:, 0], apart[:, 1]].max()),
    }


def objective(problem: PartitionProblem, Y: Floats) -> tuple[float, float]:
    return float(np.vdot(problem.B, Y)), float(np.abs(problem.B).sum())


def well_conditioned(problem: PartitionProblem) -> Problem | None:
    return problem


def variables(problem: PartitionProblem) -> dict[str, Any]:
    if problem.constraints:
        raise InputError("A MAT file cannot take must_link, cannot_link or fixed labels.")
    sides = {} if problem.graph.sides is None else {"sides": problem.graph.sides.astype(float)}
    return {"B": problem.B, "model": problem.model, "resolution": problem.resolution, **sides}


def from_variables(graph: Graph, variables: Variables) -> Problem:
    model: Any = variables.text("model")
    if "sides" in variables:
        sides = variables.matrix("sides").ravel()
        if len(sides) != graph.n_nodes or not np.isin(sides, (-1, 0, 1)).all():
            raise InputError("Its sides must hold 0 or 1 for each node.")
        graph = with_sides(graph, sides)
    return PartitionProblem(graph, model, variables.number("resolution"))
