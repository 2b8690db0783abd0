"""Feature maps, each given both as explicit features and as their inner products."""

from dataclasses import dataclass
from math import inf
from typing import Protocol

import numpy as np

from lrbench import limits
from lrbench.solvers.jit import kernel
from lrbench.solvers.products import row_products
from lrbench.solvers.thin_svd import thin_svd

_LEAST_SPREAD = 1e-12


class Lift(Protocol):
    def width(self, n_features: int) -> float:
        """How many lifted features there are."""

    def features(self, X: np.ndarray) -> np.ndarray:
        """The lifted rows, as a new float64 array."""

    def kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        """features(A) @ features(B).T, without lifting."""


@dataclass(frozen=True, eq=False)
class LinearLift:
    """x − origin. With an origin among the rows, inner products lose no digits to an offset."""

    origin: np.ndarray

    def width(self, n_features: int) -> float:
        return n_features

    def features(self, X: np.ndarray) -> np.ndarray:
        return X - self.origin

    def kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return row_products(A, B, self.origin)


@dataclass(frozen=True, eq=False)
class RotatedLift:
    """Another lift's features, measured from `origin` along the orthonormal columns of `axes`."""

    lift: Lift
    origin: np.ndarray
    axes: np.ndarray

    def width(self, n_features: int) -> float:
        return len(self.axes)

    def features(self, X: np.ndarray) -> np.ndarray:
        return (self.lift.features(X) - self.origin) @ self.axes

    def kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return _feature_products(self, A, B)


class QuadraticLift:
    """[lvec(x); x], where lvec lists x_i·x_j for i ≤ j row by row, with the squares halved."""

    def width(self, n_features: int) -> float:
        return n_features * (n_features + 3) // 2

    def features(self, X: np.ndarray) -> np.ndarray:
        lifted = np.empty((len(X), int(self.width(X.shape[1]))))
        _lift_rows(np.require(X, np.float64, ["C", "W"]), lifted)
        return lifted

    def kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        products = power_products(A, B, 1)
        products += products**2 / 2
        products -= power_products(A, B, 2) / 4
        return products

    def scale(self, n_features: int) -> np.ndarray:
        """The factor on each product in the features."""
        return _by_kind(n_features, 0.5, 1.0, 1.0)

    @staticmethod
    def positions(n_features: int) -> np.ndarray:
        """Where lvec puts x_i·x_j, for every i and j."""
        every = np.arange(n_features)
        first, second = np.minimum.outer(every, every), np.maximum.outer(every, every)
        return first * (2 * n_features - first - 1) // 2 + second


class GradientNormLift:
    """Quadratic features in which ½‖w‖² is Σ_i ‖∇f(x_i)‖², summed over the rows of X.

    On the principal axes of X, with scatter s_j along axis j, that sum is diagonal:
    Σ_j s_j·A_jj² + Σ_{j<k} (s_j + s_k)·A_jk² + n‖b‖². Axes without scatter are dropped.
    """

    def __init__(self, X: np.ndarray) -> None:
        self._centring = LinearLift(X.mean(axis=0, dtype=np.float64))
        _, singular, axes = thin_svd(self._centring.features(X), len(X) - 1)
        # Centring leaves rounding in proportion to the size of X, not to its spread.
        size = singular[0] + np.sqrt(len(X)) * np.linalg.norm(self._centring.origin)
        kept = singular > _LEAST_SPREAD * size
        self._axes, scatter = axes[kept].T, singular[kept] ** 2
        limits.DENSE_VALUES.check(
            len(X) * QuadraticLift().width(len(scatter)), "Use fewer rows or features."
        )
        j, k = np.triu_indices(len(scatter))
        weights = np.append(scatter[j] + scatter[k] * (j != k), np.full(len(scatter), len(X)))
        self._scale = (2 * weights) ** -0.5

    def width(self, n_features: int) -> float:
        return len(self._scale)

    def features(self, X: np.ndarray) -> np.ndarray:
        lifted = QuadraticLift().features(self._centring.features(X) @ self._axes)
        lifted *= self._scale
        return lifted

    def kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return _feature_products(self, A, B)


