"""Approximate inverses of the Hessian C·diag(curvature)·Cᵀ + λ₂Q on a support."""

import numpy as np
from scipy.linalg import lapack

from lrbench.solvers.jit import kernel
from lrbench.solvers.quadratic_form import QuadraticForm
from lrbench.solvers.rows import Rows, add_dots, combine, dense_row
from lrbench.solvers.working_set import Operator, WorkingSet

_ROWS_AT_ONCE = 1024


def banded_inverse(
    Q: QuadraticForm, lambda2: float, members: np.ndarray, support: np.ndarray, shift: np.ndarray
) -> Operator:
    """The inverse of λ₂Q + diag(shift), for a Q that joins only features close in order."""
    support = support[members[support].argsort()]
    bands = lambda2 * Q.bands(members[support])
    bands[0] = bands[0] * (1 + 1e-12) + shift[support]
    factor, _ = lapack.dpbtrf(bands, lower=True)

    def solve(v: np.ndarray) -> np.ndarray:
        solution = np.zeros(len(v))
        solution[support] = lapack.dpbtrs(factor, v[support], lower=True)[0]
        return solution

    return solve


class SampleSpaceInverse:
    """Woodbury's identity for dense columns, which turns the inverse into an n × n problem."""

    def __init__(self, active: WorkingSet) -> None:
        self._active = active
        # The n × n matrix Cᵀ·diag(weights)·C, and its weights by feature.
        self._kernel = np.empty((0, 0))
        self._weights = np.zeros(active.n_features + 1)

    def operator(self, curvature: np.ndarray, weights: np.ndarray) -> Operator:
        """The inverse of C·diag(curvature)·Cᵀ + diag(1 / weights), where weights are not zero."""
        C, n = self._active.rows, self._active.n_rows
        roots, support = np.sqrt(curvature), weights.nonzero()[0]
        self._update(weights)
        core = self._kernel * roots * roots[:, None]
        core.flat[:: n + 1] += 1.0 + 1e-15 * core.trace()
        factor, _ = lapack.dpotrf(core.T, overwrite_a=True)

        def solve(v: np.ndarray) -> np.ndarray:
            dual, _ = lapack.dpotrs(factor, roots * combine(C, weights * v, n))
            corrected = v.copy()
            add_dots(C, support, -roots * dual, corrected)
            return weights * corrected

        return solve

    def _update(self, weights: np.ndarray) -> None:
        C, members, n = self._active.rows, self._active.members, self._active.n_rows
        known = self._weights[members]
        all_present = np.count_nonzero(known) == np.count_nonzero(self._weights)
        few_differ = 2 * np.count_nonzero(weights != known) < np.count_nonzero(weights)
        if not (all_present and few_differ):
            self._kernel, known = np.zeros((n, n)), np.zeros(len(weights))
        for sign in 1.0, -1.0:
            change = sign * (weights - known)
            slots = np.flatnonzero(change > 0)
            for start in range(0, len(slots), _ROWS_AT_ONCE):
                part = slots[start : start + _ROWS_AT_ONCE]
                block = _scaled_rows(C, n, part, change)
                self._kernel += sign * (block.T @ block)
        self._weights[:] = 0.0
        self._weights[members] = weights


@kernel
def _scaled_rows(C: Rows, n: int, slots: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """diag(√weights)·C, on these rows."""
    block = np.empty((len(slots), n))
    for k in range(len(slots)):
        root = np.sqrt(weights[slots[k]])
        matrix, mean = dense_row(C, slots[k])
        for i in range(n):
            block[k, i] = root * (matrix[slots[k], i] - mean)
    return block
