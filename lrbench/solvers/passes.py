"""Passes over X itself, in double precision whatever X's is. Column d is the intercept's ones.

Large fits wait on memory, so each of these reads X once, and a dense X from its four
quarters together, since memory is fastest at several streams.
"""

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.loss import sigmoid
from lrbench.solvers.rows import Rows, row_add, row_dot

# Up to this many values, X stays in the cache.
CACHED_VALUES = 1 << 18


def read_only(X: np.ndarray) -> np.ndarray:
    """A view by which writable and memory-mapped input share their compiled kernels."""
    view = X.view(np.ndarray)
    view.flags.writeable = False
    return view


@kernel
def add_weighted_rows(X: np.ndarray, weights: np.ndarray, total: np.ndarray) -> None:
    """total += [X 1]ᵀ·weights."""
    n, d = X.shape
    quarter = n // 4
    for i in range(quarter):
        i1, i2, i3 = i + quarter, i + 2 * quarter, i + 3 * quarter
        a, b, c, e = weights[i], weights[i1], weights[i2], weights[i3]
        for j in range(d):
            total[j] += a * X[i, j] + b * X[i1, j] + c * X[i2, j] + e * X[i3, j]
    for i in range(4 * quarter, n):
        row_add(X, i, weights[i], total, None)
    for i in range(n):
        total[d] += weights[i]


@kernel
def row_dots(X: np.ndarray, v: np.ndarray, dots: np.ndarray) -> None:
    """dots[:n] = X·v[:d]."""
    n, d = X.shape
    quarter = n // 4
    for i in range(quarter):
        a = b = c = e = 0.0
        for j in range(d):
            a, b = a + X[i, j] * v[j], b + X[i + quarter, j] * v[j]
            c, e = c + X[i + 2 * quarter, j] * v[j], e + X[i + 3 * quarter, j] * v[j]
        dots[i], dots[i + quarter], dots[i + 2 * quarter], dots[i + 3 * quarter] = a, b, c, e
    for i in range(4 * quarter, n):
        dots[i] = row_dot(X, i, v)


