"""Proofs about directed, looped, two-mode and signed graphs, and under constraints."""

from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from gmpy2 import mpq
from objectives import exact_matrix, exact_score, is_allowed, optimum, random_case
from partitions import all_partitions
from proofs.proof_tools import NO_CLAIM, changed, failure

import graphcert as gc
from graphcert.certificates.partition.checker import check
from graphcert.proofs.verify.arithmetic import Rejected
from graphcert.proofs.verify.partition import least_step, posed
from graphcert.proofs.verify.verifier import conclusion_of, judged
from graphcert.proofs.write.saving import proof_of

BARBELL = nx.barbell_graph(4, 0)
KNOWN = {"must_link": [(0, 7)], "cannot_link": [(1, 2)]}


def without_evidence(case):
    return proof_of(check(gc.PartitionProblem(case.network, **case.options)))


@pytest.mark.parametrize("seed", range(36))
def test_the_verifier_scores_each_partition_exactly(seed):
    case = random_case(seed, max_nodes=5)
    B, rows = posed(without_evidence(case))[0], all_partitions(len(case.network))
    scores = [Fraction(exact_score(exact_matrix(case), z)) for z in rows]
    assert [B.of_labels(z) for z in rows] == list(map(mpq, scores))
    assert all(step >= least_step(B) for step in np.diff(sorted(set(scores))))


@pytest.mark.parametrize("seed", range(36))
def test_each_kind_of_evidence_gives_a_true_verdict(seed):
    case = random_case(seed)
    problem, best = gc.PartitionProblem(case.network, **case.options), optimum(case)
    low_rank = gc.solve(problem, "low-rank", rounds=1, full_multiplier=False)
    for result in (check(problem), gc.solve(problem, "alm", tol=1e-4), low_rank):
        verdict = judged(proof_of(result), gc.as_graph(case.network))
        assert verdict, verdict.reason
        assert verdict.upper >= best
        assert (verdict.lower, verdict.upper) == pytest.approx(
            (result.lower, result.upper), abs=1e-4
        )


def test_a_closed_form_passes_only_for_the_best_partition():
    passed = set()
    for seed in range(72):
        case = random_case(seed, max_nodes=4)
        proof, best = replace(without_evidence(case), evidence="closed-form"), optimum(case)
        together = proof.arrays.get("together", np.arange(proof.n))
        for z in all_partitions(proof.n):
            groups = z[np.unique(together, return_index=True)[1]]
            try:
                found = conclusion_of(
                    changed(proof, labels=z, groups=np.unique(groups, return_inverse=True)[1])
                )
            except Rejected:
                continue
            assert is_allowed(case, z)
            assert found.upper == found.value == mpq(Fraction(best))
            passed.add(seed % 6)
    assert len(passed) == 6


@pytest.fixture(params=["auto", "psd"])
def constrained(request):
    return proof_of(gc.cluster(BARBELL, resolution=1, program=request.param, **KNOWN))


def test_a_verdict_states_its_constraints(constrained):
    verdict = judged(constrained)
    assert (verdict.must_link, verdict.cannot_link) == (((0, 7),), ((1, 2),))
    assert "that meets the stored constraints" in verdict.explain()
    assert "under constraints" in repr(verdict)


def test_labels_must_meet_the_constraints(constrained):
    proof = replace(constrained, claim=NO_CLAIM)
    assert "must link" in failure(changed(proof, labels=np.arange(8)))
    assert "cannot link" in failure(changed(proof, labels=np.zeros(8, int)))
    assert "contradict" in failure(changed(proof, apart=[0, 7]))


def test_a_bound_does_not_survive_the_loss_of_a_constraint(constrained):
    assert not judged(changed(constrained, apart=None))


def test_a_fractional_point_must_meet_the_constraints():
    problem = gc.PartitionProblem(nx.cycle_graph(7), must_link=[(0, 1)], cannot_link=[(2, 3)])
    point = gc.certificates.partition.primal.Factor(np.random.default_rng(0).random((7, 3)))
    proof = replace(proof_of(check(problem, point)), claim=NO_CLAIM)
    Y = proof.symmetric("Y")
    assert judged(proof)
    assert "equal rows" in failure(changed(proof, Y=np.eye(7)))
    Y[2, 3] = Y[3, 2] = 1e-9
    assert "must be 0" in failure(changed(proof, Y=Y))


