"""The first-order test that one node's move lowers the objective of program (2)."""

import numpy as np
import pytest

import graphcert as gc
from graphcert.certificates.nuclear.one_node import cluster_gains, one_node_improves
from graphcert.problems import named
from graphcert.problems.points import Clusters

HALVES = Clusters(np.arange(8) // 4)


def test_the_gains_are_the_sums_of_b_over_each_cluster():
    problem = gc.ClusteringProblem(named.two_cliques(4), 0.75, 0.5)
    assert cluster_gains(problem, HALVES) == pytest.approx(problem.B @ HALVES.indicator)


@pytest.mark.parametrize(
    ("c_edge", "c_non_edge", "improves"),
    [(0.35, 0.15, False), (0.25, 0.25, False), (0.24, 0.25, True), (0.375, 0.124, True)],
)
def test_a_node_leaves_a_weak_cluster_or_joins_a_near_one(c_edge, c_non_edge, improves):
    problem = gc.ClusteringProblem(named.two_cliques(4), c_edge, c_non_edge)
    assert one_node_improves(problem, HALVES) == improves
