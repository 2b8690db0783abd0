"""The support vector machine on one kernel matrix, warm-started from one C to the next.

The dual is max yᵀβ − ½βᵀKβ with Σβ = 0 and each y_i·β_i in [0, C]. It is solved by sequential
minimal optimisation with the second-order choice of pairs and the stopping rule of LIBSVM (Fan,
Chen and Lin, 2005), on a compact copy of the rows that may still move, so that its loops vectorise.
"""

import numpy as np

from lrbench.solvers.jit import kernel

_MAX_STEPS = 10_000_000
# The rows in play are chosen again once their violation has fallen by this factor, or after this
# many steps for each of them.
_PROGRESS = 0.2
_STEPS_PER_ROW = 3
# Scores near ±1 are resolved no finer than this unless `tol` asks for it.
_FINEST = 1e-9
_INDEX_MASK = (1 << 16) - 1
_MAGNITUDE_MASK = (1 << 63) - 1


class DualPath:
    """One two-class problem, remembering its last solution. `scratch` is as large as `matrix`."""

    def __init__(self, matrix: np.ndarray, positive: np.ndarray, scratch: np.ndarray) -> None:
        self._matrix, self._signs, self._scratch = matrix, 2.0 * positive - 1, scratch
        self._C, self._mean_square = np.inf, matrix.trace() / len(matrix)

    def solve(self, C: float, tol: float) -> tuple[np.ndarray, float, int, bool]:
        """β, the intercept, the step count and whether it converged."""
        signs = self._signs
        if C < self._C:
            self._beta, self._gradient = np.zeros(len(signs)), signs.copy()
        elif np.abs(self._beta).max() == self._C:
            # Scaling keeps rows at their bound. With none there, a larger C changes nothing.
            self._beta = self._beta / self._C * C
            self._gradient = signs - (signs - self._gradient) * (C / self._C)
        self._C = C
        low, high = np.minimum(C * signs, 0), np.maximum(C * signs, 0)
        pull = C * self._mean_square
        intercept, steps = _optimise(
            self._matrix, low, high, self._beta, self._gradient, tol, pull, self._scratch
        )
        return self._beta.copy(), intercept, steps, steps < _MAX_STEPS


@kernel
def allowed_violation(tol: float, span: float, pull: float) -> float:
    """`tol`, as a share of the scores' span where that is under 1, or classes could not be ranked.

    The span may be zero at the optimum, so it counts as at least `pull`: C times the mean ‖x‖²,
    which is how far one row can move a score.
    """
    return min(tol, max(tol * max(span, pull), _FINEST))


@kernel
def _optimise(
    matrix: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    beta: np.ndarray,
    gradient: np.ndarray,
    tol: float,
    pull: float,
    scratch: np.ndarray,
) -> tuple[float, int]:
    n, steps = len(beta), 0
    rows = np.empty(n, dtype=np.uint32)
    while True:
        # At the optimum, no row that can rise has a larger gradient than one that can fall.
        top, bottom, free_sum, n_free = -np.inf, np.inf, 0.0, 0
        highest, lowest = -np.inf, np.inf
        for i in range(n):
            score = (1.0 if high[i] > 0 else -1.0) - gradient[i]
            highest, lowest = max(highest, score), min(lowest, score)
            if beta[i] < high[i]:
                top = max(top, gradient[i])
            if beta[i] > low[i]:
                bottom = min(bottom, gradient[i])
            if low[i] < beta[i] < high[i]:
                free_sum += gradient[i]
                n_free += 1
        allowed = allowed_violation(tol, highest - lowest, pull)
        if top - bottom < allowed or steps >= _MAX_STEPS:
            return free_sum / n_free if n_free else (top + bottom) / 2, steps
        size = 0
        for i in range(n):
            if (beta[i] < high[i] and gradient[i] >= bottom) or (
                beta[i] > low[i] and gradient[i] <= top
            ):
                rows[size] = i
                size += 1
        goal = max(_PROGRESS * (top - bottom), 0.9 * allowed)
        steps += _optimise_rows(matrix, rows[:size], low, high, beta, gradient, goal, scratch)


