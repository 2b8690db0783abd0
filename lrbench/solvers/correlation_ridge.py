"""loss + (λ/2)·wᵀSw, for the correlation-based penalty S scaled to a mean diagonal of 1.

wᵀSw is Σ_{i<j} (wᵢ − wⱼ)²/(1 − ρᵢⱼ) + (wᵢ + wⱼ)²/(1 + ρᵢⱼ). With S = RᵀR this is a ridge on X·R⁻¹.
On many features R is dear, and Newton's method is tried first, which only multiplies by S.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import blas, cho_factor, cho_solve, cholesky, lapack, solve_triangular
from scipy.sparse.linalg import LinearOperator, cg

from lrbench.solvers.column_statistics import column_statistics
from lrbench.solvers.jit import kernel
from lrbench.solvers.lasso import LassoSolver
from lrbench.solvers.loss import LogisticLoss, balance
from lrbench.solvers.newton import Point, Solution, locate, minimize
from lrbench.solvers.passes import there_and_back

# Duplicate features would make the penalty infinite.
_MOST_CORRELATION = 0.999
_MANY_FEATURES = 1000
# With this many features for each row, a step is solved among the rows.
_WIDE = 4
_MOST_STEPS, _MOST_PASSES = 25, 12


class CorrelationRidge:
    """Solves any number of strengths on one X. The weights leave out the intercept."""

    def __init__(self, X: Any, loss: LogisticLoss) -> None:
        rows, weight = X.toarray() if sparse.issparse(X) else X, loss.weight
        mean, inverse_spread, _ = column_statistics(rows, loss)
        self._loss, self._centred = loss, (rows := np.subtract(rows, mean, order="C"))
        if weight.min() < weight.max():
            rows = rows * np.sqrt(weight / weight.mean())[:, None]
        # Only the upper triangle is ever filled in or read.
        self._S = blas.dsyrk(1 / len(rows), rows.T)
        least = _to_penalty(self._S.T, inverse_spread)
        self._problem: _Problem | None = None
        if X.shape[1] >= _MANY_FEATURES:
            self._problem = _Problem(self._centred, loss, self._S, least)

    def solve(self, strength: float, tol: float, max_iter: int) -> Solution:
        if problem := self._problem:
            solution = problem.solve(strength, tol, min(max_iter, _MOST_STEPS))
            # Conjugate gradients serve one strength; a search repays the factorisation.
            if not (solution and problem.is_wide):
                self._problem = None
            if solution:
                return solution._replace(w=solution.w[:-1])
        R, ridge = self._whitened
        solution = ridge.solve(self._loss, np.zeros(len(R) + 1), None, tol, max_iter, strength)
        return solution._replace(w=solve_triangular(R, solution.w[:-1], check_finite=False))

    @cached_property
    def _whitened(self) -> tuple[np.ndarray, LassoSolver]:
        """R and a solver on X·R⁻¹, which take the place of S and X in memory."""
        R = cholesky(self._S, overwrite_a=True, check_finite=False)
        # BLAS multiplies by a triangle faster than it divides, which repays an inverse on tall X.
        is_tall = len(self._centred) > 2 * len(R)
        whiten, factor = (blas.dtrmm, lapack.dtrtri(R)[0]) if is_tall else (blas.dtrsm, R)
        return R, LassoSolver(whiten(1.0, factor, self._centred.T, trans_a=1, overwrite_b=1).T)


@kernel
def _to_penalty(S: np.ndarray, inverse_spread: np.ndarray) -> float:
    """Turn a lower triangle of covariances into S. Returns a bound below its eigenvalues."""
    d = len(S)
    if d == 1:
        S[0, 0] = 1.0
        return 1.0
    diagonal = np.zeros(d)
    for i in range(d):
        total, own = 0.0, inverse_spread[i]
        for j in range(i):
            rho = S[i, j] * own * inverse_spread[j]
            rho = rho if abs(rho) < _MOST_CORRELATION else np.copysign(_MOST_CORRELATION, rho)
            inverse = 1 / (1 - rho * rho)
            S[i, j] = -rho * inverse
            diagonal[j] += inverse
            total += inverse
        diagonal[i] = total
    scale = 1 / diagonal.mean()
    for i in range(d):
        S[i, i] = diagonal[i]
        for j in range(i + 1):
            S[i, j] *= scale
    # By Gershgorin: each pair adds 1/(1 + |ρ|) more to the diagonal than to the rest of its row.
    return scale * (d - 1) / 2


class _Problem:
    """For the Newton loop, on centred X. Each solve starts where the last one ended."""

    has_optimum = True

    def __init__(self, X: np.ndarray, loss: LogisticLoss, S: np.ndarray, least: float) -> None:
        self._X, self.loss, self._S, self._least = X, loss, S, least
        self._diagonal, self.is_wide = S.diagonal().copy(), X.shape[1] >= _WIDE * len(X)
        w = np.append(np.zeros(len(S)), loss.null_intercept())
        self._latest = w, np.full(len(X), w[-1])
        self._multiplied = w, np.zeros(len(S))

    def solve(self, strength: float, tol: float, max_iter: int) -> Solution | None:
        """The optimum, or None on giving up."""
        self._strength = strength
        try:
            solution, point = minimize(self, locate(self, *self._latest), tol, max_iter)
        except np.linalg.LinAlgError:  # among the rows, one huge feature hides all the others
            return None
        self._latest = point.w, point.z
        return solution if solution.converged else None

    def penalty(self, w: np.ndarray) -> float:
        return self._strength / 2 * float(w[:-1] @ self._S_times(w))

    def gap(self, point: Point, goal: float) -> float:
        """Times objective/penalty, since the weights' ratios matter however small they are."""
        dual = balance(point.slope, point.curvature)
        g = dual @ self._X + self._strength * self._S_times(point.w)
        of_intercept = point.slope.sum() ** 2 / point.curvature.sum()
        gap = of_intercept + g @ g / (2 * self._strength * self._least)
        return gap * point.objective / point.penalty if point.penalty else np.inf

    def propose(self, point: Point) -> tuple[np.ndarray, np.ndarray]:
        w = point.w + (self._step_among_rows if self.is_wide else self._step_by_passes)(point)
        return w, self._X @ w[:-1] + w[-1]

    def _S_times(self, w: np.ndarray) -> np.ndarray:
        if self._multiplied[0] is not w:
            self._multiplied = w, blas.dsymv(1.0, self._S, w[:-1])
        return self._multiplied[1]

    def _step_among_rows(self, point: Point) -> np.ndarray:
        """With S's diagonal for its Hessian. The rest lies mostly where the loss curves more."""
        K, root = self._kernel / self._strength, np.sqrt(point.curvature)
        pull = self._S_times(point.w) / self._diagonal
        system = cho_factor(root * K * root[:, None] + np.eye(len(K)), check_finite=False)
        moved = -root * (self._X @ pull + K @ point.slope)
        change, by_intercept = root * cho_solve(system, np.array([moved, root]).T).T
        # The intercept moves so that the slope after the step sums to zero.
        shift = -(point.slope + change).sum() / by_intercept.sum()
        slope = point.slope + change + shift * by_intercept
        return np.append(-pull - slope @ self._X / (self._strength * self._diagonal), shift)

    def _step_by_passes(self, point: Point) -> np.ndarray:
        X, curvature, strength = self._X, point.curvature, self._strength
        rows, size = np.arange(len(X), dtype=np.uint64), len(point.w)

        def curved(v: np.ndarray) -> np.ndarray:
            product = there_and_back(X, rows, v, curvature, None)[1]
            product[:-1] += strength * self._S_times(v.copy())
            return product

        g = np.append(point.slope @ X + strength * self._S_times(point.w), point.slope.sum())
        bends = np.append(
            curvature.mean() * self._squares + strength * self._diagonal, curvature.sum()
        )
        hessian, inverse = (
            LinearOperator((size, size), times, dtype=float)
            for times in (curved, lambda v: v / bends)
        )
        return cg(hessian, -g, rtol=0.05, maxiter=_MOST_PASSES, M=inverse)[0]

    @cached_property
    def _kernel(self) -> np.ndarray:
        scaled = self._X / np.sqrt(self._diagonal)
        return scaled @ scaled.T

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self._X, self._X)
