"""The constraints that a proof is under: nodes that must share a cluster, and pairs that cannot."""

from typing import Any, NamedTuple

import numpy as np

from graphcert._support.arrays import Ints
from graphcert._support.errors import InputError
from graphcert.proofs.format import Proof
from graphcert.proofs.verify.arithmetic import require


class Constraints(NamedTuple):
    """A group for each node, from 0 with none empty, and k×2 pairs of nodes. None where absent."""

    together: Ints | None
    apart: Ints | None


def constraints(proof: Proof) -> Constraints:
    """Those of the proof, which must not contradict each other."""
    together = apart = None
    if "together" in proof.arrays:
        together = np.unique(proof.positions("together", proof.n), return_inverse=True)[1]
    if "apart" in proof.arrays:
        if len(ends := proof.positions("apart")) % 2:
            raise InputError("The array 'apart' must have two nodes for each pair.")
        apart = ends.reshape(-1, 2)
        groups = apart if together is None else together[apart]
        require((groups[:, 0] != groups[:, 1]).all(), "its constraints contradict each other")
    return Constraints(together, apart)


def stated_constraints(proof: Proof) -> dict[str, Any]:
    """The fields of a verdict that give the constraints by name."""
    together, apart = constraints(proof)
    groups: dict[int, list[str | int]] = {}
    for node, group in zip(
        proof.nodes, [] if together is None else together.tolist(), strict=False
    ):
        groups.setdefault(group, []).append(node)
    pairs = [] if apart is None else apart.tolist()
    return {
        "must_link": tuple(tuple(group) for group in groups.values() if len(group) > 1),
        "cannot_link": tuple((proof.nodes[i], proof.nodes[j]) for i, j in pairs),
    }


def require_allowed(proof: Proof, labels: Ints) -> None:
    """Reject labels that break a constraint, or give −1 to a node that a constraint names."""
    together, apart = constraints(proof)
    if together is not None:
        first = np.unique(together, return_index=True)[1][together]
        alone = np.bincount(together)[together] == 1
        kept = (labels == labels[first]) & (labels >= 0)
        require((kept | alone).all(), "its labels part nodes that must link")
    if apart is not None:
        ends = labels[apart]
        parted = (ends[:, 0] != ends[:, 1]).all() and (ends >= 0).all()
        require(parted, "its labels join nodes that cannot link")
