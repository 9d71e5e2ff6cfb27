"""Small graphs of every kind, with their objectives written out from the textbooks in fractions."""

from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import networkx as nx
import numpy as np
from partitions import all_partitions

KINDS = ("looped", "directed", "two-mode", "signed", "signed and directed", "plain")


class Case(NamedTuple):
    """A NetworkX graph on 0 to n − 1, the options of `cluster`, and those that are constraints."""

    network: nx.Graph
    objective: dict
    known: dict

    @property
    def options(self):
        return self.objective | self.known


def random_case(seed, max_nodes=7):
    """The kinds take turns. Half of the cases have constraints, and half have two clear groups."""
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    n = int(rng.integers(3, max_nodes + 1))
    network = nx.MultiDiGraph() if "directed" in kind else nx.MultiGraph()
    network.add_nodes_from(range(n))
    if kind == "two-mode":
        nx.set_node_attributes(network, {i: i % 2 for i in range(n)}, "bipartite")
    clear, real = rng.random(2) < 0.5
    hidden = np.arange(n) < n // 2
    ends = [(0, 1), *rng.integers(n, size=(int(rng.integers(n, 4 * n)), 2)).tolist()]
    for k, (i, j) in enumerate(ends):
        weight = float(rng.uniform(0.1, 3) if real else rng.integers(1, 4))
        across = hidden[i] != hidden[j] if clear else rng.random() < 0.5
        if "signed" in kind:
            weight = -weight if across else weight
        elif k and clear and across and rng.random() < 0.9:
            continue
        if (kind == "two-mode" and (i - j) % 2 == 0) or (kind == "plain" and i == j):
            continue
        # Parallel real weights would be added up in floating point.
        if not (real and network.has_edge(i, j)):
            network.add_edge(i, j, weight=weight)
    if "signed" in kind:
        objective = {"model": "correlation", "resolution": float(rng.choice([0, 0, 0.25, 0.3]))}
    else:
        model = "barber" if kind == "two-mode" else rng.choice(["modularity"] * 3 + ["planted"])
        objective = {"model": str(model), "resolution": float(rng.choice([0.5, 1, 1, 1.3]))}
    return Case(network, objective, _constraints(n, rng) if rng.random() < 0.5 else {})


def _constraints(n, rng):
    """Some that a random partition meets."""
    z, pairs = rng.integers(3, size=n), [rng.permutation(n)[:2].tolist() for _ in range(3)]
    return {
        "must_link": [(i, j) for i, j in pairs if z[i] == z[j]],
        "cannot_link": [(i, j) for i, j in pairs if z[i] != z[j]],
        "fixed": {i: "abc"[z[i]] for i in range(n) if rng.random() < 0.25},
    }


def exact_matrix(case):
    """A matrix whose sum over the ordered pairs inside clusters is the objective."""
    network, model = case.network, case.objective["model"]
    resolution, G = Fraction(case.objective["resolution"]), np.zeros((len(network),) * 2, object)
    for i, j, weight in network.edges(data="weight"):
        if model == "barber":
            G[(j, i) if i % 2 else (i, j)] += Fraction(weight)
            continue
        G[i, j] += Fraction(weight)
        if not network.is_directed():
            G[j, i] += Fraction(weight)
    if model == "correlation":
        return (G - resolution) * (1 - np.eye(len(G), dtype=int))
    if model == "planted":
        return G - resolution
    return G - resolution * np.outer(G.sum(axis=1), G.sum(axis=0)) / G.sum()


def is_allowed(case, z):
    fixed = case.known.get("fixed", {})
    return (
        all(z[i] == z[j] for i, j in case.known.get("must_link", []))
        and all(z[i] != z[j] for i, j in case.known.get("cannot_link", []))
        and all((z[i] == z[j]) == (fixed[i] == fixed[j]) for i, j in combinations(fixed, 2))
    )


def exact_score(B, labels):
    z = np.asarray(labels)
    return B[z[:, None] == z].sum()


def optimum(case, n_clusters=None):
    """The best score of the allowed partitions, by brute force; None if there are none."""
    B, rows = exact_matrix(case), all_partitions(len(case.network))
    rows = rows if n_clusters is None else rows[rows.max(axis=1) == n_clusters - 1]
    rows = rows[[is_allowed(case, z) for z in rows.tolist()]]
    if not len(rows):
        return None
    rough = ((rows[:, :, None] == rows[:, None, :]) * B.astype(float)).sum(axis=(1, 2))
    return max(exact_score(B, z) for z in rows[rough > rough.max() - 1e-9])
