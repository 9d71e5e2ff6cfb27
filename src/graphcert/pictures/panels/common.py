"""What the panels of all reports share."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from graphcert.pictures.hotspots import hotspot
from graphcert.pictures.layouts import layout
from graphcert.pictures.places import Positions
from graphcert.pictures.runs import bracket
from graphcert.pictures.views import MOST_NODES
from graphcert.workflows.clustering.result import ClusterResult
from graphcert.workflows.scan.result import ScanResult
from graphcert.workflows.subgraph import SubgraphResult

# A graph of more nodes also gets a close view of its hotspot.
CLOSE_VIEW = 400


class Panel(NamedTuple):
    """A picture, and how to read it."""

    caption: str
    draw: Callable[..., Any]
    is_wide: bool = False


def run_panels(result: ClusterResult | SubgraphResult) -> Iterator[Panel]:
    if result.solution is not None and len(result.solution.history) > 1:
        yield Panel(
            "The optimum lies between the two lines at every step.",
            partial(bracket, result),
        )


def map_panels(
    result: ScanResult | SubgraphResult,
    xy: Positions,
    own_panels: Callable[[Any, Positions, str], Iterator[Panel]],
) -> list[Panel]:
    """A result's own panels, on the map or else on a layout, and a close view of its first set."""
    where = "at the nodes' coordinates" if xy is not None else "on a layout, which is not a map"
    close = partial(hotspot, result, xy, cluster=1)
    if xy is None and result.graph.n_nodes <= MOST_NODES:
        xy = layout(result.graph)
    panels, first = list(own_panels(result, xy, where)), result.groups()[0]
    if xy is not None and result.graph.n_nodes > max(CLOSE_VIEW, 10 * len(first.nodes)):
        panels.insert(1, Panel(f"{first.title}, with the nodes nearest to it.", close))
    return panels
