"""For each program, the matrix whose eigenvalues show how much room a certificate has."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from graphcert._support.arrays import Floats
from graphcert._support.errors import InputError
from graphcert.certificates.closed_form.nuclear import certify_clustering
from graphcert.certificates.closed_form.partition import certify_partition
from graphcert.certificates.closed_form.report import ClosedFormReport
from graphcert.certificates.nuclear.strict import StrictDual
from graphcert.problems.clustering import ClusteringProblem
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters
from graphcert.problems.solution import Bracket
from graphcert.problems.subgraph import SubgraphProblem

# A matrix, its name, and the interval in which its eigenvalues should lie.
LimitedMatrix: TypeAlias = tuple[Floats, str, tuple[float, float]]


def nuclear(problem: ClusteringProblem, bracket: Bracket) -> LimitedMatrix:
    Z = bracket.dual.matrix() if isinstance(bracket.dual, StrictDual) else bracket.dual
    if not isinstance(Z, np.ndarray):
        Z = _closed_form_matrix(certify_clustering, problem, bracket)
    return Z, "the dual point Z", (-1, 1)


def partition(problem: PartitionProblem, bracket: Bracket) -> LimitedMatrix:
    if isinstance(Z := bracket.dual, np.ndarray):
        # Z and Z − cI prove the same bound, and the checker in effect shifts it like this.
        Z = Z - np.linalg.eigvalsh(Z)[-1] * np.eye(len(Z))
    else:
        Z = _closed_form_matrix(certify_partition, problem, bracket)
    return Z, "the dual point Z", (-math.inf, 0)


def best_partition(problem: PartitionProblem, bracket: Bracket) -> LimitedMatrix:
    trees = [] if bracket.dual is None else bracket.dual.trees
    matrices = [dual.Z for tree in trees for dual in tree.values() if dual.Z is not None]
    if not matrices:
        raise InputError(f"This bound has no matrix to draw: it rests on {bracket.basis}.")
    name = "the dual point Z" + " of the largest case" * (len(matrices) > 1)
    return max(matrices, key=len).astype(np.float64), name, (-math.inf, 0)


def subgraph(problem: SubgraphProblem, bracket: Bracket) -> LimitedMatrix:
    return problem.Q(bracket.matrix).toarray(), "Q_γ(M)", (0, math.inf)


def _closed_form_matrix(
    certify: Callable[[Any, Clusters], ClosedFormReport], problem: Any, bracket: Bracket
) -> Floats:
    dual = bracket.dual
    build = certify(problem, dual).dual_matrix if isinstance(dual, Clusters) else None
    if build is None:
        raise InputError(f"This bound has no matrix to draw: it rests on {bracket.basis}.")
    return build()
