"""Every model from the command line, on inputs of every shape, at a tenth of the size and in full.

Each run is a fork of a process that has its libraries loaded, and reads /proc, so it needs Linux.
"""

import multiprocessing
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from joblib import cpu_count
from numba.core.event import install_recorder
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from benchmarks.smooth_problems import volume
from benchmarks.smooth_shapes import labelled
from benchmarks.timing import print_header, print_row, resident
from lrbench.cli import main as lrbench
from lrbench.models.registry import named_models

FORK = multiprocessing.get_context("fork")
PATIENCE = 30
# A tenth that takes this many seconds is not tried in full.
SLOW_TENTH = 5
# What a refusal says: a limit, or the need for dense rows.
REFUSALS = ("the limit is", "needs a dense array")


def inputs(share: float) -> Iterator[tuple[str, Any, np.ndarray]]:
    rng = np.random.default_rng(7)

    def dense(n: float, d: float, dtype: type = np.float64) -> tuple[Any, np.ndarray]:
        return labelled(rng.standard_normal((int(n), int(d)), dtype), 10)

    yield "Tiny", *dense(50, 10)
    yield "Tall", *dense(200_000 * share, 100)
    yield "Wide", *dense(100, 50_000 * share)
    yield "float32", *dense(5_000 * share, 2_000, np.float32)
    X = sparse.random_array((int(20_000 * share), 50_000), density=1e-3, rng=rng).tocsr()
    yield "Sparse", *labelled(X, 2_000)
    shape = (50, 50, 40) if share == 1 else (25, 20, 20)
    X, y = volume(500, shape)
    yield "Volume", X.astype(np.float32).reshape(-1, *shape), y


def write(folder: Path, share: float) -> Iterator[tuple[str, Path]]:
    for name, X, y in inputs(share):
        path = folder / f"{name}-{share}.{'svm' if sparse.issparse(X) else 'npz'}"
        if sparse.issparse(X):
            dump_svmlight_file(X, y, str(path))
        else:
            np.savez(path, X=X, y=y)
        yield name, path


def run(data: Path, model: str) -> tuple[float, str]:
    """Read, tune on the default search, test on one split and report. NaN if it had to compile."""
    config = data.with_name(f"{data.stem}-{model}.yaml")
    is_chain = named_models()[model].structure == "layout" and "Volume" not in data.name
    dataset = f"{{path: {data.name}, layout: chain}}" if is_chain else data.name
    config.write_text(f"dataset: {dataset}\nsplit: holdout\nmodels: [{model}]\n")
    words = ["run", str(config), "--jobs", "1", "--out", str(config.with_suffix("")), "--force"]
    Path("/proc/self/clear_refs").write_text("5")  # forgets the parent's peak
    said, before, start = StringIO(), resident("VmRSS"), time.perf_counter()
    with redirect_stdout(said), redirect_stderr(said), install_recorder("numba:compile") as built:
        try:
            lrbench(words)
        except SystemExit as end:
            status = end.code
    seconds, memory = time.perf_counter() - start, resident("VmHWM") - before
    if status:
        is_refusal = any(words in " ".join(said.getvalue().split()) for words in REFUSALS)
        return np.inf, f"refused in {seconds:.1f} s" if is_refusal else f"failed: {said.getvalue()}"
    return np.nan if built.buffer else seconds, f"{seconds:.1f} s, {memory / 1e6:,.0f} MB"


def measure(data: Path, model: str, patience: float = PATIENCE) -> tuple[float, str]:
    ours, theirs = FORK.Pipe()
    process = FORK.Process(target=lambda: theirs.send(run(data, model)))
    process.start()
    seconds, cell = ours.recv() if ours.poll(patience) else (np.inf, f"over {patience} s")
    process.kill()
    process.join()
    return measure(data, model, patience) if np.isnan(seconds) else (seconds, cell)


def row(tenths: dict[str, Path], fulls: dict[str, Path], model: str) -> list[str]:
    run(tenths["Tiny"], model)  # imports what a run needs
    cells = [model]
    for name, data in tenths.items():
        seconds, cell = measure(data, model)
        if (name, model) == ("Volume", "lr-graphnet"):  # what volumes are fitted with
            cell += f" → {measure(fulls[name], model, 600)[1]}"
        elif name != "Tiny" and seconds < SLOW_TENTH:
            cell += f" → {measure(fulls[name], model)[1]}"
        cells.append(cell)
    return cells


def main() -> None:
    with TemporaryDirectory() as folder, ProcessPoolExecutor(cpu_count(), FORK) as pool:
        tenths, fulls = (dict(write(Path(folder), share)) for share in (0.1, 1))
        title = "`lrbench run` with the default search and one test split: a tenth → full size"
        print_header(title, ["Model", *tenths])
        for cells in pool.map(partial(row, tenths, fulls), sys.argv[1:] or named_models()):
            print_row(*cells)


if __name__ == "__main__":
    main()
