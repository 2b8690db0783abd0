"""Low-rank discriminative least squares regression (LRDLSR)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.preprocessing import normalize

from lrbench import limits
from lrbench.models.per_class import PerClassClassifier, Sweep, Training
from lrbench.models.validation import check_choice, check_number
from lrbench.solvers.low_rank import LowRankRegression


class LowRankTargetClassifier(PerClassClassifier):
    """Regression on learnt targets T whose rows have low rank within each class (LRDLSR).

    Runs its authors' ADMM iteration on

        ½‖XW − T‖² + (fidelity/2)‖T − D‖² + lambda_rank·Σ_k ‖T_k‖_*
            + (lambda_target/2)‖T‖² + (alpha/2)‖W‖²,

    where D is at least 1 in a row's own class and at most 0 in the others. There is no intercept.
    The authors' α, β, γ and λ are fidelity, lambda_rank, lambda_target and alpha. `rule` is
    "argmax", the largest entry of Wᵀx, or "nearest", the nearest training row once each Wᵀx is
    scaled to unit length.
    """

    def __init__(
        self,
        alpha: float = 0.01,
        fidelity: float = 0.1,
        lambda_rank: float = 0.1,
        lambda_target: float = 0.1,
        rule: str = "argmax",
    ) -> None:
        self.alpha = alpha
        self.fidelity = fidelity
        self.lambda_rank = lambda_rank
        self.lambda_target = lambda_target
        self.rule = rule

    def _check_parameters(self) -> None:
        for name in ("alpha", "fidelity", "lambda_rank", "lambda_target"):
            check_number(name, getattr(self, name), positive=name in ("alpha", "fidelity"))
        check_choice("rule", self.rule, ("argmax", "nearest"))

    def _fit(self, training: Training) -> None:
        X, labels = training.X, training.labels
        limits.DENSE_SIDE.check(min(X.shape), "Use fewer rows or features.")
        regression = training.keep(None, lambda: LowRankRegression(X, labels))
        penalties = map(float, (self.alpha, self.fidelity, self.lambda_rank, self.lambda_target))
        self.coef_, self.n_iter_, self.converged_ = regression.solve(*penalties)
        self.intercept_ = np.zeros(len(self.coef_))
        self._neighbours = []
        if self.rule == "nearest":
            fitted = normalize(X @ self.coef_.T)
            self._neighbours = [fitted[labels == k] for k in range(len(self.coef_))]

    def _scores(self, X: np.ndarray) -> np.ndarray:
        values = X @ self.coef_.T
        if not self._neighbours:
            return values
        values = normalize(values)
        distances = [pairwise_distances_argmin_min(values, rows)[1] for rows in self._neighbours]
        return -np.column_stack(distances)

    def _sweep(self, training: Training, X_eval: np.ndarray, models: Sequence[Self]) -> Sweep:
        for model in models:
            model._fit(training)
            yield model._scores(X_eval), model.converged_
