"""The verifier refuses a strict dual point that passes only within the a-priori rounding error."""

from types import SimpleNamespace

import numpy as np
import pytest

from graphcert.proofs import nuclear

U = 2.0**-53


@pytest.fixture
def refusals(monkeypatch):
    """The reasons that the verifier gives, for an objective in plain floats."""
    reasons = []
    monkeypatch.setattr(nuclear, "require", lambda holds, why: holds or reasons.append(why))
    monkeypatch.setattr(nuclear, "nearest", float)
    monkeypatch.setattr(nuclear, "_cost", lambda *_: 0)
    return reasons


def check_one_cluster(n, margin, scale=0.0, rho=0.0):
    Z = np.full((n, n), 1 / n)
    B = SimpleNamespace(matrix=lambda: Z + margin, scale=scale, rho=rho)
    nuclear._strict(B, np.zeros(n, dtype=int), Z)


@pytest.mark.parametrize(
    ("n", "margin", "scale", "rho"),
    [
        # Three terms, each a mean of n entries below 1; then one rounding of each part of B.
        (64, 3 * 64 * U, 0, 0),
        (2, 3 * 2 * U, 0, 0),
        (2, 2**20 * U, 2**20, 0),
        (2, 2**20 * U, 0, 2**20),
    ],
)
def test_a_margin_within_rounding_is_refused(refusals, n, margin, scale, rho):
    check_one_cluster(n, 0.25, scale, rho)
    assert not refusals
    check_one_cluster(n, margin, scale, rho)
    assert refusals


@pytest.mark.usefixtures("refusals")
@pytest.mark.parametrize("n", [1, 64])
def test_the_norm_allows_for_forming_the_difference(monkeypatch, n):
    errors = []
    monkeypatch.setattr(nuclear, "_require_contraction", lambda _, error: errors.append(error))
    check_one_cluster(n, 0.25)
    # Rounding P costs u in norm, and rounding W = Z − P costs u ‖W‖_F ≤ u √n.
    assert errors[0] >= U * (1 + n**0.5)
