"""A Gibbs sampler for binary median regression under a lasso prior.

A row is positive when x·β + ε > 0, with ε of density exp(−|ε|/2)/4. The errors and the prior are
both written as scale mixtures of normals, so that β is normal given the scales.
"""

import numpy as np

from lrbench.solvers.cholesky import backward, factorize, forward
from lrbench.solvers.jit import kernel
from lrbench.solvers.products import STRIP, add_upper_products, aligned_zeros
from lrbench.solvers.rows import row_add, row_dot

# Rows are scaled a block at a time and multiplied while in the cache: a small one up to this width.
_NARROW = 600

# h = τ(1 − τ) at the median, and the variance 2/h of an error per unit of its scale.
_H, _KAPPA = 0.25, 8.0
_INTERCEPT_VARIANCE = 100.0
# The shape, and the rate, of the gamma prior on λ².
_HYPERPRIOR = 0.1


def design_matrix(X: np.ndarray) -> np.ndarray:
    """X with the intercept's column last, transposed if that leaves it with more rows."""
    n, d = X.shape
    design = np.empty((max(n, d + 1), min(n, d + 1)))
    by_sample = design.T if n <= d else design
    by_sample[:, :-1], by_sample[:, -1] = X, 1.0
    return design


@kernel
def sample_posterior(
    design: np.ndarray, sign: np.ndarray, n_sweeps: int, burn_in: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each weight's posterior mean, and its probability of being positive. `sign` is ±1."""
    n = len(sign)
    size = design.size // n
    mean, positive, prior_sd, draw = np.zeros(size), np.zeros(size), np.empty(size), np.empty(size)
    eta, error_scale, precision, target = np.zeros(n), np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        error_scale[i] = 1.0
    for j in range(size):
        prior_sd[j] = 1.0
    prior_sd[size - 1], lambda_squared = np.sqrt(_INTERCEPT_VARIANCE), 1.0
    for sweep in range(n_sweeps):
        for i in range(n):
            sd = np.sqrt(_KAPPA * error_scale[i])
            error = sign[i] * sd * normal_above(-sign[i] * eta[i] / sd, rng)
            error_scale[i] = reciprocal_wald(_H * abs(error), 0.5 / _H, rng)
            precision[i] = 1 / np.sqrt(_KAPPA * error_scale[i])
            target[i] = (eta[i] + error) * precision[i] - rng.standard_normal()
        for j in range(size):
            draw[j] = rng.standard_normal()
        condition(design, precision, prior_sd, target, draw, eta)
        variances, rate = 0.0, np.sqrt(lambda_squared)
        for j in range(size):
            beta = prior_sd[j] * draw[j]
            if j < size - 1:
                variance = reciprocal_wald(abs(beta) / rate, lambda_squared, rng)
                prior_sd[j] = np.sqrt(variance)
                variances += variance
            if sweep >= burn_in:
                mean[j] += beta / (n_sweeps - burn_in)
                positive[j] += (beta > 0) / (n_sweeps - burn_in)
        lambda_squared = rng.standard_gamma(size - 1 + _HYPERPRIOR) / (_HYPERPRIOR + variances / 2)
    return mean, positive


@kernel
def condition(
    design: np.ndarray,
    precision: np.ndarray,
    prior_sd: np.ndarray,
    target: np.ndarray,
    draw: np.ndarray,
    eta: np.ndarray,
) -> None:
    """draw ← (AᵀA + I)⁻¹(Aᵀ·target + draw) and eta ← X·(prior_sd·draw), solving in the smaller
    dimension, for A = diag(precision)·X·diag(prior_sd).

    With noise in `target`, this turns a draw from the prior into one from the posterior.
    """
    length, side = design.shape
    is_wide = len(target) < len(draw)
    down, across = (prior_sd, precision) if is_wide else (precision, prior_sd)
    most_rows, strip = (96, STRIP) if side <= _NARROW else (384, 16 * STRIP)
    H, block = aligned_zeros(side, side), aligned_zeros(min(length, most_rows), side)
    R, order, x = np.empty((side, side)), np.empty(side, np.uint64), np.empty(side)
    for k in range(side):
        H[k, k], order[k], x[k] = 1.0, k, target[k] if is_wide else draw[k]
    for start in range(0, length, most_rows):
        height = min(most_rows, length - start)
        for i in range(height):
            row = start + i
            scale, share = down[row], -draw[row] if is_wide else target[row]
            for k in range(side):
                block[i, k] = design[row, k] * scale * across[k]
                x[k] += share * block[i, k]
        add_upper_products(block[:height], H, strip)
    factorize(H, R, order, side)
    forward(R, side, x)
    backward(R, side, x)
    for k in range(side):
        if is_wide:
            eta[k] = 0.0
        else:
            draw[k] = x[k]
        x[k] *= across[k]
    for row in range(length):
        if is_wide:
            draw[row] += prior_sd[row] * row_dot(design, row, x)
            row_add(design, row, prior_sd[row] * draw[row], eta, None)
        else:
            eta[row] = row_dot(design, row, x)


@kernel
def normal_above(bound: float, rng: np.random.Generator) -> float:
    """A standard normal variate, given that it exceeds `bound`."""
    while bound < 0:
        x = rng.standard_normal()
        if x > bound:
            return x
    # In the tail, rejection from the best shifted exponential.
    rate = (bound + np.sqrt(bound * bound + 4)) / 2
    while True:
        x = bound + rng.standard_exponential() / rate
        if not (x - rate) ** 2 > 2 * rng.standard_exponential():
            return x


@kernel
def reciprocal_wald(inverse_mean: float, shape: float, rng: np.random.Generator) -> float:
    """1/x for an inverse Gaussian x. In this form nothing cancels, however large the mean."""
    half = rng.standard_normal() ** 2 / (2 * shape)
    root = inverse_mean + half + np.sqrt(half * (half + 2 * inverse_mean))
    return root if rng.random() * (root + inverse_mean) <= root else inverse_mean**2 / root
