"""One fit on a dense X with far more rows than features, in a few passes and with no copy of X.

A sample of the rows gives the start and the Hessian. Gradients and the certificate use every row.
"""

from typing import Any

import numpy as np

from lrbench.solvers.dense_working_set import DenseWorkingSet
from lrbench.solvers.gram_step import GramStep
from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.newton import Point, Solution, locate, minimize
from lrbench.solvers.passes import read_only, there_and_back
from lrbench.solvers.smooth import SmoothSolver
from lrbench.solvers.smooth_gap import MARGIN, duality_gap
from lrbench.solvers.smooth_penalty import SmoothPenalty

# Below this many values, passes over X are too cheap to be worth saving.
_FEWEST_VALUES = 2_000_000
# The sample holds one row in 6 to 16, and this many for each feature.
_STRIDES = 6, 16
_ROWS_PER_FEATURE = 100
_MOST_STEPS = 10


def is_tall(X: Any) -> bool:
    if not isinstance(X, np.ndarray) or X.size < _FEWEST_VALUES:
        return False
    return X.flags.c_contiguous and _stride(X) >= _STRIDES[0]


def solve_tall(
    X: np.ndarray,
    intercept: tuple[bool, bool],
    loss: LogisticLoss,
    penalty: SmoothPenalty,
    tol: float,
    max_iter: int,
) -> Solution | None:
    """The optimum, or None where a sample does not stand for the rows.

    `intercept` says whether there is one, and whether it is penalised.
    """
    stride = _stride(X)
    # One row from each stretch, at random, since rows may come in any periodic order.
    rows = np.arange(0, len(X) - stride + 1, stride)
    rows += np.random.default_rng(0).integers(stride, size=len(rows))
    sample = X.take(rows, axis=0)
    sample_loss = LogisticLoss(loss.sign[rows], stride * loss.weight[rows])
    votes = sample_loss.sign * sample_loss.weight
    if min((votes > 0).sum(), (votes < 0).sum()) < 10 * X.shape[1]:
        return None
    problem = _TallProblem(X, sample, rows, stride, intercept, loss, penalty)
    if not problem.sample_has_every_feature():
        return None
    rough = SmoothSolver(sample, *intercept).solve(sample_loss, penalty, None, 0.1, _MOST_STEPS)
    start = problem.point_at(rough.w)
    if not np.isfinite(start.z).all():
        return None
    solution, point = minimize(problem, start, tol, min(max_iter, _MOST_STEPS))
    w = problem.weights(point.w)
    # Close to λ_max, whether any weight leaves zero is more than a tolerance can decide.
    is_nearly_empty = penalty.l1.any() and penalty.l1 @ np.abs(w) < 1e-4 * solution.objective
    return solution._replace(w=w) if solution.converged and not is_nearly_empty else None


def _stride(X: np.ndarray) -> int:
    return min(len(X) // (_ROWS_PER_FEATURE * (X.shape[1] + 1)), _STRIDES[1])


class _TallProblem:
    """Weights are in the order of the sample's working set, whose means the intercept absorbs.

    The sample holds `rows` of X.
    """

    has_optimum = False

    def __init__(
        self,
        X: np.ndarray,
        sample: np.ndarray,
        rows: np.ndarray,
        stride: int,
        intercept: tuple[bool, bool],
        loss: LogisticLoss,
        penalty: SmoothPenalty,
    ) -> None:
        self._X, self._rows, self._stride, self.loss = read_only(X), rows, stride, loss
        self._all_rows = np.arange(len(X), dtype=np.uint64)
        self._free_intercept = intercept[0] and not intercept[1]
        self._sample = DenseWorkingSet(sample, centre=self._free_intercept)
        self._sample.add_all(intercept[0])
        self._members = self._sample.members
        self._l1, self._lambda2, self._Q = penalty.l1[self._members], penalty.lambda2, penalty.Q
        self._step = GramStep(self._sample)

    def sample_has_every_feature(self) -> bool:
        return bool(self._sample.squared_norms.all())

    def point_at(self, weights: np.ndarray) -> Point:
        w = weights[self._members]
        w[0] += self._sample.means @ w
        return locate(self, w, self._visit(w))

    def weights(self, w: np.ndarray) -> np.ndarray:
        return self._sample.to_features(w)

    def penalty(self, w: np.ndarray) -> float:
        return float(self._l1 @ np.abs(w) + w @ self._Q.times(self._members, w, self._lambda2) / 2)

    def gap(self, point: Point, goal: float) -> float:
        """Take the next step's model to its optimum, where its slope is a feasible dual point."""
        if self._visited is not point.w:
            self._visit(point.w)
        rows, C, Q, lambda2 = self._rows, self._sample.columns, self._Q, self._lambda2
        Qw = Q.times(self._members, point.w, lambda2)
        g = self._gradient + Qw
        slope, curvature = self._stride * point.slope[rows], self._stride * point.curvature[rows]
        in_sample = point._replace(slope=slope, curvature=curvature)
        self._next = point.w.copy()
        used = self._step.improve(
            in_sample, self._next, g.copy(), self._l1, Q, lambda2, 1e-9, stalled=False
        )
        change = used * ((self._next - point.w) @ C)
        if self._free_intercept:
            change -= (self._gradient[0] + change.sum()) / used.sum() * used
        estimate = change @ (change / (point.curvature[rows] + 1e-300)) / 2
        if not estimate <= goal:
            return np.inf
        dual = point.slope.copy()
        dual[rows] += change
        return duality_gap(
            *self.loss,
            point.z,
            point.slope,
            point.curvature,
            point.loss,
            point.objective,
            dual,
            point.w,
            g + C @ change,
            Qw,
            self._l1,
            self._sample.squared_norms,
            lambda2 * Q.diagonal[self._members],
            MARGIN * (lambda2 > 0 and Q.is_diagonal),
            int(self._free_intercept),
            goal,
        )

    def propose(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        return self._next, self._visit(self._next)

    def _visit(self, w: np.ndarray) -> np.ndarray:
        """The decisions at w. The same pass leaves the loss's gradient there."""
        sign, weight = self.loss
        z, gradient = there_and_back(self._X, self._all_rows, self.weights(w), weight, sign)
        self._visited, self._gradient = w, self._sample.to_members(gradient)
        return z
