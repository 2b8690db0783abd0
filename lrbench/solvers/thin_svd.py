"""The thin SVD, from the smaller Gram matrix where that is accurate."""

import numpy as np

# Below this ratio of its eigenvalues or pivots, a Gram matrix has lost too many digits.
WELL_CONDITIONED = 1e-7


def thin_svd(A: np.ndarray, most_rank: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, s and Vᵀ of a float64 matrix whose rank is known to be at most `most_rank`."""
    is_wide = len(A) < A.shape[1]
    tall = A.T if is_wide else A
    squares, short = np.linalg.eigh(tall.T @ tall)
    squares, short = squares[::-1][:most_rank], short[:, ::-1][:, :most_rank].copy()
    if squares[-1] > WELL_CONDITIONED * squares[0]:
        singular = np.sqrt(squares)
        if is_wide:
            return short, singular, (short / singular).T @ A
        return A @ (short / singular), singular, short.T
    left, singular, right = np.linalg.svd(A, full_matrices=False)
    rank = np.count_nonzero(singular >= max(A.shape) * np.finfo(float).eps * singular[0])
    return left[:, :rank], singular[:rank], right[:rank]
