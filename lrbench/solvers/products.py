"""Matrix products on pieces that stay in cache.

With AVX-512, OpenBLAS multiplies small operands where they lie, at the processor's peak rate. It
first copies larger ones, and on a narrow matrix the copy takes as long as the product.
"""

from functools import cache, reduce
from operator import iadd
from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address
from threadpoolctl import threadpool_info

from lrbench.solvers.jit import kernel

# Bound by name, since a kernel that holds an address cannot be cached.
add_symbol("lrbench_dgemm", get_cython_function_address("scipy.linalg.cython_blas", "dgemm"))
_dgemm: Any = types.ExternalFunction("lrbench_dgemm", types.void(*[types.uintp] * 13))
_PLAIN, _TRANSPOSED = ord("N"), ord("T")

# The most multiplications in a small product, and the most entries in one of the form ABᵀ.
SMALL_PRODUCT = 1_000_000
_SMALL_RESULT = 1200
# Values in a cache line, and the rows of a result that BLAS keeps in registers twice over.
LINE = 8
STRIP = 12
_CACHED_COLUMNS, _COPIED_COLUMNS = 256, 1024
# Past these, a product of rows is better left to BLAS in large pieces.
_MANY_ROWS, _FEW_COLUMNS = 600, 32


@cache
def has_small_products() -> bool:
    """Whether this BLAS has those kernels. Without them, its symmetric product is the faster."""
    found = {library.get("architecture") for library in threadpool_info()}
    return bool(found & {"SkylakeX", "Cooperlake", "SapphireRapids"})


