"""Groups, parts, twins and steps on every kind of objective, against brute force in fractions."""

from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from best_partitions import allowed_partitions, exact_value, general_case, problem_of
from objectives import exact_matrix
from partitions import all_partitions

import graphcert as gc
from graphcert.certificates.cuts.checker import Forest, check
from graphcert.certificates.cuts.exact import ExactScores
from graphcert.certificates.cuts.reductions import reduced
from graphcert.certificates.cuts.subproblem import NO_DUAL, Decision, Subproblem, components
from graphcert.certificates.cuts.twins import twins_of
from graphcert.problems.points import Clusters


def signed(*edges, graph=nx.Graph, **options):
    network = graph()
    network.add_nodes_from(range(1 + max(max(edge[:2]) for edge in edges)))
    network.add_weighted_edges_from(edges)
    return gc.BestPartitionProblem(network, "correlation", **options)


@pytest.mark.parametrize("seed", range(60))
def test_no_reduction_loses_the_optimum(seed):
    case, K = general_case(seed, most_nodes=6), [None, None, None, None, 3][seed % 5]
    problem, B, labels = problem_of(case, K), exact_matrix(case), allowed_partitions(case, K)
    values = np.array([exact_value(B, z) for z in labels])
    anchors, parts, twins = reduced(problem)
    together = labels[:, :, None] == labels[:, None, :]
    kept = (labels[:, anchors] == labels).all(axis=1)
    kept &= ~(together & (parts[:, None] != parts)).any(axis=(1, 2))
    assert values[kept].max() == values.max()
    for node, twin in enumerate(twins):
        swap = np.arange(len(B))
        swap[[node, twin]] = twin, node
        assert [exact_value(B, z[swap]) for z in labels[::5]] == values[::5].tolist()
    exact = ExactScores(problem)
    assert (np.diff(np.unique(values)) >= Fraction(exact.least_step)).all()
    assert exact.gain(np.arange(len(B)), labels[0], labels[-1]) == values[-1] - values[0]


def test_a_pendant_tree_goes_only_at_a_low_resolution():
    graph = nx.cycle_graph(5)
    nx.add_path(graph, [0, 5, 6, 7])
    sizes = [reduced(gc.BestPartitionProblem(graph, resolution=r)).part_sizes for r in (0.1, 1, 2)]
    assert np.ravel(sizes).tolist() == [5, 7, 8]


def test_a_negative_edge_or_a_constraint_keeps_a_node_from_its_neighbour():
    ring = [(0, 1, 3), (1, 2, 3), (2, 3, 3), (3, 0, 3), (0, 4, 2)]
    assert reduced(signed(*ring, (1, 4, -1))).anchors[4] == 0
    assert reduced(signed(*ring, (1, 4, -2))).anchors[4] == 4
    assert reduced(signed(*ring, cannot_link=[(2, 4)])).anchors[4] == 4


def test_parts_end_at_pairs_that_do_not_gain_unless_they_must_link():
    edges = (0, 1, 3), (1, 2, 1), (2, 3, 3), (3, 4, -1)
    assert reduced(signed(*edges)).parts.tolist() == [0, 0, 0, 0, 4]
    assert reduced(signed(*edges, resolution=2)).parts.tolist() == [0, 0, 2, 2, 4]
    assert reduced(signed(*edges, resolution=2, must_link=[(0, 4)])).parts.tolist()[4] == 0


def test_labels_may_span_parts_only_where_that_costs_nothing():
    def closes(*edges, **options):
        forest = Forest(signed((0, 1, 3), (2, 3, 3), *edges, **options), np.arange(4))
        return forest.bracket(Clusters(np.zeros(4, int))).gap == 0

    assert (closes(), closes((1, 2, -1e-30)), closes(resolution=1e-30)) == (True, False, False)