@dataclass(frozen=True)
class PolynomialLift:
    """The features of (γ·x·x′ + 1)²."""

    gamma: float

    def width(self, n_features: int) -> float:
        return QuadraticLift().width(n_features) + 1

    def features(self, X: np.ndarray) -> np.ndarray:
        d = X.shape[1]
        lifted = np.column_stack([QuadraticLift().features(X), np.ones(len(X))])
        lifted *= self.scale(d) / np.append(QuadraticLift().scale(d), 1.0)
        return lifted

    def scale(self, n_features: int) -> np.ndarray:
        """The factor on each product in the features, of which the last is constant."""
        gamma = self.gamma
        return np.append(_by_kind(n_features, gamma, np.sqrt(2) * gamma, np.sqrt(2 * gamma)), 1.0)

    def kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        products = power_products(A, B, 1)
        products *= self.gamma
        products += 1
        return np.square(products, out=products)


@dataclass(frozen=True)
class GaussianLift:
    """The features of exp(−γ‖x − x′‖²), of which there are infinitely many."""

    gamma: float

    def width(self, n_features: int) -> float:
        return inf

    def features(self, X: np.ndarray) -> np.ndarray:
        raise TypeError("The Gaussian kernel has no finite features.")

    def kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        origin = B.mean(axis=0, dtype=np.float64)
        exponent = row_products(A, B, origin)
        if B is A:
            own = others = exponent.diagonal().copy()
        else:
            own, others = _squared_distances(A, origin), _squared_distances(B, origin)
        _to_exponent(exponent, own, others, float(self.gamma))
        return np.exp(exponent, out=exponent)


def power_products(A: np.ndarray, B: np.ndarray, power: int) -> np.ndarray:
    """Σ_j (a_j·b_j)^power for each row a of A and b of B. The power is 1, 2 or 4."""
    return row_products(A, B, np.zeros(A.shape[1]), power)


def _feature_products(lift: Lift, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    features = lift.features(A)
    return features @ (features if B is A else lift.features(B)).T


def _by_kind(n_features: int, square: float, product: float, linear: float) -> np.ndarray:
    """A value for each of [lvec(x); x]."""
    values = np.full(n_features * (n_features + 3) // 2, product)
    i = np.arange(n_features)
    values[i * (2 * n_features - i + 1) // 2], values[-n_features:] = square, linear
    return values


@kernel
def _squared_distances(X: np.ndarray, origin: np.ndarray) -> np.ndarray:
    squares = np.empty(len(X))
    for i in range(len(X)):
        total = 0.0
        for j in range(len(origin)):
            total += (X[i, j] - origin[j]) ** 2
        squares[i] = total
    return squares


@kernel
def _to_exponent(products: np.ndarray, own: np.ndarray, others: np.ndarray, gamma: float) -> None:
    """Turn a·b into −γ‖a − b‖² in place, given each ‖a‖² and ‖b‖²."""
    for i in range(len(own)):
        for j in range(len(others)):
            value = gamma * (2 * products[i, j] - (own[i] + others[j]))
            # e⁻¹⁰⁰ is as good as zero, and keeps slow subnormal numbers out of later products.
            products[i, j] = -100.0 if value < -100 else 0.0 if value > 0 else value


@kernel
def _lift_rows(X: np.ndarray, lifted: np.ndarray) -> None:
    # Unsigned indices spare numba its test for negative ones.
    d = np.uint64(X.shape[1])
    for row in range(len(X)):
        start = np.uint64(0)
        for i in range(d):
            factor = X[row, i]
            for j in range(d - i):
                lifted[row, start + j] = factor * X[row, i + j]
            lifted[row, start] = factor * factor / 2
            start += d - i
        for i in range(d):
            lifted[row, start + i] = X[row, i]
