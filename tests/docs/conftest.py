import matplotlib
import pytest
from matplotlib import pyplot


@pytest.fixture
def reader(tmp_path, monkeypatch):
    """An empty folder to work in, and pictures that are laid out but need no display."""

    def show():
        for number in pyplot.get_fignums():
            pyplot.figure(number).draw_without_rendering()
        pyplot.close("all")

    matplotlib.use("agg")
    monkeypatch.setattr(pyplot, "show", show)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    show()