def test_twins_agree_in_their_arcs_both_ways_and_are_free_of_constraints():
    star = [(0, leaf, 1) for leaf in range(1, 5)]
    assert twins_of(signed(*star)).tolist() == [0, 1, 1, 1, 1]
    assert twins_of(signed(*star, (3, 4, -2))).tolist() == [0, 1, 1, 3, 3]
    assert twins_of(signed(*star, cannot_link=[(1, 2)])).tolist() == [0, 1, 2, 3, 3]
    assert twins_of(signed(*star, must_link=[(0, 1)])).tolist() == [0, 1, 2, 2, 2]
    # A = (G + Gᵀ)/2 is the same at all four leaves.
    arcs = (0, 1, 1), (0, 2, 1), (3, 0, 1), (0, 4, 1)
    assert twins_of(signed(*arcs, graph=nx.DiGraph)).tolist() == [0, 1, 1, 3, 1]
    looped = gc.BestPartitionProblem(nx.Graph([(0, 1), (0, 2), (0, 3), (3, 3)]))
    assert twins_of(looped).tolist() == [0, 1, 1, 3]


def test_parting_a_pair_parts_the_twins_that_are_still_alike():
    root = Subproblem.root(np.zeros((5, 5)), kinds=np.array([-1, 7, 7, 7, -1]))
    assert root.after(Decision(0, 2, False)).apart[0].tolist() == [0, 1, 1, 1, 0]
    assert root.after(Decision(1, 2, False)).apart.sum() == 6
    joined = root.after(Decision(1, 4, True))
    assert joined.after(Decision(0, 2, False)).apart[0].tolist() == [0, 0, 1, 1]
    unlike = Subproblem.root(root.B, apart=np.array([[3, 4]]), kinds=root.kinds)
    assert unlike.after(Decision(0, 2, False)).apart[0].tolist() == [0, 1, 1, 0, 0]


def test_the_margin_leaves_out_only_the_pairs_that_are_not_scored():
    B = np.array([[0, 0.5, 0], [0.5, 0, -2], [0, -2, 0]])
    leaf = Subproblem.root(B, scored=B != 0).check(NO_DUAL)
    assert (leaf.margin, leaf.favourite.tolist()) == (1, [0, 0, 2])
    assert Subproblem.root(B).check(NO_DUAL).favourite is None


def test_labels_that_break_a_constraint_are_refused():
    problem = signed((0, 1, 1), (1, 2, 1), must_link=[(0, 1)], cannot_link=[(1, 2)])
    for labels in ([0, 0, 0], [0, 1, 2]):
        with pytest.raises(gc.InputError, match="must-link"):
            check(problem, labels)
    triangle = signed((0, 1, 1), (1, 2, 1), cannot_link=[(0, 1), (1, 2), (0, 2)], max_clusters=2)
    with pytest.raises(gc.InputError, match="apart in 2 clusters"):
        gc.solve(triangle)


def test_evidence_under_constraints_proves_nothing_false_without_them():
    edges = (0, 1, 2), (1, 2, 2), (2, 3, 2), (3, 0, 2), (0, 2, -1)
    solution = gc.solve(signed(*edges, cannot_link=[(0, 2)]), tol=1e-300)
    free = signed(*edges)
    best = max(free.objective(z) for z in all_partitions(4))
    assert solution.upper < best
    forged = replace(solution.dual, twins=np.zeros(4, int), parts=np.arange(4))
    assert check(free, solution.primal, forged).upper >= best


def test_half_a_part_cannot_be_left_out():
    with pytest.raises(gc.InputError, match="whole parts"):
        Forest(signed((0, 1, 1), (1, 2, 1)), np.arange(3), np.array([True, False, False]))


@pytest.mark.parametrize("seed", range(5))
def test_components_are_named_by_their_first_nodes(seed):
    network = nx.gnm_random_graph(40, 30, seed=seed)
    ends = np.random.default_rng(seed).permutation(list(network.edges))
    first = [min(nx.node_connected_component(network, node)) for node in network]
    assert components(40, *ends.T).tolist() == first
