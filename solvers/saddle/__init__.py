"""The rank-one solver for C = xxᵀ."""

from graphcert.solvers.saddle.solver import saddle

__all__ = ["saddle"]
