"""Forged proofs by cuts and cases. Whatever passes must be true, by brute force in fractions."""

from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from best_partitions import awkward_instance, exact_B, exact_optimum, exact_value, forced_branching
from proofs.proof_tools import NO_CLAIM, changed, failure, handmade
from scipy import sparse

import graphcert as gc
from graphcert.problems import named
from graphcert.proofs.verify import cuts
from graphcert.proofs.verify.verifier import judged
from graphcert.proofs.write.saving import proof_of

EMPTY = dict.fromkeys(["cut_sizes", "cut_nodes", "cut_coefficients"], np.empty(0, int))
EMPTY |= dict.fromkeys(["multipliers", "Z", "Z32"], np.empty(0))
TRIANGLE = {"cut_sizes": [3], "cut_nodes": [1, 0, 2], "cut_coefficients": [-1, 1, 1]}


def by_hand(graph, labels, tree=(-1, 0), parameters=None, **arrays):
    """By default the planted model at 3/4, where a path's best partition scores −7/4."""
    parameters = {"model": "planted", "resolution": 0.75} | (parameters or {})
    arrays = EMPTY | {"labels": labels, "groups": np.arange(graph.n_nodes), "tree": tree} | arrays
    return handmade(graph, "best-partition", "tree", parameters, **arrays)


def on_a_path(labels=(0, 0, 1), **options):
    return by_hand(named.path(3), labels, **options)


def test_a_cut_closes_what_the_edges_alone_do_not():
    assert judged(on_a_path()).upper == pytest.approx(-1.25)
    verdict = judged(on_a_path(tree=[-1, 1], **TRIANGLE, multipliers=[0.25]))
    assert (verdict.optimal, verdict.lower, verdict.upper) == (True, -1.75, -1.75)


def test_so_do_two_cases():
    assert judged(on_a_path(tree=[0, 1, -1, 0, -1, 0])).optimal
    assert not judged(on_a_path([0, 1, 2], tree=[0, 1, -1, 0, -1, 0])).optimal


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"tree": [0, 1, -1, 0]}, "ends before"),
        ({"tree": [0, 1]}, "ends before"),
        ({"tree": [-1, 0, -1, 0]}, "go on after"),
        ({"tree": [1, 1, -1, 0, -1, 0]}, "i < j"),
        ({"tree": [0, 3, -1, 0, -1, 0]}, "i < j"),
        ({"tree": [0, 1, 0, 2, -1, 0, -1, 0, -1, 0]}, "i < j"),
        ({"tree": [-4, 0]}, "code"),
        ({"tree": [-1, -1]}, "ends before"),
        ({"tree": [-3, 0], "Z": [-1.0]}, "ends before"),
        ({"tree": [-1, 1], **TRIANGLE}, "ends before"),
        ({"tree": [-1, 1], **TRIANGLE, "cut_sizes": [-1]}, "terms"),
        ({"tree": [-1, 1], **TRIANGLE, "cut_sizes": [1001]}, "terms"),
        ({"tree": [-1, 1], **TRIANGLE, "cut_nodes": [0, 1, 3]}, "node"),
        ({"tree": [-1, 1], **TRIANGLE, "cut_nodes": [0, 1, -1]}, "node"),
        ({"parameters": {"max_clusters": 0}}, "max_clusters"),
        ({"parameters": {"max_clusters": 2.0}}, "max_clusters"),
    ],
)
def test_a_malformed_tree_is_no_proof(arrays, cause):
    with pytest.raises(gc.InputError, match=cause):
        judged(on_a_path(**arrays))


def test_other_evidence_is_refused():
    with pytest.raises(gc.InputError, match="'tree'"):
        judged(replace(on_a_path(), evidence="none"))


def test_false_steps_fail():
    assert "negative multiplier" in failure(on_a_path(tree=[-1, 1], **TRIANGLE, multipliers=[-1.0]))
    assert "beyond" in failure(on_a_path(tree=[-1, 1], **TRIANGLE, multipliers=[1e300]))
    Z = named.path(3).adjacency.toarray() - np.eye(3)
    assert "negative definite" in failure(on_a_path(tree=[-3, 0], Z=Z))
    assert "negative definite" in failure(on_a_path(tree=[-2, 0], Z32=Z))
    assert "beyond" in failure(on_a_path(tree=[-3, 0], Z=-1e300 * np.eye(3)))
    assert "more clusters" in failure(on_a_path(parameters={"max_clusters": 1}))


