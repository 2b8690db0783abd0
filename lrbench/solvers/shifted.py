"""Solving (S + shift·I)x = b for one positive semi-definite S and any number of shifts."""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from lrbench.solvers.jit import kernel

_EPSILON = np.finfo(np.float64).eps
# Reducing S to tridiagonal form costs about this many Cholesky factorisations.
_SHIFTS_PER_REDUCTION = 5
_ROTATION_ERROR = 1e-7
_LAPACK_BLOCK = 64
# A single-precision factor repays its refinement from this size, and up to this condition number.
_LEAST_REFINED, _ROWS_PER_SOLUTION, _SINGLE_CONDITION = 1000, 100, 1e5
_MOST_REFINEMENTS = 8


class ShiftedSystem:
    def __init__(self, matrix: np.ndarray) -> None:
        self.matrix = matrix
        self._shifts_seen = 0

    def solve(self, shifts: np.ndarray, rhs: np.ndarray) -> np.ndarray:
        """Solutions (shifts, K, m) for right-hand sides (K, m)."""
        self._shifts_seen += len(shifts)
        pays = self._shifts_seen > _SHIFTS_PER_REDUCTION and len(self.matrix) > 1
        if pays and self.is_well_scaled(shifts.min()):
            return self._tridiagonal.solve(shifts, rhs)
        return np.array([self._solve_one(shift, rhs) for shift in shifts])

    def _solve_one(self, shift: float, rhs: np.ndarray) -> np.ndarray:
        is_large = len(self.matrix) >= max(_LEAST_REFINED, _ROWS_PER_SOLUTION * len(rhs))
        if is_large and self.matrix.trace() < _SINGLE_CONDITION * shift:
            return _solve_by_refinement(self.matrix, shift, rhs)
        return _solve_by_cholesky(self.matrix, shift, rhs)

    def is_well_scaled(self, shift: float) -> bool:
        """Whether rotating S, which perturbs it by ε‖S‖, is harmless beside the shift.

        Cholesky is less delicate: it perturbs each column in proportion to that column's size.
        """
        return self._rounding < _ROTATION_ERROR * shift

    @cached_property
    def _rounding(self) -> float:
        return _EPSILON * self.matrix.trace()

    @cached_property
    def _tridiagonal(self) -> "_Tridiagonal":
        return _Tridiagonal(self.matrix)


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    """R with RᵀSR = I, and zero columns for the directions where S is singular."""
    # On a unit diagonal, a direction is not dropped merely because its features are small.
    diagonal = matrix.diagonal()
    scale = np.where(diagonal > 0, diagonal, np.inf)[:, None] ** -0.5
    values, vectors = np.linalg.eigh(scale * matrix * scale.T)
    values[values <= len(values) * _EPSILON * values[-1]] = np.inf
    return scale * vectors * values**-0.5


def _solve_by_cholesky(matrix: np.ndarray, shift: float, rhs: np.ndarray) -> np.ndarray:
    """Uses a pseudo-inverse where S + shift·I is singular to working precision."""
    size, diagonal = len(matrix), matrix.diagonal() + shift
    shifted = matrix.copy()
    shifted.flat[:: size + 1] = diagonal
    factor, solution, failed = lapack.dposv(shifted.T, rhs.T, lower=True, overwrite_a=True)
    if failed or (factor.diagonal() ** 2 < 10 * size * _EPSILON * diagonal).any():
        root = inverse_root(matrix + shift * np.eye(size))
        return rhs @ root @ root.T
    return solution.T


def _solve_by_refinement(matrix: np.ndarray, shift: float, rhs: np.ndarray) -> np.ndarray:
    """Factors in single precision, and corrects by residuals in double until no digit is left."""
    factor, failed = lapack.spotrf(
        _single(matrix, shift).T, lower=True, overwrite_a=True, clean=False
    )
    solution, left, last = np.zeros(rhs.shape), rhs, 0.0
    for _ in range(0 if failed else _MOST_REFINEMENTS):
        if not (unit := np.abs(left).max()):
            return solution
        step = lapack.spotrs(factor, left.T / unit, lower=True)[0].T * (unit / shift)
        solution += step
        # The next step would be to this one as this one is to the last.
        if (size := np.abs(step).max()) / np.abs(solution).max() * size <= 1e-13 * last:
            return solution
        left, last = rhs - solution @ matrix - shift * solution, size
    return _solve_by_cholesky(matrix, shift, rhs)


@kernel(fastmath=False)
def _single(matrix: np.ndarray, shift: float) -> np.ndarray:
    """The upper triangle of S/shift + I. A speck on each entry keeps slow subnormal numbers out."""
    single, scale = np.empty(matrix.shape, dtype=np.float32), 1 / shift
    for i in range(len(matrix)):
        for j in range(np.uint64(i), np.uint64(len(matrix))):
            single[i, j] = matrix[i, j] * scale + 1e-11
        single[i, i] += 1
    return single


class _Tridiagonal:
    """S = QTQᵀ, so that S + shift·I = Q(T + shift·I)Qᵀ: half the work of an eigendecomposition."""

    def __init__(self, matrix: np.ndarray) -> None:
        reflectors, self._diagonal, self._off_diagonal, self._tau, _ = lapack.dsytrd(
            matrix.T, lower=True, lwork=_LAPACK_BLOCK * len(matrix)
        )
        self._reflectors = np.asfortranarray(reflectors[1:, :-1])

    def solve(self, shifts: np.ndarray, rhs: np.ndarray) -> np.ndarray:
        rotated = self._rotate(rhs, "T")
        solutions = _solve_tridiagonal(self._diagonal, self._off_diagonal, shifts, rotated)
        size = rhs.shape[1]
        if len(solutions) > size:  # forming Q is then less work
            solutions = solutions @ self._rotate(np.eye(size), "N")
        else:
            solutions = self._rotate(solutions, "N")
        return solutions.reshape(len(shifts), *rhs.shape)

    def _rotate(self, vectors: np.ndarray, transpose: str) -> np.ndarray:
        """Apply Q ("N") or Qᵀ ("T") to each row. Q leaves the first coordinate alone."""
        rotated = vectors.copy()
        tails, work = rotated[:, 1:], _LAPACK_BLOCK * (len(rotated) + _LAPACK_BLOCK + 1)
        tails[:] = lapack.dormqr("L", transpose, self._reflectors, self._tau, tails.T, work)[0].T
        return rotated


@kernel
def _solve_tridiagonal(
    diagonal: np.ndarray, off_diagonal: np.ndarray, shifts: np.ndarray, rhs: np.ndarray
) -> np.ndarray:
    """(T + shift·I)⁻¹b, as a row for each shift and each row b. The shifts run side by side."""
    (columns, size), count = rhs.shape, len(shifts)
    inverse, x = np.zeros((size + 1, count)), np.zeros((size + 2, count))
    # Row i has index i + 1 in these, between rows of zeros.
    coupling = np.zeros(size + 1)
    for i in range(size):
        coupling[i] = off_diagonal[i - 1] if i else 0.0
        for s in range(count):
            inverse[i + 1, s] = 1 / (diagonal[i] + shifts[s] - coupling[i] ** 2 * inverse[i, s])
    solutions = np.empty((count * columns, size))
    for k in range(columns):
        for i in range(size):
            for s in range(count):
                x[i + 1, s] = (rhs[k, i] - coupling[i] * x[i, s]) * inverse[i + 1, s]
        for i in range(size, 0, -1):
            for s in range(count):
                x[i, s] -= coupling[i] * inverse[i, s] * x[i + 1, s]
                solutions[s * columns + k, i - 1] = x[i, s]
    return solutions
