import networkx as nx
import numpy as np
import pytest

from graphcert._support import threads
from graphcert._support.errors import InputError
from graphcert.graphs import routing
from graphcert.graphs.routing import COVERINGS, MAX_MASS, Network, Plan, Router, arcs_of


def network_on(graph, rng, capacity=50.0):
    first, second = np.sort(np.array(graph.edges), axis=1).T
    masses = rng.integers(0, 9, size=(2, len(graph)))
    return Network(first, second, np.full(len(first), capacity), *masses)


def routed(router, plan):
    for _ in router.run(plan):
        pass
    return router.sent, router.loads.tolist()


@pytest.mark.parametrize("seed", range(8))
def test_on_a_tree_with_no_lengths_every_pair_takes_its_only_path(seed):
    rng, tree = np.random.default_rng(seed), nx.random_labeled_tree(12, seed=seed)
    network = network_on(tree, rng)
    edge = {frozenset(pair): e for e, pair in enumerate(zip(*network[:2], strict=True))}
    loads = np.zeros(len(edge), int)
    for i, paths in nx.all_pairs_shortest_path(tree):
        for j, path in paths.items():
            for pair in nx.utils.pairwise(path):
                loads[edge[frozenset(pair)]] += network.sources[i] * network.sinks[j]
    plan = Plan(0.0, rng.random(), int(rng.integers(1, 30)), 3)
    sent = network.sources.sum() * network.sinks.sum()
    assert routed(Router(network, 0.0, seed), plan) == (2 * sent, (2 * loads).tolist())


def test_a_tree_holds_the_nodes_within_distance_one():
    ones = np.ones(20, int)
    ring = Network(np.arange(20), (np.arange(20) + 1) % 20, np.ones(20), ones, ones)
    router = Router(ring, 0.3 ** (1 / 3), 0)
    sent, loads = routed(router, Plan(0.0, 0.0, 1, 1))
    # Each node reaches three nodes either way, so an edge carries 1 + 2 + 3 in each direction.
    assert (sent, loads, router.trees) == (COVERINGS * 20 * 7, [COVERINGS * 12] * 20, 40)
    assert router.progress == 1


@pytest.mark.parametrize("seed", range(20))
def test_what_is_sent_stays_in_a_cluster_or_crosses_a_cut_edge(seed):
    rng, graph = np.random.default_rng(seed), nx.gnm_random_graph(9, 14, seed=seed)
    network = network_on(graph, rng)
    router = Router(network, rng.random(), seed)
    for _ in range(3):
        sent, loads = routed(router, Plan(rng.random(), rng.random(), int(rng.integers(1, 20)), 4))
        assert sent >= COVERINGS * network.sources @ network.sinks
        for z in rng.integers(3, size=(60, 9)):
            inside = np.bincount(z, network.sources) @ np.bincount(z, network.sinks)
            assert sent <= COVERINGS * inside + (z[network.first] != z[network.second]) @ loads


def test_lengths_bring_the_loads_to_the_capacities():
    network = network_on(nx.cycle_graph(40), np.random.default_rng(0), capacity=600.0)
    router = Router(network, 0.1, 0)
    loads = [routed(router, Plan(0.05, 0.05, 4, 8))[1] for _ in range(200)]
    assert min(loads[0]) > 1.5 * 600 * COVERINGS
    assert np.mean(loads[20:], axis=0).max() == pytest.approx(600 * COVERINGS, rel=0.03)


def test_neither_threads_nor_pauses_change_the_flow(monkeypatch):
    network = network_on(nx.gnm_random_graph(30, 60, seed=1), np.random.default_rng(1))

    def flow(seed=5):
        router = Router(network, 0.5, seed)
        return [routed(router, Plan(0.3, 0.2, 8, 5)) for _ in range(2)]

    expected = flow()
    assert flow(seed=6) != expected
    monkeypatch.setattr(threads, "_cores", lambda: 1)
    monkeypatch.setattr(routing, "ARCS_AT_A_TIME", 1)
    assert flow() == expected