def test_only_safe_pendant_nodes_may_be_joined():
    assert "better apart" in failure(on_a_path(groups=[0, 0, 1]))
    assert judged(on_a_path([0, 0, 0], groups=[0, 0, 0], tree=[], parameters={"resolution": 0.5}))
    too_dear = {"resolution": np.nextafter(0.5, 1).item()}
    assert "better apart" in failure(on_a_path(groups=[0, 0, 1], parameters=too_dear))
    cheap = {"resolution": 0.125}
    assert "better apart" in failure(on_a_path(groups=[0, 1, 0], parameters=cheap))
    ring = by_hand(named.cycle(3), [0, 0, 0], groups=[0, 0, 1], parameters=cheap)
    assert "better apart" in failure(ring)
    pairs = gc.as_graph([(0, 1), (2, 3)])
    assert "better apart" in failure(by_hand(pairs, [0] * 4, groups=[0] * 4, parameters=cheap))


def test_components_are_proved_apart_unless_clusters_are_limited():
    pairs = gc.as_graph([(0, 1), (2, 3)])
    assert judged(by_hand(pairs, [0, 0, 1, 1], tree=[-1, 0, -1, 0])).optimal
    assert not judged(by_hand(pairs, [0, 0, 0, 0], tree=[-1, 0, -1, 0])).optimal
    assert judged(by_hand(pairs, [0, 0, 1, 1], parameters={"max_clusters": 2})).optimal


def test_each_of_several_components_has_its_own_tree():
    pairs = gc.as_graph([(0, 1), (2, 3), (4, 5), (6, 7)])
    assert judged(by_hand(pairs, [0, 0, 1, 1, 2, 2, 3, 3], tree=[-1, 0] * 4)).optimal
    assert judged(by_hand(pairs, [0, 0, 1, 1, 2, 2, 3, 4], tree=[-1, 0] * 4)).upper > -4.01


def test_a_cut_may_be_negated_repeat_a_node_or_have_no_use():
    cuts = {"cut_sizes": [5, 0], "cut_nodes": [1, 0, 2, 2, 2], "multipliers": [0.25, 0.0]}
    assert judged(on_a_path(tree=[-1, 2], **cuts, cut_coefficients=[1, -1, -1, 7, -7])).optimal


def test_a_limit_on_the_clusters_strengthens_cuts_and_z():
    # Three nodes without edges in two clusters: one pair must be together, for −15/4.
    three, limit = named.empty(3), {"max_clusters": 2}
    clique = {**TRIANGLE, "cut_coefficients": [1, 1, 1], "multipliers": [0.75]}
    assert judged(by_hand(three, [0, 0, 1], [-1, 1], limit, **clique)).upper == -3.75
    assert judged(by_hand(three, [0, 0, 1], parameters=limit)).parameters["max_clusters"] == 2
    Z = -0.75 - 1e-9 * np.eye(3)
    assert judged(by_hand(three, [0, 0, 0], [-3, 0], limit, Z=Z)).upper == pytest.approx(-3.375)


def test_a_gain_far_below_rounding_is_not_taken_for_a_tie():
    graph = gc.Graph.from_edges(3, [0, 1], [1, 2], [1, 1 + 2.0**-52])
    cases = [0, 1, -1, 0, -1, 0]
    assert judged(by_hand(graph, [0, 1, 1], cases)).optimal
    assert not judged(by_hand(graph, [0, 0, 1], cases)).optimal


def test_the_bound_allows_for_rounding_in_each_term():
    # On dyadic data the sums are exact, so all that lies above −5/4 is allowance.
    def allowance(**arrays):
        return (Fraction(judged(on_a_path([0, 0, 0], **arrays)).upper) + Fraction(5, 4)) * 2**52

    single = {"cut_sizes": [1] * 64, "cut_nodes": [0] * 64, "cut_coefficients": [1] * 64}
    # Σ(A + ρwwᵀ) is 10.75. Sums over the groups, and two sums over R, each have a few terms.
    assert allowance() >= (7 + 22) * 10
    # Terms of both signs in b, and many cuts on one node beside none on another.
    both = {"cut_sizes": [2] * 64, "cut_nodes": [0, 2] * 64, "cut_coefficients": [1, -1] * 64}
    large = allowance(tree=[-1, 64], **both, multipliers=[2.0**24] * 64)
    assert large - 2**83 >= (44 + 64) * 4 * 2**30
    assert allowance(tree=[-1, 64], **single, multipliers=[2.0**24] * 64) >= (6 + 64) * 2**30
    assert allowance(tree=[-3, 0], Z=-(2.0**30) * np.eye(3)) - 3 * 2**82 >= 6 * 3 * 2**30


def test_a_tree_of_many_empty_leaves_on_a_large_graph_is_refused(monkeypatch):
    monkeypatch.setattr("graphcert.proofs.verify.cuts.ALWAYS_ENTRIES", 0)
    with pytest.raises(gc.InputError, match="far longer"):
        judged(by_hand(named.cycle(300), [0] * 300, [0, 1, -1, 0] * 9 + [-1, 0]))


