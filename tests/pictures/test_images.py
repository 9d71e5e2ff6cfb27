import runpy
from pathlib import Path

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"


def test_the_readme_picture_can_be_redrawn_and_is_small(tmp_path):
    script = runpy.run_path(str(IMAGES / "draw.py"))
    figure = script["readme"]()
    script["save"](figure, tmp_path / "readme.png")
    assert figure.axes[0].get_title() == "Les Misérables: 6 clusters, certified"
    assert (tmp_path / "readme.png").stat().st_size < 100_000
