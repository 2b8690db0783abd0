"""The least squares models on inputs of every shape, against scikit-learn's fastest solver."""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_time, data_bytes, duration, peak_bytes, print_header, print_row
from lrbench import LeastSquaresClassifier
from lrbench.errors import InputError
from lrbench.models.kernel_ridge import KernelRidgeClassifier
from lrbench.models.least_squares import WithinClassScatterClassifier
from lrbench.models.surface_entries import ENTRIES
from lrbench.solvers.lifts import PolynomialLift, QuadraticLift

ALPHA, N_CLASSES, ACCURACY = 1.0, 3, 1e-6
# A peer is not given a lift larger than this; it holds two or three copies.
PEER_VALUES = 200_000_000


class Shape(NamedTuple):
    n: int
    d: int
    kind: str = "float64"


TALL, WIDE, SPARSE = Shape(200_000, 100), Shape(100, 50_000), Shape(20_000, 50_000, "sparse")
VOLUME = Shape(500, 100_000)
EVERY = [Shape(50, 10), TALL, WIDE, WIDE._replace(kind="float32"), VOLUME, SPARSE]
LINEAR = [*EVERY, TALL._replace(kind="float32"), Shape(20_000, 100), Shape(100, 5_000)]
# Sizes at which the peers can hold the lift, or the kernel matrix.
QUADRATIC = [*EVERY, Shape(5_000, 12), Shape(100, 300)]
MODELS = {
    "lsr": [*LINEAR, SPARSE._replace(n=2_000), Shape(5_000, 2_000, "float32")],
    "dlsr": [*EVERY, Shape(20_000, 100), Shape(100, 5_000), SPARSE._replace(n=2_000)],
    "wcsdlsr": EVERY,
    "hqslsr": [*QUADRATIC, Shape(20_000, 40, "float32")],
    "sqslsr": QUADRATIC,
    "krr-r": [*EVERY, Shape(2_000, 100)],
    "krr-p": [*EVERY, Shape(2_000, 100), Shape(20_000, 40)],
}


@cache
def problem(shape: Shape, seed: int = 0) -> tuple[Any, np.ndarray]:
    """Overlapping classes. Dense features share five factors; sparse ones are 0.1% full."""
    (n, d, kind), rng = shape, np.random.default_rng(seed)
    if kind == "sparse":
        X = sparse.random_array((n, d), density=1e-3, rng=rng).tocsr()
        scores = X @ rng.normal(size=(d, N_CLASSES))
        return X, (scores + scores.std() / 2 * rng.normal(size=scores.shape)).argmax(axis=1)
    y = rng.permutation(np.arange(n) % N_CLASSES)
    factors = rng.normal(size=(n, 5)) + rng.normal(size=(N_CLASSES, 5))[y]
    X = factors @ rng.normal(size=(5, d)) / 3 + rng.normal(size=(n, d))
    return X.astype(kind), y


def peers(soft: bool, Z: Any) -> Iterator[list[Any]]:
    """For each of scikit-learn's solvers, its settings from the loosest to the tightest."""
    tolerances = [1e-3, 3e-4, 1e-4, 1e-5, 1e-6]
    if soft:
        svc = partial(LinearSVC, C=0.5 / ALPHA, random_state=0)
        if Z.shape[1] > Z.shape[0]:
            yield [svc(dual=True, tol=tol) for tol in (1e-2, 3e-3, *tolerances)]
        yield [svc(dual=False, tol=tol) for tol in (1e-3, 1e-4, 1e-5, 1e-6)]
        return
    if not sparse.issparse(Z):
        yield [RidgeClassifier(ALPHA, solver="cholesky")]
    for solver in ("lsqr", "sparse_cg"):
        yield [RidgeClassifier(ALPHA, solver=solver, tol=tol) for tol in tolerances]


def excess(peer: Any, Z: np.ndarray, y: np.ndarray, model: Any) -> float:
    """How far the peer is above the model, relatively, by the peer's own objective.

    Its targets are ±1, and LIBLINEAR penalises the intercept too, which favours the peer here.
    """

    def objective(coef: np.ndarray, intercept: np.ndarray) -> float:
        slack = 1 - (2 * np.eye(N_CLASSES)[y] - 1) * (Z @ coef.T + intercept)
        loss = np.sum((slack.clip(min=0) if model.soft else slack) ** 2)
        return loss + ALPHA * (np.sum(coef**2) + model.soft * np.sum(intercept**2))

    ours = objective(2 * model.coef_, 2 * model.intercept_ - 1)
    return objective(peer.coef_.astype(np.float64), peer.intercept_) / ours - 1


