"""What a closed-form certificate found."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from graphcert.problems.arrays import Floats
from graphcert.problems.solution import Bracket

SIGNS = "the signs of U"


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ClosedFormReport:
    """Whether a closed form proves some clusters optimal. A failure proves nothing about them.

    Attributes:
        condition: The condition that decided: the signs of U, which are tested first, or a bound
            on a spectrum.
        limit: What `value` must not exceed.
        reason: The verdict and its cause, in plain words.
        basis: What the verdict rests on.
        failure_probability: The chance that a random start misled the proof; 0 if none was used.
        bracket: The proved bracket on the optimum, if the certificate holds.
        measure: Computes `value`, which may cost more than the verdict did.
        dual_matrix: Builds the n×n dual point Z, if the certificate holds.
    """

    condition: str
    limit: float
    reason: str
    basis: str
    measure: Callable[[], float]
    failure_probability: float = 0.0
    bracket: Bracket | None = None
    dual_matrix: Callable[[], Floats] | None = None

    @property
    def holds(self) -> bool:
        return self.bracket is not None

    @cached_property
    def value(self) -> float:
        """The worst entry or the eigenvalue that was compared with `limit`."""
        return self.measure()

    def __repr__(self) -> str:
        return (
            f"ClosedFormReport(holds={self.holds}, {self.condition}: "
            f"{self.value:.6g} against {self.limit:g})"
        )


def inconclusive(cause: str) -> str:
    """The reason given for a failure."""
    return (
        f"The closed form does not apply: {cause}. "
        "It is only a sufficient test, so the clusters may still be optimal."
    )


def wrong_sign(cause: str, excess: float) -> ClosedFormReport:
    """The report of an entry of U that is on the wrong side of 0 by `excess`."""
    return ClosedFormReport(
        condition=SIGNS,
        limit=0.0,
        reason=inconclusive(cause),
        basis="a sum over the edges",
        measure=partial(float, excess),
    )
