"""Forged trees for signed, directed and constrained problems. Whatever passes must be true."""

from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from best_partitions import (
    allowed_partitions,
    best_among,
    exact_value,
    forced_branching,
    general_case,
    problem_of,
)
from objectives import exact_matrix
from proofs.proof_tools import NO_CLAIM, changed, failure

import graphcert as gc
from graphcert.proofs.verify import cuts
from graphcert.proofs.verify.arithmetic import Rejected
from graphcert.proofs.verify.reductions import checked_twins
from graphcert.proofs.verify.verifier import judged
from graphcert.proofs.write.saving import proof_of

NO_LEAVES = dict.fromkeys(["cut_sizes", "cut_nodes", "cut_coefficients"], np.empty(0, int))
NO_LEAVES |= dict.fromkeys(["multipliers", "Z", "Z32"], np.empty(0))
# The centre gains by each leaf, and any two leaves lose more.
STAR = [(0, 1, 1), (0, 2, 1), (0, 3, 1), (1, 2, -3), (1, 3, -3), (2, 3, -3)]


def by_hand(edges, labels, options=None, graph=nx.Graph, **arrays):
    """A proof with no reduction and one bare leaf, unless the arrays say otherwise."""
    network, n = graph(), len(labels)
    network.add_nodes_from(range(n))
    network.add_weighted_edges_from(edges)
    problem = gc.BestPartitionProblem(network, **{"model": "correlation"} | (options or {}))
    plain = {"groups": np.arange(n), "parts": np.zeros(n, int), "twins": None, "tree": [-1, 0]}
    proof = replace(proof_of(gc.solve(problem)), claim=NO_CLAIM)
    return changed(proof, **NO_LEAVES | plain | {"labels": labels} | arrays)


def test_parts_may_have_only_pairs_that_lose_between_them():
    edges, halves = [(0, 1, 3), (1, 2, 1), (2, 3, 3)], [0, 0, 1, 1]
    split = {"parts": halves, "tree": [-1, 0] * 2}
    assert judged(by_hand(edges, halves, {"resolution": 1}, **split)).optimal
    below = {"resolution": np.nextafter(1, 0).item()}
    assert "different parts gain" in failure(by_hand(edges, halves, below, **split))
    limited = {"resolution": 1, "max_clusters": 2}
    assert "limited" in failure(by_hand(edges, halves, limited, **split))
    assert "two parts" in failure(by_hand(edges, halves, groups=halves, parts=[0, 1, 1, 1]))


def test_a_node_follows_its_neighbour_only_if_its_other_edges_weigh_no_more():
    ring, joined = [(0, 1, 9), (1, 2, 9), (2, 0, 9), (0, 3, 2)], {"groups": [0, 1, 2, 0]}
    assert judged(by_hand([*ring, (1, 3, -2)], [0] * 4, **joined)).optimal
    assert "better apart" in failure(by_hand([*ring, (1, 3, -2 - 2.0**-50)], [0] * 4, **joined))
    parted = {"cannot_link": [(1, 3)]}
    assert "better apart" in failure(by_hand(ring, [0, 0, 0, 1], parted, **joined))


def test_a_node_that_is_torn_between_two_neighbours_may_follow_only_one():
    torn = [(0, 1, 1), (0, 2, 1), (1, 2, -9)]
    assert "better apart" in failure(by_hand(torn, [0] * 3, groups=[0] * 3, tree=[]))


def test_a_directed_pendant_node_pays_for_its_arcs_both_ways():
    # The node 3 only receives. Its price is γ v_3 Σw / 2T = γ/2, against A = 1/2.
    arcs, joined = [(0, 1, 1), (1, 2, 1), (2, 0, 1), (0, 3, 1)], {"groups": [0, 1, 2, 0]}

    def at(resolution):
        options = {"model": "modularity", "resolution": resolution}
        return by_hand(arcs, [0] * 4, options, nx.DiGraph, **joined)

    assert judged(at(1))
    assert "better apart" in failure(at(np.nextafter(1, 2).item()))


def test_twins_let_one_case_stand_for_several():
    cases, labels = [0, 1, -1, 0, -1, 0], [0, 0, 1, 2]
    assert judged(by_hand(STAR, labels, tree=cases, twins=[0, 1, 1, 1])).optimal
    assert not judged(by_hand(STAR, labels, tree=cases)).optimal


def test_false_twins_are_rejected():
    labels, twins = [0, 0, 1, 2], [0, 1, 1, 1]
    for edges in ([*STAR, (0, 3, 2)], STAR[:-1], STAR[1:], [*STAR, (2, 3, -2)]):
        assert "twins differ" in failure(by_hand(edges, labels, twins=twins))
    for known in ({"must_link": [(0, 1)]}, {"cannot_link": [(2, 3)]}):
        assert "constraint names" in failure(by_hand(STAR, labels, known, twins=twins))
    # A is alike at the leaves, but a loop or a direction makes their degrees differ.
    for edges, graph in (([*STAR[:3], (3, 3, 1)], nx.Graph), ([*STAR[:2], (3, 0, 1)], nx.DiGraph)):
        forged = by_hand(edges, labels, {"model": "modularity"}, graph, twins=twins)
        assert "twins differ" in failure(forged)


