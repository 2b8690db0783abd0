"""The inner loops of a working set, over its members."""

import numpy as np

from lrbench.solvers.jit import kernel
from lrbench.solvers.rows import Rows, row_moments

# A feature whose gradient is this share of its l1 is likely to be needed soon.
NEAR = 0.8
VIOLATING = 1 + 1e-10


@kernel
def total(values: np.ndarray) -> float:
    """As values.sum(), whose overhead a small fit would notice."""
    result = 0.0
    for k in range(len(values)):
        result += values[k]
    return result


@kernel
def score(
    gradient: np.ndarray, l1: np.ndarray, is_member: np.ndarray
) -> tuple[np.ndarray, int, int]:
    """Turn each gradient into its ratio to l1. Returns the outsiders that are near violating
    optimality, how many do, and how many of those are unpenalised."""
    candidates = np.empty(len(gradient), dtype=np.int64)
    near = violators = unpenalised = 0
    for j in range(len(gradient)):
        gradient[j] = abs(gradient[j]) / l1[j] if gradient[j] != 0.0 else 0.0
        if gradient[j] > NEAR and not is_member[j]:
            candidates[near] = j
            near += 1
            violators += gradient[j] > VIOLATING
            unpenalised += l1[j] == 0.0
    return candidates[:near], violators, unpenalised


@kernel
def spread(members: np.ndarray, means: np.ndarray, w: np.ndarray, weights: np.ndarray) -> None:
    offset = 0.0
    for k in range(len(w)):
        weights[members[k]] = w[k]
        offset += means[k] * w[k]
    weights[-1] -= offset


@kernel
def collect(
    members: np.ndarray, means: np.ndarray, squared_norms: np.ndarray, product: np.ndarray
) -> np.ndarray:
    collected = np.empty(len(members))
    for k in range(len(members)):
        # Rounding must not give a constant column a weight.
        is_constant = squared_norms[k] == 0.0
        collected[k] = 0.0 if is_constant else product[members[k]] - means[k] * product[-1]
    return collected


@kernel
def centre(
    values: np.ndarray,
    starts: np.ndarray,
    features: np.ndarray,
    d: int,
    n: int,
    wanted: bool,
    in_place: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The means to take out of columns that lie end to end, and the squared norms left."""
    means, squared_norms = np.zeros(len(features)), np.empty(len(features))
    for k in range(len(features)):
        first, end = np.uint64(starts[k]), np.uint64(starts[k + 1])
        # Only a column without zeros can be centred at no cost in sparsity.
        if wanted and features[k] < d and end - first == n:
            # Measured from the first value, a constant column's mean is exact.
            origin, excess = np.float64(values[first]), 0.0
            for i in range(first, end):
                excess += values[i] - origin
            means[k] = origin + excess / n
        mean, squares = means[k], 0.0
        for i in range(first, end):
            centred = values[i] - mean
            squares += centred * centred
            if in_place:
                values[i] = centred
        squared_norms[k] = squares
    return means, squared_norms


@kernel
def weighted_moments(C: Rows, size: int, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sums, squares = np.empty(size), np.empty(size)
    for k in range(size):
        sums[k], squares[k] = row_moments(C, np.uint64(k), weights)
    return sums, squares


@kernel
def move_up_sparse(
    data: np.ndarray, indices: np.ndarray, starts: np.ndarray, slots: np.ndarray
) -> None:
    at = 0
    for slot in slots:
        for k in range(starts[slot], starts[slot + 1]):
            data[at], indices[at] = data[k], indices[k]
            at += 1


@kernel
def move_up(store: np.ndarray, slots: np.ndarray) -> None:
    for k in range(len(slots)):
        if slots[k] != k:
            for i in range(store.shape[1]):
                store[k, i] = store[slots[k], i]
