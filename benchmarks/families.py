"""Graphs of awkward shapes, at any size, that no constant was tuned to."""

import numpy as np
from scipy.spatial import KDTree

import graphcert as gc
from graphcert.problems import named, planted_partition


def hubs(n, rng):
    """Degrees with a heavy tail, and no clusters."""
    pull = np.arange(1, n + 1) ** -0.8
    return gc.Graph.from_edges(
        n, rng.integers(n, size=4 * n), rng.choice(n, 4 * n, p=pull / pull.sum())
    )


def path(n, _):
    return named.path(n)


def grid(n, _):
    return named.grid(int(n**0.5), int(n**0.5))


def components(n, _):
    return planted_partition([5] * (n // 5), 0.6, 0, shuffle=True, seed=77).graph


def small_clusters(n, _):
    return planted_partition([10] * (n // 10), 0.8, 1 / n, shuffle=True, seed=77).graph


def dense(n, _):
    """As many edges as the others, on few nodes."""
    return planted_partition([int(n**0.5) * 2] * 3, 0.6, 0.3, shuffle=True, seed=77).graph


def weighted(n, rng):
    graph = planted_partition([n // 8] * 8, min(80 / n, 1), 2 / n, shuffle=True, seed=77).graph
    return gc.Graph.from_edges(graph.n_nodes, *graph.edges, rng.lognormal(size=graph.n_edges))


def weak(n, _):
    """Clusters just above the threshold of detection."""
    return planted_partition([n // 4] * 4, 24 / n, 6 / n, shuffle=True, seed=77).graph


FAMILIES = {
    f.__name__: f for f in (hubs, path, grid, components, small_clusters, dense, weighted, weak)
}


def geometric(n, rng):
    """Random points in a square, each joined to those nearby: eight on average."""
    pairs = KDTree(rng.random((n, 2))).query_pairs((8 / np.pi / n) ** 0.5, output_type="ndarray")
    return gc.Graph.from_edges(n, *pairs.T)


def lfr(n, rng, mixing=0.3):
    """Power laws for the degrees and the clusters' sizes, as in Lancichinetti et al. (2008).

    Stubs are paired at random, and the few loops and repeated edges are dropped.
    """
    degrees = np.minimum(6 * rng.random(n) ** (-1 / 1.5), 100).astype(int)
    sizes = np.minimum(50 * rng.random(n) ** -1.0, 2000).astype(int)
    cluster = rng.permutation(np.searchsorted(np.cumsum(sizes), np.arange(n), side="right"))
    stubs = rng.permutation(np.repeat(np.arange(n), degrees))
    pool = np.where(rng.random(len(stubs)) < mixing, -1, cluster[stubs])
    ends = stubs[np.argsort(pool, kind="stable")][: len(stubs) // 2 * 2].reshape(-1, 2)
    return gc.Graph.from_edges(n, *ends.T).unweighted()