def test_the_largest_masses_do_not_overflow():
    half = np.full(2, MAX_MASS // 2)
    network = Network(np.array([0]), np.array([1]), np.ones(1), half, half).validated(2)
    assert routed(Router(network, 0.0, 0), Plan(0.0, 1.0, MAX_MASS, 1)) == (2**61, [2**60])


def test_arcs_keep_repeated_edges_apart():
    indptr, heads, edges = arcs_of(4, np.array([0, 0, 2]), np.array([2, 2, 1]))
    assert indptr.tolist() == [0, 2, 3, 6, 6]
    assert (heads.tolist(), edges.tolist()) == ([2, 2, 2, 1, 0, 0], [0, 1, 2, 2, 0, 1])


@pytest.mark.parametrize(
    "change",
    [
        {"step": -0.1},
        {"step": 1.5},
        {"reach": -0.1},
        {"reach": 1.5},
        {"step": np.nan},
        {"group_mass": 0},
        {"group_mass": 1.5},
        {"group_mass": MAX_MASS + 1},
        {"batches": 0},
        {"batches": 2.5},
        {"batches": routing.MAX_BATCHES + 1},
    ],
)
def test_a_plan_out_of_range_is_refused(change):
    assert Plan(0, 1, 1.0, 1.0).validated() == (0, 1, 1, 1)
    with pytest.raises(InputError, match="A pass needs"):
        Plan(0.5, 0.5, 3, 3)._replace(**change).validated()


@pytest.mark.parametrize(
    "change",
    [
        {"sources": np.array([-1, 1])},
        {"sinks": np.array([MAX_MASS, 1])},
        {"sinks": np.array([1.0, 1.0])},
        {"sources": np.array([1])},
        {"capacities": np.zeros(1)},
        {"capacities": np.full(1, 1e30)},
        {"capacities": np.ones(2)},
    ],
)
def test_a_network_out_of_range_is_refused(change):
    network = Network(np.array([0]), np.array([1]), np.ones(1), np.ones(2, int), np.ones(2, int))
    with pytest.raises(InputError, match="needs"):
        network._replace(**change).validated(2)


@pytest.mark.parametrize("level", [-0.1, 1.1, np.nan])
def test_a_first_level_out_of_range_is_refused(level):
    with pytest.raises(InputError, match="first level"):
        Router(network_on(nx.path_graph(3), np.random.default_rng(0)), level, 0)


@pytest.mark.parametrize(
    ("first_level", "expected"),
    [
        (0.6, [(1087, 27664, 12), (990, 29530, 46), (742, 22952, 8), (425, 7056, 16), 517912]),
        (1, [(666, 13032, 20), (1090, 28914, 46), (490, 8484, 8), (688, 16710, 18), 520380]),
    ],
)
def test_the_trees_and_the_work_of_stored_proofs_never_change(first_level, expected):
    """The plans are part of the proof format, so these figures may never be renewed."""
    nodes = np.arange(12)
    first, second = np.tile(nodes, 2), np.append(nodes + 1, nodes + 5) % 12
    network = Network(first, second, 3.0 + np.arange(24) ** 2 % 41, nodes**2 % 7, 1 + nodes % 4)
    router, figures = Router(network, first_level, 3), []
    for plan in [(0.3, 0.4, 5, 3), (1, 0, 1, 2), (0.1, 1, MAX_MASS, 1), (0.2, 0.3, 4, 4)]:
        sent, loads = routed(router, Plan(*plan).validated())
        figures.append((sent, int(np.arange(1, 25) @ loads), router.trees))
    assert [*figures, router.arcs] == expected


def test_a_network_without_edges_or_without_sources():
    none, ones = np.empty(0, int), np.ones(2, int)
    for sources, sent in [(ones, 2 * COVERINGS), (0 * ones, 0)]:
        router = Router(Network(none, none, np.empty(0), sources, ones).validated(2), 0.5, 0)
        assert routed(router, Plan(0.5, 0.5, 1, 2)) == (sent, [])
