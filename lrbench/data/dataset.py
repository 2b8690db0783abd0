"""A data set in memory, whatever it was read from."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from lrbench.data.checksums import SourceFile
from lrbench.structure.grid import Grid


@dataclass(frozen=True, eq=False)
class Dataset:
    # Rows are samples; float32 or float64. NaN is a missing value. A categorical column holds
    # positions in its `categories` entry.
    X: np.ndarray | sparse.csr_array
    # Positions in `classes`. Of two classes, the second is the positive one.
    y: np.ndarray
    classes: tuple[str, ...]
    feature_names: tuple[str, ...]
    # Empty if the rows have no names of their own; `sample_ids` then numbers them.
    row_names: tuple[str, ...] = ()
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)
    # Integer codes; rows with one code are never split apart.
    groups: np.ndarray | None = None
    # The data set's own test rows, as a boolean mask.
    is_test: np.ndarray | None = None
    layout: Grid | None = None
    # A symmetric adjacency matrix over the features, such as a gene network.
    graph: sparse.csr_array | None = None
    # What a generator added to the positive class, a value per feature.
    signal: np.ndarray | None = None
    # What the user should know of the reading: ignored columns, dropped rows, unmatched names.
    notes: tuple[str, ...] = ()
    # The files that were read, by name.
    files: dict[str, SourceFile] = field(default_factory=dict)
    # The name of each code in `groups`.
    group_names: tuple[str, ...] = ()
    # The columns that served as `target`, `id` and `group`, whether stated or recognised.
    roles: dict[str, str] = field(default_factory=dict)
    # The file had a row per feature, as expression matrices do.
    features_in_rows: bool = False

    @cached_property
    def sample_ids(self) -> tuple[str, ...]:
        return self.row_names or numbered(self.X.shape[0])

    @cached_property
    def checksums(self) -> dict[str, str]:
        """sha256 by file name."""
        return {name: file.checksum() for name, file in self.files.items()}


def numbered(count: int, prefix: str = "") -> tuple[str, ...]:
    """Names for rows or features that came without any, counted from 1."""
    return tuple([f"{prefix}{number}" for number in range(1, count + 1)])
