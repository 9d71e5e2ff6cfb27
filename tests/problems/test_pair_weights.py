import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphcert as gc
from graphcert.problems import named, planted_partition, working_weights
from graphcert.problems.points import Clusters

NAMES = ["d", "b", "a", "c"]
GRAPH = gc.Graph.from_edges(NAMES, [0, 1, 2], [1, 2, 3])
W = np.array([[1, 0, 1, 1], [0, 1, 1, 2.5], [1, 1, 1, 1], [1, 2.5, 1, 1]])
TRIPLES = [("b", "d", 0), ("b", "c", 2.5)]
FRAME = pd.DataFrame(W, NAMES, NAMES).loc[sorted(NAMES), sorted(NAMES)]


def weights_of(**options):
    return gc.ClusteringProblem(GRAPH, 0.5, 0.25, **options).pair_weights


@pytest.mark.parametrize(
    "given",
    [
        W,
        W - np.eye(4),
        W.tolist(),
        sparse.csr_array(W),
        FRAME,
        TRIPLES,
        list(map(list, TRIPLES)),
        {(u, v): weight for u, v, weight in TRIPLES},
        pd.DataFrame(TRIPLES, columns=["source", "target", "weight"]),
        nx.Graph([(u, v, {"weight": weight}) for u, v, weight in TRIPLES]),
    ],
)
def test_every_form_gives_the_same_weights(given):
    assert np.array_equal(weights_of(pair_weights=given), W)


@pytest.mark.parametrize(
    "text",
    [
        "b,d,0\nb,c,2.5\n",
        "Source;Target;Weight\nd;b;0\n\nc;b;2,5\n",
        "b d 0\nd b 0\nb c 2.5\nc b 2.5\n",
        FRAME.to_csv(),
    ],
)
def test_so_do_files(text, tmp_path):
    (tmp_path / "weights.csv").write_text(text)
    assert np.array_equal(weights_of(pair_weights=tmp_path / "weights.csv"), W)


def test_unobserved_pairs_have_the_weight_0_whatever_else_is_said():
    both = weights_of(pair_weights=[("b", "c", 2.5), ("b", "d", 7)], unobserved=[("d", "b")])
    assert np.array_equal(both, W)
    assert np.array_equal(weights_of(pair_weights=W > 0), weights_of(unobserved=[("d", "b")]))
    assert np.array_equal(weights_of(pair_weights=[("d", "b", 0)]), W > 0)


def test_weights_of_1_are_no_weights():
    assert weights_of(pair_weights=np.ones((4, 4))) is weights_of(unobserved=[]) is None


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (np.ones((3, 3)), "shape"),
        (np.triu(W), "symmetric"),
        (-W, "egative"),
        (W * np.nan, "pair_weights"),
        (W * 1e20, "from 1e-12"),
        (np.eye(4), "Every pair"),
        ([("b", "x", 2)], "no node 'x'"),
        ([("b", "d")], "unobserved"),
        (3, "pair_weights"),
    ],
)
def test_bad_weights_are_refused(given, cause):
    with pytest.raises(gc.InputError, match=cause):
        weights_of(pair_weights=given)


def test_an_unobserved_pair_costs_nothing_whether_or_not_it_has_an_edge():
    joined = gc.ClusteringProblem(named.path(4), 0.5, 0.25, unobserved=[(1, 2), (0, 3)])
    parted = gc.ClusteringProblem([(0, 1), (2, 3)], 0.5, 0.25, unobserved=[(1, 2), (0, 3)])
    assert np.array_equal(joined.B, parted.B)
    assert joined.constant == parted.constant == 4
    assert joined.clustering_objective(Clusters(np.zeros(4, int))) == 4 + 4 * 0.25


def test_a_common_factor_in_the_weights_moves_into_the_prices():
    planted = planted_partition([15, 15], 0.8, 0.1, observed=0.7)
    plain, scaled = (
        gc.ClusteringProblem(planted.graph, pair_weights=k * planted.mask) for k in (1, 64)
    )
    assert np.allclose(plain.B, scaled.B)


def test_working_weights_count_only_the_observed_pairs():
    planted = planted_partition([100, 100], 0.8, 0.2, observed=0.3)
    weights = working_weights(planted.graph, planted.labels, pair_weights=planted.mask)
    assert weights.c_non_edge / sum(weights) == pytest.approx(0.5, abs=0.02)


def test_the_random_model_returns_its_mask():
    planted = planted_partition([150, 150], 0.8, 0.2, outliers=50, observed=0.4, shuffle=True)
    A, mask = planted.graph.adjacency.toarray() > 0, planted.mask
    inside, pairs = Clusters(planted.labels).matrix() > 0, ~np.eye(350, dtype=bool)
    assert np.array_equal(mask, mask.T)
    assert mask[A].all()
    for part, density in ((inside & pairs, 0.8), (~inside & pairs, 0.2)):
        assert mask[part].mean() == pytest.approx(0.4, abs=0.015)
        assert A[part & mask].mean() == pytest.approx(density, abs=0.02)
    assert planted_partition([5, 5], 1, 0).mask.all()


@pytest.mark.parametrize("options", [{"unobserved": [(0, 1)]}, {"cannot_link": [(0, 4)]}])
def test_what_needs_all_pairs_alike_says_so(options):
    problem = gc.ClusteringProblem(named.house(), 0.5, 0.25, **options)
    with pytest.raises(gc.InputError, match="cannot take"):
        gc.certificates.four_conditions(problem, [0, 0, 0, 1, 1])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_matrix_need_only_be_symmetric_up_to_rounding(form):
    assert weights_of(pair_weights=form(W + 1e-15 * np.triu(W, 1))) == pytest.approx(W)
