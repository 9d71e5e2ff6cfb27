"""Awkward instances of the best partition, judged by brute force in rational arithmetic."""

import tempfile
from contextlib import nullcontext
from fractions import Fraction
from itertools import combinations
from pathlib import Path
from unittest import mock

import networkx as nx
import numpy as np
import objectives
import pytest
from partitions import all_partitions

import graphcert as gc
from graphcert.certificates.cuts.subproblem import first_members
from graphcert.solvers.cuts import branching

WEIGHTS = {
    "none": lambda rng, m: None,
    "whole": lambda rng, m: rng.integers(1, 4, m),
    "tied decimals": lambda rng, m: rng.choice([0.1, 0.2, 0.3], m),
    "real": lambda rng, m: rng.lognormal(0, 1, m),
    "extreme": lambda rng, m: rng.choice([1, 2, 3, 1e11, 1e11 + 1], m),
    "spread": lambda rng, m: 10 ** rng.uniform(-9, 9, m),
    "tiny": lambda rng, m: rng.integers(1, 4, m) * 2.0**-60,
}


def awkward_instance(seed, most_nodes=9):
    """A graph, the options of `cluster`, and whether to force branching."""
    rng = np.random.default_rng(seed)
    n = int(max(rng.integers(1, most_nodes + 1, 2)))
    i, j = np.triu_indices(n, 1)
    shapes = [
        rng.random(len(i)) < rng.uniform(0.15, 0.8),
        rng.random(len(i)) < 0.5,
        (j - i == 1) | (j - i == n - 1),
        (j - i <= 2) | (i == 0),
        (i + j) % 2 == 1,
    ]
    kept = shapes[rng.integers(len(shapes))]
    weights = list(WEIGHTS.values())[rng.choice(7, p=[0.3, 0.15, 0.1, 0.15, 0.15, 0.1, 0.05])]
    graph = gc.Graph.from_edges(n, i[kept], j[kept], weights(rng, kept.sum()))
    model = "planted" if rng.random() < 0.3 else "modularity"
    resolution = float(rng.choice([1, 1, 0.5, 0.75, 1.5, 2, 0.3, 1.1]))
    if model == "planted":
        resolution *= float(graph.weights.max(initial=0) or 1) / 2
    return graph, {"model": model, "resolution": resolution}, bool(rng.random() < 0.4)


