"""Predictions in a data set's classes, from a model whose training rows may lack some."""

from typing import Any

import numpy as np

from lrbench.experiment.metrics import LEAST_PROBABILITY, Predictions

# The decision value of a class that the training rows lack.
_NEVER = -1e3


class Classes:
    """`y` numbers the classes that are `present` from 0, as the estimator sees them."""

    def __init__(self, y: np.ndarray, n_classes: int) -> None:
        self.n_classes = n_classes
        self.present = np.flatnonzero(np.bincount(y))
        self.y = y if len(self.present) == n_classes else self.present.searchsorted(y)

    def predict(self, estimator: Any, X: Any, truth: np.ndarray) -> Predictions:
        proba = estimator.predict_proba(X) if hasattr(estimator, "predict_proba") else None
        decision = estimator.decision_function(X) if scores_each_class(estimator) else None
        predicted = _predicted(estimator, X, decision, proba)
        if decision is None:
            evidence = np.eye(len(self.present))[predicted] if proba is None else proba
            logs = np.log(np.maximum(evidence, LEAST_PROBABILITY))
            decision = logs[:, 1] - logs[:, 0] if len(self.present) == 2 else logs
        return self._widened(Predictions(truth, predicted, decision, proba))

    def decide(self, decision: np.ndarray, proba: Any, truth: np.ndarray) -> Predictions:
        predicted = (decision > 0).astype(np.intp) if decision.ndim == 1 else decision.argmax(1)
        return self._widened(Predictions(truth, predicted, decision, proba))

    def _widened(self, predictions: Predictions) -> Predictions:
        if len(self.present) == self.n_classes:
            return predictions
        truth, predicted, decision, proba = predictions
        if decision.ndim == 1:
            decision = np.column_stack([-decision, decision]) / 2
        if proba is not None:
            proba = self._filled(proba, 0.0)
        return Predictions(truth, self.present[predicted], self._filled(decision, _NEVER), proba)

    def _filled(self, columns: np.ndarray, filler: float) -> np.ndarray:
        wide = np.full((len(columns), self.n_classes), filler)
        wide[:, self.present] = columns
        return wide


def _predicted(estimator: Any, X: Any, decision: Any, proba: Any) -> np.ndarray:
    """What `predict` gives, without asking where it is slow and known to repeat the scores."""
    is_theirs = getattr(estimator.predict, "__module__", "").startswith("sklearn.")
    name = estimator.predict.__qualname__ if is_theirs else ""
    if name in ("KNeighborsClassifier.predict", "ForestClassifier.predict"):
        return proba.argmax(axis=1)
    if name == "BaseSVC.predict" and len(estimator.classes_) == 2:
        return (decision >= 0).astype(np.intp)
    return np.ravel(estimator.predict(X))


def scores_each_class(estimator: Any) -> bool:
    """Whether it has decision values, and they are not for pairs of classes."""
    by_pair = getattr(estimator, "decision_function_shape", None) == "ovo"
    return hasattr(estimator, "decision_function") and not (by_pair and len(estimator.classes_) > 2)
