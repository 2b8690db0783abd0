"""The sums over the rows that a regression on lifted features needs, taken in one pass."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from lrbench.solvers.jit import kernel
from lrbench.solvers.products import (
    STRIP,
    add_upper_products,
    aligned_zeros,
    has_small_products,
    mirror,
)

# Up to this width, a few dozen rows and their sums stay in cache.
_NARROW = 500
_CACHED_ROWS, _COPIED_ROWS = 96, 512


class Sums(NamedTuple):
    """For u = z − origin: Σ uuᵀ, and Σ t·u for each indicator t, with Σ u as the last row."""

    gram: np.ndarray
    products: np.ndarray
    origin: np.ndarray


def block_sums(blocks: Iterable[np.ndarray], targets: np.ndarray, shifted: bool) -> Sums:
    """From blocks of lifted rows, and boolean targets (K, n)."""
    done = 0
    for block in blocks:
        if not done:
            # Measuring from any one row prevents cancellation, and makes a constant column zero.
            origin, m = np.multiply(block[0], shifted, dtype=np.float64), block.shape[1]
            width = m + len(targets) + 1
            narrow = m <= _NARROW and has_small_products()
            sums = aligned_zeros(m, width) if narrow else np.zeros((width, width))
        (_add_narrow if narrow else _add_wide)(block, origin, targets, done, sums)
        done += len(block)
    gram = sums[:m, :m].copy()
    mirror(gram)
    return Sums(gram, sums[:m, m:width].T.copy(), origin)


def _add_wide(
    Z: np.ndarray, origin: np.ndarray, targets: np.ndarray, done: int, sums: np.ndarray
) -> None:
    """Add uᵀ[u, t, 1] to `sums`, from the diagonal rightwards."""
    for start in range(0, len(Z), _COPIED_ROWS):
        block = np.empty((min(_COPIED_ROWS, len(Z) - start), len(sums)))
        _extend(Z[start:], origin, targets, done + start, block)
        blas.dsyrk(1.0, block.T, 1.0, sums.T, lower=True, overwrite_c=True)


@kernel
def _add_narrow(
    Z: np.ndarray, origin: np.ndarray, targets: np.ndarray, done: int, sums: np.ndarray
) -> None:
    n = len(Z)
    buffer = aligned_zeros(min(_CACHED_ROWS, n), sums.shape[1])
    for start in range(0, n, _CACHED_ROWS):
        block = buffer[: n - start]
        _extend(Z[start:], origin, targets, done + start, block)
        add_upper_products(block, sums, STRIP)


@kernel
def _extend(
    Z: np.ndarray, origin: np.ndarray, targets: np.ndarray, done: int, block: np.ndarray
) -> None:
    """Fill `block` with [u, t, 1] for the first rows of Z, which follow `done` others."""
    m = Z.shape[1]
    for i in range(len(block)):
        for j in range(m):
            block[i, j] = Z[i, j] - origin[j]
        for k in range(len(targets)):
            block[i, m + k] = targets[k, done + i]
        block[i, m + len(targets)] = 1.0
