"""How a file writes its numbers and its missing values."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from math import isnan
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lrbench.data.names import clean, is_number
from lrbench.data.spec import DataSpec
from lrbench.data.table import Column

MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>", "<null>")

# By decimal mark: a number with its thousands set apart, and any number with a fraction.
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. ']\d{3})+(,\d*)?"),
}
_FRACTION = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}([, ']\d{3})+)\.\d+([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}([. ']\d{3})+),\d+([eE][+-]?\d+)?"),
}
_OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True)
class Notation:
    # None where the file does not settle it: a point is then a decimal mark, and 1,234 is a word.
    decimal: str | None
    missing: tuple[str, ...]

    @classmethod
    def of(cls, spec: DataSpec, sample: Iterable[str] = ()) -> Self:
        """The config's notation, with the decimal mark that a sample of cells proves."""
        cells = list(sample)
        marks = [mark for mark in ".," if any(_proves(mark, c) for c in cells if mark in c)]
        decimal = spec.decimal or (marks[0] if len(marks) == 1 else None)
        return cls(decimal, ("", *(spec.missing or MISSING)))

    def number(self, cell: str) -> float:
        """The cell's value; NaN for a word."""
        if cell[:1].isalpha():
            return np.nan
        if self.decimal != "," and is_number(cell):
            return float(cell)
        cell = _plain(cell)
        if self.decimal and _GROUPED[self.decimal].fullmatch(cell):
            cell = re.sub(f"[ '{_OTHER_MARK[self.decimal]}]", "", cell)
        if self.decimal == ",":
            cell = "" if "." in cell else cell.replace(",", ".")
        return float(cell) if is_number(cell) else np.nan

    def is_word(self, cell: str) -> bool:
        return cell.strip() not in self.missing and isnan(self.number(cell))

    def parse(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """The value of each cell, and the positions of those that are words."""
        mark = self.decimal or "."
        pattern = rf"^-?[0-9]+([{mark}][0-9]*)?([eE][+-]?[0-9]+)?$"
        is_plain = pc.match_substring_regex(cells, pattern)
        plain = cells.filter(is_plain)
        if mark == ",":
            plain = pc.replace_substring(plain, ",", ".")
        mask = is_plain.to_numpy(zero_copy_only=False)
        values = np.empty(len(cells))
        values[mask] = plain.cast(pa.float64()).to_numpy()

        # The remaining cells are few or repeat, so each distinct one is read singly.
        rest = np.flatnonzero(~mask)
        others = self.column(cells.take(rest))
        values[rest] = self.numbers(others)
        return values, rest[np.isnan(values[rest]) & (others.codes >= 0)]

    def parse_numbers(self, cells: pa.Array) -> np.ndarray | None:
        """As `parse`, and much faster, if every cell is a plain finite number; otherwise None."""
        if self.decimal == ",":
            return None
        try:
            values = cells.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            return None
        return values if np.isfinite(values).all() else None

    def numbers(self, column: Column) -> np.ndarray:
        return np.array([*map(self.number, column.levels), np.nan])[column.codes]

    def column(self, cells: pa.Array) -> Column:
        encoded = cells.dictionary_encode()
        names = map(clean, encoded.dictionary.to_pylist())
        return Column(encoded.indices.to_numpy(), []).renamed(
            ["" if name in self.missing else name for name in names]
        )


def _proves(mark: str, cell: str) -> bool:
    """1,5 and 1.234,5 prove a decimal comma; 1,234 proves nothing."""
    cell = _plain(cell)
    return bool(_FRACTION[mark].fullmatch(cell) and not _GROUPED[_OTHER_MARK[mark]].fullmatch(cell))


def _plain(cell: str) -> str:
    """Without typographic digits, spaces and minus signs."""
    if not cell.isascii() and not re.search("[²³¹⁰-₉]", cell):
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")
    return cell.strip()
