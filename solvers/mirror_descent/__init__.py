"""Mirror descent on the dual of the slack form, with an exact or a sketched exponential."""

from graphcert.solvers.mirror_descent.descent import Gradient, gradient
from graphcert.solvers.mirror_descent.solver import mirror_descent

__all__ = ["Gradient", "gradient", "mirror_descent"]
