"""Breadth-first search. SciPy's gives no distances, and its set-up outlasts a small solve."""

import numpy as np

from graphcert.problems.arrays import Ints
from graphcert.problems.compiled import kernel


@kernel
def breadth_first(indptr: Ints, indices: Ints, root: int) -> tuple[Ints, Ints]:
    """The nodes that the root reaches, nearest first, and the hops to each in that order."""
    n = len(indptr) - 1
    seen = np.zeros(n, np.bool_)
    order = np.empty(n, np.int32)
    hops = np.empty(n, np.int32)
    order[0], hops[0], seen[root] = root, 0, True
    done, found = 0, 1
    while done < found:
        i = order[done]
        for k in range(indptr[i], indptr[i + 1]):
            j = indices[k]
            if not seen[j]:
                order[found], hops[found], seen[j] = j, hops[done] + 1, True
                found += 1
        done += 1
    return order[:found], hops[:found]
