"""Kernel-free quadratic surface regression: HQSLSR and SQSLSR."""

import numpy as np

from lrbench import limits
from lrbench.errors import InputError
from lrbench.models.ridge_family import HardOrSoftRegression
from lrbench.solvers.importance import absolute_row_sums
from lrbench.solvers.lifts import QuadraticLift
from lrbench.solvers.products import combine_rows
from lrbench.solvers.ridge import Fit, Ridge


class _TooWide(InputError, AttributeError):
    """An attribute too large to build, which `hasattr` therefore reports as absent."""


class QuadraticSurfaceClassifier(HardOrSoftRegression):
    """One quadratic function per class, regressed on its indicator (HQSLSR, or SQSLSR if soft).

    With f_k(x) = ½xᵀA_kx + b_kᵀx + c_k and A_k symmetric, minimises

        Σ_i Σ_k (f_k(x_i) − t_ik)² + alpha·Σ_k (‖hvec(A_k)‖² + ‖b_k‖²),

    where hvec lists the upper triangle, and predicts the class with the largest f_k.

    Parameters
    ----------
    alpha : float, default 1.0
        The paper's λ.
    soft : bool, default False
        Whether the targets are free, with t_ik ≥ 1 in a row's own class and t_ik ≤ 0 in the others
        (ε-dragging), rather than exactly 1 and 0.
    solver : "exact" or "paper", default "exact"
        For the soft form: the optimum, or the paper's Algorithm 1 with its 20-step stop.

    Attributes
    ----------
    quadratic_ : array of shape (classes, features, features)
        The A_k, built when read. Two classes have a row each, here and below.
    linear_ : array of shape (classes, features)
    intercept_ : array of shape (classes,)
    coef_ : array of shape (classes, features·(features + 3)/2)
        [hvec(A_k); b_k], built when read.
    feature_importances_ : array of shape (features,)
        The paper's θ_i = Σ_k (|b_ki| + Σ_j |A_kij|), built when read.
    objective_, dual_gap_ : float
        The objective reached, and a bound on how far it is above the optimum.
    objective_trace_ : array of shape (n_iter_,)
        The objective after each step of ``solver="paper"``.
    """

    def _lift(self, X: np.ndarray) -> QuadraticLift:
        return QuadraticLift()

    def _store(self, ridge: Ridge, fit: Fit) -> None:
        super()._store(ridge, fit)
        self.intercept_ = fit.intercepts
        if ridge.in_samples:
            self.linear_ = combine_rows(fit.weights, ridge.X, np.zeros(self.n_features_in_))
        else:
            self.linear_ = fit.weights[:, -self.n_features_in_ :]

    @property
    def quadratic_(self) -> np.ndarray:
        n_classes, d = self.linear_.shape
        _check_size(limits.SURFACE_VALUES, n_classes * d * d, "Read feature_importances_ instead.")
        if self._basis.samples is None:
            return self._weights[:, QuadraticLift.positions(d)]
        # hvec(A_k) = Σ_i a_ki·lvec(x_i), and lvec halves the squares.
        matrices = np.array(
            [(self._basis.samples.T * a) @ self._basis.samples for a in self._weights]
        )
        matrices[:, range(d), range(d)] /= 2
        return matrices

    @property
    def coef_(self) -> np.ndarray:
        return np.hstack([self.quadratic_[:, *np.triu_indices(self.n_features_in_)], self.linear_])

    @property
    def feature_importances_(self) -> np.ndarray:
        samples, linear = self._basis.samples, np.abs(self.linear_).sum(axis=0)
        if samples is None:
            return linear + np.abs(self._weights).sum(axis=0)[
                QuadraticLift.positions(len(linear))
            ].sum(axis=1)
        # With two classes A₂ = −A₁.
        weights = 2 * self._weights[:1] if len(self._weights) == 2 else self._weights
        work = np.count_nonzero(weights) * len(linear) ** 2 / 2
        _check_size(limits.IMPORTANCE_WORK, work, "Filter the features first.")
        return linear + sum(absolute_row_sums(samples[a != 0], a[a != 0]) for a in weights)


def _check_size(limit: limits.Limit, size: float, advice: str) -> None:
    try:
        limit.check(size, advice)
    except InputError as error:
        raise _TooWide(error) from None
