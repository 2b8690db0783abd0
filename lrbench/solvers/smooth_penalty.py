"""The penalty Σ l1·|w| + (λ₂/2)·wᵀQw. Kernels take the product with λ₂Q as `Qw`."""

from typing import NamedTuple

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.loss import evaluate
from lrbench.solvers.quadratic_form import QuadraticForm


class SmoothPenalty(NamedTuple):
    # λ₁ for each feature, then for the intercept.
    l1: np.ndarray
    lambda2: float
    Q: QuadraticForm


@kernel
def penalty_value(w: np.ndarray, l1: np.ndarray, Qw: np.ndarray) -> float:
    total = 0.0
    for j in range(len(w)):
        total += l1[j] * abs(w[j]) + 0.5 * w[j] * Qw[j]
    return total


@kernel
def rescale(
    sign: np.ndarray,
    weight: np.ndarray,
    l1: np.ndarray,
    Qw: np.ndarray,
    ceiling: float,
    w: np.ndarray,
    z: np.ndarray,
) -> None:
    """Multiply w and its decisions by about the best factor, which keeps w's zeros.

    The loss flattens as margins grow, so early Newton steps fall short; and the solution for
    another penalty is wrong mostly in size. Above `ceiling`, w is left as it is.
    """
    linear = quadratic = 0.0
    for j in range(len(w)):
        linear += l1[j] * abs(w[j])
        quadratic += w[j] * Qw[j]
    trial, slope, curvature = np.empty(len(z)), np.empty(len(z)), np.empty(len(z))
    scale, best_scale, best = 1.0, 1.0, ceiling
    for _ in range(5):
        for i in range(len(z)):
            trial[i] = scale * z[i]
        value = evaluate(sign, weight, trial, slope, curvature)
        value += scale * linear + 0.5 * scale**2 * quadratic
        if not value < best:
            break
        best_scale, best = scale, value
        first, second = linear + scale * quadratic, quadratic
        for i in range(len(z)):
            first += slope[i] * z[i]
            second += curvature[i] * z[i] * z[i]
        if not abs(first) > 0.02 * scale * second:
            break
        scale = scale - first / second if first < 0.6 * scale * second else 0.4 * scale
    for j in range(len(w)):
        w[j] *= best_scale
    for i in range(len(z)):
        z[i] *= best_scale
