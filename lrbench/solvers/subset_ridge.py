"""Ridge regression of one target on a subset of the rows that changes a little at a time."""

import numpy as np

from lrbench.solvers.cholesky import backward, factorize, forward
from lrbench.solvers.jit import kernel
from lrbench.solvers.lifted_sums import block_sums
from lrbench.solvers.ridge import Ridge, feature_equations, sample_equations

_BLOCK_ROWS = 256


class SubsetRidge:
    """Class k's indicator, regressed on the rows that each call of `solve` names."""

    def __init__(self, ridge: Ridge, k: int) -> None:
        self.ridge, self.own = ridge, ridge.targets[k]
        if not ridge.in_samples:
            # Σ uuᵀ over the rows held, for u = (z − z̄, 1, t − t̄) with the means of all rows.
            equations, m = ridge.equations, ridge.size
            self._means = equations.basis_mean, equations.target_mean[k]
            self._held, self._sums = np.ones_like(self.own), np.zeros((m + 2, m + 2))
            self._sums[:m, :m], self._sums[m, m] = equations.system.matrix, len(self.own)
            self._sums[:m, m + 1] = equations.rhs[k]

    def solve(self, active: np.ndarray, alpha: float) -> tuple[np.ndarray, float]:
        """The weights and the intercept. At least one row must be active."""
        ridge = self.ridge
        if not ridge.is_well_scaled(alpha):
            return self._solve_afresh(active.nonzero()[0], alpha)
        if ridge.in_samples:
            return _solve_in_samples(
                ridge.equations.system.matrix,
                ridge.equations.basis_mean,
                self.own,
                active.nonzero()[0],
                alpha,
            )
        _move_rows(ridge.design, self.own, *self._means, active, self._held, self._sums)
        return _solve_sums(self._sums, *self._means, alpha)

    def _solve_afresh(self, rows: np.ndarray, alpha: float) -> tuple[np.ndarray, float]:
        """For an α so small that the rounding left by other rows would drown it."""
        design, targets = self.ridge.design, self.own[None, rows]
        if self.ridge.in_samples:
            equations, at = sample_equations(design[np.ix_(rows, rows)], targets), rows
        else:
            parts = np.array_split(rows, len(rows) // (8 * _BLOCK_ROWS) + 1)
            sums = block_sums((design[part] for part in parts), targets, shifted=True)
            equations = feature_equations(sums, targets)
            at = np.arange(self.ridge.size)
        weights = np.zeros(self.ridge.size)
        weights[at], intercept = equations.solve(np.array([alpha]))
        return weights, intercept.item()


@kernel
def _move_rows(
    design: np.ndarray,
    own: np.ndarray,
    basis_mean: np.ndarray,
    target_mean: float,
    active: np.ndarray,
    held: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to `sums` the rows that became active, and take out those that no longer are."""
    n, m = design.shape
    moved, count = np.empty(n, dtype=np.int64), 0
    for i in range(n):
        moved[count] = i
        count += active[i] != held[i]
        held[i] = active[i]
    rows = np.empty((min(count, _BLOCK_ROWS), m + 2))
    signed = np.empty_like(rows)
    for start in range(0, count, _BLOCK_ROWS):
        size = min(count - start, _BLOCK_ROWS)
        for slot in range(size):
            i = moved[start + slot]
            for j in range(m):
                rows[slot, j] = design[i, j] - basis_mean[j]
            rows[slot, m], rows[slot, m + 1] = 1.0, own[i] - target_mean
            sign = 1.0 if active[i] else -1.0
            for j in range(m + 2):
                signed[slot, j] = sign * rows[slot, j]
        change = np.dot(rows[:size].T, signed[:size])
        for j in range(m + 2):
            for other in range(m + 2):
                sums[j, other] += change[j, other]


@kernel
def _solve_sums(
    sums: np.ndarray, basis_mean: np.ndarray, target_mean: float, alpha: float
) -> tuple[np.ndarray, float]:
    m = len(basis_mean)
    factor = _shifted_factor(sums, np.arange(m + 1), m, alpha)
    solution = sums[: m + 1, m + 1].copy()
    forward(factor, m + 1, solution)
    backward(factor, m + 1, solution)
    intercept = target_mean + solution[m]
    for j in range(m):
        intercept -= solution[j] * basis_mean[j]
    return solution[:m], intercept


@kernel
def _solve_in_samples(
    centred: np.ndarray, basis_mean: np.ndarray, own: np.ndarray, rows: np.ndarray, alpha: float
) -> tuple[np.ndarray, float]:
    """Solve (K + αI)·a + c = t on these rows with Σa = 0. Centring K changes only c."""
    size = len(rows)
    factor = _shifted_factor(centred, rows, size, alpha)
    targets, ones = np.empty(size), np.ones(size)
    for slot in range(size):
        targets[slot] = own[rows[slot]]
    forward(factor, size, targets)
    forward(factor, size, ones)
    intercept = np.dot(ones, targets) / np.dot(ones, ones)
    for slot in range(size):
        targets[slot] -= intercept * ones[slot]
    backward(factor, size, targets)
    weights, excess = np.zeros(len(own)), targets.sum() / size
    for slot in range(size):
        weights[rows[slot]] = targets[slot] - excess
    return weights, intercept - np.dot(weights, basis_mean)


@kernel
def _shifted_factor(matrix: np.ndarray, rows: np.ndarray, shifted: int, alpha: float) -> np.ndarray:
    """The Cholesky factor of these rows and columns, with α added to the first `shifted`."""
    size = len(rows)
    part, factor = np.empty((size, size)), np.empty((size, size))
    for j in range(size):
        for other in range(np.uint64(j), np.uint64(size)):
            part[j, other] = matrix[rows[j], rows[other]]
        part[j, j] += alpha if j < shifted else 0.0
    factorize(part, factor, np.arange(size), size)
    return factor
