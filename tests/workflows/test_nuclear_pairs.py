"""Program (2) with pair weights and constraints, from the oracle to the command line."""

import itertools
import json

import numpy as np
import pytest
from weighted_pairs import check_clusters, check_solution, meets, random_case, verdict_on

import graphcert as gc
from graphcert.cli.main import main
from graphcert.problems import planted_partition
from graphcert.problems.points import Clusters, by_falling_size


@pytest.mark.parametrize("seed", range(30))
def test_brackets_and_labels_agree_with_cvxpy_and_brute_force(seed):
    case = random_case(seed)
    assert check_solution(case).status == "optimal"
    check_clusters(case)


@pytest.mark.parametrize(
    ("solver", "options"),
    [
        ("scs", {}),
        ("clarabel", {"form": "printed"}),
        ("plain-alm", {}),
        ("algorithm-1-mended", {"tol": 0.05}),
        ("alm", {"presolve": False}),
    ],
)
def test_every_solver_takes_weights_and_constraints(solver, options):
    case = next(
        case
        for case in map(random_case, range(1, 200, 3))
        if case.must_link and case.cannot_link and (case.W == 0).any() and len(case.A) > 5
    )
    assert check_solution(case, solver, **{"tol": 1e-4} | options).status == "optimal"


@pytest.mark.parametrize("seed", range(20))
def test_the_checker_repairs_any_point_into_the_box(seed):
    case, rng = random_case(seed), np.random.default_rng(seed)
    problem, n = case.problem(), len(case.A)
    best = gc.solve(problem, tol=1e-4)
    for candidate in (rng.integers(-1, 3, n), rng.normal(size=(n, n))):
        bracket = gc.check(problem, candidate, rng.normal(size=(n, n)))
        assert bracket.lower <= best.upper
        assert bracket.upper >= best.lower
        assert bracket.upper == pytest.approx(problem.objective(bracket.matrix))
        assert all(bracket.matrix[i, j] == 1 for i, j in case.must_link)
        assert all(bracket.matrix[i, j] == 0 for i, j in case.cannot_link)
        assert not isinstance(bracket.primal, Clusters) or meets(case, bracket.primal.labels)


def test_the_mask_recovers_clusters_that_missing_edges_would_split():
    planted = planted_partition([40, 40], 0.9, 0.05)
    half = np.arange(80) % 2
    mask = (half[:, None] == half) | (np.random.default_rng(0).random((80, 80)) < 0.25)
    mask &= mask.T
    seen = planted.graph.adjacency.toarray() * mask
    result = gc.cluster(seen, program="nuclear", pair_weights=mask)
    assert result.status == "certified"
    assert np.array_equal(result.clusters.labels, planted.labels)
    assert verdict_on(result).parameters["unobserved"] == (~mask).sum() // 2
    assert gc.cluster(seen, program="nuclear").n_clusters == 4


def test_constraints_against_the_data_are_met_and_proved():
    planted = planted_partition([20, 20, 20], 0.95, 0.02)
    fixed = dict.fromkeys(range(40), "joined") | {59: "other"}
    result = gc.cluster(planted.graph, program="nuclear", fixed=fixed)
    assert result.status == "certified"
    assert result.clusters.sizes.tolist() == [40, 20]
    assert verdict_on(result).optimal
    assert result.value > gc.solve(result.problem.unconstrained).upper


def test_the_number_of_clusters_is_met_under_constraints_or_refused():
    graph = planted_partition([10, 10, 10], 0.95, 0.05).graph
    labels = gc.cluster(graph, 2, program="nuclear", cannot_link=[(0, 10), (0, 20)]).labels
    assert labels[0] != labels[10] == labels[20]
    with pytest.raises(gc.InputError, match="constraints"):
        gc.cluster(graph, 2, program="nuclear", fixed={0: "a", 10: "b", 20: "c"})


def test_names_and_order_do_not_change_the_answer():
    planted = planted_partition([15, 15, 15], 0.6, 0.2, observed=0.8)
    rows, results = np.random.default_rng(0).permutation(45), []
    for order in (np.arange(45), rows):
        options = {"pair_weights": planted.mask[np.ix_(order, order)], "must_link": [(0, 44)]}
        results.append(gc.cluster(planted.graph.subgraph(order), program="nuclear", **options))
    first, other = results
    assert first.bound == other.bound
    assert np.array_equal(first.clusters.matrix()[np.ix_(rows, rows)], other.clusters.matrix())


def test_a_start_that_costs_less_than_the_rounding_is_kept():
    planted = planted_partition([15, 15, 15], 0.55, 0.2)
    plain = gc.cluster(planted.graph, program="nuclear")
    started = gc.cluster(planted.graph, program="nuclear", start=by_falling_size(planted.labels))
    assert started.value <= plain.value * (1 + 1e-6)


def test_the_command_line_takes_files_and_saves_a_proof(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pairs = [*itertools.combinations("abcdef", 2), *itertools.combinations("vwxyz", 2), "av"]
    files = {
        "edges.csv": "".join(f"{u},{v}\n" for u, v in pairs if (u, v) != ("b", "c")),
        "unobserved.csv": "b,c\n",
        "weights.csv": "source,target,weight\na,v,0.5\n",
        "apart.csv": "a,z\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    options = "--unobserved unobserved.csv --pair-weights weights.csv --cannot-link apart.csv"
    assert main(f"cluster edges.csv --program nuclear {options} --proof p --json".split()) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["status"] == "certified"
    assert answer["value"] == pytest.approx(11 + answer["parameters"]["c_edge"])
    assert gc.verify("p", "edges.csv").optimal


def test_more_clusters_than_the_links_allow_are_refused():
    with pytest.raises(gc.InputError, match="at most 2 clusters, not 4"):
        gc.cluster(gc.problems.named.path(6), 4, fixed=[0, 0, 0, 1, 1, 1], program="nuclear")
