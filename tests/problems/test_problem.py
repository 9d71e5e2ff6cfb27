import copy
import math
import pickle

import networkx as nx
import pytest

import graphcert as gc
from graphcert.problems import named

HOUSE = named.house()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_is_as_unchangeable_as_the_problem(clone):
    problem = gc.ClusteringProblem(HOUSE, 0.5, 0.4)
    before = problem.A.copy()
    twin = clone(problem)
    assert (before == twin.A).all()
    for array in (twin.A, twin.graph.adjacency.data, twin.graph.degrees):
        assert not array.flags.writeable
    with pytest.raises(AttributeError, match="cannot be changed"):
        del twin.c_edge


@pytest.mark.parametrize(
    "build",
    [
        lambda size: gc.ClusteringProblem(HOUSE, size, 1),
        lambda size: gc.ClusteringProblem(HOUSE, 1, size),
        lambda size: gc.ClusteringProblem(HOUSE, 1 / size, 1 / size),
        lambda size: gc.PartitionProblem(HOUSE, resolution=size),
        lambda size: gc.PartitionProblem(HOUSE.adjacency * size, resolution=size),
        lambda size: gc.PartitionProblem(HOUSE.adjacency / size),
    ],
)
def test_extreme_coefficients_give_a_finite_bracket_or_a_refusal(build):
    solution = gc.solve(build(1e12), max_iterations=30)
    assert -math.inf < solution.lower <= solution.upper < math.inf
    with pytest.raises(gc.InputError, match="must be from"):
        build(1e308)


def test_a_solution_of_an_unlike_problem_is_refused_by_name():
    problem = gc.ClusteringProblem(HOUSE, 0.5, 0.4)
    smaller = gc.solve(gc.ClusteringProblem(nx.path_graph(3), 0.5, 0.4), time_limit=math.inf)
    with pytest.raises(gc.InputError, match="warm start is for a graph of 3 nodes"):
        gc.solve(problem, warm_start=smaller)
    with pytest.raises(gc.InputError, match="candidate solves a ClusteringProblem"):
        gc.check(gc.SubgraphProblem(nx.path_graph(3), [1, 2, 3], root=0, gamma=0.5), smaller)
