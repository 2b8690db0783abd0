"""The columns of X that a solver is working on, held as the rows of a matrix."""

from collections.abc import Callable
from math import isfinite
from typing import Any

import numpy as np

from lrbench.errors import InputError
from lrbench.solvers import member_kernels
from lrbench.solvers.rows import Rows, add_dots, combine, dots

Operator = Callable[[np.ndarray], np.ndarray]

# glibc hands freed memory back to the system until it has seen one block this large. Faulting it in
# again for each fit would double the time of small ones.
np.empty(1 << 24, dtype=np.uint8)


def check_finite(sums: np.ndarray) -> None:
    """Refuse X by its columns' sums, in which any NaN or infinity shows at no cost of a pass."""
    if not isfinite(member_kernels.total(sums)):
        raise InputError(
            "X holds NaN, infinity or values whose squares overflow. Impute or rescale them."
        )


class WorkingSet:
    """Feature d, one past X's last, is the intercept's column of ones.

    A member's column is X's less its entry in `means`. Together they are the rows of a matrix C.
    """

    is_sparse: bool

    def __init__(self, X: Any) -> None:
        self.n_rows, self.n_features = X.shape
        self.members = np.empty(0, dtype=np.uint64)
        self.contains = np.zeros(self.n_features + 1, dtype=bool)
        self.means = np.empty(0)
        self.squared_norms = np.empty(0)
        # The members up to here have been copied out of X.
        self._copied = 0

    def add(self, features: np.ndarray, defer: bool = False) -> None:
        """With `defer`, their columns are copied out of X only if something asks for them."""
        self.contains[features] = True
        features = features.astype(np.uint64)
        moments = self._moments() if defer else None
        if moments is None:
            self._copy_deferred()
            means, squared_norms = self._copy(features)
        else:
            means, squared_norms = (values[features.view(np.int64)] for values in moments)
        check_finite(squared_norms)
        self.members = np.concatenate((self.members, features))
        self.means = np.concatenate((self.means, means))
        self.squared_norms = np.concatenate((self.squared_norms, squared_norms))

    def add_all(self, intercept: bool) -> None:
        """Fill an empty set, the intercept first."""
        features = np.arange(-intercept, self.n_features)
        if intercept:
            features[0] = self.n_features
        self.add(features)

    def keep(self, slots: np.ndarray) -> None:
        """Drop every member but those at these increasing positions."""
        self.contains[self.members] = False
        self.members = self.members[slots]
        self.contains[self.members] = True
        self.means, self.squared_norms = self.means[slots], self.squared_norms[slots]
        self._compact(slots[: slots.searchsorted(self._copied)])

    def to_features(self, w: np.ndarray) -> np.ndarray:
        """The members' weights as weights of X's own columns, and the intercept."""
        spread = np.zeros(self.n_features + 1)
        member_kernels.spread(self.members, self.means, w, spread)
        return spread

    def to_members(self, product: np.ndarray) -> np.ndarray:
        """A vector's products with the members, from those with X's own columns and with ones."""
        return member_kernels.collect(self.members, self.means, self.squared_norms, product)

    @property
    def has_copies(self) -> bool:
        return self._copied == len(self.members)

    @property
    def rows(self) -> Rows:
        """C, for kernels."""
        self._copy_deferred()
        return self._rows()

    @property
    def size(self) -> int:
        """How many values C holds."""
        raise NotImplementedError

    def decisions(self, w: np.ndarray) -> np.ndarray:
        if self.has_copies:
            return combine(self._rows(), w, self.n_rows)
        weights = self.to_features(w)
        return self._row_dots(weights) + weights[-1]

    def products(self, slope: np.ndarray, first: int = 0) -> np.ndarray:
        """C[first:]·slope."""
        return dots(self.rows, first, len(self.members), slope)

    def weighted_moments(self, curvature: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """C·curvature and C²·curvature."""
        return member_kernels.weighted_moments(self.rows, len(self.members), curvature)

    def full_gradient(self, slope: np.ndarray) -> np.ndarray:
        """Xᵀ·slope for every feature, member or not, and the intercept."""
        raise NotImplementedError

    def gram(self, curvature: np.ndarray, first: int, precise: bool) -> np.ndarray:
        """Rows `first` onwards of C·diag(curvature)·Cᵀ; in single precision unless `precise`."""
        raise NotImplementedError

    def gram_times(
        self, curvature: np.ndarray, support: np.ndarray, negligible: float, coarse: bool
    ) -> Operator:
        """Products with that matrix, of vectors that are zero outside `support`; only entries
        inside it count. Rows whose curvature is `negligible` may be left out, and
        `coarse` products need about five digits."""
        # By X's own rows it takes one pass, against two over the support's columns.
        if not self.has_copies or self._rows_are_cheaper(support):
            rows = np.flatnonzero(curvature > negligible).astype(np.uint64)
            return self._gram_by_rows(rows, curvature[rows], coarse)
        C = self._rows()

        def by_columns(v: np.ndarray) -> np.ndarray:
            product = np.zeros(len(v))
            add_dots(C, support, curvature * combine(C, v, self.n_rows), product)
            return product

        return by_columns

    def _gram_by_rows(self, rows: np.ndarray, curvature: np.ndarray, coarse: bool) -> Operator:
        """`curvature` has an entry for each of `rows`."""
        return lambda v: self.to_members(self._by_rows(rows, self.to_features(v), curvature))

    def _copy_deferred(self) -> None:
        if not self.has_copies:
            self._copy(self.members[self._copied :])

    def _moments(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The mean and squared norm that each feature would have as a member, by a pass over X.
        None where copying is the better way to them."""
        raise NotImplementedError

    def _copy(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Append these features' columns to the copies. Returns their means and squared norms."""
        raise NotImplementedError

    def _compact(self, slots: np.ndarray) -> None:
        """Keep the copies at these positions."""
        raise NotImplementedError

    def _rows(self) -> Rows:
        raise NotImplementedError

    def _row_dots(self, v: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _rows_are_cheaper(self, support: np.ndarray) -> bool:
        raise NotImplementedError

    def _by_rows(self, rows: np.ndarray, v: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        raise NotImplementedError
