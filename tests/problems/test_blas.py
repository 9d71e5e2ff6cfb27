import pytest
from threadpoolctl import threadpool_limits

import graphcert as gc
from graphcert.problems.blas import _scipys_own


def test_scipys_threads_rest_during_a_solve_and_come_back_after_an_error():
    if not _scipys_own():
        pytest.skip("NumPy and SciPy share one BLAS")
    (blas,), seen = _scipys_own(), []

    def look(_):
        seen.append(blas.get_num_threads())
        raise RuntimeError

    with threadpool_limits(2):
        with pytest.raises(RuntimeError):
            gc.cluster(gc.problems.named.karate(), program="nuclear", callback=look)
        assert (seen, blas.get_num_threads()) == ([1], 2)
