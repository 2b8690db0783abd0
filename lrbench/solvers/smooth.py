"""The exact solver for loss + Σ l1·|w| + (λ₂/2)·wᵀQw: proximal Newton on a growing working set."""

from typing import Any

import numpy as np
from scipy import sparse

from lrbench.solvers.dense_working_set import DenseWorkingSet
from lrbench.solvers.jit import kernel
from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.member_kernels import NEAR, VIOLATING, score
from lrbench.solvers.newton import Point, Solution, locate, minimize
from lrbench.solvers.smooth_penalty import SmoothPenalty
from lrbench.solvers.smooth_problem import RestrictedProblem
from lrbench.solvers.sparse_working_set import SparseWorkingSet

_FEWEST_ADDED = 32
# After this many rounds no member leaves, so that the working set cannot cycle.
_ROUNDS_WITH_LEAVERS = 20


class SmoothSolver:
    """Solves any number of problems on one X, keeping its columns and Hessians between them."""

    def __init__(self, X: Any, fit_intercept: bool, penalize_intercept: bool) -> None:
        self._fit_intercept = fit_intercept
        # A free intercept is the first member, and absorbs the means of the others.
        self._free_intercept = fit_intercept and not penalize_intercept
        self._active = (
            SparseWorkingSet(X, self._free_intercept)
            if sparse.issparse(X)
            else DenseWorkingSet(X, self._free_intercept, narrow=True)
        )
        n, d = X.shape
        if d <= _FEWEST_ADDED:
            self._active.add_all(fit_intercept)
        elif self._free_intercept:
            self._active.add(np.array([d]))
        self._problem = RestrictedProblem(self._active, self._free_intercept)
        # The dearer a scan of X, the more features each should bring in.
        self._fewest_added = int(max(_FEWEST_ADDED, min(3 * d**0.5, n / 16), d / 200))
        self._has_spare_members = False
        self._latest: np.ndarray | None = None
        self._point: Point
        # The loss, if any, whose null model is `_latest`.
        self._at_null_of: LogisticLoss | None = None

    def solve(
        self,
        loss: LogisticLoss,
        penalty: SmoothPenalty,
        start: np.ndarray | None,
        tol: float,
        max_iter: int,
    ) -> Solution:
        """Minimise from `start`: None, or an earlier solution's weights for the same loss."""
        problem = self._problem
        problem.pose(loss, penalty, tol)
        if start is None and loss is self._at_null_of:
            start = self._latest
        self._at_null_of = None
        point, violators = self._revise(self._start(start), penalty.l1, 0)
        # A weight that should leave zero does, even if the objective would hardly notice.
        must_move = violators or _any_zero_violates(point.w, problem.gradient(point), problem.l1)
        n_iter = rounds = 0
        while True:
            # While the working set is still far from complete, precision would be wasted.
            rough = violators > 2 + len(point.w) // 8 and not self._has_every_feature()
            # Unless scans are dear, and the last one left room for those close to violating.
            rough = rough and not (self._has_spare_members and self._scans_are_dear())
            steps = min(1 + self._scans_are_dear() if rough else max_iter, max_iter - n_iter)
            problem.steps_owed = steps + 1 if rough else int(must_move > 0)
            solution, point = minimize(problem, point, tol, steps)
            n_iter += max(solution.n_iter, rounds > 0)
            rounds += 1
            point, violators = self._revise(point, penalty.l1, rounds, rough)
            must_move = violators
            if not (violators or rough) or solution.separable or n_iter >= max_iter:
                break
        problem.steps_owed = 0
        converged, gap = solution.converged and not violators, solution.gap
        if not converged:
            # With violators outside the working set, all that is known is that the optimum is ≥ 0.
            gap = point.objective if violators else problem.gap(point, np.inf)
        self._point, self._latest = point, self._active.to_features(point.w)
        return Solution(self._latest, point.objective, n_iter, converged, gap, solution.separable)

    def largest_useful_l1(self, loss: LogisticLoss, penalty: SmoothPenalty) -> float:
        """The least multiple of penalty.l1 at which every weight that it penalises is zero."""
        penalised = penalty.l1 > 0
        forbidding = penalty._replace(l1=np.where(penalised, 1e200, 0.0))
        solution = self.solve(loss, forbidding, None, 1e-14, 100)
        gradient = np.abs(self._problem.full_gradient(self._point))
        largest = (gradient[penalised] / penalty.l1[penalised]).max(initial=0.0)
        if solution.w[:-1].any():
            # Unpenalised weights are fitted to a tolerance, so the bound needs one too.
            return float(largest * (1 + 1e-5))
        self._at_null_of = loss
        return float(largest)

    def _has_every_feature(self) -> bool:
        return len(self._active.members) == self._active.n_features + self._fit_intercept

    def _scans_are_dear(self) -> bool:
        """Whether a scan of all of X costs more than a Newton step."""
        active = self._active
        return active.n_rows * (active.n_features - 4 * len(active.members)) > 300_000

    def _start(self, start: np.ndarray | None) -> Point:
        active, problem = self._active, self._problem
        if start is not None and start is self._latest:
            last = self._point
            penalty = problem.penalty(last.w)
            if 0.7 * last.penalty <= penalty <= 1.4 * last.penalty:
                return Point(*last[:-1], penalty)
        if start is None:
            w = np.zeros(len(active.members))
            if self._free_intercept:
                w[0] = problem.loss.null_intercept()
        else:
            missing = ((start != 0) & ~active.contains).nonzero()[0]
            if len(missing):
                problem.add(missing)
            w = start[active.members]
            if self._free_intercept:
                w[0] += active.means.dot(w)
        z = active.decisions(w)
        if start is not None and np.count_nonzero(w) > self._free_intercept:
            problem.rescale(w, z)
        return locate(problem, w, z)

    def _revise(
        self, point: Point, l1: np.ndarray, rounds: int, rough: bool = False
    ) -> tuple[Point, int]:
        """Take in the features that most violate optimality, and count all outsiders that do."""
        active, w = self._active, point.w
        support = int(np.count_nonzero(w))
        crowded = len(w) > 1.5 * support + self._fewest_added + 1
        if self._has_every_feature() and (rounds or not crowded):
            return point, 0
        scores = self._problem.full_gradient(point)
        if not self._fit_intercept:
            scores[-1] = 0.0
        candidates, violators, unpenalised = score(scores, l1, active.contains)
        # Where nearly every newcomer has stayed, features are not standing in for each other.
        growth = (7 if active.is_sparse else 3) if support > 0.95 * len(w) else 1
        room, bar = unpenalised + max(self._fewest_added, growth * support), NEAR
        if violators and len(candidates) > room:
            candidates = candidates[scores[candidates].argpartition(-room)[-room:]]
            bar = scores[candidates[0]]
            candidates.sort()
        self._has_spare_members = bar < (1 + NEAR) / 2
        if crowded and (violators or not rounds) and rounds < _ROUNDS_WITH_LEAVERS:
            needed = (
                (w != 0)
                | (scores.take(active.members.view(np.int64)) > bar)
                | (self._problem.l1 == 0)
            )
            slots = needed.nonzero()[0]
            if len(slots) < 0.8 * len(w):
                self._problem.keep(slots)
                w = w[slots]
        # After a rough solve, those that nearly violate are likely to by the end.
        if violators or (rough and 0 < len(candidates) <= room):
            if len(w) + len(candidates) > 0.8 * active.n_features:
                candidates = self._outsiders()
            self._problem.add(candidates)
            w = np.concatenate((w, np.zeros(len(candidates))))
        return Point(w, *point[1:]), violators

    def _outsiders(self) -> np.ndarray:
        active = self._active
        return (~active.contains[: active.n_features + self._fit_intercept]).nonzero()[0]


@kernel
def _any_zero_violates(w: np.ndarray, g: np.ndarray, l1: np.ndarray) -> bool:
    violators = 0
    for j in range(len(w)):
        violators += w[j] == 0.0 and l1[j] * VIOLATING < abs(g[j])
    return violators > 0
