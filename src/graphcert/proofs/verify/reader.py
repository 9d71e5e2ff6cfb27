"""Read some arrays of a proof from front to back."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from graphcert._support.errors import InputError
from graphcert.proofs.format import Proof


class Reader:
    """Each array holds the evidence of one part or piece after the other."""

    def __init__(self, proof: Proof, names: Iterable[str]) -> None:
        self._proof, self._used = proof, dict.fromkeys(names, 0)

    def take(self, name: str, count: int) -> NDArray[Any]:
        start = self._used[name]
        self._used[name] += count
        if not start <= self._used[name] <= len(self._proof.vector(name)):
            raise InputError(f"The array {name!r} ends before the evidence does.")
        return self._proof.vector(name)[start : start + count]

    def require_all_used(self) -> None:
        if any(used < len(self._proof.vector(name)) for name, used in self._used.items()):
            raise InputError("The arrays go on after the evidence has ended.")
