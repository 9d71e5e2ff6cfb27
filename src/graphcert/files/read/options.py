"""What the user has said about a graph's file."""

from dataclasses import dataclass

from graphcert.graphs.columns import Column, Weight
from graphcert.graphs.counting import AS_DECLARED, Counting


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `read_graph`, which describes them. `counting` holds two of them."""

    source: Column | None = None
    target: Column | None = None
    weight: Weight = None
    counting: Counting = AS_DECLARED
    two_mode: bool | None = None
    header: bool | None = None
    comments: bool | None = None
    names: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | int | None = None
