"""The ADMM iteration of low-rank discriminative least squares regression, as its authors run it."""

import numpy as np
from scipy.linalg import lapack

from lrbench.solvers.jit import kernel
from lrbench.solvers.products import combine_rows, mirror, row_products

_MAX_STEPS = 1000
_TOLERANCE = 1e-6
_FIRST_MU, _MU_GROWTH, _LARGEST_MU = 1e-5, 1.1, 1e8
# Rows are fitted and regressed on a block at a time, so that a step reads them from memory once.
_BLOCK_VALUES = 1 << 15
# Past this variance inflation, the normal equations keep under half of their digits.
_MOST_INFLATION = 1e7


class LowRankRegression:
    """Solves any number of problems on one X, among its rows or features, whichever are fewer."""

    def __init__(self, X: np.ndarray, labels: np.ndarray) -> None:
        self._order = np.argsort(labels, kind="stable")
        self._starts = np.append(0, np.bincount(labels).cumsum())
        self._axes: np.ndarray | None = None
        self._is_wide = X.shape[0] < X.shape[1]
        if self._is_wide:
            self._X, self._origin = X, np.zeros(X.shape[1])
            self._gram = row_products(X, X, self._origin)[np.ix_(self._order, self._order)]
        else:
            self._X = X[self._order].astype(np.float64, copy=False)
            self._gram = self._X.T @ self._X

    def solve(self, alpha: float, *penalties: float) -> tuple[np.ndarray, int, bool]:
        """Wᵀ, the step count and whether it converged, for `_learn_targets`' three penalties."""
        inverse = self._inverse(alpha)
        rows = np.eye(len(inverse)) - alpha * inverse if self._is_wide else self._X
        weights, steps, converged = _learn_targets(
            rows, inverse, self._is_wide, self._starts, *penalties
        )
        if self._is_wide:
            by_row = (weights @ inverse).take(self._order.argsort(), axis=1)
            weights = combine_rows(by_row, self._X, self._origin)
        return weights if self._axes is None else weights @ self._axes, steps, converged

    def _inverse(self, alpha: float) -> np.ndarray:
        """Of the Gram matrix plus alpha·I; on X's principal axes if it is too near singular."""
        diagonal = self._gram.diagonal() + alpha
        if self._axes is not None:
            return np.diag(1 / diagonal)
        shifted = self._gram.copy().T
        np.fill_diagonal(shifted, diagonal)
        factor, failed = lapack.dpotrf(shifted, lower=True, overwrite_a=True)
        inverse, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
        if not failed and (inverse.diagonal() * diagonal).max() < _MOST_INFLATION:
            mirror(inverse.T)
            return inverse.T
        left, singular, self._axes = np.linalg.svd(self._X.astype(np.float64), full_matrices=False)
        self._X = (left[self._order] if self._is_wide else left) * singular
        self._gram, self._is_wide = np.diag(singular**2), False
        return self._inverse(alpha)


@kernel
def _learn_targets(
    rows: np.ndarray,
    inverse: np.ndarray,
    is_wide: bool,
    starts: np.ndarray,
    fidelity: float,
    rank_penalty: float,
    target_penalty: float,
) -> tuple[np.ndarray, int, bool]:
    """The weights, the step count, and whether the targets T (K, n) met their low-rank copy P.

    The ridge fit to T is weights·rowsᵀ. If `is_wide`, `rows` is the hat matrix and the weights are
    T; else they are T·rows·inverse. Class k has rows starts[k]:starts[k + 1].
    """
    n_classes, (n, width) = len(starts) - 1, rows.shape
    targets, weights = np.zeros((n_classes, n)), np.zeros((n_classes, width))
    height = max(_BLOCK_VALUES // width, 2 * n_classes)
    # Each class's block of P, of the multiplier and of the dragged labels, one after another.
    size = n_classes * n
    copy, multiplier, dragged = np.zeros(size), np.zeros(size), np.zeros(size)
    mu = _FIRST_MU
    for step in range(1, _MAX_STEPS + 1):
        scale, apart = 1 / (1 + fidelity + target_penalty + mu), 0
        moments = np.zeros((n_classes, width))
        for label in range(n_classes):
            first, last = starts[label], starts[label + 1]
            span, shape = slice(first * n_classes, last * n_classes), (n_classes, last - first)
            P, L, D = (
                copy[span].reshape(shape),
                multiplier[span].reshape(shape),
                dragged[span].reshape(shape),
            )
            if step == 1:  # P = Y, and every dragging factor is 1
                for k in range(n_classes):
                    P[k], D[k] = (1.0, 2.0) if k == label else (0.0, -1.0)
            for start in range(0, last - first, height):
                block = rows[first + start : min(first + start + height, last)]
                fitted = weights @ block.T
                for k in range(n_classes):
                    low, high = (1.0, np.inf) if k == label else (-np.inf, 0.0)
                    f, t = fitted[k], targets[k, first + start :]
                    p, m, d = P[k, start:], L[k, start:], D[k, start:]
                    for i in range(len(f)):
                        f[i] = (f[i] + fidelity * d[i] + mu * p[i] - m[i]) * scale
                    for i in range(len(f)):
                        t[i], d[i] = f[i], min(max(f[i], low), high)
                        m[i] = f[i] + m[i] * (1 / mu)
                if not is_wide:
                    moments += fitted @ block
            _shrink_singular_values(L, rank_penalty / mu, P)
            for k in range(n_classes):
                t = targets[k, first:last]
                for i in range(len(t)):
                    apart += abs(t[i] - P[k, i]) >= _TOLERANCE
                    L[k, i] = mu * (L[k, i] - P[k, i])
        weights = targets.copy() if is_wide else moments @ inverse
        if not apart:
            break
        mu = min(_MU_GROWTH * mu, _LARGEST_MU)
    return weights, step, not apart


@kernel
def _shrink_singular_values(block: np.ndarray, amount: float, out: np.ndarray) -> None:
    """Lower each singular value by `amount`, stopping at zero, through the K × K Gram matrix."""
    gram = block @ block.T
    if np.trace(gram) <= amount**2:
        out[:] = 0.0
        return
    squares, vectors = np.linalg.eigh(gram)
    for j in range(len(squares)):
        kept = 1 - amount / np.sqrt(squares[j]) if squares[j] > amount**2 else 0.0
        for k in range(len(squares)):
            gram[k, j] = vectors[k, j] * kept
    np.dot(gram @ vectors.T, block, out)