def test_only_twins_that_gain_by_it_may_be_joined():
    def joined(weight):
        edges = [(0, 1, 5), (0, 2, 5), (3, 1, 5), (3, 2, 5), (1, 2, weight)]
        return by_hand(edges, [0] * 4, twins=[0, 1, 1, 3], groups=[0, 1, 1, 2])

    assert judged(joined(1)).optimal
    assert "better apart" in failure(joined(-1))


def test_a_proof_under_constraints_fails_without_them():
    edges, labels = [(0, 1, 1), (1, 2, 1), (0, 2, -9)], [0, 1, 2]
    parted = by_hand(edges, labels, {"cannot_link": [(0, 1), (1, 2)]})
    assert judged(parted).optimal
    assert not judged(changed(parted, apart=[0, 1])).optimal
    assert "cannot link" in failure(changed(parted, labels=[0, 0, 1]))
    linked = by_hand(STAR, [0, 0, 0, 1], {"must_link": [(1, 2)]}, groups=[0, 1, 1, 2])
    assert judged(linked)
    assert "better apart" in failure(changed(linked, together=None))


def test_a_margin_passes_over_pairs_that_score_nothing_and_no_others():
    edges, labels = [(0, 1, 0.1), (1, 2, -0.3), (2, 3, 0.7)], [0, 0, 1, 1]
    assert judged(by_hand(edges, labels)).optimal
    assert not judged(by_hand([*edges[::2], (0, 3, 1e-30)], labels)).optimal


def forgeries(proof, allowed, rng):
    """Other reductions and trees for the same problem, and other labels that it allows."""
    n = proof.n
    for _ in range(30):
        name = rng.choice(["groups", "parts", "twins"])
        values = proof.arrays.get(name, np.arange(n)).copy()
        values[rng.integers(n)] = rng.choice(values) if rng.random() < 0.8 else rng.integers(n)
        forged = changed(proof, **{name: values}, labels=allowed[rng.integers(len(allowed))])
        yield forged
        i, j = sorted(rng.choice(3, 2, replace=False))
        for tree in ([], [-1, 0], [-1, 0] * 2, [i, j, -1, 0, -1, 0]):
            yield changed(forged, **NO_LEAVES, tree=np.array(tree, int))


@pytest.mark.parametrize("seed", range(18))
def test_no_forged_reduction_proves_anything_false(seed):
    case = general_case(seed, most_nodes=6)
    with forced_branching():
        proof = replace(proof_of(gc.solve(problem_of(case), tol=1e-300)), claim=NO_CLAIM)
    B, allowed = exact_matrix(case), allowed_partitions(case)
    best, passed = best_among(B, allowed), set()
    for forged in forgeries(proof, allowed, np.random.default_rng(seed)):
        try:
            verdict = judged(forged)
        except gc.InputError:
            continue
        passed.add(verdict.valid)
        if verdict:
            assert best <= Fraction(verdict.upper)
            assert exact_value(B, forged.arrays["labels"]) == best or not verdict.optimal
    assert True in passed


def cases_of(tree, twins=(0, 1, 1, 1), **arrays):
    proof = by_hand(STAR, [0, 0, 0, 0], tree=tree, twins=twins, **arrays)
    (part,) = cuts._parts(cuts.reduced(proof), np.zeros(4, bool))[1]
    return [case for case, _, _ in cuts._leaves(part.root, cuts._Evidence(proof))]


def test_an_orbit_holds_only_single_twins_that_are_apart_from_the_same_nodes():
    joined, _ = cases_of([0, 3, -1, 0, -1, 0])
    assert [joined.orbit(k).tolist() for k in range(3)] == [[0], [1, 2], [1, 2]]
    linked = {"options": {"must_link": [(0, 1), (2, 3)]}, "groups": [0, 0, 1, 1]}
    assert cases_of([-1, 0], np.arange(4), **linked)[0].orbit(0).tolist() == [0]
    for pair in ([0, 2], [2, 0]):
        case = cuts._Case(np.arange(4), np.array([pair]), np.array([-1, 1, 1, 1]))
        assert [case.orbit(k).tolist() for k in (1, 2)] == [[1, 3], [2]]


def test_a_pair_with_a_small_penalty_either_way_is_scored():
    arcs = [(0, 1, 2.0**-8), (2, 3, 2.0**-8)]
    B = cuts.reduced(by_hand(arcs, [0] * 4, {"model": "modularity"}, nx.DiGraph)).B
    assert np.array_equal(cuts._scored(B, np.arange(4)), np.add.outer(range(4), range(4)) % 2)


def test_twins_agree_in_the_weight_that_leaves_them_and_in_that_which_arrives():
    for arcs in ([(1, 0, 1), (2, 0, 1)], [(0, 1, 1), (0, 2, 1)]):
        B = cuts.reduced(by_hand(arcs, [0] * 3, {"model": "modularity"}, nx.DiGraph)).B
        for name in "wv":
            uneven = replace(B, **{name: getattr(B, name) + np.array([0, 0, 1], object)})
            with pytest.raises(Rejected, match="twins differ"):
                checked_twins(uneven, np.array([0, 1, 1]), None, None)
