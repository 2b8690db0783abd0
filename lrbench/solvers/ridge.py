"""Ridge regression on lifted features, solved among features or samples, whichever are fewer.

Targets are (K, n) and weights (settings, K, m), where m counts the terms of a `Basis`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from scipy import sparse

from lrbench import limits
from lrbench.errors import InputError
from lrbench.solvers.jit import kernel
from lrbench.solvers.lifted_sums import Sums, block_sums
from lrbench.solvers.lifts import Lift, LinearLift, PolynomialLift, QuadraticLift, RotatedLift
from lrbench.solvers.moments import moment_sums, moments_pay
from lrbench.solvers.products import combine_rows
from lrbench.solvers.shifted import ShiftedSystem

# A fit whose duality gap is within this share of its objective has converged.
RELATIVE_GAP = 1e-6
_EPSILON = np.finfo(np.float64).eps
_TINY = np.finfo(np.float64).tiny
# Rows are lifted a block at a time, so that the lift of a tall table is never in memory.
_BLOCK_VALUES = 1 << 16
_LEAST_BLOCK_ROWS = 512


class Fit(NamedTuple):
    """The K functions f_k = weights[k]·basis(x) + intercepts[k] of one setting."""

    weights: np.ndarray
    intercepts: np.ndarray
    converged: bool = True
    n_iter: int = 1
    # The objective after each step, where the solver records it.
    trace: np.ndarray | None = None
    # Residuals for the duality gap, where the solver has better ones than the weights give.
    dual: np.ndarray | None = None


class Certified(NamedTuple):
    fit: Fit
    objective: float
    gap: float


@dataclass(frozen=True, eq=False)
class Basis:
    """What the weights multiply: the lifted features, or the kernel with each of `samples`."""

    lift: Lift
    samples: np.ndarray | None = None

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.lift.features(X) if self.samples is None else self.lift.kernel(X, self.samples)

    def on_features(self, weights: np.ndarray) -> tuple["Basis", np.ndarray]:
        """The same functions, with their weights on the lifted features."""
        if self.samples is None:
            return self, weights
        if isinstance(self.lift, LinearLift):
            flat = weights.reshape(-1, len(self.samples))
            combined = combine_rows(flat, self.samples, self.lift.origin)
            return Basis(self.lift), combined.reshape(*weights.shape[:-1], -1)
        return Basis(self.lift), weights @ self.lift.features(self.samples)

    def detached(self) -> "Basis":
        """A basis that a fitted model can keep: it shares no rows with the caller."""
        return self if self.samples is None else Basis(self.lift, self.samples.copy())

    def blocks(self, X: np.ndarray) -> Iterator[np.ndarray]:
        width = self.lift.width(X.shape[1]) if self.samples is None else len(self.samples)
        rows = max(_BLOCK_VALUES // max(int(width), 1), _LEAST_BLOCK_ROWS)
        return (self(X[start : start + rows]) for start in range(0, len(X), rows))

    def evaluate(self, X: np.ndarray, weights: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        """Each function at each row: (..., K, rows) for weights (..., K, m)."""
        flat = weights.reshape(intercepts.size, -1)
        if sparse.issparse(X):  # which only a linear lift is given
            flat, origin = self.on_features(flat)[1], cast(LinearLift, self.lift).origin
            values = (X @ flat.T - flat @ origin).T
        else:
            parts = [flat @ block.T for block in self.blocks(X)]
            values = np.concatenate(parts, axis=1) if len(parts) > 1 else parts[0]
        values += intercepts.reshape(-1, 1)
        return values.reshape(*intercepts.shape, X.shape[0])


class Axes(NamedTuple):
    """The centred features on their principal axes: left·diag(lengths), with orthonormal left.

    Weights v on these axes are the weights v @ to_basis on the basis.
    """

    left: np.ndarray
    lengths: np.ndarray
    to_basis: np.ndarray


class NormalEquations(NamedTuple):
    """(system + αI)·weights = rhs, with the intercept eliminated by centring."""

    system: ShiftedSystem
    rhs: np.ndarray
    basis_mean: np.ndarray
    target_mean: np.ndarray
    # The weights on the samples sum to zero when there is an intercept.
    balanced: bool = False

    def solve(self, alphas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = self.system.solve(alphas, self.rhs)
        if self.balanced:  # rounding leaves a sum of ε/α, which the kernel would magnify
            weights -= weights.mean(axis=-1, keepdims=True)
        return weights, self.target_mean - weights @ self.basis_mean


def feature_equations(sums: Sums, targets: np.ndarray, intercept: bool = True) -> NormalEquations:
    """The problem for weights on the features. An intercept centres `sums` in place."""
    share = intercept / targets.shape[1]
    offset, target_mean = _centre(sums.gram, sums.products, targets, share)
    system = ShiftedSystem(check_finite(sums.gram))
    return NormalEquations(system, sums.products[:-1], sums.origin + offset, target_mean)


@kernel
def _centre(
    gram: np.ndarray, products: np.ndarray, targets: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray]:
    totals, offset, target_mean = products[-1], np.empty(len(gram)), np.empty(len(targets))
    for i in range(len(gram)):
        offset[i] = share * totals[i]
        for j in range(len(gram)):
            gram[i, j] -= offset[i] * totals[j]
    for k in range(len(targets)):
        target_mean[k] = share * targets[k].sum()
        for j in range(len(gram)):
            products[k, j] -= target_mean[k] * totals[j]
    return offset, target_mean


def sample_equations(
    kernel: np.ndarray, targets: np.ndarray, intercept: bool = True
) -> NormalEquations:
    """The same problem for weights on the samples. An intercept centres `kernel` in place."""
    check_finite(kernel)
    if not intercept:
        zeros = np.zeros(len(kernel)), np.zeros(len(targets))
        return NormalEquations(ShiftedSystem(kernel), targets, *zeros)
    means, target_mean = kernel.mean(axis=0), targets.mean(axis=1)
    # Centring makes the constant vector singular. No right-hand side has a part along it, so it
    # can be given an ordinary eigenvalue instead.
    constant = (kernel.diagonal().mean() - means.mean()) / len(kernel)
    kernel -= means
    kernel -= (means - means.mean() - constant)[:, None]
    centred = targets - target_mean[:, None]
    return NormalEquations(ShiftedSystem(kernel), centred, means, target_mean, balanced=True)


def balance(residuals: np.ndarray) -> np.ndarray:
    """A dual point sums to zero in each class: shift weight from the heavier sign to the other."""
    sizes = np.abs(residuals)
    sizes *= (residuals.sum(axis=1) / (sizes.sum(axis=1) + _TINY))[:, None]
    return np.subtract(residuals, sizes, out=sizes)


def check_finite(products: np.ndarray) -> np.ndarray:
    if not np.isfinite(products.trace()):
        raise InputError("Products of the features overflow. Scale the features first.")
    return products


class Ridge:
    """min ‖ZW + 1cᵀ − Y‖² + α‖W‖² for Z = lift(X) and one-hot Y, and what its variants reuse."""

    def __init__(
        self, X: np.ndarray, labels: np.ndarray, lift: Lift, intercept: bool = True
    ) -> None:
        width = lift.width(X.shape[1])
        self.in_samples, self.size = width > len(X), int(min(width, len(X)))
        limits.DENSE_SIDE.check(
            self.size, "It has a row per sample or per lifted feature: use fewer of either."
        )
        self.X, self.basis = X, Basis(lift, X if self.in_samples else None)
        self.labels, self._intercept = labels, intercept
        self.targets = labels == np.arange(labels.max() + 1)[:, None]

    @cached_property
    def equations(self) -> NormalEquations:
        if self.in_samples:
            kernel = self.design.copy() if self._intercept else self.design
            return sample_equations(kernel, self.targets * 1.0, self._intercept)
        return feature_equations(self._sums(), self.targets, self._intercept)

    def _sums(self) -> Sums:
        X, lift, shifted = self.X, self.basis.lift, self._intercept
        if isinstance(lift, QuadraticLift | PolynomialLift) and moments_pay(*X.shape):
            return moment_sums(X, self.targets, lift.scale(X.shape[1]), shifted)
        if isinstance(lift, LinearLift) and shifted:  # the rows need no lifting, only a new origin
            sums = block_sums([X], self.targets, shifted)
            return sums._replace(origin=sums.origin - lift.origin)
        return block_sums(self.basis.blocks(X), self.targets, shifted)

    @cached_property
    def design(self) -> np.ndarray:
        """The basis at every training row, which only iterative solvers need at once."""
        self.check_table_size()
        return self.basis(self.X)

    def check_table_size(self) -> None:
        """Refuse a problem whose basis at every row would not fit, before any work on it."""
        advice = "Use fewer rows or features, or soft=False."
        limits.DENSE_VALUES.check(len(self.X) * self.size, advice)

    def is_well_scaled(self, alpha: float) -> bool:
        return self.equations.system.is_well_scaled(alpha)

    def axes(self, least_alpha: float) -> Axes:
        """The principal axes, accurate enough for any α from `least_alpha` up."""
        self.check_table_size()
        if self.in_samples or self.is_well_scaled(least_alpha):
            return self._axes_by_eigenvalues
        return self._axes_by_svd

    @cached_property
    def _axes_by_eigenvalues(self) -> Axes:
        equations = self.equations
        matrix = equations.system.matrix
        if self.in_samples:  # take out the eigenvalue given to the constant vector
            matrix = matrix - matrix.mean()
        values, vectors = np.linalg.eigh(matrix)
        kept = values > len(values) * _EPSILON * values[-1]
        lengths, vectors = np.sqrt(values[kept]), vectors[:, kept]
        if self.in_samples:
            vectors -= vectors.mean(axis=0)
            return Axes(vectors, lengths, (vectors / lengths).T)
        left, done, to_left = np.empty((len(self.X), len(lengths))), 0, vectors / lengths
        for block in self.basis.blocks(self.X):
            block -= equations.basis_mean
            np.matmul(block, to_left, out=left[done : done + len(block)])
            done += len(block)
        return Axes(left, lengths, vectors.T)

    @cached_property
    def _axes_by_svd(self) -> Axes:
        centred = self.design - self.equations.basis_mean
        left, lengths, right = np.linalg.svd(centred, full_matrices=False)
        kept = lengths > len(lengths) * _EPSILON * lengths[0]
        return Axes(left[:, kept], lengths[kept], right[kept])

    def solve(self, alphas: np.ndarray) -> list[Fit]:
        return [Fit(*solution) for solution in zip(*self.equations.solve(alphas), strict=True)]

    @cached_property
    def rotated(self) -> "Ridge":
        """The same problem on nearly orthogonal features, whose products lose few digits."""
        _, axes = np.linalg.eigh(self.equations.system.matrix)
        lift = RotatedLift(self.basis.lift, self.equations.basis_mean, axes)
        return Ridge(self.X, self.labels, lift)

    def from_rotated(self, fit: Fit, soft: bool) -> Fit:
        """A fit to `rotated` as a fit to this problem, with the residuals that certify it."""
        lift = cast(RotatedLift, self.rotated.basis.lift)
        weights = fit.weights @ lift.axes.T
        return fit._replace(
            weights=weights,
            intercepts=fit.intercepts - weights @ lift.origin,
            dual=self.rotated.residuals(fit, soft),
        )

    def residuals(self, fit: Fit, soft: bool) -> np.ndarray:
        """Targets less fitted values, (K, n). Dragging removes those that point outwards."""
        values = np.concatenate([fit.weights @ block.T for block in self._blocks()], axis=1)
        values += fit.intercepts[:, None]
        residuals = np.subtract(self.targets, values, out=values)
        if soft:
            residuals *= (residuals > 0) == self.targets
        return residuals

    def rounding(self, fit: Fit) -> float:
        """About how far rounding can move the `residuals` of weights on the features, in norm."""
        scatter, mean = self.equations.system.matrix.diagonal(), self.equations.basis_mean
        lengths = np.sqrt(scatter + len(self.X) * mean**2)
        return float(_EPSILON * np.linalg.norm(np.abs(fit.weights) @ lengths))

    def _blocks(self) -> Iterable[np.ndarray]:
        """The basis at the training rows, lifted again only if it is not at hand."""
        if self.in_samples or "design" in vars(self):
            return [self.design]
        return self.basis.blocks(self.X)

    def certificate(self, alpha: float, fit: Fit, soft: bool) -> tuple[float, float]:
        """The objective at `fit`, with hard or dragged targets, and its duality gap."""
        own, equations = self.targets, self.equations
        if not soft and fit.dual is None and self.is_well_scaled(alpha):
            # The solve was accurate, so the objective needs no second pass over the rows.
            explained, shares = np.vdot(fit.weights, equations.rhs), equations.target_mean
            total = len(self.X) * (1 - shares @ shares)
            return float(alpha * explained if self.in_samples else total - explained), 0.0
        residuals = self.residuals(fit, soft)
        objective = np.vdot(residuals, residuals)
        objective += alpha * self.inner(fit.weights, fit.weights).sum()
        if alpha == 0:
            return float(objective), np.nan
        implied = residuals = balance(residuals if fit.dual is None else fit.dual)
        if not self.in_samples:
            implied, done = -residuals.sum(axis=1)[:, None] * equations.basis_mean, 0
            for block in self._blocks():
                implied += residuals[:, done : done + len(block)] @ block
                done += len(block)
        penalty = self.inner(implied, implied).sum() / alpha
        dual = np.vdot(residuals, 2.0 * own - residuals) - penalty
        return float(objective), float(abs(objective - dual))

    def inner(self, weights: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Inner products, along the last axis, of the feature weights that these stand for."""
        return np.vecdot(weights @ self.design if self.in_samples else weights, others)
