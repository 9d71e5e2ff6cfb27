"""The sums over forests, against enumeration."""

from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pytest

from graphcert import as_graph
from graphcert.problems.named import grid, karate, path, star
from graphcert.scan_statistic.circles import add_circles, circle_posterior
from graphcert.scan_statistic.forest import Forest
from graphcert.scan_statistic.models import Poisson
from graphcert.scan_statistic.preparation import FAMILIES, prepare


def trees_of(forest):
    ends = np.cumsum(forest.sizes)[:-1]
    return zip(*(np.split(array, ends) for array in forest[1:]), strict=True)


def sets_of(forest):
    """Each set with its prior weight, by trying every outcome of every coin."""
    for nodes, parents, chances in trees_of(forest):
        for coins in product([True, False], repeat=len(nodes) - 1):
            inside = [True]
            for coin, parent in zip(coins, parents[1:], strict=True):
                inside.append(coin and inside[parent])
            yield nodes[inside], chances[0] * np.where(coins, chances[1:], 1 - chances[1:]).prod()


def poisson_on(graph, family, **caps):
    generator = np.random.default_rng(0)
    people = generator.uniform(1, 5, graph.n_nodes)
    model = Poisson(generator.poisson(4 * people).astype(float), people)
    [statistic] = prepare(graph, model, family=family, **caps)[0].sides()
    return statistic, statistic.candidates.forest(statistic.model, statistic.model.observed)


def test_sums_equal_enumeration():
    generator = np.random.default_rng(1)
    parents = [generator.integers(max(place, 1)) for size in (7, 1, 5) for place in range(size)]
    nodes = np.concatenate([generator.permutation(8)[:size] for size in (7, 1, 5)])
    forest = Forest(*map(np.int32, ([7, 1, 5], nodes, parents)), generator.random(13))
    weights = generator.exponential(2, (8, 19))
    weights[3, :5] = 0
    total = sum(prior * weights[members].prod(axis=0) for members, prior in sets_of(forest))
    assert forest.mean_products(weights) == pytest.approx(total)
    assert forest.mean_products(weights.astype(np.float32)) == pytest.approx(total, rel=1e-5)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("graph", [grid(6, 7), karate(), star(300)], ids=repr)
def test_every_candidate_is_connected_and_within_the_cap(graph, family):
    statistic, forest = poisson_on(graph, family, max_share=0.3, max_nodes=11)
    adjacency = statistic.candidates.graph.adjacency.toarray()
    roots = set()
    for nodes, parents, chances in trees_of(forest):
        roots.add(nodes[0])
        assert len(set(nodes)) == len(nodes) <= 11
        assert statistic.model.shares[nodes].sum() <= 0.3 + 1e-12
        assert ((chances[1:] > 0) & (chances[1:] <= 1)).all()
        earlier = np.tril(adjacency[np.ix_(nodes, nodes)], -1)
        # A node of a chain is only in sets that hold all the earlier ones.
        if (parents[1:] == np.arange(len(nodes) - 1)).all():
            assert earlier[1:].any(axis=1).all()
        else:
            assert family == "trees"
            assert earlier[np.arange(1, len(nodes)), parents[1:]].all()
    assert len(roots) == graph.n_nodes


def circles_of(graph, points, roots, largest):
    """The chains about these rows of the graph, with the row of each node."""
    ones = np.ones(graph.n_nodes)
    search, rows = prepare(graph, Poisson(ones, ones), points=points)
    room, centres = Forest.empty(len(roots), len(roots) * largest), np.argsort(rows)[roots]
    add_circles(room, search.candidates, centres, ones, 1, largest)
    return room.trimmed(), rows


def test_circles_are_the_discs_about_their_centre():
    points = np.column_stack(np.divmod(np.arange(49.0), 7))
    chains, rows = circles_of(grid(7, 7), points, [24], 14)
    priors = Counter()
    for members, prior in sets_of(chains):
        priors[frozenset(rows[members].tolist())] += prior
    distances = np.linalg.norm(points - points[24], axis=1)
    discs = {frozenset(np.flatnonzero(distances <= r).tolist()) for r in (0, 1, 1.5, 2)}
    assert {members for members, prior in priors.items() if prior} == discs
    assert priors.total() == pytest.approx(1)


def test_a_circle_does_not_jump_a_gap_or_need_every_place():
    points = np.array([[0, 0], [5, 0], [np.nan, np.nan], [0.1, 0], *[[9, k] for k in range(8)]])
    chains, rows = circles_of(path(12), points, [0], 4)
    assert rows[chains.nodes].tolist() == [0, 1, 2, 3]


def test_the_posterior_of_circles_equals_enumeration():
    generator = np.random.default_rng(2)
    chains, _ = circles_of(grid(5, 5), generator.random((25, 2)), [0, 12, 13], 7)
    terms, offsets = generator.normal(size=(25, 3)), generator.normal(size=3)
    terms[chains.nodes[3]] = -np.inf
    total, shares = 0, np.zeros(25)
    for members, prior in sets_of(chains):
        ratio = prior * np.exp(terms[members].sum(axis=0) + offsets).sum()
        total += ratio
        shares[members] += ratio
    log_total, found = circle_posterior(chains, terms, offsets)
    assert log_total == pytest.approx(np.log(total))
    assert found == pytest.approx(shares / total, abs=1e-7)


def test_the_random_trees_are_a_probability_distribution():
    _, forest = poisson_on(grid(9, 9), "trees")
    assert forest.mean_products(np.ones((81, 1))) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_hub_does_not_make_the_candidates_quadratic(family):
    _, forest = poisson_on(as_graph(nx.wheel_graph(2000)), family)
    assert len(forest.nodes) <= 130 * 2000
