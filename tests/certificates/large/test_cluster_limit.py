"""A limit on the clusters, used by lowering the resolution."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from pieces import limited_trial

import graphcert as gc
from graphcert.certificates.large.cluster_limit import can_be_lowered, lowered

RING = nx.cycle_graph(12)


def test_every_bound_holds_against_brute_force():
    assert {"lowered", "by flows", "spectral"} <= set().union(*map(limited_trial, range(18)))


@pytest.mark.parametrize("model", ["modularity", "planted", "correlation"])
@pytest.mark.parametrize("K", [1, 3])
def test_equal_clusters_gain_just_the_least_that_is_claimed(model, K):
    problem, labels = gc.BestPartitionProblem(RING, model, 0.5, K), np.arange(12) % K
    relaxed, added = lowered(problem, 0.125)
    gain = relaxed.objective(labels) - problem.objective(labels)
    assert gain - 1e-9 < added < gain


@pytest.mark.parametrize("resolution", [0.25, 1])
def test_the_bound_falls_by_the_share_of_the_resolution_that_equal_clusters_pay(resolution):
    relaxed = gc.solve(gc.BestPartitionProblem(RING, resolution=resolution), "flows", work=0.1)
    problem, dual = gc.BestPartitionProblem(RING, max_clusters=2), relaxed.dual
    found = gc.check(problem, np.arange(12) // 6, replace(dual, resolution=resolution))
    assert found.upper == pytest.approx(relaxed.upper - 24 * (1 - resolution) / 2)


def test_directions_matter_only_to_modularity_and_a_threshold_of_0_cannot_be_lowered():
    arcs = nx.path_graph(12, nx.DiGraph)
    assert can_be_lowered(gc.BestPartitionProblem(arcs, "planted", max_clusters=2))
    assert not can_be_lowered(gc.BestPartitionProblem(RING, "correlation", max_clusters=2))


@pytest.mark.parametrize(
    "problem",
    [
        gc.BestPartitionProblem(RING),
        gc.BestPartitionProblem(RING, resolution=0.25, max_clusters=2),
        gc.BestPartitionProblem(nx.path_graph(12, nx.DiGraph), max_clusters=2),
        gc.BestPartitionProblem(nx.complete_bipartite_graph(6, 6), max_clusters=2),
    ],
    ids=["no limit", "higher", "directed", "two-mode"],
)
def test_the_checker_refuses_another_resolution_where_it_proves_nothing(problem):
    relaxed = gc.solve(gc.BestPartitionProblem.like(problem, resolution=0.5), "flows", work=0.1)
    with pytest.raises(gc.InputError, match="another resolution"):
        gc.check(problem, np.zeros(12, int), replace(relaxed.dual, resolution=0.5))
