"""Ridge regression on class indicators, hard or dragged, by passes over the rows alone.

Coordinate descent on the dual is quick while the rows are far from dependent. Once it slows,
Newton's method with conjugate gradients takes over. Both stop on the duality gap.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.passes import sparse_moments
from lrbench.solvers.ridge import RELATIVE_GAP, Certified, Fit, balance, check_finite
from lrbench.solvers.rows import Rows, as_rows, combine, dots, row_add, row_dot
from lrbench.solvers.squared_hinge import best_length

# A squared residual this small is rounding.
_NEGLIGIBLE = 1e-26
# Descent goes on while this many sweeps halve the violations. It is given longest on a wide table
# with dragging, where Newton's method is at its slowest.
_PATIENCE, _LONG_PATIENCE = 2, 12
_MOST_RELAXATION = 1.3
# Runs of neighbouring rows are shuffled, which converges like a full shuffle and reads faster.
_RUN = 16
_OVERLAP = 0.02
_MOST_PASSES = 20_000
# The square of the share of the gradient that a Newton step may leave while rows change sides.
_FORCING = 0.03


class _Table(NamedTuple):
    """The rows x, with what centres them on their mean μ without filling them in."""

    rows: Rows
    mean: np.ndarray
    # x·μ and ‖x − μ‖² for each row.
    along_mean: np.ndarray
    squares: np.ndarray


def minimise_sparse(
    X: Any, labels: np.ndarray, alphas: Iterable[float], soft: bool
) -> Iterator[Certified]:
    """Fit each α, starting from the one before. X is a CSR matrix."""
    rows, (n, d) = as_rows(X.astype(np.float64, copy=False)), X.shape
    mean = combine(rows, np.full(n, 1 / n), d)
    table = _Table(rows, mean, *_centred_rows(rows, mean, n))
    check_finite(table.squares.sum().reshape(1, 1))
    *others, last = functions = [
        _Function(table, labels == k, soft) for k in range(labels.max() + 1)
    ]
    for alpha in map(float, alphas):
        reached = [function.minimise(alpha) for function in others]
        # The functions sum to 1 if their targets are hard, or if there are two.
        if implied := not soft or len(others) == 1:
            last.complement(others)
        reached.append(last.minimise(alpha, implied))
        objectives, gaps, converged, passes = zip(*reached, strict=True)
        weights, intercepts = np.array([f.w for f in functions]), np.array([f.c for f in functions])
        fit = Fit(weights, intercepts, all(converged), max(passes))
        yield Certified(fit, float(sum(objectives)), float(sum(gaps)))


class _Function:
    """One class's f = Xw + c. In descent w = Σ a·(x − μ), and α·a tends to the residuals."""

    def __init__(self, table: _Table, own: np.ndarray, soft: bool) -> None:
        self.table, self.rows, self.own, self.soft = table, table.rows, own, soft
        self.w, self.c, self.a = np.zeros(len(table.mean)), own.mean(), np.zeros(len(own))
        self.descends, self._passes = True, 0
        self._baseline = len(own) * self.c * (1 - self.c)

    def complement(self, others: Sequence["_Function"]) -> None:
        """Become 1 less the sum of the others."""
        self.w[:], self.a[:] = -sum(f.w for f in others), -sum(f.a for f in others)
        self.c, self.descends = 1 - sum(f.c for f in others), all(f.descends for f in others)

    def minimise(self, alpha: float, near: bool = False) -> tuple[float, float, bool, int]:
        """The objective, its gap, whether that is small, and the passes taken."""
        self._passes, reached = 0, None
        if self.descends and alpha > 0:
            reached = (self._certified(alpha) if near else None) or self._descend(alpha)
        self.descends = reached is not None
        objective, gap = reached or self._newton(alpha)
        converged = gap <= RELATIVE_GAP * objective if alpha > 0 else self._passes < _MOST_PASSES
        return objective, gap, bool(converged), self._passes

    def _goal(self, objective: float) -> float:
        """Under a strong penalty, the gap must be small beside the little that w gains."""
        return RELATIVE_GAP * min(objective, max(self._baseline - objective, 1e-7 * objective))

    def _residuals(self, alpha: float) -> tuple[np.ndarray, np.ndarray, float]:
        """Targets less values, which of them are losses, and the objective."""
        residuals = self.own - (dots(self.rows, 0, len(self.own), self.w) + self.c)
        return residuals, *self._judge(residuals, alpha)

    def _judge(self, residuals: np.ndarray, alpha: float) -> tuple[np.ndarray, float]:
        active = (residuals > 0) == self.own if self.soft else np.ones_like(self.own)
        return active, residuals @ (residuals * active) + alpha * (self.w @ self.w)

    def _gap(self, alpha: float, objective: float, residuals: np.ndarray) -> float:
        dual = balance(residuals[None])[0]
        implied = combine(self.rows, dual, len(self.w))
        return abs(objective - dual @ (2.0 * self.own - dual) + implied @ implied / alpha)

    def _certified(self, alpha: float) -> tuple[float, float] | None:
        """The objective and its gap if that is small, with the intercept then put right."""
        residuals, active, _ = self._residuals(alpha)
        shift = residuals @ active / max(np.count_nonzero(active), 1)
        objective = self._judge(residuals - shift, alpha)[1]
        if not (gap := self._gap(alpha, objective, alpha * self.a)) <= self._goal(objective):
            return None
        self.c += shift
        return objective, gap

    def _descend(self, alpha: float) -> tuple[float, float] | None:
        """The objective and its gap, unless descent turns out slow."""
        n, start, rng = len(self.own), (self.w.copy(), self.c), np.random.default_rng(0)
        patience = _LONG_PATIENCE if self.soft and n < 2 * len(self.w) else _PATIENCE
        history, relaxation = [np.inf] * (patience + 1), 1.0
        # Rows with little in common do best in one order, kept for as long as it works well.
        overlapping = self.table.mean @ self.table.mean > _OVERLAP * self.table.squares.mean()
        while self._passes < _MOST_PASSES:
            if overlapping or not self._passes or history[-1] > history[-2] / 2:
                order = rng.permutation(-(-n // _RUN))
            self.c, violation = _sweep(
                self.table, self.own, self.soft, alpha, relaxation, order, self.a, self.w, self.c
            )
            self._passes += 1
            # The violations were met during the sweep, so the gap after it is smaller.
            near = violation <= 3 * self._goal(alpha * self.a @ self.own)
            if near and (reached := self._certified(alpha)):
                return reached
            if not (violation > 0 and (self._passes < 4 or violation < history[-patience] / 2)):
                break
            if self._passes == 2:  # the slower plain steps are, the more it pays to overshoot
                relaxation = min(1 + 0.6 * np.sqrt(violation / history[-1]), _MOST_RELAXATION)
            history.append(violation)
        objective, end = self._residuals(alpha)[2], (self.w, self.c)
        self.w, self.c = start
        if objective < self._residuals(alpha)[2]:
            self.w, self.c = end
        return None

    def _newton(self, alpha: float) -> tuple[float, float]:
        """The objective and its gap, once that is small or rounding leaves no way down."""
        n, stalled, least = len(self.own), 0, np.inf
        floor = _NEGLIGIBLE * n * self.table.squares.mean()
        while True:
            residuals, active, objective = self._residuals(alpha)
            gap = self._gap(alpha, objective, residuals * active) if alpha > 0 else np.nan
            # Near the optimum the gap still falls when the objective no longer can.
            stalled, least = stalled + (objective >= least), min(objective, least)
            if gap <= self._goal(objective) or stalled > 2 or self._passes >= _MOST_PASSES:
                return objective, gap
            step, shift = self._step(
                alpha, residuals, active, alpha * self._goal(objective) / 2 + floor
            )
            length = 1.0
            if self.soft:
                sign, end = 2.0 * self.own - 1, residuals - dots(self.rows, 0, n, step) - shift
                penalty = alpha * step @ self.w, alpha * step @ step
                length = best_length(sign * residuals, sign * end, *penalty)
            self.w += length * step
            self.c += length * shift

    def _step(
        self, alpha: float, residuals: np.ndarray, active: np.ndarray, enough: float
    ) -> tuple[np.ndarray, float]:
        """The changes of w and c towards the ridge regression on the active rows."""
        held, d = np.flatnonzero(active), len(self.w)
        share = active / max(len(held), 1)
        mean, shift = combine(self.rows, share, d), share @ residuals
        left = combine(self.rows, (residuals - shift) * active, d) - alpha * self.w
        if self.soft:
            enough = max(enough, _FORCING * left @ left)
        scale = _preconditioner(self.rows, active, mean, alpha)
        step, direction, last = np.zeros(d), np.zeros(d), 1.0
        while left @ left > enough and self._passes < _MOST_PASSES:
            self._passes += 1
            scaled = scale * left
            size = scaled @ left
            direction = scaled + size / last * direction
            curved = _scatter_times(self.rows, held, direction, mean @ direction, alpha)
            if (curvature := direction @ curved) <= 0:
                break
            step += size / curvature * direction
            left -= size / curvature * curved
            last = size
        return step, shift - mean @ step


def _preconditioner(rows: Rows, active: np.ndarray, mean: np.ndarray, alpha: float) -> np.ndarray:
    """The inverse of each column's scatter + α, but equal for all but the largest of many columns.

    Scaling more columns than the rows can determine would lead the steps out of the rows' span.
    """
    count = np.count_nonzero(active)
    offset = count * mean**2
    squares = sparse_moments(rows, len(mean), active * 1.0)[:-1, 1]
    scatter = np.maximum(squares - offset, 1e-10 * offset)
    if np.count_nonzero(scatter) > count:
        scaled = count // 8 + 1 if alpha > 0 else 1
        scatter = np.maximum(scatter, np.partition(scatter, -scaled)[-scaled])
    return 1 / np.where(scatter + alpha > 0, scatter + alpha, np.inf)


@kernel
def _sweep(
    table: _Table,
    own: np.ndarray,
    soft: bool,
    alpha: float,
    relaxation: float,
    order: np.ndarray,
    a: np.ndarray,
    w: np.ndarray,
    c: float,
) -> tuple[float, float]:
    """Improve each a[i] in turn, and w with it. Returns c and the sum of squared violations."""
    rows, mean, along_mean, squares = table
    # f(μ) is the multiplier of Σa = 0, in an augmented Lagrangian of this stiffness. It moves by
    # half steps, since a sweep is far from a full minimisation.
    stiffness = (squares.mean() + alpha) / len(a)
    # Until the sweep ends, the weights are w − moved·μ, and w_mean is their product with μ.
    moved, w_mean, mean_square = 0.0, np.dot(w, mean), np.dot(mean, mean)
    level, violation = c + w_mean + stiffness * a.sum() / 2, 0.0
    for run in order:
        for i in range(run * _RUN, min((run + 1) * _RUN, len(a))):
            value = row_dot(rows, i, w) - moved * along_mean[i] - w_mean + level
            length = relaxation / (squares[i] + stiffness + alpha)
            new = a[i] + length * (own[i] - value - alpha * a[i])
            change = (0.0 if soft and (new > 0) != own[i] else new) - a[i]
            if change != 0.0:
                row_add(rows, i, change, w, None)
                a[i] += change
                moved += change
                w_mean += change * (along_mean[i] - mean_square)
                level += change * stiffness
                violation += (change / length) ** 2
    for j in range(len(w)):
        w[j] -= moved * mean[j]
    return level - w_mean, violation


@kernel
def _scatter_times(
    rows: Rows, held: np.ndarray, v: np.ndarray, mean_value: float, alpha: float
) -> np.ndarray:
    """(S + αI)v, where S is the scatter of the held rows about their mean."""
    product = alpha * v
    for i in held:
        row_add(rows, i, row_dot(rows, i, v) - mean_value, product, None)
    return product


@kernel
def _centred_rows(rows: Rows, mean: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    data, _, indptr = rows
    along_mean, squares, mean_square = dots(rows, 0, n, mean), np.empty(n), np.dot(mean, mean)
    for i in range(n):
        square = mean_square
        for k in range(indptr[i], indptr[i + 1]):
            square += data[k] ** 2
        # Rounding must not make a row look shorter than it is.
        squares[i] = (1 + 1e-13) * square - 2 * along_mean[i]
    return along_mean, squares
