"""The exact LR-SS solver on inputs of every shape: time against peers, and peak memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.smooth_peers import fastest_peer, say_if_adelie_is_missing
from benchmarks.smooth_problems import Problem, volume
from benchmarks.timing import best_time, data_bytes, duration, peak_bytes, print_header, print_row
from lrbench import SmoothLogisticRegression


def labelled(X: Any, informative: int) -> tuple[Any, np.ndarray]:
    rng = np.random.default_rng(1)
    z = X[:, :informative] @ rng.normal(size=informative)
    return X, (3 * z / z.std() + rng.logistic(size=len(z)) > 0).astype(int)


def inputs() -> Iterator[tuple[str, Any, np.ndarray]]:
    """Each large shape at a tenth of its size, then in full."""
    rng = np.random.default_rng(0)
    yield "Tiny", *labelled(rng.normal(size=(50, 10)), 3)
    for n in 20_000, 200_000:
        yield "Tall", *labelled(rng.normal(size=(n, 100)), 30)
    for d in 5_000, 50_000:
        yield "Wide", *labelled(rng.normal(size=(100, d)), 10)
    for n in 2_000, 20_000:
        X = sparse.random_array((n, 50_000), density=1e-3, rng=rng).tocsr()
        yield "Sparse", *labelled(X, 2000)
    for n in 500, 5_000:
        X, y = labelled(rng.normal(size=(n, 2000)).astype(np.float32), 100)
        yield "float32", X, y
    yield "float32 in Fortran order", np.asfortranarray(X), y
    factors = rng.normal(size=(5000, 5)) @ rng.normal(size=(5, 800)) / 2
    yield "Correlated", *labelled(factors + rng.normal(size=factors.shape), 60)


def problems() -> Iterator[Problem]:
    for name, X, y in inputs():
        lambda1 = 0.1 * SmoothLogisticRegression().lambda_max(X, y)
        yield Problem(f"{name}, L1", X, y, lambda1)
        yield Problem(f"{name}, elastic net", X, y, lambda1, 10 * lambda1)
        yield Problem(f"{name}, ridge", X, y, 0.0, 1.0)
    for shape in (25, 20, 20), (50, 50, 40):
        X, y = volume(500, shape)
        lambda1 = 0.1 * SmoothLogisticRegression().lambda_max(X, y)
        yield Problem("Volume, L1", X, y, lambda1)
        yield Problem("Volume, GraphNet", X, y, lambda1, 10 * lambda1, "graphnet", shape)


def main() -> None:
    columns = ["Problem", "Size", "lrbench", "Memory / X", "Fastest peer", "Its time", "Speed-up"]
    print_header("LR-SS on inputs of every shape", columns)
    for problem in problems():
        ours, model = best_time(problem.fit, budget=0.2)
        assert model.converged_
        cells = [problem.name, "{:,} × {:,}".format(*problem.X.shape), duration(ours)]
        cells.append(f"{peak_bytes(problem.fit) / data_bytes(problem.X):.1f}")
        # glum, the one peer for a Laplacian, would need its matrix dense.
        if problem.smoothing == "identity":
            theirs, peer = fastest_peer(problem, model.objective_)
            print_row(*cells, peer, duration(theirs), f"{theirs / ours:.1f}×")
        else:
            print_row(*cells, "none", "", "")
    say_if_adelie_is_missing()


if __name__ == "__main__":
    main()
