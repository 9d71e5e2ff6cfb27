"""The kinds of instance that speak of an SDP's optimum."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import graphcert as gc
from graphcert.certificates.subgraph.connectivity import conductance
from graphcert.problems import named
from graphcert.theory import Clustered, Signal, Tightening, at_most, rational, statement


def test_the_best_set_is_that_of_brute_force():
    rng = np.random.default_rng(0)
    for case in list(Signal.listed(6, False, rng))[::4]:
        graph = nx.from_scipy_sparse_array(case.graph.adjacency)
        sets = (S for k in range(1, 7) for S in combinations(range(6), k) if case.root in S)
        allowed = [
            S
            for S in sets
            if nx.is_connected(graph.subgraph(S))
            and conductance(case.graph, S, case.root) >= float(case.gamma)
        ]
        assert case.best_set in allowed
        assert case.score(case.best_set) == max(map(case.score, allowed))
        assert float(case.score(case.best_set)) <= case.optimum.high
        assert case.feasible


def test_the_optimum_on_an_edge_has_a_closed_form():
    # The constraint is m_r ≥ τ m_1, so with all the signal on node 1 the value is 1/(1 + τ²).
    optimum = Signal.of(named.path(2), [0, 1], root=0, gamma=1).optimum
    assert optimum.low <= 0.8 <= optimum.high <= optimum.low + 1e-5


@pytest.mark.parametrize("model", ["modularity", "planted"])
def test_the_best_partition_is_that_of_brute_force(model):
    partitions = [z for z in Clustered.markings(6) if z.min() >= 0]
    for seed in range(4):
        case = Tightening.of(nx.gnp_random_graph(6, 0.5, seed=seed), model)
        best = case.score(case.best_labels)
        assert best == max(map(case.score, partitions))
        assert float(best) == pytest.approx(case.problem.objective(case.best_labels))
        assert float(best) <= case.optimum.high


def test_the_search_refutes_that_either_relaxation_is_exact():
    @statement(Signal)
    def sdp_is_exact(case):
        return at_most(case.optimum, case.score(case.best_set))

    @statement(Tightening)
    def tightening_is_exact(case):
        return at_most(case.optimum, case.score(case.best_labels))

    for finding in gc.theory.search([sdp_is_exact, tightening_is_exact]):
        assert finding.outcome == "fails"
        assert finding.statement.check(**finding.arguments).outcome == "fails"
        oracle = gc.solve(finding.counterexample.problem, "clarabel", tol=1e-4)
        assert oracle.lower == pytest.approx(finding.counterexample.optimum.low, rel=1e-3)


def test_too_many_sets_leave_a_statement_undecided():
    sets = statement(Signal)(lambda case: len(case.best_set) > 0)
    assert (
        sets.check(named.path(17), np.ones(17), root=0, gamma=rational("1/3")).outcome
        == "undecided"
    )
    partitions = statement(Tightening)(lambda case: len(case.best_labels) > 0)
    assert partitions.check(named.path(16)).outcome == "undecided"


@pytest.mark.parametrize(
    "make",
    [
        lambda: Signal.of(named.path(2), [1, -1], root=0, gamma=1),
        lambda: Signal.of(named.path(2), [1], root=0, gamma=1),
        lambda: Tightening.of(named.path(2), "potts"),
        lambda: Tightening.of(named.path(2), resolution=0),
    ],
)
def test_bad_instances_are_refused(make):
    with pytest.raises(gc.InputError):
        make()


def test_the_tightening_refuses_a_model_whose_exact_matrix_it_lacks():
    with pytest.raises(gc.InputError, match="not 'correlation'"):
        Tightening.of(named.house(), "correlation")
