"""Proofs by flows and by the spectral bound: each altered one is rejected, or is still true."""

from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from proofs.proof_tools import NO_CLAIM, changed, failure, handmade

import graphcert as gc
from graphcert._support.errors import InputError, TooLargeError
from graphcert.graphs.routing import WHOLE, Router
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.proofs.verify import definite
from graphcert.proofs.verify.conclusion import CHOLESKY, LANCZOS, RATIONALS
from graphcert.proofs.verify.large import ARRAYS, FLOWS, MOST_UNITS, SPECTRAL, TRIVIAL
from graphcert.proofs.verify.verifier import conclusion_of, judged
from graphcert.proofs.write.saving import proof_of

TREE_ARRAYS = ("tree", "cut_sizes", "cut_nodes", "cut_coefficients", "multipliers", "Z32", "Z")


def on_a_path(t, weights=(1, 1), **arrays):
    """A proof about three nodes in a row, under the planted model at density t."""
    graph = gc.Graph.from_edges(3, [0, 1], [1, 2], weights)
    empty = {name: np.empty(0, int) for name in ARRAYS + TREE_ARRAYS}
    basics = {"labels": np.arange(3), "groups": np.arange(3), "pieces": np.zeros(3, int)}
    parameters = {"model": "planted", "resolution": t}
    return handmade(graph, "best-partition", "pieces", parameters, **empty | basics | arrays)


def flowing(t, share=WHOLE, masses=(4, 4, 4, 2**27, 2**27, 2**27), **more):
    """Every pair sends all that it may, so an edge carries 4t."""
    plans = [0, 0, 0.5, 4, 1, share]
    arrays = {"masses": masses, "capacities": [1.0, 1.0], "plans": np.array(plans, float)}
    return on_a_path(t, arguments=[FLOWS, 1, 1, 0], **arrays | more)


@pytest.fixture(scope="module")
def proofs():
    problem = BestPartitionProblem(nx.cycle_graph(9))
    solutions = {name: gc.solve(problem, name, work=0.15) for name in ("flows", "spectral")}
    return {name: proof_of(solution) for name, solution in solutions.items()}


def test_the_trivial_bound_is_exact():
    found = conclusion_of(on_a_path(0.25, arguments=[TRIVIAL, 0, 0, 0]))
    assert (found.lower, found.upper, found.optimal) == (-0.75, 3.25, False)


