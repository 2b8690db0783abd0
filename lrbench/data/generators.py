"""Simulated data sets, drawn afresh from a seed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lrbench import limits
from lrbench.data.dataset import Dataset, numbered
from lrbench.structure.grid import Grid

Rng = np.random.Generator


def sine(rng: Rng, amplitude: float = 0.5, rows: int = 2000) -> Dataset:
    """Unit Gaussian noise at 200 times; class 1 adds one period of a sine at times 81 to 120."""
    times = np.arange(1, 201)
    signal = np.where((times > 80) & (times <= 120), amplitude * np.sin(np.pi * times / 20), 0.0)
    X = _gaussian(rng, rows, times.size)
    X[rows // 2 :] += signal
    return _stacked(X, [rows // 2, rows - rows // 2], "t", Grid(times.shape), signal)


def noise(rng: Rng, rows: int = 100, features: int = 1000) -> Dataset:
    X = _gaussian(rng, rows, features)
    return _stacked(X, [rows // 2, rows - rows // 2], "x", Grid((features,)))


def parallel_lines(rng: Rng) -> Dataset:
    return _two_curves(rng, lambda t: (t, t + 1), lambda t: (t, t - 1), spread=0.15)


def crossing_lines(rng: Rng) -> Dataset:
    return _two_curves(rng, lambda t: (t, t), lambda t: (t, -t), spread=0.05)


def parabolas(rng: Rng) -> Dataset:
    return _two_curves(rng, lambda t: (t, 2 * t**2 + 1), lambda t: (t, 2 * t**2), spread=0.05)


def circles(rng: Rng) -> Dataset:
    def circle(radius: float) -> Callable:
        return lambda t: (radius * np.cos(np.pi * t), radius * np.sin(np.pi * t))

    return _two_curves(rng, circle(0.5), circle(1.0), spread=0.05)


def three_groups(rng: Rng) -> Dataset:
    centres = np.repeat([[-2.0, 0.0], [0.0, 0.0], [2.0, 0.0]], 20, axis=0)
    return _stacked(rng.normal(centres, 0.3), [20, 20, 20], "x")


def _gaussian(rng: Rng, rows: int, features: int) -> np.ndarray:
    limits.DENSE_VALUES.check(rows * features, "Ask for fewer rows or features.")
    return rng.standard_normal((rows, features))


def _two_curves(rng: Rng, first: Callable, second: Callable, spread: float) -> Dataset:
    """150 noisy points along each of two plane curves, given as functions of t in [−1, 1]."""
    points = np.vstack(
        [np.column_stack(curve(rng.uniform(-1, 1, 150))) for curve in (first, second)]
    )
    return _stacked(rng.normal(points, spread), [150, 150], "x")


def _stacked(
    X: np.ndarray,
    class_sizes: list[int],
    prefix: str,
    layout: Grid | None = None,
    signal: np.ndarray | None = None,
) -> Dataset:
    """A data set whose rows are ordered by class."""
    codes = np.arange(len(class_sizes))
    return Dataset(
        X,
        np.repeat(codes, class_sizes),
        classes=tuple(map(str, codes)),
        feature_names=numbered(X.shape[1], prefix),
        layout=layout,
        signal=signal,
    )


class Generator(NamedTuple):
    draw: Callable[..., Dataset]
    about: str
    citation: str = ""
    parameters: tuple[str, ...] = ()


_LRSS = "Wang, Xie, Wang, Sun, Liu & Zhang (2025), Symmetry 17(2), 151."
_QSLSR = "After the description in the paper on quadratic surface least squares regression."

GENERATORS = {
    "sine": Generator(sine, "A short sine in noise, 200 times", _LRSS, ("amplitude", "rows")),
    "noise": Generator(noise, "Pure noise: nothing beats chance", "", ("rows", "features")),
    "artificial-1": Generator(parallel_lines, "Two parallel lines in the plane", _QSLSR),
    "artificial-2": Generator(crossing_lines, "Two crossing lines in the plane", _QSLSR),
    "artificial-3": Generator(parabolas, "Two parabolas in the plane", _QSLSR),
    "artificial-4": Generator(circles, "Two concentric circles", _QSLSR),
    "artificial-5": Generator(three_groups, "Three groups: left, middle and right", _QSLSR),
}
