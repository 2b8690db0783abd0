"""Files of named arrays: NumPy's, MATLAB's and R's, and MNIST's IDX."""

import warnings
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from lrbench import limits
from lrbench.data.dataset import numbered
from lrbench.data.formats.files import open_bytes, reading
from lrbench.data.names import clean, names_a_target
from lrbench.data.spec import DataSpec
from lrbench.data.table import Column, Table
from lrbench.errors import InputError, abridge, suggest
from lrbench.structure.grid import Grid

_MATRIX_NAMES = {"x", "data", "features", "fea"}


def read_npz(path: Path, spec: DataSpec) -> Table:
    with reading(path, "NumPy arrays of numbers or strings"), path.open("rb") as file:
        members = np.lib.npyio.NpzFile(file, allow_pickle=False)
        is_sparse = {"format", "shape", "data"} <= members.keys()
        arrays = {"X": _checked(sparse.load_npz(path))} if is_sparse else dict(members)
    return _from_arrays(path, arrays, spec)


def read_npy(path: Path, spec: DataSpec) -> Table:
    with reading(path, "a NumPy array of numbers or strings"), open_bytes(path) as file:
        array = np.lib.format.read_array(file, allow_pickle=False)
    return _from_arrays(path, {"data": array}, spec)


def read_idx(path: Path, spec: DataSpec) -> Table:
    with reading(path, "IDX bytes"), open_bytes(path) as file:
        shape = np.frombuffer(file.read(4 * file.read(4)[3]), ">u4")
        array = np.empty(shape, np.uint8)
        if file.readinto(array.reshape(-1)) < array.size or file.read(1):
            raise ValueError(f"it does not hold the {array.size:,} values that it declares.")
    return _from_arrays(path, {"data": array}, spec)


def read_mat(path: Path, spec: DataSpec) -> Table:
    from scipy.io import loadmat, matlab

    with reading(path, "a MATLAB file"), open_bytes(path) as file:
        if matlab.matfile_version(file)[0] == 2:
            raise InputError(f"{path.name} is a MATLAB 7.3 file. Save it with save(..., '-v7').")
        found = _flatten(
            {k: v for k, v in loadmat(file, spmatrix=False).items() if k[:2] != "__"}, spec
        )
        arrays = {name: _from_matlab(value) for name, value in found.items()}
    return _from_arrays(path, arrays, spec)


def read_rdata(path: Path, spec: DataSpec) -> Table:
    import pandas as pd
    import rdata

    with reading(path, "R data"), warnings.catch_warnings(action="ignore"):
        arrays = _flatten(rdata.read_rda(path), spec)
        chosen = (
            next(iter(arrays.values())) if len(arrays) == 1 else arrays.get(spec.variable or "")
        )
        if isinstance(chosen, pd.DataFrame) and not _has_labels(arrays, len(chosen)):
            return _from_frame(path, chosen, spec)
        for name, value in list(arrays.items()):
            if getattr(value, "ndim", 0) > 1 and spec.variable not in (None, name):
                continue
            if isinstance(value, pd.Categorical):
                arrays[name] = np.asarray(value.add_categories("").fillna(""), dtype=str)
            elif isinstance(value, pd.DataFrame):
                arrays[name] = value.to_numpy(float, na_value=np.nan)
                arrays["column_names"] = value.columns.to_numpy()
            elif hasattr(value, "coords"):
                arrays[name] = value.to_numpy()
                for axis, key in zip(value.dims, ("row_names", "column_names"), strict=False):
                    if value.ndim == 2 and axis in value.coords:
                        arrays[key] = value.coords[axis].to_numpy()
    return _from_arrays(path, arrays, spec)


def _has_labels(variables: dict[str, Any], rows: int) -> bool:
    return any(getattr(value, "shape", None) == (rows,) for value in variables.values())


def _from_frame(path: Path, frame: Any, spec: DataSpec) -> Table:
    import pyarrow as pa

    from lrbench.data.formats.cells import from_arrow
    from lrbench.data.formats.notation import Notation

    return from_arrow(path, pa.Table.from_pandas(frame), spec, Notation.of(spec))


