"""The support vector machine among its features, for many more rows than features.

The method of multipliers: with shortfalls r = 1 − y·f(x), the multipliers clip(α + σ·r, 0, C) are
the slopes of a hinge rounded over a width C/σ. Newton's method minimises that exactly, α takes
those slopes and σ grows. Only the few rows on the rounded part enter the Hessian.
"""

import numpy as np
from scipy.linalg import blas

from lrbench.solvers.cholesky import backward, factorize, forward
from lrbench.solvers.jit import kernel
from lrbench.solvers.rows import combine
from lrbench.solvers.svm import allowed_violation

_MAX_STEPS = 2000
# σ starts at no more than this over the mean ‖x‖², so that the Hessian keeps its ridge.
_FIRST_STIFFNESS, _SHARPENING = 1e3, 4.0
# The rounding in a step's change to f(x): at least, and for each unit of C·‖x‖².
_LEAST_ROUNDING, _ROUNDING = 1e-11, 1e-14
_BLOCK_ROWS = 512
_MOST_TRIALS = 60


class PrimalPath:
    """One two-class problem, remembering its last solution. `features` is C-ordered float64."""

    def __init__(self, features: np.ndarray, positive: np.ndarray) -> None:
        self._features, self._signs = features, 2.0 * positive - 1
        self._mean_square = np.vdot(features, features) / len(features)
        # The intercept is last, and the multipliers are kept as shares of C.
        self._w, self._shares = np.zeros(features.shape[1] + 1), np.zeros(len(features))

    def solve(self, C: float, tol: float) -> tuple[np.ndarray, float, int, bool]:
        """The weights, the intercept, the step count and whether it converged."""
        X, signs, w = self._features, self._signs, self._w
        shortfall = 1 - signs * (X @ w[:-1] + w[-1])
        # σ/C, since the multipliers are shares.
        sharpness, converged = 1 / max(1.0, C * self._mean_square / _FIRST_STIFFNESS), False
        rounding = min(_LEAST_ROUNDING + _ROUNDING * C * self._mean_square, tol / 2)
        raw = self._shares + sharpness * shortfall
        hessian = _Hessian(X)
        shares, pull = np.zeros(len(X)), np.zeros(len(w))
        for steps in range(1, _MAX_STEPS + 1):  # noqa: B007
            # Few rows change from one step to the next, and only those are read.
            change = signs * (raw.clip(0, 1) - shares)
            shares = raw.clip(0, 1)
            pull += np.append(combine(X, change, X.shape[1]), change.sum())
            rounded = (raw > 0) & (raw < 1)
            descent = pull - np.append(w[:-1] / C, 0.0)
            step = hessian.solve(rounded, 1 / (C * sharpness), descent / sharpness)
            moves = signs * (X @ step[:-1] + step[-1])
            bend = step[:-1] @ step[:-1] / C
            length, settled = 1.0, True
            if not np.abs(moves).max() < rounding:
                length, settled = _line_minimum(raw, moves, sharpness, step @ descent, bend)
            w += length * step
            shortfall -= length * moves
            raw -= length * sharpness * moves
            if settled and (rounded.any() or abs(pull[-1]) < 0.5):
                self._shares = raw.clip(0, 1)
                span = np.ptp(signs * (1 - shortfall))
                allowed = allowed_violation(tol, span, C * self._mean_square)
                # Rows at a bound meet their conditions; the others must lie on the margin.
                if converged := 2 * np.abs(shortfall[rounded]).max(initial=0.0) < allowed:
                    break
                sharpness *= _SHARPENING
                raw = self._shares + sharpness * shortfall
        # Every intercept between two of the hinges' kinks is as good, so take the middle.
        middle = np.count_nonzero(signs > 0) - np.arange(2)
        intercept = w[-1] + np.partition(signs * shortfall, middle)[middle].mean()
        return w[:-1].copy(), intercept, steps, bool(converged)


class _Hessian:
    """AᵀA for some rows of A = [X, 1], updated by those that come and go."""

    def __init__(self, X: np.ndarray) -> None:
        self._X, self._rows = X, np.zeros(len(X), dtype=bool)
        self._gram, self._factor = np.zeros((2, X.shape[1] + 1, X.shape[1] + 1))
        self._n_removed = 0

    def solve(self, rows: np.ndarray, ridge: float, target: np.ndarray) -> np.ndarray:
        """(AᵀA + ridge·I)⁻¹·target, with no ridge on the intercept."""
        H, size = self._gram, len(target)
        changed = np.flatnonzero(rows != self._rows)
        gone, new = changed[self._rows[changed]], changed[rows[changed]]
        self._rows, self._n_removed = rows, self._n_removed + len(gone)
        # Rows taken out leave their rounding behind.
        if self._n_removed > np.count_nonzero(rows):
            H[:], self._n_removed = 0.0, 0
            gone, new = gone[:0], np.flatnonzero(rows)
        self._add(gone, -1.0)
        self._add(new, 1.0)
        diagonal = H.diagonal().copy()
        H.flat[:: size + 1] += ridge
        # Without rows the intercept has no curvature, and any will do for a direction.
        H[-1, -1] = max(diagonal[-1], 1.0)
        factorize(H, self._factor, np.arange(size, dtype=np.uint64), size)
        H.flat[:: size + 1] = diagonal
        forward(self._factor, size, target)
        backward(self._factor, size, target)
        return target

    def _add(self, rows: np.ndarray, sign: float) -> None:
        for start in range(0, len(rows), _BLOCK_ROWS):
            chosen = rows[start : start + _BLOCK_ROWS]
            block = np.ones((len(chosen), len(self._gram)))
            block[:, :-1] = self._X[chosen]
            blas.dsyrk(sign, block.T, 1.0, self._gram.T, lower=True, overwrite_c=True)


@kernel
def _line_minimum(
    raw: np.ndarray, moves: np.ndarray, sharpness: float, descent: float, bend: float
) -> tuple[float, bool]:
    """The best length for a step, and whether it leaves every row on its part of the hinge.

    The slope along the step is piecewise linear: Newton's method finds its root, within a bracket.
    """
    low, high, length = 0.0, np.inf, 1.0
    for trial in range(_MOST_TRIALS):
        slope, curvature, crossed = length * bend - descent, bend, 0
        for i in range(len(raw)):
            before = min(max(raw[i], 0.0), 1.0)
            after = min(max(raw[i] - length * sharpness * moves[i], 0.0), 1.0)
            inside = (after > 0) & (after < 1)
            slope += (before - after) * moves[i]
            curvature += sharpness * moves[i] * moves[i] if inside else 0.0
            crossed += (after != before) & ~(inside & (before > 0) & (before < 1))
        if abs(slope) <= 1e-3 * descent:
            return length, trial == 0 and crossed == 0
        low, high = (length, high) if slope < 0 else (low, length)
        length -= slope / curvature
        if not low < length < high:
            length = min((low + high) / 2, 4 * low + 1)
    return low, False
