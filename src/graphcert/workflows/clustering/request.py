"""What a caller asks of `cluster` or `judge`, checked once."""

import math
import time
from typing import NamedTuple

from graphcert.problems.errors import InputError
from graphcert.problems.partition import Model
from graphcert.problems.problem import seconds_allowed, valid_seed, whole
from graphcert.solvers.driver import Callback
from graphcert.workflows.solving import SOLVERS


class Request(NamedTuple):
    """The caller's settings. None leaves a choice to the graph.

    Attributes:
        deadline: The `time.monotonic()` at which the time limit ends.
    """

    n_clusters: int | None = None
    model: Model | None = None
    resolution: float | None = None
    solver: str | None = None
    seed: int = 0
    deadline: float = math.inf
    callback: Callback | None = None

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


def checked(request: Request, time_limit: float | None) -> Request:
    """The request with its clock started. Bad settings are refused before any work is done."""
    if request.n_clusters is not None:
        whole(request.n_clusters, "n_clusters", 1)
    valid_seed(request.seed)
    return request._replace(deadline=time.monotonic() + seconds_allowed(time_limit))


def check_solver(request: Request, bound: bool) -> None:
    """Refuse a solver that the tightening does not have, or that would never be run."""
    if request.solver is None:
        return
    if str(request.solver).lower() not in SOLVERS["partition"]:
        raise InputError(
            f"No solver {request.solver!r} for this program; "
            f"choose {', '.join(SOLVERS['partition'])}."
        )
    if not bound:
        raise InputError("A solver only computes the bound; give no solver, or keep the bound.")
