"""Each column's weighted mean, spread and correlation with the label, in one pass over X."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lrbench.solvers.jit import kernel
from lrbench.solvers.loss import LogisticLoss
from lrbench.solvers.passes import read_only, sparse_moments
from lrbench.solvers.rows import as_rows, combine
from lrbench.solvers.working_set import check_finite

# A column is constant when its spread is this small beside its mean: what is left is rounding.
_CONSTANT = 1e-12


class ColumnStatistics(NamedTuple):
    """The last two are 0 for a constant column."""

    mean: np.ndarray
    inverse_spread: np.ndarray
    correlation: np.ndarray


def column_statistics(X: Any, loss: LogisticLoss) -> ColumnStatistics:
    share, d = loss.weight / loss.weight.sum(), X.shape[1]
    mean_sign = share @ loss.sign
    label = loss.sign - mean_sign
    votes = share * label / np.sqrt(share @ label**2)
    if sparse.issparse(X):
        rows, origin = as_rows(X), np.zeros(d)
        sums = np.array([*sparse_moments(rows, d, share)[:-1].T, combine(rows, votes, d)])
    else:
        # Measured from one of its rows, a dense column's variance loses no digits to its mean.
        origin = X[share.argmax()].astype(np.float64)
        sums = _dense_sums(read_only(np.ascontiguousarray(X)), origin, share, votes)
    check_finite(sums[1])
    _standardise(sums, origin)
    return ColumnStatistics(*sums)


@kernel(fastmath={"contract"})  # reordering could subtract the origin last
def _dense_sums(
    X: np.ndarray, origin: np.ndarray, share: np.ndarray, votes: np.ndarray
) -> np.ndarray:
    """share·u, share·u² and votes·u, for u = X − origin."""
    n, d = X.shape
    sums, quarter = np.zeros((3, d)), -(-n // 4)
    means, squares, covariances = sums[0], sums[1], sums[2]
    for i in range(quarter):
        # Four streams are faster than one. Past the end the first row repeats, with no weight.
        i1, i2, i3 = i + quarter, i + 2 * quarter, i + 3 * quarter
        in1, in2, in3 = i1 < n, i2 < n, i3 < n
        i1, i2, i3 = i1 * in1, i2 * in2, i3 * in3
        s0, s1, s2, s3 = share[i], share[i1] * in1, share[i2] * in2, share[i3] * in3
        v0, v1, v2, v3 = votes[i], votes[i1] * in1, votes[i2] * in2, votes[i3] * in3
        for j in range(d):
            o = origin[j]
            a, b, c, e = X[i, j] - o, X[i1, j] - o, X[i2, j] - o, X[i3, j] - o
            means[j] += s0 * a + s1 * b + s2 * c + s3 * e
            squares[j] += s0 * a * a + s1 * b * b + s2 * c * c + s3 * e * e
            covariances[j] += v0 * a + v1 * b + v2 * c + v3 * e
    return sums


@kernel
def _standardise(sums: np.ndarray, origin: np.ndarray) -> None:
    """Turn those sums into the statistics, in place."""
    for j in range(len(origin)):
        offset = sums[0, j]
        variance = sums[1, j] - offset**2
        varies = variance > _CONSTANT * offset**2 + (_CONSTANT * origin[j]) ** 2
        sums[0, j], sums[1, j] = origin[j] + offset, 1 / np.sqrt(variance) if varies else 0.0
        sums[2, j] *= sums[1, j]
