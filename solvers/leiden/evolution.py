"""A longer search on a small graph: a population of partitions, crossed and shaken in turn.

Fresh runs that are crossed only with the best so far soon all lead back to it. A population keeps
several different partitions alive for longer.
"""

import numpy as np

from graphcert.solvers.leiden.runs import Leiden, Partition

POPULATION = 8
# Steps × (arcs + nodes) that may be spent, which is about a third of a second.
WORK, MOST_STEPS = 4_000_000, 800


def evolve(leiden: Leiden, penalty: float, best: Partition, seed: int) -> Partition:
    """A partition that is at least as good as `best`."""
    n = len(best.labels)
    steps = min(WORK // (leiden.adjacency.nnz + n), 3 * n, MOST_STEPS)
    if steps < 2 * POPULATION or not leiden.adjacency.nnz or leiden.out_of_time:
        return best
    population = [best] + [leiden.run(penalty, passes=2) for _ in range(POPULATION - 1)]
    if all(member.same_as(best) for member in population):
        return best
    values, random = [member.value(penalty) for member in population], np.random.default_rng(seed)
    for step in range(steps):
        if leiden.out_of_time:
            break
        i, j = random.permutation(POPULATION)[:2].tolist()
        if step % 2:
            child = leiden.run(penalty, leiden.agreed(population[i], population[j]), 3)
            replaced = min(i, j, key=values.__getitem__)
        else:
            shaken = _shaken(leiden, population[i], random, dissolving=step % 4 == 0)
            child, replaced = leiden.run(penalty, shaken, 2), i
        if child.value(penalty) > values[replaced] and not any(map(child.same_as, population)):
            population[replaced], values[replaced] = child, child.value(penalty)
    return population[int(np.argmax(values))]


def _shaken(
    leiden: Leiden, found: Partition, random: np.random.Generator, *, dissolving: bool
) -> Partition:
    """Dissolve the clusters at the ends of a random edge, or give a neighbourhood its own."""
    A, z = leiden.adjacency, found.labels
    node = A.indices[random.integers(A.nnz)]
    neighbours = A.indices[A.indptr[node] : A.indptr[node + 1]]
    if dissolving:
        other = neighbours[random.integers(len(neighbours))]
        return leiden.partition(np.where((z == z[node]) | (z == z[other]), -1, z))
    labels = z.copy()
    labels[neighbours] = labels[node] = found.n_clusters
    return leiden.partition(labels)
