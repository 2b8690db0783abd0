"""The quadratic-surface models against scikit-learn and plain NumPy."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, minmax_scale

from benchmarks.surface_shapes import shapes
from benchmarks.timing import best_time, duration, peak_bytes, print_header, print_row
from lrbench import QuadraticSurfaceClassifier
from lrbench.data import load
from lrbench.solvers.lifts import QuadraticLift

ALPHAS = 2.0 ** np.arange(-8, 9)
Folds = list[tuple[np.ndarray, np.ndarray]]


def algorithm_1(Z: np.ndarray, Y: np.ndarray, alpha: float) -> tuple[np.ndarray, np.ndarray, int]:
    """The paper's Algorithm 1 in plain NumPy, centring without its n × n matrix: W, c and steps."""
    mean = Z.mean(axis=0)
    centred = Z - mean
    V = np.linalg.inv(centred.T @ centred + alpha * np.eye(Z.shape[1])) @ centred.T
    B, drag, last_W, last_c = 2 * Y - 1, 0.0, 0.0, 0.0
    for step in range(1, 21):  # noqa: B007
        targets = Y + B * drag
        W = V @ targets
        c = targets.mean(axis=0) - mean @ W
        drag = np.maximum(B * (Z @ W + c - Y), 0)
        if np.sum((W - last_W) ** 2) + np.sum((c - last_c) ** 2) <= 1e-3:
            break
        last_W, last_c = W, c
    return W, c, step


def our_search(X: np.ndarray, y: np.ndarray, folds: Folds, **params: Any) -> float:
    """Score every α on every fold, refit the best, and return its mean accuracy."""
    model, accuracy = QuadraticSurfaceClassifier(**params), np.zeros(len(ALPHAS))
    settings = [{"alpha": alpha} for alpha in ALPHAS]
    for train, test in folds:
        truth = y[test]
        for point in model.path(X[train], y[train], X[test])(settings):
            correct = np.count_nonzero(point.decision.argmax(axis=1) == truth)
            accuracy[point.position] += correct / len(test)
    model.set_params(alpha=ALPHAS[accuracy.argmax()]).fit(X, y)
    return accuracy.max() / len(folds)


def grid_search(X: np.ndarray, y: np.ndarray, folds: Folds) -> float:
    pipeline = make_pipeline(PolynomialFeatures(include_bias=False), RidgeClassifier())
    return (
        GridSearchCV(pipeline, {"ridgeclassifier__alpha": ALPHAS}, cv=folds).fit(X, y).best_score_
    )


def leave_one_out_search(X: np.ndarray, y: np.ndarray, folds: Folds) -> None:
    make_pipeline(PolynomialFeatures(include_bias=False), RidgeClassifierCV(ALPHAS)).fit(X, y)


def numpy_search(X: np.ndarray, y: np.ndarray, folds: Folds) -> float:
    Z, Y, accuracy = QuadraticLift().features(X), np.eye(y.max() + 1)[y], np.zeros(len(ALPHAS))
    for train, test in folds:
        Z_train, Y_train, Z_test = Z[train], Y[train], Z[test]
        for position, alpha in enumerate(ALPHAS):
            W, c, _ = algorithm_1(Z_train, Y_train, alpha)
            accuracy[position] += np.mean((Z_test @ W + c).argmax(axis=1) == y[test])
    algorithm_1(Z, Y, ALPHAS[accuracy.argmax()])
    return accuracy.max() / len(folds)


SEARCHES: list[tuple[str, dict[str, Any], str, Callable[..., float | None], str]] = [
    ("HQSLSR", {}, "GridSearchCV", grid_search, "10×"),
    ("HQSLSR", {}, "RidgeClassifierCV", leave_one_out_search, "1×"),
    ("SQSLSR, Algorithm 1", {"soft": True, "solver": "paper"}, "NumPy", numpy_search, "5×"),
]


def problems() -> Iterator[tuple[str, np.ndarray, np.ndarray, Folds]]:
    for name in ("iris", "vehicle", "yeast", "segmentation"):
        dataset = load(name)
        X, y = minmax_scale(dataset.X), dataset.y
        yield name, X, y, list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))


def searches() -> None:
    columns = ["Data", "Model", "lrbench", "Peer", "Peer's time", "Speed-up", "Target", "Accuracy"]
    print_header("Quadratic surfaces: 17 values of λ, 5 folds, and the refit", columns)
    for name, X, y, folds in problems():
        for label, params, peer_name, peer, target in SEARCHES:
            ours, accuracy = best_time(partial(our_search, X, y, folds, **params))
            theirs, peer_accuracy = best_time(partial(peer, X, y, folds))
            scores = f"{accuracy:.3f}" + (f" (peer {peer_accuracy:.3f})" if peer_accuracy else "")
            times = duration(ours), peer_name, duration(theirs), f"{theirs / ours:.1f}×"
            print_row(name, label, *times, target, scores)


def large_fits() -> None:
    print_header("One large fit", ["Model", "Data", "Time", "Memory beyond the data"])
    rng = np.random.default_rng(0)
    for soft, n, d in [(False, 1_000_000, 20), (False, 2_000, 1_000), (True, 100, 50_000)]:
        X = rng.normal(size=(n, d))
        y = np.digitize(X[:, 0] * X[:, 1], [-0.3, 0.3])
        fit = partial(QuadraticSurfaceClassifier(soft=soft).fit, X, y)
        seconds, peak = best_time(fit, warm_up=False)[0], peak_bytes(fit)
        print_row(
            "SQSLSR" if soft else "HQSLSR",
            f"{n:,} × {d:,}",
            duration(seconds),
            f"{peak / 1e6:.0f} MB",
        )


def main() -> None:
    # Algorithm 1 reaches its step cap, and Yeast has a class with as few rows as folds.
    with warnings.catch_warnings(action="ignore"):
        searches()
        large_fits()
        shapes()


if __name__ == "__main__":
    main()
