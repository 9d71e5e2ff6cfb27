"""A connected anomaly planted in noise: the mean is raised on a set S that holds the root."""

import math
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from numbers import Real
from typing import Literal, TypeAlias, get_args

import numpy as np
from scipy.sparse import csgraph

from graphcert._support.arrays import Bools, Floats, Ints, frozen
from graphcert._support.errors import InputError
from graphcert._support.memory import require_memory
from graphcert._support.validation import whole
from graphcert.graph_input import as_graph
from graphcert.graphs.graph import Graph, GraphLike
from graphcert.problems.named import grid

Shape: TypeAlias = Literal["epidemic", "ball", "path"]

BYTES_PER_NODE = 600
# Twice the mean degree, about 4.5, at which a random geometric graph gains a giant component.
GEOMETRIC_DEGREE = 9
LARGEST_MEAN = 1e15


@dataclass(frozen=True, eq=False)
class PlantedAnomaly:
    """A sampled signal with its truth.

    Attributes:
        values: What was drawn at each node. Gaussian values may be negative.
        signal: max(values, 0), which is what a `SubgraphProblem` takes.
        nodes: The names in S, the root first.
        inside: For each node, whether it is in S.
        coordinates: The n×2 places of the nodes, unless the graph was given.
    """

    graph: Graph
    values: Floats
    signal: Floats
    root: Hashable
    nodes: tuple[Hashable, ...]
    inside: Bools
    coordinates: Floats | None

    def f1(self, found: Collection[Hashable]) -> float:
        """The F1 score of a set of nodes against S: 1 if they are equal, 0 if they are disjoint."""
        return 2 * len(set(found) & set(self.nodes)) / (len(found) + len(self.nodes))


def planted_anomaly(
    graph: GraphLike = "grid",
    size: int = 10,
    strength: float = 3.0,
    *,
    shape: Shape = "epidemic",
    n_nodes: int | None = None,
    distribution: Literal["gaussian", "poisson"] = "gaussian",
    baseline: float | None = None,
    root: Hashable | None = None,
    seed: int = 0,
) -> PlantedAnomaly:
    """Spread an anomaly from a root, and draw a value at every node.

    Args:
        graph: "grid", "geometric" (near points of the unit square are joined) or any graph.
        size: The number of nodes in the anomaly.
        strength: What the anomaly adds to the mean; 0 gives pure noise.
        shape: An "epidemic" spreads along each edge after a random delay. A "ball" holds the nodes
            nearest to the root, and a "path" is a shortest path that starts there.
        n_nodes: The size of a "grid" or "geometric" graph, 100 by default. A grid is filled row by
            row, so it is square if this number is.
        distribution: "gaussian", of variance 1, or "poisson".
        baseline: The mean outside the anomaly; by default 0 if Gaussian and 1 if Poisson.
        root: Where the anomaly starts; by default a random node whose component is large enough.
    """
    if distribution not in ("gaussian", "poisson"):
        raise InputError(f"The distribution is 'gaussian' or 'poisson', not {distribution!r}.")
    if shape not in get_args(Shape):
        raise InputError(f"The shape is one of {', '.join(get_args(Shape))}, not {shape!r}.")
    baseline = float(distribution == "poisson") if baseline is None else baseline
    for name, mean in (("strength", strength), ("baseline", baseline)):
        if not isinstance(mean, Real) or not 0 <= float(mean) <= LARGEST_MEAN:
            raise InputError(f"The {name} must be from 0 to {LARGEST_MEAN:g}, not {mean!r}.")
    rng = np.random.default_rng(seed)
    coordinates = None
    if isinstance(graph, str) and graph in ("grid", "geometric"):
        n = whole(100 if n_nodes is None else n_nodes, "n_nodes", least=1)
        require_memory(BYTES_PER_NODE * n, "This graph", "Lower n_nodes.")
        graph, coordinates = _grid(n) if graph == "grid" else _geometric(n, rng)
    elif n_nodes is not None:
        raise InputError("n_nodes is for a 'grid' or 'geometric' graph; a given graph has its own.")
    graph = as_graph(graph)
    graph.refuse_negative_weights("A planted anomaly")
    members = _spread(graph, whole(size, "size", least=1), shape, root, rng)
    inside = np.zeros(graph.n_nodes, dtype=bool)
    inside[members] = True
    means = float(baseline) + float(strength) * inside
    draws = rng.poisson(means) if distribution == "poisson" else rng.normal(means)
    values = frozen(np.asarray(draws, dtype=np.float64))
    nodes = tuple(graph.nodes[i] for i in members.tolist())
    signal = frozen(np.maximum(values, 0))
    return PlantedAnomaly(graph, values, signal, nodes[0], nodes, frozen(inside), coordinates)


def _grid(n: int) -> tuple[Graph, Floats]:
    columns = math.isqrt(n - 1) + 1
    lattice = grid(math.ceil(n / columns), columns)
    row, column = np.divmod(np.arange(n, dtype=np.float64), columns)
    return Graph(lattice.adjacency[:n, :n], range(n)), frozen(np.column_stack([column, row]))


def _geometric(n: int, rng: np.random.Generator) -> tuple[Graph, Floats]:
    from scipy.spatial import KDTree

    points = rng.random((n, 2))
    radius = math.sqrt(GEOMETRIC_DEGREE / (math.pi * n))
    pairs = KDTree(points).query_pairs(radius, output_type="ndarray")
    return Graph.from_edges(n, pairs[:, 0], pairs[:, 1]), frozen(points)


def _spread(
    graph: Graph, size: int, shape: Shape, root: Hashable | None, rng: np.random.Generator
) -> Ints:
    """The anomaly's nodes, in the order in which a spread from the root reaches them."""
    _, component = csgraph.connected_components(graph.adjacency, connection="strong")
    reach = np.bincount(component)[component]
    roots = np.arange(graph.n_nodes) if root is None else np.array([graph.position(root)])
    if (largest := reach[roots].max(initial=0)) < size:
        which = "largest" if root is None else "root's"
        raise InputError(f"The anomaly has {size:,} nodes, but the {which} component {largest:,}.")
    delays = graph.adjacency.copy()
    delays.data = rng.exponential(size=delays.nnz)
    if shape != "epidemic":
        # Each edge takes one unit of time, and the random part only breaks ties.
        delays.data = 1 + delays.data / (2 * delays.data.sum())
    start = rng.choice(roots[reach[roots] >= size])
    times, parents = csgraph.dijkstra(delays, indices=start, return_predecessors=True)
    if shape != "path":
        return np.argsort(times)[:size]
    ends = np.flatnonzero(np.floor(times) == size - 1)
    if len(ends) == 0:
        raise InputError(
            f"No shortest path from the root {graph.nodes[start]!r} has {size:,} nodes. "
            "Give a smaller size, or another root."
        )
    path = [rng.choice(ends)]
    while path[-1] != start:
        path.append(parents[path[-1]])
    return np.array(path[::-1])
