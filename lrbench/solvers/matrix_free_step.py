"""Proximal Newton steps that never form the Hessian, for large working sets.

Coordinate descent finds the support, and conjugate gradients solve on it.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.preconditioners import SampleSpaceInverse, banded_inverse
from lrbench.solvers.quadratic_form import QuadraticForm
from lrbench.solvers.rows import (
    Rows,
    add_dots,
    combine,
    row_add,
    row_dot,
    soft_threshold,
)
from lrbench.solvers.working_set import WorkingSet

# From a residual r: M⁻¹r for a preconditioner M, and the Hessian's product with that.
Direction = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_MOST_ROUNDS = 20
_MOST_SWEEPS = 30
_MOST_GRADIENT_STEPS = 250
# Beyond these, an n × n or a banded preconditioner costs more than it saves.
_MOST_KERNEL_ROWS = 1500
_WIDEST_BAND = 32
# Up to this bound on the Hessian's condition number, single precision does not mislead.
_COARSEST_CONDITION = 1e7


class MatrixFreeStep:
    def __init__(self, active: WorkingSet, free_intercept: bool) -> None:
        self._active, self._free_intercept = active, free_intercept
        self._sample_space = SampleSpaceInverse(active)
        # Passes over the columns that the last step took, and the most that any before it did.
        self.passes = self._record = 0

    def improve(
        self,
        curvature: np.ndarray,
        slope: np.ndarray,
        w: np.ndarray,
        g: np.ndarray,
        l1: np.ndarray,
        Q: QuadraticForm,
        lambda2: float,
        accuracy: float,
        most_passes: float,
    ) -> None:
        """Move w, where the loss has this slope and the smooth part the gradient g, until the
        model's residual has shrunk by the factor `accuracy`, or about `most_passes` are spent."""
        members = self._active.members
        self._curvature = curvature
        self._l1, self._Q, self._lambda2 = l1, Q, lambda2
        self._ridge = lambda2 * Q.diagonal[members]
        self._record = max(self._record, self.passes)
        self.passes, self._most_passes = 0, most_passes
        is_smooth = not l1.any()
        self._is_ridge = bool(is_smooth) and lambda2 > 0 and Q.is_diagonal
        self._measure_columns(roughly=is_smooth)
        if is_smooth:
            w += self._newton_step(-g, self._squares + self._ridge > 0, accuracy)
            return
        self._C = self._active.rows
        columns = self._C, curvature, self._means, self._squares + self._ridge
        model = *columns, l1, Q.rows, lambda2, members, Q.spread, int(self._free_intercept)
        slope = slope.copy()

        def sweep() -> float:
            self.passes += 1
            return _sweep(*model, w, slope)

        moved = sweep()
        goal = accuracy * moved
        for _ in range(_MOST_ROUNDS):
            for _ in range(_MOST_SWEEPS):
                before, moved = moved, sweep()
                if moved <= goal or self.passes >= most_passes:
                    return
                if moved > 0.7 * before:
                    break
            self._descend_on_support(w, slope, max(0.5 * goal / moved, 0.03))
            moved = sweep()
            if moved <= goal or self.passes >= most_passes:
                return

    def _measure_columns(self, roughly: bool) -> None:
        """Each column's mean and sum of squares about it, with the curvature for weights.

        A free intercept follows every step, as if columns were centred on these means. Otherwise
        sparse columns, which are stored uncentred, would all pull against it.
        """
        active, curvature = self._active, self._curvature
        self._means = np.zeros(len(active.members))
        if roughly and not active.is_sparse:
            # Only a preconditioner needs them, and long dense columns average the curvature out.
            self._squares = curvature.mean() * active.squared_norms
            return
        sums, self._squares = active.weighted_moments(curvature)
        if self._free_intercept:
            self._means[1:] = sums[1:] / sums[0]
            self._squares = np.maximum(self._squares - self._means * sums, 1e-9 * self._squares)

    def _descend_on_support(self, w: np.ndarray, slope: np.ndarray, accuracy: float) -> None:
        """One Newton step with the signs fixed, cut back to where it lowers the model."""
        free = ((w != 0) | (self._l1 == 0)) & (self._squares + self._ridge > 0)
        g = self._smoothed(w)
        add_dots(self._C, free.nonzero()[0], slope, g)
        pull = -g - self._l1 * np.sign(w)
        step = self._newton_step(pull, free, accuracy, w * (self._l1 > 0))
        for _ in range(12):
            trial = w + step
            trial[(trial * w < 0) & (self._l1 > 0)] = 0.0
            change = trial - w
            dz = combine(self._C, change, len(slope))
            bend = dz @ (self._curvature * dz) + change @ self._smoothed(change)
            if bend / 2 < pull @ change:
                w[:] = trial
                slope += self._curvature * dz
                return
            step /= 3

    def _smoothed(self, v: np.ndarray) -> np.ndarray:
        if self._Q.is_diagonal:
            return self._ridge * v
        return self._Q.times(self._active.members, v, self._lambda2)

    def _newton_step(
        self, pull: np.ndarray, free: np.ndarray, accuracy: float, signed: np.ndarray | None = None
    ) -> np.ndarray:
        """Solve Hessian·x = pull on the `free` weights, by conjugate gradients.

        They stop once x carries so much of `signed` through zero that cutting it back there would
        undo their gain. On a support with dependent columns they would otherwise never settle.
        """
        search = self._search_directions(free)
        x, residual = np.zeros(len(pull)), pull * free
        # Progress is measured in a norm that no preconditioner can flatter.
        scales = _reciprocal(self._squares + self._ridge, free)
        goal = accuracy**2 * (residual**2 @ scales)
        direction, image, size = np.zeros(len(x)), np.zeros(len(x)), np.inf
        for _ in range(_MOST_GRADIENT_STEPS):
            self.passes += 2
            size, left = _advance(*search(residual), size, scales, direction, image, x, residual)
            if not left > goal or self.passes >= self._most_passes:
                break
            if signed is not None and _overshoot(signed, x, scales) > 0.3 * pull.dot(x):
                break
        return x

    def _search_directions(self, free: np.ndarray) -> Direction:
        """Precondition with the Hessian's part that is ill-conditioned yet cheap to invert."""
        active, Q, squares, ridge = self._active, self._Q, self._squares, self._ridge
        support, n = free.nonzero()[0], active.n_rows
        # With more weights than rows, the loss gives most directions no curvature at all.
        is_wide = len(support) > n and not active.is_sparse
        if ridge @ free > squares @ free and 0 < Q.bandwidth <= _WIDEST_BAND:
            shift = np.where(ridge > 0, 1e-4 * squares, squares) if is_wide else squares
            precondition = banded_inverse(Q, self._lambda2, active.members, support, shift)
        elif is_wide and self._sample_space_pays():
            own = np.where(ridge > 1e-7 * squares, ridge, ridge + 1e-5 * squares)
            inverse = self._sample_space.operator(self._curvature, _reciprocal(own, free))

            def without_a_pass(residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
                # The Hessian differs from this preconditioner by λ₂Q − diag(own) alone.
                v = inverse(residual)
                return v, residual + self._smoothed(v) * free - own * v

            return without_a_pass
        else:
            precondition = partial(_jacobi, _reciprocal(squares + ridge, free), self._means)
        gram_times = active.gram_times(self._curvature, support, *self._leeway(free))

        def with_a_pass(residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            v = precondition(residual)
            return v, (self._smoothed(v) + gram_times(v)) * free

        return with_a_pass

    def _sample_space_pays(self) -> bool:
        n = self._active.n_rows
        # A ridge's plain passes are cheap, so they are tried first.
        return n <= _MOST_KERNEL_ROWS and (n <= 200 or not self._is_ridge or self._record > n / 5)

    def _leeway(self, free: np.ndarray) -> tuple[float, bool]:
        """What the Hessian's smallest eigenvalues would not notice: a curvature that rows can lose,
        and whether products can be coarse."""
        mean = self._curvature.mean()
        penalised = free & (self._active.members < self._active.n_features)
        if not (self._Q.is_diagonal and penalised.any()):
            return 1e-5 * mean, False
        # All the rows below this bend a weight less than its ridge does.
        covered = (self._ridge[penalised] / (self._active.squared_norms[penalised] + 1e-100)).min()
        is_benign = len(free) * mean < _COARSEST_CONDITION * covered
        return min(max(covered, 1e-5 * mean), 0.03 * mean), bool(is_benign)


def _reciprocal(values: np.ndarray, where: np.ndarray) -> np.ndarray:
    return np.divide(1.0, values, out=np.zeros(len(values)), where=where)


@kernel
def _advance(
    fresh: np.ndarray,
    fresh_image: np.ndarray,
    before: float,
    scales: np.ndarray,
    direction: np.ndarray,
    image: np.ndarray,
    x: np.ndarray,
    residual: np.ndarray,
) -> tuple[float, float]:
    """One conjugate gradient step, in place. Returns the `before` of the next, and the residual's
    squared norm: 0 if no step is possible."""
    size = bend = left = 0.0
    for k in range(len(x)):
        size += residual[k] * fresh[k]
    carry = size / before
    for k in range(len(x)):
        direction[k] = fresh[k] + carry * direction[k]
        image[k] = fresh_image[k] + carry * image[k]
        bend += direction[k] * image[k]
    if bend > 0.0 and size > 0.0:
        length = size / bend
        for k in range(len(x)):
            x[k] += length * direction[k]
            residual[k] -= length * image[k]
            left += residual[k] * residual[k] * scales[k]
    return size, left


@kernel
def _overshoot(w: np.ndarray, step: np.ndarray, scales: np.ndarray) -> float:
    total = 0.0
    for k in range(len(w)):
        if w[k] * (w[k] + step[k]) < 0.0:
            total += (w[k] + step[k]) ** 2 / scales[k]
    return total


@kernel
def _jacobi(scales: np.ndarray, means: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """Scale the residual as that of centred columns, whose means the first weight makes up."""
    v, offset = np.empty(len(residual)), 0.0
    for k in range(len(v)):
        v[k] = scales[k] * (residual[k] - means[k] * residual[0])
        offset += means[k] * v[k]
    v[0] -= offset
    return v


@kernel
def _sweep(
    C: Rows,
    curvature: np.ndarray,
    means: np.ndarray,
    diagonal: np.ndarray,
    l1: np.ndarray,
    Q: Rows,
    lambda2: float,
    members: np.ndarray,
    spread: np.ndarray,
    first: int,
    w: np.ndarray,
    slope: np.ndarray,
) -> float:
    """One pass of coordinate descent on the model. Returns how far it moved.

    Weights before `first` are a free intercept, whose moves reach `slope` at the end.
    """
    for k in range(len(w)):
        spread[members[k]] = w[k]
    total_curvature = diagonal[0] if first else 0.0
    shift = -row_dot(C, 0, slope) / total_curvature if first else 0.0
    moved = total_curvature * shift**2
    for k in range(np.uint64(first), np.uint64(len(w))):
        g = row_dot(C, k, slope) + shift * total_curvature * means[k]
        if lambda2 > 0.0:
            g += lambda2 * row_dot(Q, members[k], spread)
        bend = diagonal[k]
        new = soft_threshold(w[k] * bend - g, l1[k]) / bend if bend > 0.0 else 0.0
        if new != w[k]:
            row_add(C, k, new - w[k], slope, curvature)
            shift -= means[k] * (new - w[k])
            moved += bend * (new - w[k]) ** 2
            w[k] = spread[members[k]] = new
    for k in range(len(w)):
        spread[members[k]] = 0.0
    if first:
        w[0] += shift
        row_add(C, 0, shift, slope, curvature)
    return np.sqrt(moved)
