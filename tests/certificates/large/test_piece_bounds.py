from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from objectives import random_case
from partitions import all_partitions
from pieces import posed, trial
from scipy.optimize import linprog

import graphcert as gc
from graphcert._support.arrays import EPS
from graphcert._support.errors import InputError
from graphcert.certificates.closed_form import operators
from graphcert.certificates.large import flows, spectral
from graphcert.certificates.large.flows import MAX_RUNS, Ledger, flow_bound, network_of
from graphcert.certificates.large.piece import Piece
from graphcert.certificates.large.spectral import SpectralDual, spectral_bound
from graphcert.graphs.routing import WHOLE, Plan
from graphcert.problems import named
from graphcert.problems.best_partition import BestPartitionProblem


def whole(problem):
    everyone = np.arange(problem.graph.n_nodes)
    return Piece.of(problem, everyone, everyone)


@pytest.fixture(scope="module")
def ring():
    problem = BestPartitionProblem(nx.cycle_graph(9))
    return problem, {name: gc.solve(problem, name, work=0.15) for name in ("flows", "spectral")}


@pytest.mark.parametrize("seed", range(54))
def test_bounds_and_proofs_hold_against_brute_force(seed):
    assert trial(seed)


@pytest.mark.parametrize("seed", range(12))
def test_a_piece_scores_as_the_problem_does(seed):
    problem, rng = posed(random_case(seed)), np.random.default_rng(seed)
    n = problem.graph.n_nodes
    rows, groups = np.sort(rng.permutation(n)[: rng.integers(1, n + 1)]), rng.integers(n, size=n)
    piece = Piece.of(problem, rows, groups)
    scores = []
    for z in all_partitions(len(piece)):
        labels = z[piece.groups]
        scores.append(problem.B[np.ix_(rows, rows)][labels[:, None] == labels].sum())
        assert piece.score(z) == pytest.approx(scores[-1], abs=1e-9)
    assert piece.trivial_bound().upper >= max(scores)


def triangle_relaxation(problem):
    """The linear program over all triangle inequalities. No flow proves more."""
    n = problem.graph.n_nodes
    pairs = {pair: k for k, pair in enumerate(combinations(range(n), 2))}
    rows = []
    for i, j, k in combinations(range(n), 3):
        for signs in ([1, 1, -1], [1, -1, 1], [-1, 1, 1]):
            rows.append(np.zeros(len(pairs)))
            rows[-1][[pairs[i, j], pairs[j, k], pairs[i, k]]] = signs
    gains = 2 * problem.B[np.triu_indices(n, 1)]
    return problem.B.trace() - linprog(-gains, rows, np.ones(len(rows)), bounds=(0, 1)).fun


@pytest.mark.parametrize("seed", range(4))
def test_flows_approach_the_triangle_relaxation(seed):
    network = nx.connected_watts_strogatz_graph(14, 4, 0.2, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, network.size())
    nx.set_edge_attributes(network, dict(zip(network.edges, weights, strict=True)), "weight")
    problem = BestPartitionProblem(network, ("modularity", "planted")[seed % 2])
    best = triangle_relaxation(problem)
    assert best <= gc.solve(problem, "flows", work=0.5).upper <= best + 0.01 * problem.total_weight


