"""Rational arithmetic, to judge what floating point claims."""

import numpy as np
from flint import fmpq, fmpq_mat

from graphcert import Graph


def exact(values):
    """A float, or an array of them, as rationals."""
    return np.frompyfunc(lambda value: fmpq(*float(value).as_integer_ratio()), 1, 1)(values)


def is_semidefinite(matrix):
    """The eigenvalues are ≥ 0 just when det(tI + M) has no negative coefficient."""
    return min(fmpq_mat((-matrix).tolist()).charpoly().coeffs()) >= 0


def identity(n):
    return exact(np.eye(n))


def positive_part(matrix):
    return np.maximum(matrix, fmpq(0))


def random_graph(rng, n, density=0.6, weights=None):
    i, j = np.nonzero(np.triu(rng.random((n, n)) < density, 1))
    return Graph.from_edges(n, i, j, weights and weights * rng.uniform(0.1, 3, len(i)))


def random_symmetric(rng, n):
    half = rng.standard_normal((n, n))
    return half + half.T


def last_accepted(accepts, good, bad):
    """The float nearest to `bad` that passes, by bisection on the bits of two floats ≥ 0."""
    good, bad = (int(np.float64(end).view(np.int64)) for end in (good, bad))
    while abs(good - bad) > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if accepts(np.int64(middle).view(float)) else (good, middle)
    return float(np.int64(good).view(float))