def _flatten(variables: dict, spec: DataSpec) -> dict[str, Any]:
    """Step into the R list or MATLAB struct that `variable` names, or that is all there is."""
    name = next(iter(variables)) if len(variables) == 1 else spec.variable
    inner: Any = variables.get(name)
    if isinstance(inner, np.ndarray) and inner.dtype.names and inner.size == 1:
        inner = dict(zip(inner.dtype.names, inner.item(), strict=True))
    if not isinstance(inner, dict):
        return {str(key): value for key, value in variables.items()}
    # The name of the container then stands for its matrix.
    members = {str(key): value for key, value in inner.items()}
    return {str(name) if key.lower() in _MATRIX_NAMES else key: v for key, v in members.items()}


def _from_matlab(value: Any) -> Any:
    if sparse.issparse(value):
        return _checked(value)
    if value.dtype == object:
        return np.array(["".join(map(str, np.ravel(cell))) for cell in value.ravel()])
    return value


def _checked(matrix: Any) -> Any:
    """SciPy trusts stored indices, and a damaged one would be read out of bounds."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    limits.FEATURES.check(matrix.shape[1], "Drop the features that are never used.")
    return sparse.csr_array(matrix)


def _from_arrays(path: Path, variables: dict[str, Any], spec: DataSpec) -> Table:
    """One array holds the samples; vectors with a value for each sample annotate them."""
    arrays = {
        name: value
        for name, value in variables.items()
        if sparse.issparse(value) or (isinstance(value, np.ndarray) and value.size and value.ndim)
    }
    name = _matrix_name(path, arrays, list(variables), spec)
    X = arrays.pop(name)
    if X.ndim == 1 and X.dtype.kind in "US":
        return Table(path, [], np.empty((len(X), 0))).annotated(name, Column.of(X.astype(str)))
    if X.dtype.kind not in "biuf":
        raise InputError(f"{name} in {path.name} holds more than real numbers. Save it as CSV.")
    vectors = {
        key: value.ravel().astype(str) if value.dtype.kind in "SO" else value.ravel()
        for key, value in arrays.items()
        if not sparse.issparse(value) and value.size == max(value.shape)
    }
    target = next(filter(_names_labels, vectors), None)
    labels = vectors.get(spec.target or target or "")
    is_by_feature = labels is not None and X.shape[0] != len(labels) == X.shape[-1]
    notes: tuple[str, ...] = ()
    axes = ["row_names", "column_names"]
    if spec.features_in == "rows" or (is_by_feature and spec.features_in is None):
        X = sparse.csr_array(X.T) if sparse.issparse(X) else np.moveaxis(X, -1, 0)
        notes = (f"Read {name} in {path.name} with its samples along the last axis.",)
        axes.reverse()
    ids = vectors.pop("sample_ids", vectors.pop(axes[0], None))
    names = vectors.pop("feature_names", vectors.pop(axes[1], None))

    rows, width = X.shape[0], prod(X.shape[1:])
    named = names is not None and len(names) == width
    table = Table(
        path,
        [clean(str(name)) for name in names] if named else list(numbered(width, "x")),
        X.reshape(rows, width),
        layout=Grid(X.shape[1:]) if X.ndim > 2 else None,
        named=named,
        is_matrix=True,
        notes=notes,
    )
    if ids is not None and len(ids) == rows:
        table = table.annotated("sample_ids", Column.of(ids), "id")
    for key, vector in vectors.items():
        if len(vector) == rows:
            table = table.annotated(key, Column.of(vector), "target" if key == target else None)
    return table


def _names_labels(name: str) -> bool:
    return names_a_target(name) or name in ("y", "Y", "gnd")


def _matrix_name(path: Path, arrays: dict[str, Any], variables: list[str], spec: DataSpec) -> str:
    if spec.variable in arrays:
        return str(spec.variable)
    if spec.variable:
        raise InputError(
            f"{path.name} has no matrix {spec.variable}. {suggest(spec.variable, variables)}"
        )
    matrices = [name for name, array in arrays.items() if prod(array.shape) > max(array.shape)]
    usual = [name for name in arrays if name.lower() in _MATRIX_NAMES]
    for candidates in (usual, matrices, list(arrays)):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"{path.name} holds {abridge(variables) or 'nothing'}. "
        "Name the matrix of samples with variable."
    )
