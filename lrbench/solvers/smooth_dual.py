"""The ridge on wide X by coordinate ascent in the dual, a row at a time and with no copy of X.

Where rows are close to orthogonal, a few passes reach the optimum. Elsewhere it soon gives up.
"""

from typing import Any

import numpy as np
from scipy import sparse

from lrbench.solvers.jit import kernel
from lrbench.solvers.loss import LogisticLoss, balance, conjugate, evaluate, sigmoid
from lrbench.solvers.newton import Solution
from lrbench.solvers.passes import CACHED_VALUES, read_only
from lrbench.solvers.rows import Rows, as_rows, combine, dots, row_add, row_dot, row_moments
from lrbench.solvers.smooth_penalty import SmoothPenalty

# A pass must gain less than this share of what the one two before it did.
_SLOW = 0.4
# Rows are shuffled in runs of this many values, since memory is slow to jump about.
_RUN_VALUES = 400


def is_wide_ridge(X: Any, penalty: SmoothPenalty) -> bool:
    n, d = X.shape
    if d < n or not (sparse.issparse(X) or (X.size > CACHED_VALUES and X.flags.c_contiguous)):
        return False
    ridge = penalty.Q.diagonal
    is_ridge = penalty.lambda2 > 0 and not penalty.l1.any() and penalty.Q.is_diagonal
    return is_ridge and ridge[-1] == 0 and bool((ridge[:-1] == 1).all())


def solve_dual(
    X: Any,
    intercept: tuple[bool, bool],
    loss: LogisticLoss,
    penalty: SmoothPenalty,
    tol: float,
    max_iter: int,
) -> Solution | None:
    """The optimum of loss + (λ₂/2)·‖w‖², with any intercept free; or None if it is slow to come."""
    (n, d), fit_intercept, lambda2 = X.shape, intercept[0], penalty.lambda2
    rows = as_rows(X) if sparse.issparse(X) else read_only(X)
    squares, mean = _measure(rows, n, d)
    reach = squares / lambda2
    if not np.isfinite(reach).all():
        return None
    # Within a pass the intercept is a ridged weight of a constant column, measured from where the
    # last pass left it: the method of multipliers. It must move more freely than the mean row does.
    mobility = mean.dot(mean) / lambda2 + 10 * (reach.mean() / n + 4 / loss.weight.sum())
    mobility *= fit_intercept
    # Each row's dual variable is weight·miss, with miss = sigmoid(−margin).
    w, margins, misses = np.zeros(d + 1), np.full(n, 40.0), np.zeros(n)
    rng, run = np.random.default_rng(0), max(_RUN_VALUES * n // max(X.size, 1), 1)
    slope, curvature, gains = np.empty(n), np.empty(n), [np.inf]
    for n_iter in range(1, max_iter + 1):
        starts = run * rng.permutation(-(-n // run))
        gain = _ascend(rows, starts, run, *loss, reach, lambda2, mobility, margins, misses, w)
        expected = evaluate(*loss, loss.sign * margins, slope, curvature)
        expected += lambda2 / 2 * w[:-1].dot(w[:-1])
        if gain * min(gain / gains[-1], 1.0) < tol * expected and n_iter > 1:
            dual = balance(slope, curvature) if fit_intercept else slope
            objective, gap = _certify(rows, loss, lambda2, w, dual)
            if gap <= tol * objective:
                return Solution(w, objective, n_iter, True, gap)
        # The first pass's gain says nothing of the rate.
        if gain == 0 or (n_iter > 2 and not gain < _SLOW * gains[max(n_iter - 2, 2)]):
            break
        gains.append(gain)
        w[-1] -= mobility * slope.sum()
    return None


def _certify(
    rows: Rows,
    loss: LogisticLoss,
    lambda2: float,
    w: np.ndarray,
    dual: np.ndarray,
) -> tuple[float, float]:
    """The objective at w, and its gap to that of the dual point."""
    n, ridged = len(dual), w[:-1]
    slope, curvature = np.empty(n), np.empty(n)
    value = evaluate(*loss, dots(rows, 0, n, w) + w[-1], slope, curvature)
    objective = value + lambda2 / 2 * ridged.dot(ridged)
    pull = combine(rows, dual, len(ridged))
    return objective, abs(objective + conjugate(*loss, dual, 1.0) + pull.dot(pull) / (2 * lambda2))


@kernel
def _measure(X: Rows, n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's squared norm, and the mean row."""
    squares, mean, ones = np.empty(n), np.zeros(d), np.ones(d)
    for i in range(n):
        squares[i] = row_moments(X, np.uint64(i), ones)[1]
        row_add(X, np.uint64(i), 1.0 / n, mean, None)
    return squares, mean


@kernel
def _ascend(
    X: Rows,
    starts: np.ndarray,
    run: int,
    sign: np.ndarray,
    weight: np.ndarray,
    reach: np.ndarray,
    lambda2: float,
    mobility: float,
    margins: np.ndarray,
    misses: np.ndarray,
    w: np.ndarray,
) -> float:
    """One pass, in which each row's margin comes to agree with w. Returns about twice its gain."""
    gain = 0.0
    for start in starts:
        for i in range(np.uint64(start), np.uint64(min(start + run, len(sign)))):
            seen = sign[i] * (row_dot(X, i, w) + w[-1])
            margin, miss = _agree(seen, weight[i] * (reach[i] + mobility), margins[i], misses[i])
            change = weight[i] * (miss - misses[i])
            gain += change * (margins[i] - seen)
            margins[i], misses[i] = margin, miss
            row_add(X, i, sign[i] * change / lambda2, w, None)
            w[-1] += sign[i] * change * mobility
    return gain


@kernel(forceinline=True)
def _agree(seen: float, leverage: float, margin: float, old_miss: float) -> tuple[float, float]:
    """Roughly solve margin = seen + leverage·(sigmoid(−margin) − old_miss), by Newton's method."""
    miss = old_miss
    for _ in range(50):
        step = (seen + leverage * (miss - old_miss) - margin) / (1 + leverage * miss * (1 - miss))
        # Towards zero the sigmoid steepens, and a long step would overshoot.
        if step * margin < 0.0 and abs(step) > 1.5:
            longest = max(1.5, abs(margin) - np.log1p(leverage))
            step = np.copysign(min(abs(step), longest), step)
        margin += step
        miss = sigmoid(-margin)
        if abs(step) < 0.3:
            break
    return margin, miss
