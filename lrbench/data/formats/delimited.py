"""CSV and its relatives: commas, semicolons, tabs, bars or runs of spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from lrbench.data.formats.cells import (
    Batch,
    batched,
    from_batches,
    from_columns,
    name_columns,
    without_totals,
)
from lrbench.data.formats.files import open_bytes, open_text, reading
from lrbench.data.formats.header import Header, Row, edges, find_header, first_rows
from lrbench.data.formats.notation import Notation
from lrbench.data.formats.series import as_ucr
from lrbench.data.names import is_number
from lrbench.data.spec import DataSpec
from lrbench.data.table import Table
from lrbench.errors import InputError

# Arrow is fastest per cell, but pays for every column: it wins from about 150 rows on.
_ARROW_BYTES_PER_COLUMN = 1_000
_ARROW_MAX_COLUMNS = 2_000
# Arrow lets an unpaired quote swallow rows, and keeps quotes that follow a space.
MISQUOTED = '[\r\n]|^ +"'


def read_delimited(path: Path, spec: DataSpec) -> Table:
    with reading(path, "text"):
        with open_text(path, spec) as file:
            opening = file.readlines(50_000)
            opening += islice(file, 6)
            separator = _separator(opening)
            head = first_rows(split_rows(path, chain(opening, file), separator))
        notation = Notation.of(spec, chain.from_iterable(edges(cells) for _, cells in head))
        header = find_header(path, head, spec, notation)
        table = read_regular(path, header, head[header.skip :], separator, spec, notation)
        header_line = head[header.skip - 1][0] if header.skip else 0
        del opening, head

        def batches() -> Iterator[Batch]:
            with open_text(path, spec) as file:
                rows = split_rows(path, file, separator)
                below = dropwhile(lambda row: row[0] <= header_line, rows)
                yield from batched(path, below, len(header.names))

        table = table or from_batches(path, header, batches, spec, notation)
    return as_ucr(without_totals(table), spec)


def split_rows(path: Path, lines: Iterable[str], separator: str, **dialect: Any) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True, **dialect)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path.name}, row {line} cannot be split into cells ({error}). "
            "Check that its quotes are paired and enclose whole cells."
        ) from error


def _separator(lines: list[str]) -> str:
    """The mark that the most lines hold equally often, outside quotes."""
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    lines = [re.sub('"[^"]*"', "_", line) if '"' in line else line for line in lines[:60]]

    def agreement(mark: str) -> int:
        counts = [line.count(mark) for line in lines if mark in line]
        return max(Counter(counts).values(), default=0) if 2 * len(counts) >= len(lines) else 0

    agreements = {mark: agreement(mark) for mark in "\t;,|"}
    if any(agreements.values()):
        return max(agreements, key=agreements.__getitem__)
    # A single column of labels may hold spaces too; its lines are words that keep recurring.
    last = [line.split() for line in lines[-3:]] or [[]]
    is_labels = 2 * len(set(lines)) <= len(lines) and not any(map(is_number, last[-1]))
    return "," if is_labels or min(map(len, last)) < 2 else " "


def read_regular(
    path: Path,
    header: Header,
    sample: list[Row],
    separator: str,
    spec: DataSpec,
    notation: Notation,
    stray: str = MISQUOTED,
) -> Table | None:
    """Read with Arrow, from the first row of `sample` on.

    None if that would not pay, or if a row needs a closer look: it differs from the first ones,
    or a cell of text matches the pattern `stray`.
    """
    size, width = path.stat().st_size, len(header.names)
    if not sample or size < _ARROW_BYTES_PER_COLUMN * width or width > _ARROW_MAX_COLUMNS:
        return None
    first_line = sample[0][0]
    as_text = name_columns(header.names, spec)
    for j, cells in enumerate(zip(*(cells for _, cells in sample[:3]), strict=False)):
        present = set(cells).difference(notation.missing)
        if not present or any(map(notation.is_word, present)):
            if any(re.search(stray, cell) for cell in present):
                return None
            as_text.add(j)
    types = {str(j): pa.large_string() if j in as_text else pa.float64() for j in range(width)}
    block = max(1 << 20, width << 13)
    is_large = size > block
    try:
        with open_bytes(path) as file:
            columns = pyarrow.csv.read_csv(
                file,
                pyarrow.csv.ReadOptions(
                    column_names=list(types),
                    skip_rows=first_line - 1,
                    encoding=spec.encoding or "utf8",
                    block_size=block,
                    use_threads=is_large,
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    null_values=notation.missing,
                    decimal_point=notation.decimal or ".",
                ),
            )
    except pa.ArrowInvalid:
        return None
    for j in as_text.intersection(range(width)):
        if pc.any(pc.match_substring_regex(columns.column(j), stray)).as_py():
            return None
    if is_large:
        # Arrow would keep what it has freed, and each copy of the table would come on top of that.
        pa.default_memory_pool().release_unused()
    table = from_columns(path, header, columns.columns, first_line, spec, notation)
    del columns
    if is_large:
        pa.default_memory_pool().release_unused()
    return table
