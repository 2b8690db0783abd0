"""The matrix Q of a penalty ½·wᵀQw, as the solvers use it."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from lrbench.solvers.jit import kernel
from lrbench.solvers.rows import Rows, as_rows, row_add, row_clear, row_dot


class QuadraticForm:
    """A symmetric Q over the features, bordered by a last row and column for the intercept.

    Q is a dense or CSR matrix, or the diagonal of a diagonal one.
    """

    def __init__(self, Q: Any, intercept_entry: float) -> None:
        size = Q.shape[0]
        self.diagonal = _append(Q if Q.ndim == 1 else Q.diagonal(), intercept_entry)
        self.is_dense = Q.ndim == 2 and not sparse.issparse(Q)
        self.rows: Rows
        if Q.ndim == 1:
            indptr = np.arange(size + 2, dtype=np.uint64)
            self.rows = self.diagonal, indptr[:-1].astype(np.uint32), indptr
        elif self.is_dense:
            self.rows = np.zeros((size + 1, size + 1))
            self.rows[:size, :size], self.rows[size, size] = Q, intercept_entry
        else:
            data, indices, indptr = as_rows(Q)
            self.rows = (
                _append(data, intercept_entry),
                _append(indices, size),
                _append(indptr, len(data) + 1),
            )
        # Zero between calls; kernels lay a working set's weights out in it.
        self.spread = np.zeros(size + 1)

    @cached_property
    def is_diagonal(self) -> bool:
        entries = self.rows if self.is_dense else self.rows[0]
        return bool(np.count_nonzero(entries) == np.count_nonzero(self.diagonal))

    @cached_property
    def bandwidth(self) -> int:
        """How far apart in order two features that Q joins can be."""
        if self.is_dense:
            return len(self.diagonal)
        _, indices, indptr = self.rows
        row = np.arange(len(self.diagonal)).repeat(np.diff(indptr).astype(np.intp))
        return int(np.abs(row - indices).max())

    def bands(self, features: np.ndarray) -> np.ndarray:
        """Q on these increasing features, in LAPACK's lower band storage."""
        bands = np.zeros((self.bandwidth + 1, len(features)), order="F")
        _fill_bands(self.rows, features, self.spread, bands.T)
        return bands

    def times(self, members: np.ndarray, w: np.ndarray, strength: float) -> np.ndarray:
        """strength · Q[members, members] @ w."""
        return restricted_product(self.rows, members, w, strength, self.spread)

    def add_product(
        self, members: np.ndarray, w: np.ndarray, strength: float, total: np.ndarray
    ) -> None:
        """total += strength · Q[:, members] @ w."""
        add_rows(self.rows, members, w, strength, total)

    def add_block(self, members: np.ndarray, strength: float, total: np.ndarray) -> None:
        """total += strength · Q[members, members]."""
        add_block(self.rows, members, strength, total, self.spread)


def _append(values: np.ndarray, last: float) -> np.ndarray:
    longer = np.empty(len(values) + 1, dtype=values.dtype)
    longer[:-1], longer[-1] = values, last
    return longer


@kernel
def restricted_product(
    Q: Rows,
    members: np.ndarray,
    w: np.ndarray,
    strength: float,
    spread: np.ndarray,
) -> np.ndarray:
    product = np.zeros(len(members))
    if not strength:
        return product
    for k in range(len(members)):
        spread[members[k]] = w[k]
    for k in range(len(members)):
        product[k] = strength * row_dot(Q, members[k], spread)
    for k in range(len(members)):
        spread[members[k]] = 0.0
    return product


@kernel
def _fill_bands(Q: Rows, features: np.ndarray, row: np.ndarray, bands: np.ndarray) -> None:
    for k in range(len(features)):
        row_add(Q, features[k], 1.0, row, None)
        for below in range(min(bands.shape[1], len(features) - k)):
            bands[k, below] = row[features[k + below]]
        row_clear(Q, features[k], row)


@kernel
def add_rows(
    Q: Rows, members: np.ndarray, w: np.ndarray, strength: float, total: np.ndarray
) -> None:
    for k in range(len(members) if strength else 0):
        if w[k] != 0.0:
            row_add(Q, members[k], strength * w[k], total, None)


@kernel
def add_block(
    Q: Rows, members: np.ndarray, strength: float, total: np.ndarray, row: np.ndarray
) -> None:
    for k in range(len(members) if strength else 0):
        row_add(Q, members[k], strength, row, None)
        for other in range(len(members)):
            total[k, other] += row[members[other]]
        row_clear(Q, members[k], row)
