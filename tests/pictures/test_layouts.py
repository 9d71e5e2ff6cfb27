import numpy as np
import pytest
from hypothesis import given
from scipy.spatial.distance import cdist, pdist

import graphcert as gc
from graphcert.problems import named
from graphcert.problems.planted import planted_partition
from graphcert.testing.strategies import graphs


@given(graphs(max_nodes=12))
def test_every_node_has_a_place_of_its_own_and_always_the_same(graph):
    xy = gc.pictures.layout(graph)
    assert xy.shape == (graph.n_nodes, 2)
    assert np.isfinite(xy).all()
    assert pdist(xy).min(initial=1) > 0.05
    np.testing.assert_array_equal(xy, gc.pictures.layout(graph))


@pytest.mark.parametrize("side", [6, 40], ids=["all pairs", "pivots"])
def test_a_grid_is_drawn_as_an_upright_grid(side):
    graph = named.grid(side, side)
    xy, (i, j) = gc.pictures.layout(graph), graph.edges
    truth = np.column_stack(np.divmod(np.arange(side**2), side))
    assert np.corrcoef(pdist(xy), pdist(truth))[0, 1] > 0.99
    steps = np.sort(np.abs(xy[i] - xy[j]), axis=1)
    assert np.median(steps[:, 0] / steps[:, 1]) < 0.1


def test_components_do_not_overlap():
    planted = planted_partition([30, 9, 9, *[3] * 50], 1, 0, outliers=20)
    xy, z = gc.pictures.layout(planted.graph), planted.labels
    for cluster in range(z.max() + 1):
        low, high = xy[z == cluster].min(axis=0), xy[z == cluster].max(axis=0)
        assert not ((xy[z != cluster] >= low) & (xy[z != cluster] <= high)).all(axis=1).any()


def test_labels_part_the_clusters_of_a_dense_graph():
    planted = planted_partition([40] * 3, 0.5, 0.2)
    xy, z = gc.pictures.layout(planted.graph, planted.labels), planted.labels
    nearest = (cdist(xy, xy) + 1e9 * np.eye(120)).argmin(axis=1)
    assert (z[nearest] == z).all()
