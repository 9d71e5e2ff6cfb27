"""The table and the pictures in the report of a `ScanResult`."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from graphcert._support.text import counted
from graphcert.pictures.areas import MOST_NAMES, choropleth, has_areas
from graphcert.pictures.graphs import graph
from graphcert.pictures.hotspots import hotspot, null_distribution
from graphcert.pictures.panels.common import Panel, map_panels
from graphcert.pictures.places import Positions
from graphcert.workflows.scan.result import Hotspot, ScanResult, p_text

INCLUSION = "How sure the outlines are: the chance to be in a listed cluster, if that one is real."
# The most clusters that get a close view, and the most names in a row of the table.
CLOSE_VIEWS, NAMES = 4, 4


def contents(result: ScanResult, xy: Positions) -> tuple[str, list[Panel]]:
    """The report's title and panels."""
    if has_areas(result.graph):
        return "Hotspots", [*_area_panels(result), *_test_panels(result)]
    return "Hotspots", [*map_panels(result, xy, _node_panels), *_test_panels(result)]


def table(result: ScanResult) -> tuple[list[str], list[list[str]]]:
    """The headings, and a row for each cluster and for each of its peaks."""
    first, unit = result.clusters[0], "area" if has_areas(result.graph) else "node"
    columns: dict[str, Callable[[Hotspot], str]] = {"Where": partial(_where, unit=unit)}
    if result.direction == "both":
        columns["Direction"] = lambda each: each.direction
    if first.population is not None:
        columns["Population"] = lambda each: f"{each.population:,.0f}"
    if result.model == "gaussian":
        columns["Mean"] = lambda each: f"{each.rate:,.4g}"
        columns["Mean of the map"] = lambda _: f"{np.nanmax(result.expected):,.4g}"
    else:
        columns["Observed"] = lambda each: f"{round(each.observed, 1):,.15g}"
        columns["Expected"] = lambda each: f"{each.expected:,.1f}"
        if first.rate is not None:
            per = 100_000 if first.rate < 0.02 else 100
            columns[f"Crude rate per {per:,}"] = lambda each: f"{per * (each.rate or 0):,.1f}"
        columns["Relative risk"] = lambda each: f"{each.relative_risk or 0:,.2f}"
    columns["p"] = lambda each: p_text(each.p_value)
    if result.variation is not None:
        columns["Classical p"] = lambda each: p_text(each.classical_p_value)
    if result.replicates:
        columns["Significant"] = lambda each: "yes" if each.is_significant else "no"
    rows = [
        [f"{rank}.{k} (peak)" if k else str(rank), *(cell(each) for cell in columns.values())]
        for rank, cluster in enumerate(result.clusters, start=1)
        for k, each in enumerate((cluster, *cluster.peaks))
    ]
    return ["Cluster", *columns], rows


def _where(cluster: Hotspot, unit: str) -> str:
    first, more = cluster.labels[:NAMES], len(cluster.labels[NAMES:])
    names = ("; " if any("," in name for name in first) else ", ").join(first)
    return f"{names} and {counted(more, f'more {unit}')}" if more else names


def _area_panels(result: ScanResult) -> Iterator[Panel]:
    outlined = "Significant clusters are outlined and numbered"
    if not result.clusters[0].is_significant:
        outlined = "The dashed line is the most likely cluster"
    caption = f"Red areas are above what is expected, and blue ones below. {outlined}."
    yield Panel(caption, partial(choropleth, result), is_wide=True)
    if result.graph.n_nodes > MOST_NAMES:
        for rank in range(1, min(len(result.marked), CLOSE_VIEWS) + 1):
            yield Panel(f"Cluster {rank}, close up.", partial(choropleth, result, cluster=rank))
    yield Panel(INCLUSION, partial(choropleth, result, result.weights, label="chance", names=False))


def _node_panels(result: ScanResult, xy: Positions, where: str) -> Iterator[Panel]:
    caption = f"The most likely cluster and any others with p ≤ 0.05, {where}."
    yield Panel(caption, partial(hotspot, result, xy))
    excess, label = result.observed - result.expected, "observed − expected"
    if result.model != "gaussian":
        excess = excess / np.sqrt(np.where(result.expected > 0, result.expected, np.nan))
        label = "(observed − expected) ÷ √expected"
    # Without a place for every node, the picture is centred on the set that it rings.
    nodes = result.clusters[0].nodes if xy is None else None
    yield Panel(
        "The data: red is above what the null hypothesis expects, and blue below.",
        partial(graph, result, values=excess, nodes=nodes, positions=xy, label=label),
    )
    yield Panel(INCLUSION, partial(graph, result, nodes=nodes, positions=xy))


def _test_panels(result: ScanResult) -> Iterator[Panel]:
    if result.replicates:
        yield Panel(
            "The p-value is the rank of the real map among maps with no cluster.",
            partial(null_distribution, result),
        )
