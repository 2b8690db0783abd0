"""Pearson correlations between features, and the graph that joins the correlated ones."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from lrbench.limits import EDGES

# Features are screened a band at a time, against tiles that fit in the cache.
_BAND, _TILE = 256, 768
_BLOCK_VALUES = 1 << 20
# Where the screen passes most features, it is tried again only after this many bands.
_RETRY = 8
# A column is constant when its spread is this small beside its mean: what is left is rounding.
_CONSTANT = 1e-12
# Keeps exact duplicates joined at a threshold of 1.
_ROUNDING = 1e-12

# From a band's first feature: which of those from there on may be joined to one in the band.
_Screen = Callable[[int], np.ndarray]


def correlation_graph(
    X: Any, threshold: float, sample_weight: np.ndarray | None = None
) -> sparse.csr_array:
    """An edge of weight |ρ| wherever |ρ| ≥ threshold, each once: the upper triangle.

    A constant column has no edges. Memory grows with the edges, never with the pairs.
    """
    n_features = X.shape[1]
    indptr = np.zeros(n_features + 1, dtype=np.int32)
    heads, weights = [], []
    n_edges = 0
    least = max(threshold - _ROUNDING, _ROUNDING)
    for start, others, block in _upper_blocks(X, least, sample_weight):
        height, width = block.shape
        np.abs(block, out=block)
        joined = block >= least
        joined[:, :_BAND] &= others[:_BAND] > np.arange(start, start + height)[:, None]
        found = np.flatnonzero(joined)
        row_ends = np.searchsorted(found, np.arange(1, height + 1) * width)
        indptr[start + 1 : start + height + 1] = n_edges + row_ends
        n_edges += len(found)
        EDGES.check(n_edges, "Raise the correlation threshold, or filter the features first.")
        heads.append(others.take(found.astype(np.int32) % width))
        weights.append(np.minimum(block.take(found), 1.0))
    return sparse.csr_array(
        (np.concatenate(weights), np.concatenate(heads), indptr), shape=(n_features, n_features)
    )


def _unit_columns(X: np.ndarray, sample_weight: np.ndarray | None = None) -> np.ndarray:
    """Columns whose inner products are the correlations. A constant column becomes zero."""
    share = _shares(X.shape[0], sample_weight)
    columns = X.astype(np.float64)
    mean = share @ columns
    columns -= mean
    columns *= np.sqrt(share)[:, None]
    columns *= _inverse_spread(np.einsum("ij,ij->j", columns, columns), (_CONSTANT * mean) ** 2)
    return columns


def _unit_sparse(X: Any, sample_weight: np.ndarray | None) -> tuple[Any, np.ndarray]:
    """Columns scaled as in `_unit_columns` but not centred, to stay sparse; and their means."""
    share = _shares(X.shape[0], sample_weight)
    mean = X.T @ share
    columns = sparse.csc_array(sparse.diags_array(np.sqrt(share)) @ X)
    scale = _inverse_spread(columns.power(2).sum(axis=0) - mean**2, _CONSTANT * mean**2)
    return columns @ sparse.diags_array(scale, format="csc"), mean * scale


def _upper_blocks(
    X: Any, least: float, sample_weight: np.ndarray | None
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Runs of rows of the correlation matrix: the first row, the columns given, and the values.

    No column is left out that reaches `least` on the right of the diagonal.
    """
    n_features = X.shape[1]
    if sparse.issparse(X):
        columns, mean = _unit_sparse(X, sample_weight)
        screen = _sparse_screen(columns, mean, least)
    else:
        columns = _unit_columns(X, sample_weight)
        screen = _dense_screen(columns, least)
    helps = True
    for start in range(0, n_features, _BAND):
        stop = min(start + _BAND, n_features)
        others = np.arange(start, n_features, dtype=np.int32)
        chosen: Any = slice(start, None)
        if len(others) > _BAND and (helps or start % (_RETRY * _BAND) == 0):
            passed = screen(start)
            if helps := bool(passed.mean() < 0.5):
                others = chosen = others[passed]
        right, height = columns[:, chosen], max(32, _BLOCK_VALUES // max(len(others), 1))
        for first in range(start, stop, height):
            rows = slice(first, min(first + height, stop))
            block = columns[:, rows].T @ right
            if sparse.issparse(block):
                block = block.toarray()
                block -= np.outer(mean[rows], mean[chosen])
            yield first, others, block


def _dense_screen(columns: np.ndarray, least: float) -> _Screen:
    single = cache(lambda: columns.astype(np.float32))
    # Twice the most that rounding can change a product of unit vectors, in any order of summing.
    bar = least - (len(columns) + 2) * float(np.finfo(np.float32).eps)

    def screen(start: int) -> np.ndarray:
        rest = single()[:, start:]
        band = np.ascontiguousarray(rest[:, :_BAND].T)
        tiles = (band @ rest[:, first : first + _TILE] for first in range(0, rest.shape[1], _TILE))
        return np.concatenate([(np.abs(tile, out=tile) >= bar).any(axis=0) for tile in tiles])

    return screen


def _sparse_screen(columns: Any, mean: np.ndarray, least: float) -> _Screen:
    by_rows = columns.tocsr()

    def screen(start: int) -> np.ndarray:
        band = slice(start, start + _BAND)
        # Columns that share no row are correlated through their means alone.
        passed = np.abs(mean) * np.abs(mean[band]).max() >= least
        shared = columns[:, band].T @ by_rows
        offsets = mean[band].repeat(np.diff(shared.indptr)) * mean[shared.indices]
        passed[shared.indices[np.abs(shared.data - offsets) >= least - _ROUNDING / 2]] = True
        return passed[start:]

    return screen


def _shares(n_samples: int, sample_weight: np.ndarray | None) -> np.ndarray:
    weight = np.ones(n_samples) if sample_weight is None else sample_weight
    return weight / weight.sum()


def _inverse_spread(variance: np.ndarray, noise: np.ndarray) -> np.ndarray:
    return 1 / np.sqrt(np.where(variance > noise, variance, np.inf))
