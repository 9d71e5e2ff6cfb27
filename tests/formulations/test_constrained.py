import cvxpy as cp
import numpy as np
import pytest

import graphcert as gc
from graphcert.formulations import nuclear, partition, subgraph
from graphcert.problems import named, planted_partition
from graphcert.problems.constrained import ConstrainedProblem

GRAPH = planted_partition([4, 4], 0.8, 0.2, seed=1).graph
CLUSTERING = gc.ClusteringProblem(GRAPH, 0.6, 0.5)
GRID = gc.SubgraphProblem(named.grid(3, 3), [1, 0, 2, 5, 0, 1, 0, 3, 4], root=4, gamma=0.5)
CONSTRAINTS = {
    "none": lambda Y: [],
    "links": lambda Y: [Y[0, 7] == 1, Y[7, 3] >= 1, Y[0, 1] == 0],
    "equal sizes": lambda Y: [cp.sum(Y, axis=1) == 3.3],
    "a third": lambda Y: [3 * Y[0, 1] == 1, cp.sum(Y) <= 20],
    "links in a sum": lambda Y: [Y[0, 5] + Y[1, 6] >= 2],
    "an equality in halves": lambda Y: [Y[0, 5] + Y[1, 6] >= 0.7, Y[0, 5] + Y[1, 6] <= 0.7],
    "a repeated equality": lambda Y: [Y[0, 5] + Y[2, 3] == 0.3, 2 * (Y[5, 0] + Y[3, 2]) == 0.6],
    "tiny coefficients": lambda Y: [cp.NonNeg(1e-3 * Y[0, 5] - 5e-4)],
}


def assert_brackets_the_extended_model(model, objective, constraints):
    solution = gc.solve(model.constrained(constraints), tol=1e-5)
    extended = cp.Problem(model.problem.objective, model.problem.constraints + constraints)
    assert solution.status == "optimal"
    assert solution.value == pytest.approx(extended.solve("CLARABEL"), rel=1e-3)
    assert objective(solution.matrix) == pytest.approx(solution.value, rel=1e-9)


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_program_2(name):
    model = nuclear.linear_form(CLUSTERING)
    assert_brackets_the_extended_model(model, CLUSTERING.objective, CONSTRAINTS[name](model.Y))


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_the_tightening(name):
    model = partition.partition_model(problem := gc.PartitionProblem(GRAPH))
    constraints = CONSTRAINTS[name](model.Y)
    assert_brackets_the_extended_model(model, lambda Y: np.vdot(problem.B, Y), constraints)


@pytest.mark.parametrize(
    ("build", "constraints"),
    [
        (subgraph.sdp_model, lambda m: [m.diagonal <= 0.2]),
        (subgraph.sdp_model, lambda m: [m.diagonal[4] == 0.5, m.M[3, 8] <= 0.01]),
        (subgraph.block_model, lambda m: [m.diagonal[0] >= 0.1]),
        (subgraph.cone_model, lambda m: [cp.sum(m.on_edges) >= 1.3]),
    ],
)
def test_the_subgraph_sdp(build, constraints):
    model = build(GRID)
    assert_brackets_the_extended_model(model, lambda M: np.vdot(GRID.C, M), constraints(model))


def test_an_excluded_node_cuts_off_those_behind_it():
    problem = gc.SubgraphProblem(named.path(5), [3, 4, 0, 9, 9], root=0, gamma=0.1)
    model = subgraph.sdp_model(problem)
    solution = gc.solve(model.constrained([model.diagonal[2] == 0]))
    assert solution.status == "optimal"
    assert solution.lower <= 3**2 + 4**2 <= solution.upper


def test_the_bracket_is_right_where_a_conic_solvers_value_is_not():
    problem = gc.SubgraphProblem(named.path(20), [1] * 19 + [10], root=0, gamma=0.4)
    model, free = subgraph.sdp_model(problem), gc.solve(problem)
    # The optimum meets this constraint, so adding it changes nothing. Clarabel claims 2% more.
    assert free.matrix.diagonal().max() < 0.4
    solution = gc.solve(model.constrained([model.diagonal <= 0.4]))
    assert solution.status == "optimal"
    assert max(solution.lower, free.lower) <= min(solution.upper, free.upper)
    too_good = 0.9995 * free.matrix + 0.0005 * np.diag(np.eye(20)[19])
    assert np.vdot(problem.C, too_good) > 1.001 * free.upper
    assert 0 < gc.check(solution.problem, too_good, solution.dual).lower <= free.upper


def test_scs_and_the_printed_form():
    model = nuclear.as_printed(CLUSTERING)
    problem = model.constrained(cp.sum(model.Y, axis=0) <= 3)
    first, second = gc.solve(problem, "scs", tol=1e-4), gc.solve(problem)
    assert first.status == "optimal"
    assert max(first.lower, second.lower) <= min(first.upper, second.upper)


@pytest.mark.parametrize(
    "constraints",
    [lambda Y: [Y[0, 1] >= 2], lambda Y: [Y[0, 1] >= 0.9, Y[1, 2] >= 0.9, Y[0, 2] == 0]],
)
def test_constraints_that_allow_no_point_give_none(constraints):
    model = partition.partition_model(gc.PartitionProblem(GRAPH))
    solution = gc.solve(model.constrained(constraints(model.Y)))
    assert (solution.status, solution.lower) == ("stalled", -np.inf)
    assert "No point was proved feasible" in solution.message
    with pytest.raises(gc.GraphcertError, match="No feasible point"):
        _ = solution.matrix


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        (lambda Y: cp.sum_squares(Y) <= 1, "not a linear"),
        (lambda Y: Y >> 0, "not a linear"),
        (lambda Y: True, "not a linear"),
        (lambda Y: Y[0, 1] <= cp.Variable(), "no variable but"),
        (lambda Y: Y[0, 1] <= cp.Parameter(), "has no value"),
    ],
)
def test_other_constraints_are_refused(constraint, cause):
    model = nuclear.linear_form(CLUSTERING)
    with pytest.raises(gc.InputError, match=cause):
        model.constrained([constraint(model.Y)])


def test_wrong_rows_are_refused():
    for rows, cause in [
        ({"A_ub": np.ones(64)}, "both"),
        ({"A_eq": np.ones((1, 8)), "b_eq": [1]}, r"\(1, 64\)"),
        ({"A_ub": np.ones(64), "b_ub": np.nan}, "at most"),
    ]:
        with pytest.raises(gc.InputError, match=cause):
            ConstrainedProblem(CLUSTERING, **rows)


def test_no_proof_file_passes_it_off_as_the_plain_program(tmp_path):
    with pytest.raises(gc.InputError, match="added constraints"):
        gc.save_proof(gc.solve(ConstrainedProblem(CLUSTERING)), tmp_path / "proof")


def test_only_a_convex_program_takes_added_constraints():
    with pytest.raises(gc.InputError, match="not a BestPartitionProblem"):
        ConstrainedProblem(gc.BestPartitionProblem(GRAPH))
