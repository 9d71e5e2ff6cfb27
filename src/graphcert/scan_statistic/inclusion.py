"""The chance that each node belongs to the strongest cluster. Nothing here is random.

The prior grows a cluster from a root, through the root's ball in order. The node of rank ρ joins
with probability

    p = ceiling(ρ) · (1 − Π_{nearer neighbours j} (1 − c_j s_j)),

where s_j is 1 for a member, c_j is a constant that falls only at hubs, and
ceiling(ρ) = 1/(1 + (ρ/K)²) sets the cluster's size. A pass
outwards puts for s_j the chance q_j given the data so far, and so gets the likelihood ratio
Z = w_root Π (1 − p_i + p_i w_i). A pass back gives ∂ log Z/∂ log w_i, the chance given all the
data. These chances are averaged over roots, sizes K and effects, in proportion to Z.

The prior also lets the cluster be an exact circle, so a round cluster gets a round outline.
"""

import math

import numpy as np
from scipy.special import expit

from graphcert._support.arrays import Bools, Floats, Ints
from graphcert._support.compiled import kernel
from graphcert.scan_statistic.balls import HUB_DEGREE, fill_ball, sum_balls
from graphcert.scan_statistic.candidates import Candidates
from graphcert.scan_statistic.circles import add_circles, circle_posterior
from graphcert.scan_statistic.effects import DETECTABLE_LLR, SCALES, effects
from graphcert.scan_statistic.forest import Forest
from graphcert.scan_statistic.models import NullModel

# The constants were tuned for F1 on the tuning models of benchmarks/hotspots.py.
CONTAGION, SUREST = 0.45, 0.97
# The sizes K, of which the last is only for a graph of LARGE_GRAPH nodes. A ball has REACH·K nodes.
SIZES, REACH, LARGE_GRAPH = (1.0, 9.0, 22.0, 60.0, 216.0), 2, 800
# The prior weight of the circles against 1 for each size K, if they come from coordinates and if
# they come from the graph; and their most nodes.
BY_DISTANCE, BY_GRAPH, LARGEST_CIRCLE = 1.2, 0.6, 48
# A circle's centre has at least this share of the largest chance.
LIKELY_CENTRE = 0.03
# Roots are the nodes where the excess is highest after each of these numbers of smoothing steps.
SMOOTHINGS, ROOTS_EACH = (0, 2, 8), 16
# Weights stay below e^this, so that a product of eight of them is a float.
LARGEST_TERM = 80.0


def inclusion_weights(
    model: NullModel, candidates: Candidates, barred: Bools, starts_in: Bools
) -> tuple[Floats, float]:
    """Each node's chance to be in the cluster, if there is one, and the log Bayes factor for it.

    The cluster holds no barred node, and grows from a node of `starts_in`. One must be eligible.
    """
    n, roots = len(barred), _roots(model, candidates, barred, starts_in)
    sizes = np.array(SIZES if n >= LARGE_GRAPH else SIZES[:-1])
    # The effects are those of the cluster that is seen, which may be far above detection.
    sums, data = np.zeros((len(roots), 6, 2)), np.column_stack([model.observed, model.exposure])
    sum_balls(*candidates.arcs, roots, 32, data * ~barred[:, None], sums)
    strengths = effects(model, max(DETECTABLE_LLR, 0.7 * model.llr(*sums.T).max()))
    terms = strengths.terms(model, model.observed[None]).reshape(n, SCALES)
    terms[barred] = -np.inf
    weights = np.exp(np.minimum(terms, LARGEST_TERM))
    starts = np.log(candidates.prior[roots, None]) + strengths.offset + terms[roots]
    beyond, grown = np.maximum(terms - LARGEST_TERM, 0), np.zeros(n)
    log_grown = _average(*candidates.arcs, roots, starts, sizes, weights, beyond, grown)
    log_round, round_ = circle_posterior(
        _circles(candidates, grown, barred), terms, strengths.offset
    )
    share = expit(log_round - log_grown)
    chances = np.minimum(share * round_ + (1 - share) * grown, 1.0)
    return chances, float(np.logaddexp(log_round, log_grown))


def _circles(candidates: Candidates, grown: Floats, barred: Bools) -> Forest:
    """The circles about every node that is at all likely to be in the cluster."""
    chances = np.where(candidates.eligible & ~barred, grown, -1)
    centres = np.flatnonzero(chances >= LIKELY_CENTRE * chances.max())
    weights = (BY_DISTANCE if len(candidates.points) else BY_GRAPH) * candidates.prior[centres]
    room = Forest.empty(len(centres), len(centres) * LARGEST_CIRCLE)
    add_circles(room, candidates, centres, weights, 1, LARGEST_CIRCLE)
    return room


def _roots(model: NullModel, candidates: Candidates, barred: Bools, starts_in: Bools) -> Ints:
    graph, free = candidates.graph, np.flatnonzero(candidates.eligible & starts_in)
    excess = model.sign * (model.observed - model.rate * model.exposure)
    sums = np.column_stack([excess, model.exposure]) * ~barred[:, None]
    scores, chosen = model.residuals(model.observed), []
    for step in range(SMOOTHINGS[-1] + 1):
        if step in SMOOTHINGS:
            ranked = np.sort(scores[free])[::-1]
            # Of nodes that tie for the last place none is taken, so that their order is immaterial.
            last = ranked[ROOTS_EACH] if len(free) > ROOTS_EACH else -np.inf
            chosen.append(free[scores[free] > last + 1e-9 * abs(ranked[0])])
        sums = (sums + graph.adjacency @ sums) / (graph.degrees[:, None] + 1)
        scores = sums[:, 0] / np.sqrt(np.maximum(sums[:, 1], 1e-300))
    roots = np.unique(np.concatenate(chosen))
    return roots if len(roots) else free[scores[free].argmax(), None]


