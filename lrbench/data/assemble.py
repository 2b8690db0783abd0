"""From a table of training rows to a Dataset."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from lrbench.data.columns import Roles, assign_roles, find_target, is_nested, tidy_levels
from lrbench.data.dataset import Dataset
from lrbench.data.names import distinguish, is_number, repeated
from lrbench.data.spec import DataSpec
from lrbench.data.table import Column, Table
from lrbench.errors import InputError, abridge


def assemble(table: Table, spec: DataSpec) -> Dataset:
    """X keeps the file's type, so that only the rows in use are ever converted."""
    target = find_target(table, spec)
    table = labelled_rows(table, target, spec)
    roles = assign_roles(table, spec, target)
    if not roles.features.size:
        raise InputError(f"{table.source.name} has no feature column. {' '.join(roles.notes)}")
    labels = tidy_levels(table.column(target), table.title(target), roles.notes)
    _check_classes(labels, table, target)

    names = tuple(np.array(table.names, object)[roles.features].tolist())
    distinct = distinguish(names) if table.named else names
    if distinct != names and (twice := repeated(names)):
        roles.notes.append(f"Numbered the columns that share a name: {abridge(twice)}.")
    X = feature_matrix(table, roles.features, roles.categories, spec.missing)
    roles.notes += _leak_warnings(X, labels, names, roles)
    if roles.id is None and not table.is_matrix and _may_number_rows(X[:, 0]):
        roles.notes.append(
            f"{names[0]} is a different whole number in every row, and is used as a feature. "
            "If it identifies the samples, name it with id."
        )
    groups, group_names = group_codes(table, roles.group)
    layout = table.layout
    if layout is not None and len(names) < table.width:
        layout = layout.subset(roles.features)
    named = {"target": target, "id": roles.id, "group": roles.group}
    return Dataset(
        X,
        labels.codes,
        tuple(labels.levels),
        distinct,
        row_names(table, roles.id),
        categories={
            bisect_left(roles.features, j): tuple(column.levels)
            for j, column in roles.categories.items()
        },
        groups=groups,
        group_names=group_names,
        layout=layout,
        notes=(*table.notes, *roles.notes),
        roles={role: table.names[j] for role, j in named.items() if j is not None},
        features_in_rows=table.transposed,
    )


def labelled_rows(table: Table, target: int, spec: DataSpec) -> Table:
    """The rows with a label, and the labels kept as text so that they are coded only once."""
    labels = table.column(target)
    table = replace(table, text=table.text | {target: labels})
    labelled = labels.renamed(["" if n in spec.missing else n for n in labels.levels]).codes >= 0
    if not labelled.any():
        raise InputError(f"{table.source.name}, column {table.title(target)} holds no labels.")
    if lines := [table.line(row) for row in np.flatnonzero(~labelled)]:
        table = table.take(labelled).noting(
            f"Left out {len(lines):,} of {len(labelled):,} rows of {table.source.name} "
            f"for want of a label: {abridge(lines)}."
        )
    return table


def feature_matrix(
    table: Table, features: np.ndarray, categories: dict[int, Column], missing: Sequence[str]
) -> np.ndarray | sparse.csr_array:
    X = table.numbers(features)
    if categories and isinstance(X, sparse.csr_array):
        raise InputError(f"{table.source.name} is sparse, so it cannot hold categories.")
    codes = [float(token) for token in missing if is_number(token)]
    if categories or codes:
        X = X.astype(np.result_type(X.dtype, np.float32))
        stored = X.data if isinstance(X, sparse.csr_array) else X
        # In single precision, -999.9 is only equal to itself once rounded the same way.
        with np.errstate(over="ignore"):
            stored[np.isin(stored, np.array(codes, stored.dtype))] = np.nan
        for position, j in enumerate(features.tolist()):
            if j in categories:
                X[:, position] = np.where(categories[j].codes < 0, np.nan, categories[j].codes)
    if X.dtype.kind == "f" and _has_infinity(X):
        rows, positions = (abs(X) == np.inf).nonzero()
        raise InputError(
            f"{table.place(rows[0], features[positions[0]])} is infinite. "
            "Correct the value, or leave it empty to have it imputed."
        )
    return X


def _has_infinity(X: np.ndarray | sparse.csr_array) -> bool:
    if isinstance(X, sparse.csr_array):
        return bool(np.isinf(X.data).any())
    # Row sums are the quickest pass, and finite ones settle it.
    with np.errstate(all="ignore"):
        return not np.isfinite(X @ np.ones(X.shape[1], X.dtype)).all() and bool(np.isinf(X).any())


def row_names(table: Table, j: int | None) -> tuple[str, ...]:
    if j is None:
        return ()
    cells = table.column(j).cells()
    return distinguish([cell or f"row {table.line(row)}" for row, cell in enumerate(cells)])


def group_codes(table: Table, j: int | None) -> tuple[np.ndarray | None, tuple[str, ...]]:
    if j is None:
        return None, ()
    column = table.column(j)
    if (column.codes < 0).any():
        raise InputError(
            f"{table.place(int(column.codes.argmin()), j)} is empty, so the row cannot be kept "
            "with the rest of its group. Fill it in."
        )
    # S1 and s1 are one subject: merging too much costs little, and too little leaks.
    column = tidy_levels(column, table.title(j), [])
    spellings: dict[str, str] = {}
    column = column.renamed([spellings.setdefault(name.casefold(), name) for name in column.levels])
    return column.codes, tuple(column.levels)


def _check_classes(labels: Column, table: Table, target: int) -> None:
    count = len(labels.levels)
    if count > 10 and 2 * count > table.n_rows:
        raise InputError(
            f"{table.source.name}, column {table.title(target)} has {count:,} different values in "
            f"{table.n_rows:,} rows ({abridge(labels.levels, 3)}), so it holds no classes. "
            "Name another column with target, or bin this one."
        )


def _may_number_rows(values: np.ndarray) -> bool:
    if (values[:10] % 1 != 0).any():
        return False
    return (values % 1 == 0).all() and len(np.unique(values)) == len(values) >= 10


def _leak_warnings(
    X: np.ndarray | sparse.csr_array, labels: Column, names: Sequence[str], roles: Roles
) -> list[str]:
    """Point out features that give the label away."""
    if isinstance(X, sparse.csr_array) or not 2 <= len(labels.levels) <= len(X) / 5:
        return []
    y, notes = labels.codes, []
    # A value per class, read off one of its rows; a few more rows rule out most columns.
    example = np.zeros(len(labels.levels), np.intp)
    example[y] = np.arange(len(y))
    by_class, few = X[example], slice(None, None, max(1, len(X) // 8))
    suspects = np.flatnonzero((X[few] == by_class[y[few]]).all(axis=0))
    if suspects.size:
        suspects = suspects[(np.diff(np.sort(by_class[:, suspects], axis=0), axis=0) != 0).all(0)]
        suspects = suspects[(X[:, suspects] == by_class[:, suspects][y]).all(axis=0)]
    if suspects.size:
        notes.append(
            f"The class alone decides the value of {abridge(names[j] for j in suspects.tolist())}. "
            "If that is the label in another form, list it under ignore."
        )
    for j, column in roles.categories.items():
        is_varied = len(column.levels) >= 3 * len(labels.levels)
        if roles.group is None and is_varied and is_nested(column, labels):
            notes.append(
                f"Each value of {names[bisect_left(roles.features, j)]} occurs in one class only. "
                "If it names a subject, make it the group, or the scores will be too good."
            )
    return notes
