"""A result as one HTML page that needs no other file, no network and no script."""

import base64
import io
from functools import partial
from importlib import metadata, resources

import jinja2
from matplotlib.figure import Figure

from graphcert._support.errors import InputError
from graphcert._support.text import counted
from graphcert.files.paths import FilePath
from graphcert.files.write.output import atomic_write, check_output, check_replaceable
from graphcert.pictures.areas import choropleth, has_areas
from graphcert.pictures.panels import clusters, scan, subgraph
from graphcert.pictures.panels.common import Panel
from graphcert.pictures.places import Positions, coordinates
from graphcert.workflows.clustering.result import ClusterResult
from graphcert.workflows.result import Result
from graphcert.workflows.scan.result import Hotspot, ScanResult
from graphcert.workflows.subgraph import SubgraphResult

# These keep the page of any graph to a few MB.
MOST_GROUPS, MOST_NAMES = 1_000, 60_000


def save_report(
    result: Result, path: FilePath, command: str | None = None, *, positions: Positions = None
) -> None:
    """Write the answer, its pictures, its members by name and what it rests on as one page.

    Args:
        path: A name that ends in .html. The graph's own file is never replaced.
        command: The command or code that reproduces the result, to be shown as it is.
        positions: The nodes' coordinates, in any form that `graph` takes.
    """
    if not isinstance(result, Result):
        raise InputError("A report needs the result of cluster, judge, subgraph or scan.")
    whole = result.graph
    check_output(path, (".html", ".htm"), [whole.file])
    check_replaceable(path, "report")
    title, panels = _contents(result, positions)
    groups, test = result.groups(), {}
    if isinstance(result, ScanResult):
        pairs = zip(groups, result.clusters, strict=True)
        groups = [group._replace(nodes=_with_codes(cluster)) for group, cluster in pairs]
        test = {"verdict": result.verdict(), "table": scan.table(result)}
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = environment.from_string(template).render(
        title=title,
        source=whole.file and whole.file.name,
        size=f"{counted(whole.n_nodes, 'node')}, {counted(whole.n_edges, 'edge')}",
        facts=result.facts(),
        explanation=result.explain().splitlines(),
        pictures=[(panel.caption, _png(panel), panel.is_wide) for panel in panels],
        groups=groups[:MOST_GROUPS],
        more_groups=len(groups[MOST_GROUPS:]),
        most_names=_names_each([len(group.nodes) for group in groups[:MOST_GROUPS]]),
        notes=result.notes,
        command=command,
        version=metadata.version("graphcert"),
        **test,
    )
    with atomic_write(path, [whole.file]) as stream:
        stream.write(page.encode(errors="backslashreplace"))


def _with_codes(cluster: Hotspot) -> list[str]:
    pairs = zip(cluster.labels, map(str, cluster.nodes), strict=True)
    return [code if name == code else f"{name} ({code})" for name, code in pairs]


def _names_each(sizes: list[int]) -> int:
    """The most names to list for a group, so that there are `MOST_NAMES` at most in all."""
    room = MOST_NAMES
    for listed, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - listed)):
            return share
        room -= size
    return MOST_NAMES


def _png(panel: Panel) -> str:
    # A figure made without pyplot needs no display and is not registered anywhere.
    figure = Figure((9.0, 6.0) if panel.is_wide else (5.6, 4.8), dpi=150, layout="constrained")
    panel.draw(ax=figure.add_subplot())
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=150, metadata={"Software": None})
    return base64.b64encode(stream.getvalue()).decode()


def _contents(result: Result, positions: Positions) -> tuple[str, list[Panel]]:
    xy = coordinates(result.graph, positions)
    if isinstance(result, ScanResult):
        return scan.contents(result, xy)
    if isinstance(result, ClusterResult):
        title, panels = clusters.contents(result, xy)
    elif isinstance(result, SubgraphResult):
        title, panels = subgraph.contents(result, xy)
    else:
        return "Result", []
    if has_areas(result.graph):
        panels.insert(0, Panel("The result on the map.", partial(choropleth, result)))
    return title, panels