@kernel
def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """A matrix widened so that every row starts on a cache line."""
    width = -(-columns // LINE) * LINE
    memory = np.zeros(rows * width + LINE)
    start = -np.int64(memory.ctypes.data) % (8 * LINE) // 8
    return memory[start : start + rows * width].reshape(rows, width)


@kernel
def multiply(A: np.ndarray, B: np.ndarray, C: np.ndarray, keep: float) -> float:
    """C ← keep·C + AB in float64, for slices of C-ordered matrices. A and B may be transposed."""
    scalars = np.empty(6)
    scalars[4], scalars[5] = 1.0, keep
    whole = scalars.view(np.int32)
    # BLAS reads by columns, so it is asked for Cᵀ = BᵀAᵀ.
    whole[0], whole[5] = _layout(B.shape, B.strides)
    whole[1], whole[6] = _layout(A.shape, A.strides)
    whole[2], whole[3], whole[4] = C.shape[1], C.shape[0], A.shape[1]
    whole[7] = _layout(C.shape, C.strides)[1]
    at = np.int64(scalars.ctypes.data)
    a, b, c = A.ctypes.data, B.ctypes.data, C.ctypes.data
    _dgemm(
        at, at + 4, at + 8, at + 12, at + 16, at + 32, b, at + 20, a, at + 24, at + 40, c, at + 28
    )
    return scalars[5]  # a use after the call, or numba would free the arguments before it


@kernel
def _layout(shape: tuple[int, int], strides: tuple[int, int]) -> tuple[int, int]:
    if strides[1] == 8:
        return _PLAIN, max(strides[0] // 8, shape[1], 1)
    return _TRANSPOSED, max(strides[1] // 8, shape[0], 1)


@kernel
def add_upper_products(block: np.ndarray, sums: np.ndarray, strip: int) -> None:
    """sums += blockᵀ·block, for as many rows as `sums` has, from about the diagonal rightwards."""
    for top in range(0, len(sums), strip):
        bottom, left = min(top + strip, len(sums)), top // LINE * LINE
        multiply(block[:, top:bottom].T, block[:, left:], sums[top:bottom, left:], 1.0)


def row_products(A: np.ndarray, B: np.ndarray, origin: np.ndarray, power: int = 1) -> np.ndarray:
    """Σ_j ((a_j − origin_j)·(b_j − origin_j))^power for rows a and b. The power is 1, 2 or 4."""
    d = A.shape[1]
    if len(B) <= _MANY_ROWS and d >= _FEW_COLUMNS and has_small_products():
        products = np.zeros((len(A), len(B)))
        _add_row_products(A, B, B is A, origin, power, products)
        return products

    def columns(X: np.ndarray, start: int) -> np.ndarray:
        block = np.empty((len(X), min(_COPIED_COLUMNS, d - start)))
        _fill(X, origin, start, power, block)
        return block

    def part(start: int) -> np.ndarray:
        block = columns(A, start)
        return block @ (block if B is A else columns(B, start)).T

    return reduce(iadd, map(part, range(0, d, _COPIED_COLUMNS)))


@kernel
def _add_row_products(
    A: np.ndarray, B: np.ndarray, same: bool, origin: np.ndarray, power: int, products: np.ndarray
) -> None:
    (n, d), strip, tile = A.shape, STRIP, _SMALL_RESULT // STRIP
    others = aligned_zeros(len(B), min(d, _CACHED_COLUMNS))
    own = aligned_zeros(0 if same else min(strip, n), min(d, _CACHED_COLUMNS))
    for start in range(0, d, _CACHED_COLUMNS):
        width = min(_CACHED_COLUMNS, d - start)
        if not same:
            _fill(B, origin, start, power, others)
        for top in range(0, n, strip):
            bottom = min(top + strip, n)
            rows, end = (others[top:bottom], bottom) if same else (own[: bottom - top], len(B))
            _fill(A[top:], origin, start, power, rows)
            for left in range(0, end, tile):
                right = min(left + tile, end)
                part = products[top:bottom, left:right]
                multiply(rows[:, :width], others[left:right, :width].T, part, 1.0)
    if same:
        mirror(products.T)


@kernel
def _fill(X: np.ndarray, origin: np.ndarray, start: int, power: int, block: np.ndarray) -> None:
    """(X − origin)^power, for as much as fits of the first rows and the columns from `start`."""
    shift = origin[start : start + block.shape[1]]
    for i in range(len(block)):
        x = X[i, start:]
        for j in range(len(shift)):
            block[i, j] = x[j] - shift[j]
        for _ in range(power // 2):
            for j in range(len(shift)):
                block[i, j] *= block[i, j]


@kernel
def mirror(matrix: np.ndarray) -> None:
    """Copy the upper triangle onto the lower."""
    for top in range(0, len(matrix), 4 * LINE):
        for i in range(top + 1, len(matrix)):
            for j in range(top, min(top + 4 * LINE, i)):
                matrix[i, j] = matrix[j, i]


def combine_rows(weights: np.ndarray, X: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """weights @ (X − origin), without a copy of X."""
    combined = np.zeros((len(weights), X.shape[1]))
    _add_combined_rows(np.ascontiguousarray(weights), X, origin, combined)
    return combined


@kernel(fastmath={"contract"})  # reordering could subtract the origin last
def _add_combined_rows(
    weights: np.ndarray, X: np.ndarray, origin: np.ndarray, combined: np.ndarray
) -> None:
    (n, d), width = X.shape, _COPIED_COLUMNS
    # Four rows at a time. Past the end the last row repeats, with no weight.
    for top in range(0, n, 4):
        a, b, c, e = X[top], X[min(top + 1, n - 1)], X[min(top + 2, n - 1)], X[min(top + 3, n - 1)]
        for start in range(0, d, width):
            for k in range(len(weights)):
                wa, wb = weights[k, top], weights[k, top + 1] if top + 1 < n else 0.0
                wc = weights[k, top + 2] if top + 2 < n else 0.0
                we = weights[k, top + 3] if top + 3 < n else 0.0
                for j in range(np.uint64(start), np.uint64(min(start + width, d))):
                    o = origin[j]
                    combined[k, j] += (
                        wa * (a[j] - o) + wb * (b[j] - o) + wc * (c[j] - o) + we * (e[j] - o)
                    )
