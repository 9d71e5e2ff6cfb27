"""The verifier on program (2) with pair weights and constraints, and on the best clustering."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from proofs.proof_tools import changed, clusterings, exact_B, failure, handmade

import graphcert as gc
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.problems import planted_partition
from graphcert.problems.clustering import BestClusteringProblem
from graphcert.problems.points import Clusters
from graphcert.proofs.verify.verifier import judged
from graphcert.proofs.write.saving import proof_of

PRICES = {"c_edge": 0.75, "c_non_edge": 0.5}
TRIANGLES = gc.Graph.from_edges(6, [0, 0, 1, 3, 3, 4], [1, 2, 2, 4, 5, 5])
TWO, ONE = np.array([0, 0, 0, 1, 1, 1]), np.zeros(6, int)


def solved(**options):
    return proof_of(gc.solve(gc.ClusteringProblem(TRIANGLES, **PRICES, **options)))


def with_pair(weight, i=0, j=3):
    W = np.ones((6, 6))
    W[i, j] = W[j, i] = weight
    return W


def test_the_cost_of_labels_is_exact():
    W = np.random.default_rng(0).random((6, 6))
    W = W + W.T
    C = abs(exact_B(TRIANGLES, "clustering", PRICES)) * np.frompyfunc(Fraction, 1, 1)(W)
    A = TRIANGLES.adjacency.toarray() + np.eye(6)
    for z in (TWO, ONE, np.array([0, -1, 0, 0, 1, -1])):
        verdict = judged(handmade(TRIANGLES, "clustering", "none", PRICES, labels=z, W=W))
        assert verdict.value == float(C[Clusters(z).matrix() != A].sum() + int((z >= 0).sum()))
        assert verdict.lower == pytest.approx(6 * min(1, 0.75 * W.diagonal().min()))
        assert not verdict.optimal


def test_a_proof_does_not_carry_over_to_other_weights():
    proof = solved(unobserved=[(0, 3)])
    assert judged(proof).optimal
    assert proof.evidence == "strict"
    assert "not below B" in failure(changed(proof, W=with_pair(0, 0, 1) * with_pair(0)))
    assert "negative" in failure(changed(proof, W=with_pair(-1)))
    other = judged(changed(proof, W=with_pair(2)))
    assert other.parameters["pair_weights"] != judged(proof).parameters["pair_weights"]


@pytest.mark.parametrize("evidence", ["closed-form", "thinned", "blocks"])
def test_evidence_that_ignores_the_weights_is_rejected(evidence):
    proof = handmade(TRIANGLES, "clustering", evidence, PRICES, labels=TWO, groups=TWO)
    assert "pair weights" in failure(changed(proof, W=with_pair(0)))


def test_a_proof_does_not_hold_without_the_constraints_that_it_needs():
    proof = solved(must_link=[(k, k + 1) for k in range(5)])
    assert judged(proof).optimal
    assert "not below B" in failure(changed(proof, together=None))
    assert "not below B" in failure(changed(proof, together=[0, 0, 0, 0, 0, 1]))
    assert "must link" in failure(changed(proof, labels=TWO))
    assert "break a constraint" in failure(changed(proof, groups=TWO))


def test_a_dense_bound_counts_just_the_entries_that_are_fixed():
    Z = np.random.default_rng(0).normal(size=(6, 6)) / 10
    Z = Z + Z.T
    arrays = {"labels": [0, 1, 2, 0, 2, 2], "together": [0, 1, 2, 0, 4, 5], "apart": [0, 1], "Z": Z}
    verdict = judged(handmade(TRIANGLES, "clustering", "dense", PRICES, **arrays))
    terms = exact_B(TRIANGLES, "clustering", PRICES).astype(float) - Z
    Y = terms > 0
    Y[np.ix_([0, 3], [0, 3])] = Y[1, 1] = True
    Y[1, [0, 3]] = Y[[0, 3], 1] = False
    assert verdict.lower == pytest.approx(18 * 0.75 - terms[Y].sum(), rel=1e-12)


@pytest.mark.parametrize("arrays", [{"apart": [0, 1]}, {"together": [0, 1, 2, 0, 4, 5]}])
def test_a_fractional_answer_must_meet_the_constraints(arrays):
    Y, N = np.full((6, 6), 0.5) + np.eye(6) / 2, np.eye(6) / 100
    proof = handmade(TRIANGLES, "clustering", "none", PRICES, Y=Y, N=N)
    assert judged(proof)
    assert "breaks a constraint" in failure(changed(proof, **arrays))
    factor = changed(proof, Y=None, N=None, U=np.full(6, 0.5))
    assert judged(factor)
    assert "not checked" in failure(changed(factor, **arrays))
    assert "not checked" in failure(changed(factor, W=with_pair(0)))


def test_the_best_clustering_is_proved_where_the_program_has_a_fractional_optimum():
    planted = planted_partition([30, 30], 0.8, 0.1)
    prices = {"c_edge": 0.6, "c_non_edge": 0.4}
    best = gc.solve(BestClusteringProblem(planted.graph, **prices))
    proof = proof_of(best)
    assert judged(proof).optimal
    assert gc.solve(gc.ClusteringProblem(planted.graph, **prices), tol=1e-2).upper < best.lower
    assert "could not be shown" in failure(replace(proof, problem="clustering"))
    assert "no labels" in failure(changed(proof, labels=None))


def test_the_best_clustering_may_have_outliers():
    planted = planted_partition([30, 30], 0.8, 0.05, outliers=3)
    best = gc.solve(BestClusteringProblem(planted.graph, 0.15, 0.1))
    assert np.array_equal(best.primal.labels, planted.labels)
    assert judged(proof_of(best)).optimal


@pytest.mark.parametrize("seed", range(12))
def test_only_a_best_clustering_passes_as_one(seed):
    graph = planted_partition([3, 2], 0.9, 0.15, seed=seed).graph
    prices = {"c_edge": (0.45, 0.7, 1.2)[seed % 3], "c_non_edge": (0.3, 0.9)[seed % 2]}
    problem, labels = BestClusteringProblem(graph, **prices), list(clusterings(5, True))
    costs = [problem.objective(Clusters(z).matrix()) for z in labels]
    for z, cost in zip(labels, costs, strict=True):
        report = certify_clustering(problem, z)
        if report.holds or cost < min(costs) + 1.5:
            arrays = {"labels": z, "groups": z}
            verdict = judged(handmade(graph, "best-clustering", "closed-form", prices, **arrays))
            assert verdict.optimal or not report.exact
            assert cost <= min(costs) + 1e-9 or not (report.holds or verdict)
