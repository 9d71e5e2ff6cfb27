"""The data of program (2) in a proof: its prices, a weight for each pair, and the box."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphcert._support.arrays import Bools, Floats, Ints
from graphcert.proofs.format import Proof
from graphcert.proofs.verify.arithmetic import (
    Rational,
    exact,
    floats,
    moderate,
    rational,
    require,
    total,
)
from graphcert.proofs.verify.objective import Objective
from graphcert.proofs.verify.pairs import constraints


@dataclass(frozen=True, kw_only=True)
class WeightedObjective(Objective):
    """B = W∘(λA − c_Ac J), where `entries` are those of W on the ones of A."""

    W: Floats

    def of_labels(self, labels: Ints) -> Rational:
        inside = same_cluster(labels)
        edges = total(self.entries[inside[self.rows, self.columns]])
        return self.scale * edges - self.rho * total(self.W[inside])

    def matrix(self) -> Floats:
        """B, with one rounding in each entry."""
        c_edge, c_non_edge = floats(np.array([self.scale - self.rho, self.rho]))
        B: Floats = -c_non_edge * self.W
        B[self.rows, self.columns] = c_edge * self.entries
        return B

    def size(self) -> Rational:
        return rational(float(np.abs(self.matrix()).sum()))


def objective(proof: Proof, c_edge: Rational, c_non_edge: Rational) -> Objective:
    """B. The ones of A, whose weights are its `entries`, end with the diagonal."""
    i, j, _ = proof.edges()
    rows, columns = (np.concatenate([*ends, np.arange(proof.n)]) for ends in ((i, j), (j, i)))
    terms = c_edge + c_non_edge, c_non_edge, exact(np.ones(proof.n))
    if "W" not in proof.arrays:
        return Objective(rows, columns, np.ones(len(rows)), *terms)
    W = moderate(proof.symmetric("W"))
    require((W >= 0).all(), "a pair has a negative weight")
    return WeightedObjective(rows, columns, W[rows, columns], *terms, W=W)


class Box(NamedTuple):
    """The entries of Y that the constraints fix.

    Attributes:
        held: A cluster for each group that a constraint names, and −1 for the other nodes. Y is 1
            inside these clusters, on the diagonal too.
        fixed: Those entries, and the ones between groups that cannot link, where Y is 0.
    """

    held: Ints
    fixed: Bools

    @classmethod
    def of(cls, proof: Proof) -> "Box":
        together, apart = constraints(proof)
        groups = np.arange(proof.n) if together is None else together
        named, parted = np.bincount(groups) > 1, np.zeros((proof.n, proof.n), bool)
        if apart is not None:
            a, b = groups[apart].T
            named[a] = named[b] = parted[a, b] = parted[b, a] = True
        held = np.where(named[groups], groups, -1)
        return cls(held, same_cluster(held) | parted[np.ix_(groups, groups)])

    def holds(self, Y: Floats | Bools) -> bool:
        return bool((same_cluster(self.held) == Y)[self.fixed].all())


def same_cluster(labels: Ints) -> Bools:
    """HHᵀ."""
    return np.asarray((labels[:, None] == labels) & (labels >= 0))
