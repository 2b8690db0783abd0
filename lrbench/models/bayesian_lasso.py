"""Bayesian lasso quantile regression for a binary response (BLASSO)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from lrbench import limits
from lrbench.errors import InputError
from lrbench.models.per_class import PerClassClassifier, Sweep, Training
from lrbench.models.validation import check_number
from lrbench.solvers.gibbs import design_matrix, sample_posterior


class BayesianLassoClassifier(PerClassClassifier):
    """Median regression on a latent response, with a lasso prior whose strength is sampled too.

    Predicts with the posterior mean; more than two classes one against the rest.

    Parameters
    ----------
    n_sweeps, burn_in : int
        Sweeps of the Gibbs sampler, and how many of the first are discarded.
    credibility : float
        A feature is selected when its central interval of this probability excludes zero.
    random_state : int, RandomState or None

    Attributes
    ----------
    coef_, intercept_ : posterior means, of shapes (1, d) and (1,), or a row per class
    selected_ : boolean array of shape (d,)
    feature_importances_ : array of shape (d,)
        The largest |posterior mean| of each feature.
    """

    _swept = ()

    def __init__(
        self,
        n_sweeps: int = 11_000,
        burn_in: int = 1000,
        credibility: float = 0.95,
        random_state: Any = 0,
    ) -> None:
        self.n_sweeps = n_sweeps
        self.burn_in = burn_in
        self.credibility = credibility
        self.random_state = random_state

    def _check_parameters(self) -> None:
        n_sweeps = check_number("n_sweeps", self.n_sweeps, whole=True)
        if check_number("burn_in", self.burn_in, whole=True) >= n_sweeps:
            raise InputError(f"burn_in is {self.burn_in}; it must be below n_sweeps, {n_sweeps}.")
        if check_number("credibility", self.credibility, positive=True) >= 1:
            raise InputError(f"credibility is {self.credibility}; it must be between 0 and 1.")

    def _fit(self, training: Training) -> None:
        n, d = training.X.shape
        positives = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        limits.GIBBS_WORK.check(
            len(positives) * float(self.n_sweeps) * n * d * min(n, d),
            "Filter the features first, or lower n_sweeps.",
        )
        limits.DENSE_SIDE.check(min(n, d), "Filter the features first.")
        design = design_matrix(training.X)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        sweeps = int(self.n_sweeps), int(self.burn_in)
        chains = [
            sample_posterior(design, 2.0 * (training.labels == k) - 1.0, *sweeps, rng)
            for k in positives
        ]
        mean, positive = np.stack(chains, axis=1)
        self.coef_, self.intercept_ = mean[:, :-1], mean[:, -1]
        self.selected_ = (np.abs(2 * positive[:, :-1] - 1) > self.credibility).any(axis=0)
        self.feature_importances_ = np.abs(self.coef_).max(axis=0)
        # A chain has no optimum to reach: this says only that it stayed finite.
        self.converged_ = bool(np.isfinite(mean).all())

    def _unconverged_advice(self) -> str:
        return "The sampler overflowed: standardise the features."

    def _scores(self, X: np.ndarray) -> np.ndarray:
        scores = X @ self.coef_.T + self.intercept_
        return scores * [-0.5, 0.5] if len(self.coef_) == 1 else scores

    def _sweep(self, training: Training, X_eval: np.ndarray, models: Sequence[Self]) -> Sweep:
        for model in models:
            model._fit(training)
            yield model._scores(X_eval), model.converged_