def test_constraints_are_compared_by_what_they_mean(tmp_path):
    path, graph = tmp_path / "a.proof", nx.relabel_nodes(BARBELL, str)
    gc.save_proof(gc.cluster(graph, fixed={"0": "x", "1": "x", "7": "y"}), path)
    same = {"must_link": [("1", "0")], "cannot_link": [("7", "1")]}
    assert gc.verify(path, **same)
    assert gc.verify(path, nx.Graph(list(graph.edges)[::-1]), **same)
    for other in (
        {"must_link": []},
        {"must_link": same["must_link"]},
        same | {"fixed": [{"2", "3"}]},
    ):
        assert "other constraints" in gc.verify(path, graph, **other).reason


def test_a_proof_is_about_its_own_directions_loops_and_repeats(tmp_path):
    edges = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4)]
    graphs = [nx.Graph(edges), nx.DiGraph(edges), nx.DiGraph(edges).reverse()]
    graphs += [nx.Graph([*edges, (4, 4)]), nx.MultiGraph([*edges, (0, 1)])]
    for graph in graphs:
        gc.save_proof(gc.cluster(graph, resolution=1), tmp_path / "a.proof")
        passes = [bool(gc.verify(tmp_path / "a.proof", other)) for other in graphs]
        assert passes == [other is graph for other in graphs]


def test_a_proof_of_the_first_version_is_about_the_simple_graph():
    proof = proof_of(gc.cluster(BARBELL, resolution=1))
    looped = gc.as_graph(nx.Graph([*BARBELL.edges, (0, 0)]))
    assert not judged(proof, looped)
    assert (
        "without its directions, self-loops" in judged(replace(proof, version=1), looped).explain()
    )


def test_sides_are_checked():
    network = nx.Graph([(0, 1), (2, 3), (3, 4)])
    nx.set_node_attributes(network, dict(enumerate([0, 1, 0, 1, 0])), "bipartite")
    proof = proof_of(gc.cluster(network, resolution=1))
    assert judged(changed(proof, sides=[1, 0, 1, 0, 1]), gc.as_graph(network))
    assert "within one side" in failure(changed(proof, sides=[0, 0, 0, 1, 0]))
    nx.set_node_attributes(network, {0: 1, 1: 0}, "bipartite")
    assert "other sides" in judged(proof, gc.as_graph(network)).reason


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_capped_weights_with_loops_and_directions(kind):
    network = kind()
    network.add_weighted_edges_from([(0, 0, 9), (0, 1, 7), (1, 2, 1), (2, 3, 4), (3, 3, 1)])
    result = gc.cluster(network, resolution=1, weight_cap=3)
    assert "capped at 3" in judged(proof_of(result), gc.as_graph(network)).explain()
    nx.set_edge_attributes(network, {(0, 0): 3, (0, 1): 3, (2, 3): 3}, "weight")
    assert result.scaled_value == pytest.approx(nx.community.modularity(network, result.to_sets()))


def test_a_verdict_suggests_how_to_read_the_graph():
    def reason(proved, given):
        return judged(proof_of(gc.cluster(proved, resolution=1)), gc.as_graph(given)).reason

    path, looped = nx.path_graph(3), nx.Graph([(0, 1), (1, 2), (2, 2)])
    assert reason(nx.DiGraph(path.edges), path).endswith("try --directed")
    assert reason(path, nx.DiGraph(path.edges)).endswith("try --undirected")
    assert reason(looped, path).endswith("try --multigraph")
    assert reason(looped, nx.Graph([(0, 0), (1, 2)])).endswith("weights")


@pytest.mark.parametrize("seed", range(6))
def test_a_verdict_gives_the_modularity(seed):
    case = random_case(seed)
    result = gc.cluster(case.network, **case.options)
    verdict = judged(proof_of(result))
    if case.objective["model"] in ("modularity", "barber"):
        assert verdict.value / verdict.total_weight == pytest.approx(result.scaled_value)
        assert verdict.facts()["Modularity"].endswith(", the best")
        loose = replace(verdict, optimal=False, upper=verdict.total_weight / 3)
        assert loose.facts()["Modularity"].endswith("at most 0.333334")
    else:
        assert "Modularity" not in verdict.facts()
