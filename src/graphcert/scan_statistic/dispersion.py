"""Counts that vary more than Poisson or binomial counts, independently from node to node.

A count of mean E has variance φE + τ²E². Here φ covers duplicates, outbreaks in one household and
survey weights, and τ is the coefficient of variation of the true risk. The count is negative
binomial, or beta-binomial if it has a number of trials. Real risks have a longer tail than the
gamma distribution behind those, so the risk comes from a mixture of two.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaln, gammaln

from graphcert._support.arrays import Floats
from graphcert.scan_statistic.models import Bernoulli, Gaussian, NullModel, Poisson

# Most risks have the squared coefficient of variation b. A tenth have twice that, and a mean that
# is exp(LIFT·b/(1 + b)) times as high. Fitted to lognormal risks with τ up to 0.8, this has a
# right tail at least as long as theirs, and fitted to gamma risks, about their left tail.
SHARES, WIDTHS, LIFT = np.array([[0.9], [0.1]]), np.array([[1.0], [2.0]]), 3.3
# Nearer than this to the classical variance, the gamma functions would cancel to noise.
LEAST_EXCESS = 1e-3
# Counts are taken as classical unless a dispersion raises their log likelihood by this much.
PENALTY = 2.0
# A dispersion too small to be seen can still treble the false alarms. The least favourable ones
# have φ − 1 or b at so many standard errors, and one that multiplies the variance by f gets
# the weight HIDDEN_WEIGHT·f(f − 1). The fitted dispersion gets the weight (FEW_NODES/n)^2.5, but at
# least FITTED_WEIGHT. These gave the most power with about 6% false alarms at the worst dispersion,
# on the tuning maps of benchmarks/hotspots.py.
HIDDEN_PHI, HIDDEN_SPREAD, HIDDEN_WEIGHT = 2.2, 2.6, 0.7
FEW_NODES, FITTED_WEIGHT = 24, 0.004
# The terms of `margin`, tuned likewise.
MARGIN, MARGIN_NODES, MARGIN_TAU = -0.1, 9.0, 0.7
# A map is sparse if less than this share of its nodes have a case.
SPARSE = 1 / 3
# The step of the finite differences.
STEP = 1e-4


class Dispersion(NamedTuple):
    """The variance φE + τ²E², where E is `rate` times the exposure. `spread` is b."""

    phi: float
    spread: float
    rate: float

    @property
    def tau(self) -> float:
        means = _means(np.array([self.spread]))
        return float(np.sum(SHARES * ((means - 1) ** 2 + means**2 * WIDTHS * self.spread)) ** 0.5)

    @property
    def is_classical(self) -> bool:
        return self.phi == 1 and self.spread == 0

    def factors(self, model: NullModel) -> Floats:
        """Each node's variance over its classical variance."""
        excess = self.phi - 1 + self.tau**2 * self.rate * model.exposure
        if isinstance(model, Bernoulli):
            # The variance of m trials is at most m times the binomial one.
            others = np.maximum(model.exposure - 1, 0)
            return 1 + excess * others / np.maximum(others + excess, LEAST_EXCESS)
        return 1 + excess

    def deflated(self, model: NullModel) -> NullModel:
        """The classical model that holds as much evidence at each node (quasi-likelihood)."""
        return model if self.is_classical else model.scaled(1 / self.factors(model))

    def log_likelihoods(self, model: NullModel, rates: Floats) -> Floats:
        """For each node and rate. The shape of each distribution stays what it is at `rate`."""
        return _log_likelihoods(model, np.array([self]).T, rates).T


def can_be_overdispersed(model: NullModel) -> bool:
    """Values have a variance of their own, and single trials and flat maps have no room."""
    single = isinstance(model, Bernoulli) and model.exposure.max() <= 1
    return not (isinstance(model, Gaussian) or single or model.rate in model.limits)


def classical(model: NullModel) -> Dispersion:
    return Dispersion(1.0, 0.0, model.rate)


def log_likelihoods(model: NullModel, *dispersions: Dispersion) -> Floats:
    """Of the whole map under each dispersion, at its weighted mean rate."""
    if model.rate in model.limits:
        # At the rate 0, a map without a case is certain.
        return np.zeros(len(dispersions))
    rates = np.array([each.deflated(model).rate for each in dispersions])
    return np.asarray(_log_likelihoods(model, np.array(dispersions).T, rates).sum(axis=1))


