"""The first stages of the adaptive lassos: a score for each feature, larger if it matters more."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from lrbench import limits
from lrbench.solvers.column_statistics import column_statistics
from lrbench.solvers.correlation_ridge import CorrelationRidge
from lrbench.solvers.lasso import LassoSolver
from lrbench.solvers.loss import LogisticLoss

# Tighter than a final fit needs, since errors here pass into the next stage's penalty.
TOL, MAX_ITER = 1e-8, 500

# From a strength: the scores, and whether the fit behind them converged.
Scorer = Callable[[float], tuple[np.ndarray, bool]]


def _lasso(X: Any, loss: LogisticLoss) -> Scorer:
    solver, factors = LassoSolver(X), np.append(np.ones(X.shape[1]), 0.0)
    largest = solver.lambda_max(loss, factors) or 1.0
    start = None

    def score(ratio: float) -> tuple[np.ndarray, bool]:
        nonlocal start
        # From λ_max up, a warm start would leave specks of weight, and scores are relative.
        start = start if ratio < 1 else None
        solution = solver.solve(loss, ratio * largest * factors, start, TOL, MAX_ITER)
        start = solution.w if solution.converged else None
        return np.abs(solution.w[:-1]), solution.converged

    return score


def _ridge(X: Any, loss: LogisticLoss) -> Scorer:
    solver, no_l1 = LassoSolver(X), np.zeros(X.shape[1] + 1)

    def score(strength: float) -> tuple[np.ndarray, bool]:
        solution = solver.solve(loss, no_l1, None, TOL, MAX_ITER, strength * loss.weight.sum())
        return np.abs(solution.w[:-1]), solution.converged

    return score


def _correlation(X: Any, loss: LogisticLoss) -> Scorer:
    advice = "The correlation-based penalty is dense: filter the features first."
    limits.DENSE_SIDE.check(X.shape[1], advice)
    if sparse.issparse(X):
        limits.DENSE_VALUES.check(X.shape[0] * X.shape[1], advice)
    solver = CorrelationRidge(X, loss)

    def score(strength: float) -> tuple[np.ndarray, bool]:
        solution = solver.solve(strength * loss.weight.sum(), TOL, MAX_ITER)
        return np.abs(solution.w), solution.converged

    return score


def _mahalanobis(X: Any, loss: LogisticLoss) -> Scorer:
    """(m₁ − m₀)² / (π₁s₁² + π₀s₀²) is r²/(1 − r²), but for a factor that all features share."""
    explained = column_statistics(X, loss).correlation ** 2
    scores = explained / np.maximum(1 - explained, 1e-12)
    return lambda _: (scores, True)


FIRST_STAGES: dict[str, Callable[[Any, LogisticLoss], Scorer]] = {
    "lasso": _lasso,
    "ridge": _ridge,
    "correlation": _correlation,
    "mahalanobis": _mahalanobis,
}
