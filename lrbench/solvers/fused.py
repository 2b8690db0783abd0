"""The exact solver for loss + Σ l1·|w| + λ₂·Σ weight·|w_k − w_l|: Newton steps on fused groups.

Each step routes the gradient through the graph. The flow certifies the point, or its minimum cuts
split groups and draw new ones out of the zeros. The quadratic model is then lowered with a single
variable per group, and groups that meet merge, so that zeros and ties are exact.
"""

from typing import Any

import numpy as np
from scipy import sparse

from lrbench.solvers.dense_working_set import DenseWorkingSet
from lrbench.solvers.fused_groups import (
    connected_groups,
    contract,
    offset_gradient,
    total_variation,
)
from lrbench.solvers.fused_qp import lower_model
from lrbench.solvers.jit import kernel
from lrbench.solvers.loss import LogisticLoss, balance, conjugate
from lrbench.solvers.mincut import Network
from lrbench.solvers.newton import Point, Solution, locate, minimize
from lrbench.solvers.rows import row_add
from lrbench.solvers.sparse_working_set import SparseWorkingSet

_FEWEST_ADDED = 16
# A KKT residual, unlike a gap, can understate the distance on collinear features.
_KKT_MARGIN = 100.0
# An l1 this small beside its gradient's natural size cannot be told from zero.
_RESOLUTION = 1e-10


