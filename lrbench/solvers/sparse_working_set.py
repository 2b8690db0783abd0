"""The working set of an X in canonical CSR form."""

from typing import Any

import numpy as np
from scipy import sparse

from lrbench.solvers import member_kernels, passes
from lrbench.solvers.rows import Rows, as_rows, combine, dots
from lrbench.solvers.weighted_gram import DOUBLE, SINGLE, weighted_gram
from lrbench.solvers.working_set import WorkingSet

# Columns fuller than this are multiplied faster dense, a part of their length at a time.
_FULL = 0.04
_PARTS = 8


class SparseWorkingSet(WorkingSet):
    is_sparse = True

    def __init__(self, X: Any, centre: bool) -> None:
        super().__init__(X)
        self._X, self._centre = as_rows(X), centre
        self._counts = passes.column_counts(self._X, self.n_features)
        # The copies' values and row numbers, and where each copy's start.
        self._data = np.empty(X.nnz + self.n_rows)
        self._indices = np.empty(len(self._data), dtype=np.int32)
        self._lay_out(self.members)

    @property
    def size(self) -> int:
        return int(self._counts.take(self.members.view(np.int64)).sum())

    @property
    def columns(self) -> sparse.csr_array:
        """C, as a view of the copies."""
        data, indices, starts = self.rows
        # Set afterwards, since the constructor would copy a small part of a large array.
        columns = sparse.csr_array((self._copied, self.n_rows))
        columns.data, columns.indices = data, indices.view(np.int32)
        columns.indptr = starts.astype(np.int32)
        return columns

    def weighted_moments(self, curvature: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.has_copies:
            return super().weighted_moments(curvature)
        moments = passes.sparse_moments(self._X, self.n_features, curvature)
        sums, squares = moments.take(self.members.view(np.int64), axis=0).T.copy()
        return sums, squares

    def full_gradient(self, slope: np.ndarray) -> np.ndarray:
        gradient = combine(self._X, slope, self.n_features + 1)
        gradient[-1] = slope.sum()
        return gradient

    def gram(self, curvature: np.ndarray, first: int, precise: bool) -> np.ndarray:
        columns = self.columns
        size, n = columns.shape
        if columns.nnz > _FULL * size * n:
            total, length = np.zeros((size - first, size)), max(-(-n // _PARTS), 1024)
            for start in range(0, n, length):
                part = slice(start, start + length)
                if curvature[part].any():
                    C = columns[:, part].toarray()
                    total += weighted_gram(
                        C, self.squared_norms, curvature[part], first, DOUBLE if precise else SINGLE
                    )
            return total
        weighted = columns[first:]
        weighted.data = weighted.data * curvature[weighted.indices]
        return (weighted @ columns.T).toarray()

    def _moments(self) -> tuple[np.ndarray, np.ndarray] | None:
        # A column without zeros is centred in its copy.
        if self._counts[:-1].max() == self.n_rows:
            return None
        moments = passes.sparse_moments(self._X, self.n_features, np.ones(self.n_rows))
        return np.zeros(len(moments)), moments[:, 1]

    def _copy(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        d, n, first = self.n_features, self.n_rows, self._copied
        self._lay_out(np.concatenate((self.members[:first], features)))
        starts = self._starts[first:].view(np.int64)
        passes.sparse_gather(self._X, d, features, starts, self._data, self._indices)
        return member_kernels.centre(self._data, starts, features, d, n, self._centre, True)

    def _compact(self, slots: np.ndarray) -> None:
        member_kernels.move_up_sparse(self._data, self._indices, self._starts, slots)
        self._lay_out(self.members[: len(slots)])

    def _lay_out(self, copied: np.ndarray) -> None:
        self._copied, self._starts = len(copied), np.zeros(len(copied) + 1, dtype=np.uint64)
        self._starts[1:] = self._counts.take(copied.view(np.int64)).cumsum()

    def _rows(self) -> Rows:
        end = self._starts[-1]
        return self._data[:end], self._indices[:end].view(np.uint32), self._starts

    def _row_dots(self, v: np.ndarray) -> np.ndarray:
        return dots(self._X, 0, self.n_rows, v)

    def _rows_are_cheaper(self, support: np.ndarray) -> bool:
        return 2 * self._counts[self.members[support]].sum() >= len(self._data)

    def _by_rows(self, rows: np.ndarray, v: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        return passes.sparse_there_and_back(self._X, rows, v, curvature)
