"""What the convex programs have in common."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from graphcert._support.arrays import frozen
from graphcert.graphs.graph import Graph


class Problem:
    """Validated data that nobody changes. A solver takes one and returns a new `Solution`."""

    kind: ClassVar[str]
    maximises: ClassVar[bool]
    graph: Graph

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed; make a new one.")

    __delattr__ = __setattr__

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Pickling and copying make arrays writable."""
        for name, value in state.items():
            vars(self)[name] = frozen(value) if isinstance(value, np.ndarray) else value

    @property
    def default_solver(self) -> str:
        """The name of the fast solver for this problem."""
        return "alm"

    @property
    def parameters(self) -> Mapping[str, Any]:
        """The arguments, beside the graph and any signal, that pose this problem."""
        raise NotImplementedError

    @property
    def objective_name(self) -> str:
        """The objective in words, as messages quote it."""
        return "objective"

    def gap_scale(self, lower: float, upper: float) -> float:
        """The size against which the width of a bracket is measured."""
        return max(abs(lower), abs(upper))