def test_paths_take_the_spectral_bound_below_the_tightening():
    karate = gc.problems.named.karate()
    tightening = gc.solve(gc.PartitionProblem(karate), tol=1e-4)
    best = gc.cluster(karate, resolution=1).value
    assert best <= gc.solve(BestPartitionProblem(karate), "spectral", work=0.3).upper < 1.02 * best
    assert tightening.lower > 1.04 * best


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("lanczos", [False, True])
def test_spectral_bound_is_its_formula(seed, lanczos, monkeypatch):
    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", 0 if lanczos else 100)
    problem, rng = posed(random_case(seed)), np.random.default_rng(seed)
    piece, n = whole(problem), problem.graph.n_nodes
    paths = np.vstack([rng.integers(n, size=(5, 5)), [0, 1, 1, 1, 1]])
    u, F = rng.integers(64, size=6) / 64, rng.integers(64, size=(2, 2)) / 64
    z, D = np.arange(n) % 2, rng.random(n)
    w, v, costs = problem.node_weights, problem.in_weights, 0
    C = problem.B + (F + F.T)[np.ix_(z, z)] * (np.outer(w, v) + np.outer(v, w)) / 2
    for nodes, amount in zip(paths, u, strict=True):
        pairs = [(a, b) for a, b in nx.utils.pairwise(nodes) if a != b]
        for a, b, sign in [(nodes[0], nodes[-1], 1)] + [(*x, -1) for x in pairs if len(pairs) > 1]:
            C[a, b] += sign * amount
            C[b, a] += sign * amount
        costs += 2 * amount * max(len(pairs) - 1, 0)
    loops, S = problem.adjacency.diagonal(), spectral.row_sizes(piece)
    top = np.linalg.eigvalsh((C - np.diag(D + loops)) / np.sqrt(np.outer(S, S)))[-1]
    expected = loops.sum() + costs + D.sum() + top * S.sum()
    bound = spectral_bound(piece, SpectralDual(paths, u, z, F + F.T, D), accuracy=1e-6)
    assert expected < bound.upper < expected + 1e-3 * S.sum() + 1e-6 * abs(expected)
    assert bound.upper == pytest.approx(loops.sum() + costs + bound.dual.diagonal.sum())
    assert bound.failure_probability == (1e-9 if lanczos else 0)


def plain_dual(n, blocks=None):
    blocks = np.zeros(n, int) if blocks is None else blocks
    lift = np.full((blocks.max() + 1,) * 2, 0.01) + 0.02 * np.eye(blocks.max() + 1)
    return SpectralDual(np.empty((0, 5), int), np.empty(0), blocks, lift, np.zeros(n))


def test_the_block_term_of_a_directed_graph_is_symmetric():
    piece = whole(BestPartitionProblem(nx.DiGraph([(0, 1), (0, 2), (0, 3), (1, 2)])))
    z, table = np.array([0, 1, 0, 1]), np.array([[1.0, 2.0], [2.0, 5.0]])
    outer = np.outer(piece.node_weights, piece.in_weights)
    product = spectral.BlockTerm(piece, z).product(table, np.eye(4))
    assert product == pytest.approx(table[np.ix_(z, z)] * (outer + outer.T) / 2)


def test_lanczos_cut_short_still_gives_a_true_bound(monkeypatch):
    piece = whole(BestPartitionProblem(nx.random_regular_graph(3, 200, seed=0)))
    exact = spectral_bound(piece, plain_dual(200)).upper
    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", 0)
    risks, estimates = [], operators.lanczos_estimates

    def watched(*arguments, **options):
        risks.append(options["failure_probability"])
        return estimates(*arguments, **options)

    monkeypatch.setattr(operators, "lanczos_estimates", watched)
    early = spectral_bound(piece, plain_dual(200), max_steps=5).upper
    assert exact < spectral_bound(piece, plain_dual(200), accuracy=0.1).upper < early
    assert risks == [1e-12, 1e-12]


def test_rounding_is_allowed_for(monkeypatch):
    """With whole numbers the true bounds are known, and must be exceeded by the a-priori error."""
    piece = whole(BestPartitionProblem(named.path(3), "planted", 0.25))
    ledger = Ledger(piece, network_of(piece), 0.0, 0)
    list(ledger.run(Plan(0.0, 1.0, 1, 1)))
    dual = replace(ledger.bound(np.ones(1)).dual, shares=np.array([WHOLE]))
    least = 16 * EPS * (2.25 + 2)
    assert piece.rounding >= 16 * EPS * 6.25
    assert 1.75 + piece.rounding + least < flow_bound(piece, dual).upper < 1.75 + 1e-11
    assert 3.25 + piece.rounding <= piece.trivial_bound().upper < 3.25 + 1e-11
    monkeypatch.setattr(
        operators, "largest_eigenvalue_bound", lambda _: -spectral.ROOM_FOR_CHOLESKY
    )
    path, D = np.array([[0, 1, 2, 2, 2]]), np.array([1024.0, -1024, 0])
    dual = replace(plain_dual(3), paths=path, amounts=np.ones(1), diagonal=D)
    assert 2 + 16 * EPS * 2048 < spectral_bound(piece, dual).upper < 2 + 1e-9