@kernel
def _optimise_rows(
    matrix: np.ndarray,
    rows: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    beta: np.ndarray,
    gradient: np.ndarray,
    goal: float,
    scratch: np.ndarray,
) -> int:
    """Move pairs among these rows until their violation is below `goal`; return the step count."""
    size = len(rows)
    values, slopes, diagonal = np.empty(size), np.empty(size), np.empty(size)
    # Zero where the row can move that way, else infinite: added to a score, it rules the row out.
    no_rise, no_fall = np.empty(size), np.empty(size)
    for t in range(size):
        row = rows[t]
        values[t], slopes[t], diagonal[t] = beta[row], gradient[row], matrix[row, row]
        no_rise[t] = 0.0 if beta[row] < high[row] else np.inf
        no_fall[t] = 0.0 if beta[row] > low[row] else np.inf
    copies = scratch[: size * size].reshape(size, size)
    slots = np.full(size, -1)
    n_copied = steps = 0

    best = _keyed(-np.inf, 0)
    for t in range(size):
        best = max(best, _keyed(slopes[t] - no_rise[t], t))
    while steps < _STEPS_PER_ROW * size:
        steps += 1
        i = best & _INDEX_MASK
        if no_rise[i]:
            break
        n_copied = _copy_once(matrix, rows, i, copies, slots, n_copied)
        row_i, slope_i, diagonal_i = copies[slots[i]], slopes[i], diagonal[i]
        best = widest = _keyed(0.0, 0)
        for t in range(size):
            gap = slope_i - slopes[t] - no_fall[t]
            gap = gap if gap > 0 else 0.0
            best = max(best, _keyed(gap * gap / _curvature(diagonal_i, diagonal[t], row_i[t]), t))
            widest = max(widest, _keyed(gap, 0))
        if widest < _keyed(goal, 0):
            break
        j = best & _INDEX_MASK
        n_copied = _copy_once(matrix, rows, j, copies, slots, n_copied)
        row_j = copies[slots[j]]

        room_i, room_j = high[rows[i]] - values[i], values[j] - low[rows[j]]
        move = (slope_i - slopes[j]) / _curvature(diagonal_i, diagonal[j], row_i[j])
        move = min(move, room_i, room_j)
        values[i] = high[rows[i]] if move == room_i else values[i] + move
        values[j] = low[rows[j]] if move == room_j else values[j] - move
        no_rise[i], no_fall[i] = np.inf if move == room_i else 0.0, 0.0
        no_rise[j], no_fall[j] = 0.0, np.inf if move == room_j else 0.0
        best = _keyed(-np.inf, 0)
        for t in range(size):
            slopes[t] -= move * (row_i[t] - row_j[t])
            best = max(best, _keyed(slopes[t] - no_rise[t], t))

    for t in range(size):
        change, full_row = values[t] - beta[rows[t]], matrix[rows[t]]
        if change != 0:
            beta[rows[t]] = values[t]
            for other in range(len(gradient)):
                gradient[other] -= change * full_row[other]
    return steps


@kernel(inline="always")
def _copy_once(
    matrix: np.ndarray, rows: np.ndarray, t: int, copies: np.ndarray, slots: np.ndarray, used: int
) -> int:
    if slots[t] >= 0:
        return used
    slots[t] = used
    for other in range(len(rows)):
        copies[used, other] = matrix[rows[t], rows[other]]
    return used + 1


@kernel
def _curvature(diagonal_i: float, diagonal_j: float, cross: float) -> float:
    curvature = diagonal_i + diagonal_j - 2 * cross
    return curvature if curvature > 1e-12 else 1e-12


@kernel
def _keyed(score: float, index: int) -> np.int64:
    """An integer that sorts as `score` does, with `index` in its last bits.

    The compiler vectorises a maximum of integers, but not a search for where a maximum lies.
    """
    bits = np.float64(score).view(np.int64)
    return ((bits ^ ((bits >> 63) & _MAGNITUDE_MASK)) & ~_INDEX_MASK) | index
