"""The papers' rival models on inputs of every shape, beside the fastest peer."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks import rival_peers
from benchmarks.timing import best_time, data_bytes, duration, peak_bytes, print_header, print_row
from lrbench.errors import InputError
from lrbench.models import gene_entries, surface_entries

ENTRIES = gene_entries.ENTRIES | surface_entries.ENTRIES
# Rows, columns, and which of the two shrinks to a tenth.
SHAPES = {
    "Tiny": (50, 10, None),
    "Tall": (200_000, 100, 0),
    "Wide": (100, 50_000, 1),
    "Sparse": (20_000, 50_000, 0),
    "float32": (5_000, 2_000, 0),
    "Volume": (500, 100_000, 1),
}
COLUMNS = ["lrbench", "Memory / X", "Peer", "Speed-up"]
# Where the peer would take many seconds, it gets only the tenth.
SLOW_PEERS = {
    *((model, shape) for model in rival_peers.PEERS for shape in ("Tall", "Volume")),
    ("svm-l", "float32"),
    ("reg-lsdwptsvm", "float32"),
}


def rows(name: str, tenth: bool, n_classes: int = 2, seed: int = 0) -> tuple[Any, np.ndarray]:
    """Dense features come in fives, correlated at 0.75. The first few fives decide the class."""
    rng, (*shape, shrinks) = np.random.default_rng(seed), SHAPES[name]
    if tenth and shrinks is not None:
        shape[shrinks] //= 10
    n, d = shape
    if name == "Sparse":
        X, informative = sparse.random_array(shape, density=1e-3, rng=rng).tocsr(), 2000
    else:
        dtype = np.float32 if name == "float32" else np.float64
        X, informative = rng.standard_normal((n, d // 5, 5), dtype), min(d, 30)
        X += 3**0.5 * rng.standard_normal((n, d // 5, 1), dtype)
        X = X.reshape(n, d) / 2
    z = X[:, :informative] @ rng.normal(size=informative // 5).repeat(5)
    z = 3 * z / z.std() + rng.logistic(size=n)
    return X, np.searchsorted(np.quantile(z, np.arange(1, n_classes) / n_classes), z)


def timed(model: Any, X: Any, y: np.ndarray) -> tuple[float, str]:
    """Fit the model. Returns the time, and its peak allocations as a multiple of X's size."""
    fit = partial(model.fit, X, y)
    seconds, peak = best_time(partial(peak_bytes, fit), budget=0, warm_up=False)
    # Tracing slows only the short fits, and a first fit may have had to compile.
    if seconds < 4:
        seconds, _ = best_time(fit, budget=0.05, warm_up=False)
    return seconds, f"{peak / data_bytes(X):.1f}"


def estimator(name: str, X: Any, y: np.ndarray) -> Any:
    model = ENTRIES[name].estimator(**ENTRIES[name].params)
    if name == "lasso-lr":
        return model.set_params(lambda1=0.1 * model.lambda_max(X, y))
    changes = {
        "blasso": {"n_sweeps": max(3, min(1000, 10**9 // (X.size * min(X.shape)))), "burn_in": 1},
        "svm-r": {"gamma": 1 / X.shape[1]},
        "reg-lsdwptsvm": {"C": 4.0},
    }
    return model.set_params(**changes.get(name, {}))


def compile_kernels(name: str, X: Any, y: np.ndarray) -> None:
    for n_rows in 50, 400:
        few = X[:n_rows, :40]
        few = few if sparse.issparse(X) else few.copy()
        estimator(name, few, y[:n_rows]).fit(few, y[:n_rows])


def compare(name: str, X: Any, y: np.ndarray, with_peer: bool) -> list[str]:
    try:
        compile_kernels(name, X, y)
        model = estimator(name, X, y)
        ours, memory = timed(model, X, y)
    except InputError:
        return ["refused", "", "", ""]
    assert model.converged_
    if not with_peer:
        return [duration(ours), memory, "", ""]
    theirs, peer = rival_peers.PEERS[name](model, X, y)
    return [duration(ours), memory, f"{duration(theirs)}, {peer}", f"{theirs / ours:.1f}×"]


def table_rows(names: list[str], shapes: list[str]) -> Iterator[list[str]]:
    for shape in shapes:
        data = {
            (tenth, n_classes): rows(shape, tenth, n_classes)
            for tenth in (True, False)
            for n_classes in (2, 3)
        }
        for name in names:
            n_classes = 2 if name in gene_entries.ENTRIES else 3
            small = [""] * 4 if shape == "Tiny" else compare(name, *data[True, n_classes], True)
            full = compare(name, *data[False, n_classes], (name, shape) not in SLOW_PEERS)
            yield [shape, name, *small, *full]


def main() -> None:
    warnings.simplefilter("ignore")
    header = ["Input", "Model", "A tenth: lrbench", *COLUMNS[1:], "Full: lrbench", *COLUMNS[1:]]
    print_header("The rival models, one fit", header)
    for cells in table_rows(list(rival_peers.PEERS), list(SHAPES)):
        print_row(*cells)
    print(
        "\nA peer that would take many seconds gets only the tenth. The gene models fit two classes"
        " and the others three. BLASSO's chain is cut to between 3 and 1,000 sweeps."
    )


if __name__ == "__main__":
    main()
