"""Labels for an objective that is settled: the correlation model's, or one under constraints.

The description of a graph, by which a resolution is chosen, knows neither signs nor constraints.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from graphcert._support.arrays import Ints
from graphcert._support.errors import InputError
from graphcert._support.interrupts import Interrupted
from graphcert._support.memory import require_memory
from graphcert._support.text import counted
from graphcert.problems.partition import PartitionProblem
from graphcert.problems.points import Clusters, by_falling_size
from graphcert.solvers.leiden import Objective
from graphcert.solvers.leiden.evolution import Evolution
from graphcert.solvers.leiden.runs import PASSES, Leiden, Partition
from graphcert.solvers.selection.budget import SearchBudget
from graphcert.solvers.selection.outcome import Choice
from graphcert.solvers.selection.preferences import Preferences, check_count

# The weight of an edge to a hub, as a share of the mean weight. It decides only ties.
HUB_WEIGHT = 1e-12
BYTES_PER_HUB_EDGE = 120
MOST_SATURATED = 500


def posed_choice(
    problem: PartitionProblem, wanted: Preferences, budget: SearchBudget, starts: list[Ints]
) -> Choice:
    """The best labels that are found, afresh and from each of `starts`."""
    objective, count = Objective.of(problem), wanted.n_clusters
    leiden = Leiden.of(objective, wanted.seed, wanted.deadline)
    components = leiden.components
    # Enemies may be best kept in two camps, although no friendship holds a camp together.
    may_scatter = count is not None and problem.graph.is_signed
    if count is not None:
        check_count(count, 1 if may_scatter else components.n_clusters, problem)
    found = list(starts)
    try:
        if count is None or count >= components.n_clusters:
            found.extend(_searched(objective, wanted, budget, starts))
        # A search that keeps clusters connected may also miss the count under `cannot_link`.
        if count is not None and (may_scatter or _best(problem, found, count, components) is None):
            found.append(_colouring(problem))
            with_hubs = [_each_with_a_hub(problem.partition(z), count) for z in found]
            searched = _searched(_with_hubs(objective, count), wanted, budget, with_hubs)
            found.extend(_cut_to(count, labels[:-count], leiden) for labels in searched)
    except KeyboardInterrupt:
        if (choice := _best(problem, found, count, components)) is None:
            raise
        raise Interrupted(choice._replace(reason="The search was interrupted.")) from None
    if (choice := _best(problem, found, count, components)) is None:
        raise InputError(
            f"No way was found to meet the constraints with {counted(count or 0, 'cluster')}. "
            "Ask for more, or leave the number open."
        )
    return choice


def _best(
    problem: PartitionProblem, found: list[Ints], count: int | None, components: Partition
) -> Choice | None:
    """The best of the labels that meet the constraints and the count. Of equals it is the last."""
    partitions = [problem.partition(labels) for labels in reversed(found)]
    fit = [z for z in partitions if count in (None, len(z.sizes)) and problem.allows(z)]
    if not fit:
        return None
    best = max(fit, key=problem.objective)
    value = problem.objective(best)
    return Choice(problem.model, problem.resolution, best, value, components, "")


def cost_of_constraints(problem: PartitionProblem, seed: int) -> float:
    """The share of the objective that a quick search loses by them."""
    objective, penalty = Objective.of(problem), problem.penalty
    free = Leiden.of(objective._replace(together=None, apart=None), seed).run(penalty, passes=2)
    leiden = Leiden.of(objective, seed)
    held = leiden.run(penalty, leiden.partition(free.labels), passes=2)
    best, reached = free.value(penalty), held.value(penalty)
    return max(best - reached - problem.rounding, 0) / problem.gap_scale(best, best)


def _searched(
    objective: Objective, wanted: Preferences, budget: SearchBudget, starts: list[Ints]
) -> Iterator[Ints]:
    """Ever better labels."""
    leiden, penalty = Leiden.of(objective, wanted.seed, wanted.deadline), objective.penalty
    count, passes = wanted.n_clusters, PASSES if budget.patience else 1
    best = leiden.polish(penalty, leiden.run(penalty), passes, count)
    for start in starts:
        polished = leiden.polish(penalty, leiden.partition(start), passes, count)
        best = best if best.beats(polished, penalty, count) else polished
    yield best.labels
    if budget.patience and (work := budget.final_work(leiden)):
        evolution = Evolution(leiden, penalty, best, wanted.seed, count)
        try:
            evolution.advance(work, until_settled=True)
        finally:
            # Ctrl-C keeps what was gained.
            yield evolution.best.labels
    elif budget.restarts:
        yield leiden.search(penalty, best, budget.restarts, count).labels


def _with_hubs(objective: Objective, count: int) -> Objective:
    """The objective with `count` more nodes, which cannot link and have a faint edge to all others.

    The search keeps each cluster connected. Through its hub, any set of nodes is.
    """
    A, n = objective.adjacency, len(objective.node_weights)
    require_memory(
        BYTES_PER_HUB_EDGE * n * count, f"A search for {count:,} clusters", "Ask for fewer."
    )
    spokes = sparse.csr_array(
        np.full((n, count), HUB_WEIGHT * (np.abs(A.data).mean() if A.nnz else 1))
    )
    blocks: Any = [[A, spokes], [spokes.T, None]]
    apart = n + np.column_stack(np.triu_indices(count, 1))
    together = objective.together
    return Objective(
        sparse.csr_array(sparse.block_array(blocks)),
        np.pad(objective.node_weights, (0, count)),
        objective.penalty,
        None if objective.in_weights is None else np.pad(objective.in_weights, (0, count)),
        together=None if together is None else np.append(together, n + np.arange(count)),
        apart=apart if objective.apart is None else np.vstack([objective.apart, apart]),
    )


def _each_with_a_hub(clusters: Clusters, count: int) -> Ints:
    """The labels, extended so that each of the largest clusters has a hub."""
    return np.append(by_falling_size(clusters.labels), np.arange(count))


def _colouring(problem: PartitionProblem) -> Ints:
    """Labels that meet the constraints with few clusters, by Brélaz's (1979) greedy colouring."""
    import networkx as nx

    groups = problem.constraints.groups(problem.graph.n_nodes)
    conflicts = nx.Graph([] if problem.apart is None else groups[problem.apart].tolist())
    # NetworkX's form of it takes quadratic time, so many groups go by their degrees alone.
    rule = "saturation_largest_first" if len(conflicts) <= MOST_SATURATED else "largest_first"
    colours = np.zeros(len(groups), int)
    for group, colour in nx.greedy_color(conflicts, rule).items():
        colours[group] = colour
    return colours[groups]


def _cut_to(count: int, labels: Ints, leiden: Leiden) -> Ints:
    """Make up for clusters that hold only a hub, by setting connected pieces free at no loss."""
    labels = np.unique(labels, return_inverse=True)[1]
    pieces = leiden.partition(labels).labels
    cluster_of_piece = labels[np.unique(pieces, return_index=True)[1]]
    kept = np.unique(cluster_of_piece, return_index=True)[1]
    freed = np.delete(np.arange(len(cluster_of_piece)), kept)[: max(count - len(kept), 0)]
    cluster_of_piece[freed] = len(kept) + np.arange(len(freed))
    return np.asarray(cluster_of_piece[pieces])