@pytest.mark.parametrize(
    ("t", "share", "upper"),
    [(0.25, WHOLE, 1.75), (0.75, WHOLE, 4 - 6.75 + 2), (0.75, WHOLE // 2, 4 - 3.375), (1, 0, 4)],
)
def test_the_flow_bound_is_exact(t, share, upper):
    found = conclusion_of(flowing(t, share))
    assert (found.upper, found.arithmetic, found.failure_probability) == (upper, RATIONALS, 0)


def test_each_edge_has_its_own_capacity():
    assert conclusion_of(flowing(0.75, weights=(1, 2))).upper == 6 - 6.75 + 1


def test_a_flow_can_prove_labels_optimal():
    assert judged(flowing(0.25, labels=np.zeros(3, int))).optimal


def test_a_heavy_mass_only_shrinks_the_unit():
    # The sinks stand for 1, ½ and 0, so half of the demand is sent.
    found = conclusion_of(flowing(0.25, masses=(4, 4, 4, 2, 1, 0)))
    assert found.upper == 4 - Fraction(9, 8)


@pytest.mark.parametrize(
    ("share", "reason"), [(WHOLE + 1, "more than one"), (-1, "whole"), (0.5, "whole")]
)
def test_shares_beyond_one_flow_are_rejected(share, reason):
    plans = np.array([0, 0, 0.5, 4, 1, share, 0, 0.5, 4, 1, 0])
    assert reason in failure(changed(flowing(0.25, plans=plans), arguments=[FLOWS, 2, 1, 0]))


def spectral_proof(D, paths=(), amounts=(), lift=(0.0,), blocks=(0, 0, 0)):
    arrays = {"paths": np.ravel(paths).astype(int), "amounts": np.array(amounts, float)}
    arrays |= {"blocks": blocks, "lift": np.array(lift), "D": np.array(D, float)}
    return on_a_path(0.75, arguments=[SPECTRAL, len(amounts), max(blocks) + 1, 0], **arrays)


@pytest.mark.parametrize(
    ("arrays", "C", "costs"),
    [
        ({}, [-0.75, 0.25, -0.75, -0.75, 0.25, -0.75], 0),
        ({"paths": [0, 1, 2, 2, 2], "amounts": [0.25]}, [-0.75, 0, -0.75, -0.5, 0, -0.75], 0.5),
        ({"paths": [0, 2, 2, 2, 2], "amounts": [0.5]}, [-0.75, 0.25, -0.75, -0.25, 0.25, -0.75], 0),
        ({"blocks": (0, 0, 1), "lift": (0, 0.5, 1)}, [-0.75, 0.25, -0.75, -0.25, 0.75, 0.25], 0),
    ],
)
@pytest.mark.parametrize("lanczos", [False, True])
def test_the_spectral_bound_holds_just_where_its_matrix_is_definite(
    arrays, C, costs, lanczos, monkeypatch
):
    monkeypatch.setattr(definite, "MAX_CHOLESKY_NODES", 0 if lanczos else 10)
    lower = np.zeros((3, 3))
    lower[np.tril_indices(3)] = C
    top = np.linalg.eigvalsh(lower)[-1]
    found = conclusion_of(spectral_proof([top + 1e-4] * 3, **arrays))
    assert 0 < found.upper - costs - 3 * Fraction(top + 1e-4) < 1e-12
    assert found[3:5] == ((LANCZOS, 1e-9) if lanczos else (CHOLESKY, 0))
    assert "semidefinite" in failure(spectral_proof([top - 1e-4] * 3, **arrays))


@pytest.mark.parametrize(
    "arrays",
    [
        {"paths": [0, 1, 2, 2, 2] * 2, "amounts": [1, -1e-9]},
        {"blocks": (0, 0, 1), "lift": (1, -1e-9, 1)},
    ],
)
def test_negative_multipliers_are_rejected(arrays):
    assert "negative" in failure(spectral_proof([9, 9, 9], **arrays))


@pytest.mark.parametrize(
    "arrays",
    [
        {"D": [1e50] * 3},
        {"D": [9] * 3, "lift": (1e50,)},
        {"D": [9] * 3, "paths": [0, 1, 2, 2, 2], "amounts": [1e50]},
    ],
)
def test_numbers_beyond_the_error_bounds_are_rejected(arrays, monkeypatch):
    # A Cholesky factorisation would test the range a second time.
    monkeypatch.setattr(definite, "MAX_CHOLESKY_NODES", 0)
    assert "beyond" in failure(spectral_proof(**arrays))


def test_the_spectral_bound_allows_for_forming_its_matrix():
    found = conclusion_of(spectral_proof([64] * 3, paths=[0, 1, 2, 2, 2] * 8, amounts=[1] * 8))
    # An entry adds up to 9 terms, and the sizes of all terms add up to 52.
    assert found.upper - 192 - 16 > Fraction(2) ** -52 * (42 * 52 + 2 * 0.75 * 9)


def test_the_risk_is_that_of_any_piece_and_pieces_are_limited(monkeypatch):
    monkeypatch.setattr(definite, "MAX_CHOLESKY_NODES", 0)

    def on_pairs(count):
        nodes = np.arange(2 * count)
        graph = gc.Graph.from_edges(2 * count, nodes[::2], nodes[1::2])
        arrays = {name: np.empty(0, int) for name in ARRAYS + TREE_ARRAYS}
        arrays |= {"labels": nodes, "groups": nodes, "pieces": nodes // 2, "blocks": [0, 0]}
        arrays |= {"arguments": [SPECTRAL, 0, 1, 0] + [TRIVIAL] * 4 * (count - 1)}
        arrays |= {"lift": [0.0], "D": [1.0, 1.0]}
        parameters = {"model": "planted", "resolution": 0.5}
        return conclusion_of(handmade(graph, "best-partition", "pieces", parameters, **arrays))

    found = on_pairs(20)
    assert (float(found.upper), *found[3:5]) == (pytest.approx(21), LANCZOS, 1e-9)
    with pytest.raises(InputError, match="up to 20"):
        on_pairs(21)


@pytest.mark.parametrize("pieces", [[0, 0, 1], [0, 0, -1]])
def test_a_part_cannot_be_split_between_pieces(pieces):
    assert "two pieces" in failure(flowing(0.25, pieces=pieces))


def test_groups_are_checked_as_for_trees():
    assert "better apart" in failure(flowing(0.75, groups=[0, 0, 0]))


@pytest.mark.parametrize(
    ("proof", "message"),
    [
        (flowing(1, pieces=[1, 1, 1]), "none may be empty"),
        (flowing(1, capacities=[1.0]), "ends before"),
        (flowing(1, capacities=[1.0] * 3), "go on after"),
        (flowing(1, capacities=[1.0, 0.0]), "capacity"),
        (flowing(1, masses=[2**30] * 6), "masses"),
        (flowing(1, plans=[0, 0, 0, 0, 1, 1.0]), "A pass needs"),
        (changed(flowing(1), arguments=[FLOWS, 1, 0, 0]), "longer to route"),
        (changed(flowing(1), arguments=[FLOWS, -1, 1, 0]), "negative"),
        (on_a_path(1, arguments=[3, 0, 0, 0]), "code"),
        (spectral_proof([9] * 3, paths=[0, 1, 2, 3, 3], amounts=[1]), "range"),
        (spectral_proof([9] * 3, blocks=(0, 0, -1)), "range"),
        (replace(flowing(1), evidence="flows"), "'tree' or 'pieces'"),
    ],
)
def test_malformed_evidence_is_refused(proof, message):
    with pytest.raises(InputError, match=message):
        judged(proof)


def test_a_flow_of_hours_is_refused_at_once():
    with pytest.raises(TooLargeError, match="an hour"):
        judged(changed(flowing(1), arguments=[FLOWS, 1, MOST_UNITS + 1, 0]))


def test_a_small_flow_may_not_ask_for_much_work():
    # The path has three nodes and two edges, and each allows a hundred million arcs.
    assert judged(changed(flowing(1), arguments=[FLOWS, 1, 500, 0]))
    with pytest.raises(TooLargeError, match="their size"):
        judged(changed(flowing(1), arguments=[FLOWS, 1, 501, 0]))


def test_the_solver_routes_no_more_than_the_verifier_allows(monkeypatch):
    monkeypatch.setattr("graphcert.graphs.routing.MAX_ARCS_PER_SIZE", 10**6)
    proof = proof_of(gc.solve(BestPartitionProblem(nx.cycle_graph(9)), "flows", work=1))
    assert proof.arrays["arguments"][0] == FLOWS
    assert judged(proof)


@pytest.mark.parametrize("kind", ["flows", "spectral"])
def test_no_change_to_one_entry_proves_a_false_bound(proofs, kind):
    proof, rng, outcomes = replace(proofs[kind], claim=NO_CLAIM), np.random.default_rng(0), set()
    names = [name for name in ARRAYS if len(proof.arrays[name])]
    for _ in range(40):
        values = proof.arrays[name := rng.choice(names)].copy()
        values[rng.integers(len(values))] *= np.array(rng.choice([0, 2])).astype(values.dtype)
        try:
            verdict = judged(changed(proof, **{name: values}))
        except InputError:
            verdict = None
        outcomes.add(bool(verdict))
        # Three clusters of three are best.
        assert not verdict or verdict.upper >= 6
    assert outcomes == {True, False}


def test_saving_does_not_route_a_flow_again(monkeypatch):
    solution = gc.solve(BestPartitionProblem(nx.cycle_graph(9)), "flows", work=0.05)
    with monkeypatch.context() as patch:
        patch.delattr(Router, "run")
        proof = proof_of(solution)
    assert judged(proof).upper <= proof.claim["upper"] == pytest.approx(solution.upper, rel=1e-9)


def test_masses_of_one_count_in_full():
    assert conclusion_of(flowing(0.25, masses=[1] * 6)).upper == 1.75


def test_the_spectral_bound_allows_for_rounding_the_penalty_and_for_underflow():
    def excess(t, D, weights=(1, 1)):
        arrays = {"arguments": [SPECTRAL, 0, 1, 0], "blocks": [0] * 3, "lift": [0.0], "D": [D] * 3}
        return conclusion_of(on_a_path(t, weights, **arrays)).upper - 3 * Fraction(D)

    # ρ, w and v are each rounded, and ρwvᵀ has nine entries.
    assert excess(2.0**20, 4.0) > 3 * Fraction(2) ** -53 * 9 * 2**20
    assert excess(2.0**-400, 1.0, (2.0**-400,) * 2) > Fraction(2) ** -251


def test_the_verdict_names_the_arithmetic_of_every_piece_and_tree():
    graph = gc.Graph.from_edges(4, [0, 2], [1, 3])
    arrays = {name: np.empty(0, int) for name in ARRAYS + TREE_ARRAYS}
    arrays |= {"labels": np.arange(4), "groups": np.arange(4), "multipliers": np.empty(0)}
    trivial, spectral = [TRIVIAL, 0, 0, 0], {"blocks": [0, 0], "lift": [0.0], "D": [1.0, 1.0]}
    for evidence in (
        {"pieces": [0, 0, 1, 1], "arguments": [*trivial, SPECTRAL, 0, 1, 0], **spectral},
        {"pieces": [0, 0, -1, -1], "arguments": trivial, "tree": [-1, 0]},
        {"pieces": [-1] * 4, "tree": [-1, 0] * 2},
    ):
        parameters = {"model": "planted", "resolution": 0.5}
        proof = handmade(graph, "best-partition", "pieces", parameters, **arrays | evidence)
        assert conclusion_of(proof)[3:5] == (CHOLESKY, 0)


def with_parameters(proof, **parameters):
    given = proof.parameters | parameters
    return replace(proof, parameters={name: x for name, x in given.items() if x is not None})


def limited_flow(K, labels=(0, 0, 0)):
    """At the density ¼ the flow proves 1.75, and this asks what that says at the density ¾."""
    proof = flowing(0.75, labels=np.array(labels))
    return with_parameters(proof, max_clusters=K, lowered_resolution=0.25)


@pytest.mark.parametrize(("K", "upper"), [(1, 1.75 - 4.5), (2, 1.75 - 2.25), (3, 1.75 - 1.5)])
def test_a_limit_on_the_clusters_carries_a_bound_to_a_higher_resolution(K, upper):
    found = conclusion_of(limited_flow(K))
    assert (found.lower, found.upper, found.optimal) == (-2.75, upper, K == 1)
    assert found.parameters == {"model": "planted", "resolution": 0.75, "max_clusters": K}


def test_the_same_resolution_leaves_the_bound_as_it_is():
    assert conclusion_of(with_parameters(limited_flow(2), resolution=0.25)).upper == 1.75


def test_under_correlation_no_node_pays_for_itself():
    proof = with_parameters(limited_flow(1), model="correlation")
    assert conclusion_of(proof).upper == conclusion_of(proof).lower == 4 - 6 * 0.75


@pytest.mark.parametrize(
    "parameters",
    [
        {"max_clusters": None},
        {"lowered_resolution": 1.0},
        {"lowered_resolution": -1.0},
        {"lowered_resolution": "low"},
        {"model": "modularity", "directed": True},
    ],
)
def test_a_lowered_resolution_is_refused_where_it_proves_nothing(parameters):
    with pytest.raises(InputError, match="resolution"):
        conclusion_of(with_parameters(limited_flow(2), **parameters))


def test_a_lowered_resolution_does_not_lift_the_limit_on_the_labels():
    assert "more clusters" in failure(limited_flow(2, labels=(0, 1, 2)))
