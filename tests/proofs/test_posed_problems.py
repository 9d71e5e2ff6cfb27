"""The verifier reads from a file just the problem that the file states, and reads it exactly."""

from dataclasses import replace

import numpy as np
import pytest
from gmpy2 import mpq
from proofs.proof_tools import changed, failure, handmade

import graphcert as gc
from graphcert.problems import named
from graphcert.problems.pairs import constraints_on
from graphcert.proofs.identity import Fingerprints
from graphcert.proofs.verify.arithmetic import exact
from graphcert.proofs.verify.objective import Objective
from graphcert.proofs.verify.partition import _merged, least_step, posed
from graphcert.proofs.verify.verifier import conclusion_of, judged

PRICES, PLANTED = {"c_edge": 0.75, "c_non_edge": 0.5}, {"model": "planted", "resolution": 0.5}
TINY = 2.0**-60
ONE_EDGE = np.array([0]), np.array([1]), np.ones(1)


def with_arcs(arcs, problem="partition", **parameters):
    """A proof about four nodes, which `conclusion_of` and `posed` take without a fingerprint."""
    i, j, weights = zip(*arcs, strict=True)
    proof = handmade(named.empty(4), problem, "none", PLANTED | parameters, labels=np.zeros(4, int))
    return changed(proof, sources=i, targets=j, weights=np.array(weights, float))


def test_a_loop_counts_twice_unless_it_is_an_arc():
    values = [conclusion_of(with_arcs([(1, 1, 3)], directed=d)).value for d in (False, True)]
    assert values == [6 - 8, 3 - 8]


@pytest.mark.parametrize("pair", [(1, TINY), (TINY, 1)])
def test_arcs_both_ways_are_added_exactly(pair):
    proof = with_arcs([(0, 1, pair[0]), (1, 0, pair[1]), (2, 3, 1)], directed=True)
    assert conclusion_of(proof).value == 2 + mpq(TINY) - 8
    merged = replace(proof, parameters={**proof.parameters, "merged": True})
    assert conclusion_of(changed(merged, together=[0, 0, 1, 2])).upper == 1 + mpq(TINY) - 3


def test_edges_that_meet_in_a_group_are_added_exactly():
    B = posed(with_arcs([(0, 2, 1), (1, 2, TINY)]))[0].merged(np.array([0, 0, 1, 2]))
    assert list(B.entries) == [1 + mpq(TINY)] * 2
    assert replace(B, scale=mpq(2)).float_entries().tolist() == [2, 2]


@pytest.mark.parametrize("directed", [False, True])
def test_weights_beyond_the_error_bounds_are_rejected(directed):
    proof = with_arcs([(0, 1, 1e50)], directed=directed)
    fingerprint = Fingerprints(proof.nodes).of_graph(*proof.edges(), directed)
    assert "beyond" in failure(replace(proof, fingerprint=fingerprint))


@pytest.mark.parametrize(
    ("proof", "message"),
    [
        (changed(with_arcs([(1, 0, 1)], "clustering", directed=True), weights=None), "lower end"),
        (changed(with_arcs([(1, 1, 1)], "clustering"), weights=None), "lower end"),
        (with_arcs([(0, 1, 1)], merged=True), "no nodes must link"),
        (changed(with_arcs([(0, 1, 1)], "subgraph"), weights=None, apart=[0, 1]), "Only a cluster"),
    ],
)
def test_a_problem_takes_only_its_own_kinds_of_data(proof, message):
    with pytest.raises(gc.InputError, match=message):
        judged(replace(proof, fingerprint=Fingerprints(proof.nodes).of_graph(*ONE_EDGE)))


@pytest.mark.parametrize("unit", [1, 2.0**-10])
def test_the_step_of_a_directed_graph_counts_single_arcs(unit):
    # A has halves, and ρ w_i v_j = 3/10 for an ordered pair: 1 − 3 × 3/10 is the least step.
    w, v = (exact(np.array(x, float) * unit) for x in ([1, 1, 0, 0], [0, 0, 1, 1]))
    ends, rho = (np.array([0, 2]), np.array([2, 0])), mpq(3, 10) / mpq(unit) ** 2
    assert least_step(Objective(*ends, np.full(2, 0.5), mpq(1), rho, w, v)) == mpq(1, 10)


def test_fingerprints_tell_directions_and_constraints_apart():
    prints, none = Fingerprints(list(range(4))), np.arange(4)
    assert prints.of_graph(*ONE_EDGE, True) != prints.of_graph(*ONE_EDGE)
    pairs = [None, *(np.array([[i, j]]) for i in range(4) for j in range(i + 1, 4))]
    assert len({prints.of_constraints(none, pair) for pair in pairs}) == len(pairs)


