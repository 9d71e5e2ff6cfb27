"""The shares with which runs of passes prove the most: a concave problem in few unknowns."""

import numpy as np
from scipy.optimize import minimize

from graphcert._support.arrays import Floats
from graphcert.certificates.large.flows import Ledger

# The shares are fitted on at most so many of the edges that can be overloaded.
MAX_EDGES = 30_000
# The overload's corner is rounded off over this share of an edge's capacity.
SMOOTHING = 2e-3


def best_shares(ledger: Ledger) -> Floats:
    """A share for each of the ledger's runs."""
    counts, capacities = np.array(ledger.counts), 2 * ledger.piece.positive.weights
    sent = np.array(ledger.sent) / counts
    tight = np.zeros(len(capacities), bool)
    for loads, count in zip(ledger.loads, counts, strict=True):
        tight |= loads > count * capacities
    edges = np.flatnonzero(tight)
    if not len(edges):
        return np.asarray(np.eye(len(counts))[sent.argmax()])
    sample = edges[:: 1 + len(edges) // MAX_EDGES]
    usage = (
        np.array([loads[sample] for loads in ledger.loads]) / counts[:, None] / capacities[sample]
    )
    gains, prices = sent / sent.max(), capacities[sample] * (len(edges) / len(sample) / sent.max())

    def loss(shares: Floats) -> tuple[float, Floats]:
        overload = shares @ usage - 1
        slope = np.clip(overload / SMOOTHING + 0.5, 0, 1)
        paid = np.where(slope < 1, SMOOTHING / 2 * slope**2, overload)
        return prices @ paid - gains @ shares, usage @ (prices * slope) - gains

    # Later passes had better lengths.
    start = counts * np.cumsum(counts) ** 1.5
    limit = {
        "type": "ineq",
        "fun": lambda shares: 1 - shares.sum(),
        "jac": lambda x: -np.ones(len(x)),
    }
    settings = {"bounds": [(0, 1)] * len(counts), "constraints": limit, "tol": 1e-7}
    found = minimize(loss, start / start.sum(), method="SLSQP", jac=True, **settings)  # type: ignore[call-overload]
    return np.asarray(np.nan_to_num(found.x))
