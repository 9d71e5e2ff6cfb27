"""When the checker calls labels optimal: it must agree with the verifier, and with brute force."""

from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from best_partitions import exact_B, exact_optimum, exact_value, forced_branching, verdict_on
from partitions import all_partitions

import graphcert as gc
from graphcert.certificates.cuts.checker import Forest, check
from graphcert.certificates.cuts.exact import ExactScores
from graphcert.certificates.cuts.inequalities import NO_CUTS, Cuts
from graphcert.certificates.cuts.reductions import reduced
from graphcert.certificates.cuts.subproblem import NO_DUAL, CutDual, Decision, Leaf, Subproblem
from graphcert.certificates.cuts.tree import ProofTree
from graphcert.problems import named
from graphcert.problems.points import Clusters

EPS = Fraction(2) ** -52
# Two rings, a star, a pair and a lone node: two parts, and three that are settled.
MIXED = nx.disjoint_union_all(
    [nx.cycle_graph(5), nx.cycle_graph(4), nx.star_graph(2), nx.path_graph(2), nx.empty_graph(1)]
)
RING = gc.Graph.from_edges(6, range(6), np.roll(range(6), 1), [0.1] * 3 + [0.3] * 3)


def only_part(problem):
    return Forest(problem, np.arange(problem.graph.n_nodes)).parts[0]


@pytest.mark.parametrize(
    "problem",
    [
        gc.BestPartitionProblem(MIXED),
        gc.BestPartitionProblem(MIXED, max_clusters=2),
        gc.BestPartitionProblem(RING, resolution=1.1),
        gc.BestPartitionProblem(named.cycle(6), "planted", 0.3),
    ],
    ids=repr,
)
def test_stored_evidence_proves_the_same_again_in_any_order_of_the_nodes(problem):
    solution = gc.solve(problem, tol=1e-300)
    again = check(problem, solution.primal, solution.dual)
    assert (again.gap, verdict_on(again).optimal) == (0, True)
    assert again.upper == pytest.approx(again.lower, abs=1e-11)
    n = problem.graph.n_nodes
    assert not again.proves_optimal(Clusters(np.arange(n)))
    rows = np.random.default_rng(0).permutation(n)
    moved, dual = problem.reordered(rows), solution.dual.reordered(rows)
    assert dual.proves_optimal(solution.primal.reordered(rows))
    assert check(moved, solution.primal.reordered(rows), dual).gap == 0
    # Poor labels leave the bound where it was.
    assert (
        solution.lower
        <= check(problem, np.zeros(n, int), solution.dual).upper
        < solution.upper + 0.1
    )


def test_a_limit_on_the_clusters_ties_the_components_together():
    problem = gc.BestPartitionProblem([(0, 1), (2, 3), (4, 5)], max_clusters=2)
    assert gc.solve(problem, tol=1e-300).upper == pytest.approx(float(exact_optimum(problem, 2)))


