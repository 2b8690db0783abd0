"""Finding the header among the first rows of a sheet: below any title, or absent."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from lrbench.data.dataset import numbered
from lrbench.data.formats.notation import Notation
from lrbench.data.names import clean, column_name, fold, names_a_target, names_an_id
from lrbench.data.spec import DataSpec
from lrbench.errors import InputError

# A row's number in the file, and its cells.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    # How many of the first rows are not data.
    skip: int = 0
    named: bool = True
    notes: tuple[str, ...] = ()


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def first_rows(rows: Iterator[Row]) -> list[Row]:
    """Enough rows that are not blank to tell how a sheet is written."""
    head: list[Row] = []
    count = 0
    for row in rows:
        if not is_blank(row[1]):
            head.append(row)
            is_comment = row[1][0].startswith("#") and len(head) < 1000
            count += not is_comment
            if count >= (50 if len(row[1]) < 1000 else 8):
                break
    return head


def edges(cells: Sequence) -> Sequence:
    """The first and last cells of a row, which stand for all of a very wide one."""
    return cells if len(cells) <= 60 else [*cells[:30], *cells[-30:]]


def find_header(path: Path, head: list[Row], spec: DataSpec, notation: Notation) -> Header:
    if not head:
        raise InputError(f"{path.name} is empty.")
    rows = [cells for _, cells in head]
    expected = {fold(clean(name)) for name in (*spec.text_columns, *spec.numeric, *spec.ignore)}
    start = _skip_titles(rows, notation, expected)
    notes = [f"Skipped the title above row {head[start][0]} of {path.name}."] if start else []
    first, below = rows[start], rows[start + 1 :]
    names = _fit_to_rows(first, below)

    has_header = spec.header
    if has_header is None:
        has_header = not spec.columns and (
            len(names) > len(first) or _is_header(names, below, notation, expected)
        )
    if spec.columns:
        names = _stated_names(path, spec, len(names))
        return Header(names, start + has_header, notes=tuple(notes))
    if has_header:
        names = [names[0].removeprefix("# "), *names[1:]]
        return Header(list(map(column_name, names)), start + 1, notes=tuple(notes))
    if spec.header is None:
        notes.append(
            f"{path.name} has no header, so its columns are named x1 to x{len(first)}; "
            "if its first row is one, set header: true."
        )
    return Header(list(numbered(len(first), "x")), start, named=False, notes=tuple(notes))


def _stated_names(path: Path, spec: DataSpec, width: int) -> list[str]:
    """The config's names; rows to be predicted may lack the target."""
    names = [name for name in spec.columns if name != spec.target or len(spec.columns) <= width]
    if len(names) != width:
        raise InputError(
            f"columns lists {len(spec.columns)} names, but {path.name} has {width} columns."
        )
    return list(map(clean, names))


def _skip_titles(rows: list[list[str]], notation: Notation, expected: set[str]) -> int:
    """The position of the table's first row, below titles, comments and group headings."""
    filled = [_filled(cells) for cells in rows]
    is_comment = [cells[0].startswith("#") and len(cells) != len(rows[-1]) for cells in rows]
    most = max(count for count, comment in zip(filled, is_comment, strict=True) if not comment)
    start = next(
        i
        for i, count in enumerate(filled)
        if not is_comment[i]
        and (2 * count > most or (count == most - 1 and fold(clean(rows[i][0])) in expected))
    )
    for i in range(start + 1, min(start + 12, len(rows) - 1)):
        if filled[i] > filled[start]:
            over = list(_over_numbers(rows[i], rows[i + 1 :], notation))
            if over and all(map(notation.is_word, over)):
                start = i
    return start


def _filled(cells: list[str]) -> int:
    """How many cells hold something; the blank corner above an index column counts."""
    has_corner = len(cells) > 1 and not cells[0].strip() and bool(cells[1].strip())
    return len(cells) - list(map(str.strip, cells)).count("") + has_corner


def _fit_to_rows(header: list[str], below: list[list[str]]) -> list[str]:
    """R writes no name above its row names, and some programs end each row with a separator."""
    if below and Counter(map(len, below)).most_common(1)[0][0] == len(header) + 1:
        ends_blank = is_blank([cells[-1] for cells in below if len(cells) > len(header)])
        return header if ends_blank else ["", *header]
    return header


def _columns(row: list[str], below: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    for j in edges(range(len(row))):
        yield row[j].strip(), [cells[j].strip() for cells in below[:20] if j < len(cells)]


def _holds_numbers(cells: list[str], notation: Notation) -> bool:
    present = [cell for cell in cells if cell not in notation.missing]
    return 2 * sum(map(notation.is_word, present[:5])) < len(present[:5])


def _over_numbers(row: list[str], below: list[list[str]], notation: Notation) -> Iterator[str]:
    """The cells of a row that stand above columns of numbers."""
    return (top for top, cells in _columns(row, below) if _holds_numbers(cells, notation))


def _is_header(
    row: list[str], below: list[list[str]], notation: Notation, expected: set[str]
) -> bool:
    over_numbers = []
    for top in _over_numbers(row, below, notation):
        if notation.is_word(top):
            return True
        over_numbers.append(top)
    columns = list(_columns(row, below))
    if not below:
        return all(notation.is_word(top) for top, _ in columns if top)
    if not row[0].strip() and all(columns[0][1]):
        return True
    words = [(top, cells) for top, cells in columns if notation.is_word(top)]
    if any(fold(top) in expected for top, _ in words):
        return True
    if any(top in cells for top, cells in words):
        return False
    if all(fold(top) in expected for top in over_numbers):
        return True
    if any(names_an_id(top) or names_a_target(top) for top, _ in words):
        return True
    # Times and wavelengths make a header of numbers, in even steps.
    steps = [b - a for a, b in pairwise(map(notation.number, over_numbers[:30]))]
    return len(steps) >= 3 and steps[0] != 0 and np.allclose(steps, steps[0], rtol=0.05, atol=0)
