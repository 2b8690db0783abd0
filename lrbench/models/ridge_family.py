"""Classifiers that regress class indicators on lifted features, with a ridge penalty."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from lrbench.errors import InputError
from lrbench.models.per_class import PerClassClassifier, Sweep, Training, batches
from lrbench.models.validation import check_choice, check_number
from lrbench.solvers.dragging import alternate
from lrbench.solvers.lifts import Lift
from lrbench.solvers.ridge import RELATIVE_GAP, Basis, Fit, Ridge
from lrbench.solvers.squared_hinge import minimise_dragged

SOLVERS = ("exact", "paper")


class RidgeFamily(PerClassClassifier):
    """Base class. A subclass says which ridge problem it builds on, and how it solves it."""

    alpha: float

    def _lift(self, X: np.ndarray) -> Lift:
        raise NotImplementedError

    def _ridge(self, training: Training) -> Ridge:
        X = training.X
        return training.keep(None, lambda: Ridge(X, training.labels, self._lift(X)))

    def _solve(self, ridge: Ridge, models: Sequence[Self]) -> list[Fit]:
        return ridge.solve(values_of(models, "alpha"))

    def _store(self, ridge: Ridge, fit: Fit) -> None:
        self._keep(ridge.basis, fit)

    def _keep(self, basis: Basis, fit: Fit) -> None:
        self._basis, self._weights = self._to_keep(basis, fit.weights)
        self._offsets, self.converged_, self.n_iter_ = fit.intercepts, fit.converged, fit.n_iter
        self.__dict__.pop("objective_trace_", None)
        if fit.trace is not None:
            self.objective_trace_ = fit.trace

    def _to_keep(self, basis: Basis, weights: np.ndarray) -> tuple[Basis, np.ndarray]:
        return basis.detached(), weights

    def _fit(self, training: Training) -> None:
        ridge = self._ridge(training)
        self._store(ridge, *self._solve(ridge, [self]))

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self._basis.evaluate(X, self._weights, self._offsets).T

    def _sweep(self, training: Training, X_eval: np.ndarray, models: Sequence[Self]) -> Sweep:
        ridge = self._ridge(training)
        for batch in batches(models, len(ridge.targets) * max(ridge.size, X_eval.shape[0])):
            fits = self._solve(ridge, batch)
            weights, intercepts = values_of(fits, "weights"), values_of(fits, "intercepts")
            for fit, scores in zip(
                fits, ridge.basis.evaluate(X_eval, weights, intercepts), strict=True
            ):
                yield scores.T, fit.converged

    def _unconverged_advice(self) -> str:
        if hasattr(self, "objective_trace_"):
            return 'The iteration stops after 20 steps; solver="exact" reaches the optimum.'
        return super()._unconverged_advice()


class HardOrSoftRegression(RidgeFamily):
    """Base class: the targets are the one-hot labels, or with `soft`, free to move outwards."""

    def __init__(self, alpha: float = 1.0, soft: bool = False, solver: str = "exact") -> None:
        self.alpha = alpha
        self.soft = soft
        self.solver = solver

    def _check_parameters(self) -> None:
        check_number("alpha", self.alpha)
        check_choice("solver", self.solver, SOLVERS)
        if not isinstance(self.soft, bool | np.bool_):
            raise InputError(f"soft is {self.soft!r}; it must be true or false.")

    def _solve(self, ridge: Ridge, models: Sequence[Self]) -> list[Fit]:
        alphas = values_of(models, "alpha")
        if self.soft and self.solver == "paper":
            return alternate(ridge, alphas, np.zeros_like(alphas))
        fits = self._minimise(ridge, alphas)
        if ridge.is_well_scaled(alphas.min()) and all(fit.converged for fit in fits):
            return fits
        for position, alpha in enumerate(alphas.tolist()):
            if alpha > 0 and not ridge.is_well_scaled(alpha):  # rounding may have spoilt the fit
                fits[position] = self._certify(ridge, alpha, fits[position])[1]
        spoilt = [i for i, fit in enumerate(fits) if alphas[i] > 0 and not fit.converged]
        if spoilt and not ridge.in_samples:
            for i, fit in zip(spoilt, self._minimise(ridge.rotated, alphas[spoilt]), strict=True):
                second = ridge.from_rotated(fit, self.soft)
                fits[i] = self._better(ridge, alphas[i], fits[i]._replace(dual=second.dual), second)
        return fits

    def _certify(self, ridge: Ridge, alpha: float, fit: Fit) -> tuple[float, Fit]:
        objective, gap = ridge.certificate(alpha, fit, self.soft)
        return objective, fit._replace(converged=gap <= RELATIVE_GAP * objective)

    def _better(self, ridge: Ridge, alpha: float, *fits: Fit) -> Fit:
        def at_worst(certified: tuple[float, Fit]) -> tuple[bool, float]:
            objective, fit = certified
            # Huge weights that cancel can seem better by their rounding alone.
            return not fit.converged, np.sqrt(objective) + ridge.rounding(fit)

        return min((self._certify(ridge, alpha, fit) for fit in fits), key=at_worst)[1]

    def _minimise(self, ridge: Ridge, alphas: np.ndarray) -> list[Fit]:
        return minimise_dragged(ridge, alphas) if self.soft else ridge.solve(alphas)

    def _store(self, ridge: Ridge, fit: Fit) -> None:
        super()._store(ridge, fit)
        self.objective_, self.dual_gap_ = ridge.certificate(self.alpha, fit, self.soft)


def values_of(items: Sequence[object], name: str) -> np.ndarray:
    return np.array([getattr(item, name) for item in items], dtype=np.float64)