@pytest.mark.parametrize("total", [0.5, 1, 3])
def test_the_ledger_proves_what_routing_again_does(total):
    piece = whole(BestPartitionProblem(nx.cycle_graph(9)))
    ledger = Ledger(piece, network_of(piece), 0.6, 0)
    for _ in range(MAX_RUNS + 3):
        list(ledger.run(Plan(0.2, 0.1, 1, 1)))
    assert len(ledger.counts) == MAX_RUNS
    shares = np.append(-1, np.full(MAX_RUNS - 1, total / (MAX_RUNS - 1)))
    bound = ledger.bound(shares)
    assert bound.dual.shares.sum() / WHOLE == pytest.approx(min(total, 1))
    assert flow_bound(piece, bound.dual).upper == pytest.approx(bound.upper, rel=1e-12)


def test_the_risk_is_that_of_any_piece_and_pieces_are_limited(monkeypatch):
    problem = BestPartitionProblem(nx.disjoint_union_all([nx.cycle_graph(5)] * 21))
    solution = gc.solve(problem, "flows", work=0.05)
    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", 0)

    def checked(count):
        pieces, duals = np.minimum(np.arange(105) // 5, count - 1), [None] * (count - 1)
        dual = replace(solution.dual, pieces=pieces, duals=[plain_dual(5), *duals])
        return gc.check(problem, solution.primal, dual)

    bracket = checked(20)
    assert bracket.failure_probability == 1e-9
    assert bracket.basis.startswith("a sum over the edges, and on other components a spectral")
    assert "Lanczos" in bracket.basis
    with pytest.raises(InputError, match="up to 20 pieces"):
        checked(21)


def test_checking_a_solution_again_gives_its_bound(ring):
    problem, solutions = ring
    for solution in solutions.values():
        assert gc.check(problem, solution).upper == pytest.approx(solution.upper, rel=1e-6)
    assert solutions["flows"].basis == "flows"
    assert solutions["spectral"].basis == "a spectral bound with a Cholesky factorisation"


@pytest.mark.parametrize(
    "shares", [lambda s: s * 0 + WHOLE, lambda s: np.append(-1, s[1:]), lambda s: s[1:]]
)
def test_more_than_one_flow_is_refused(ring, shares):
    dual = ring[1]["flows"].dual.duals[0]
    with pytest.raises(InputError, match="share"):
        flow_bound(whole(ring[0]), replace(dual, shares=shares(dual.shares)))


def test_a_flow_cannot_borrow_edges_or_demand(ring):
    problem, solution = ring[0], ring[1]["flows"]
    dual = solution.dual.duals[0]
    star = dual.network._replace(first=np.zeros(9, int), capacities=dual.network.capacities * 8)
    heavy = dual.network._replace(sinks=np.array([2**29, *[1] * 8]))
    for network in (star, heavy):
        assert flow_bound(whole(problem), replace(dual, network=network)).upper >= solution.lower


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("amounts", lambda u: -u - 1e-9, "negative"),
        ("lift", lambda F: np.where(np.eye(len(F)), -1e-9, F), "negative"),
        ("diagonal", lambda D: np.append(D[1:], -1e200), "moderate"),
        ("lift", lambda F: np.triu(F + 1), "symmetric"),
        ("diagonal", lambda D: D * np.nan, "finite"),
        ("diagonal", lambda D: D[1:], "sizes"),
        ("paths", lambda paths: paths * 0 + 9, "range"),
        ("paths", lambda paths: paths.astype(int) * 0 - 1, "range"),
        ("blocks", lambda z: z + 1, "range"),
        ("blocks", lambda z: np.where(z == 0, -1, z), "range"),
    ],
)
def test_bad_multipliers_are_refused(ring, name, change, message):
    dual = ring[1]["spectral"].dual.duals[0]
    with pytest.raises(InputError, match=message):
        spectral_bound(whole(ring[0]), replace(dual, **{name: change(getattr(dual, name))}))


