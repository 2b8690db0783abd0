"""scikit-learn's models inside a run, against the same nested search written in scikit-learn."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.smooth_shapes import labelled
from benchmarks.timing import best_time, duration, print_header, print_row
from lrbench.api import Session
from lrbench.experiment.config.load import load_config
from lrbench.models.registry import model_entry

SEARCHES = {
    "sklearn.linear_model.LogisticRegression": {"C": [0.01, 0.1, 1.0]},
    "sklearn.svm.SVC": {"C": [0.1, 1.0, 10.0]},
    "sklearn.neighbors.KNeighborsClassifier": {"n_neighbors": [1, 5, 15]},
    "sklearn.tree.DecisionTreeClassifier": {"max_depth": [2, 4]},
    "lda": {},
    "1nn": {},
}


def inputs() -> Iterator[tuple[list[str], np.ndarray, np.ndarray]]:
    rng, models = np.random.default_rng(3), list(SEARCHES)
    yield models, *labelled(rng.normal(size=(50, 10)), 3)
    yield models[1:], *labelled(rng.normal(size=(2000, 100)), 10)
    yield [models[0], "lda"], *labelled(rng.normal(size=(50_000, 100)), 10)
    yield [*models[:3], "1nn"], *labelled(rng.normal(size=(100, 10_000)), 10)


def through_lrbench(model: str, data: Path) -> Any:
    """From the config to the stored predictions and their summary, without the report."""
    spec = {"model": model} | ({"search": SEARCHES[model]} if SEARCHES[model] else {})
    config = data.with_name("run.yaml")
    config.write_text(json.dumps({"dataset": data.name, "models": [spec]}))
    results = Session(jobs=1, force=True).run(load_config(config), data.with_name("results"))
    assert not results.failed
    return results.summary


def directly(model: str, data: Path) -> Any:
    entry = model_entry(model)
    estimator = Pipeline([("scale", StandardScaler()), ("model", entry.estimator(**entry.params))])
    if grid := {f"model__{name}": values for name, values in SEARCHES[model].items()}:
        estimator = GridSearchCV(estimator, grid)
    with np.load(data) as arrays:
        return cross_validate(estimator, arrays["X"], arrays["y"])


def main() -> None:
    columns = ["Model", "Data", "lrbench", "scikit-learn", "Speed-up"]
    print_header("scikit-learn's models: 5 outer folds, and 5 inner where tuned", columns)
    for models, X, y in inputs():
        for model in models:
            with TemporaryDirectory() as folder:
                np.savez(data := Path(folder, "data.npz"), X=X, y=y)
                ours, theirs = (
                    best_time(partial(run, model, data), 0.3, warm_up=X.size < 1000)[0]
                    for run in (through_lrbench, directly)
                )
            size = "{:,} × {:,}".format(*X.shape)
            name = model.rpartition(".")[2]
            print_row(name, size, duration(ours), duration(theirs), f"{theirs / ours:.1f}×")


if __name__ == "__main__":
    main()
