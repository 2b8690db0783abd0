"""What the classifiers with one score per class share: fitting, scores and paths."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from functools import cache
from itertools import groupby
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from lrbench.errors import InputError, suggest
from lrbench.models.path import Path, PathPoint, Setting
from lrbench.models.validation import CheckedClassifier

T = TypeVar("T")
# Each setting's scores (rows, classes) and whether its fit converged.
Sweep = Iterable[tuple[np.ndarray, bool]]
_parameter_names: Callable[[Any], list[str]] = cache(lambda kind: kind._get_param_names())


class Training:
    """Training rows with labels 0..K − 1, and the last thing built from them."""

    def __init__(self, X: np.ndarray, labels: np.ndarray) -> None:
        self.X, self.labels = X, labels
        self._kept: dict[Hashable, Any] = {}

    def keep(self, key: Hashable, build: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept.clear()  # one kernel matrix in memory at a time
            self._kept[key] = build()
        return self._kept[key]


class PerClassClassifier(CheckedClassifier):
    """Base class: predicts the class with the largest score."""

    converged_: bool
    # The parameters that may differ within one call of `_sweep`.
    _swept: ClassVar[tuple[str, ...]] = ("alpha",)

    def _check_parameters(self) -> None:
        raise NotImplementedError

    def _fit(self, training: Training) -> None:
        """Set the fitted attributes, `converged_` among them."""
        raise NotImplementedError

    def _scores(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _sweep(self, training: Training, X_eval: np.ndarray, models: Sequence[Self]) -> Sweep:
        """Fit and score each of `models` in turn; they differ from this one only in `_swept`."""
        raise NotImplementedError

    def _sweep_order(self) -> tuple[float, ...]:
        """A sort key under which each setting reuses the most of the one before."""
        return tuple(-getattr(self, name) for name in self._swept)

    def _unconverged_advice(self) -> str:
        return "Scale the features, or strengthen the penalty."

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to X of shape (n, d) and labels y of any type."""
        self._check_parameters()
        self._fit(self._training(X, y))
        if not self.converged_:
            message = f"{type(self).__name__} did not converge. {self._unconverged_advice()}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Scores of shape (n, classes); for two classes, the second's less the first's, (n,)."""
        check_is_fitted(self)
        return _decision(self._scores(self._check_rows(X)))

    def path(self, X: Any, y: np.ndarray, X_eval: Any) -> Path:
        """A function that fits many settings on (X, y) and scores X_eval; see `models.path`."""
        base = copy(self)
        training = base._training(X, y)
        X_eval = base._check_rows(X_eval)
        names = _parameter_names(type(self))
        shared = [name for name in names if name not in self._swept]

        def variant(setting: Setting) -> PerClassClassifier:
            for name in setting.keys() - names:
                raise InputError(f"{name} is not a parameter of this model. {suggest(name, names)}")
            model = object.__new__(type(self))
            model.__dict__.update(vars(base), **setting)
            model._check_parameters()
            return model

        def fit_settings(settings: Sequence[Setting]) -> Iterator[PathPoint]:
            models = [variant(setting) for setting in settings]
            ordered = sorted(
                ([getattr(model, name) for name in shared], model._sweep_order(), position)
                for position, model in enumerate(models)
            )
            for _, group in groupby(ordered, key=lambda item: item[0]):
                positions = [position for *_, position in group]
                together = [models[position] for position in positions]
                results = together[0]._sweep(training, X_eval, together)
                for position, (scores, converged) in zip(positions, results, strict=True):
                    yield PathPoint(position, _decision(scores), converged)

        return fit_settings

    def _training(self, X: Any, y: Any) -> Training:
        X, y = self._check_training_rows(X, y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"y has only one class, {y[0]}; a classifier needs two or more.")
        return Training(X, labels)


def batches(items: Sequence[T], values_each: int) -> Iterator[Sequence[T]]:
    """Runs of settings: long enough to make matrix products efficient, small in memory."""
    size = max((1 << 22) // values_each, 1)
    return (items[start : start + size] for start in range(0, len(items), size))


def _decision(scores: np.ndarray) -> np.ndarray:
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
