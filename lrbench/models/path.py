"""The path protocol: many parameter settings fitted on one training set.

`estimator.path(X, y, X_eval)` prepares to fit on (X, y) and score X_eval, and leaves the estimator
itself unfitted. The `Path` that it returns may be called many times, with a whole grid or one
setting, and reuses what it can between calls. Each setting overrides any of the estimator's
parameters. A path does not warn: `converged` says how each fit ended.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

Setting = Mapping[str, Any]


class PathPoint(NamedTuple):
    # Which of the settings this is. They may come in any order, each once.
    position: int
    # What `decision_function` would give on the evaluation rows: shape (n,) for two classes, where
    # a positive value predicts the second; else (n, classes), where the largest wins.
    decision: np.ndarray
    converged: bool


Path = Callable[[Sequence[Setting]], Iterator[PathPoint]]