def fitted(model: NullModel) -> Dispersion:
    """The likeliest dispersion if the map has no cluster, or the classical one if that will do."""
    if not can_be_overdispersed(model):
        return classical(model)
    from scipy.optimize import minimize

    E, n = model.rate * model.exposure, np.count_nonzero(model.exposure)
    typical, highest = E.sum() / n, model.limits[1] * (1 - 1e-12)

    # The variables are log φ, log(1 + bE) at a typical node, and the log of the rate's change.
    def parameters(x: Floats) -> Floats:
        rate = np.minimum(model.rate * np.exp(x[2]), highest)
        return np.array([np.exp(x[0]), np.expm1(x[1]) / typical, rate])

    def loss(x: Floats) -> tuple[float, Floats]:
        points = parameters((x[:, None] + STEP * np.eye(3, 4, 1)) * units[:, None])
        values = -_log_likelihoods(model, points, points[2]).sum(axis=1) / n
        return values[0], (values[1:] - values[0]) / STEP

    pearson = max(np.sum((model.observed - E)[E > 0] ** 2 / E[E > 0]) / n, 1)
    # In these units the loss curves about equally in each variable.
    units = np.array([1.5, 1.5, min((pearson / typical) ** 0.5, 1)])
    start = np.array([1, 1, 0]) * np.log((1 + pearson) / 2) / units
    bounds = [(0, 30), (0, 30), (-10 / units[2], 10 / units[2])]
    # It stops once a step adds less than about a hundredth to the log likelihood.
    options: Any = {"ftol": 0.001 / n, "gtol": 0.1 / n**0.5, "maxfun": 50}
    x = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    best = Dispersion(*parameters(x * units).tolist())
    gain = np.diff(log_likelihoods(model, classical(model), best))[0]
    return best if gain > PENALTY else classical(model)


def is_sparse(model: NullModel) -> bool:
    """Whether these are counts, and few nodes have any."""
    few = SPARSE * int(np.count_nonzero(model.exposure))
    return can_be_overdispersed(model) and int(np.count_nonzero(model.observed)) < few


def affected_nodes(model: NullModel, best: Dispersion) -> NullModel:
    """The map of which nodes have any case, against their chance to have one.

    A dispersion can explain a few large counts among zeros, but not that they are neighbours.
    """
    empty = replace(model, observed=np.zeros_like(model.observed))
    chances = -np.expm1(best.log_likelihoods(empty, np.array([best.rate]))[:, 0])
    return Poisson(np.sign(model.observed), np.maximum(chances, 0), model.sign)


def guard(model: NullModel, best: Dispersion) -> float:
    """The log of how much better slightly overdispersed maps explain the data than classical ones.

    T less this is the Neyman–Pearson statistic for a cluster against a mixture of all these maps.
    """
    E, n = model.rate * model.exposure, np.count_nonzero(model.exposure)
    hidden = (
        Dispersion(1 + HIDDEN_PHI * (2 / n) ** 0.5, 0, model.rate),
        Dispersion(1, HIDDEN_SPREAD * (2 / float(E @ E)) ** 0.5, model.rate),
    )
    factors = np.array([each.factors(model) @ model.shares for each in hidden])
    weights = HIDDEN_WEIGHT * factors * (factors - 1)
    # With this weight on the classical variance, the level on classical counts stays below 5%.
    plain, fit = max(1 - 0.66 * weights.sum(), 0.6), max(FITTED_WEIGHT, (FEW_NODES / n) ** 2.5)
    logs = log_likelihoods(model, classical(model), *hidden, best)
    return float(np.logaddexp.reduce(logs - logs[0] + np.log([plain, *weights, fit])))


def margin(model: NullModel, best: Dispersion) -> float:
    """How much higher T under the fitted dispersion runs by chance than T on classical maps.

    The fit is rough if the nodes are few, and a varying risk evens out their weights.
    """
    n = int(np.count_nonzero(model.exposure))
    return MARGIN + MARGIN_NODES / n + MARGIN_TAU * min(best.tau, 0.5)


def _means(spread: Floats) -> Floats:
    """The mean risk in each part of the mixture, a row for each."""
    lifted = np.exp(np.outer([0, LIFT], spread / (1 + spread)))
    return np.asarray(lifted / (SHARES * lifted).sum(axis=0))


def _log_likelihoods(model: NullModel, dispersions: Floats, rates: Floats) -> Floats:
    """A row for each rate. `dispersions` has the fields of one, or of one for each, as rows."""
    phi, spread, null = dispersions
    exposed = model.exposure > 0
    O, t = model.observed[exposed], model.exposure[exposed]
    # The axes are the part of the mixture, the rate and the node.
    lifts, rate = _means(spread)[..., None], rates[:, None]
    E = lifts * null[:, None] * t
    excess = (phi - 1 + LEAST_EXCESS)[:, None] + (WIDTHS * spread)[..., None] * E
    if isinstance(model, Bernoulli):
        size, chance = np.maximum(t - 1, 1) / excess, lifts * rate / (1 - rate + lifts * rate)
        alpha, beta = size * chance, size * (1 - chance)
        logs = betaln(O + alpha, t - O + beta) - betaln(alpha, beta) - betaln(O + 1, t - O + 1)
        logs -= np.log1p(t)
    else:
        shape = E / excess
        odds = lifts * rate * (t / shape)
        logs = O * np.log(odds) - (O + shape) * np.log1p(odds)
        logs += gammaln(O + shape) - gammaln(shape) - gammaln(O + 1)
    result = np.zeros((len(rates), len(exposed)))
    result[:, exposed] = np.logaddexp(*(logs + np.log(SHARES)[..., None]))
    return result
