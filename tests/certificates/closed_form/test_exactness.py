"""A closed form is `exact`, and certifies labels, only where rounding can hide no better ones."""

import networkx as nx
import numpy as np
import pytest

import graphcert as gc
from graphcert.certificates.closed_form import nuclear, partition
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.closed_form.partition import certify_partition, cluster_links
from graphcert.certificates.nuclear.strict import strict_bracket
from graphcert.certificates.nuclear.thinned import (
    FULL,
    ThinnedDual,
    thinned_adjacency,
    thinned_bracket,
)
from graphcert.problems import named
from graphcert.problems.points import Clusters

HALVES = np.arange(8) // 4


def cliques(*bridges, weight=1.0, kind=nx.Graph):
    """Two cliques of four nodes, and weighted edges between them."""
    graph = kind(nx.disjoint_union(nx.complete_graph(4), nx.complete_graph(4)))
    nx.set_edge_attributes(graph, weight, "weight")
    graph.add_weighted_edges_from(bridges)
    return graph


def outcome(report):
    return "exact" if report.exact else "holds" if report.holds else "fails"


@pytest.mark.parametrize(("model", "tie"), [("planted", 0.25), ("modularity", 0.5)])
def test_a_tie_is_exact_but_a_loss_within_rounding_is_not(model, tie):
    def at(resolution):
        problem = gc.PartitionProblem(cliques((3, 4, 1)), model, resolution)
        return outcome(certify_partition(problem, HALVES))

    resolutions = tie * 1.01, tie, np.nextafter(tie, 0).item(), tie * 0.99
    assert list(map(at, resolutions)) == ["exact", "exact", "holds", "fails"]


def test_a_tie_in_the_spectrum_is_not_exact():
    problem = gc.PartitionProblem(named.cycle(4))
    assert outcome(certify_partition(problem, np.zeros(4, int))) == "holds"


# In floating point these add up to less than 0, and in truth to more.
CANCELLING = [(0, 4, 1), (0, 5, 3 * 2.0**-55), (0, 6, -1), (0, 7, -(2.0**-55))]
LARGE = 2.0**37


@pytest.mark.parametrize(
    ("graph", "model", "resolution", "exact"),
    [
        (cliques((3, 4, 8), kind=nx.DiGraph), "modularity", 1, True),
        (cliques((3, 4, 0.5), weight=0.5), "planted", 0.125, True),
        (cliques((3, 4, 0.1)), "planted", 0.025, False),
        (cliques((3, 4, 2.0**43)), "planted", 2.0**41, False),
        (cliques((3, 4, LARGE), (2, 5, LARGE - 2**-10), weight=LARGE), "planted", LARGE / 4, False),
        (cliques((3, 4, 1e-21)), "planted", 0.5, False),
        (cliques((3, 4, 1), weight=1e21), "planted", 0.5, False),
        (cliques((3, 4, -1)), "correlation", 0, True),
        (cliques(*CANCELLING), "correlation", 0, False),
        (cliques((3, 4, 1), (0, 0, 1e-21)), "planted", 0.5, False),
        (named.empty(8), "planted", 0.5, True),
    ],
)
def test_signs_are_exact_only_if_their_sums_are(graph, model, resolution, exact):
    problem = gc.PartitionProblem(graph, model, resolution)
    links = cluster_links(problem, problem.partition(HALVES))
    assert partition._signs_are_exact(problem, links) == exact


