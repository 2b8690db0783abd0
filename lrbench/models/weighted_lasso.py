"""Logistic lassos whose weights come from the training rows: the adaptive lassos and SCAD."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from lrbench.errors import InputError
from lrbench.models.first_stage import FIRST_STAGES, MAX_ITER, TOL
from lrbench.models.logistic import Fitter, PenalizedLogisticRegression
from lrbench.models.path import Setting
from lrbench.models.validation import check_choice, check_number
from lrbench.solvers.lasso import LassoSolver, take_columns
from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.newton import Solution
from lrbench.solvers.scad import SCADLadder

# Stands in for an infinite penalty.
_FORBIDDING = 1e100

# From the values of the path parameters, a one-vs-rest problem's solution.
_Solve = Callable[..., Solution]


class _WeightedLasso(PenalizedLogisticRegression):
    solver = "exact"
    fit_intercept = True
    penalize_intercept = False
    penalty_factor = None

    def _binary_solver(self, X: Any, loss: LogisticLoss) -> _Solve:
        raise NotImplementedError

    def _check_parameters(self) -> None:
        self._check_options()
        for name, value in self._own_setting().items():
            check_number(name, value, positive=True)

    def _fitter(self, X: Any, losses: Sequence[LogisticLoss]) -> Fitter:
        self._check_parameters()
        solvers = [self._binary_solver(X, loss) for loss in losses]

        def fit_settings(settings: Sequence[Setting]) -> Iterator[tuple[int, Sequence[Solution]]]:
            values = [
                [check_number(name, setting[name], positive=True) for name in self._path_parameters]
                for setting in settings
            ]
            for position in sorted(range(len(values)), key=values.__getitem__, reverse=True):
                yield position, [solve(*values[position]) for solve in solvers]

        return fit_settings


class AdaptiveLassoClassifier(_WeightedLasso):
    """Minimises Σᵢ loglossᵢ + λ·Σⱼ |wⱼ| / scoreⱼ^gamma, with scores from a first stage.

    Parameters
    ----------
    lambda_ratio : float
        λ as a share of λ_max, the least strength that selects nothing.
    first_stage : "lasso", "ridge", "correlation" or "mahalanobis"
        The score is |weight| in a lasso, a ridge or a correlation-penalised fit (CBPLR), or the
        squared distance between the class means in units of the spread within classes.
    lambda_initial : float
        The first stage's strength: a share of λ_max for "lasso", and the mean diagonal of the
        penalty matrix, per row, for "ridge" and "correlation". "mahalanobis" has none.
    gamma : float
    class_weight : dict or "balanced", optional
    """

    _path_parameters = ("lambda_initial", "gamma", "lambda_ratio")

    def __init__(
        self,
        lambda_ratio: float = 0.05,
        first_stage: str = "lasso",
        lambda_initial: float = 0.1,
        gamma: float = 1.0,
        *,
        class_weight: Any = None,
    ) -> None:
        self.lambda_ratio = lambda_ratio
        self.first_stage = first_stage
        self.lambda_initial = lambda_initial
        self.gamma = gamma
        self.class_weight = class_weight

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("first_stage", self.first_stage, tuple(FIRST_STAGES))

    def _takes_raw_rows(self) -> bool:
        return self.first_stage != "ridge"

    def _binary_solver(self, X: Any, loss: LogisticLoss) -> _Solve:
        first_stage = FIRST_STAGES[self.first_stage](X, loss)

        @lru_cache(maxsize=1)
        def second_stage(lambda_initial: float, gamma: float) -> _Solve:
            scores, scored_well = first_stage(lambda_initial)
            shares = (scores / (scores.max() or 1.0)) ** gamma
            # Where few features have a score, the solver is shown no others.
            is_few = 0 < np.count_nonzero(scores) < len(scores) / 10
            shown = np.flatnonzero(scores) if is_few else np.arange(len(scores))
            lasso = LassoSolver(take_columns(X, shown) if is_few else X)
            factors = np.append(1 / np.maximum(shares[shown], 1 / _FORBIDDING), 0.0)
            factors *= (lasso.lambda_max(loss, factors) if scores.any() else 0.0) or 1.0
            start = None

            def solve(lambda_ratio: float) -> Solution:
                nonlocal start
                solution = lasso.solve(loss, lambda_ratio * factors, start, TOL, MAX_ITER)
                start = solution.w if solution.converged else None
                w = np.zeros(len(scores) + 1)
                w[shown], w[-1] = solution.w[:-1], solution.w[-1]
                return solution._replace(w=w, converged=solution.converged and scored_well)

            return solve

        return lambda initial, gamma, ratio: second_stage(initial, gamma)(ratio)


class SCADClassifier(_WeightedLasso):
    """Logistic regression with the SCAD penalty, by local linear approximation from the lasso.

    SCAD leaves large weights unpenalised, so on separable data they diverge once λ is small. A
    `lambda_ratio` past that point gives the last fit before it, on the way down from λ_max.
    `objective_` and `dual_gap_` are those of the last weighted lasso.

    Parameters
    ----------
    lambda_ratio : float
        λ as a share of λ_max, the least strength that selects nothing.
    a : float
        Weights above a·λ are not shrunk, with λ on the scale of the mean loss.
    n_reweightings : int
        The most weighted lassos that follow the first.
    class_weight : dict or "balanced", optional
    """

    _path_parameters = ("lambda_ratio",)

    def __init__(
        self,
        lambda_ratio: float = 0.5,
        a: float = 3.7,
        n_reweightings: int = 3,
        *,
        class_weight: Any = None,
    ) -> None:
        self.lambda_ratio = lambda_ratio
        self.a = a
        self.n_reweightings = n_reweightings
        self.class_weight = class_weight

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if check_number("a", self.a) <= 2:
            raise InputError(f"a is {self.a}; it must be above 2. The usual value is 3.7.")
        check_number("n_reweightings", self.n_reweightings, whole=True)

    def _takes_raw_rows(self) -> bool:
        return True

    def _binary_solver(self, X: Any, loss: LogisticLoss) -> _Solve:
        return SCADLadder(X, loss, float(self.a), int(self.n_reweightings), TOL, MAX_ITER).solve
