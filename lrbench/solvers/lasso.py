"""The weighted lasso, loss + Σ l1·|w|: the smooth solver without its quadratic term."""

from typing import Any

import numpy as np

from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.newton import Solution
from lrbench.solvers.quadratic_form import QuadraticForm
from lrbench.solvers.smooth_penalty import SmoothPenalty
from lrbench.solvers.smooth_routes import RoutedSolver


class LassoSolver:
    """Solves any number of problems on one X. `l1` has the intercept's value last."""

    def __init__(
        self, X: Any, fit_intercept: bool = True, penalize_intercept: bool = False
    ) -> None:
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
        return self._solver.general.largest_useful_l1(
            loss, SmoothPenalty(factors, 0.0, self._identity)
        )
