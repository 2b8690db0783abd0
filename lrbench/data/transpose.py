"""Tables with a row per feature and a column per sample, as expression matrices are."""

from dataclasses import replace

import numpy as np

from lrbench.data.names import number_name, repeated
from lrbench.data.table import Column, Table
from lrbench.errors import InputError, abridge


def by_sample(table: Table) -> Table:
    """A row per sample, with features named by the first column."""
    return average_repeats(transpose(table, _name_column(table)))


def _name_column(table: Table) -> int:
    """The first column, unless that is an unnamed index and a column of words follows."""
    worded = [j for j in sorted(table.text) if j < table.width and table.words(j).mean() > 0.5]
    return worded[0] if worded and not table.names[0] else 0


def transpose(table: Table, key: int) -> Table:
    """Turn rows into columns, named by the cells of the column `key`."""
    if not table.named:
        raise InputError(
            f"{table.source.name} has its features in rows, so it needs a header of sample IDs. "
            "If its first row is one, set header: true."
        )
    has_name = table.column(key).codes >= 0
    if not has_name.all():
        lines = [table.line(row) for row in np.flatnonzero(~has_name)]
        table = table.take(has_name).noting(f"Skipped rows without a name: {abridge(lines)}.")
    words = {j: table.words(j) for j in table.text if j != key and j < table.width}
    remarks = {j for j in words if np.isnan(table.values[:, j]).all() and table.text[j].levels} | {
        j for j in words if not table.names[j]
    }
    samples = [j for j in range(table.width) if j != key and j not in remarks]
    if not samples or not table.n_rows:
        raise InputError(f"{table.source.name} has no column of numbers beside the feature names.")
    if ignored := [table.names[j] for j in sorted(remarks) if table.names[j]]:
        table = table.noting(f"Ignored columns of text, which are no samples: {abridge(ignored)}.")

    def cell(row: int, j: int) -> str:
        if j in words and words[j][row]:
            return table.text[j].levels[table.text[j].codes[row]]
        return number_name(float(table.values[row, j]))

    worded_rows = {int(row) for j in words.keys() - remarks for row in np.flatnonzero(words[j])}
    turned = Table(
        table.source,
        table.column(key).cells(),
        table.numbers(np.array(samples)).T,
        {row: Column.of([cell(row, j) for j in samples]) for row in sorted(worded_rows)},
        is_matrix=True,
        transposed=True,
        notes=(*table.notes, f"Read {table.source.name} with a row for each feature."),
    )
    return turned.annotated("sample", Column.of([table.names[j] for j in samples]), "id")


def average_repeats(table: Table) -> Table:
    """Merge features of one name, such as a gene's probes, whose order no file guarantees."""
    twice = repeated(table.names[: table.width])
    if not twice:
        return table
    copies: dict[str, list[int]] = {name: [] for name in twice}
    for j, name in enumerate(table.names[: table.width]):
        if name in copies and not table.words(j).any():
            copies[name].append(j)
    keep = np.ones(len(table.names), dtype=bool)
    values = table.values.astype(float)
    for columns in filter(None, copies.values()):
        block = values[:, columns]
        with np.errstate(invalid="ignore"):
            values[:, columns[0]] = np.nansum(block, axis=1) / (~np.isnan(block)).sum(axis=1)
        keep[columns[1:]] = False
    moved = (np.cumsum(keep) - 1).tolist()
    return replace(
        table,
        names=[name for name, kept in zip(table.names, keep, strict=True) if kept],
        values=values[:, keep[: table.width]],
        text={moved[j]: column for j, column in table.text.items() if keep[j]},
        id=None if table.id is None else moved[table.id],
        target=None if table.target is None else moved[table.target],
    ).noting(f"Averaged the features that share a name: {abridge(twice)}.")