def general_case(seed, most_nodes=9):
    """A case of any kind in `objectives`, often with twins, awkward weights or few edges."""
    rng = np.random.default_rng([seed, 2])
    copies = int(rng.choice([0, 0, 1, 2, 3]))
    network, objective, known = objectives.random_case(seed, max(most_nodes - copies, 3))
    if rng.random() < 0.6:
        # Parallel real weights would be added up in floating point, so they go.
        network = nx.DiGraph(network) if network.is_directed() else nx.Graph(network)
        spare = [edge for edge in network.edges if sorted(edge) != [0, 1]]
        network.remove_edges_from(spare[: rng.integers(len(spare) // 2 + 1)])
        sizes = list(WEIGHTS.values())[rng.integers(7)](rng, network.number_of_edges())
        for k, (_, _, edge) in enumerate(network.edges(data=True)):
            edge["weight"] = float(np.sign(edge["weight"]) * (1 if sizes is None else sizes[k]))
        if objective["model"] in ("planted", "correlation") and sizes is not None:
            objective["resolution"] *= float(sizes.max()) / 2
    if objective["model"] != "barber":
        _add_twins(network, copies, rng)
    return objectives.Case(network, objective, known)


def _add_twins(network, copies, rng):
    """Copy one node. Half of the time the copies are all neighbours."""
    node, joined = int(rng.integers(len(network))), rng.random() < 0.5
    edges = [edge for edge in network.edges(data="weight") if node in edge[:2]]
    twins, weight = [node], abs(edges[0][2]) if edges else 1.0
    for twin in range(len(network), len(network) + copies):
        network.add_node(twin)
        moved = [(twin if i == node else i, twin if j == node else j, w) for i, j, w in edges]
        moved += [(twin, other, weight) for other in twins] * joined
        moved += [(other, twin, weight) for other in twins] * (joined and network.is_directed())
        network.add_weighted_edges_from(moved)
        twins.append(twin)


def problem_of(case, max_clusters=None):
    """The case as a `BestPartitionProblem`, with its fixed labels as pairs."""
    fixed, pairs = case.known.get("fixed", {}), {"must_link": [], "cannot_link": []}
    for name, given in pairs.items():
        given += case.known.get(name, [])
    for i, j in combinations(fixed, 2):
        pairs["must_link" if fixed[i] == fixed[j] else "cannot_link"].append((i, j))
    return gc.BestPartitionProblem(
        case.network, **case.objective, **pairs, max_clusters=max_clusters
    )


def allowed_partitions(case, max_clusters=None):
    labels = all_partitions(len(case.network))
    labels = labels[labels.max(axis=1) < (max_clusters or np.inf)]
    return (
        labels[[objectives.is_allowed(case, z) for z in labels.tolist()]] if case.known else labels
    )


def forced_branching():
    """No cuts, and a branch after every few steps, so that the tree must do the work."""
    settings = {"SEPARATE_EVERY": 1, "STALL_STEPS": 0, "STALL_SHARE": -1}
    brief = branching.PLAIN._replace(shortest=1)
    return mock.patch.multiple(branching, PLAIN=brief, DEEP=brief._replace(deep=True), **settings)


def exact_B(problem):
    A = np.frompyfunc(Fraction, 1, 1)(problem.graph.adjacency.toarray())
    resolution, d = Fraction(problem.resolution), A.sum(axis=1)
    return A - resolution * (1 if problem.model == "planted" else np.outer(d, d) / (d.sum() or 1))


def exact_value(B, labels):
    return B[labels[:, None] == labels].sum()


def exact_optimum(problem, max_clusters=None):
    labels = all_partitions(problem.graph.n_nodes)
    return best_among(exact_B(problem), labels[labels.max(axis=1) < (max_clusters or np.inf)])


def best_among(B, labels):
    """Floating point picks the partitions that may be the best, and fractions decide among them."""
    together = (labels[:, :, None] == labels[:, None, :]).reshape(len(labels), -1)
    values = together @ B.astype(float).ravel()
    near = labels[values >= values.max() - 1e-13 * float(np.abs(B).sum())]
    return max(exact_value(B, z) for z in near)


def verdict_on(result):
    with tempfile.TemporaryDirectory() as folder:
        gc.save_proof(result, Path(folder, "proof"))
        return gc.verify(Path(folder, "proof"))


def trial(seed, most_nodes=9):
    """Run one plain instance, assert every claim that is made, and name its kinds of case."""
    graph, options, forced = awkward_instance(seed, most_nodes)
    K = int(np.random.default_rng([seed, 1]).integers(1, 4)) if seed % 4 == 3 else None
    problem = gc.BestPartitionProblem(graph, **options, max_clusters=K)
    labels = all_partitions(graph.n_nodes)
    labels = labels[labels.max(axis=1) < (K or np.inf)]
    return _judged(seed, graph, options, problem, exact_B(problem), labels, forced)


def general_trial(seed, most_nodes=9):
    """The same with loops, directions, two modes, signs and constraints."""
    # The kinds of graph take turns by the seed, so the way of solving must not.
    way, forced, K = np.random.default_rng([seed, 3]).integers([0, 0, 1], [4, 2, 4]).tolist()
    case, K = general_case(seed, most_nodes), K if way == 3 else None
    if not len(labels := allowed_partitions(case, K)):
        with pytest.raises(gc.InputError, match="cannot-link"):
            gc.solve(problem_of(case, K))
        return {"refused"}
    problem, B = problem_of(case, K), objectives.exact_matrix(case)
    kinds = _judged(4 * seed + way, case.network, case.options, problem, B, labels, forced)
    return kinds | {objectives.KINDS[seed % 6], *["constrained"] * bool(problem.constraints)}


def _judged(seed, graph, options, problem, B, allowed, forced):
    """Solve through `cluster`, `judge` or `solve`, as the seed says, and then save and verify."""
    start = allowed[np.random.default_rng([seed, 4]).integers(len(allowed))]
    with forced_branching() if forced else nullcontext():
        if seed % 4 == 0:
            result = gc.cluster(graph, **options)
        elif seed % 4 == 1:
            result = gc.judge(graph, start, **options)
            result = result.better or result
        else:
            result = gc.solve(problem, tol=1e-300, warm_start=start, work=2)
    solution = getattr(result, "solution", result)
    labels = getattr(result, "clusters", solution.primal).labels
    certified = result.certified if result is not solution else solution.gap == 0
    best, value, verdict = best_among(B, allowed), exact_value(B, labels), verdict_on(result)
    assert (allowed == np.unique(first_members(labels), return_inverse=True)[1]).all(axis=1).any()
    assert Fraction(solution.lower) <= best <= Fraction(solution.upper)
    assert verdict.valid
    assert Fraction(verdict.lower) <= value <= best <= Fraction(verdict.upper)
    assert verdict.optimal or not certified
    assert value == best or not verdict.optimal
    # What is not certified is proved to within rounding, or says that it needs more work.
    narrow = solution.upper - value <= 1e-7 * solution.problem.strengths.sum() + 1e-60
    assert narrow or solution.details["unfinished"]
    trees = getattr(solution.dual, "trees", None)
    return {
        "certified" if certified else "bounded",
        *["by cuts or cases"] * (trees is not None),
        *["branched"] * any(len(tree) > 1 for tree in trees or ()),
        *["with twins"] * (trees is not None and len(set(solution.dual.twins)) < len(labels)),
        *["limited clusters"] * (problem.max_clusters is not None),
        *["not the optimum"] * (value != best),
    }
