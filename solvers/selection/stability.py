"""How little a partition changes when the resolution does.

Two partitions differ by their variation of information (Meilă, 2007),

    VI(a, b) = 2 H(a, b) − H(a) − H(b),

where H is the entropy of the cluster of a node that is drawn in proportion to its weight. The
stability at a rung of the ladder is exp(−mean √VI) with the partitions at the rungs near it. The
root sets a partition that does not change at all apart from one that changes slowly.

VI is not divided by the entropy, as the normalised mutual information is. A graph without a scale
of its own, such as a cloud of points, then drifts equally fast at every resolution, and so its
fine partitions do not look stabler than its coarse ones.
"""

import math

import numpy as np

from graphcert._support.arrays import Floats, Ints
from graphcert._support.compiled import kernel

# The standard deviation of the Gaussian window, in rungs: three quarters of an octave. Finer rungs
# count more, as real clusters may merge early but resist being cut. Both were set on the tuning
# graphs of benchmarks/selection.py.
WINDOW, FINER_WEIGHT = 2.25, 3
REACH = math.ceil(2.5 * WINDOW)


class Comparison:
    """The partitions of a ladder, compared on the sets of nodes that none of them divides.

    Args:
        partitions: A row of labels for each distinct partition, the finest last. Each row
            uses all the labels from 0 to its largest.
        at_rung: The row that is best at each rung.
        weights: The nodes' weights, not all 0.
    """

    def __init__(self, partitions: Ints, at_rung: Ints, weights: Floats) -> None:
        members, shares = np.empty(len(weights), np.int32), np.zeros(len(weights))
        count = _atoms(partitions, weights, members, shares)
        # H(a, b) for two rows is worked out when it is first needed, and is negative until then.
        joint = np.full((len(partitions), len(partitions)), -1.0)
        self._tables = partitions.take(members[:count], axis=1), shares[:count], joint
        self._at_rung = at_rung

    def stabilities(self, last: int | None = None) -> Floats:
        """The stability at each rung, from 0 to 1.

        Args:
            last: A rung above which changes do not count. Without one, the rungs beyond the
                ladder are taken to differ as much as those that lie equally far below.
        """
        result = np.empty(len(self._at_rung))
        _stabilities(*self._tables, self._at_rung, -1 if last is None else last, result)
        return result

    def agreements(self, votes: Floats) -> Floats:
        """For each rung with a vote, Σ vote × normalised mutual information over all rungs."""
        result = np.zeros(len(votes))
        _agreements(*self._tables, self._at_rung, votes, result)
        return result


@kernel
def _stabilities(
    labels: Ints, shares: Floats, joint: Floats, at_rung: Ints, last: int, result: Floats
) -> None:
    for rung in range(len(at_rung)):
        drift = window = 0.0
        for offset in range(-REACH, REACH + 1):
            other = min(rung + offset, last) if rung <= last else rung + offset
            other = max(other if other < len(at_rung) else rung - offset, 0)
            weight = math.exp(-0.5 * (offset / WINDOW) ** 2) * (FINER_WEIGHT if offset > 0 else 1)
            distance = _variation(labels, shares, joint, at_rung[rung], at_rung[other])
            drift, window = drift + weight * math.sqrt(distance), window + weight
        result[rung] = math.exp(-drift / window)


@kernel
def _agreements(
    labels: Ints, shares: Floats, joint: Floats, at_rung: Ints, votes: Floats, result: Floats
) -> None:
    for rung in range(len(votes)):
        for other in range(len(votes)):
            if votes[rung] > 0 and votes[other] > 0:
                a, b = at_rung[rung], at_rung[other]
                distance = _variation(labels, shares, joint, a, b)
                share = distance / (joint[a, a] + joint[b, b]) if distance > 0 else 0.0
                result[rung] += votes[other] * (1 - share)


@kernel
def _variation(labels: Ints, shares: Floats, joint: Floats, a: int, b: int) -> float:
    for r, s in ((a, a), (b, b), (a, b)):
        if joint[r, s] < 0:
            joint[r, s] = joint[s, r] = _joint_entropy(labels[r], labels[s], shares)
    return float(max(2 * joint[a, b] - joint[a, a] - joint[b, b], 0.0))


@kernel
def _atoms(partitions: Ints, weights: Floats, members: Ints, shares: Floats) -> int:
    """Count the sets of nodes that no partition divides, and give each a member and its weight."""
    n, count, total = len(weights), 0, 0.0
    atom_of = np.empty(n, np.int32)
    for i in range(n):
        atom_of[i] = partitions[-1, i]
        count, total = max(count, atom_of[i] + 1), total + weights[i]
    # The pieces into which a partition cuts an atom are chained, each with its label there.
    label, next_piece = np.empty(n, np.int32), np.empty(n, np.int32)
    for row in range(len(partitions) - 2, -1, -1):
        for atom in range(count):
            label[atom] = next_piece[atom] = -1
        for i in range(n):
            atom, own = atom_of[i], partitions[row, i]
            if label[atom] < 0:
                label[atom] = own
            while label[atom] != own:
                if next_piece[atom] < 0:
                    next_piece[atom], label[count], next_piece[count] = count, own, -1
                    count += 1
                atom = next_piece[atom]
            atom_of[i] = atom
    for i in range(n):
        members[atom_of[i]] = i
        shares[atom_of[i]] += weights[i] / total
    return count


@kernel
def _joint_entropy(a: Ints, b: Ints, shares: Floats) -> float:
    """H(a, b), summed over the members of one cluster of `a` at a time."""
    # Every cluster has a member, so the labels are below n.
    n, count = len(a), 0
    first, following = np.empty(n, np.int32), np.empty(n, np.int32)
    first[:] = -1
    for i in range(n):
        following[i], first[a[i]], count = first[a[i]], i, max(count, a[i] + 1)
    overlaps, entropy = np.zeros(n), 0.0
    for start in first[:count]:
        i = start
        while i >= 0:
            overlaps[b[i]] += shares[i]
            i = following[i]
        i = start
        while i >= 0:
            if overlaps[b[i]] > 0:
                entropy -= overlaps[b[i]] * math.log(overlaps[b[i]])
                overlaps[b[i]] = 0
            i = following[i]
    return max(entropy, 0.0)
