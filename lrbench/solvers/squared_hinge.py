"""ε-dragging solved exactly.

With the best targets put in, each class's loss is a squared hinge: max(1 − f, 0)² on its own rows
and max(f, 0)² on the others. Newton's method is then a ridge regression on the rows that have a
loss, and ends when those rows stay the same (Keerthi and DeCoste's finite Newton method).
"""

from collections.abc import Sequence

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.lifts import LinearLift
from lrbench.solvers.products import multiply
from lrbench.solvers.ridge import Fit, Ridge
from lrbench.solvers.shifted import inverse_root
from lrbench.solvers.subset_ridge import SubsetRidge

_MAX_STEPS = 500
_APPROACH_MARGIN = 100
# The squared residuals of the rows that change sides, relative to the objective.
_TOLERANCE = 1e-18
# A squared residual this small is rounding.
_NEGLIGIBLE = 1e-24


def minimise_dragged(
    ridge: Ridge, alphas: np.ndarray, active: np.ndarray | None = None
) -> list[Fit]:
    """Minimise every class's squared hinge + α‖w‖², starting each α from the one before.

    `active` (K, n) guesses which rows have a loss, and is updated to the last answer.
    """
    ridge.check_table_size()
    approach = []
    if active is None:
        active, alpha = np.ones_like(ridge.targets), alphas[0]
        # A penalty that is tiny beside the features takes hundreds of steps from cold, and few
        # when approached from above.
        while alpha > 0 and not ridge.is_well_scaled(alpha / _APPROACH_MARGIN):
            alpha *= 10
            approach.append(alpha)
    by_class = []
    # With two classes f₂ = 1 − f₁, so only the first needs solving.
    for k in range(1 if len(active) == 2 else len(active)):
        subset = SubsetRidge(ridge, k)
        solved = [_minimise(subset, alpha, active[k]) for alpha in [*approach[::-1], *alphas]]
        by_class.append(solved[len(approach) :])
    return [_join(solved) for solved in zip(*by_class, strict=True)]


def minimise_scattered(ridge: Ridge, alphas: np.ndarray, scatters: np.ndarray) -> list[Fit]:
    """As `minimise_dragged` for each setting, with scatter·‖T − T̄‖² added to the objective.

    Taking the class means c + m as unknowns and eliminating the targets, with s = scatter / (1 +
    scatter), leaves (1 + scatter)·hinge²(c + (1 − s)·Zw + s·Ym) + s‖Zw − Ym‖² + α‖w‖². Whitening
    (w, m) turns that into the plain problem.
    """
    left, lengths, to_basis = ridge.axes(alphas.min())
    left = np.ascontiguousarray(left)
    # The Gram matrix of [Z, −Y], with Z = left·diag(lengths).
    cross = -np.array([own @ left for own in ridge.targets]) * lengths
    gram = np.block([[np.diag(lengths**2), cross.T], [cross, np.diag(ridge.targets.sum(axis=1))]])
    is_weight = np.arange(len(gram)) < len(lengths)

    active, fits = np.ones_like(ridge.targets), []
    for alpha, scatter in zip(alphas, scatters, strict=True):
        if scatter == 0:
            fits += minimise_dragged(ridge, np.array([alpha]), active)
            continue
        pull = scatter / (1 + scatter)
        whiten = inverse_root(pull * gram + np.diag(alpha * is_weight))
        mixed = (is_weight - pull)[:, None] * whiten
        features = np.take(-mixed[~is_weight], ridge.labels, axis=0)
        multiply(left, np.multiply(lengths[:, None], mixed[is_weight], order="C"), features, 1.0)
        fit = _minimise_whitened(features, ridge.labels, 1 / (1 + scatter), active)
        del features
        weights = fit.weights @ whiten[is_weight].T @ to_basis
        intercepts = fit.intercepts - weights @ ridge.equations.basis_mean
        fits.append(fit._replace(weights=weights, intercepts=intercepts))
    return fits


