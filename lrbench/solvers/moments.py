"""The sums of a regression on quadratic features, from the fourth moments of (x, 1).

Their Gram matrix holds most moments three times over. Here each is computed once.
"""

import numpy as np
from scipy import sparse

from lrbench.solvers.jit import kernel
from lrbench.solvers.lifted_sums import Sums
from lrbench.solvers.products import SMALL_PRODUCT, STRIP, aligned_zeros, mirror, multiply

_PANEL_ROWS, _PANEL_PAIRS = 128, 32


def moments_pay(n: int, d: int) -> bool:
    """Whether the saving outweighs copying the moments to their places."""
    return d >= 10 and n >= 2000


def moment_sums(X: np.ndarray, targets: np.ndarray, scale: np.ndarray, shifted: bool) -> Sums:
    """For z = scale·[x_i·x_j for i ≤ j; x; 1], cut to the length of `scale`."""
    d = X.shape[1]
    first, second = np.triu_indices(d)
    first = np.append(first, np.arange(d + 1))[: len(scale)]
    second = np.append(second, np.full(d + 1, d))[: len(scale)]
    # The point of each feature's range nearest to 0: then the terms below all have one sign.
    centre = np.clip(0.0, *_ranges(X)) * shifted
    gram, products = _pair_sums(X, centre, targets, first, second, scale)
    origin = np.zeros(len(scale))
    if centre.any():
        # With x = v + c, x_i·x_j − c_i·c_j = v_i·v_j + c_i·v_j + c_j·v_i.
        pairs = np.flatnonzero(second < d)
        rows, linear = np.tile(pairs, 2), len(pairs) + np.append(second[pairs], first[pairs])
        factors = centre[np.append(first[pairs], second[pairs])] * scale[rows] / scale[linear]
        move = sparse.eye_array(len(scale)) + sparse.csr_array(
            (factors, (rows, linear)), gram.shape
        )
        gram = move @ gram
        gram, products = move @ gram.T, products @ move.T
        extended = np.append(centre, 1.0)
        origin = scale * extended[first] * extended[second]
    return Sums(gram, np.ascontiguousarray(products), origin)


@kernel
def _ranges(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.full(X.shape[1], np.inf), np.full(X.shape[1], -np.inf)
    for i in range(len(X)):
        for j in range(X.shape[1]):
            low[j] = X[i, j] if X[i, j] < low[j] else low[j]
            high[j] = X[i, j] if X[i, j] > high[j] else high[j]
    return low, high


@kernel
def _pair_sums(
    X: np.ndarray,
    centre: np.ndarray,
    targets: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    scale: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """`Sums` of the features scale·v[first]·v[second], for v = (x − centre, 1)."""
    moments, column, row = _moments(X, centre, targets)
    n_classes, m, d = len(targets), len(scale), X.shape[1]
    gram, products = np.empty((m, m)), np.empty((n_classes + 1, m))
    for p in range(m):
        a, b = first[p], second[p]
        for k in range(n_classes):
            products[k, p] = scale[p] * moments[row[a, b] + k, column[a, b]]
        for q in range(p, m + 1):
            c, e = (first[q], second[q]) if q < m else (d, d)
            inner, outer = max(a, c), min(b, e)
            j, k, last = min(inner, outer), max(inner, outer), max(b, e)
            at = row[k, last] + n_classes + j * (j + 1) // 2 + min(a, c)
            if q < m:
                gram[p, q] = scale[p] * scale[q] * moments[at, column[k, last]]
            else:
                products[n_classes, p] = scale[p] * moments[at, column[k, last]]
    mirror(gram)
    return gram, products


@kernel
def _moments(
    X: np.ndarray, centre: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Σ v_k·v_l times each target, and then times each v_i·v_j with i ≤ j ≤ k, ordered by j.

    The sums of a pair k ≤ l run down from moments[row[k, l], column[k, l]]. A panel of neighbouring
    pairs shares its rows, and is one matrix product.
    """
    n, size, n_classes = len(X), X.shape[1] + 1, len(targets)
    n_pairs = size * (size + 1) // 2
    n_panels = -(-n_pairs // _PANEL_PAIRS)
    pairs, starts = (
        np.zeros((2, n_panels * _PANEL_PAIRS), np.uint32),
        np.zeros(n_panels + 1, np.int64),
    )
    row, column, count = np.zeros((size, size), np.int64), np.zeros((size, size), np.int64), 0
    for k in range(size):
        for last in range(k, size):
            panel, column[k, last] = divmod(count, _PANEL_PAIRS)
            pairs[0, count], pairs[1, count], row[k, last] = k, last, starts[panel]
            starts[panel + 1] = starts[panel] + n_classes + (k + 1) * (k + 2) // 2
            count += 1

    moments, v = aligned_zeros(starts[-1], _PANEL_PAIRS), aligned_zeros(size, _PANEL_ROWS)
    left, right = (
        aligned_zeros(n_classes + n_pairs, _PANEL_ROWS),
        aligned_zeros(_PANEL_ROWS, _PANEL_PAIRS),
    )
    most = SMALL_PRODUCT // (_PANEL_ROWS * _PANEL_PAIRS * STRIP) * STRIP
    for start in range(0, n, _PANEL_ROWS):
        rows = min(_PANEL_ROWS, n - start)
        for s in range(rows):
            for j in range(size - 1):
                v[j, s] = X[start + s, j] - centre[j]
            v[size - 1, s] = 1.0
            for k in range(n_classes):
                left[k, s] = targets[k, start + s]
        for j in range(size):
            for i in range(j + 1):
                out = left[n_classes + j * (j + 1) // 2 + i]
                for s in range(rows):
                    out[s] = v[i, s] * v[j, s]
        for panel in range(n_panels):
            for c in range(_PANEL_PAIRS):
                k, last = pairs[0, panel * _PANEL_PAIRS + c], pairs[1, panel * _PANEL_PAIRS + c]
                source = left[n_classes + last * (last + 1) // 2 + k]
                for s in range(rows):
                    right[s, c] = source[s]
            sums = moments[starts[panel] : starts[panel + 1]]
            for top in range(0, len(sums), most):
                part = sums[top : top + most]
                multiply(left[top : top + len(part), :rows], right[:rows], part, 1.0)
    return moments, column, row
