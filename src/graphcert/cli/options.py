"""The arguments and small groups of options that the commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter, validators

Flag = Annotated[bool, Parameter(show_default=False)]
POSITIVE = Parameter(validator=validators.Number(gt=0))
ModelName = Literal["modularity", "barber", "planted", "correlation"]
ProgramName = Literal["clustering", "partition", "subgraph"]
EdgesFile = Annotated[
    Path,
    Parameter(
        help="The graph: an edge list, a matrix, a graph file or a map; - is standard input.",
        allow_leading_hyphen=True,
    ),
]
NodesFile = Annotated[
    Path, Parameter(help="A table with a row for each node.", allow_leading_hyphen=True)
]


@Parameter(name="*", group=Group("Constraints", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """What is known about the clusters.

    Attributes:
        must_link: A table with two nodes in each row, which must share a cluster.
        cannot_link: A table with two nodes in each row, which cannot share a cluster.
        fixed: A table of some nodes and their labels. Nodes with one label share a cluster, and
            nodes with different labels do not.
    """

    must_link: Path | None = None
    cannot_link: Path | None = None
    fixed: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.must_link, self.cannot_link, self.fixed) if path]


@Parameter(name="*", group=Group("Running", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Run:
    """Options for the computation.

    Attributes:
        seed: The same seed gives the same answer.
        time_limit: Seconds after which to return the best answer so far.
    """

    seed: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 0
    time_limit: Annotated[float | None, POSITIVE] = None


# The defaults in a command's signature.
KNOWLEDGE, RUN = Knowledge(), Run()
