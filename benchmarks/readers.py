"""Each reader beside a direct call of its library that ends in the same matrix and labels.

lrbench's time also covers the column types, the names and the checks on values and labels.
Memory is how far one load raises the resident size of a new process, so it needs Linux.
"""

import multiprocessing
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import rdata
from scipy import sparse
from scipy.io import arff, loadmat, savemat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from benchmarks.timing import best_time, duration, print_header, print_row, resident
from lrbench.data import load

# lrbench's entry for a file, and the peer's call, which gives X and y.
Written = tuple[dict[str, Any], Callable[[], tuple[Any, np.ndarray]]]


def samples(rows: int, features: int) -> tuple[np.ndarray, np.ndarray]:
    return np.random.default_rng(0).normal(size=(rows, features)).round(4), np.arange(rows) % 2


def sparse_samples(rows: int, features: int) -> tuple[sparse.csr_array, np.ndarray]:
    X = sparse.random_array((rows, features), density=0.001, format="lil", rng=0)
    X[0, 0] = X[-1, -1] = 1  # a LIBSVM file is only as wide as its indices
    X = X.tocsr()
    X.data = X.data.round(4) + 1
    return X, np.arange(rows) % 2


def frame_of(rows: int, features: int) -> pd.DataFrame:
    names = [*map("f{}".format, range(features)), "class"]
    return pd.DataFrame(np.column_stack(samples(rows, features)), columns=names)


def coded(X: Any, labels: Any) -> tuple[Any, np.ndarray]:
    X = X if sparse.issparse(X) else np.ascontiguousarray(X)
    return X, np.unique(np.ravel(labels), return_inverse=True)[1]


def matrix_of(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return coded(frame.drop(columns="class").to_numpy(float), frame["class"])


def named(arrays: Any) -> tuple[np.ndarray, np.ndarray]:
    return coded(arrays["X"], arrays["y"])


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    if frame.shape[1] > len(frame) and "class" in frame:
        np.savetxt(path, frame, "%g", ",", header=",".join(frame.columns), comments="")
    else:
        with pa.output_stream(path) as file:
            pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), file)


def write_labels(beside: Path, y: np.ndarray) -> Path:
    np.save(beside.with_name("y.npy"), y)
    return beside.with_name("y.npy")


def csv(path: Path, *shape: int) -> Written:
    write_csv(frame_of(*shape), path)
    return {"path": path}, lambda: matrix_of(pd.read_csv(path))


def patients(path: Path, rows: int, features: int) -> Written:
    frame = frame_of(rows, features).replace({"class": {0: "healthy", 1: "ill"}})
    frame.insert(0, "id", [f"P{row}" for row in range(rows)])
    write_csv(frame, path)
    return {"path": path}, lambda: matrix_of(pd.read_csv(path, index_col="id"))


def genes(path: Path, *shape: int) -> Written:
    X, y = samples(*shape)
    ids, labels = [f"s{i}" for i in range(len(X))], path.with_name("labels.csv")
    matrix = pd.DataFrame(X.T, columns=ids, index=map("G{}".format, range(X.shape[1])))
    write_csv(matrix.reset_index(names="gene"), path)
    pd.DataFrame({"sample": ids, "class": y})[::-1].to_csv(labels, index=False)
    return {"path": path, "labels": labels}, lambda: matrix_of(
        pd.read_csv(path, index_col=0).T.join(pd.read_csv(labels, index_col=0))
    )


def parquet(path: Path, *shape: int) -> Written:
    frame_of(*shape).to_parquet(path)
    return {"path": path}, lambda: matrix_of(pd.read_parquet(path))


def workbook(path: Path, *shape: int) -> Written:
    frame_of(*shape).to_excel(path, index=False)
    return {"path": path}, lambda: matrix_of(pd.read_excel(path, engine="calamine"))


def write_arff(frame: pd.DataFrame, path: Path, roles: str = "") -> None:
    attributes = "".join(f"@attribute {name} real\n" for name in frame.columns)
    np.savetxt(path, frame, "%g", ",", header=f"@relation r\n{attributes}{roles}@data", comments="")


