import itertools
import math
import tracemalloc
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from best_partitions import awkward_instance, general_trial, trial, verdict_on
from objectives import KINDS
from scipy.optimize import milp

import graphcert as gc
from graphcert.problems import named

HARD = nx.gnm_random_graph(70, 280, seed=0)


def test_every_claim_holds_against_exact_brute_force():
    seen = Counter(kind for seed in range(70) for kind in trial(seed, most_nodes=8))
    assert seen["certified"] >= 65
    assert min(seen["by cuts or cases"], seen["branched"], seen["limited clusters"]) >= 8


def test_every_claim_holds_with_loops_directions_sides_signs_and_constraints():
    seen = Counter(kind for seed in range(90) for kind in general_trial(seed, most_nodes=7))
    assert seen["certified"] >= 80
    assert min(seen[kind] for kind in ("branched", "with twins", "constrained", *KINDS)) >= 8


@pytest.mark.parametrize(("leaves", "resolution"), [(16, 1.5), (16, 1.1), (40, 1.3)])
def test_a_star_above_resolution_one_is_certified(leaves, resolution):
    result = gc.cluster(nx.star_graph(leaves), resolution=resolution)
    assert (result.status, verdict_on(result).optimal) == ("certified", True)
    # The centre keeps k leaves, and the others stand alone.
    k = np.arange(leaves + 1)
    values = 2 * k - resolution * ((leaves + k) ** 2 + leaves - k) / (2 * leaves)
    assert result.value == pytest.approx(values.max())


def test_clusters_with_no_edge_between_them_tie_and_are_certified_all_the_same():
    # A ring of pairs with real weights. Any two pairs that are not neighbours could merge.
    ring, rng = nx.cycle_graph(24), np.random.default_rng(0)
    nx.set_edge_attributes(ring, {edge: rng.uniform(1, 2) for edge in ring.edges}, "weight")
    ring.add_weighted_edges_from((i, (i + 2) % 24, -rng.uniform(3, 4)) for i in range(24))
    result = gc.cluster(ring)
    assert (result.status, verdict_on(result).optimal) == ("certified", True)
    assert result.value == pytest.approx(
        2 * sum(ring.edges[edge]["weight"] for edge in nx.max_weight_matching(ring))
    )


@pytest.mark.parametrize(("name", "value"), [("zoo", 16948), ("ce50-30", 79), ("corr40-3", 2310)])
def test_signed_graphs_reach_their_published_optima(name, value, real_data):
    result = gc.cluster(real_data / "signed" / f"{name}.csv.gz", model="correlation")
    assert (result.value, result.status, verdict_on(result).optimal) == (
        2 * value,
        "certified",
        True,
    )


def test_the_optimum_is_that_of_the_integer_program():
    problem = gc.BestPartitionProblem(nx.gnm_random_graph(16, 40, seed=3))
    pairs = list(itertools.combinations(range(16), 2))
    rows = [
        [
            (pair in ((min(s, t), max(s, t)), (min(s, u), max(s, u)))) - (pair == (t, u))
            for pair in pairs
        ]
        for s in range(16)
        for t, u in pairs
        if s not in (t, u)
    ]
    costs = [-2 * problem.B[pair] for pair in pairs]
    found = milp(costs, constraints=(rows, -math.inf, 1), integrality=1, bounds=(0, 1))
    solution = gc.solve(problem)
    assert solution.lower == pytest.approx(problem.B.trace() - found.fun)
    assert solution.status == "optimal"


def test_the_karate_club_is_certified_with_no_option():
    result = gc.cluster(named.karate())
    assert (result.status, verdict_on(result).optimal) == ("certified", True)
    plain = gc.cluster(named.karate(), resolution=1, program="psd")
    assert (plain.status, plain.solution.problem.kind) == ("bounded", "partition")


def test_a_number_of_clusters_is_certified_among_its_own_kind():
    result = gc.cluster(named.karate(), 2, resolution=1)
    assert (result.status, verdict_on(result).optimal) == ("certified", True)
    assert result.value < gc.cluster(named.karate(), resolution=1).value
    assert "at most 2 clusters" in result.explain()
    assert "at most 2 clusters" in verdict_on(result).explain()


