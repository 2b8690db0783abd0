"""C·diag(curvature)·Cᵀ for dense C, scaled and multiplied in one pass, in either precision.

At the sizes of a working set, BLAS spends longer on packing its operands than on the product.
"""

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.rows import Rows, dense_row

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)

# Samples in a block, and rows of it kept in the second-level cache.
_WIDTH = 1024
_PANEL = 96


@kernel
def is_cheap(n: int, size: int) -> bool:
    """Whether a Gram matrix costs too little to be worth approximating."""
    return n * size * size < 3e5


@kernel
def damp(last_rows: np.ndarray, precise: bool) -> None:
    """Raise the diagonal by more than rounding can have lowered an eigenvalue."""
    first = last_rows.shape[1] - len(last_rows)
    for k in range(len(last_rows)):
        last_rows[k, first + k] *= 1.0 + (1e-12 if precise else 1e-6)


@kernel
def weighted_gram(
    C: Rows, squared_norms: np.ndarray, curvature: np.ndarray, first: int, dtype: np.dtype
) -> np.ndarray:
    """Its rows from `first` on. Samples without curvature cost nothing."""
    size = len(squared_norms)
    samples, count, largest = np.empty(len(curvature), dtype=np.uint64), 0, 0.0
    for i in range(len(curvature)):
        samples[count] = i
        count += curvature[i] > 0.0
        largest = curvature[i] if curvature[i] > largest else largest
    # These keep a block within single precision's range.
    scales = np.empty(size)
    for k in range(size):
        scales[k] = np.sqrt(squared_norms[k] * largest)

    blocks = -(-count // _WIDTH)
    width = -(-count // (16 * blocks)) * 16
    # Rows start on cache lines, and spare ones complete the last tile.
    memory = np.empty((size + 6) * width + 16, dtype=dtype)
    offset = np.int64(-np.int64(memory.ctypes.data) % 64 // memory.itemsize)
    block = memory[offset : offset + (size + 6) * width].reshape(size + 6, width)
    roots, lower = np.empty(width), np.zeros((size - first + 3, size + 6))
    for start in range(0, count, width):
        part = samples[start : min(start + width, count)]
        for i in range(len(part)):
            roots[i] = np.sqrt(curvature[part[i]])
        for k in range(size + 6):
            filled = len(part) if k < size and scales[k] > 0.0 else 0
            inverse = 1.0 / scales[k] if filled else 0.0
            matrix, mean = dense_row(C, min(k, size - 1))
            if count == len(curvature):
                for i in range(filled):
                    block[k, i] = (matrix[k, np.uint64(start + i)] - mean) * roots[i] * inverse
            else:
                for i in range(filled):
                    block[k, i] = (matrix[k, part[i]] - mean) * roots[i] * inverse
            for i in range(np.uint64(filled), np.uint64(width)):
                block[k, i] = 0.0
        _add_lower_products(block, first, size, lower)

    rows = np.empty((size - first, size))
    for k in range(first, size):
        for other in range(k + 1):
            rows[k - first, other] = lower[k - first, other] * scales[k] * scales[other]
        for other in range(first, k):
            rows[other - first, k] = rows[k - first, other]
    return rows


@kernel
def _add_lower_products(B: np.ndarray, first: int, size: int, lower: np.ndarray) -> None:
    """lower += B[first:]·Bᵀ up to the diagonal, in tiles of 4 × 3 that stay in registers."""
    for panel in range(0, size, _PANEL):
        for i in range(max(first, panel), size, 4):
            for j in range(panel, min(panel + _PANEL, i + 4), 3):
                a0 = a1 = a2 = b0 = b1 = b2 = c0 = c1 = c2 = d0 = d1 = d2 = B.dtype.type(0)
                for k in range(B.shape[1]):
                    x0, x1, x2 = B[j, k], B[j + 1, k], B[j + 2, k]
                    a, b, c, d = B[i, k], B[i + 1, k], B[i + 2, k], B[i + 3, k]
                    a0, a1, a2 = a0 + a * x0, a1 + a * x1, a2 + a * x2
                    b0, b1, b2 = b0 + b * x0, b1 + b * x1, b2 + b * x2
                    c0, c1, c2 = c0 + c * x0, c1 + c * x1, c2 + c * x2
                    d0, d1, d2 = d0 + d * x0, d1 + d * x1, d2 + d * x2
                tile = (a0, a1, a2, b0, b1, b2, c0, c1, c2, d0, d1, d2)
                for entry in range(12):
                    lower[i - first + entry // 3, j + entry % 3] += tile[entry]
