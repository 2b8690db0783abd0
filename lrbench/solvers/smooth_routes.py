"""Which of the exact solvers takes a problem. All of them stop on a duality gap."""

from functools import cached_property
from typing import Any

import numpy as np

from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.newton import Solution
from lrbench.solvers.smooth import SmoothSolver
from lrbench.solvers.smooth_dual import is_wide_ridge, solve_dual
from lrbench.solvers.smooth_penalty import SmoothPenalty
from lrbench.solvers.smooth_small import is_small, solve_small
from lrbench.solvers.smooth_tall import is_tall, solve_tall


class RoutedSolver:
    """Tries a shortcut where X's shape has one. Once that gives up, the general solver does all."""

    def __init__(self, X: Any, fit_intercept: bool, penalize_intercept: bool) -> None:
        self._X, self._intercept = X, (fit_intercept, penalize_intercept)
        self._has_given_up = False

    @cached_property
    def general(self) -> SmoothSolver:
        return SmoothSolver(self._X, *self._intercept)

    def solve(
        self,
        loss: LogisticLoss,
        penalty: SmoothPenalty,
        start: np.ndarray | None,
        tol: float,
        max_iter: int,
        is_alone: bool,
    ) -> Solution:
        """A problem that `is_alone` has no others to share copies of columns and Hessians with."""
        problem = self._X, self._intercept, loss, penalty, tol, max_iter
        if self._has_given_up:
            solution = None
        elif is_alone and is_tall(self._X):
            solution = solve_tall(*problem)
        elif is_small(self._X):
            solution = solve_small(*problem, start)
        elif is_alone and start is None and is_wide_ridge(self._X, penalty):
            solution = solve_dual(*problem)
        else:
            return self.general.solve(loss, penalty, start, tol, max_iter)
        self._has_given_up = solution is None
        return solution or self.general.solve(loss, penalty, start, tol, max_iter)
