"""One-against-rest support vector machines: linear, Gaussian and quadratic surface."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from lrbench import limits
from lrbench.models.per_class import PerClassClassifier, Sweep, Training
from lrbench.models.validation import check_choice, check_number
from lrbench.solvers.lifts import GaussianLift, GradientNormLift, Lift, LinearLift, QuadraticLift
from lrbench.solvers.ridge import Basis, check_finite
from lrbench.solvers.svm import DualPath
from lrbench.solvers.svm_primal import PrimalPath

# With this many rows, and this many for each feature, a kernel matrix is the slower way: linear
# classes are then seldom separable. QSSVM's strong penalty keeps its dual easy for longer.
_TALL = {"linear": (200, 2), "quadratic_surface": (4000, 16), "rbf": (np.inf, 1)}

_Path = DualPath | PrimalPath


class SupportVectorClassifier(PerClassClassifier):
    """Minimises penalty(f) + C·Σ_i max(0, 1 − y_i·f(x_i)), each class against the rest.

    The classes share a kernel matrix or, where the rows far outnumber them, the features. `path`
    starts each C from the one before.

    Parameters
    ----------
    C : float, default 1.0
    kernel : "linear", "rbf" or "quadratic_surface", default "linear"
        The first two have the penalty ½‖f‖². The last is QSSVM: f is a quadratic function, and the
        penalty is Σ_i ‖∇f(x_i)‖².
    gamma : float, default 1.0
        The "rbf" kernel is exp(−gamma·‖x − x′‖²).
    tol : float, default 1e-3
        The largest violation of the optimality conditions, as in scikit-learn's `SVC`. Where a
        small C leaves the scores spanning less than 1, it shrinks with them.

    Attributes
    ----------
    coef_, intercept_ : arrays with one row for two classes, else one per class
        For the linear kernel only.
    """

    _swept = ("C",)

    def __init__(
        self, C: float = 1.0, kernel: str = "linear", gamma: float = 1.0, tol: float = 1e-3
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.tol = tol

    def _check_parameters(self) -> None:
        for name in ("C", "gamma", "tol"):
            check_number(name, getattr(self, name), positive=True)
        check_choice("kernel", self.kernel, ("linear", "rbf", "quadratic_surface"))

    def _sweep_order(self) -> tuple[float, ...]:
        return (self.C,)

    def _fit(self, training: Training) -> None:
        basis, paths = self._pose(training)
        weights, self._offsets, self.n_iter_, self.converged_ = self._solve(paths)
        if self.kernel == "rbf":
            support = weights.any(axis=0)
            self._basis, self._weights = Basis(basis.lift, training.X[support]), weights[:, support]
        else:
            self._basis, self._weights = basis.on_features(weights)
        for name in ("coef_", "intercept_"):
            self.__dict__.pop(name, None)
        if isinstance(lift := basis.lift, LinearLift):
            self.coef_, self.intercept_ = self._weights, self._offsets - self._weights @ lift.origin

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return _class_scores(self._basis.evaluate(X, self._weights, self._offsets))

    def _sweep(self, training: Training, X_eval: np.ndarray, models: Sequence[Self]) -> Sweep:
        def build() -> tuple[list[_Path], np.ndarray]:
            basis, paths = self._pose(training)
            terms = len(training.X) if basis.samples is not None else self._width(training.X)
            limits.DENSE_VALUES.check(len(X_eval) * terms, "Tune on fewer rows.")
            return paths, basis(X_eval)

        paths, eval_terms = training.keep((self.kernel, self.gamma), build)
        for model in models:
            weights, intercepts, _, converged = model._solve(paths)
            yield _class_scores(weights @ eval_terms.T + intercepts[:, None]), converged

    def _pose(self, training: Training) -> tuple[Basis, list[_Path]]:
        """What the weights multiply, and each class's problem."""
        X, n_classes = training.X, len(self.classes_)
        positives = training.labels == np.arange(n_classes == 2, n_classes)[:, None]
        width = self._width(X)
        if self.kernel == "quadratic_surface":
            limits.DENSE_VALUES.check(len(X) * width, "Use fewer rows or features.")
        many_rows, rows_per_feature = _TALL[self.kernel]
        if len(X) >= max(many_rows, rows_per_feature * width):
            limits.DENSE_SIDE.check(width, "Use fewer features.")
            basis = Basis(self._lift(X))
            features = basis(X)
            check_finite(np.atleast_2d(np.vdot(features, features)))
            return basis, [PrimalPath(features, rows) for rows in positives]
        limits.DENSE_SIDE.check(len(X), "The kernel matrix has a row per sample: use fewer.")
        basis = Basis(self._lift(X), X)
        matrix = check_finite(basis(X))
        scratch = np.empty(matrix.size)
        return basis, [DualPath(matrix, rows, scratch) for rows in positives]

    def _solve(self, paths: list[_Path]) -> tuple[np.ndarray, np.ndarray, int, bool]:
        solved = (path.solve(float(self.C), float(self.tol)) for path in paths)
        weights, intercepts, steps, converged = zip(*solved, strict=True)
        return np.array(weights), np.array(intercepts), max(steps), all(converged)

    def _width(self, X: np.ndarray) -> float:
        """The most features that the kernel stands for on these rows."""
        if self.kernel == "quadratic_surface":
            return QuadraticLift().width(min(X.shape))
        return X.shape[1] if self.kernel == "linear" else np.inf

    def _lift(self, X: np.ndarray) -> Lift:
        if self.kernel == "linear":
            return LinearLift(X.mean(axis=0, dtype=np.float64))
        return GaussianLift(self.gamma) if self.kernel == "rbf" else GradientNormLift(X)


def _class_scores(values: np.ndarray) -> np.ndarray:
    """A single machine scores the second class, against zero for the first."""
    return values.T if len(values) > 1 else np.column_stack([np.zeros_like(values[0]), values[0]])
