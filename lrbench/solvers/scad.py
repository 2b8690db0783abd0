"""SCAD by local linear approximation from the lasso, down a ladder of strengths until it saturates.

A rung takes several lassos, each of which would scan X more than once. On wide data they are
solved on a pool of likely features instead, and one product with X then checks all of them.
"""

from typing import Any

import numpy as np

from lrbench.solvers.lasso import LassoSolver, largest_products, loss_and_slope, take_columns
from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.newton import Solution
from lrbench.solvers.passes import CACHED_VALUES

# The strengths, as shares of λ_max, at which SCAD looks for saturation on its way down.
SCAD_RATIOS = tuple(np.geomspace(1, 0.05, 50).tolist())
# A fit is saturated when its loss is this share of the empty model's.
_SATURATED = 0.01
_RUNGS_PER_CHECK = 13
# Shares of λ: a gradient that calls for a larger pool, and one that then brings its feature in.
_BINDING, _LIKELY = 0.999, 0.7
# A pool of more than this share of the features saves too little.
_LARGEST_POOL = 0.25


class SCADLadder:
    def __init__(
        self, X: Any, loss: LogisticLoss, a: float, n_reweightings: int, tol: float, max_iter: int
    ) -> None:
        self._X, self._loss, self._a, self._n_reweightings = X, loss, a, n_reweightings
        self._stop, self._total_weight = (tol, max_iter), loss.weight.sum()
        self._null_loss, slope = loss_and_slope(loss)
        # The size of each feature's gradient, at the fits that were checked last.
        self._pull = largest_products(slope[None], X)
        self._largest = float(self._pull.max()) or 1.0
        # By ratio. None stands for a saturated fit.
        self._fits: dict[float, Solution | None] = {}
        # A sparse X is quick to scan, and its time goes into the solves.
        is_pooled = isinstance(X, np.ndarray) and X.size > CACHED_VALUES
        self._pool = _Pool(X, self._pull == self._pull.max() if is_pooled else None)

    def solve(self, ratio: float) -> Solution:
        """The fit at this share of λ_max, or the last one before saturation."""
        ladder, last = [rung for rung in SCAD_RATIOS if rung > ratio] + [ratio], None
        for position, rung in enumerate(ladder):
            while rung not in self._fits:
                self._descend(ladder[position : position + _RUNGS_PER_CHECK])
            if self._fits[rung] is None:
                break
            last = self._fits[rung]
        # The first rung is the empty model, which cannot be saturated.
        assert last is not None
        return last

    def _descend(self, ratios: list[float]) -> None:
        """Fit these in turn. If the pool proves too small for them, enlarge it instead."""
        pool = self._pool = self._pool.admitting(self._pull / (ratios[-1] * self._largest))
        fits, slopes = {}, []
        for ratio in ratios:
            lassos, is_saturated = self._lassos(strength := ratio * self._largest)
            fits[ratio] = None if is_saturated else lassos[-1]._replace(w=pool.spread(lassos[-1].w))
            if pool.contains is not None:
                decisions = (pool.columns @ fit.w[:-1] + fit.w[-1] for fit in lassos)
                slopes += [loss_and_slope(self._loss, z)[1] / strength for z in decisions]
            if is_saturated:
                break
        if slopes:
            shares = largest_products(np.array(slopes), self._X)
            self._pool, self._pull = pool.admitting(shares), shares * strength
        if self._pool is pool:
            self._fits.update(fits)

    def _lassos(self, strength: float) -> tuple[list[Solution], bool]:
        """The lasso and its reweightings on the pool, and whether the last is saturated."""
        a, pool = self._a, self._pool
        l1 = strength * pool.factors
        solved = [fit := pool.lasso.solve(self._loss, l1, pool.start, *self._stop)]
        pool.start = fit.w if fit.converged else None
        for _ in range(self._n_reweightings):
            slopes = (a * strength - self._total_weight * np.abs(fit.w)) / (a - 1)
            l1, before = slopes.clip(0, strength) * pool.factors, l1
            if not fit.converged or np.array_equal(l1, before):
                break
            solved.append(fit := pool.reweighted.solve(self._loss, l1, fit.w, *self._stop))
            if fit.objective - l1 @ np.abs(fit.w) < _SATURATED * self._null_loss:
                return solved, True
        return solved, False


class _Pool:
    """The columns of X that it `contains`, or all of them if that is None, and their solvers."""

    def __init__(self, X: Any, contains: np.ndarray | None) -> None:
        self._X, self.contains, self.columns = X, None, X
        if contains is not None and contains.mean() <= _LARGEST_POOL:
            self.contains = contains
            self.columns = take_columns(X, np.flatnonzero(contains)).astype(np.float64, copy=False)
        # Two solvers, so that each starts from its own last answer.
        self.lasso, self.reweighted = LassoSolver(self.columns), LassoSolver(self.columns)
        self.factors = np.append(np.ones(self.columns.shape[1]), 0.0)
        self.start: np.ndarray | None = None

    def admitting(self, shares: np.ndarray) -> "_Pool":
        """A larger pool if any outsider's gradient, as a share of λ, binds; else this one."""
        if self.contains is None or not (shares[~self.contains] > _BINDING).any():
            return self
        return _Pool(self._X, self.contains | (shares > _LIKELY))

    def spread(self, w: np.ndarray) -> np.ndarray:
        """The weights of all the features, and the intercept."""
        if self.contains is None:
            return w
        weights = np.zeros(len(self.contains) + 1)
        weights[np.append(self.contains, True)] = w
        return weights
