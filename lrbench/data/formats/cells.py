"""Building a Table from rows of text or from typed columns."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from lrbench.data.formats.header import Header, Row, is_blank
from lrbench.data.formats.notation import Notation
from lrbench.data.names import column_name, match, names_an_id
from lrbench.data.spec import DataSpec
from lrbench.data.table import Column, Table
from lrbench.errors import InputError

# The numbers of some rows in the file, and their cells in one flat array.
Batch = tuple[list[int], pa.Array]

CELLS_AT_ONCE = 50_000
_CACHED_VALUES = 200_000
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|mean|average):?")


def name_columns(names: list[str], spec: DataSpec) -> set[int]:
    """The columns to keep as written, since as numbers 007 and 7 would be one ID."""
    stated = match(spec.text_columns, names).tolist()
    return {j for j in stated if j >= 0} | {j for j, name in enumerate(names) if names_an_id(name)}


def from_batches(
    path: Path,
    header: Header,
    batches: Callable[[], Iterable[Batch]],
    spec: DataSpec,
    notation: Notation,
) -> Table:
    """Cells are parsed in flat batches, so the cost does not depend on the table's shape.

    Text takes more room than numbers, so only that of the columns with words is kept. `batches`
    is called again if a column shows its first word after its earlier cells have been let go.
    """
    width, as_text = len(header.names), name_columns(header.names, spec)
    values, kept, is_late = np.empty((0, width)), [], False
    lines: list[int] = []
    for numbers, cells in batches():
        parsed = None if as_text else notation.parse_numbers(cells)
        if parsed is None:
            parsed, words = notation.parse(cells)
            worded = set(np.unique(words % width).tolist())
            is_late |= bool(lines) and not worded <= as_text
            as_text |= worded
        values.resize((len(lines) + len(numbers), width), refcheck=False)
        values[len(lines) :] = parsed.reshape(-1, width)
        lines += numbers
        kept.append(_cells_of(as_text, cells, width))
    if is_late:
        kept = [_cells_of(as_text, cells, width) for _, cells in batches()]
    cells = pa.concat_arrays(kept)
    text = {
        j: notation.column(cells.take(np.arange(position, len(cells), len(as_text))))
        for position, j in enumerate(sorted(as_text))
    }
    return Table(
        path, header.names, values, text, np.array(lines), named=header.named, notes=header.notes
    )


def _cells_of(columns: set[int], cells: pa.Array, width: int) -> pa.Array:
    is_wanted = np.zeros((len(cells) // width, width), bool)
    is_wanted[:, list(columns)] = True
    return cells.take(np.flatnonzero(is_wanted))


def batched(path: Path, rows: Iterable[Row], width: int) -> Iterator[Batch]:
    """The rows that are not blank, each checked for its length."""
    lines: list[int] = []
    batch: list[str] = []
    for line, cells in rows:
        if is_blank(cells):
            continue
        if len(cells) != width:
            if len(cells) < width or not is_blank(cells[width:]):
                raise InputError(
                    f"{path.name}, row {line} has {len(cells)} cells where the table has {width} "
                    f"columns; it starts with {cells[0][:40]!r}. Complete or remove the row, and "
                    "put quotes around any cell that holds the separator."
                )
            cells = cells[:width]
        lines.append(line)
        batch += cells
        if len(batch) >= CELLS_AT_ONCE:
            yield lines, pa.array(batch, pa.large_string())
            lines, batch = [], []
    yield lines, pa.array(batch, pa.large_string())


def from_arrow(path: Path, columns: pa.Table, spec: DataSpec, notation: Notation) -> Table:
    names = [column_name(name) for name in columns.column_names]
    types = columns.schema.types
    is_numeric = [pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in types]
    numeric = [j for j, flag in enumerate(is_numeric) if flag]
    is_single = {types[j] for j in numeric} == {pa.float32()}
    values = np.empty((len(columns), len(names)), np.float32 if is_single else np.float64)
    if numeric:
        is_run = numeric[-1] - numeric[0] == len(numeric) - 1
        into = slice(numeric[0], numeric[-1] + 1) if is_run else numeric
        done = 0
        # Batches that fit the cache make the change from columns to rows cheap.
        for batch in columns.select(numeric).to_batches(max(128, _CACHED_VALUES // len(names))):
            if len(batch):
                block = batch.to_tensor(null_to_nan=True, row_major=False)
                values[done : done + len(batch), into] = block
                done += len(batch)
    text = {}
    for j in sorted(name_columns(names, spec).union(set(range(len(names))).difference(numeric))):
        if pa.types.is_floating(types[j]):
            text[j] = Column.of(values[:, j])
            continue
        cells = columns.column(j).cast(pa.large_string()).fill_null("").combine_chunks()
        text[j] = notation.column(cells)
        if not is_numeric[j]:
            values[:, j] = notation.numbers(text[j])
    nominal = frozenset(j for j, kind in enumerate(types) if pa.types.is_dictionary(kind))
    return Table(path, names, values, text, nominal=nominal)


def from_columns(
    path: Path, header: Header, columns: list, first_line: int, spec: DataSpec, notation: Notation
) -> Table:
    """From the typed columns below a header, which still hold the file's blank rows."""
    table = from_arrow(path, pa.table(columns, names=header.names), spec, notation)
    lines = np.arange(first_line, first_line + table.n_rows)
    empty = np.isnan(table.values[:, 0])
    for column in table.text.values():
        empty &= column.codes < 0
    empty[empty] = np.isnan(table.values[empty]).all(axis=1)
    return replace(table, lines=lines, named=header.named, notes=header.notes).take(~empty)


def without_totals(table: Table) -> Table:
    """Drop a last row that sums up the others, as spreadsheets often have."""
    for j, column in table.text.items():
        if table.n_rows > 2 and (last := column.codes[-1]) >= 0:
            word = column.levels[last]
            is_first = np.isnan(table.values[-1, :j]).all()
            if is_first and _TOTAL.fullmatch(word) and column.counts()[last] == 1:
                note = f"Skipped the last row of {table.source.name}, {word}."
                return table.take(np.arange(table.n_rows) < table.n_rows - 1).noting(note)
            break
    return table