@pytest.mark.parametrize(
    ("arrays", "reason"),
    [
        ({"apart": [0, 1, 2, 3], "labels": [0, 1, 2, -1]}, "cannot link"),
        ({"together": [0, 0, 1, 2], "labels": [-1, -1, 0, 1]}, "must link"),
        ({"together": [0, 0, 1, 2], "labels": [0, 0, 1, 2], "apart": [0, 1, 2, 3]}, "contradict"),
    ],
)
def test_every_constraint_counts_and_binds_outliers_too(arrays, reason):
    assert reason in failure(handmade(named.path(4), "clustering", "none", PRICES, **arrays))


def test_a_fractional_point_is_zero_at_every_pair_that_is_apart():
    Y = np.eye(4) + 0.5 * np.kron(np.diag([1, 0]), 1 - np.eye(2))
    proof = handmade(named.path(4), "partition", "none", PLANTED, Y=Y, apart=[0, 1, 2, 3])
    assert "must be 0" in failure(proof)


def test_pair_weights_multiply_both_prices_in_a_dense_bound():
    W, Z = np.array([[1, 4, 0], [4, 1, 2], [0, 2, 1.0]]) * 2.0**20, np.zeros((3, 3))
    W[0, 2] = W[2, 0] = 0.5
    Z[0, 2] = Z[2, 0] = -0.5
    proof = handmade(named.path(3), "clustering", "dense", PRICES, labels=[0, 0, 0], W=W, Z=Z)
    # B − Z is ¼ at the non-edge, and the rest of (B − Z)₊ cancels ⟨C,A⟩.
    assert 0 < -0.5 - conclusion_of(proof).lower < 1e-7
    heavy = np.where(np.fliplr(np.diag([1, 0, 1])), 2.0**40, 1)
    assert -conclusion_of(changed(proof, W=heavy, Z=0 * Z)).lower > 2.0**40 * 2.0**-53
    assert "beyond" in failure(changed(proof, W=W * 1e50))


def test_under_pair_weights_a_small_gap_proves_nothing():
    W, prices = np.array([[1, 0.125], [0.125, 1]]), {"c_edge": 1, "c_non_edge": 1}
    proof = handmade(named.path(2), "clustering", "none", prices, labels=[0, 1], W=W)
    verdict = judged(proof)
    assert (verdict.upper - verdict.lower, verdict.optimal) == (0.25, False)
    assert judged(changed(proof, W=np.diag([0.0, 1]))).parameters["unobserved"] == 1


def test_negative_weights_are_never_ignored_in_a_comparison():
    proof = handmade(named.path(2), "clustering", "none", PRICES, labels=[0, 0])
    assert [bool(judged(proof, gc.Graph.from_edges(2, [0], [1], [w]))) for w in (2, -1)] == [1, 0]


def test_a_verdict_names_every_limit_on_its_claim():
    proof = handmade(named.path(2), "partition", "none", PLANTED, labels=[0, 0])
    plain = judged(proof)
    assert "at most 2 clusters" in replace(plain, parameters={"max_clusters": 2}).explain()
    for limit in ({"must_link": ((0, 1),)}, {"cannot_link": ((0, 1),)}):
        verdict = replace(plain, **limit)
        assert "the stored constraints" in verdict.explain()
        assert "Constraints" in verdict.facts()
    assert "constrained program" in replace(verdict, labels=None).explain()


def test_merged_evidence_is_about_the_labels_of_the_groups():
    proof = changed(with_arcs([(0, 1, 1)]), together=[0, 0, 1, 2], labels=[3, 3, 1, 3])
    assert _merged(proof, posed(proof)[0])[0].arrays["labels"].tolist() == [1, 0, 1]


def test_constraints_that_are_given_must_be_those_of_the_proof():
    graph = named.path(2)
    proof = handmade(graph, "partition", "none", PLANTED, labels=[0, 0])
    known = [(graph, constraints_on(graph, pairs, None, None)) for pairs in ([], [(0, 1)])]
    assert "no constraints" in judged(proof, known=known[0]).explain()
    assert "other constraints" in judged(proof, known=known[1]).reason


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"model": "modularity"}, "0; the best is at most 0"),
        ({"model": "modularity", "resolution": 0.5}, "0.5 at resolution 0.5; the best is at most"),
        ({"model": "modularity", "directed": True, "resolution": 0.25}, "0.75 at resolution 0.25"),
        ({"model": "barber", "resolution": 0.25}, "0.75 at resolution 0.25"),
    ],
)
def test_the_modularity_of_one_edge(parameters, words):
    arrays, parameters = {"labels": [0, 0], "sides": [0, 1]}, {"resolution": 1} | parameters
    proof = handmade(named.path(2), "partition", "none", parameters, **arrays)
    proof = replace(proof, fingerprint=Fingerprints([0, 1]).of_graph(*ONE_EDGE, proof.directed))
    verdict = replace(judged(proof), optimal=False)
    assert verdict.facts()["Modularity"].startswith(words)
    assert "Modularity" not in replace(verdict, value=None).facts()
