"""Instances, constraints and objective of program (2), for the harness."""

from typing import Any

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.errors import InputError
from graphcert.formulations import standard_form as forms
from graphcert.graphs.graph import Graph
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.problem import Problem
from graphcert.testing.files.mat import Variables
from graphcert.testing.programs.large_graphs import planted_graph
from graphcert.testing.reference import reference_cases

SCALE_NAME = "the smaller of the optimum and of what it saves over Y = 0"
SIZE_NAME = "the cost of Y = 0"

standard_form = forms.nuclear


def problem_on(graph: Graph, rng: np.random.Generator) -> Problem:
    return ClusteringProblem(graph, *(rng.integers(3, 25, 2) / 20))


def known_problems() -> list[Problem]:
    return [case.problem for case in reference_cases("clustering")]


def large_problems(n: int, rng: np.random.Generator) -> dict[str, Problem]:
    """Optima that are a clustering, fractional, of rank near n/2, and indefinite of full rank."""
    unit = n**-0.5
    graphs_and_weights = {
        "clear clusters": (planted_graph(n, 4, 0.9, 0.1, rng), 1.5 * unit, 1.5 * unit),
        "weak clusters": (planted_graph(n, 4, 0.5, 0.15, rng), 1.5 * unit, 0.75 * unit),
        "many clusters": (planted_graph(n, n // 2, 1, 0.1 / n, rng), 0.55, 0.55),
        "high rank": (planted_graph(n, 1, 6 / n, 0, rng), 0.35, 0.15),
    }
    return {family: ClusteringProblem(*data) for family, data in graphs_and_weights.items()}


def arguments(problem: ClusteringProblem, kept: Ints) -> dict[str, Any] | None:
    return problem.parameters


def violations(problem: ClusteringProblem, Y: Floats) -> dict[str, float]:
    return {"0 ≤ Y ≤ 1": float(np.maximum(problem.box.floor - Y, Y - problem.box.ceiling).max())}


def objective(problem: ClusteringProblem, Y: Floats) -> tuple[float, float]:
    return problem.objective(Y), problem.constant


def well_conditioned(problem: ClusteringProblem) -> Problem | None:
    return problem


def variables(problem: ClusteringProblem) -> dict[str, Any]:
    problem.require_uniform("A MAT file")
    return problem.parameters


def from_variables(graph: Graph, variables: Variables) -> Problem:
    if graph.is_weighted:
        raise InputError("Program (2) takes no edge weights, so its A must hold only 0 and 1.")
    return ClusteringProblem(graph, variables.number("c_edge"), variables.number("c_non_edge"))