@pytest.mark.parametrize(
    ("pieces", "count"),
    [([0] * 8 + [1], 2), ([0] * 8 + [-1], 1), ([1] * 9, 2), ([0] * 9, 2), ([0], 1), ([-1] * 9, 0)],
)
def test_pieces_must_be_whole_parts(ring, pieces, count):
    problem, solution = ring[0], ring[1]["flows"]
    dual = replace(solution.dual, pieces=np.array(pieces), duals=[None] * count)
    with pytest.raises(InputError, match=r"piece|whole parts"):
        gc.check(problem, solution.primal, dual)


@pytest.mark.parametrize(
    ("graph", "n_passes", "sent", "load", "longest_sum"),
    [
        (named.empty(256), 1, 2.0**30, 0, 3 * 256),
        (named.path(2), 4096, 2.0**30, 0, 4096),
        (named.complete(128), 1, 0, 2.0**30, 128 * 127 / 2),
    ],
)
def test_each_long_sum_of_a_flow_has_its_allowance(graph, n_passes, sent, load, longest_sum):
    piece = whole(BestPartitionProblem(graph, "planted", 1.0))
    loads = np.full(graph.n_edges, float(load))
    dual = flows.FlowDual(network_of(piece), 0.0, 0, (None,) * n_passes, np.zeros(n_passes, int))
    true = piece.ceiling - sent + np.maximum(loads - 2, 0).sum()
    error = longest_sum * EPS * (sent + loads.sum())
    assert flows._bound(piece, sent, loads, dual).upper - true > error


@pytest.mark.parametrize(
    ("n", "n_paths", "lift", "t", "size"),
    [
        (3, 512, 0, 2.0**-20, 512 * 6 * 512),
        (128, 0, 2**20, 1, 4 * 128 * 2**20 * 128**2),
        (128, 0, 0, 2**20, 4 * 128 * 2**20 * 128**2),
    ],
)
def test_each_term_of_the_spectral_bound_has_its_allowance(n, n_paths, lift, t, size, monkeypatch):
    """`size` is that of the paths' changes, of Λ or of ρwvᵀ, times the roundings that it meets."""
    room = spectral.ROOM_FOR_CHOLESKY
    monkeypatch.setattr(operators, "largest_eigenvalue_bound", lambda _: -room)
    piece = whole(BestPartitionProblem(named.path(n), "planted", t))
    paths, F = np.tile([0, 1, 2, 2, 2], (n_paths, 1)), np.full((1, 1), float(lift))
    dual = SpectralDual(paths, np.ones(n_paths), np.zeros(n, int), F, np.zeros(n))
    assert spectral_bound(piece, dual).upper - 2 * n_paths > EPS * size


def test_a_mass_of_one_limits_the_unit_of_flow():
    piece = whole(BestPartitionProblem(nx.path_graph(3), "modularity"))
    network = network_of(piece)._replace(sources=np.array([0, 1, 1]), sinks=np.array([0, 4, 1]))
    assert flows._unit(piece, network) == 1 / 4 * 1 * (2 / 4)


def test_a_tree_is_checked_as_by_the_checker_of_cuts():
    problem = BestPartitionProblem(nx.cycle_graph(6))
    solution = gc.solve(problem)
    assert gc.check(problem, solution).proves_optimal(solution.primal)