def weka(path: Path, *shape: int) -> Written:
    write_arff(frame_of(*shape), path)
    return {"path": path}, lambda: matrix_of(pd.DataFrame(arff.loadarff(path)[0]))


def keel(path: Path, *shape: int) -> Written:
    """SciPy refuses this dialect, so pandas is told the names and skips the header."""
    frame = frame_of(*shape)
    write_arff(frame, path, "@outputs class\n")
    return {"path": path}, lambda: matrix_of(pd.read_csv(path, comment="@", names=frame.columns))


def ucr(path: Path, *shape: int) -> Written:
    np.savetxt(path, np.column_stack(samples(*shape)[::-1]), "%g", "\t")
    return {"path": path}, lambda: coded(*np.hsplit(np.loadtxt(path), [1])[::-1])


def ts(path: Path, rows: int, length: int) -> Written:
    header = "@problemName p\n@classLabel true 0 1\n@data"
    line = ",".join(["%g"] * length) + ":%d"
    np.savetxt(path, np.column_stack(samples(rows, length)), line, header=header, comments="")

    def read() -> tuple[np.ndarray, np.ndarray]:
        with path.open() as file:
            table = np.loadtxt((row.replace(":", ",") for row in file), delimiter=",", comments="@")
        return coded(table[:, :-1], table[:, -1])

    return {"path": path}, read


def libsvm(path: Path, *shape: int) -> Written:
    dump_svmlight_file(*sparse_samples(*shape), str(path), zero_based=False)
    return {"path": path}, lambda: coded(*load_svmlight_file(path))


def npz(path: Path, *shape: int) -> Written:
    X, y = samples(*shape)
    np.savez(path, X=X, y=y)
    return {"path": path}, lambda: named(np.load(path))


def sparse_npz(path: Path, *shape: int) -> Written:
    X, y = sparse_samples(*shape)
    sparse.save_npz(path, X)
    labels = write_labels(path, y)
    return {"path": path, "labels": labels}, lambda: coded(sparse.load_npz(path), np.load(labels))


def npy(path: Path, *shape: int) -> Written:
    X, y = samples(*shape)
    np.save(path, X)
    labels = write_labels(path, y)
    return {"path": path, "labels": labels}, lambda: coded(np.load(path), np.load(labels))


def mat(path: Path, *shape: int) -> Written:
    savemat(path, dict(zip("Xy", samples(*shape), strict=True)))
    return {"path": path}, lambda: named(loadmat(path))


def rda(path: Path, *shape: int) -> Written:
    rdata.write_rda(path, dict(zip("Xy", samples(*shape), strict=True)))
    return {"path": path}, lambda: named(rdata.read_rda(path))


def idx(path: Path, rows: int, pixels: int) -> Written:
    images = np.random.default_rng(0).integers(256, size=(rows, pixels), dtype=np.uint8)
    path.write_bytes(np.array([0x802, rows, pixels], ">u4").tobytes() + images.tobytes())
    labels = write_labels(path, np.arange(rows) % 2)
    return {"path": path, "labels": labels}, lambda: coded(
        np.fromfile(path, np.uint8, offset=12).reshape(rows, -1).astype(float), np.load(labels)
    )


def nifti(path: Path, rows: int, voxels: int) -> Written:
    """The mask is the voxels nearest the middle of a cube that has twice as many."""
    side = round((2 * voxels) ** (1 / 3))
    distance = np.linalg.norm(np.indices((side,) * 3).T - side / 2, axis=-1).T
    inside = (distance.ravel().argsort().argsort() < voxels).reshape(distance.shape)
    series = np.random.default_rng(0).standard_normal((rows, *inside.shape), dtype=np.float32).T
    mask, labels = path.with_name("mask.nii"), write_labels(path, np.arange(rows) % 2)
    nibabel.save(nibabel.Nifti1Image(series, np.eye(4)), path)
    nibabel.save(nibabel.Nifti1Image(inside.astype(np.uint8), np.eye(4)), mask)
    return {"path": path, "mask": mask, "labels": labels}, lambda: coded(
        np.asarray(nibabel.load(path).dataobj)[inside].T, np.load(labels)
    )


