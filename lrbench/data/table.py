"""What every reader returns: a file's columns, before any of them has a role."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from lrbench.data.names import clean, match, number_name
from lrbench.errors import InputError, suggest
from lrbench.structure.grid import Grid


@dataclass(frozen=True, eq=False)
class Column:
    """Cells of text, as positions in the list of distinct ones; -1 is a missing cell."""

    codes: np.ndarray
    levels: list[str]

    @classmethod
    def of(cls, cells: Sequence[str] | np.ndarray) -> Self:
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
            numbers, codes = np.unique(cells, return_inverse=True)
            return cls(codes, []).renamed([number_name(number) for number in numbers.tolist()])
        return cls(np.arange(len(cells)), []).renamed([clean(str(cell)) for cell in cells])

    def renamed(self, names: Sequence[str], order: Sequence[str] | None = None) -> Self:
        """Give each level a new name. Equal names merge; an empty one becomes missing."""
        levels = [name for name in dict.fromkeys(names if order is None else order) if name]
        if levels == names:
            return type(self)(self.codes.astype(np.intp, copy=False), levels)
        positions = {name: position for position, name in enumerate(levels)}
        recoded = np.array([positions.get(name, -1) for name in names] + [-1])
        return type(self)(recoded[self.codes], levels)

    def take(self, rows: np.ndarray) -> Self:
        taken = replace(self, codes=self.codes[rows])
        used = taken.counts().tolist()
        return taken.renamed([name if n else "" for name, n in zip(self.levels, used, strict=True)])

    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def cells(self) -> list[str]:
        return np.array([*self.levels, ""], dtype=object)[self.codes].tolist()

    @property
    def repeats(self) -> bool:
        return len(self.levels) < int(self.counts().sum())


@dataclass(frozen=True, eq=False)
class Table:
    source: Path
    # Columns past the width of `values` annotate the rows (labels, IDs) and are never features.
    names: list[str]
    # NaN where a cell is missing or is no number.
    values: np.ndarray | sparse.csr_array
    # The cells of annotations, of columns with words, and of columns that may hold IDs.
    text: dict[int, Column] = field(default_factory=dict)
    # Each row's number in the file, where it differs from its position.
    lines: np.ndarray | None = None
    # What the format itself declares.
    target: int | None = None
    id: int | None = None
    nominal: frozenset[int] = frozenset()
    unused: frozenset[int] = frozenset()
    layout: Grid | None = None
    # False if the names were made up, for want of a header.
    named: bool = True
    # Every column of `values` is a measurement, so none is taken for an ID.
    is_matrix: bool = False
    # A column that the file never mentions is all zeros.
    omits_zeros: bool = False
    transposed: bool = False
    notes: tuple[str, ...] = ()
    # Further files that were read: the images that a sheet lists.
    files: tuple[Path, ...] = ()

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def position(self, name: str | None) -> int | None:
        found = int(match([clean(name)], self.names)[0]) if name else -1
        return found if found >= 0 else None

    def require(self, names: Sequence[str], key: str) -> list[int]:
        """The positions of the columns that a config names under `key`."""
        found = match([clean(name) for name in names], self.names).tolist() if names else []
        if -1 in found:
            name = names[found.index(-1)]
            options = [*self.names[self.width :], *self.names[: self.width]]
            raise InputError(
                f"{self.source.name} has no column {name}, which {key} names. "
                f"{suggest(name, filter(None, options))} {' '.join(self.notes)}".strip()
            )
        return found

    def column(self, j: int) -> Column:
        if j in self.text:
            return self.text[j]
        numbers = self.numbers(np.array([j]))
        return Column.of(
            (numbers.toarray() if isinstance(numbers, sparse.csr_array) else numbers).ravel()
        )

    def numbers(self, columns: np.ndarray) -> np.ndarray | sparse.csr_array:
        """The values of these columns; a view of a dense table's, if they are adjacent."""
        if (np.diff(columns) != 1).any():
            is_dense = isinstance(self.values, np.ndarray)
            return self.values.take(columns, axis=1) if is_dense else self.values[:, columns]
        if len(columns) == self.width:
            return self.values
        return self.values[:, columns[0] : columns[-1] + 1]

    def words(self, j: int) -> np.ndarray:
        """Which cells of a column hold something other than a number."""
        if j not in self.text:
            return np.zeros(self.n_rows, dtype=bool)
        return (self.text[j].codes >= 0) & np.isnan(self.values[:, j])

    def title(self, j: int) -> str:
        return self.names[j] or f"{j + 1} (unnamed)"

    def line(self, row: int | np.integer) -> int:
        return int(row) + 1 if self.lines is None else int(self.lines[row])

    def place(self, row: int, j: int) -> str:
        """Where a cell is in the file, for a message."""
        if self.transposed and self.id is not None:
            sample = self.column(self.id).cells()[row]
            return f"{self.source.name}, row {self.title(j)}, column {sample}"
        return f"{self.source.name}, row {self.line(row)}, column {self.title(j)}"

    def take(self, keep: np.ndarray) -> Self:
        """The rows where `keep` is true."""
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        return replace(
            self,
            values=self.values[rows],
            text={j: column.take(rows) for j, column in self.text.items()},
            lines=rows + 1 if self.lines is None else self.lines[rows],
        )

    def annotated(self, name: str, column: Column, role: str | None = None) -> Self:
        """With one more annotation, which may be the `target` or the `id`."""
        j = len(self.names)
        return replace(
            self,
            names=[*self.names, name],
            text={**self.text, j: column},
            target=j if role == "target" else self.target,
            id=j if role == "id" else self.id,
        )

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))