def test_labels_that_cut_a_group_get_the_largest_bound_of_any_leaf():
    graph = gc.as_graph([(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (0, 5)])
    problem = gc.BestPartitionProblem(graph)
    with forced_branching():
        solution = gc.solve(problem, tol=1e-300)
    bracket = check(problem, np.arange(6), solution.dual)
    assert solution.dual.n_leaves > 1
    assert bracket.gap > 0
    assert Fraction(bracket.upper) >= exact_optimum(problem)


def test_granularity_closes_a_gap_below_one_step_and_no_other():
    part, labels = only_part(gc.BestPartitionProblem(named.cycle(4))), np.array([0, 0, 2, 2])
    assert part.step == pytest.approx(2 / 8)
    closes = [part.closes(Leaf(NO_DUAL, 1 + gap, 0, None, 0), labels, 1) for gap in (0.24, 0.25)]
    assert closes == [True, False]


@pytest.mark.parametrize("model", ["modularity", "planted"])
def test_a_margin_closes_a_leaf_exactly_if_its_favourite_is_no_better(model):
    problem = gc.BestPartitionProblem(RING, model, 0.09 if model == "planted" else 1.1)
    part, B = only_part(problem), exact_B(problem)
    sample = all_partitions(6)[::7]
    for labels, favourite in zip(sample, [*sample[1:], sample[-1]], strict=True):
        no_better = exact_value(B, favourite) <= exact_value(B, labels)
        assert part.closes(Leaf(NO_DUAL, 9, 2, favourite, 0), labels, 8) == no_better
        assert not part.closes(Leaf(NO_DUAL, 9, 0.9, favourite, 0), labels, 8)
    halves = np.array([0, 0, 0, 3, 3, 3])
    assert part.closes(Leaf(NO_DUAL, 9, 2, 3 - halves, 0), halves, 8)


def test_the_margin_is_twice_the_least_entry_off_the_diagonal():
    leaf = Subproblem.root(np.array([[0, 0.5, -3], [0.5, 0, -2], [-3, -2, 0]])).check(NO_DUAL)
    assert (leaf.margin, leaf.favourite.tolist()) == (1, [0, 0, 2])


def test_the_step_follows_the_unit_of_the_weights_and_vanishes_without_one(monkeypatch):
    problem = gc.BestPartitionProblem(named.cycle(5).adjacency * 8)
    assert ExactScores(problem).least_step == pytest.approx(8 * 2 / 10)
    monkeypatch.setattr("graphcert.certificates.cuts.exact.MOST_DISTINCT_WEIGHTS", 0)
    assert ExactScores(problem).least_step == 0


def test_a_pendant_node_joins_only_if_rounding_cannot_hide_a_loss():
    def joins(density):
        return reduced(gc.BestPartitionProblem(named.path(3), "planted", density)).anchors[0] == 1

    assert (joins(0.5 - 1e-13), joins(0.5 - 1e-15), joins(0.5)) == (True, False, False)
    assert reduced(gc.BestPartitionProblem(MIXED)).part_sizes.tolist() == [5, 4, 1, 1, 1]


def test_ends_stand_off_by_the_rounding_of_b():
    # Σ(A + ρwwᵀ) = 16, and each entry of B comes from sums of four terms.
    part = only_part(gc.BestPartitionProblem(named.cycle(4)))
    assert Fraction(part.root.error) >= 16 * 8 * EPS * (16 + 8)
    assert -Fraction(part.value(np.zeros(4, int))) >= 4 * EPS * 16


def test_many_cuts_on_one_node_widen_the_allowance():
    cuts, u = Cuts.from_vectors([[1, 0]] * 1024), np.full(1024, 2.0**20)
    leaf = Subproblem.root(np.zeros((2, 2))).check(CutDual(cuts, u, None))
    assert Fraction(leaf.upper) >= 4 * 1024 * EPS * 2**30


def test_a_singular_z_is_left_with_room_for_the_verifier():
    n, problem = 40, Subproblem.root(np.zeros((40, 40)))
    Z = problem.check(CutDual(NO_CUTS, np.empty(0), -np.ones((n, n)))).dual.Z
    assert -1 - Fraction(Z[0, 0]) >= 2 * (n + 4) * EPS * n
    single = problem.check(CutDual(NO_CUTS, np.empty(0), -np.ones((n, n), "f4"))).dual.Z
    assert single.dtype == np.float32
    lone = np.diag([-1e300, *[0.0] * (n - 1)])
    assert problem.check(CutDual(NO_CUTS, np.empty(0), lone)).dual.Z is None


def test_a_tree_counts_its_memory_and_finds_each_subproblem():
    tree = ProofTree(Subproblem.root(np.array([[0, 1, 1], [1, 0, -2], [1, -2, 0.0]])))
    dual = CutDual(Cuts.from_vectors([[-1, 1, 1]]), np.ones(1), np.zeros((3, 3)))
    tree.tighten((), dual)
    assert tree.nbytes == 72 + 14 + 8
    joined, apart = tree.branch((), 0, 1)
    assert tree.nbytes == 94 + 32 + 14 + 8
    sizes = [len(tree.subproblem(path)) for path in (joined, apart, joined, ())]
    assert (sizes, tree.subproblem(apart).apart.sum()) == ([2, 3, 2, 3], 2)
    assert not tree.subproblem(apart).after(Decision(0, 1, joined=True)).apart.any()
    tree._leaves[apart] = tree.leaves[apart]._replace(upper=7)
    assert tree.upper == 7


def test_groups_of_the_wrong_length_are_refused():
    problem = gc.BestPartitionProblem(named.cycle(5))
    with pytest.raises(gc.InputError, match="dual"):
        check(problem, None, replace(gc.solve(problem).dual, groups=np.arange(4)))
