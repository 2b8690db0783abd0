"""Least squares regression on class indicators: LSR, DLSR and WCSDLSR."""

from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from lrbench import limits
from lrbench.models.per_class import Sweep, Training
from lrbench.models.ridge_family import SOLVERS, HardOrSoftRegression, RidgeFamily, values_of
from lrbench.models.validation import check_choice, check_number
from lrbench.solvers.dragging import alternate
from lrbench.solvers.lifts import LinearLift
from lrbench.solvers.refined_ridge import minimise_refined, refining_pays
from lrbench.solvers.ridge import Basis, Certified, Fit, Ridge
from lrbench.solvers.sparse_ridge import minimise_sparse
from lrbench.solvers.squared_hinge import minimise_scattered

# A sparse table of no more entries is solved as a dense one, directly.
_SMALL_TABLE = 1 << 18
# Up to this many it is too, if passes over its rows fail to converge.
_AFFORDABLE_TABLE = 1 << 25


class _LinearFunctions(RidgeFamily):
    """Keeps the fit as a weight per feature, in whatever basis it was solved."""

    def _lift(self, X: np.ndarray) -> LinearLift:
        return LinearLift(X[0].astype(np.float64))

    def _to_keep(self, basis: Basis, weights: np.ndarray) -> tuple[Basis, np.ndarray]:
        return basis.on_features(weights)

    def _keep(self, basis: Basis, fit: Fit) -> None:
        super()._keep(basis, fit)
        self.coef_ = self.linear_ = self._weights
        self.intercept_ = fit.intercepts - self._weights @ cast(LinearLift, self._basis.lift).origin


class LeastSquaresClassifier(_LinearFunctions, HardOrSoftRegression):
    """One linear function per class, regressed on that class's indicator (LSR, or DLSR if soft).

    With f_k(x) = w_kᵀx + c_k, minimises Σ_i Σ_k (f_k(x_i) − t_ik)² + alpha·Σ_k ‖w_k‖², and predicts
    the class with the largest f_k.

    Parameters
    ----------
    alpha : float, default 1.0
        The paper's λ.
    soft : bool, default False
        Whether the targets are free, with t_ik ≥ 1 in a row's own class and t_ik ≤ 0 in the others
        (ε-dragging), rather than exactly 1 and 0.
    solver : "exact" or "paper", default "exact"
        For the soft form: the optimum, or at most 20 steps of alternation.

    Attributes
    ----------
    coef_, linear_ : array of shape (classes, features)
        The w_k, with a row for each of two classes too.
    intercept_ : array of shape (classes,)
    objective_, dual_gap_ : float
        The objective reached, and a bound on how far it is above the optimum.
    objective_trace_ : array of shape (n_iter_,)
        The objective after each step of ``solver="paper"``.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _stays_sparse(self, X: Any) -> bool:
        if not sparse.issparse(X) or (self.soft and self.solver == "paper"):
            return False
        return X.shape[0] * X.shape[1] > max(_SMALL_TABLE, 2 * X.nnz)

    def _ridge(self, training: Training) -> Ridge:
        if not sparse.issparse(training.X):
            return super()._ridge(training)
        X: Any = training.X
        limits.DENSE_VALUES.check(X.shape[0] * X.shape[1], 'Use solver="exact" on sparse rows.')
        return super()._ridge(training.keep(None, lambda: Training(X.toarray(), training.labels)))

    def _fit(self, training: Training) -> None:
        if (certified := self._fit_by_passes(training.X, training.labels)) is None:
            return super()._fit(training)
        fit, self.objective_, self.dual_gap_ = certified
        return self._keep(Basis(LinearLift(np.zeros(self.n_features_in_))), fit)

    def _fit_by_passes(self, X: Any, labels: np.ndarray) -> Certified | None:
        """None where the direct solver is the better way, or turns out to be."""
        if self._stays_sparse(X):
            (certified,) = minimise_sparse(X, labels, [self.alpha], bool(self.soft))
            return None if _needs_dense(X, certified.fit) else certified
        if not self.soft and self.alpha > 0 and refining_pays(X, len(self.classes_)):
            return minimise_refined(X, labels, float(self.alpha))
        return None

    def _sweep(self, training: Training, X_eval: np.ndarray, models: Sequence[Self]) -> Sweep:
        if not self._stays_sparse(training.X):
            yield from super()._sweep(training, X_eval, models)
            return
        alphas = values_of(models, "alpha")
        solved = minimise_sparse(training.X, training.labels, alphas, bool(self.soft))
        for done, (fit, *_) in enumerate(solved):
            if _needs_dense(training.X, fit):  # and the weaker penalties to come are harder still
                yield from super()._sweep(training, X_eval, models[done:])
                return
            yield X_eval @ fit.weights.T + fit.intercepts, fit.converged


class WithinClassScatterClassifier(_LinearFunctions):
    """DLSR that also keeps each class's targets together (WCSDLSR, reconstructed).

    Minimises ‖XW + 1cᵀ − T‖² + lambda_scatter·‖T − T̄‖² + alpha·‖W‖², where T are the soft targets
    of `LeastSquaresClassifier` and T̄ their class means. `solver` and the attributes are as there,
    without `objective_` and `dual_gap_`.
    """

    _swept = ("lambda_scatter", "alpha")

    def __init__(
        self, alpha: float = 1.0, lambda_scatter: float = 1.0, solver: str = "exact"
    ) -> None:
        self.alpha = alpha
        self.lambda_scatter = lambda_scatter
        self.solver = solver

    def _check_parameters(self) -> None:
        check_number("alpha", self.alpha, positive=True)
        check_number("lambda_scatter", self.lambda_scatter)
        check_choice("solver", self.solver, SOLVERS)

    def _solve(self, ridge: Ridge, models: Sequence[Self]) -> list[Fit]:
        alphas, scatters = values_of(models, "alpha"), values_of(models, "lambda_scatter")
        if self.solver == "paper":
            return alternate(ridge, alphas, scatters)
        return minimise_scattered(ridge, alphas, scatters)


def _needs_dense(X: Any, fit: Fit) -> bool:
    return not fit.converged and X.shape[0] * X.shape[1] <= _AFFORDABLE_TABLE
