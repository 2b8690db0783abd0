"""Σ_j |A_ij| for a quadratic surface that is known by its weights on the samples.

The absolute values leave no way round computing every entry, but none need be stored.
"""

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.products import aligned_zeros, multiply

# A tile of A has this many rows and columns. A band of rows stays in cache while the columns pass.
_ROWS, _COLUMNS, _BAND = 96, 64, 6


@kernel
def absolute_row_sums(samples: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For A = Σ weight·xxᵀ over the samples x, with its diagonal halved."""
    n, d = samples.shape
    sums, tile = np.zeros(d + _COLUMNS), aligned_zeros(_ROWS, _COLUMNS)
    band, panel = np.empty((_BAND * _ROWS, n)), aligned_zeros(n, _COLUMNS)
    for first in range(0, d, len(band)):
        last = min(first + len(band), d)
        for i in range(first, last):
            for s in range(n):
                band[i - first, s] = weights[s] * samples[s, i]
        for left in range(first, d, _COLUMNS):
            width, column_sums = min(_COLUMNS, d - left), sums[left:]
            for s in range(n):
                x = samples[s, left:]
                for j in range(width):
                    panel[s, j] = x[j]
            for top in range(first, min(last, left + width), _ROWS):
                rows = min(_ROWS, last - top)
                multiply(band[top - first : top - first + rows], panel, tile[:rows], 0.0)
                for i in range(rows):
                    # An entry right of the diagonal counts for its row and for its column.
                    diagonal, total = top + i - left, 0.0
                    for j in range(np.uint64(max(diagonal + 1, 0)), np.uint64(width)):
                        total += abs(tile[i, j])
                        column_sums[j] += abs(tile[i, j])
                    if 0 <= diagonal < width:
                        total += abs(tile[i, diagonal]) / 2
                    sums[top + i] += total
    return sums[:d]
