"""The instances on which a solver is tried, and how to shrink and print one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphcert.graphs.graph import Graph
from graphcert.graphs.shrinking import smaller_graphs
from graphcert.problems import named
from graphcert.problems.planted import planted_partition
from graphcert.problems.problem import Problem
from graphcert.testing.programs import support_for

DEFAULT_MAX_NODES = 100
# Large instances come in these sizes, and in the size that the user sets as the limit.
LARGE_SIZES = (100, 200, 400)


def instances(
    kind: str, rng: np.random.Generator, examples: int, max_nodes: int
) -> list[tuple[str, Problem]]:
    """Each instance of at most `max_nodes` nodes with the name of its family, smallest first."""
    support = support_for(kind)
    triangle_and_more = Graph.from_edges(6, [0, 1, 2, 3], [1, 2, 0, 4])
    degenerate = [named.empty(1), named.empty(3), named.path(2), named.complete(5), named.star(4)]
    degenerate += [named.cycle(4), named.cycle(5), triangle_and_more]
    found = [("degenerate", support.problem_on(graph, rng)) for graph in degenerate]
    found += [("reference", problem) for problem in support.known_problems()]
    found += [("random", random_problem(kind, rng, min(max_nodes, 12))) for _ in range(examples)]
    # Below 40 nodes, the reference cases are large enough.
    for n in sorted({min(size, max_nodes) for size in LARGE_SIZES if max_nodes >= 40}):
        found += support.large_problems(n, rng).items()
    found = [pair for pair in found if pair[1].graph.n_nodes <= max_nodes]
    return sorted(found, key=lambda pair: (pair[1].graph.n_nodes, pair[1].graph.n_edges))


def random_problem(kind: str, rng: np.random.Generator, max_nodes: int = 12) -> Problem:
    """A "clustering", "partition" or "subgraph" problem on a small planted graph."""
    sizes = np.bincount(rng.integers(0, rng.integers(1, 4), rng.integers(1, max_nodes + 1)))
    p, q = rng.uniform(0.5, 1), rng.uniform(0, 0.4)
    seed = int(rng.integers(2**32))
    graph = planted_partition(sizes[sizes > 0].tolist(), p, q, shuffle=True, seed=seed).graph
    return support_for(kind).problem_on(graph, rng)


def _all_arguments(problem: Problem) -> dict[str, Any]:
    return support_for(problem.kind).arguments(problem, np.arange(problem.graph.n_nodes)) or {}


def simpler(problem: Problem) -> Iterator[Problem]:
    """The same problem on fewer nodes or edges."""
    build: Any = type(problem)
    for graph, kept in smaller_graphs(problem.graph):
        if (arguments := support_for(problem.kind).arguments(problem, kept)) is not None:
            yield build(graph, **arguments)


def source_code(problem: Problem) -> str:
    """Python that builds the problem, on nodes numbered from 0.

    The harness draws only plain problems. One of the user's own that has more is left to them.
    """
    graph = problem.graph
    has_more = (
        getattr(problem, "constraints", None) or getattr(problem, "pair_weights", None) is not None
    )
    if has_more or graph.arcs is not None or graph.sides is not None:
        return f"problem = ...  # {problem!r}"
    columns = [*graph.edges, *([graph.weights] if graph.is_weighted else [])]
    edges = ", ".join(str(column.tolist()) for column in columns)
    arguments = ", ".join(f"{name}={value!r}" for name, value in _all_arguments(problem).items())
    return (
        f"graph = gc.Graph.from_edges({graph.n_nodes}, {edges})\n"
        f"problem = gc.{type(problem).__name__}(graph, {arguments})"
    )
