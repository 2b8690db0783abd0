"""Time series as the UCR and UEA archives write them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from lrbench.data.dataset import numbered
from lrbench.data.formats.cells import CELLS_AT_ONCE, Batch, from_batches
from lrbench.data.formats.files import open_text, reading, suffix
from lrbench.data.formats.header import Header
from lrbench.data.formats.notation import Notation
from lrbench.data.spec import DataSpec
from lrbench.data.table import Column, Table
from lrbench.errors import InputError
from lrbench.structure.grid import Grid


def as_ucr(table: Table, spec: DataSpec) -> Table:
    """Recognise rows of a whole-number label and then a series. Other tables pass unchanged."""
    if table.named or table.text or spec.labels or table.width < 3:
        return table
    if spec.target not in (None, "class"):
        return table
    labels, last = table.values[:, 0], table.values[:, -1]
    has_archive_name = re.search("_(TRAIN|TEST)", table.source.name) is not None
    looks_like_one = suffix(table.source) in {".tsv", ".txt"} and (last != last.round()).any()
    if (labels != labels.round()).any() or not (has_archive_name or looks_like_one):
        return table
    length = table.width - 1
    note = f"Read {table.source.name} as UCR time series, with the label first."
    series = replace(
        table,
        names=list(numbered(length, "t")),
        values=table.values[:, 1:],
        layout=Grid((length,)),
        is_matrix=True,
        notes=() if has_archive_name else (note,),
    )
    return series.annotated("class", Column.of(labels), "target")


def read_ts(path: Path, spec: DataSpec) -> Table:
    """A row is its channels and then its label, separated by colons."""
    with reading(path, "text"):
        above = takewhile(lambda row: row[1].startswith("@"), _lines(path, spec))
        flags = {" ".join(line.lower().split()[:2]) for _, line in above}
        if "@timestamps true" in flags:
            raise InputError(f"{path.name} has time stamps. Resample its series to regular times.")
        has_labels = bool(flags & {"@classlabel true", "@targetlabel true"})
        labels: dict[int, str] = {}

        def cases() -> Iterator[tuple[int, list[str]]]:
            for number, line in _lines(path, spec):
                if not line.startswith("@"):
                    parts = line.split(":")
                    if has_labels:
                        labels[number] = parts.pop()
                    yield number, parts

        if not (first := next(cases(), (0, []))[1]):
            raise InputError(f"{path.name} has no series below its @data line.")
        channels, length = len(first), first[0].count(",") + 1
        prefixes = [f"c{c}_t" for c in range(1, channels + 1)] if channels > 1 else ["t"]
        header = Header([name for p in prefixes for name in numbered(length, p)], named=False)
        table = from_batches(
            path, header, lambda: _batched(path, cases(), channels, length), spec, Notation.of(spec)
        )
    layout = Grid((channels, length), channels=True) if channels > 1 else Grid((length,))
    table = replace(table, layout=layout, is_matrix=True)
    return table.annotated("class", Column.of([*labels.values()]), "target") if labels else table


def _lines(path: Path, spec: DataSpec) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, with their numbers."""
    with open_text(path, spec) as file:
        for number, line in enumerate(map(str.strip, file), start=1):
            if line and line[0] not in "#%":
                yield number, line


def _batched(
    path: Path, cases: Iterator[tuple[int, list[str]]], channels: int, length: int
) -> Iterator[Batch]:
    while some := dict(islice(cases, CELLS_AT_ONCE // (channels * length) + 1)):
        for number, parts in some.items():
            if [part.count(",") + 1 for part in parts] != [length] * channels:
                raise InputError(
                    f"{path.name}, row {number} is not {channels} series of {length} values, as "
                    "the file begins. Resample or pad the series to one length."
                )
            if not any(part.strip(", \t") for part in parts):
                raise InputError(f"{path.name}, row {number} has no value. Remove it.")
        series = pa.array(chain.from_iterable(some.values()), pa.large_string())
        yield list(some), pc.split_pattern(series, ",").flatten()
