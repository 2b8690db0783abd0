"""Least squares twin surfaces of degree four, solved among the samples.

F_k(x) = Σ_i a_ki·K(x_i, x) + b_kᵀx + q_k minimises
Σ_{i in k} F_k(x_i)² + C·Σ_{i not in k} (1 + F_k(x_i))² + δ·a_kᵀKa_k, where K is the inner product
of [lvec(z); lvec(x)] and z = [lvec(x); x; 1].
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import blas, cho_solve, eigh, lapack

from lrbench.solvers.cholesky import factorize
from lrbench.solvers.jit import kernel
from lrbench.solvers.lifts import power_products
from lrbench.solvers.products import mirror
from lrbench.solvers.thin_svd import WELL_CONDITIONED, thin_svd

_CACHED_VALUES = 1 << 16
_BY_P4 = 7 / 64
_ROUNDING = 10 * np.finfo(float).eps

# (K + shift·I)⁻¹: its block on each class's own rows, and its product with each row of a matrix.
_Inverse = tuple[list[np.ndarray], Callable[[np.ndarray], np.ndarray]]


class DoubleWellSystem:
    """Serves every class, C and δ. Rows must be sorted by class.

    With `many_settings`, one eigendecomposition stands in for a factorisation for each δ/C.
    """

    def __init__(self, X: np.ndarray, labels: np.ndarray, many_settings: bool) -> None:
        self._members = labels == np.arange(labels.max() + 1)[:, None]
        starts = np.searchsorted(labels, np.arange(len(self._members) + 1))
        self._classes = list(map(slice, starts[:-1], starts[1:]))
        self._free, self._singular, self._axes = thin_svd(np.c_[X, np.ones(len(X))], len(X))
        self._shift = np.nan
        free = self._free
        K = _kernel(X, X)[0]
        self._kernel_on_free = K @ free
        # b and q are free, so a is orthogonal to their columns: project those out. They are left
        # with the kernel's mean diagonal as an eigenvalue, which keeps its condition number.
        self._free_eigenvalue = K.trace() / len(K)
        inner = free.T @ self._kernel_on_free + self._free_eigenvalue * np.eye(free.shape[1])
        half = self._kernel_on_free - free @ inner / 2
        # Only the upper triangle holds the result.
        K = blas.dsyr2k(-1.0, free.T, half.T, 1.0, K.T, trans=1, lower=True, overwrite_c=True).T
        self._invert: Callable[[float], _Inverse] = partial(self._by_cholesky, K)
        if many_settings:
            self._invert = partial(self._by_spectrum, *eigh(K.T, overwrite_a=True, driver="evd"))

    def solve(self, C: float, delta: float) -> tuple[np.ndarray, np.ndarray]:
        """a (K, n) and [b, q] (K, d + 1). Quickest when δ/C is as in the last call.

        The system is K + (δ/C)·I, with δ − δ/C added on the class's own rows; Woodbury's identity
        leaves only those rows to solve for.
        """
        shift = delta / C
        if shift != self._shift:
            blocks, self._times_inverse = self._invert(shift)
            self._shift, self._own_inverses = shift, blocks
            for block, rows in zip(blocks, self._classes, strict=True):
                block -= self._free[rows] @ self._free[rows].T / (self._free_eigenvalue + shift)
        targets = np.zeros(self._members.shape)
        for k, (rows, inverse) in enumerate(zip(self._classes, self._own_inverses, strict=True)):
            matrix = (delta - shift) * inverse
            matrix.flat[:: len(matrix) + 1] += 1
            targets[k, rows] = np.linalg.solve(matrix, np.ones(len(matrix)))
        weights = self._times_inverse(targets)
        weights -= weights @ self._free @ self._free.T
        values = self._members - 1.0 - np.where(self._members, delta, shift) * weights
        on_free = values @ self._free - weights @ self._kernel_on_free
        return weights, on_free / self._singular @ self._axes

    def _by_cholesky(self, K: np.ndarray, shift: float) -> _Inverse:
        diagonal, R = K.diagonal().copy(), np.zeros(K.shape)
        np.fill_diagonal(K, diagonal + shift)
        factorize(K, R, np.arange(len(K), dtype=np.uint64), len(K))
        np.fill_diagonal(K, diagonal)
        inverse = lapack.dpotri(R.T, lower=True)[0].T
        mirror(inverse)
        blocks = [inverse[rows, rows].copy() for rows in self._classes]
        return blocks, lambda rows: cho_solve((R.T, True), rows.T, check_finite=False).T

    def _by_spectrum(self, eigenvalues: np.ndarray, vectors: np.ndarray, shift: float) -> _Inverse:
        inverse = 1 / (eigenvalues.clip(0) + shift)
        halves = (vectors[rows] * np.sqrt(inverse) for rows in self._classes)
        return [half @ half.T for half in halves], lambda rows: rows @ vectors * inverse @ vectors.T


@kernel(fastmath=False)  # reordering could subtract the least value last
def to_unit_cube(
    X: np.ndarray, order: np.ndarray, out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """out = (X[order] − low)·scale, with each feature spanning [0, 1]. Returns low and scale."""
    n, d = X.shape
    low, high = X[0].astype(np.float64), X[0].astype(np.float64)
    for i in range(n):
        for j in range(d):
            value = np.float64(X[i, j])
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
    # A span that is only rounding marks a constant feature, which keeps its scale.
    scale = 1 / np.where(high - low > _ROUNDING, high - low, 1.0)
    for i in range(n):
        row = X[order[i]]
        for j in range(d):
            out[i, j] = (row[j] - low[j]) * scale[j]
    return low, scale


def interpolate(X: np.ndarray, labels: np.ndarray) -> np.ndarray | None:
    """The shortest [b, q] (K, d + 1) that fit every row, if the rows are clearly independent.

    These are the surfaces for every C and δ, since a = 0 then costs nothing.
    """
    if len(X) > X.shape[1] + 1:
        return None
    gram = power_products(X, X, 1) + 1
    factor, failed = lapack.dpotrf(gram.T, lower=True)
    if failed or (factor.diagonal() ** 2 < WELL_CONDITIONED * gram.diagonal()).any():
        return None
    targets = np.eye(labels.max() + 1)[labels] - 1
    by_row = cho_solve((factor, True), targets, check_finite=False).T
    return np.column_stack([by_row @ X, by_row.sum(axis=1)])


def surface_distances(
    X: np.ndarray, samples: np.ndarray, weights: np.ndarray, affine: np.ndarray, first_order: bool
) -> np.ndarray:
    """|F(x)|, over ‖∇F(x)‖ if `first_order`, as (rows, surfaces) for weights (surfaces, n)."""
    distances = np.empty((len(X), len(weights)))
    height = max(_CACHED_VALUES // len(samples), 128)
    for start in range(0, len(X), height):
        block, distance = X[start : start + height], distances[start : start + height]
        K, *derivatives = _kernel(block, samples)
        np.abs(K @ weights.T + block @ affine[:, :-1].T + affine[:, -1], out=distance)
        if first_order:
            distance /= _gradient_norms(block, samples, weights, affine[:, :-1], *derivatives)
    return distances


def _gradient_norms(
    X: np.ndarray,
    samples: np.ndarray,
    weights: np.ndarray,
    linear: np.ndarray,
    by_p1: np.ndarray,
    by_p2: np.ndarray,
) -> np.ndarray:
    squared = np.full((len(X), len(weights)), np.finfo(float).tiny)
    width = max(_CACHED_VALUES // max(by_p1.size, squared.size), 1)
    for start in range(0, X.shape[1], width):
        features = slice(start, start + width)
        partials = _partials(X.T[features].copy(), samples.T[features].copy(), by_p1, by_p2)
        gradient = np.tensordot(partials, weights.T, 1) + linear.T[features, None]
        squared += np.einsum("jik,jik->ik", gradient, gradient)
    return np.sqrt(squared)


@kernel
def _partials(x: np.ndarray, s: np.ndarray, by_p1: np.ndarray, by_p2: np.ndarray) -> np.ndarray:
    """∂K(x, s)/∂x_j as (features, rows, samples), from x and s with a row per feature."""
    partials = np.empty((len(x), *by_p1.shape))
    for j in range(len(x)):
        for i in range(x.shape[1]):
            for k in range(s.shape[1]):
                product = x[j, i] * s[j, k]
                higher = product * (2 * by_p2[i, k] + 4 * _BY_P4 * product**2)
                partials[j, i, k] = s[j, k] * (by_p1[i, k] + higher)
    return partials


def _kernel(A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """K, and its derivatives by the first two of the sums p_m = Σ_j (a_j·b_j)^m, m = 1, 2, 4."""
    p1, p2, p4 = (power_products(A, B, power) for power in (1, 2, 4))
    _combine_sums(p1.ravel(), p2.ravel(), p4.ravel())
    return p4, p1, p2


@kernel
def _combine_sums(first: np.ndarray, second: np.ndarray, fourth: np.ndarray) -> None:
    """Overwrite p₁ and p₂ with K's derivatives by them, and p₄ with K."""
    for i in range(len(first)):
        p1, p2, p4 = first[i], second[i], fourth[i]
        quadratic = p1**2 / 2 - p2 / 4
        lifted = quadratic + p1 + 1  # z·z′
        lifted_squares = p2**2 / 2 - 7 / 16 * p4 + p2 + 1  # Σ (z_j·z′_j)²
        first[i], second[i] = lifted * (p1 + 1) + p1, -(lifted + p2 + 2) / 4
        fourth[i] = lifted**2 / 2 - lifted_squares / 4 + quadratic