# The title, the writer, the file's name, the samples and features, and the peer.
CASES = [
    ("CSV", csv, "a.csv", (50, 10), "pandas"),
    ("CSV", csv, "a.csv", (200_000, 100), "pandas"),
    ("CSV", csv, "a.csv", (100, 50_000), "pandas"),
    ("CSV, with IDs and named classes", patients, "a.csv", (500, 30), "pandas"),
    ("CSV, gzipped", csv, "a.csv.gz", (20_000, 100), "pandas"),
    ("CSV, genes in rows", genes, "a.csv", (200, 20_000), "pandas"),
    ("Parquet", parquet, "a.parquet", (200_000, 100), "pandas"),
    ("xlsx", workbook, "a.xlsx", (10_000, 30), "pandas with calamine"),
    ("ARFF", weka, "a.arff", (20_000, 100), "SciPy"),
    ("KEEL", keel, "a.dat", (20_000, 100), "pandas"),
    ("UCR", ucr, "A_TRAIN.tsv", (5_000, 500), "NumPy"),
    (".ts", ts, "a.ts", (5_000, 500), "NumPy"),
    ("LIBSVM, 0.1% filled", libsvm, "a.svm", (20_000, 50_000), "scikit-learn"),
    ("npz", npz, "a.npz", (2_000, 5_000), "NumPy"),
    ("npz, 0.1% filled", sparse_npz, "a.npz", (20_000, 50_000), "SciPy"),
    ("npy", npy, "a.npy", (2_000, 5_000), "NumPy"),
    ("mat", mat, "a.mat", (2_000, 5_000), "SciPy"),
    ("RData", rda, "a.rda", (500, 5_000), "rdata"),
    ("IDX", idx, "a-ubyte", (60_000, 784), "NumPy"),
    ("NIfTI", nifti, "a.nii", (500, 100_000), "nibabel"),
]


def compare(entry: dict[str, Any], peer: Callable[[], Any]) -> tuple[float, float]:
    dataset, (X, y) = load(entry), peer()
    if abs(dataset.X - X).max() > 1e-12 or (dataset.y != y).any():
        raise AssertionError(f"lrbench and its peer read different values from {entry['path']}.")
    # In turns, since one large read can wait on the system for fresh memory.
    calls = partial(load, entry), peer
    times = [[best_time(call, 0.1, warm_up=False)[0] for call in calls] for _ in range(4)]
    ours, theirs = np.min(times, axis=0)
    return ours, theirs


def memory_over_matrix(entry: dict[str, Any], small: dict[str, Any]) -> float:
    """A small file of the same format first brings in the reader's libraries."""
    pa.set_cpu_count(1)
    load(small)
    before = resident("VmRSS")
    X = load(entry).X
    parts = (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,)
    return (resident("VmHWM") - before) / sum(part.nbytes for part in parts)


def measure(write: Callable[..., Written], name: str, shape: tuple[int, int]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:

        def file(shrunk: int) -> Written:
            path = Path(folder, str(shrunk), name)
            path.parent.mkdir()
            return write(path, *(max(4, n // shrunk) if n == max(shape) else n for n in shape))

        full, cells = file(1), []
        for ours, theirs in (compare(*file(10)), compare(*full)):
            cells += [duration(ours), duration(theirs), f"{theirs / ours:.2f}×"]
        if shape[0] * shape[1] < 100_000:  # less than the process's size varies by
            return [*cells, ""]
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return [*cells, f"{pool.apply(memory_over_matrix, (full[0], file(200)[0])):.1f}"]


def main() -> None:
    pa.set_cpu_count(1)
    if "max_threads" in dir(pd.options.mode):  # pandas parses in parallel since 3.1
        pd.options.mode.max_threads = 1
    times = ["lrbench", "Peer's time", "Speed-up"]
    columns = ["File", "Size", "Peer", "A tenth: lrbench", *times[1:], "Full: lrbench", *times[1:]]
    print_header("Reading files", [*columns, "Memory / X"])
    for title, write, name, shape, peer in CASES:
        print_row(title, "{:,} × {:,}".format(*shape), peer, *measure(write, name, shape))


if __name__ == "__main__":
    main()
