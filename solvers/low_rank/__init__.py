"""Bounds on the tightening from a factor Y = VVᵀ with few columns."""

from graphcert.solvers.low_rank.solver import low_rank

__all__ = ["low_rank"]
