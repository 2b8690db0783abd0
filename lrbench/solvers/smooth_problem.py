"""loss + Σ l1·|w| + (λ₂/2)·wᵀQw on a working set, as a problem for the Newton loop."""

import numpy as np

from lrbench.solvers.gram_step import GramStep
from lrbench.solvers.loss import LogisticLoss, balance, intercept_step
from lrbench.solvers.matrix_free_step import MatrixFreeStep
from lrbench.solvers.newton import Point
from lrbench.solvers.smooth_gap import MARGIN, duality_gap, forecast_dual
from lrbench.solvers.smooth_penalty import SmoothPenalty, penalty_value, rescale
from lrbench.solvers.working_set import WorkingSet, check_finite

_UNKNOWN = np.empty(0)
# With a relative gap above this, the optimum is more than one step away.
_FAR = 0.05
_LARGEST_GRAM = 4000
# Steps have stalled when one gains this share of what the one before it did.
_STALLED = 0.4


class RestrictedProblem:
    """Weights are those of the working set's members. A free intercept is the first of them."""

    loss: LogisticLoss
    has_optimum: bool

    _last_objective: float
    _last_gain: float

    def __init__(self, active: WorkingSet, free_intercept: bool) -> None:
        self._active, self._free_intercept = active, free_intercept
        self._gram_step = GramStep(active)
        self._matrix_free_step = MatrixFreeStep(active, free_intercept)
        # Steps to take whatever the gap.
        self.steps_owed = 0
        self._n_posed = 0
        # The dual point at the decisions `_dual_at`, and its products with the members and with X.
        self._dual_at = self._dual = self._known = self._known_in_full = _UNKNOWN
        self._dual_is_forecast = False
        # The last step's decisions, and what it takes to forecast the slope there.
        self._proposed: tuple[np.ndarray, tuple] = _UNKNOWN, ()

    def pose(self, loss: LogisticLoss, penalty: SmoothPenalty, tol: float) -> None:
        self.loss, self._tol = loss, tol
        self._n_posed += 1
        self._all_l1, self._lambda2, self._Q = penalty
        self._is_ridge = self._lambda2 > 0 and self._Q.is_diagonal
        self._is_plain_ridge = self._is_ridge and not np.count_nonzero(penalty.l1)
        bounds = (penalty.l1 + self._Q.diagonal if self._is_ridge else penalty.l1)[:-1]
        self.has_optimum = int(np.count_nonzero(bounds)) == len(bounds)
        self._gram_step.restart()
        self._restrict()

    def add(self, features: np.ndarray) -> None:
        # With no l1 to thin them out, steps on many weights go by X's own rows.
        defer = self._is_plain_ridge and not self._gram_is_cheap(len(features))
        self._active.add(features, defer)
        self._restrict()

    def keep(self, slots: np.ndarray) -> None:
        self._active.keep(slots)
        self._gram_step.keep(slots)
        self._known = _UNKNOWN
        self._restrict()

    def penalty(self, w: np.ndarray) -> float:
        self._Qw, self._Qw_at = self._Q.times(self._active.members, w, self._lambda2), w
        return penalty_value(w, self.l1, self._Qw)

    def gap(self, point: Point, goal: float) -> float:
        if self.steps_owed:
            self._relative_gap = 1.0
            return np.inf
        g = self.gradient(point)
        gap = duality_gap(
            *self.loss,
            point.z,
            point.slope,
            point.curvature,
            point.loss,
            point.objective,
            self._dual,
            point.w,
            g,
            self._Qw,
            self.l1,
            self._active.squared_norms,
            self._ridge,
            # Further digits take one more exact step, but as many passes as all before them.
            self._is_ridge * (MARGIN if self._uses_gram() else 1.0),
            int(self._free_intercept),
            goal,
        )
        self._relative_gap = gap / point.objective
        return gap

    def propose(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        self.steps_owed = max(self.steps_owed - 1, 0)
        self._proposed = _UNKNOWN, ()
        if self._dual_is_forecast:
            self._dual_at = _UNKNOWN
        g = self.gradient(point)
        w, shift = point.w.copy(), 0.0
        if self._free_intercept:
            # The gradient is that of the model after this step, which balances the slope.
            shift = intercept_step(point.slope, point.curvature)
            w[0] -= shift
        gain = self._last_objective - point.objective
        stalled = gain > _STALLED * self._last_gain
        far = self._relative_gap > _FAR and gain > _FAR**2 * point.objective
        self._last_objective, self._last_gain = point.objective, np.inf if stalled else gain
        penalty = self.l1, self._Q, self._lambda2
        if self._uses_gram():
            accuracy = 0.03 if far else min(max(0.1 * self._tol / self._relative_gap, 1e-6), 0.03)
            curvature = self._gram_step.improve(point, w, g, *penalty, accuracy, stalled)
            z = self._active.decisions(w)
            self._proposed = z, (self._dual, curvature, point.z, shift)
        else:
            # A ridge's gap is of second order in the residual, and a last step needs no more.
            enough = (0.3 * self._tol / self._relative_gap) ** (0.5 if self._is_ridge else 1)
            accuracy = 0.3 if far else min(max(enough, 0.1), 0.3)
            self._matrix_free_step.improve(
                point.curvature, self._dual, w, g, *penalty, accuracy, self._gram_cost()
            )
            z = self._active.decisions(w)
        if far:
            self.rescale(w, z, point.objective)
        return w, z

    def rescale(self, w: np.ndarray, z: np.ndarray, ceiling: float = np.inf) -> None:
        Qw = self._Q.times(self._active.members, w, self._lambda2)
        rescale(*self.loss, self.l1, Qw, ceiling, w, z)

    def gradient(self, point: Point) -> np.ndarray:
        """Of the loss, at its dual point, and of the quadratic penalty."""
        self._visit(point)
        known = len(self._known)
        if known < len(point.w) and not self._active.has_copies:
            self._known = self._active.to_members(self._loss_gradient())
        elif not known:
            self._known = self._active.products(self._dual)
        elif known < len(point.w):
            self._known = np.concatenate((self._known, self._active.products(self._dual, known)))
        if self._Qw_at is not point.w:
            self.penalty(point.w)
        return self._known + self._Qw

    def full_gradient(self, point: Point) -> np.ndarray:
        """The same for every feature, member or not."""
        self._visit(point)
        gradient = self._loss_gradient().copy()
        self._Q.add_product(self._active.members, point.w, self._lambda2, gradient)
        return gradient

    def _loss_gradient(self) -> np.ndarray:
        if not len(self._known_in_full):
            self._known_in_full = self._active.full_gradient(self._dual)
            check_finite(self._known_in_full)
        return self._known_in_full

    def _visit(self, point: Point) -> None:
        if self._dual_at is point.z:
            return
        self._dual_at, self._known, self._known_in_full = point.z, _UNKNOWN, _UNKNOWN
        dual = point.slope
        if self._proposed[0] is point.z:
            goal = self._tol * point.objective
            dual = forecast_dual(*self._proposed[1], point.z, dual, point.curvature, goal)
        self._dual_is_forecast = dual is not point.slope
        self._dual = balance(dual, point.curvature) if self._free_intercept else dual

    def _restrict(self) -> None:
        # NumPy would convert unsigned indices first.
        members = self._active.members.view(np.int64)
        self.l1, self._ridge = self._all_l1[members], self._lambda2 * self._Q.diagonal[members]
        # The objective before the last step on these members, and what the step before that gained.
        self._last_objective = self._last_gain = np.inf

    def _uses_gram(self) -> bool:
        """Whether forming and factoring the Hessian costs less than doing without it."""
        if self._gram_is_cheap(len(self.l1)) or (self._Q.is_dense and self._lambda2 > 0):
            return True
        # Well-conditioned problems need few passes. The others show themselves by taking many.
        return self._matrix_free_step.passes >= self._gram_cost()

    def _gram_is_cheap(self, size: int) -> bool:
        n = self._active.n_rows
        if self._active.is_sparse:
            return size <= 400
        if self._is_plain_ridge:
            return size <= 48 or size**2 * (n + size) < 4e7
        # A larger one pays on a path, where the next problem reuses it.
        return size <= 400 or (self._n_posed > 1 and size <= min(2 * n, 1000))

    def _gram_cost(self) -> float:
        """In passes over the members' columns. Those for a dense ridge read less."""
        active, size = self._active, len(self.l1)
        if size > _LARGEST_GRAM or not active.size:
            return np.inf
        products = size**2 * (active.n_rows + size / 2) / active.size
        if self._is_plain_ridge and not active.is_sparse:
            return min(products / 3, 450)
        return products / 25
