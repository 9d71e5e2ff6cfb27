"""What a part takes from its problem, and how the parts' bounds are put together."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from best_partitions import exact_value
from objectives import Case, exact_matrix
from partitions import all_partitions

import graphcert as gc
from graphcert.certificates.cuts import parts, reductions, twins
from graphcert.certificates.cuts.checker import Forest, check
from graphcert.certificates.cuts.exact import ExactScores
from graphcert.certificates.cuts.inequalities import NO_CUTS, Cuts
from graphcert.certificates.cuts.reductions import reduced
from graphcert.certificates.cuts.subproblem import NO_DUAL, CutDual, Decision, Leaf, Subproblem
from graphcert.problems import named
from graphcert.problems.points import Clusters

EPS = 2.0**-52
RING = [(0, 1, 1), (1, 2, 1), (2, 3, 1), (3, 0, 1)]


def network(edges, kind=nx.Graph):
    graph = kind()
    graph.add_nodes_from(range(1 + max(max(edge[:2]) for edge in edges)))
    graph.add_weighted_edges_from(edges)
    return graph


def forest_of(edges, model="correlation", resolution=None, kind=nx.Graph, **options):
    problem = gc.BestPartitionProblem(network(edges, kind), model, resolution, **options)
    return Forest(problem, np.arange(problem.graph.n_nodes))


def shifted(edges, by):
    return [(i + by, j + by, weight) for i, j, weight in edges]


def test_a_part_leaves_out_the_edges_and_constraints_that_lead_to_others():
    forest = forest_of([*RING, *shifted(RING, 4), (0, 4, -5)], cannot_link=[(1, 5), (4, 6)])
    first, second = (part.root for part in forest.parts)
    assert np.array_equal(first.B, nx.to_numpy_array(network(RING)))
    assert np.array_equal(first.B, second.B)
    assert (first.apart.sum(), np.argwhere(second.apart).tolist()) == (0, [[0, 2], [2, 0]])


def test_a_pair_is_scored_if_it_has_an_arc_or_a_penalty_either_way():
    arcs = [(i, j, 2.0**-8) for i in (0, 1, 2) for j in (3, 4, 5) if j != i + 3]
    root = forest_of(arcs, "modularity", kind=nx.DiGraph).parts[0].root
    assert np.array_equal(root.scored, np.not_equal.outer(*[np.arange(6) < 3] * 2))
    assert forest_of(RING).parts[0].root.scored.sum() == 8


def test_only_single_nodes_are_twins():
    root = (
        forest_of([(i, j, 1) for i in (0, 1) for j in range(2, 7)], must_link=[(5, 6)])
        .parts[0]
        .root
    )
    assert root.kinds.tolist() == [0, 0, 2, 2, 2, -1]
    assert root.after(Decision(2, 3, joined=True)).kinds.tolist() == [0, 0, -1, 2, -1]
    assert root.orbit(0).tolist() == [0, 1]


def test_twins_are_compared_even_if_all_hashes_collide(monkeypatch):
    monkeypatch.setattr(twins, "_hash_rows", lambda *arrays: arrays[-1].fill(0))
    monkeypatch.setattr(twins, "_propose_neighbours", lambda *_: None)

    def twins_of_0(edges, kind=nx.Graph, **known):
        problem = gc.BestPartitionProblem(network(edges, kind), "correlation", **known)
        return np.flatnonzero(twins.twins_of(problem) == 0).tolist()

    # Nodes 1 to 4 have another weight, one edge less, one more, and another neighbour.
    edges = [(0, 6, 1), (0, 7, 1), (1, 6, 1), (1, 7, 2), (2, 6, 1), (3, 6, 1), (3, 7, 1), (3, 8, 1)]
    edges += [(4, 6, 1), (4, 8, 1), (5, 6, 1), (5, 7, 1)]
    assert twins_of_0(edges) == twins_of_0([*edges, (0, 5, 3)]) == [0, 5]
    assert twins_of_0(edges, cannot_link=[(5, 8)]) == twins_of_0(edges, must_link=[(0, 8)]) == [0]
    assert twins_of_0([(0, 2, 1), (1, 2, 1), (3, 0, 1)], nx.DiGraph) == [0]


def test_negative_edges_add_to_the_allowance_although_they_cancel_in_a_group():
    edges = [*RING, (0, 4, 2.0**20), (2, 4, -(2.0**20))]
    root = forest_of(edges, must_link=[(0, 2)], max_clusters=4).parts[0].root
    assert root.error > 5 * EPS * 2**22


def test_each_leaf_is_closed_by_its_own_favourite():
    part, labels = forest_of(RING).parts[0], np.array([0, 0, 2, 2])
    favourites = np.arange(4), np.zeros(4, int), None
    assert [part.closes(Leaf(NO_DUAL, 9, 9, z, 0), labels, 4) for z in favourites] == [1, 0, 0]


def test_labels_are_optimal_only_if_they_close_every_part():
    forest = forest_of([*RING, *shifted(RING, 4)])
    for labels, optimal in [([0] * 4 + [1] * 4, True), ([0, 0, 2, 2] + [1] * 4, False)]:
        assert (forest.bracket(Clusters(np.array(labels))).gap == 0) == optimal
    half = Forest(forest.problem, np.arange(8), np.arange(8) < 4)
    assert half.bound(Clusters(np.arange(8) // 4))[1].optimum is None


def test_a_cluster_across_parts_is_not_hidden_by_other_clusters():
    # Four lone nodes are parts, and joining the second and the fourth costs a little.
    forest = forest_of([(1, 3, -1e-30)])
    for labels in all_partitions(4):
        assert (forest.bracket(Clusters(labels)).gap == 0) == (labels[1] != labels[3])


def test_the_ends_stand_off_by_the_rounding_of_each_term():
    clique = [(0, 1, 4), (1, 2, 5), (2, 3, 4), (3, 0, 6), (0, 2, 3), (1, 3, 2)]
    forest = forest_of([*clique, (4, 5, 1)], "planted", 2.0**-4)
    problem, (part,), best = forest.problem, forest.parts, Clusters(np.arange(6) // 4)
    value = 50 - 20 / 16
    # The part's value is rounded down by a quarter of its error, and then up by a half.
    assert forest.bound(best)[0] - value == pytest.approx(
        problem.rounding + part.root.error / 4, rel=0.02, abs=0
    )
    assert value - check(problem, best).lower > 0.9 * problem.rounding
    assert forest.bracket(Clusters(np.arange(6))).upper > value


@pytest.mark.parametrize(
    ("edges", "kind", "model", "resolution"),
    [
        ([(0, 1, 1), (1, 2, 1)], nx.DiGraph, "correlation", 0.0),
        ([(0, 1, 1), (1, 2, 1), (2, 0, 1), (0, 3, 1)], nx.DiGraph, "modularity", 1.0),
        ([(0, 1, 3), (0, 2, 1), (3, 2, 1), (2, 2, 1)], nx.DiGraph, "modularity", 0.7),
        ([(0, 1, 1), (1, 0, 1), (1, 2, 1), (2, 1, 1)], nx.DiGraph, "planted", 0.3),
    ],
)
def test_no_two_partitions_are_nearer_than_the_step(edges, kind, model, resolution):
    graph = network(edges, kind)
    B = exact_matrix(Case(graph, {"model": model, "resolution": resolution}, {}))
    values = np.unique([exact_value(B, z) for z in all_partitions(len(B))])
    step = ExactScores(gc.BestPartitionProblem(graph, model, resolution)).least_step
    assert 0 < Fraction(step) < np.diff(values).min()


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("resolution", [0.7, 0.31, 2**0.5])
def test_the_step_is_the_least_difference_that_its_formula_allows(kind, resolution):
    problem = gc.BestPartitionProblem(network([*RING, (0, 2, 1)], kind), resolution=resolution)
    unit, total = (2, 10) if kind is nx.Graph else (1, 5)
    # The penalties of a directed graph's partitions differ by up to twice total², to be safe.
    terms = np.arange(1, 2 * total**2 // unit + 1) * Fraction(resolution) / total
    least = unit * min(distance for term in terms if (distance := abs(term - round(term))))
    assert least * (1 - 1e-12) < Fraction(ExactScores(problem).least_step) < least


@pytest.mark.parametrize("doubt", [0, 2 * EPS, 8 * EPS])
def test_no_reduction_rests_on_a_difference_within_rounding(doubt):
    def reduction(graph, t, model="planted"):
        return reduced(gc.BestPartitionProblem(graph, model, t))

    # B is next to 0 on every edge, so twins are not joined and parts are not split.
    assert reduction(named.complete(4), 1 - doubt).anchors.tolist() == [0, 1, 2, 3]
    assert reduction(named.cycle(5), 1 + doubt).parts.tolist() == [0] * 5
    # The edge of a pendant node is next to its whole penalty, 31 t.
    lollipop = network([(0, 1, 31), *((i, i % 31 + 1, 64) for i in range(1, 32))])
    assert reduction(lollipop, 1 - 4 * doubt).anchors[0] == 0
    # One link is next to the sum of a node's 32 others.
    wheel = [(0, i, 1) for i in range(2, 34)] + [(i, i % 33 + 1, 64) for i in range(1, 34)]
    assert (
        reduction(network([(0, 1, 32 * (1 + 4 * doubt)), *wheel]), 0, "correlation").anchors[0] == 0
    )


def test_twins_that_clearly_gain_are_joined_and_a_chain_of_moves_ends_at_one_anchor(monkeypatch):
    assert not reduced(gc.BestPartitionProblem(named.complete(4), "planted", 0.9)).anchors.any()
    monkeypatch.setattr(reductions, "MOST_ROUNDS", 1)
    chain = network([(i, i + 1, 4.0**i) for i in range(9)])
    assert len(set(reduced(gc.BestPartitionProblem(chain, "correlation")).anchors)) == 1


def test_a_subproblem_allows_only_partitions_that_keep_its_pairs_apart():
    root = Subproblem.root(np.zeros((3, 3)), apart=np.array([[0, 1]]))
    assert [root.allows(np.array(z)) for z in ([0, 0, 1], [0, 1, 1])] == [False, True]


def test_a_leaf_stays_within_the_range_of_the_verifier():
    root = Subproblem.root(np.zeros((2, 2)))
    assert root.check(NO_DUAL).upper > 2.0**-250
    assert root.check(CutDual(NO_CUTS, np.empty(0), np.zeros((2, 2)))).dual.Z[0, 0] < -(2.0**-250)
    assert not root.check(CutDual(Cuts.from_vectors([[1, 0]]), np.full(1, 1e50), None)).dual.cuts


def test_many_cuts_on_distinct_nodes_widen_the_allowance():
    # Σ u h is one sum over all 2,048 cuts, although no node is in more than 64 of them.
    cuts, u = Cuts.from_vectors(np.tile(np.eye(32, dtype=int), (64, 1))), np.full(2048, 2.0**20)
    assert (
        Subproblem.root(np.zeros((32, 32))).check(CutDual(cuts, u, None)).upper > 1024 * EPS * 2**31
    )


def test_a_part_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(parts, "MAX_PART_NODES", 4)
    assert forest_of([*RING, (4, 5, 1)]).parts
    with pytest.raises(gc.TooLargeError, match="limited to 4 nodes"):
        forest_of([*RING, *((4 + i, 4 + (i + 1) % 5, 1) for i in range(5))])
