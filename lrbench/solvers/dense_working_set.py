"""The working set of an X in C or Fortran order."""

from functools import cached_property

import numpy as np

from lrbench.solvers import member_kernels, passes
from lrbench.solvers.rows import Rows
from lrbench.solvers.weighted_gram import DOUBLE, SINGLE, weighted_gram
from lrbench.solvers.working_set import Operator, WorkingSet

_LEVELS = 32767


class DenseWorkingSet(WorkingSet):
    """With `narrow`, copies of a large float32 X stay float32, which is half as much to read. To
    stay exact they are not centred, and each kernel takes the mean out as it goes."""

    is_sparse = False

    def __init__(self, X: np.ndarray, centre: bool, narrow: bool = False) -> None:
        super().__init__(X)
        self._X, self._centre = passes.read_only(X), centre
        self._is_narrow = narrow and X.itemsize == 4 and X.size > passes.CACHED_VALUES
        # Pages that no member reaches are never touched, and cost nothing.
        self._store = np.empty(
            (self.n_features + 1, self.n_rows), SINGLE if self._is_narrow else DOUBLE
        )
        # The copies, as rows: C itself, unless they are narrow or deferred.
        self.columns = self._store[:0]

    @property
    def size(self) -> int:
        return len(self.members) * self.n_rows

    def decisions(self, w: np.ndarray) -> np.ndarray:
        if self._is_narrow or not self.has_copies:
            return super().decisions(w)
        return w.dot(self.columns)

    def products(self, slope: np.ndarray, first: int = 0) -> np.ndarray:
        if self._is_narrow:
            return super().products(slope, first)
        return self.rows[first:].dot(slope)

    def full_gradient(self, slope: np.ndarray) -> np.ndarray:
        gradient = np.zeros(self.n_features + 1)
        if self._X.flags.c_contiguous:
            passes.add_weighted_rows(self._X, slope, gradient)
        else:
            passes.row_dots(self._X.T, slope, gradient)
            gradient[-1] = slope.sum()
        return gradient

    def gram(self, curvature: np.ndarray, first: int, precise: bool) -> np.ndarray:
        return weighted_gram(
            self.rows, self.squared_norms, curvature, first, DOUBLE if precise else SINGLE
        )

    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        means, squares, _ = self._all_moments
        if not self._centre:
            means, squares = np.zeros(len(means)), squares + self.n_rows * means**2
        return np.append(means, 0.0), np.append(squares, self.n_rows)

    def _copy(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, n = self._copied, self.n_rows
        self._copied += len(features)
        self.columns = self._store[: self._copied]
        new = self.columns[first:]
        passes.gather(self._X, features, new)
        starts = np.arange(0, new.size + 1, n)
        return member_kernels.centre(
            new.ravel(), starts, features, self.n_features, n, self._centre, not self._is_narrow
        )

    def _compact(self, slots: np.ndarray) -> None:
        member_kernels.move_up(self._store, slots)
        self._copied, self.columns = len(slots), self._store[: len(slots)]

    def _rows(self) -> Rows:
        return (self.columns, self.means) if self._is_narrow else self.columns

    def _row_dots(self, v: np.ndarray) -> np.ndarray:
        z = np.empty(self.n_rows)
        passes.row_dots(self._in_row_order(), v, z)
        return z

    def _rows_are_cheaper(self, support: np.ndarray) -> bool:
        return 2 * len(support) * self.columns.itemsize >= self.n_features * self._X.itemsize

    def _by_rows(self, rows: np.ndarray, v: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        return passes.there_and_back(self._in_row_order(), rows, v, curvature, None)[1]

    def _gram_by_rows(self, rows: np.ndarray, curvature: np.ndarray, coarse: bool) -> Operator:
        if not coarse:
            return super()._gram_by_rows(rows, curvature, coarse)
        (levels, units), members = self._coarse, self.members.view(np.int64)
        # Dividing by the largest of each keeps the sums within single precision's range.
        most_curved, units = curvature.max(), units[members]
        curvature = curvature / most_curved

        def times(v: np.ndarray) -> np.ndarray:
            largest = np.abs(v * units).max() + 1e-300
            weights = np.zeros(self.n_features + 1, dtype=SINGLE)
            weights[members] = v * units / largest
            product = passes.there_and_back(levels, rows, weights, curvature, None)[1]
            return product[members] * units * (largest * most_curved)

        return times

    @cached_property
    def _coarse(self) -> tuple[np.ndarray, np.ndarray]:
        """The centred X in 16 bits, and each feature's unit. It is a quarter or half as much to
        read, and an inexact Hessian costs steps, never accuracy."""
        means, _, reach = self._all_moments
        if not self._centre:
            means, reach = np.zeros(len(means)), reach + np.abs(means)
        levels, scales = np.empty(self._X.shape, dtype=np.int16), _LEVELS / (reach + 1e-300)
        passes.quantise(self._in_row_order(), means, scales, levels)
        return levels, np.append(reach / _LEVELS, 1.0)

    @cached_property
    def _all_moments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return passes.column_moments(self._in_row_order())

    def _in_row_order(self) -> np.ndarray:
        if not self._X.flags.c_contiguous:
            # Conjugate gradients take enough passes to repay a copy.
            copy = np.empty(self._X.shape, self._X.dtype)
            passes.gather(self._X.T, np.arange(self.n_rows, dtype=np.uint64), copy)
            self._X = passes.read_only(copy)
        return self._X
