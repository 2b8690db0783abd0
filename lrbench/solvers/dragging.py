"""ε-dragging by alternation: Algorithm 1 of the quadratic-surface paper, many settings at once.

On the principal axes of the features, a ridge regression only shrinks each coordinate of its
targets. A step for all settings is then two matrix products, taken on a block of rows at a time.
"""

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.products import SMALL_PRODUCT, STRIP, aligned_zeros, multiply
from lrbench.solvers.ridge import Fit, Ridge

_MAX_STEPS = 20
_LEAST_MOVE = 1e-3
_BATCH_FUNCTIONS = 256
# A block's values stay in cache.
_BLOCK_VALUES = 1 << 13


def alternate(ridge: Ridge, alphas: np.ndarray, scatters: np.ndarray) -> list[Fit]:
    """Descend on ‖F − T‖² + scatter·‖T − T̄‖² + α‖W‖², in turn over (W, c) and over T.

    F holds the fitted values, T the targets (at least 1 in a row's own class, at most 0 in the
    others) and T̄ their class means. Stops when ‖ΔW‖² + ‖Δc‖² ≤ 10⁻³, or after 20 steps.
    Only a lone setting has its objective traced: a search needs no losses.
    """
    axes, (n_classes, n) = ridge.axes(alphas.min()), ridge.targets.shape
    # One more axis, the constant, carries the intercept: it is neither shrunk nor part of W.
    constant = n**-0.5
    left = np.empty((n, len(axes.lengths) + 1))
    left[:, :-1], left[:, -1] = axes.left, constant
    shrinkage = np.ones((len(alphas), left.shape[1]))
    shrinkage[:, :-1] = axes.lengths**2 / (axes.lengths**2 + alphas[:, None])
    to_norm = np.append(axes.lengths**-2, 0)
    to_basis = axes.to_basis / axes.lengths[:, None]
    # The paper's c is f(0), which is not the intercept where the lift has moved the origin.
    basis_mean = ridge.equations.basis_mean
    zero = ridge.basis(np.zeros((1, ridge.X.shape[1])))[0]
    to_c = np.append(to_basis @ (zero - basis_mean), constant)

    coordinates = np.zeros((len(alphas), n_classes, left.shape[1]))
    traces = np.zeros((len(alphas), _MAX_STEPS))
    traced = len(alphas) == 1
    steps, settled = np.zeros(len(alphas), dtype=np.int64), np.zeros(len(alphas), dtype=bool)
    by_setting = alphas, scatters, shrinkage, coordinates, traces, steps, settled
    labels_on_axes = ridge.targets @ left
    batch = max(_BATCH_FUNCTIONS // n_classes, 1)
    for start in range(0, len(alphas), batch):
        parts = (array[start : start + batch] for array in by_setting)
        _iterate(left, ridge.labels, labels_on_axes, to_norm, to_c, traced, *parts)

    weights = coordinates[..., :-1] @ to_basis
    intercepts = coordinates[..., -1] * constant - weights @ basis_mean
    return [
        Fit(
            weights[i],
            intercepts[i],
            bool(settled[i]),
            count,
            traces[i, :count] if traced else None,
        )
        for i, count in enumerate(steps.tolist())
    ]


@kernel
def _iterate(
    left: np.ndarray,
    labels: np.ndarray,
    labels_on_axes: np.ndarray,
    to_norm: np.ndarray,
    to_c: np.ndarray,
    traced: bool,
    alphas: np.ndarray,
    scatters: np.ndarray,
    shrinkage: np.ndarray,
    coordinates: np.ndarray,
    traces: np.ndarray,
    steps: np.ndarray,
    settled: np.ndarray,
) -> None:
    """Fill in the last four arrays. The fitted values of a setting are coordinates @ leftᵀ."""
    n_settings, n_classes, size = coordinates.shape
    # Each running setting has a column of these for each class's function.
    count, running = n_settings * n_classes, np.arange(n_settings)
    targets, class_means = aligned_zeros(size, count), aligned_zeros(n_classes, count)
    for column in range(count):
        class_means[column % n_classes, column] = 1.0
        for j in range(size):
            targets[j, column] = labels_on_axes[column % n_classes, j]
    for step in range(_MAX_STEPS):
        kept = 0
        for slot in range(count // n_classes):
            setting, move, norm = running[slot], 0.0, 0.0
            for k in range(n_classes):
                last, c_change = coordinates[setting, k], 0.0
                for j in range(size):
                    new = targets[j, slot * n_classes + k] * shrinkage[setting, j]
                    move += to_norm[j] * (new - last[j]) ** 2
                    norm += to_norm[j] * new**2
                    c_change += to_c[j] * (new - last[j])
                    last[j] = new
                move += c_change**2
            traces[setting, step] = alphas[setting] * norm
            steps[setting], settled[setting] = step + 1, move <= _LEAST_MOVE
            if traced or not (settled[setting] or step + 1 == _MAX_STEPS):
                for label in range(n_classes):
                    for k in range(n_classes):
                        mean = class_means[label, slot * n_classes + k]
                        class_means[label, kept * n_classes + k] = mean
                running[kept] = setting
                kept += 1
        count = kept * n_classes
        if count == 0:
            return
        functions = aligned_zeros(size, count)
        scatter = np.zeros(functions.shape[1])
        for column in range(count):
            setting, k = running[column // n_classes], column % n_classes
            scatter[column] = scatters[setting]
            for j in range(size):
                functions[j, column] = coordinates[setting, k, j]
        targets, losses = _drag(left, labels, functions, scatter, class_means, traced)
        if traced:
            traces[0, step] += losses[:count].sum()
            if settled[0]:
                return


@kernel
def _drag(
    left: np.ndarray,
    labels: np.ndarray,
    functions: np.ndarray,
    scatter: np.ndarray,
    class_means: np.ndarray,
    traced: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Each function's best targets, on the axes, and its loss. Renews the targets' class means."""
    n_classes, (size, count) = len(class_means), functions.shape
    indicator, pull, in_full = aligned_zeros(n_classes, count), np.empty(count), traced
    for column in range(count):
        indicator[column % n_classes, column] = 1.0
        pull[column] = scatter[column] / (1 + scatter[column])
        in_full |= scatter[column] > 0
    rows = min(SMALL_PRODUCT // (size * count), _BLOCK_VALUES // count) // STRIP * STRIP
    rows = rows if rows else 512
    values, targets = aligned_zeros(rows, count), aligned_zeros(size, count)
    losses, drift, sizes = np.zeros(count), np.zeros((n_classes, count)), np.zeros(n_classes)
    for start in range(0, len(left), rows):
        block = left[start : start + rows]
        multiply(block, functions, values[: len(block)], 0.0)
        for i in range(len(block)):
            label = labels[start + i]
            sizes[label] += 1
            for c in range(count if in_full else 0):
                value, mean = values[i, c], class_means[label, c]
                target = _dragged(value + pull[c] * (mean - value), indicator[label, c])
                losses[c] += (value - target) ** 2 + scatter[c] * (target - mean) ** 2
                drift[label, c] += target - mean
                values[i, c] = target
            for c in range(0 if in_full else count):
                values[i, c] = _dragged(values[i, c], indicator[label, c])
        multiply(block.T, values[: len(block)], targets, 1.0)
    for label in range(n_classes):
        for c in range(count):
            class_means[label, c] += drift[label, c] / sizes[label]
            losses[c] -= scatter[c] * drift[label, c] ** 2 / sizes[label]
    return targets, losses


@kernel
def _dragged(value: float, indicator: float) -> float:
    """The nearest target: at least 1 where the indicator is 1, at most 0 where it is 0."""
    return value if (value > indicator) == (indicator > 0) else indicator
