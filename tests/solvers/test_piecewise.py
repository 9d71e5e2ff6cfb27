import math

import networkx as nx
import numpy as np
import pytest

import graphcert as gc
from graphcert._support import threads
from graphcert._support.budget import Budget
from graphcert._support.deadline import NO_DEADLINE
from graphcert.certificates.large.flows import FlowDual
from graphcert.certificates.large.piece import Piece, PieceBound
from graphcert.certificates.large.spectral import SpectralDual
from graphcert.problems import named, planted_partition
from graphcert.problems.best_partition import BestPartitionProblem
from graphcert.solvers import piecewise
from graphcert.solvers.race import Race, rounds


def share_proved(solution):
    """Of what the labels lose, the share that every partition is proved to lose."""
    total = solution.problem.total_weight
    return (total - solution.upper) / (total - solution.lower)


def test_each_component_gets_the_argument_that_suits_it(tmp_path):
    weak = planted_partition([300] * 3, 0.08, 0.02, seed=0).graph.adjacency
    parts = [nx.from_scipy_sparse_array(weak), nx.cycle_graph(2000), nx.barbell_graph(12, 0)]
    problem = BestPartitionProblem(nx.disjoint_union_all(parts + [nx.cycle_graph(3)] * 30), None, 1)
    solution = gc.solve(problem, "piecewise", work=2)
    dual = solution.dual
    kinds = [type(dual.duals[dual.pieces[node]]) for node in (0, 900, -1)]
    assert kinds == [SpectralDual, FlowDual, FlowDual]
    assert share_proved(solution) > 0.9
    gc.save_proof(solution, tmp_path / "mixed.proof")
    assert gc.verify(tmp_path / "mixed.proof").upper == pytest.approx(solution.upper, rel=1e-7)


def test_small_components_that_split_get_cuts():
    network = nx.disjoint_union(nx.cycle_graph(300), nx.petersen_graph())
    solution = gc.solve(BestPartitionProblem(network, "planted", 0.3), "piecewise", work=1)
    assert solution.dual.pieces.tolist() == [0] * 300 + [-1] * 10
    assert solution.basis == "flows, and on other components cuts"


def test_flows_close_many_small_components_at_once():
    network = nx.disjoint_union_all([nx.path_graph(5), nx.complete_graph(4)] * 200)
    solution = gc.solve(BestPartitionProblem(network), "piecewise")
    assert (solution.status, solution.iterations) == ("optimal", 2)


@pytest.mark.parametrize("solver", ["flows", "spectral"])
def test_threads_do_not_change_the_bound(solver, monkeypatch):
    problem = BestPartitionProblem(planted_partition([450] * 4, 0.03, 0.004, seed=1).graph)
    expected = gc.solve(problem, solver, work=0.3)
    monkeypatch.setattr(threads, "_cores", lambda: 1)
    assert gc.solve(problem, solver, work=0.3).upper == expected.upper
    assert expected.status == "iteration_limit"


def test_cluster_bounds_a_large_grid_whatever_its_names(monkeypatch):
    monkeypatch.setattr(piecewise, "LEAST_WORK", 0.4)
    grid = named.grid(55, 55)
    result = gc.cluster(grid, resolution=1)
    assert (result.status, result.solution.basis) == ("bounded", "flows")
    assert result.modularity < result.modularity_bound < result.modularity + 0.02
    shuffled = grid.subgraph(np.random.default_rng(0).permutation(grid.n_nodes))
    assert gc.cluster(shuffled, resolution=1).bound == result.bound


def test_the_bound_for_few_clusters_of_a_large_grid_uses_their_number(monkeypatch, tmp_path):
    monkeypatch.setattr(piecewise, "LEAST_WORK", 0.4)
    result = gc.cluster(named.grid(55, 55), resolution=1, n_clusters=4)
    # No four clusters can have a modularity of ¾, while more clusters reach 0.86.
    assert 0.72 < result.modularity < result.modularity_bound < 0.75
    assert "at most 4 clusters" in result.explain()
    gc.save_proof(result, tmp_path / "four.proof")
    verdict = gc.verify(tmp_path / "four.proof")
    assert verdict.upper == pytest.approx(result.bound, rel=1e-7)
    assert verdict.parameters == {"model": "modularity", "resolution": 1, "max_clusters": 4}


def test_negative_edges_are_worth_more_than_the_sum_over_the_edges():
    rng, network = np.random.default_rng(0), nx.gnm_random_graph(300, 3000, seed=0)
    for i, j in network.edges:
        network[i][j]["weight"] = (1 if i % 4 == j % 4 else -1) * (-1 if rng.random() < 0.1 else 1)
    problem = BestPartitionProblem(network)
    solution = gc.solve(problem, "piecewise", work=0.5)
    trivial = gc.check(problem, solution.primal, tol=1).upper
    assert solution.upper - solution.lower < (trivial - solution.lower) / 3


@pytest.mark.parametrize("solver", ["flows", "spectral"])
@pytest.mark.parametrize("model", ["modularity", "planted"])
def test_the_unit_of_the_weights_does_not_matter(solver, model):
    ring = gc.as_graph(nx.cycle_graph(30))
    shares = []
    for unit in (1.0, 2.0**-100, 2.0**100):
        graph = gc.Graph.from_edges(30, *ring.edges, np.full(30, unit))
        problem = BestPartitionProblem(graph, model)
        shares.append(
            share_proved(gc.solve(problem, solver, work=0.2, warm_start=np.arange(30) // 6))
        )
    assert shares == pytest.approx([shares[0]] * 3, rel=1e-3)
    assert shares[0] > 0.9


class Scripted:
    """A method whose bound is floor + 10/work."""

    least_work = 0.01

    def __init__(self, floor, budget):
        self.floor, self.budget, self.spent = floor, budget, 0

    def improve(self, work):
        self.spent += work
        self.budget.spent += work
        return PieceBound(self.floor + 10 / self.spent, self)


def raced(floors, enough=None):
    budget, nodes = Budget(100, NO_DEADLINE), np.arange(200)
    piece = Piece.of(BestPartitionProblem(named.path(200)), nodes, nodes)
    methods = [Scripted(floor, budget) for floor in floors]
    race = Race(piece, 300, methods, 100, enough)
    list(rounds([race], budget))
    return race, methods


@pytest.mark.parametrize("floors", [(310, 350), (350, 310)])
def test_the_better_method_gets_the_rest_of_the_budget(floors):
    race, methods = raced(floors)
    assert race.best.dual.floor == 310
    assert race.best.dual.spent > 90
    assert math.isclose(sum(method.spent for method in methods), 100)


def test_without_a_time_limit_a_narrow_or_stalled_gap_ends_the_work():
    assert math.isclose(raced([300.5], enough=20)[1][0].spent, 20)
    assert raced([390], enough=20)[1][0].spent < 20
