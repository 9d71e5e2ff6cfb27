"""What every workflow's result can do. Files, reports and the command line rely on no more."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from graphcert.problems.graph import Graph


class Group(NamedTuple):
    """A cluster as it is shown: a title, its figures in words, and its members by name."""

    title: str
    figures: str
    nodes: Sequence[Hashable]


class Result(ABC):
    """The answer of `cluster`, `subgraph` or `scan`.

    Attributes:
        notes: The rules that were applied to the input.
    """

    graph: Graph
    notes: tuple[str, ...]

    @abstractmethod
    def facts(self) -> Mapping[str, str]:
        """The headline figures, as text by label."""

    @abstractmethod
    def explain(self) -> str:
        """In plain words, what is proved and what is not."""

    @abstractmethod
    def groups(self) -> Sequence[Group]:
        """The clusters that were found."""

    @abstractmethod
    def node_columns(self) -> Mapping[str, Sequence[Any]]:
        """What was found for each node, in the order of `graph.nodes`."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result's fields by name, as plain Python values."""
