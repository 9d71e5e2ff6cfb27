from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import graphcert as gc
from graphcert._support.threads import in_threads, matmul

OURS = ("numpy.libs", "scipy.libs")


def blas_threads():
    gc.solve(gc.PartitionProblem(gc.problems.named.house()), max_iterations=1)
    pools = [pool for pool in threadpool_info() if pool["prefix"] == "libscipy_openblas"]
    pools = [pool for pool in pools if Path(pool["filepath"]).parent.name in OURS]
    return {pool["num_threads"] for pool in pools}


def test_blas_has_one_thread_during_a_solve_and_its_own_again_after_an_error():
    seen = []

    def look(_):
        seen.append(blas_threads())
        raise RuntimeError

    if not blas_threads():
        pytest.skip("NumPy and SciPy do not bring their own OpenBLAS here")
    with threadpool_limits(2):
        with pytest.raises(RuntimeError):
            gc.cluster(gc.problems.named.karate(), program="nuclear", callback=look)
        assert (seen, blas_threads()) == ([{1}], {2})


def test_a_threaded_product_does_not_depend_on_the_number_of_cores(monkeypatch):
    left, right = np.random.default_rng(0).standard_normal((2, 700, 700))
    product = matmul(left, right)
    assert product == pytest.approx(left @ right)
    monkeypatch.setattr("graphcert._support.threads._cores", lambda: 1)
    assert np.array_equal(matmul(left, right), product)


def test_nested_jobs_come_back_in_order_and_errors_reach_the_caller():
    table = in_threads(lambda i: in_threads(lambda j: i * j, range(5)), range(7))
    assert table == np.outer(range(7), range(5)).tolist()
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda i: 1 / i, [1, 0, 2])


@pytest.mark.parametrize(
    ("step", "workflow", "options"),
    [
        ("subgraph.best_set", "subgraph", {"signal": [1, 2, 3], "root": 0, "gamma": 0.5}),
        ("scan.scan.prepare", "scan", {"values": [1, 2, 3]}),
    ],
)
def test_the_steps_beside_the_solver_have_one_thread_too(step, workflow, options, monkeypatch):
    def look(*_, **__):
        raise RuntimeError(blas_threads())

    if not blas_threads():
        pytest.skip("NumPy and SciPy do not bring their own OpenBLAS here")
    monkeypatch.setattr(f"graphcert.workflows.{step}", look)
    with threadpool_limits(2), pytest.raises(RuntimeError, match=r"^\{1\}$"):
        getattr(gc, workflow)(gc.problems.named.path(3), **options)