@kernel
def _average(
    indptr: Ints,
    indices: Ints,
    roots: Ints,
    starts: Floats,
    sizes: Floats,
    weights: Floats,
    beyond: Floats,
    inclusion: Floats,
) -> float:
    """Put the mean chances in `inclusion`, which is zero, and return log ΣZ.

    Args:
        starts: For each root and effect, the log of its prior weight times w_root.
        beyond: The part of each log weight that was cut off from `weights`.
    """
    n = len(weights)
    ball, ranks, inflow = np.empty(n, np.int32), np.empty(n), np.zeros(n)
    places, largest = np.full(n, -1, np.int32), int(REACH * sizes[-1])
    # The sums are kept in units of e^scale.
    total, scale, nowhere = 0.0, -np.inf, np.empty((0, 2))
    for r in range(len(roots)):
        count = fill_ball(indptr, indices, nowhere, roots[r], largest, n, ball, ranks, inflow)
        nodes = ball[:count]
        ends, nearer = _nearer_neighbours(indptr, indices, nodes, ranks, places)
        w, extra = weights[nodes], beyond[nodes]
        c = CONTAGION * HUB_DEGREE / np.maximum(indptr[nodes + 1] - indptr[nodes], HUB_DEGREE)
        for size in sizes:
            reached = ranks[: np.searchsorted(ranks[:count], REACH * size + 1)]
            ceiling = SUREST / (1 + ((reached + 0.5) / size) ** 2)
            q, alone = np.empty((2, len(reached), SCALES))
            log_z = starts[r] + _outwards(ends, nearer, c, ceiling, w, extra, q, alone)
            top = log_z.max()
            if top > scale:
                total *= math.exp(scale - top)
                inclusion *= math.exp(scale - top)
                scale = top
            if top > scale - 15:
                z = np.exp(log_z - scale)
                total += z.sum()
                _back(ends, nearer, c, ceiling, w, q, alone)
                for v in range(len(reached)):
                    for k in range(SCALES):
                        inclusion[nodes[v]] += z[k] * q[v, k]
    inclusion /= total
    return scale + math.log(total)


@kernel
def _nearer_neighbours(
    indptr: Ints, indices: Ints, nodes: Ints, ranks: Floats, places: Ints
) -> tuple[Ints, Ints]:
    """The places of the nearer neighbours of place v are `nearer[ends[v - 1] : ends[v]]`."""
    arcs = 0
    for v, node in enumerate(nodes):
        places[node] = v
        arcs += indptr[node + 1] - indptr[node]
    ends, nearer = np.empty(len(nodes), np.uint32), np.empty(arcs, np.uint32)
    used = 0
    for v, node in enumerate(nodes):
        for arc in range(indptr[node], indptr[node + 1]):
            u = places[indices[arc]]
            if u >= 0 and ranks[u] < ranks[v]:
                nearer[used] = u
                used += 1
        ends[v] = used
    for node in nodes:
        places[node] = -1
    return ends, nearer


@kernel
def _outwards(
    ends: Ints,
    nearer: Ints,
    c: Floats,
    ceiling: Floats,
    w: Floats,
    extra: Floats,
    q: Floats,
    alone: Floats,
) -> Floats:
    """log Z without the root's weight. It fills q, and `alone` with Π(1 − c_j q_j)."""
    log_z, product = np.zeros(SCALES), np.ones(SCALES)
    q[0], alone[:] = 1, 1
    for v in range(1, len(ceiling)):
        for arc in range(ends[v - 1], ends[v]):
            j = nearer[arc]
            for k in range(SCALES):
                alone[v, k] *= 1 - c[j] * q[j, k]
        for k in range(SCALES):
            p = ceiling[v] * (1 - alone[v, k])
            factor = 1 - p + p * w[v, k]
            q[v, k] = p * w[v, k] / factor
            product[k] *= factor
            log_z[k] += q[v, k] * extra[v, k]
        if v % 8 == 0 or v == len(ceiling) - 1:
            for k in range(SCALES):
                if product[k] > 1e20 or product[k] < 1e-200 or v == len(ceiling) - 1:
                    log_z[k] += math.log(product[k])
                    product[k] = 1
    return log_z


@kernel
def _back(
    ends: Ints, nearer: Ints, c: Floats, ceiling: Floats, w: Floats, q: Floats, alone: Floats
) -> None:
    """Replace q by ∂ log Z/∂ log w, by the chain rule. `pull` is ∂ log Z/∂q."""
    pull, passed = np.zeros_like(q), np.empty(SCALES)
    for v in range(len(ceiling) - 1, 0, -1):
        for k in range(SCALES):
            p = ceiling[v] * (1 - alone[v, k])
            factor = 1 - p + p * w[v, k]
            by_p = (w[v, k] - 1 + pull[v, k] * w[v, k] / factor) / factor
            # Behind a barred node q is 0, and the pull could grow without limit.
            passed[k] = min(max(by_p, -1e200), 1e200) * ceiling[v] * alone[v, k]
            q[v, k] = min(max(q[v, k] * (1 + pull[v, k] * (1 - q[v, k])), 0.0), 1.0)
        for arc in range(ends[v - 1], ends[v]):
            j = nearer[arc]
            for k in range(SCALES):
                pull[j, k] += passed[k] * c[j] / (1 - c[j] * q[j, k])
