"""What a caller asks of `cluster` or `judge`, checked once."""

from dataclasses import dataclass
from typing import Any

from graphcert._support.errors import InputError
from graphcert.problems.partition import Model
from graphcert.programs import PROGRAMS
from graphcert.solvers.driver import Callback
from graphcert.solvers.selection.preferences import Preferences


@dataclass(frozen=True, kw_only=True)
class Request(Preferences):
    """The caller's preferences for the labels, and for their proof.

    Attributes:
        bound: Whether to prove anything.
        cuts: If False, the bound is that of the plain tightening.
        solver: The solver of the bound, if the caller named one.
        pair_weights, unobserved: For program (2), as the caller gave them.
    """

    bound: bool = True
    cuts: bool = True
    solver: str | None = None
    callback: Callback | None = None
    pair_weights: Any = None
    unobserved: Any = None

    def check_solver(self, kind: str) -> None:
        """Refuse a solver that this kind of program does not have, or that would never be run."""
        if self.solver is not None:
            PROGRAMS[kind].solver_named(self.solver)
            if not self.bound:
                raise InputError(
                    "A solver only computes the bound; give no solver, or keep the bound."
                )


def with_threshold(
    model: Model | None, resolution: float | None, threshold: float | None
) -> tuple[Model | None, float | None]:
    """The model and its resolution. A threshold is the resolution of the correlation model."""
    if threshold is None:
        return model, resolution
    if model not in (None, "correlation") or resolution is not None:
        raise InputError(
            "A threshold belongs to the model 'correlation', and takes the place of a resolution."
        )
    return "correlation", threshold
