"""From inclusion weights to the connected set that is reported.

The outline grows from the node of largest weight and keeps what is likely enough to belong. A model
of one cluster will cross any gap to explain a second one. So if the set is two strong parts on a
bridge that does not pay, and two clusters explain the data better than one, the weaker part is left
for a later cluster.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphcert._support.arrays import Bools, Floats, Ints
from graphcert.graphs.graph import Graph
from graphcert.scan_statistic.balls import HUB_DEGREE
from graphcert.scan_statistic.candidates import Candidates
from graphcert.scan_statistic.inclusion import inclusion_weights
from graphcert.scan_statistic.models import NullModel
from graphcert.scan_statistic.smoothing import node_gains, smoothed
from graphcert.solvers.rounding import grow_from_root

# The constants were tuned on the tuning models of benchmarks/hotspots.py.
# A node pays for its place from this share of the largest weight on.
WORTH_KEEPING = 0.32
# A node on a bridge owes this log likelihood ratio. What a bridge fails to pay is its debt.
TOLL = 1.0
# A cut scores its bridge's debt plus a third of the weaker part's log likelihood ratio, which must
# reach LEAST_PART and counts up to STRONG_PART.
LEAST_PART, STRONG_PART = 3.0, 12.0
# The set is split if the score plus the log Bayes factor of two clusters against one reaches SPLIT.
# The two must not touch. Outside the range DOUBTFUL the score decides alone.
SPLIT, DOUBTFUL = 4.7, (2.5, 7.0)
MOST_SPLITS = 8
# A neighbour with this log likelihood ratio belongs to the cluster, whatever the prior says.
CLEAR_GAIN = 4.5


class Outline(NamedTuple):
    """A connected set, and the weight with which each node of the graph belongs to it."""

    members: Bools
    inclusion: Floats


class _Likeliest(NamedTuple):
    """An outline under the model of one cluster, and the log of that model's Bayes factor."""

    members: Bools
    inclusion: Floats
    evidence: float


def outline(model: NullModel, candidates: Candidates, barred: Bools) -> Outline:
    """The strongest cluster that holds no barred node. Some eligible node must be left."""
    barred = barred | (candidates.shares > candidates.max_share)
    for _ in range(MOST_SPLITS + 1):
        members, inclusion, evidence = _likeliest(model, candidates, barred, ~barred)
        if large := smoothed(model, candidates, members, barred):
            members, inclusion = large
            break
        if (rival := _rival(model, candidates, members, evidence, barred)) is None:
            # A long cluster can reach beyond every ball.
            clear = (node_gains(model, members) > CLEAR_GAIN) & ~barred
            members, inclusion = _extended(candidates, Outline(members, inclusion), clear)
            break
        barred = barred | rival
    if (blank := members & (model.exposure == 0)).any():
        members = _without_idle_blanks(candidates.graph, members, blank)
    return Outline(members, inclusion)


def _likeliest(
    model: NullModel, candidates: Candidates, barred: Bools, starts_in: Bools
) -> _Likeliest:
    inclusion, evidence = inclusion_weights(model, candidates, barred, starts_in)
    n, adjacency = len(inclusion), candidates.graph.adjacency
    free = candidates.eligible & ~barred
    order, heap = np.empty(min(n, candidates.max_nodes), np.int32), np.empty(n, np.int32)
    seen, members = np.zeros((2, n), bool)
    # Among nodes that are all but certain, a cap should keep those with the strongest data.
    residuals = model.residuals(model.observed)
    merit = inclusion * (1 + 1e-3 * residuals / (np.abs(residuals).max() or 1))
    peak = int(np.where(free, merit, -1).argmax())
    grown = grow_from_root(adjacency.indptr, adjacency.indices, merit, peak, order, heap, seen)
    order = order[:grown]
    allowed = np.cumsum(candidates.shares[order]) <= candidates.max_share * (1 + 1e-12)
    allowed &= model.llr(np.cumsum(model.observed[order]), np.cumsum(model.exposure[order])) > 0
    if allowed.any():
        gains = np.cumsum(inclusion[order] - WORTH_KEEPING * inclusion[peak])
        members[order[: np.where(allowed, gains, -np.inf).argmax() + 1]] = True
    else:
        members[np.where(free, residuals, -np.inf).argmax()] = True
    return _Likeliest(members, inclusion, evidence)


def completed(model: NullModel, candidates: Candidates, found: Outline, barred: Bools) -> Outline:
    """Add the neighbours with a clear excess at no less than the cluster's own rate.

    Smoothing or a dispersion may have left them out, and a reader of the map would ask why.
    """
    rate = model.observed @ found.members / (model.exposure @ found.members)
    as_extreme = model.sign * (model.observed - rate * model.exposure) >= 0
    clear = as_extreme & (node_gains(model, found.members) > CLEAR_GAIN) & ~barred
    return _extended(candidates, found, clear)


