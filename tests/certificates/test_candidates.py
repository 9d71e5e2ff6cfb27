import numpy as np
import pytest
from scipy import sparse

from graphcert import InputError
from graphcert.certificates.candidates import finite_array, valid_clusters
from graphcert.problems import named
from graphcert.problems.points import Clusters, Dense


@pytest.mark.parametrize("given", [np.eye(2).tolist(), sparse.eye_array(2), Dense(np.eye(2))])
def test_each_form_of_a_matrix_is_read(given):
    assert np.array_equal(finite_array(given, "Y", 2), np.eye(2))


@pytest.mark.parametrize(
    "given", [np.ones(2), np.ones((2, 2, 2)), np.ones((1, 2)), [[1, 1], [1, np.nan]]]
)
@pytest.mark.parametrize("square", [True, False])
def test_another_shape_or_one_nan_is_refused(given, square):
    with pytest.raises(InputError, match="Y"):
        finite_array(given, "Y", 2, square=square)


@pytest.mark.parametrize(
    ("labels", "valid"),
    [
        ([0, -1, 1], [0, -1, 1]),
        ([0, 2, 2], [0, 1, 1]),
        ([-2, -1, 0], [0, -1, 1]),
        ([0, 0, 2**62], [0, 0, 1]),
        ([0.0, 0, -1], [0, 0, -1]),
    ],
)
def test_clusters_are_numbered_without_gaps(labels, valid):
    for given in (labels, Clusters(np.array(labels))):
        assert valid_clusters(named.path(3), given).labels.tolist() == valid
