"""What every penalised logistic regression shares: classes, prediction and paths."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from itertools import islice
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, log_softmax, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, compute_class_weight
from sklearn.utils.validation import check_is_fitted

from lrbench.errors import InputError
from lrbench.models.path import Path, PathPoint, Setting
from lrbench.models.validation import CheckedClassifier, check_choice
from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.newton import Solution

# For each setting, in any order: its position, and a solution per one-vs-rest problem.
Fitter = Callable[[Sequence[Setting]], Iterator[tuple[int, Sequence[Solution]]]]

# Solutions that share one pass over the evaluation rows.
_SCORED_AT_ONCE = 16
_SIGNS = np.array([-1.0, 1.0])


class PenalizedLogisticRegression(CheckedClassifier):
    """Base class. A subclass takes the parameters annotated here and implements `_fitter`."""

    solver: str
    fit_intercept: bool
    penalize_intercept: bool
    penalty_factor: Any
    class_weight: Any

    # The parameters that may change between the settings that one fitter is given.
    _path_parameters: ClassVar[tuple[str, ...]]

    def _fitter(self, X: Any, losses: Sequence[LogisticLoss]) -> Fitter:
        """Check the parameters and prepare to fit. Each setting holds all the `_path_parameters`.

        X is finite, float32 or float64, and a C-ordered array or a canonical `csr_array`, but for
        what `_takes_raw_rows` allows.
        """
        raise NotImplementedError

    def _takes_raw_rows(self) -> bool:
        """Whether `_fitter` also takes Fortran order or a `csr_matrix`, and refuses NaN and inf."""
        return False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X of shape (n, d), dense or sparse; more than two classes one against the rest."""
        # A solver skips sparse rows of weight 0, and would miss a NaN in them.
        raw = self._takes_raw_rows() and (sample_weight is None or not sparse.issparse(X))
        X, y = self._check_training_rows(X, y, raw)
        self.classes_, losses = self._losses(y, sample_weight)
        ((_, solutions),) = self._fitter(X, losses)([self._own_setting()])
        self._store(solutions)
        if not self.converged_:
            self._warn(next(solution for solution in solutions if not solution.converged))
        return self

    def path(self, X: Any, y: np.ndarray, X_eval: Any) -> Path:
        """A function that fits many settings on (X, y) and scores X_eval; see `models.path`."""
        base = copy(self)
        X, y = base._check_training_rows(X, y)
        X_eval = base._check_rows(X_eval).astype(np.float64, copy=False)
        own, n_eval = base._own_setting(), X_eval.shape[0]
        latest: list[tuple[Setting, Fitter]] = []

        def fitter_for(others: Setting) -> Fitter:
            if not latest or not _same(latest[0][0], others):
                model = copy(base).set_params(**others)
                latest[:] = [(others, model._fitter(X, model._losses(y, None)[1]))]
            return latest[0][1]

        def fit_settings(settings: Sequence[Setting]) -> Iterator[PathPoint]:
            for others, positions in _group_by_other_parameters(settings, own):
                complete = [{**own, **settings[position]} for position in positions]
                fits = fitter_for(others)(complete)
                while batch := list(islice(fits, _SCORED_AT_ONCE)):
                    w = np.array([solution.w for _, solutions in batch for solution in solutions])
                    decisions = (w[:, :-1] @ X_eval.T + w[:, -1:]).reshape(len(batch), -1, n_eval)
                    for (index, solutions), decision in zip(batch, decisions, strict=True):
                        converged = all(solution.converged for solution in solutions)
                        decision = decision[0] if len(solutions) == 1 else decision.T
                        yield PathPoint(positions[index], decision, converged)

        return fit_settings

    def decision_function(self, X: Any) -> np.ndarray:
        """Log odds: shape (n,) for two classes, else (n, classes)."""
        check_is_fitted(self)
        decision = self._check_rows(X) @ self.coef_.T + self.intercept_
        return decision[:, 0] if len(self.coef_) == 1 else decision

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.proba_from_decision(self.decision_function(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        decision = self.decision_function(X)
        if decision.ndim == 1:
            return log_expit(np.column_stack([-decision, decision]))
        return log_softmax(log_expit(decision), axis=1)

    @staticmethod
    def proba_from_decision(decision: np.ndarray) -> np.ndarray:
        """Class probabilities; those of one-vs-rest models are scaled to sum to one."""
        if decision.ndim == 1:
            return expit(np.column_stack([-decision, decision]))
        return softmax(log_expit(decision), axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_options(self) -> None:
        for name in "fit_intercept", "penalize_intercept":
            value = getattr(self, name)
            if value not in (True, False):
                raise InputError(f"{name} is {value!r}; it must be true or false.")
        if isinstance(self.class_weight, str):
            check_choice("class_weight", self.class_weight, ("balanced",))

    def _own_setting(self) -> Setting:
        return {name: getattr(self, name) for name in self._path_parameters}

    def _store(self, solutions: Sequence[Solution]) -> None:
        w = np.array([solution.w for solution in solutions])
        self.coef_, self.intercept_ = w[:, :-1].copy(), w[:, -1].copy()
        self.objective_ = float(sum(solution.objective for solution in solutions))
        self.dual_gap_ = float(sum(solution.gap for solution in solutions))
        self.n_iter_ = max(1, *(solution.n_iter for solution in solutions))
        self.converged_ = all(solution.converged for solution in solutions)

    def _warn(self, solution: Solution) -> None:
        if solution.separable:
            message = (
                "The classes are separable along unpenalised weights, so no optimum exists; "
                "these weights separate them. Raise lambda1 to get a unique answer."
            )
        elif self.solver == "paper":
            message = (
                f"The paper's iteration did not settle in {solution.n_iter} steps. "
                'solver="exact" reaches the optimum.'
            )
        else:
            message = (
                f"Stopped after {solution.n_iter} steps with a relative gap of "
                f"{solution.gap / solution.objective:.1e}, above the tolerance. "
                "Raise max_iter or tol, or standardise X."
            )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _losses(self, y: np.ndarray, sample_weight: Any) -> tuple[np.ndarray, list[LogisticLoss]]:
        """The classes, and the loss of each one-vs-rest problem."""
        self._check_options()
        classes = _classes(y)
        if len(classes) < 2:
            raise InputError(f"y has only one class, {classes[0]}; a classifier needs two or more.")
        weight = _check_weights("sample_weight", sample_weight, len(y), "row")
        if sample_weight is not None or self.class_weight is not None:
            codes = np.searchsorted(classes, y)
            totals = np.bincount(codes, weight)
            if self.class_weight == "balanced":
                factors = totals.mean() / np.where(totals > 0, totals, np.inf)
            else:
                factors = compute_class_weight(self.class_weight, classes=classes, y=y)
                factors = _check_weights("class_weight", factors, len(classes), "class")
            if not (totals * factors > 0).all():
                raise InputError(
                    f"The weights of class {classes[np.argmin(totals * factors)]} are all zero. "
                    "Give every class a positive weight, or drop its rows."
                )
            weight = weight * factors[codes]
        positives = classes[1:] if len(classes) == 2 else classes
        return classes, [LogisticLoss(_SIGNS.take(y == label), weight) for label in positives]

    def _penalty_factors(self, n_features: int) -> np.ndarray:
        """The multiplier of lambda1 for each feature, then for the intercept."""
        factors = np.empty(n_features + 1)
        factors[:-1] = _check_weights("penalty_factor", self.penalty_factor, n_features, "feature")
        factors[-1] = bool(self.penalize_intercept and self.fit_intercept)
        return factors


def _classes(y: np.ndarray) -> np.ndarray:
    if y.dtype.kind in "iub" and y[y.argmin()] == 0 and y[y.argmax()] == 1:
        return np.array([0, 1], dtype=y.dtype)
    return np.unique(y)


def _check_weights(name: str, values: Any, size: int, each: str) -> np.ndarray:
    if values is None:
        return np.ones(size)
    if isinstance(values, Real):
        values = np.full(size, values)
    values = check_array(values, ensure_2d=False, dtype=np.float64, copy=True, input_name=name)
    if values.shape != (size,):
        raise InputError(f"{name} has shape {values.shape}; give one value per {each}, ({size},).")
    if values.min() < 0:
        raise InputError(f"{name} holds {values.min()}; every value must be at least 0.")
    return values


def _same(first: Setting, second: Setting) -> bool:
    return first.keys() == second.keys() and all(
        _identity(value) == _identity(second[name]) for name, value in first.items()
    )


def _identity(value: Any) -> Any:
    """Equal for values that are surely the same parameter; arrays count by address."""
    return value if isinstance(value, (str, Real)) else ("object", id(value))


def _group_by_other_parameters(
    settings: Sequence[Setting], path_parameters: Setting
) -> list[tuple[Setting, list[int]]]:
    groups: dict[frozenset[Any], tuple[Setting, list[int]]] = {}
    for position, setting in enumerate(settings):
        others = {name: value for name, value in setting.items() if name not in path_parameters}
        key = frozenset((name, _identity(value)) for name, value in others.items())
        groups.setdefault(key, (others, []))[1].append(position)
    return list(groups.values())
