"""The regularised least squares double-well-potential twin SVM (reg-LSDWPTSVM, reconstructed)."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from lrbench import limits
from lrbench.models.per_class import PerClassClassifier, Sweep, Training, batches
from lrbench.models.validation import check_choice, check_number
from lrbench.solvers.double_well import (
    DoubleWellSystem,
    interpolate,
    surface_distances,
    to_unit_cube,
)

# From C and alpha: each surface's weights on the samples, and its affine part.
_Solve = Callable[[float, float], tuple[np.ndarray, np.ndarray]]


class DoubleWellTwinClassifier(PerClassClassifier):
    """One surface of degree four per class, near 0 on its own rows and near −1 on the others.

    F_k minimises Σ_{i in k} F_k(x_i)² + C·Σ_{i not in k} (1 + F_k(x_i))² + alpha·‖v_k‖², where v_k
    holds all but its linear and constant coefficients and the features are scaled to [0, 1].
    The nearest surface wins: by |F_k|/‖∇F_k‖ if `rule` is "distance", by |F_k| if it is "value".
    """

    _swept = ("alpha", "C")

    def __init__(self, alpha: float = 1.0, C: float = 1.0, rule: str = "distance") -> None:
        self.alpha = alpha
        self.C = C
        self.rule = rule

    def _check_parameters(self) -> None:
        check_number("alpha", self.alpha, positive=True)
        check_number("C", self.C, positive=True)
        check_choice("rule", self.rule, ("distance", "value"))

    def _sweep_order(self) -> tuple[float, ...]:
        return (self.alpha / self.C,)

    def _fit(self, training: Training) -> None:
        self._low, self._scale, self._samples, solve = _prepare(training, many_settings=False)
        self._weights, self._affine = solve(self.C, self.alpha)
        self.converged_ = True

    def _scores(self, X: np.ndarray) -> np.ndarray:
        X, first_order = (X - self._low) * self._scale, self.rule == "distance"
        return -surface_distances(X, self._samples, self._weights, self._affine, first_order)

    def _sweep(self, training: Training, X_eval: np.ndarray, models: Sequence[Self]) -> Sweep:
        prepared = training.keep(None, lambda: _prepare(training, many_settings=True))
        self._low, self._scale, self._samples, solve = prepared
        longest = max(*training.X.shape, len(X_eval))
        for batch in batches(models, len(self.classes_) * longest):
            # Scored as one model with every setting's surfaces, so that they share the kernel.
            solved = [solve(model.C, model.alpha) for model in batch]
            self._weights, self._affine = map(np.vstack, zip(*solved, strict=True))
            for scores in np.hsplit(self._scores(X_eval), len(batch)):
                yield scores, True


def _prepare(
    training: Training, many_settings: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, _Solve]:
    """The shift and the factor that take each feature to [0, 1], the samples, and the solver."""
    limits.DENSE_SIDE.check(len(training.X), "The kernel matrix has a row per sample: use fewer.")
    order = np.argsort(training.labels, kind="stable")
    labels, samples = training.labels[order], np.empty(training.X.shape)
    low, scale = to_unit_cube(training.X, order, samples)
    if (affine := interpolate(samples, labels)) is not None:
        return low, scale, samples[:1].copy(), lambda *_: (np.zeros((len(affine), 1)), affine)
    return low, scale, samples, DoubleWellSystem(samples, labels, many_settings).solve