class FusedSolver:
    """Solves any number of problems on one X and one graph, keeping the flow between them.

    The network has a node per feature, then one without edges for the intercept.
    """

    loss: LogisticLoss
    has_optimum: bool

    def __init__(
        self, X: Any, network: Network, fit_intercept: bool, penalize_intercept: bool
    ) -> None:
        self._network = network
        self._fit_intercept = fit_intercept
        self._free_intercept = fit_intercept and not penalize_intercept
        kind = SparseWorkingSet if sparse.issparse(X) else DenseWorkingSet
        self._active = kind(X, centre=self._free_intercept)
        self._slot = np.zeros(X.shape[1] + 1, dtype=np.int64)
        self._squared_norms = np.zeros(X.shape[1] + 1)
        self._flow = np.zeros(len(network.head))
        self._lambda2 = 0.0

    def solve(
        self,
        loss: LogisticLoss,
        l1: np.ndarray,
        lambda2: float,
        start: np.ndarray | None,
        tol: float,
        max_iter: int,
    ) -> Solution:
        """Minimise from `start`: None, or an earlier solution's weights."""
        if lambda2 < self._lambda2:
            self._flow *= lambda2 / self._lambda2
        self.loss, self._l1, self._lambda2 = loss, l1, lambda2
        self.has_optimum = bool(l1[:-1].all())
        active = self._active
        w = np.zeros(len(l1)) if start is None else start.copy()
        if start is None and self._free_intercept:
            w[-1] = loss.null_intercept()
        self._load(((w != 0) | (l1 == 0)).nonzero()[0])
        # Inside, the intercept is that of centred columns.
        w[-1] += active.means @ w[active.members]
        self._start = locate(self, w, w[active.members] @ active.columns)
        solution, _ = minimize(self, self._start, tol, max_iter)
        solution.w[-1] -= active.means @ solution.w[active.members]
        return solution

    def lambda_max(self, loss: LogisticLoss, factors: np.ndarray, lambda2: float) -> float:
        """The least λ at which l1 = λ·factors leaves every penalised weight at zero.

        Features without a penalty must have no edges.
        """
        penalised = factors > 0
        empty = self.solve(loss, np.where(penalised, 1e200, 0.0), lambda2, None, 1e-10, 200)
        gradient, zeros = self._gradient * penalised, np.zeros(len(factors))
        largest = 0.0
        # Dinkelbach's method: rise to the λ that just holds back the set keenest to leave zero.
        while True:
            _, excess, side = offset_gradient(
                self._network, lambda2, largest * factors, zeros, gradient, self._flow
            )
            members, starts = connected_groups(self._network, zeros, side * penalised)
            gain, cost = (np.add.reduceat(each[members], starts[:-1]) for each in (excess, factors))
            rise = float((gain / cost).max(initial=0.0))
            largest += rise
            if not rise > 1e-13 * largest:
                # Unpenalised weights are fitted to a tolerance, so the bound needs one too.
                return largest * (1 + 1e-5 if empty.w[:-1].any() else 1)

    # The three methods of `newton.Problem`.

    def penalty(self, w: np.ndarray) -> float:
        return self._l1.dot(np.abs(w)) + self._lambda2 * total_variation(self._network, w)

    def gap(self, point: Point, goal: float) -> float:
        dual = balance(point.slope, point.curvature) if self._free_intercept else point.slope
        self._gradient = gradient = self._active.full_gradient(dual)
        # Centred columns round less.
        gradient[self._active.members] = self._active.columns @ dual
        if self._free_intercept or not self._fit_intercept:
            gradient[-1] = 0.0
        pull, self._excess, self._side = offset_gradient(
            self._network, self._lambda2, self._l1, point.w, gradient, self._flow
        )
        objective = point.objective
        bends = self._squared_norms * (point.curvature.sum() / len(dual))
        shrink, residual = _feasibility(point.w, self._l1, pull, self._excess, bends, objective)
        gap = abs(objective + conjugate(*self.loss, dual, shrink)) + residual
        # Just below λ_max the start is within tolerance, yet a weight is due to enter.
        return max(gap, 2 * goal) if point is self._start and shrink < 1 - _RESOLUTION else gap

    def propose(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        members, starts = self._groups(point.w)
        self._load(members)
        columns = self._group_columns(self._slot[members], starts)
        graph = contract(self._network, self._lambda2, self._l1, members, starts)
        v = np.zeros(len(starts))
        v[:-1] = point.w[members[starts[:-1]]]
        lower_model(columns, point.slope, point.curvature, graph, v)
        w = np.zeros(len(point.w))
        w[members] = v[:-1].repeat(starts[1:] - starts[:-1])
        return w, v[:-1] @ columns

    def _groups(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The groups as the cuts split them, and the most promising of those that leave zero."""
        self._side[-1] = self._fit_intercept
        members, starts = connected_groups(self._network, w, self._side)
        if len(starts) <= _FEWEST_ADDED:
            return members, starts
        first = members[starts[:-1]]
        optional = (w[first] == 0) & (self._l1[first] > 0)
        n_optional = int(np.count_nonzero(optional))
        n_dropped = n_optional - max(_FEWEST_ADDED, len(first) - n_optional)
        if n_dropped <= 0:
            return members, starts
        sizes = starts[1:] - starts[:-1]
        promise = np.add.reduceat(self._excess[members], starts[:-1]) / sizes
        promise[~optional] = np.inf
        kept = np.ones(len(first), dtype=bool)
        kept[promise.argpartition(n_dropped)[:n_dropped]] = False
        return members[kept.repeat(sizes)], np.concatenate(([0], sizes[kept].cumsum()))

    def _load(self, features: np.ndarray) -> None:
        new = features[~self._active.contains[features]]
        if len(new):
            known = len(self._active.members)
            self._active.add(new)
            self._slot[new] = np.arange(known, known + len(new))
            self._squared_norms[new] = self._active.squared_norms[known:]

    def _group_columns(self, slots: np.ndarray, starts: np.ndarray) -> Any:
        """For each group, as a row, the sum of its members' columns."""
        columns = self._active.columns
        if not sparse.issparse(columns):
            return _sum_rows(columns, slots, starts)
        shape = (len(starts) - 1, columns.shape[0])
        return sparse.csr_array((np.ones(len(slots)), slots, starts), shape=shape) @ columns


@kernel
def _sum_rows(rows: np.ndarray, chosen: np.ndarray, starts: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(starts) - 1, rows.shape[1]))
    for group in range(len(sums)):
        for position in range(starts[group], starts[group + 1]):
            row_add(rows, chosen[position], 1.0, sums[group], None)
    return sums


@kernel
def _feasibility(
    w: np.ndarray,
    l1: np.ndarray,
    pull: np.ndarray,
    excess: np.ndarray,
    bends: np.ndarray,
    objective: float,
) -> tuple[float, float]:
    """The factor that makes the dual point feasible, and, in units of the objective, the KKT
    residual of the weights without an L1 penalty, for which no factor can."""
    shrink, largest = 1.0, 0.0
    for j in range(len(w) - 1):
        largest = max(largest, abs(w[j]))
    summed = worst = 0.0
    for j in range(len(w)):
        if l1[j] > _RESOLUTION * np.sqrt(bends[j] * objective):
            shrink = l1[j] / abs(pull[j]) if shrink * abs(pull[j]) > l1[j] else shrink
        else:
            summed += excess[j] * abs(w[j])
            reach = np.sqrt(objective / bends[j]) if bends[j] > 0 else largest
            worst = max(worst, _KKT_MARGIN * excess[j] * reach)
    return shrink, summed + worst
