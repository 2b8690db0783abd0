"""One small dense fit in a single kernel, where Python's calls would outlast the arithmetic.

It takes full Newton steps with a fresh Hessian, and gives up where that is dear or does not work.
"""

from typing import Any

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.lasso_qp import minimize
from lrbench.solvers.loss import LogisticLoss, balance, evaluate, intercept_step
from lrbench.solvers.member_kernels import centre, score, spread, total
from lrbench.solvers.newton import Solution
from lrbench.solvers.passes import CACHED_VALUES, add_weighted_rows, gather, read_only
from lrbench.solvers.quadratic_form import add_block, add_rows, restricted_product
from lrbench.solvers.rows import Rows, combine, dots
from lrbench.solvers.smooth_gap import MARGIN, duality_gap
from lrbench.solvers.smooth_penalty import SmoothPenalty, penalty_value, rescale
from lrbench.solvers.weighted_gram import DOUBLE, SINGLE, damp, is_cheap, weighted_gram

_MOST_STEPS = 20
# Multiplications in a step, were every violator to be taken in.
_MOST_WORK = 8e6
_MOST_MEMBERS = round(_MOST_WORK ** (1 / 3))
_FEWEST_ADDED = 16


def is_small(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.size <= CACHED_VALUES


def solve_small(
    X: np.ndarray,
    intercept: tuple[bool, bool],
    loss: LogisticLoss,
    penalty: SmoothPenalty,
    tol: float,
    max_iter: int,
    start: np.ndarray | None,
) -> Solution | None:
    """The optimum, or None. `intercept` says whether there is one, and whether it is penalised."""
    l1, lambda2, Q = penalty
    X = read_only(np.ascontiguousarray(X, dtype=float))
    is_free = intercept[0] and not intercept[1]
    weights = np.zeros(len(l1)) if start is None else start.copy()
    if start is None and is_free:
        weights[-1] = loss.null_intercept()
    quadratic = Q.rows, Q.diagonal, lambda2, MARGIN * (lambda2 > 0 and Q.is_diagonal)
    steps = min(max_iter, _MOST_STEPS)
    objective, gap, n_iter = _solve(
        X, intercept[0], int(is_free), *loss, l1, *quadratic, tol, steps, weights
    )
    return Solution(weights, objective, n_iter, True, gap) if n_iter >= 0 else None


@kernel
def _solve(
    X: np.ndarray,
    fit_intercept: bool,
    first: int,
    sign: np.ndarray,
    weight: np.ndarray,
    all_l1: np.ndarray,
    Q: Rows,
    Q_diagonal: np.ndarray,
    lambda2: float,
    ridge_margin: float,
    tol: float,
    max_iter: int,
    weights: np.ndarray,
) -> tuple[float, float, int]:
    """Move `weights` to the optimum. The count of steps is −1 on giving up.

    Members before `first` are a free intercept.
    """
    n, d = X.shape
    room = min(d + 1, _MOST_MEMBERS)
    C, members = np.empty((room, n)), np.empty(room, dtype=np.uint64)
    w, l1, ridge = np.zeros(room), np.empty(room), np.empty(room)
    means, norms = np.empty(room), np.empty(room)
    is_member, scratch = np.zeros(d + 1, dtype=np.bool_), np.zeros(d + 1)
    z, slope, curvature = np.full(n, weights[d]), np.empty(n), np.empty(n)
    for j in range(d):
        for i in range(n if weights[j] != 0.0 else 0):
            z[i] += X[i, j] * weights[j]
    size, copied, n_iter, before = 0, 0, 0, np.inf
    for k in range(d + 1):
        j = k - 1 if k else d
        if weights[j] != 0.0 or k < first:
            if size == room:
                return np.nan, np.nan, -1
            members[size], w[size], l1[size], is_member[j] = j, weights[j], all_l1[j], True
            weights[j], size = 0.0, size + 1
    while True:
        loss = evaluate(sign, weight, z, slope, curvature)
        Qw = restricted_product(Q, members[:size], w, lambda2, scratch)
        objective = loss + penalty_value(w[:size], l1, Qw)
        if not objective <= before * (1 + 1e-9):
            break
        goal, dual = tol * objective, balance(slope, curvature) if first else slope

        scores = np.zeros(d + 1)
        if size < d + fit_intercept:
            add_weighted_rows(X, dual, scores)
            if not np.isfinite(total(scores)):
                break
            add_rows(Q, members[:size], w, lambda2, scores)
            scores[d] *= fit_intercept
        candidates, violators, _ = score(scores, all_l1, is_member)
        if (size + violators) ** 2 * (n + size + violators) > _MOST_WORK:
            break
        if violators:
            for j in _strongest(candidates, scores, max(_FEWEST_ADDED, size))[: room - size]:
                members[size], l1[size], is_member[j] = j, all_l1[j], True
                size += 1
            Qw = restricted_product(Q, members[:size], w, lambda2, scratch)
        if copied < size:
            new, starts = members[copied:size], np.arange(0, (size - copied) * n + 1, n)
            gather(X, new, C[copied:size])
            moments = centre(C[copied:size].reshape(-1), starts, new, d, n, first > 0, True)
            for k in range(copied, size):
                means[k], norms[k] = moments[0][k - copied], moments[1][k - copied]
                ridge[k] = lambda2 * Q_diagonal[members[k]]
                w[0] += means[k] * w[k]
            copied = size
            if not np.isfinite(total(norms[:size])):
                break

        g, gap = dots(C, 0, size, dual), np.inf
        for k in range(size):
            g[k] += Qw[k]
        if not violators:
            at = sign, weight, z, slope, curvature, loss, objective
            gap = duality_gap(
                *at, dual, w[:size], g, Qw, l1, norms, ridge, ridge_margin, first, goal
            )
        if gap <= goal:
            spread(members, means, w[:size], weights)
            return objective, gap, n_iter
        if n_iter == max_iter:
            break

        # The gradient is that of the model after this step, which balances the slope.
        w[0] -= intercept_step(slope, curvature) if first else 0.0
        if is_cheap(n, size):
            H = weighted_gram(C, norms[:size], curvature, 0, DOUBLE)
        else:
            H = weighted_gram(C, norms[:size], curvature, 0, SINGLE)
        damp(H, is_cheap(n, size))
        add_block(Q, members[:size], lambda2, H, scratch)
        is_far = gap > 0.05 * objective and before > 1.0025 * objective
        order = np.empty(size, dtype=np.uint64)
        minimize(H, g, w[:size], l1, 0.03 if is_far else 1e-4, np.empty_like(H), order, 0)
        z, before, n_iter = combine(C, w[:size], n), objective, n_iter + 1
        if is_far:
            Qw = restricted_product(Q, members[:size], w, lambda2, scratch)
            rescale(sign, weight, l1, Qw, objective, w[:size], z)
    return np.nan, np.nan, -1


@kernel
def _strongest(candidates: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """About `count` of the candidates with the largest scores, and all the unpenalised ones."""
    top, bar = 0.0, 0.0
    for j in candidates:
        top = scores[j] if top < scores[j] < np.inf else top
    size = len(candidates)
    for _ in range(40):
        if size <= count:
            break
        bar, kept = bar + 0.1 * (top - bar), 0
        for k in range(size):
            candidates[kept] = candidates[k]
            kept += scores[candidates[k]] > bar
        size = kept
    return candidates[:size]