def least_time(call: Callable[[], Any]) -> float:
    """A first run pays for fresh memory, so a quick one is repeated."""
    first = best_time(call, 0, False)[0]
    return min(first, best_time(call, 0.3, False)[0]) if first < 1.5 else first


def kernel_peer(model: Any, X: np.ndarray, y: np.ndarray) -> tuple[float, str] | None:
    """KernelRidge, or Ridge on the polynomial's features where they are fewer than the rows."""
    Y, lift = np.eye(N_CLASSES, dtype=X.dtype)[y], PolynomialLift(model.gamma)
    if model.kernel == "poly" and (width := lift.width(X.shape[1])) < len(X):
        if len(X) * width > PEER_VALUES:
            return None
        ridge = Ridge(ALPHA, fit_intercept=False)
        return least_time(lambda: ridge.fit(lift.features(X), Y)), "Ridge"
    peer = KernelRidge(ALPHA, kernel=model.kernel, gamma=model.gamma, degree=2)
    return least_time(partial(peer.fit, X, Y)), "KernelRidge"


def fastest_peer(model: Any, X: Any, y: np.ndarray) -> tuple[float, str] | None:
    """The time of the quickest setting that reaches the objective, or else of the closest one."""
    if isinstance(model, WithinClassScatterClassifier):
        return None
    if isinstance(model, KernelRidgeClassifier):
        return kernel_peer(model, X, y)
    linear = isinstance(model, LeastSquaresClassifier)
    if not linear and len(X) * QuadraticLift().width(X.shape[1]) > PEER_VALUES:
        return None

    def lift(X: Any) -> Any:
        return X if linear else QuadraticLift().features(X).astype(X.dtype, copy=False)

    Z, tried, to_beat = lift(X), [], np.inf
    for settings in peers(model.soft, Z):
        for peer in settings:
            fit = partial(lambda peer: peer.fit(lift(X), y), peer)
            seconds = best_time(fit, 0, False)[0]
            above = max(excess(peer, Z, y, model), ACCURACY)
            if above == ACCURACY and seconds < min(2, 2 * to_beat):
                seconds = min(seconds, least_time(fit))
            solver = ("dual" if peer.dual else "primal") if model.soft else peer.solver
            short = f", {above:.0e} above" if above > ACCURACY else ""
            tried.append((f"{above:.0e}", seconds, f"{type(peer).__name__} ({solver}{short})"))
            to_beat = to_beat if short else min(to_beat, seconds)
            if seconds >= to_beat:
                break
    return min(tried, key=lambda row: (float(row[0]), row[1]))[1:]


def measure(model: Any, X: Any, y: np.ndarray) -> tuple[float, int]:
    """A fit's seconds and peak bytes. A fit of many seconds is run once, for both."""
    fit = partial(model.fit, X, y)
    with threadpool_limits(1):
        start = time.perf_counter()
        peak = peak_bytes(fit)
        seconds = time.perf_counter() - start
    return (seconds, peak) if seconds > 10 else (least_time(fit), peak_bytes(fit))


def print_fit(name: str, shape: Shape) -> None:
    entry, (X, y) = ENTRIES[name], problem(shape)
    model = entry.estimator(ALPHA, **entry.params)
    if isinstance(model, KernelRidgeClassifier):
        model.set_params(gamma=1 / shape.d)
    cells = entry.label, f"{shape.n:,} × {shape.d:,}, {shape.kind}"
    try:
        ours, peak = measure(model, X, y)
    except InputError as error:
        reason = "sparse rows" if sparse.issparse(X) else str(error).split(":")[0].lower()
        print_row(*cells, f"Refused: {reason}", *[""] * 4)
        return
    size = data_bytes(X)
    against = "none", "", ""
    if peer := fastest_peer(model, X, y):
        against = peer[1], duration(peer[0]), f"{peer[0] / ours:.1f}×"
    print_row(*cells, duration(ours), *against, f"{peak / 1e6:.3g} MB, {peak / size:.1f}× the data")


def shapes() -> None:
    columns = ["Model", "Data", "lrbench", "Peer", "Peer's time", "Speed-up", "Peak memory"]
    print_header("Least squares models: one fit, at equal objective (target 2×)", columns)
    for name, sizes in MODELS.items():
        for shape in sizes:
            print_fit(name, shape)
