"""The bound of a leaf holds for any dual point, however wrong, and for any symmetric B."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from partitions import all_partitions

import graphcert as gc
from graphcert.certificates.cuts.inequalities import NO_CUTS, Cuts
from graphcert.certificates.cuts.subproblem import (
    NO_DUAL,
    CutDual,
    Decision,
    Subproblem,
    first_members,
)
from graphcert.certificates.cuts.tree import ProofTree
from graphcert.formulations.cuts import cut_model

# Two nodes that gain by joining node 0, and lose more by joining each other.
PATH = np.array([[0, 1, 1], [1, 0, -2], [1, -2, 0.0]])
TRIANGLE = Cuts.from_vectors([[-1, 1, 1]])


def random_case(seed):
    rng = np.random.default_rng(seed)
    B = np.triu(rng.standard_normal((6, 6)))
    problem, path = Subproblem.root(B + B.T, [None, 2, 3][seed % 3]), []
    for _ in range(seed % 4):
        i, j = sorted(rng.choice(len(problem), 2, replace=False).tolist())
        if not problem.apart[i, j]:
            path.append((problem.groups, Decision(i, j, bool(rng.integers(2)))))
            problem = problem.after(path[-1][1])
    labels = all_partitions(6)
    labels = labels[labels.max(axis=1) < (problem.max_clusters or 6)]
    for groups, (i, j, joined) in path:
        together = labels[:, np.argmax(groups == i)] == labels[:, np.argmax(groups == j)]
        labels = labels[together == joined]
    values = ((labels[:, :, None] == labels[:, None, :]) * (B + B.T)).sum(axis=(1, 2))
    return rng, problem, labels, values


@pytest.mark.parametrize("seed", range(24))
def test_bound_and_margin_hold_against_brute_force(seed):
    rng, problem, labels, values = random_case(seed)
    n = len(problem)
    b = rng.integers(-1, 2, (12, n))
    model = cut_model(problem.B, b, problem.max_clusters)
    model.problem.solve("CLARABEL")
    best = model.dual_point()
    assert problem.check(best).upper <= model.problem.value + 1e-5
    for noise in (0, 1e-3, 1):
        u = best.multipliers + noise * rng.standard_normal(12)
        Z = best.Z + noise * rng.standard_normal((n, n))
        for dual in (CutDual(best.cuts, u, Z), CutDual(best.cuts, u, Z.astype("f4")), NO_DUAL):
            leaf = problem.check(dual)
            assert (values <= leaf.upper).all()
            for z in labels[values > leaf.upper - leaf.margin]:
                assert np.array_equal(first_members(z), leaf.favourite)


def test_the_triangle_inequality_closes_a_path():
    problem = Subproblem.root(PATH)
    assert problem.check(NO_DUAL).upper == pytest.approx(4)
    leaf = problem.check(CutDual(TRIANGLE, np.ones(1), None))
    assert 2 < leaf.upper < 2 + 1e-12


def test_a_negative_multiplier_or_a_rising_z_proves_nothing_more():
    problem = Subproblem.root(PATH)
    slack = Cuts.from_vectors([[1, 1, 1]])
    assert problem.check(CutDual(slack, -np.ones(1), None)).upper == pytest.approx(4)
    leaf = problem.check(CutDual(NO_CUTS, np.empty(0), PATH))
    assert leaf.upper > 2
    assert np.linalg.eigvalsh(leaf.dual.Z)[-1] < 0


@pytest.mark.parametrize("huge", [1e30, 1e300])
def test_huge_dual_points_cannot_cancel_into_a_false_bound(huge):
    problem = Subproblem.root(PATH)
    b = np.array([-1.0, 1, 1])
    assert problem.check(CutDual(TRIANGLE, np.full(1, huge), None)).upper > 2
    assert problem.check(CutDual(NO_CUTS, np.empty(0), -huge * np.outer(b, b))).upper > 2


def test_the_bound_allows_for_rounding_in_each_term():
    # On dyadic data the sums are exact, so all that lies above 2 is allowance.
    problem, eps = Subproblem.root(PATH), Fraction(2) ** -52
    assert Fraction(problem.check(NO_DUAL).upper) - 4 >= 2 * 3 * eps * 8
    pair = Cuts.from_vectors([[0, 0, 1]])
    assert (
        Fraction(problem.check(CutDual(pair, np.full(1, 2.0**30), None)).upper) - 4 >= eps * 2**33
    )
    Z = -(2.0**30) * np.eye(3)
    leaf = problem.check(CutDual(NO_CUTS, np.empty(0), Z))
    assert (
        Fraction(leaf.upper) - 4 + sum(map(Fraction, leaf.dual.Z.diagonal())) >= 6 * eps * 3 * 2**30
    )


@pytest.mark.parametrize(
    ("dual", "cause"),
    [
        (CutDual(TRIANGLE, np.ones(2), None), "one multiplier"),
        (CutDual(replace(TRIANGLE, coefficients=np.ones(3)), np.ones(1), None), "16-bit"),
        (CutDual(Cuts.from_vectors([[1, 0, 0, 1]]), np.ones(1), None), "from 0 to 2"),
        (CutDual(replace(TRIANGLE, nodes=-TRIANGLE.nodes), np.ones(1), None), "from 0 to 2"),
        (CutDual(replace(TRIANGLE, sizes=np.int16([4])), np.ones(1), None), "must count"),
        (CutDual(replace(TRIANGLE, sizes=np.int16([4, -1])), np.ones(2), None), "must count"),
        (CutDual(TRIANGLE, np.ones(1), np.full((3, 3), np.nan)), "NaN"),
    ],
)
def test_a_malformed_dual_point_is_refused(dual, cause):
    with pytest.raises(gc.InputError, match=cause):
        Subproblem.root(PATH).check(dual)


def test_a_tree_keeps_both_cases_and_only_better_bounds():
    tree = ProofTree(Subproblem.root(PATH))
    joined, apart = tree.branch((), 0, 1)
    assert [leaf.upper for leaf in tree.leaves.values()] == pytest.approx([2, 2])
    assert tree.tighten(apart, CutDual(TRIANGLE, np.full(1, 9.0), None)).upper > 3
    assert tree.upper == pytest.approx(2)
    # A case that the evidence leaves out is still there, with its parent's bound.
    assert set(ProofTree.from_duals(tree.root, {joined: NO_DUAL}).leaves) == {joined, apart}


def test_leaves_that_do_not_form_a_tree_are_refused():
    root = Subproblem.root(PATH)
    crossing = {(Decision(0, 1, True),): NO_DUAL, (Decision(0, 2, False),): NO_DUAL}
    with pytest.raises(gc.InputError, match="one pair at a time"):
        ProofTree.from_duals(root, crossing)
    for i, j in [(1, 1), (2, 1), (-1, 1), (0, 3)]:
        with pytest.raises(gc.InputError, match="i < j"):
            ProofTree(root).branch((), i, j)
