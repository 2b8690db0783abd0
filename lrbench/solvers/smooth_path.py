"""The order in which the exact solver visits many penalties, and where it starts each."""

from collections import deque
from collections.abc import Iterator
from math import log
from typing import Any

import numpy as np

from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.newton import Solution
from lrbench.solvers.quadratic_form import QuadraticForm
from lrbench.solvers.smooth_penalty import SmoothPenalty
from lrbench.solvers.smooth_routes import RoutedSolver

# Weights remembered as starting points, over all the solutions for one loss.
_WEIGHTS_KEPT = 1 << 18


class SmoothPath:
    def __init__(self, X: Any, fit_intercept: bool, penalize_intercept: bool) -> None:
        self._solver = RoutedSolver(X, fit_intercept, penalize_intercept)
        self._capacity = min(max(_WEIGHTS_KEPT // X.shape[1], 1), 100)
        # By loss: the strengths of the two penalties, in logarithms, and the weights they gave.
        self._solved: dict[int, deque[tuple[float, float, np.ndarray]]] = {}

    def solve(
        self,
        loss: LogisticLoss,
        factors: np.ndarray,
        Q: QuadraticForm,
        lambdas: np.ndarray,
        tol: float,
        max_iter: int,
    ) -> Iterator[tuple[int, Solution]]:
        """For each row (λ₁, λ₂) of `lambdas`, in any order: its position and its optimum."""
        solved = self._solved.setdefault(id(loss), deque(maxlen=self._capacity))
        scale = float(Q.diagonal.dot(factors))
        start = None
        for count, position in enumerate(_snake(lambdas)):
            lambda1, lambda2 = lambdas[position].tolist()
            x, y = log(lambda1 + 1e-300), log(lambda2 * scale + 1e-300) / 2
            if solved and not count:
                start = min(solved, key=lambda old: abs(old[0] - x) + abs(old[1] - y))[2]
            penalty = SmoothPenalty(lambda1 * factors, lambda2, Q)
            solution = self._solver.solve(loss, penalty, start, tol, max_iter, len(lambdas) == 1)
            # Weights that ran off towards infinity are no place to start from.
            start = solution.w if solution.converged else None
            if solution.converged:
                solved.append((x, y, solution.w))
            yield position, solution


def _snake(lambdas: np.ndarray) -> list[int]:
    """From the strongest penalties down, turning at each new λ₂, so that neighbours follow."""
    if len(lambdas) == 1:
        return [0]
    _, row = np.unique(-lambdas[:, 1], return_inverse=True)
    return np.lexsort((np.where(row % 2, lambdas[:, 0], -lambdas[:, 0]), row)).tolist()