def test_the_bound_holds_at_every_moment_and_the_labels_improve():
    problem = gc.BestPartitionProblem(nx.gnm_random_graph(30, 90, seed=1))
    solution = gc.solve(problem, warm_start=[0] * 30, tol=1e-300)
    assert (solution.status, solution.gap) == ("optimal", 0)
    assert solution.history[0].lower <= 0
    assert all(step.lower <= solution.lower <= step.upper for step in solution.history)
    for steps in (1, 7, 40):
        stopped = gc.solve(problem, max_iterations=steps)
        assert verdict_on(stopped).upper >= solution.lower


def test_work_is_counted_so_the_load_changes_nothing(monkeypatch):
    monkeypatch.setattr("graphcert.workflows.clustering.bounding.DEFAULT_WORK", 0.15)
    usual = gc.cluster(HARD, resolution=1)
    hours = itertools.count(step=3600.0)
    monkeypatch.setattr("time.monotonic", lambda: next(hours))
    slow = gc.cluster(HARD, resolution=1)
    assert (slow.status, slow.labels, slow.bound) == ("bounded", usual.labels, usual.bound)
    assert "A long time limit" in slow.explain()


def test_a_time_limit_is_used_to_its_end(monkeypatch):
    now = [0.0]

    def clock():
        now[0] += 1e-3
        return now[0]

    monkeypatch.setattr("time.monotonic", clock)
    result = gc.cluster(HARD, resolution=1, time_limit=2)
    assert (result.status, result.solution.status) == ("bounded", "time_limit")
    assert 1.9 < now[0] < 2.2
    assert "time limit cut the work short" in result.explain()


def test_an_infinite_time_limit_outlasts_the_default_work(monkeypatch):
    monkeypatch.setattr("graphcert.workflows.clustering.bounding.DEFAULT_WORK", 0.003)
    graph = nx.gnm_random_graph(30, 90, seed=1)
    assert gc.cluster(graph, resolution=1).status == "bounded"
    assert gc.cluster(graph, resolution=1, time_limit=math.inf).status == "certified"


@pytest.mark.parametrize("name", ["dolphins", "lesmis", "polbooks", "football"])
def test_real_graphs_are_certified(name, real_data):
    result = gc.cluster(real_data / "modularity" / f"{name}.csv.gz", resolution=1)
    assert (result.status, verdict_on(result).optimal) == ("certified", True)


def test_a_closed_form_that_cancels_badly_is_not_taken_for_exact():
    graph, options, _ = awkward_instance(349)
    problem = gc.PartitionProblem(graph, **options)
    assert not gc.certificates.certify_partition(problem, range(graph.n_nodes)).exact
    assert verdict_on(gc.cluster(graph, **options)).optimal


def test_a_near_tie_in_the_closed_form_goes_on_to_an_exact_proof():
    result = gc.cluster([(0, 1)], 2, model="planted", resolution=1 + 2**-52)
    assert verdict_on(result).optimal or result.status == "bounded"


def test_certified_labels_with_an_isolated_node_inside_a_cluster_verify():
    cliques = nx.ring_of_cliques(4, 8)
    nx.set_edge_attributes(
        cliques, {edge: math.sqrt(2 + sum(edge)) for edge in cliques.edges}, "weight"
    )
    cliques.add_node(32)
    judged = gc.judge(cliques, [node // 8 % 4 for node in range(33)])
    assert (judged.solution.solver, verdict_on(judged).optimal) == ("closed-form", True)


def test_pendant_nodes_take_no_room_in_the_matrices():
    network = nx.cycle_graph(12)
    network.add_edges_from((leaf % 12, leaf) for leaf in range(12, 6000))
    tracemalloc.start()
    verdict = verdict_on(gc.solve(gc.BestPartitionProblem(network), tol=1e-300))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdict.optimal
    assert peak < 6000**2 * 4


def test_a_count_that_costs_something_is_named_as_the_cause():
    result = gc.cluster(named.two_cliques(5), 4, resolution=1)
    assert result.status == "bounded"
    assert "more time would not close" in result.explain()


def test_a_leaf_whose_narrow_gap_crawls_is_split():
    # With its splits this takes a work of 4. Cuts alone leave one leaf open at 25.
    network = nx.powerlaw_cluster_graph(160, 3, 0.5, seed=5)
    assert verdict_on(gc.solve(gc.BestPartitionProblem(network), work=12)).optimal


def test_work_that_runs_out_is_no_stall():
    assert gc.solve(gc.BestPartitionProblem(HARD), work=0.02).status == "iteration_limit"
