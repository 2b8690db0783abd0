"""One ridge regression on many features, with the normal equations factored in single precision.

That is half the work. A few passes over X in double precision then restore the digits.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from lrbench import limits
from lrbench.solvers.passes import add_weighted_rows, column_moments, read_only, there_and_back
from lrbench.solvers.ridge import Certified, Fit

_FEWEST_FEATURES = 600
# Each class takes its own passes, and needs this many features per byte of a value to repay them.
_FEATURES_PER_CLASS = 100
_BLOCK_ROWS = 512
_MOST_STEPS = 5
# The passes do not centre X, so they lose digits to a mean of more standard deviations than this.
_MOST_OFFSET = 1e4
# Far tighter than a fit needs, so that it agrees with the direct solves of a search.
_RELATIVE_GAP = 1e-10


def refining_pays(X: Any, n_classes: int) -> bool:
    if not isinstance(X, np.ndarray):
        return False
    fewest = max(_FEWEST_FEATURES, (n_classes - 1) * _FEATURES_PER_CLASS * X.itemsize)
    return fewest <= X.shape[1] <= min(len(X), limits.DENSE_SIDE.most)


@np.errstate(over="ignore", invalid="ignore")
def minimise_refined(X: np.ndarray, labels: np.ndarray, alpha: float) -> Certified | None:
    """The fit to one-hot targets, or None where single precision is too coarse. Needs α > 0."""
    X, (n, d) = read_only(X), X.shape
    rows, ones, shares = np.arange(n, dtype=np.uint64), np.ones(n), np.bincount(labels) / n

    def weighted_sum(weights: np.ndarray) -> np.ndarray:
        add_weighted_rows(X, weights, total := np.zeros(d + 1))
        return total

    def each_class(product: Callable[[int], np.ndarray]) -> np.ndarray:
        """Products with the centred X, from those with [X 1]. They sum to zero over the classes."""
        raw = np.array([product(k) for k in range(len(shares) - 1)])
        centred = (raw[:, :-1] - raw[:, -1:] * mean) * varies
        return np.vstack([centred, -centred.sum(axis=0)])

    def scatter_times(k: int) -> np.ndarray:
        return there_and_back(X, rows, np.append(weights[k], -mean @ weights[k]), ones, None)[1]

    mean, squares, _ = column_moments(X)
    varies = squares > 0
    if (n * mean**2 > _MOST_OFFSET**2 * squares)[varies].any():
        return None
    if (factor := _factor(X, mean, alpha)) is None:
        return None
    rhs = left = each_class(lambda k: weighted_sum((labels == k) - shares[k]))
    weights = np.zeros(rhs.shape)
    for step in range(_MOST_STEPS):
        weights += lapack.spotrs(factor, left.T)[0].T
        weights[-1] = -weights[:-1].sum(axis=0)
        left = rhs - each_class(scatter_times) - alpha * weights
        explained, gap = np.vdot(weights, rhs + left), np.vdot(left, left) / alpha
        objective = n * (1 - shares @ shares) - explained
        # The first step has only single precision, even where that meets the gap.
        if step and gap <= _RELATIVE_GAP * min(objective, explained) < np.inf:
            return Certified(Fit(weights, shares - weights @ mean), float(objective), float(gap))
    return None


def _factor(X: np.ndarray, mean: np.ndarray, alpha: float) -> np.ndarray | None:
    d = X.shape[1]
    scatter, buffer = np.zeros((d, d), np.float32, "F"), np.empty((_BLOCK_ROWS, d), np.float32)
    for start in range(0, len(X), _BLOCK_ROWS):
        block = np.subtract(X[start : start + _BLOCK_ROWS], mean, out=buffer[: len(X) - start])
        blas.ssyrk(1.0, block.T, 1.0, scatter, overwrite_c=True)
    scatter[np.diag_indices(d)] += alpha
    factor, failed = lapack.spotrf(scatter, overwrite_a=True, clean=False)
    return None if failed else factor
