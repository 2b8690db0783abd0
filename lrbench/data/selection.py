"""Putting a data set in its final form: its test rows, its classes and its layout."""

from dataclasses import replace
from math import prod

import numpy as np
from scipy import sparse

from lrbench import limits
from lrbench.data.dataset import Dataset
from lrbench.data.names import clean, distinguish, fold, match, natural_order
from lrbench.data.spec import DataSpec
from lrbench.data.table import Column
from lrbench.errors import InputError, abridge, suggest
from lrbench.structure.grid import Grid

_BLOCK_VALUES = 1 << 15
_BLOCK_COLUMNS = 256


def stack(train: Dataset, test: Dataset) -> Dataset:
    """Append test rows that have been aligned with the training rows."""
    is_test = np.repeat([False, True], [len(train.y), len(test.y)])
    groups, group_names = None, train.group_names
    if train.groups is not None:
        if test.groups is None:
            raise InputError(f"The test rows lack the group column, {train.roles['group']}.")
        names = [*train.group_names, *test.group_names]
        spelling = {fold(name): name for name in reversed(names)}
        codes = np.concatenate([train.groups, test.groups + len(train.group_names)])
        merged = Column(codes, names).renamed([spelling[fold(name)] for name in names])
        groups, group_names = merged.codes, tuple(merged.levels)
    if isinstance(train.X, sparse.csr_array):
        X = sparse.vstack([train.X, sparse.csr_array(test.X)], format="csr")
    else:
        X = np.vstack(
            [train.X, test.X.toarray() if isinstance(test.X, sparse.csr_array) else test.X]
        )
    has_ids = "id" in train.roles or "id" in test.roles
    ids = distinguish(train.sample_ids + test.sample_ids) if has_ids else ()
    return replace(
        train,
        X=X,
        y=np.concatenate([train.y, test.y]),
        classes=test.classes,
        row_names=ids,
        groups=groups,
        group_names=group_names,
        is_test=is_test,
        notes=train.notes + test.notes,
    )


def select_classes(dataset: Dataset, spec: DataSpec, default_positive: str | None) -> Dataset:
    """Keep the classes asked for, in natural order, with the positive one last."""
    kept = _find_classes(spec.classes, dataset.classes, "classes") or list(dataset.classes)
    order = natural_order(list(set(kept)))
    if len(order) < 2:
        raise InputError(f"{spec.title} has only the class {order[0]}; a classifier needs two.")
    positive = _find_classes([spec.positive], order, "positive")[0] if spec.positive else None
    order.sort(key=lambda name: name == (positive or default_positive))
    y = Column(dataset.y, []).renamed(dataset.classes, order).codes
    dataset = replace(dataset, y=y, classes=tuple(order))
    if (y >= 0).all():
        return dataset
    rows = np.flatnonzero(y >= 0)
    return replace(
        dataset,
        X=dataset.X[rows],
        y=y[rows],
        row_names=tuple([dataset.sample_ids[row] for row in rows.tolist()]),
        groups=None if dataset.groups is None else dataset.groups[rows],
        is_test=None if dataset.is_test is None else dataset.is_test[rows],
    )


def _find_classes(wanted: tuple | list, classes: tuple | list, key: str) -> list[str]:
    found = match([clean(name) for name in wanted], classes).tolist()
    if -1 in found:
        name = wanted[found.index(-1)]
        raise InputError(f"{key} names {name}, which is not a class. {suggest(name, classes)}")
    return [classes[position] for position in found]


def check_test_rows(dataset: Dataset) -> None:
    """Refuse a test set that cannot give an honest score."""
    is_test = dataset.is_test
    if is_test is None:
        return
    pool = "Set pool: true to merge the two files and split them afresh."
    if not is_test.any():
        raise InputError(f"No test row is of the classes {abridge(dataset.classes)}. {pool}")
    if unseen := [dataset.classes[k] for k in np.setdiff1d(dataset.y, dataset.y[~is_test])]:
        raise InputError(
            f"Only the test rows have the class {abridge(unseen)}. Check its spelling, or leave "
            f"it out with classes. {pool}"
        )
    if dataset.groups is not None:
        shared = np.intersect1d(dataset.groups[is_test], dataset.groups[~is_test])
        if shared.size:
            raise InputError(
                f"The training and test rows share the {dataset.roles['group']} "
                f"{abridge(dataset.group_names[code] for code in shared)}, which would inflate "
                f"the scores. {pool}"
            )


def stated_layout(dataset: Dataset, spec: DataSpec) -> Grid | None:
    if spec.layout is None and spec.channels is None:
        return dataset.layout
    width, channels = len(dataset.feature_names), spec.channels or 1
    if isinstance(spec.layout, tuple):
        # The shape of one channel, or of all of them together.
        is_whole = spec.layout[0] == channels and prod(spec.layout) == width
        shape = spec.layout if is_whole or not spec.channels else (channels, *spec.layout)
    elif spec.layout is None and dataset.layout and dataset.layout.shape[0] == channels:
        shape = dataset.layout.shape
    else:
        shape = (channels, width // channels) if spec.channels else (width,)
    if prod(shape) != width:
        raise InputError(
            f"A layout of {' × '.join(map(str, shape))} has {prod(shape):,} cells, but "
            f"{spec.title} has {width:,} features ({abridge(dataset.feature_names, 3)}). "
            "Correct the layout, or list the other columns under ignore."
        )
    if dataset.categories:
        names = abridge(dataset.feature_names[j] for j in dataset.categories)
        raise InputError(f"Categories have no place in a layout: list {names} under ignore.")
    affine = dataset.layout.affine if dataset.layout else None
    if affine is not None:
        raise InputError("Images bring their own layout: remove layout and channels.")
    return Grid(shape, channels=bool(spec.channels) and len(shape) > 1)


def as_floats(dataset: Dataset) -> Dataset:
    """The final matrix. It may take over the memory of the table that was read."""
    X = dataset.X
    dtype = np.float32 if X.dtype == np.float32 else np.float64
    if isinstance(X, sparse.csr_array):
        return replace(dataset, X=X.astype(dtype, copy=False))
    limits.DENSE_VALUES.check(X.size, "Keep fewer rows or features, or use a sparse format.")
    X = _by_rows(X, dtype) if X.strides[0] < X.strides[1] else _closed_up(X)
    return replace(dataset, X=np.require(X, dtype, ["C", "W"]))


def _by_rows(X: np.ndarray, dtype: type) -> np.ndarray:
    """Copy a matrix that is stored by columns, taking few enough of them to stay in the cache."""
    copy: np.ndarray = np.empty(X.shape, dtype)
    for start in range(0, X.shape[1], _BLOCK_COLUMNS):
        copy[:, start : start + _BLOCK_COLUMNS] = X[:, start : start + _BLOCK_COLUMNS]
    return copy


def _closed_up(X: np.ndarray) -> np.ndarray:
    """If X is most of a table's columns, move its rows together there rather than copy them."""
    table = X.base
    if not isinstance(table, np.ndarray) or X.flags.c_contiguous:
        return X
    is_alike = (X.dtype, X.strides) == (table.dtype, table.strides)
    if not (is_alike and table.flags.carray and X.size > 0.9 * table.size):
        return X
    packed = table.reshape(-1)[: X.size].reshape(X.shape)
    rows = _BLOCK_VALUES // X.shape[1] + 1
    for start in range(0, len(X), rows):
        packed[start : start + rows] = X[start : start + rows]
    return packed