def test_a_tree_that_is_too_deep_or_a_part_that_is_too_large_is_refused(monkeypatch):
    monkeypatch.setattr("graphcert.proofs.verify.cuts.MOST_DEPTH", 20)
    with pytest.raises(gc.InputError, match="depth"):
        judged(on_a_path(tree=[0, 1, -1, 0] * 30 + [-1, 0]))
    with pytest.raises(gc.TooLargeError, match="5,000"):
        judged(by_hand(named.empty(5001), [0] * 5001, parameters={"max_clusters": 2}))


def forgeries(proof, rng):
    for _ in range(25):
        name = rng.choice([name for name, values in proof.arrays.items() if len(values)])
        values = proof.arrays[name].copy()
        where = (
            rng.random(len(values)) < rng.choice([0.1, 1])
            if rng.random() < 0.5
            else rng.integers(len(values))
        )
        if name in ("sources", "targets", "weights"):
            continue
        if values.dtype.kind == "f":
            values[where] *= rng.choice([0, -1, 0.999, 1.001, 1e3])
        else:
            values[where] += rng.choice([-1, 1])
        yield changed(proof, **{name: values})
    for _ in range(4):
        yield changed(proof, labels=rng.integers(0, min(proof.n, 3), proof.n))


@pytest.mark.parametrize("seed", range(16))
def test_no_forgery_proves_anything_false(seed):
    graph, options, _ = awkward_instance(seed, most_nodes=7)
    graph = graph if graph.n_edges > 5 else gc.as_graph(nx.petersen_graph().subgraph(range(7)))
    problem = gc.BestPartitionProblem(graph, **options, max_clusters=[None, 3][seed % 2])
    with forced_branching() if seed % 4 < 2 else np.errstate():
        proof = replace(proof_of(gc.solve(problem, tol=1e-300, work=0.3)), claim=NO_CLAIM)
    B, best = exact_B(problem), exact_optimum(problem, problem.max_clusters)
    outcomes = set()
    for forged in forgeries(proof, np.random.default_rng(seed)):
        try:
            verdict = judged(forged)
        except gc.InputError:
            continue
        outcomes.add(verdict.optimal)
        if verdict:
            value = exact_value(B, forged.arrays["labels"])
            assert Fraction(verdict.lower) <= value <= best <= Fraction(verdict.upper)
            assert value == best or not verdict.optimal
    assert False in outcomes


def test_every_record_leaf_and_favourite_is_charged(monkeypatch):
    charges = []
    monkeypatch.setattr(cuts._Evidence, "charge", lambda _, entries: charges.append(entries))
    graph = gc.Graph.from_edges(3, [0, 1], [1, 2], [1, 1 + 2.0**-52])
    judged(by_hand(graph, [0, 1, 1], [0, 1, -1, 0, -1, 0]))
    record, leaf, favourite = cuts.PER_RECORD, 3 * 3, cuts.PER_EDGE * (4 + 3)
    assert charges == [record, 3 * 3 + 10, record, leaf, favourite, record + 10, leaf, favourite]


def test_a_leaf_allows_for_underflow_and_for_its_right_sides():
    graph = gc.Graph.from_edges(2, [0], [1], [2.0**-400])
    assert judged(by_hand(graph, [0, 1], parameters={"resolution": 2.0**-401})).upper > 2.0**-251
    b, u = sparse.csr_array(np.ones((1, 3))), np.array([0.1])
    assert cuts._weighted_right_sides(b, u, None) < 3 * Fraction(0.1) * (1 - Fraction(2) ** -53)


def test_parting_two_nodes_parts_just_their_two_orbits():
    proof = by_hand(named.empty(5), [0] * 5, [0, 2, -1, 0, -1, 0])
    root = cuts._Case(np.arange(5), np.empty((0, 2), int), np.array([0, 0, 1, 1, 1]))
    joined, apart = (case for case, _, _ in cuts._leaves(root, cuts._Evidence(proof)))
    assert sorted(apart.apart.tolist()) == [[i, j] for i in (0, 1) for j in (2, 3, 4)]
    assert joined.kinds.tolist() == [-1, 0, 1, 1]


def test_a_part_of_one_group_counts_once():
    graph = gc.Graph.from_edges(5, [0, 2], [1, 3])
    assert judged(by_hand(graph, [0, 0, 1, 1, 2], [-1, 0] * 2)).upper == 4 - 9 * 0.75


def test_pairs_that_score_nothing_do_not_join_the_favourite():
    # Node 1 is better with 2 than with 0. The unscored pairs at node 3 would join all four nodes.
    graph = gc.Graph.from_edges(4, [0, 0, 1, 2], [1, 2, 2, 3], [0.3, -5, 0.31, -0.7])
    parameters, cases = {"model": "correlation", "resolution": 0}, [0, 1, -1, 0, -1, 0]
    assert judged(by_hand(graph, [0, 0, 1, 2], cases, parameters)).upper > 0.61
