"""The certificate of optimality for loss + Σ l1·|w| + ½·wᵀQw."""

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.loss import conjugate
from lrbench.solvers.rows import violation

# How much more is asked of a KKT residual, which can understate the distance on collinear features,
# and of a second-order gap, which leaves the weights far less accurate than the objective.
MARGIN = 100.0
# An l1 this small beside its gradient's natural size cannot be told from zero.
_RESOLUTION = 1e-10


@kernel
def duality_gap(
    sign: np.ndarray,
    weight: np.ndarray,
    z: np.ndarray,
    slope: np.ndarray,
    curvature: np.ndarray,
    loss: float,
    objective: float,
    dual: np.ndarray,
    w: np.ndarray,
    g: np.ndarray,
    Qw: np.ndarray,
    l1: np.ndarray,
    squared_norms: np.ndarray,
    ridge: np.ndarray,
    ridge_margin: float,
    first: int,
    goal: float,
) -> float:
    """The gap to the dual point (dual, w), shrunk until it is feasible.

    `g` is the smooth part's gradient with `dual` for the loss's slope, `ridge` is Q's diagonal, and
    weights before `first` are a free intercept, for which `dual` is balanced. No shrinking makes
    the point feasible for other unpenalised weights: they add their KKT residual instead.
    `ridge_margin` is 0 unless Q is diagonal; then it is how much more to ask of the ridge's gap.
    """
    mean_curvature = pairing = 0.0
    for i in range(len(z)):
        mean_curvature += curvature[i] / len(z)
        pairing += dual[i] * z[i]
    shrink, lasso, alignment, smooth = 1.0, 0.0, 0.0, 0.0
    unpenalised = kkt = strongly_convex = 0.0
    for j in range(first, len(w)):
        bend = mean_curvature * squared_norms[j] + ridge[j]
        excess = violation(g[j], w[j], l1[j])
        smooth += w[j] * Qw[j]
        if excess > 0.0:
            strongly_convex += excess**2 / (2.0 * ridge[j]) if ridge_margin else np.inf
        if l1[j] > _RESOLUTION * np.sqrt(bend * objective):
            shrink = l1[j] / abs(g[j]) if shrink * abs(g[j]) > l1[j] else shrink
            lasso += l1[j] * abs(w[j])
            alignment += g[j] * w[j]
        elif bend > 0.0:
            unpenalised += excess * abs(w[j])
            scaled = MARGIN * excess * np.sqrt(objective / bend)
            kkt = scaled if scaled > kkt else kkt
    gap = lasso + shrink * alignment + 0.5 * (1.0 - shrink) ** 2 * smooth + unpenalised + kkt
    # With a diagonal Q every dual point is feasible, and its gap is of second order.
    inflated = max(ridge_margin, 1.0) * strongly_convex
    if inflated < gap + (1.0 - shrink) ** 2 * loss:
        if inflated > goal:
            return inflated
        gap, shrink = strongly_convex, 1.0
    if gap > goal:
        return gap + (1.0 - shrink) ** 2 * loss
    # The loss's share is a Kullback-Leibler divergence, which chi-square bounds without logarithms.
    chi_square, outside = 0.0, 0
    for i in range(len(z)):
        miss = -shrink * sign[i] * dual[i]
        outside += (miss < 0.0) | (miss > weight[i])
        chi_square += (shrink * dual[i] - slope[i]) ** 2 / (curvature[i] + 1e-300)
    if not outside and gap + chi_square <= goal < np.inf:
        return abs(gap + chi_square)
    return abs(gap + loss + conjugate(sign, weight, dual, shrink) - shrink * pairing)


@kernel
def forecast_dual(
    old_dual: np.ndarray,
    old_curvature: np.ndarray,
    old_z: np.ndarray,
    shift: float,
    z: np.ndarray,
    slope: np.ndarray,
    curvature: np.ndarray,
    goal: float,
) -> np.ndarray:
    """The slope that a Newton step's model expected at z, if close to the true one; else `slope`.

    The model's optimality makes it feasible, so its gap is of second order in the distance to the
    optimum, where the true slope's is of first order.
    """
    dual = np.empty(len(z))
    chi_square, outside = 0.0, 0
    for i in range(len(z)):
        dual[i] = old_dual[i] + old_curvature[i] * (z[i] - old_z[i] + shift)
        outside += dual[i] * slope[i] < 0.0
        chi_square += (dual[i] - slope[i]) ** 2 / (curvature[i] + 1e-300)
    return dual if not outside and chi_square < 0.6 * goal else slope