def _extended(candidates: Candidates, found: Outline, clear: Bools) -> Outline:
    """With the clear nodes that connect to it, as far as the caps allow."""
    members, inclusion = found
    while (new := clear & ~members & (candidates.graph.adjacency @ members > 0)).any():
        grown = members | new
        if candidates.shares @ grown > candidates.max_share or grown.sum() > candidates.max_nodes:
            break
        members, inclusion = (
            grown,
            np.where(new, np.maximum(inclusion, inclusion[members].min()), inclusion),
        )
    return Outline(members, inclusion)


def _rival(
    model: NullModel, candidates: Candidates, members: Bools, evidence: float, barred: Bools
) -> Bools | None:
    """The nodes with an excess in the weaker part, if the set is two separate clusters."""
    if (cut := _best_cut(model, candidates.graph, members)) is None:
        return None
    rival, score = cut
    if score >= DOUBTFUL[1]:
        return rival
    first = _likeliest(model, candidates, barred | rival, members & ~rival)
    rest = model.scaled(~first.members)
    second = _likeliest(rest, candidates, barred | first.members, rival)
    touch = first.members @ (candidates.graph.adjacency @ second.members) > 0
    gain = first.evidence + second.evidence - evidence
    return rival if score + gain >= SPLIT and not touch else None


def _best_cut(model: NullModel, graph: Graph, members: Bools) -> tuple[Bools, float] | None:
    """The nodes with an excess beyond the best cut, and its score, if the set may be two."""
    rows = np.flatnonzero(members)
    if len(rows) < 3:
        return None
    gains = node_gains(model, members)[rows]
    data = np.column_stack([model.observed[rows], model.exposure[rows]])
    # A node with a clear excess of its own pays, even at a lower rate. A blank one owes nothing.
    owed = np.where(data[:, 1] > 0, TOLL - np.maximum(gains, _own_gains(model, data)), 0)
    # A hub owes less, since the parts of one module often meet only there.
    owed *= np.minimum(HUB_DEGREE / graph.degrees[rows], 1)
    order, parents = _cheapest_tree(graph.adjacency[rows][:, rows], owed)
    debt, below = np.zeros(len(rows)), data.copy()
    for v in order[1:]:
        debt[v] = max(debt[parents[v]] + owed[v], 0)
    for v in order[:0:-1]:
        below[parents[v]] += below[v]
    # A cut above v parts its subtree from the rest, after a bridge that has its parent's debt.
    far, near = model.llr(*below.T), model.llr(*(below[order[0]] - below).T)
    bridge, weaker = debt[np.maximum(parents, 0)], np.minimum(far, near)
    scores = bridge + np.minimum(weaker, STRONG_PART) / 3
    possible = (bridge > 0) & (weaker >= LEAST_PART) & (scores >= DOUBTFUL[0])
    if not possible.any():
        return None
    cut, part = np.where(possible, weaker + 2 * bridge, 0).argmax(), np.zeros(len(rows), bool)
    for v in order[1:]:
        part[v] = v == cut or part[parents[v]]
    rival = np.zeros_like(members)
    rival[rows] = (part == (far[cut] < near[cut])) & (gains > 0)
    return (rival, float(scores[cut])) if rival.any() else None


def _own_gains(model: NullModel, data: Floats) -> Floats:
    """Each node's log likelihood ratio at its own rate, less 1 for fitting it, or else −∞."""
    ratios = model.llr(*data.T) - 1
    return np.where(ratios > 0, ratios, -np.inf)


def _cheapest_tree(links: sparse.csr_array, owed: Floats) -> tuple[list[int], Ints]:
    """The paths that owe least, from the strongest node: the nodes, parents first, and parents."""
    # The small last term prefers strong nodes, and so settles ties by the data.
    links.data = (np.clip(owed, 1e-6, 1e3) + 0.01 / (1 + np.abs(owed)))[links.indices]
    root = [int(owed.argmin())]
    [costs], [parents] = csgraph.dijkstra(links, indices=root, return_predecessors=True)
    return np.argsort(costs, kind="stable").tolist(), parents


def _without_idle_blanks(graph: Graph, members: Bools, blank: Bools) -> Bools:
    """Keep a node without data only where it joins nodes with data."""
    rows: Ints = np.flatnonzero(members)
    links, idle = graph.adjacency[rows][:, rows].tocoo(), blank[rows]
    links.data = 1.0 + idle[links.row] + idle[links.col]
    tree = csgraph.minimum_spanning_tree(links)
    neighbours = (tree + tree.T).sign()
    kept = np.ones(len(rows), bool)
    while (leaves := kept & idle & (neighbours @ kept <= 1)).any():
        kept &= ~leaves
    return np.isin(np.arange(len(members)), rows[kept])
