import numpy as np
import pytest

from graphcert.certificates.closed_form import operators
from graphcert.certificates.closed_form.operators import as_matrix, at_most_one
from graphcert.certificates.spectrum import Estimate


def test_a_matrix_is_put_together_from_its_blocks(monkeypatch):
    monkeypatch.setattr(operators, "COLUMNS_AT_A_TIME", 2)
    matrix = np.arange(25.0).reshape(5, 5)
    assert np.array_equal(as_matrix(matrix.dot, 5), matrix)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("excess", [-1e-3, 0, 5e-12, 1e-10, 1e-8])
def test_a_tie_is_paid_for_and_anything_larger_fails(basis, sign, excess):
    top = 1 + excess
    matrix = np.diag([sign * top, 0.5, 0])
    verdict = at_most_one(matrix.dot, 3, 0, two_sided=True)
    if excess > 1e-11:
        assert (verdict.excess, verdict.failure_probability) == (None, 0)
    else:
        assert max(top - 1, 0) <= verdict.excess < 2e-11
        assert verdict.measure() >= top - 1e-15
        assert (verdict.excess > 0) == (excess >= 0) or basis == "Lanczos"


def test_lanczos_proves_nothing_at_its_step_limit(monkeypatch):
    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", 0)
    monkeypatch.setattr(operators, "MAX_LANCZOS_STEPS", 2)
    verdict = at_most_one(np.diag(np.linspace(0, 0.99, 9)).dot, 9, 0)
    assert (verdict.excess, verdict.failure_probability) == (None, 0)
    assert verdict.measure() > 1


def test_a_tie_is_paid_for_at_the_upper_estimate(monkeypatch):
    monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", 0)
    monkeypatch.setattr(operators, "lanczos_estimates", lambda *_, **__: [Estimate(1, 1 + 2**-40)])
    assert at_most_one(np.eye(2).dot, 2, 0).excess == 2**-40
