"""Products with a large sparse matrix, on several cores."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from graphcert.certificates.closed_form.multiplier import Sparse

# About half a millisecond of work, which is several times what starting a thread costs.
ENTRIES_PER_THREAD = 500_000
# The product is bound by memory, so more threads than this add little.
MAX_THREADS = 8


class RowBlocks:
    """A matrix cut into blocks of rows that share its memory. SciPy's products release the GIL."""

    def __init__(self, matrix: Sparse) -> None:
        count = min(matrix.nnz // ENTRIES_PER_THREAD, MAX_THREADS, os.cpu_count() or 1)
        self._blocks = [matrix]
        if count > 1:
            cuts = np.searchsorted(matrix.indptr, np.arange(count) * (matrix.nnz // count)).tolist()
            self._blocks = [_rows(matrix, *ends) for ends in pairwise([*cuts, matrix.shape[0]])]

    def __matmul__(self, other: Any) -> Any:
        if len(self._blocks) == 1:
            return self._blocks[0] @ other
        with ThreadPoolExecutor(len(self._blocks)) as pool:
            parts = list(pool.map(lambda block: block @ other, self._blocks))
        return sparse.vstack(parts) if sparse.issparse(other) else np.concatenate(parts)


def _rows(matrix: Sparse, start: int, stop: int) -> Sparse:
    # Slicing, and the constructor, would copy the entries.
    block = sparse.csr_array((stop - start, matrix.shape[1]))
    entries = slice(matrix.indptr[start], matrix.indptr[stop])
    block.data, block.indices = matrix.data[entries], matrix.indices[entries]
    block.indptr = matrix.indptr[start : stop + 1] - matrix.indptr[start]
    return block
