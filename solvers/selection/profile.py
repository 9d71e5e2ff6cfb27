"""What each resolution gave: the record of a search, as a result shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

from graphcert._support.markup import card

_HEADER = ("Resolution", "Clusters", "Modularity", "Stability", "Evidence", "")


class Level(NamedTuple):
    """The best partition that was found for one resolution.

    Attributes:
        clusters: How many it has.
        modularity: Its modularity at resolution 1, under the weights that were searched. Under
            the model "barber" it is Barber's.
        stability: From 0 to 1, which means that nearby resolutions give the same partition.
        evidence: The bits by which it shortens the graph's description.
        supported: False if it is finer than the evidence bears.
    """

    resolution: float
    clusters: int
    modularity: float
    stability: float
    evidence: float
    supported: bool


@dataclass(frozen=True, repr=False)
class Profile(Sequence[Level]):
    """The levels by rising resolution. It is empty if no level had to be chosen.

    Attributes:
        chosen: The level of the result, or None if there were no clusters to choose.
        alternative: A clearly different level that is nearly as good, if there is one.
    """

    levels: tuple[Level, ...] = ()
    chosen: Level | None = None
    alternative: Level | None = None

    @overload
    def __getitem__(self, index: int) -> Level: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Level]: ...
    def __getitem__(self, index: int | slice) -> Level | Sequence[Level]:
        return self.levels[index]

    def __len__(self) -> int:
        return len(self.levels)

    def to_frame(self) -> Any:
        """A pandas frame with a row for each level."""
        import pandas

        return pandas.DataFrame(self.levels, columns=Level._fields)

    def _rows(self) -> list[tuple[str, ...]]:
        marks = {self.alternative: "also good", self.chosen: "chosen"}
        return [
            (
                f"{level.resolution:.4g}",
                f"{level.clusters:,}",
                f"{level.modularity:z.3f}",
                f"{level.stability:.2f}",
                f"{level.evidence:z,.0f}",
                marks.get(level, "" if level.supported else "too fine"),
            )
            for level in self.levels
        ]

    def __repr__(self) -> str:
        lines = [_HEADER, *self._rows()]
        return "\n".join(
            f"{''.join(f'{cell:>12}' for cell in cells)}  {mark}".rstrip() for *cells, mark in lines
        )

    def _repr_html_(self) -> str:
        return card("Profile", {}, rows=self._rows(), header=_HEADER)


NO_PROFILE = Profile()
