import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from objectives import exact_matrix, exact_score, is_allowed, random_case
from partitions import all_partitions

import graphcert as gc
from graphcert.problems.pairs import constraints_on

PATH = gc.as_graph(nx.path_graph("abcdef"))
PAIRS = [("e", "a"), ("b", "c")]


@pytest.mark.parametrize("seed", range(36))
def test_a_problem_scores_and_allows_what_its_definition_does(seed):
    case, rng = random_case(seed, max_nodes=5), np.random.default_rng(seed)
    problem, B = gc.PartitionProblem(case.network, **case.options), exact_matrix(case)
    n = len(B)
    np.testing.assert_allclose(problem.B, ((B + B.T) / 2).astype(float), atol=1e-13)
    np.testing.assert_allclose(problem.product(np.eye(n)), problem.B, atol=1e-13)
    rows, groups = rng.permutation(n), problem.constraints.groups(n)
    moved, merged = problem.reordered(rows), problem.merged
    first = np.unique(groups, return_index=True)[1]
    for z in all_partitions(n):
        assert abs(problem.objective(z) - exact_score(B, z)) <= problem.rounding
        assert problem.allows(z) == moved.allows(z[rows]) == is_allowed(case, z)
        assert is_allowed(case, problem.constraints.imposed_on(z))
        if is_allowed(case, z):
            assert merged.allows(z[first])
            assert merged.objective(z[first]) == pytest.approx(problem.objective(z))


@pytest.mark.parametrize(
    "given",
    [
        PAIRS,
        iter(PAIRS),
        {frozenset(pair) for pair in PAIRS},
        np.array(PAIRS),
        nx.Graph(PAIRS),
        pd.DataFrame(PAIRS),
        pd.DataFrame(PAIRS, columns=["from", "to"]).assign(why="seen"),
        pl.DataFrame(PAIRS, orient="row"),
    ],
    ids=lambda given: type(given).__name__,
)
def test_pairs_in_each_of_their_forms(given):
    assert constraints_on(PATH, cannot_link=given).apart.tolist() == [[0, 4], [1, 2]]


@pytest.mark.parametrize(
    "given",
    [
        {"b": "x", "d": "x", "f": "y", "a": None, "unknown": None},
        [{"b", "d"}, {"f"}],
        np.array([-1, 7, -1, 7, -1, 0]),
        [None, "x", np.nan, "x", None, "y"],
        pd.Series({"f": 1.0, "d": 2.0, "b": 2.0, "c": np.nan}),
    ],
    ids=lambda given: type(given).__name__,
)
def test_fixed_labels_in_each_of_their_forms(given):
    constraints = constraints_on(PATH, fixed=given)
    assert constraints.together.tolist() == [0, 1, 2, 1, 3, 4]
    assert constraints.apart.tolist() == [[1, 5]]


def test_fixed_labels_from_a_file_or_an_attribute(tmp_path):
    (tmp_path / "known.csv").write_text("Node;Group\nb;x\nc;\nd;x\nf;y\n")
    network = nx.path_graph("abcdef")
    nx.set_node_attributes(network, {"b": "x", "d": "x", "f": "y"}, "party")
    for fixed in (tmp_path / "known.csv", str(tmp_path / "known.csv"), "party"):
        problem = gc.PartitionProblem(network, fixed=fixed)
        assert (problem.together.tolist(), problem.apart.tolist()) == ([0, 1, 2, 1, 3, 4], [[1, 5]])


def test_labels_in_a_file_that_look_alike_are_not_kept_apart_in_silence(tmp_path):
    (tmp_path / "known.csv").write_text("node,label\na,Left\nb,left\n")
    with pytest.raises(gc.InputError, match="'Left', 'left' may be one"):
        constraints_on(PATH, fixed=tmp_path / "known.csv")


def test_constraints_that_say_nothing_are_none():
    assert not constraints_on(PATH, [("a", "a")], [], {})
    assert not constraints_on(PATH, fixed={"a": 1})


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"cannot_link": [("a", "a")]}, "pairs 'a' with itself"),
        (
            {"must_link": [("a", "b"), ("c", "b"), ("c", "d")], "cannot_link": [("a", "c")]},
            "'a' and 'c' cannot link, but 'a' must link with 'b', and 'b' must link with 'c'.$",
        ),
        (
            {"fixed": {"a": "x", "b": "x"}, "cannot_link": [("a", "b")]},
            "'a' has the fixed label 'x', and 'b' has the fixed label 'x'",
        ),
        (
            {"fixed": {"a": "x", "b": "y"}, "must_link": [("a", "b")]},
            "labels 'x' and 'y' are different clusters, but 'a' has .* 'a' must link with 'b'",
        ),
        ({"must_link": [("a", "z")]}, "In must_link: The graph has no node 'z'"),
        ({"fixed": {"a": 1, "z": 2}}, "In the fixed labels: The graph has no node 'z'"),
        ({"fixed": [{"a"}, {"a", "b"}]}, "'a' is in two of the sets"),
        ({"fixed": [0, 1]}, "has 2 values"),
        ({"must_link": ("a", "b")}, "must be a pair of nodes, not 'a'"),
        ({"cannot_link": [("a", "b", "c")]}, "must be a pair"),
        ({"cannot_link": {"a": "b"}}, "list of pairs"),
    ],
)
def test_a_contradiction_or_a_mistake_is_named(known, message):
    with pytest.raises(gc.InputError, match=message):
        gc.cluster(PATH, **known)


def test_a_long_chain_is_shown_by_its_ends():
    chain = nx.path_graph(1000)
    with pytest.raises(gc.InputError, match=r"2 must link with 3, and 993 more links.* 999\.$"):
        gc.PartitionProblem(chain, must_link=chain.edges, cannot_link=[(0, 999)])


def test_added_constraints_cannot_lose_those_on_pairs():
    with pytest.raises(gc.InputError, match="as the equations"):
        gc.ConstrainedProblem(gc.PartitionProblem(PATH, must_link=PAIRS))


@pytest.mark.parametrize("fixed", [{"a": 1, "f": -1}, {"a": "1", "f": "-1"}, [1, 1, 1, -1, -1, -1]])
def test_the_fixed_labels_one_and_minus_one_have_two_readings(fixed):
    with pytest.raises(gc.InputError, match="may name a second cluster"):
        constraints_on(PATH, fixed=fixed)
    assert constraints_on(PATH, fixed={"a": 1, "b": 1}).together.tolist() == [0, 0, 1, 2, 3, 4]
