"""Row operations that let one kernel serve dense and sparse matrices."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from scipy import sparse

from lrbench.solvers.jit import kernel

# A C-ordered matrix; or one and a mean to take from each row, as (matrix, means); or a CSR matrix
# as (data, indices, indptr).
Rows = Any
Index = int | np.uint64


def as_rows(matrix: Any) -> Rows:
    if not sparse.issparse(matrix):
        return matrix
    # Unsigned indices spare numba its test for negative ones.
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.data, indices, matrix.indptr.astype(np.uint64)


def row_dot(rows: Rows, i: Index, vector: np.ndarray) -> float:
    """rows[i] · vector, inside a kernel."""
    raise NotImplementedError


def row_add(rows: Rows, i: Index, scale: float, vector: np.ndarray, by: np.ndarray | None) -> None:
    """vector += scale · rows[i], times `by` element-wise unless it is None, inside a kernel."""
    raise NotImplementedError


def row_moments(rows: Rows, i: Index, weights: np.ndarray) -> tuple[float, float]:
    """rows[i] · weights and rows[i]² · weights, inside a kernel."""
    raise NotImplementedError


def row_clear(rows: Rows, i: int, vector: np.ndarray) -> None:
    """Zero the vector wherever rows[i] holds a value, inside a kernel."""
    raise NotImplementedError


def dense_row(rows: Rows, i: int) -> tuple[np.ndarray, float]:
    """The matrix that holds dense rows, and the mean to take from its row i, inside a kernel."""
    raise NotImplementedError


_OPTIONS: Any = {"fastmath": {"reassoc", "contract"}, "forceinline": True}
# Free to reorder a sum over a sparse row, the compiler would use gather instructions, which take
# twice as long as plain loads.
_IN_ORDER: Any = _OPTIONS | {"fastmath": {"contract"}}


def _is_compressed(rows: Any) -> bool:
    return isinstance(rows, types.BaseTuple) and len(rows) == 3


@overload(dense_row, jit_options=_OPTIONS, strict=False)
def _dense_row(rows: Rows, i: Any) -> Any:
    if isinstance(rows, types.Array):
        return lambda rows, i: (rows, 0.0)
    return lambda rows, i: (rows[0], rows[1][i])


@overload(row_dot, jit_options=_OPTIONS, strict=False)
def _row_dot(rows: Rows, i: Any, vector: Any) -> Any:
    def dense(rows: Rows, i: int, vector: np.ndarray) -> float:
        matrix, mean = dense_row(rows, i)
        total = 0.0
        for k in range(matrix.shape[1]):
            total += (matrix[i, k] - mean) * vector[k]
        return total

    return None if _is_compressed(rows) else dense


@overload(row_dot, jit_options=_IN_ORDER, strict=False)
def _compressed_row_dot(rows: Rows, i: Any, vector: Any) -> Any:
    def compressed(rows: Rows, i: int, vector: np.ndarray) -> float:
        data, indices, indptr = rows
        start, end, one = np.uint64(indptr[i]), np.uint64(indptr[i + 1]), np.uint64(1)
        odd = (end - start) & one
        # Two sums, so that neither waits for its own last addition.
        first, second = data[start] * vector[indices[start]] if odd else 0.0, 0.0
        for k in range(start + odd, end, np.uint64(2)):
            first += data[k] * vector[indices[k]]
            second += data[k + one] * vector[indices[k + one]]
        return first + second

    return compressed if _is_compressed(rows) else None


@overload(row_add, jit_options=_OPTIONS, strict=False)
def _row_add(rows: Rows, i: Any, scale: Any, vector: Any, by: Any) -> Any:
    def dense(rows: Rows, i: int, scale: float, vector: np.ndarray, by: Any) -> None:
        matrix, mean = dense_row(rows, i)
        for k in range(matrix.shape[1]):
            vector[k] += scale * (matrix[i, k] - mean) * (1.0 if by is None else by[k])

    def compressed(rows: Rows, i: int, scale: float, vector: np.ndarray, by: Any) -> None:
        data, indices, indptr = rows
        for k in range(indptr[i], indptr[i + 1]):
            vector[indices[k]] += scale * data[k] * (1.0 if by is None else by[indices[k]])

    return compressed if _is_compressed(rows) else dense


@overload(row_clear, jit_options=_OPTIONS, strict=False)
def _row_clear(rows: Rows, i: Any, vector: Any) -> Any:
    def dense(rows: Rows, i: int, vector: np.ndarray) -> None:
        vector[:] = 0.0

    def compressed(rows: Rows, i: int, vector: np.ndarray) -> None:
        _, indices, indptr = rows
        for k in range(indptr[i], indptr[i + 1]):
            vector[indices[k]] = 0.0

    return compressed if _is_compressed(rows) else dense


@overload(row_moments, jit_options=_OPTIONS, strict=False)
def _row_moments(rows: Rows, i: Any, weights: Any) -> Any:
    def dense(rows: Rows, i: int, weights: np.ndarray) -> tuple[float, float]:
        matrix, mean = dense_row(rows, i)
        total = squares = 0.0
        for k in range(matrix.shape[1]):
            value = matrix[i, k] - mean
            total, squares = total + value * weights[k], squares + value * weights[k] * value
        return total, squares

    return None if _is_compressed(rows) else dense


@overload(row_moments, jit_options=_IN_ORDER, strict=False)
def _compressed_row_moments(rows: Rows, i: Any, weights: Any) -> Any:
    def compressed(rows: Rows, i: int, weights: np.ndarray) -> tuple[float, float]:
        data, indices, indptr = rows
        total = squares = 0.0
        for k in range(indptr[i], indptr[i + 1]):
            weighted = data[k] * weights[indices[k]]
            total, squares = total + weighted, squares + weighted * data[k]
        return total, squares

    return compressed if _is_compressed(rows) else None


@kernel(forceinline=True)
def soft_threshold(value: float, threshold: float) -> float:
    return 0.0 if abs(value) <= threshold else value - np.copysign(threshold, value)


@kernel(forceinline=True)
def violation(gradient: float, w: float, l1: float) -> float:
    """How far a coordinate is from meeting its optimality condition."""
    if w != 0.0:
        return abs(gradient + np.copysign(l1, w))
    return abs(soft_threshold(gradient, l1))


@kernel
def combine(C: Rows, weights: np.ndarray, n: int) -> np.ndarray:
    """weights @ C, skipping zeros."""
    total = np.zeros(n)
    for k in range(len(weights)):
        if weights[k] != 0.0:
            row_add(C, k, weights[k], total, None)
    return total


@kernel
def dots(C: Rows, first: int, end: int, vector: np.ndarray) -> np.ndarray:
    """C[first:end] @ vector."""
    products = np.empty(end - first)
    for k in range(first, end):
        products[k - first] = row_dot(C, np.uint64(k), vector)
    return products


@kernel
def add_dots(C: Rows, slots: np.ndarray, vector: np.ndarray, total: np.ndarray) -> None:
    """total[slots] += C[slots] @ vector."""
    # Backwards, to start on the rows that `combine` has just left in the cache.
    for position in range(len(slots) - 1, -1, -1):
        total[slots[position]] += row_dot(C, slots[position], vector)