def _minimise_whitened(
    features: np.ndarray, labels: np.ndarray, alpha: float, active: np.ndarray
) -> Fit:
    """A fit with its weights on these features."""
    ridge = Ridge(features, labels, LinearLift(np.zeros(features.shape[1])))
    if not ridge.in_samples:
        ridge.design = features  # which spares a copy
    (fit,) = minimise_dragged(ridge, np.array([alpha]), active)
    return fit._replace(weights=ridge.basis.on_features(fit.weights)[1])


def _join(solved: Sequence[tuple[np.ndarray, float, bool, int]]) -> Fit:
    weights, intercepts, converged, steps = map(np.array, zip(*solved, strict=True))
    if len(solved) == 1:
        weights, intercepts = np.vstack([weights, -weights]), np.append(intercepts, 1 - intercepts)
    return Fit(weights, intercepts, bool(converged.all()), int(steps.max()))


def _minimise(
    subset: SubsetRidge, alpha: float, active: np.ndarray
) -> tuple[np.ndarray, float, bool, int]:
    ridge, own = subset.ridge, subset.own
    # A row's slack is how far its value falls short of its target; only a positive one is a loss.
    weights, intercept, slack, objective = np.zeros(ridge.size), 0.0, 1.0 * own, np.inf
    for step in range(1, _MAX_STEPS + 1):
        if np.count_nonzero(active):
            new_weights, new_intercept = subset.solve(active, alpha)
        else:
            new_weights, new_intercept = np.zeros(ridge.size), intercept
        new_slack = ridge.design @ new_weights
        loss, mismatch = _to_slack(new_slack, new_intercept, own, active)
        new_objective = loss + alpha * ridge.inner(new_weights, new_weights)
        if mismatch <= _TOLERANCE * new_objective + _NEGLIGIBLE * len(own):
            return new_weights, new_intercept, True, step
        if new_objective >= objective:
            direction = new_weights - weights
            slope, curvature = alpha * ridge.inner(direction, np.array([weights, direction]))
            length = best_length(slack, new_slack, slope, curvature)
            new_weights = weights + length * direction
            new_intercept = intercept + length * (new_intercept - intercept)
            new_slack = slack + length * (new_slack - slack)
            loss = np.sum(np.maximum(new_slack, 0) ** 2)
            new_objective = loss + alpha * ridge.inner(new_weights, new_weights)
            if new_objective >= objective and np.array_equal(new_slack > 0, active):
                break  # rounding in an ill-conditioned system leaves no way down
        weights, intercept, slack, objective = new_weights, new_intercept, new_slack, new_objective
        np.greater(slack, 0, out=active)
    return weights, intercept, False, step


@kernel
def _to_slack(
    values: np.ndarray, intercept: float, own: np.ndarray, active: np.ndarray
) -> tuple[float, float]:
    """Turn Zw into slacks in place. Return the loss, and Σ slack² of rows that changed sides."""
    loss = mismatch = 0.0
    for i in range(len(values)):
        slack = 1 - (values[i] + intercept) if own[i] else values[i] + intercept
        values[i] = slack
        loss += slack**2 if slack > 0 else 0.0
        mismatch += slack**2 if (slack > 0) != active[i] else 0.0
    return loss, mismatch


@kernel
def best_length(slack: np.ndarray, end: np.ndarray, slope: float, curvature: float) -> float:
    """Bisect for the t in [0, 1] that minimises loss + 2·slope·t + curvature·t² along a step."""
    low, high = 0.0, 1.0
    for _ in range(40):
        length = (low + high) / 2
        derivative = slope + curvature * length
        for i in range(len(slack)):
            moved = slack[i] + length * (end[i] - slack[i])
            derivative += moved * (end[i] - slack[i]) if moved > 0 else 0.0
        low, high = (length, high) if derivative < 0 else (low, length)
    return high
