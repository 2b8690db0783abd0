"""The weighted lasso, loss + Σ l1·|w|: the smooth solver without its quadratic term."""

from typing import Any

import numpy as np
from scipy import sparse

from lrbench.solvers.loss import LogisticLoss, balance, evaluate
from lrbench.solvers.newton import Solution
from lrbench.solvers.passes import CACHED_VALUES
from lrbench.solvers.quadratic_form import QuadraticForm
from lrbench.solvers.smooth_penalty import SmoothPenalty
from lrbench.solvers.smooth_routes import RoutedSolver
from lrbench.solvers.smooth_small import is_small
from lrbench.solvers.working_set import check_finite


class LassoSolver:
    """Solves any number of problems on one X. `l1` has the intercept's value last."""

    def __init__(
        self, X: Any, fit_intercept: bool = True, penalize_intercept: bool = False
    ) -> None:
        self._X, self._free_intercept = X, fit_intercept and not penalize_intercept
        self._solver = RoutedSolver(X, fit_intercept, penalize_intercept)
        self._identity = QuadraticForm(np.ones(X.shape[1]), 0.0)

    def solve(
        self,
        loss: LogisticLoss,
        l1: np.ndarray,
        start: np.ndarray | None,
        tol: float,
        max_iter: int,
        ridge: float = 0.0,
    ) -> Solution:
        """Minimise, with (ridge/2)·‖w‖² added, from None or earlier weights for the same loss."""
        penalty = SmoothPenalty(l1, ridge, self._identity)
        return self._solver.solve(loss, penalty, start, tol, max_iter, is_alone=start is None)

    def lambda_max(self, loss: LogisticLoss, factors: np.ndarray) -> float:
        """The least λ at which l1 = λ·factors leaves every penalised weight at zero."""
        # A small fit does not go to the general solver, and so could not reuse its scan of X.
        if is_small(self._X) and self._free_intercept and factors[:-1].all():
            pull = largest_products(loss_and_slope(loss)[1][None], self._X)
            return float((pull / factors[:-1]).max())
        return self._solver.general.largest_useful_l1(
            loss, SmoothPenalty(factors, 0.0, self._identity)
        )


def take_columns(X: Any, chosen: np.ndarray) -> Any:
    # `take` is the faster on rows, but would first copy all of an X in Fortran order.
    return (
        X.take(chosen, axis=1) if not sparse.issparse(X) and X.flags.c_contiguous else X[:, chosen]
    )


def loss_and_slope(loss: LogisticLoss, z: np.ndarray | None = None) -> tuple[float, np.ndarray]:
    """At the decisions z, or those of a free intercept alone. The slope sums to zero."""
    slope, curvature = np.empty((2, len(loss.sign)))
    z = np.full(len(slope), loss.null_intercept()) if z is None else z
    return evaluate(*loss, z, slope, curvature), balance(slope, curvature)


def largest_products(slopes: np.ndarray, X: Any) -> np.ndarray:
    """The largest size of each column's product with any row of `slopes`."""
    with np.errstate(invalid="ignore", over="ignore"):
        if sparse.issparse(X) or X.size <= CACHED_VALUES:
            largest = np.abs(slopes @ X).max(axis=0)
        else:  # in blocks, since float32 is copied to double
            width = max(CACHED_VALUES // len(X), 16)
            blocks = (slopes @ X[:, j : j + width] for j in range(0, X.shape[1], width))
            largest = np.concatenate([np.abs(block).max(axis=0) for block in blocks])
    check_finite(largest)
    return largest