def test_cancellation_in_the_multiplier_widens_the_bracket_and_is_not_exact():
    between = [(i, j, 1) for i in range(4) for j in range(4, 8)]
    graph = cliques(*between, weight=2)
    graph.add_node(8)
    problem = gc.PartitionProblem(graph, "planted", 1 + 2.0**-20)
    report = certify_partition(problem, np.arange(9) // 4)
    assert outcome(report) == "holds"
    assert report.bracket.upper - report.bracket.lower > 2**19 * problem.rounding


def test_merged_nodes_and_negative_edges_widen_what_counts_as_a_tie():
    graph = cliques((0, 4, 8), (0, 5, -8))
    plain = gc.PartitionProblem(graph, "correlation")
    merged = gc.PartitionProblem(graph, "correlation", must_link=[(0, 1)]).merged
    links = cluster_links(plain, plain.partition(HALVES))
    assert links.negative[(links.nodes == 0) & ~links.inside].tolist() == [16]
    assert cluster_links(merged, merged.partition(HALVES[1:])).tie > links.tie


def clustering(c_edge, c_non_edge, *bridges, **options):
    return gc.ClusteringProblem(cliques(*bridges), c_edge, c_non_edge, **options)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (clustering(0.35, 0.15, (3, 4, 1)), "exact"),
        (clustering(0.375, 0.125, (3, 4, 1)), "holds"),
        (clustering(0.375, 0.125 - 1e-9, (3, 4, 1)), "fails"),
        # Each node has just the links in its own cluster that it needs, or 4 ε more.
        (clustering(0.25, 0.25), "holds"),
        (clustering(0.25 + 2.0**-50, 0.25), "holds"),
        (clustering(0.25 - 1e-9, 0.25), "fails"),
        (clustering(0.5, 1e-21), "holds"),
        (clustering(0.2, 1e-16), "fails"),
        (clustering(0.35, 0.15, cannot_link=[(0, 1)]), "fails"),
    ],
)
def test_a_clustering_is_exact_only_if_every_sign_is_clear(problem, expected):
    assert outcome(certify_clustering(problem, HALVES)) == expected


def test_cancellation_counts_against_a_clustering_too(monkeypatch):
    between = [(i, j, 1) for i in range(4) for j in range(4, 8) if (i + j) % 4 == 0]
    problem = clustering(0.375, 0.125 + 2.0**-20, *between)
    report = certify_clustering(problem, HALVES)
    assert outcome(report) == "holds"
    assert report.bracket.upper - report.bracket.lower > 2**16 * 2.0**-52 * report.bracket.upper
    monkeypatch.setattr(nuclear, "MOST_CANCELLATION", 1e9)
    assert certify_clustering(problem, HALVES).exact


def test_checks_that_assume_equal_pair_weights_refuse_others():
    problem = clustering(0.35, 0.15, unobserved=[(0, 1)])
    with pytest.raises(gc.InputError, match="closed form"):
        certify_clustering(problem, HALVES)
    with pytest.raises(gc.InputError, match="Proposition 1"):
        gc.certificates.four_conditions(problem, HALVES, 0.75, 0.25, 0.5)


def test_a_strict_dual_proves_nothing_about_clusters_that_break_a_constraint():
    Z = np.equal.outer(HALVES, HALVES) / 4
    assert strict_bracket(clustering(0.35, 0.15), Clusters(HALVES), Z)
    assert not strict_bracket(clustering(0.35, 0.15, cannot_link=[(0, 1)]), Clusters(HALVES), Z)


def test_only_edges_inside_clusters_are_thinned_and_a_tie_is_not_enough():
    levels, labels = np.array([0, 1024, 0, 0, 0, 0]), np.array([0, 0, 1, 1, -1, -1])
    thinned = thinned_adjacency(named.path(6), Clusters(labels), levels)
    assert thinned.diagonal(1).tolist() == [0.25, 1, 0, 1, 1]
    with pytest.raises(gc.InputError, match="level"):
        thinned_adjacency(named.path(6), Clusters(labels), levels - 1)
    whole = ThinnedDual(Clusters(HALVES), np.full(8, FULL))
    assert thinned_bracket(clustering(0.35, 0.15), whole)
    assert not thinned_bracket(clustering(0.25, 0.25), whole)


def test_edges_of_both_signs_count_towards_the_cancellation():
    problem = gc.PartitionProblem(cliques((0, 4, 2.0**20), (0, 5, -1 - 2.0**20)), "correlation")
    lifted = partition.Lifted(problem, cluster_links(problem, problem.partition(HALVES)))
    assert lifted.cancellation > 1
