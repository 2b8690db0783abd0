"""Other packages' solvers, each timed at the loosest tolerance that reaches the optimum."""

import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.smooth_problems import ACCURACY, Problem
from benchmarks.timing import best_time

# From a problem and a tolerance: seconds, weights and intercept.
Peer = Callable[[Problem, float], tuple[float, np.ndarray, float]]


def time_to_optimum(peer: Peer, problem: Problem, optimum: float, patience: float) -> float:
    """Infinite if the peer never gets there, or takes over `patience` seconds not to."""
    for tol in (float(f"1e-{digits}") for digits in range(1, 14)):
        with warnings.catch_warnings(action="ignore"):
            seconds, w, intercept = peer(problem, tol)
        if problem.objective(w, intercept) <= optimum * (1 + ACCURACY):
            return seconds
        if seconds > patience:
            break
    return np.inf


def _timed(model: Any, X: Any, y: np.ndarray) -> tuple[float, np.ndarray, float]:
    seconds, _ = best_time(lambda: model.fit(X, y), budget=0.03, warm_up=False)
    return seconds, model.coef_, float(np.ravel(model.intercept_)[0])


def _by_column(X: Any) -> Any:
    """Peers that want columns contiguous get them so, off the clock."""
    return sparse.csc_matrix(X) if sparse.issparse(X) else np.asfortranarray(X)


def glum_model(problem: Problem, tol: float, **options: Any) -> Any:
    from glum import GeneralizedLinearRegressor

    strength = problem.lambda1 + problem.lambda2
    return GeneralizedLinearRegressor(
        family="binomial",
        alpha=strength / len(problem.y),
        l1_ratio=problem.lambda1 / strength,
        P2=problem.Q.toarray(),  # glum's own check of a sparse P2 raises an error
        gradient_tol=tol,
        **options,
    )


def glum(problem: Problem, tol: float) -> tuple[float, np.ndarray, float]:
    return _timed(glum_model(problem, tol), _by_column(problem.X), problem.y)


def skglm(problem: Problem, tol: float) -> tuple[float, np.ndarray, float]:
    from skglm import SparseLogisticRegression

    strength = problem.lambda1 + problem.lambda2
    model = SparseLogisticRegression(
        strength / len(problem.y), problem.lambda1 / strength, tol, max_iter=100
    )
    X = _by_column(problem.X)
    if tol == 0.1:  # compile for this kind of X
        model.fit(_by_column(problem.X[:, :3]), problem.y)
    return _timed(model, X, problem.y)


def liblinear(problem: Problem, tol: float) -> tuple[float, np.ndarray, float]:
    from sklearn.linear_model import LogisticRegression

    # liblinear penalises the intercept, less the more it is scaled.
    model = LogisticRegression(
        C=1 / problem.lambda1, l1_ratio=1, solver="liblinear", tol=tol, intercept_scaling=1e3
    )
    return _timed(model.set_params(random_state=0), problem.X, problem.y)


def ridge_peers(X: Any) -> Iterator[tuple[str, Peer]]:
    """scikit-learn's solvers, where each can be the fastest."""
    from sklearn.linear_model import LogisticRegression

    def solve(problem: Problem, tol: float, **options: Any) -> tuple[float, np.ndarray, float]:
        model = LogisticRegression(C=1 / problem.lambda2, tol=tol, max_iter=1000, **options)
        return _timed(model, problem.X, problem.y)

    for solver in ["lbfgs", "newton-cg"] + ["newton-cholesky"] * (X.shape[1] <= 1000):
        yield solver, partial(solve, solver=solver)
    for dual in [False] + [True] * (X.shape[0] < X.shape[1]):
        for scaling in 10, 3:
            options = {"dual": dual, "intercept_scaling": scaling, "random_state": 0}
            yield "liblinear" + ", dual" * dual, partial(solve, solver="liblinear", **options)


def adelie(problem: Problem, tol: float) -> tuple[float, np.ndarray, float]:
    worker, folder = _adelie_worker()
    if tol == 0.1:
        X = _by_column(problem.X)
        parts = {"X": X}
        if sparse.issparse(X):
            parts = {"data": X.data, "indices": X.indices, "indptr": X.indptr}
        np.savez(Path(folder.name, "problem.npz"), y=problem.y, **parts)
    # Its tolerances are on squared changes, so the useful ones are smaller.
    request = [problem.lambda1, problem.lambda2, tol * 1e-3, tol == 0.1]
    print(json.dumps(request), file=worker.stdin, flush=True)
    seconds, w, intercept = json.loads(worker.stdout.readline())
    return seconds, np.array(w), intercept


@cache
def _adelie_worker() -> tuple[Any, Any]:
    folder = tempfile.TemporaryDirectory()
    script = Path(__file__).with_name("smooth_adelie.py")
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    worker = subprocess.Popen(
        [os.environ["ADELIE_PYTHON"], "-I", script, Path(folder.name, "problem.npz")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | threads,
    )
    return worker, folder


def fastest_peer(problem: Problem, optimum: float, patience: float = 10.0) -> tuple[float, str]:
    """The time and name of the fastest of the peers that can state the problem."""
    if problem.smoothing != "identity":
        peers = [("glum", glum)]
    elif problem.lambda1 == 0:
        peers = list(ridge_peers(problem.X))
    else:
        peers = [("adelie", adelie)] * ("ADELIE_PYTHON" in os.environ)
        peers += [("liblinear", liblinear)] * (problem.lambda2 == 0) + [("skglm", skglm)]
    best = np.inf, "none reaches the optimum"
    for name, peer in peers:
        seconds = time_to_optimum(peer, problem, optimum, min(patience, best[0]))
        best = min(best, (seconds, name), key=lambda entry: entry[0])
    return best


def say_if_adelie_is_missing() -> None:
    if "ADELIE_PYTHON" not in os.environ:
        print("\nadelie is left out: set ADELIE_PYTHON to an interpreter that has it (numpy<2).")
