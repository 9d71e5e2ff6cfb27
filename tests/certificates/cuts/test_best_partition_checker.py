from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from best_partitions import awkward_instance, exact_B, exact_optimum, exact_value
from partitions import all_partitions

import graphcert as gc
from graphcert.certificates.cuts.checker import Forest, check
from graphcert.certificates.cuts.exact import ExactScores
from graphcert.certificates.cuts.reductions import reduced
from graphcert.problems import named
from graphcert.problems.points import Clusters


def small_problem(seed, K=None):
    graph, options, _ = awkward_instance(seed, most_nodes=6)
    return gc.BestPartitionProblem(graph, **options, max_clusters=K)


@pytest.mark.parametrize("seed", range(30))
def test_the_evidence_for_the_best_partition_proves_no_worse_one(seed):
    problem = small_problem(seed, [None, None, 2][seed % 3])
    solution = gc.solve(problem, tol=1e-300, work=0.3)
    B, best = exact_B(problem), exact_optimum(problem, problem.max_clusters)
    labels = all_partitions(problem.graph.n_nodes)
    labels = labels[labels.max(axis=1) < (problem.max_clusters or 9)]
    values = [exact_value(B, z) for z in labels]
    for k in np.argsort(values)[-6:]:
        bracket = check(problem, labels[k], solution.dual)
        assert Fraction(bracket.lower) <= values[k] <= best <= Fraction(bracket.upper)
        assert bracket.gap > 0 or values[k] == best
    assert Fraction(check(problem).upper) >= best


@pytest.mark.parametrize("seed", range(40))
def test_pendant_nodes_parts_and_steps_lose_no_optimum(seed):
    problem = small_problem(seed)
    B, labels = exact_B(problem), all_partitions(problem.graph.n_nodes)
    values = np.array([exact_value(B, z) for z in labels])
    anchored = (labels[:, reduced(problem).anchors] == labels).all(axis=1)
    assert values[anchored].max() == values.max()
    assert (np.diff(np.unique(values)) >= Fraction(ExactScores(problem).least_step)).all()


def test_the_step_and_the_anchors_of_the_karate_club():
    problem = gc.BestPartitionProblem(named.karate())
    assert ExactScores(problem).least_step == pytest.approx(2 / 156)
    assert np.flatnonzero(reduced(problem).anchors != np.arange(34)).tolist() == [11]
    assert (
        reduced(gc.BestPartitionProblem(named.karate(), resolution=1.01)).anchors == range(34)
    ).all()


def test_labels_that_span_components_or_strand_a_pendant_node_are_not_optimal():
    problem = gc.BestPartitionProblem(nx.disjoint_union(nx.complete_graph(3), nx.star_graph(2)))
    forest = Forest(problem, np.arange(6))
    gaps = [
        forest.bracket(Clusters(np.array(labels))).gap
        for labels in ([0, 0, 0, 1, 1, 1], [0] * 6, [0, 0, 0, 1, 1, 2])
    ]
    assert [gap > 0 for gap in gaps] == [False, True, True]


def test_evidence_for_another_graph_proves_nothing_false():
    solution = gc.solve(gc.BestPartitionProblem(named.cycle(9)), tol=1e-300)
    other = gc.BestPartitionProblem(named.cycle(9), resolution=0.25)
    bracket = gc.check(other, solution)
    assert bracket.gap > 0
    assert Fraction(bracket.upper) >= exact_optimum(other)


def test_bad_candidates_and_evidence_are_refused():
    problem = gc.BestPartitionProblem(named.cycle(5), max_clusters=2)
    dual = gc.solve(problem).dual
    for candidate, evidence, cause in [
        (np.arange(5), None, "more than 2 clusters"),
        (np.full((5, 5), 0.4) + 0.6 * np.eye(5), None, "partition|clusters"),
        (None, np.zeros((5, 5)), "dual"),
        (None, replace(dual, trees=[]), "one tree for each part"),
    ]:
        with pytest.raises(gc.InputError, match=cause):
            check(problem, candidate, evidence)
    with pytest.raises(gc.InputError, match="max_clusters"):
        gc.BestPartitionProblem(named.cycle(5), max_clusters=0)


def test_a_large_component_is_refused_at_once():
    with pytest.raises(gc.TooLargeError, match="5,000 nodes"):
        gc.solve(gc.BestPartitionProblem(named.cycle(6000)), "branch-and-cut")
