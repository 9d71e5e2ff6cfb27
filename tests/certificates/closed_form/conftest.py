import pytest

from graphcert.certificates.closed_form import operators


@pytest.fixture(params=["Cholesky", "Lanczos"])
def basis(request, monkeypatch):
    """Run a test once with each way of bounding a spectrum."""
    if request.param == "Lanczos":
        monkeypatch.setattr(operators, "MAX_CHOLESKY_NODES", 0)
    return request.param
