"""Logistic regression with sparse and smooth penalties (LR-SS)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np

from lrbench.models.logistic import Fitter, PenalizedLogisticRegression
from lrbench.models.path import Setting
from lrbench.models.validation import check_choice, check_number
from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.newton import Solution
from lrbench.solvers.quadratic_form import QuadraticForm
from lrbench.solvers.smooth import SmoothSolver
from lrbench.solvers.smooth_paper import PaperSolver
from lrbench.solvers.smooth_path import SmoothPath
from lrbench.solvers.smooth_penalty import SmoothPenalty
from lrbench.structure.smoothing import SMOOTHINGS, Smoothing

# Each solver's own tolerance and cap on steps.
_STOPPING = {"exact": (1e-6, 500), "paper": (1e-3, 1000)}
# Weights held at once while one-vs-rest problems wait for each other.
_WEIGHTS_HELD = 1 << 22


class SmoothLogisticRegression(PenalizedLogisticRegression):
    """Minimises Σᵢ loglossᵢ + lambda1·‖w‖₁ + (lambda2/2)·wᵀQw, on X as given.

    The loss is a sum over rows, so a penalty means less as rows are added.

    Parameters
    ----------
    lambda1, lambda2 : float
        Strengths of the sparse and the smooth penalty.
    smoothing : str, or a symmetric matrix Q of shape (d, d)
        With Nᵢⱼ = exp(−distanceᵢⱼ² / 2δ²) for distinct features at most ε apart:
        "laplacian" is N's Laplacian, "graphnet" that of nearest neighbours alone, and "identity"
        the elastic net. "inverse_adjacency" is N's pseudo-inverse, which is indefinite and needs
        solver="paper"; "inverse_covariance" is its convex form, with a unit diagonal and no ε.
    layout : None, tuple, boolean mask, Grid, coordinates of shape (d, k) or sparse adjacency
        Where the features lie. None is a chain. An adjacency matrix is N itself.
    delta, epsilon : float
        The bandwidth δ and the radius ε.
    solver : "exact" or "paper"
        "exact" stops on a certificate of optimality. "paper" is Algorithm 1 of Wang et al.,
        step for step, which oscillates on correlated features.
    fit_intercept, penalize_intercept : bool
        A penalised intercept enters ‖w‖₁, and wᵀQw too when Q is the identity.
    penalty_factor : array of shape (d,), optional
        Multiplies each feature's penalties. 0 makes it an unpenalised covariate.
    class_weight : dict or "balanced", optional
    tol : float, optional
        The relative gap for "exact" (1e-6), or the relative change in w for "paper" (1e-3).
    max_iter : int, optional
        The most steps: 500 for "exact" and 1000 for "paper".

    Attributes
    ----------
    coef_ : array of shape (1, d), or (classes, d) for more than two
    intercept_ : array of shape (1,) or (classes,)
    objective_ : float
    dual_gap_ : float
        How far `objective_` may lie above the optimum. Weights without an L1 penalty contribute
        their KKT residual. NaN for solver="paper".
    converged_ : bool
    n_iter_ : int

    References
    ----------
    Wang, Xie, Wang, Sun, Liu and Zhang, Symmetry 17(2), 151, 2025.
    """

    _path_parameters = ("lambda1", "lambda2", "delta", "epsilon")

    def __init__(
        self,
        lambda1: float = 1.0,
        lambda2: float = 1.0,
        smoothing: Any = "laplacian",
        layout: Any = None,
        delta: float = 1.0,
        epsilon: float = 3,
        solver: str = "exact",
        *,
        fit_intercept: bool = True,
        penalize_intercept: bool = False,
        penalty_factor: Any = None,
        class_weight: Any = None,
        tol: float | None = None,
        max_iter: int | None = None,
    ) -> None:
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.smoothing = smoothing
        self.layout = layout
        self.delta = delta
        self.epsilon = epsilon
        self.solver = solver
        self.fit_intercept = fit_intercept
        self.penalize_intercept = penalize_intercept
        self.penalty_factor = penalty_factor
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter

    def lambda_max(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The least lambda1 at which every penalised weight is zero at the optimum."""
        model = copy(self)
        X, y = model._check_training_rows(X, y, raw=True)
        factors = self._penalty_factors(X.shape[1])
        # Q vanishes on unpenalised weights, and the others are zero.
        Q = QuadraticForm(np.zeros(X.shape[1]), 0.0)
        solver = SmoothSolver(X, bool(self.fit_intercept), bool(self.penalize_intercept))
        return max(
            solver.largest_useful_l1(loss, SmoothPenalty(factors, 0.0, Q))
            for loss in model._losses(y, sample_weight)[1]
        )

    def _check_parameters(self) -> None:
        """Refuse whatever is wrong without regard to the data."""
        self._check_options()
        self._stopping()
        _check_setting(self._own_setting())
        if isinstance(self.smoothing, str):
            check_choice("smoothing", self.smoothing, SMOOTHINGS)

    def _stopping(self) -> tuple[float, int]:
        check_choice("solver", self.solver, tuple(_STOPPING))
        tol, max_iter = _STOPPING[self.solver]
        if self.tol is not None:
            tol = check_number("tol", self.tol, positive=True)
        if self.max_iter is not None:
            max_iter = check_number("max_iter", self.max_iter, positive=True, whole=True)
        return tol, max_iter

    def _takes_raw_rows(self) -> bool:
        return self.solver == "exact"

    def _fitter(self, X: Any, losses: Sequence[LogisticLoss]) -> Fitter:
        tol, max_iter = self._stopping()
        factors = self._penalty_factors(X.shape[1])
        scaling = None if self.penalty_factor is None else factors[:-1]
        smoothing = Smoothing(self.smoothing, self.layout, X.shape[1], scaling)
        solver: PaperSolver | SmoothPath
        if self.solver == "paper":
            solver = PaperSolver(X, bool(self.fit_intercept))
        else:
            smoothing.check_convex()
            solver = SmoothPath(X, bool(self.fit_intercept), bool(self.penalize_intercept))
        latest: dict[tuple[float, float], QuadraticForm] = {}

        def form(shape: tuple[float, float]) -> QuadraticForm:
            if shape not in latest:
                latest.clear()
                if smoothing.name == "identity":
                    latest[shape] = QuadraticForm(factors[:-1], factors[-1])
                else:
                    latest[shape] = QuadraticForm(smoothing.matrix(*shape), 0.0)
            return latest[shape]

        def fit_settings(settings: Sequence[Setting]) -> Iterator[tuple[int, Sequence[Solution]]]:
            lambdas, by_shape = _check_settings(settings, smoothing)
            chunk = (
                len(settings) if len(losses) == 1 else _WEIGHTS_HELD // X.shape[1] // len(losses)
            )
            for shape, positions in by_shape.items():
                for start in range(0, len(positions), chunk + 1):
                    part = positions[start : start + chunk + 1]
                    solved = defaultdict(list)
                    for loss in losses:
                        run = solver.solve(
                            loss, factors, form(shape), lambdas.take(part, axis=0), tol, max_iter
                        )
                        for index, solution in run:
                            solved[index].append(solution)
                            if loss is losses[-1]:
                                yield part[index], solved.pop(index)

        return fit_settings


def _check_setting(setting: Setting) -> tuple[float, float, float, float]:
    return (
        check_number("lambda1", setting["lambda1"]),
        check_number("lambda2", setting["lambda2"]),
        check_number("delta", setting["delta"], positive=True),
        check_number("epsilon", setting["epsilon"], positive=True),
    )


def _check_settings(
    settings: Sequence[Setting], smoothing: Smoothing
) -> tuple[np.ndarray, dict[tuple[float, float], list[int]]]:
    """Each setting's (λ₁, λ₂), and the positions of the settings that share each Q's (δ, ε)."""
    lambdas, by_shape = [], defaultdict(list)
    for position, setting in enumerate(settings):
        lambda1, lambda2, delta, epsilon = _check_setting(setting)
        lambdas.append((lambda1, lambda2))
        by_shape[smoothing.relevant(delta, epsilon)].append(position)
    return np.array(lambdas), by_shape