@kernel
def there_and_back(
    X: np.ndarray, rows: np.ndarray, v: np.ndarray, weight: np.ndarray, sign: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """z = [X 1]·v and [X 1]ᵀ·r, over `rows`. r is weight·z, or given `sign` the loss's slope.

    `weight` and `sign` have an entry for each of `rows`, and sums are in v's precision. While four
    rows are fetched for their z, the four before them, still cached, are added up.
    """
    count, d = len(rows), X.shape[1]
    quarter, last = -(-count // 4), count - 1
    z, r, total = np.empty(4 * quarter), np.zeros(4, v.dtype), np.zeros(d + 1, v.dtype)
    i0 = i1 = i2 = i3 = rows[0]
    for k in range(quarter + 1):
        p0, p1, p2, p3 = i0, i1, i2, i3
        r0, r1, r2, r3 = r[0], r[1], r[2], r[3]
        i0, i1 = rows[min(k, last)], rows[min(k + quarter, last)]
        i2, i3 = rows[min(k + 2 * quarter, last)], rows[min(k + 3 * quarter, last)]
        z0 = z1 = z2 = z3 = v[d]
        for j in range(d):
            z0, z1 = z0 + X[i0, j] * v[j], z1 + X[i1, j] * v[j]
            z2, z3 = z2 + X[i2, j] * v[j], z3 + X[i3, j] * v[j]
            total[j] += r0 * X[p0, j] + r1 * X[p1, j] + r2 * X[p2, j] + r3 * X[p3, j]
        total[d] += r0 + r1 + r2 + r3
        for stream in range(4 if k < quarter else 0):
            at, found = k + stream * quarter, (z0, z1, z2, z3)[stream]
            i = np.uint64(min(at, last))
            z[at] = found
            slope = found if sign is None else -sign[i] * sigmoid(-sign[i] * found)
            r[stream] = weight[i] * slope if at < count else 0.0
    return z[:count], total


@kernel
def sparse_there_and_back(
    X: Rows, rows: np.ndarray, v: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """[X 1]ᵀ·diag(weight)·[X 1]·v, over `rows`, for each of which `weight` has an entry."""
    total = np.zeros(len(v))
    for k in range(len(rows)):
        r = weight[k] * (row_dot(X, rows[k], v) + v[-1])
        row_add(X, rows[k], r, total, None)
        total[-1] += r
    return total


@kernel
def column_moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean, its sum of squares about that, and a bound on its distance from it."""
    n, d = X.shape
    sums, squares, reach = np.zeros(d), np.zeros(d), np.zeros(d)
    quarter = -(-n // 4)
    for i in range(quarter):
        # Measured from the first row, a constant column's are exact. That row also pads the last.
        i1, i2, i3 = i + quarter, i + 2 * quarter, i + 3 * quarter
        i1, i2, i3 = i1 * (i1 < n), i2 * (i2 < n), i3 * (i3 < n)
        for j in range(d):
            origin = np.float64(X[0, j])
            a, b, c, e = X[i, j] - origin, X[i1, j] - origin, X[i2, j] - origin, X[i3, j] - origin
            sums[j] += a + b + c + e
            part = a * a + b * b + c * c + e * e
            squares[j] += part
            reach[j] = part if part > reach[j] else reach[j]
    for j in range(d):
        excess = sums[j] / n
        squares[j] -= sums[j] * excess
        sums[j], reach[j] = X[0, j] + excess, np.sqrt(reach[j]) + abs(excess)
    return sums, squares, reach


@kernel
def quantise(X: np.ndarray, means: np.ndarray, scales: np.ndarray, levels: np.ndarray) -> None:
    """levels = (X − means)·scales, to the nearest whole number."""
    n, d = X.shape
    for i in range(n):
        for j in range(d):
            levels[i, j] = np.int32(np.floor((X[i, j] - means[j]) * scales[j] + 0.5))


@kernel
def sparse_moments(X: Rows, d: int, weights: np.ndarray) -> np.ndarray:
    """[X 1]ᵀ·weights and [X 1]²ᵀ·weights, side by side."""
    data, indices, indptr = X
    moments = np.zeros((d + 1, 2))
    for i in range(len(weights)):
        weight = weights[i]
        for k in range(indptr[i], indptr[i + 1]):
            column, value = indices[k], data[k]
            moments[column, 0] += weight * value
            moments[column, 1] += weight * value * value
        moments[d, 0] += weight
    moments[d, 1] = moments[d, 0]
    return moments


@kernel
def gather(X: np.ndarray, features: np.ndarray, columns: np.ndarray) -> None:
    """columns[k] = [X 1][:, features[k]], for X in either memory order."""
    n, d = X.shape
    # In C order, eight rows at a time fill one cache line of each column.
    blocks = n // 8 if X.flags.c_contiguous else 0
    for block in range(blocks):
        for k in range(len(features)):
            j = features[k]
            if j < d:
                for i in range(8):
                    columns[k, 8 * block + i] = X[8 * block + i, j]
    for k in range(len(features)):
        j = features[k]
        for i in range(np.uint64(8 * blocks if j < d else 0), np.uint64(n)):
            columns[k, i] = X[i, j] if j < d else 1.0


@kernel
def sparse_gather(
    X: Rows, d: int, features: np.ndarray, starts: np.ndarray, data: np.ndarray, rows: np.ndarray
) -> None:
    """Write the values and row numbers of [X 1][:, features[k]] from position starts[k] on."""
    values, indices, indptr = X
    # Where each column's next value goes, counted from 1; 0 for one that is not wanted.
    cursor, one = np.zeros(d + 1, dtype=np.uint32), np.uint32(1)
    any_stored = False
    for slot in range(len(features)):
        cursor[features[slot]] = starts[slot] + 1
        any_stored |= features[slot] < d
    wanted = np.empty(d + 1, dtype=np.uint64)
    for i in range(len(indptr) - 1):
        # Listing the wanted values first spares a branch that no processor could predict.
        count = np.uint64(0)
        for k in range(indptr[i], indptr[i + any_stored]):
            wanted[count] = k
            count += np.uint64(cursor[indices[k]] > 0)
        for position in range(count):
            column, value = indices[wanted[position]], values[wanted[position]]
            at = cursor[column]
            data[at - one], rows[at - one], cursor[column] = value, i, at + one
        at = cursor[d]
        if at > 0:
            data[at - one], rows[at - one], cursor[d] = 1.0, i, at + one


@kernel
def column_counts(X: Rows, d: int) -> np.ndarray:
    """How many values each column of a sparse [X 1] holds."""
    _, indices, indptr = X
    counts = np.zeros(d + 1, dtype=np.int32)
    for k in range(indptr[-1]):
        counts[indices[k]] += 1
    counts[d] = len(indptr) - 1
    return counts
