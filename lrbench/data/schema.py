"""How training data looked, and lining new rows up with it."""

import base64
import re
import zlib
from dataclasses import replace
from math import prod
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy import sparse

from lrbench.data.assemble import feature_matrix, group_codes, row_names
from lrbench.data.columns import require_numbers, tidy_levels
from lrbench.data.dataset import Dataset
from lrbench.data.names import distinguish, fold, match, names_an_id, repeated
from lrbench.data.spec import DataSpec
from lrbench.data.table import Column, Table
from lrbench.data.transpose import average_repeats, transpose
from lrbench.errors import InputError, abridge
from lrbench.structure.grid import Grid

_READING_KEYS = {"encoding", "decimal", "missing", "columns", "header", "variable", "ignore"}


class Space(BaseModel):
    """The voxels that a model was trained on."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    shape: tuple[int, ...]
    spacing: tuple[float, ...] | None
    affine: list[list[float]]
    # A bit per voxel, compressed, in base 64.
    mask: str

    @classmethod
    def of(cls, grid: Grid | None) -> Self | None:
        if grid is None or grid.affine is None or grid.mask is None:
            return None
        bits = base64.b64encode(zlib.compress(np.packbits(grid.mask).tobytes())).decode()
        return cls(shape=grid.shape, spacing=grid.spacing, affine=grid.affine.tolist(), mask=bits)

    def grid(self) -> Grid:
        bits = np.frombuffer(zlib.decompress(base64.b64decode(self.mask)), np.uint8)
        mask = np.unpackbits(bits, count=prod(self.shape)).astype(bool).reshape(self.shape)
        return Grid(self.shape, mask, self.spacing, affine=np.array(self.affine))


class Schema(BaseModel):
    """All that is needed to read new rows as the training rows were read."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    feature_names: tuple[str, ...]
    categories: dict[int, tuple[str, ...]]
    classes: tuple[str, ...]
    roles: dict[str, str]
    features_in_rows: bool
    space: Space | None
    # The keys of the training data's entry that say how its files are written.
    reading: dict[str, bool | str | list[str]]

    @classmethod
    def of(cls, dataset: Dataset, spec: DataSpec) -> Self:
        return cls(
            feature_names=dataset.feature_names,
            categories=dataset.categories,
            classes=dataset.classes,
            roles=dataset.roles,
            features_in_rows=dataset.features_in_rows,
            space=Space.of(dataset.layout),
            reading=spec.model_dump(mode="json", include=_READING_KEYS, exclude_defaults=True),
        )

    def expecting(self, spec: DataSpec) -> DataSpec:
        """An entry that tells the readers which columns to look for."""
        categorical = tuple(self.feature_names[j] for j in self.categories)
        numeric = tuple(n for j, n in enumerate(self.feature_names) if j not in self.categories)
        expected = {"categorical": categorical, "numeric": numeric, **self.roles}
        return spec.model_copy(update=expected)


def orient(table: Table, like: Schema) -> Table:
    """The table with its features as columns: turned, if their names run down a column."""
    if table.omits_zeros:
        return _with_zero_columns(table, like)
    if not table.is_matrix and table.named:
        wanted = like.feature_names
        across = (match(wanted, table.names) >= 0).sum()
        if across < len(wanted):
            down = {j: (match(wanted, table.column(j).levels) >= 0).sum() for j in {0, *table.text}}
            key = max(down, key=down.__getitem__)
            if down[key] > across and 2 * down[key] >= min(len(wanted), table.n_rows):
                table = transpose(table, key)
    return average_repeats(table) if like.features_in_rows else table


def align(table: Table, like: Schema, spec: DataSpec, target: int | None) -> Dataset:
    """The table's rows with the training features, category codes and class codes."""
    features = _find_features(table, like, target, spec)
    notes = list(table.notes)
    categories = {}
    for position, j in enumerate(features):
        if position in like.categories:
            categories[j] = _recode(table, j, like.categories[position], notes)
        elif j in table.text:
            require_numbers(table, j)

    spare = sorted(set(range(len(table.names))).difference(features, [target], table.unused))
    id_column = _find_id(table, like, spare)
    group = table.position(like.roles.get("group")) if target is not None else None
    known = {*like.roles.values(), *spec.ignore, ""}
    if extra := [table.names[j] for j in spare if j != id_column and table.names[j] not in known]:
        notes.append(
            f"Ignored columns of {table.source.name} that are not among the features: "
            f"{abridge(extra)}."
        )
    labels = Column(np.empty(0, dtype=np.intp), list(like.classes))
    if target is not None:
        labels = tidy_levels(table.column(target), table.title(target), notes)
        names = _known_spellings(labels.levels, like.classes)
        labels = labels.renamed(names, [*like.classes, *names])
    groups, group_names = group_codes(table, group)
    return Dataset(
        feature_matrix(table, np.array(features), categories, spec.missing),
        labels.codes,
        tuple(labels.levels),
        like.feature_names,
        row_names(table, id_column),
        like.categories,
        groups=groups,
        group_names=group_names,
        layout=table.layout if len(features) == table.width else None,
        notes=tuple(notes),
        roles={} if id_column is None else {"id": table.names[id_column]},
    )


def _find_features(table: Table, like: Schema, target: int | None, spec: DataSpec) -> list[int]:
    wanted, offered = like.feature_names, table.names[: table.width]
    found = match(wanted, distinguish(offered))
    if not table.named:
        # Without names, only the count of columns shows that they are the same ones.
        others = {target, *map(table.position, (*like.roles.values(), *spec.ignore))}
        was_unnamed = all(re.fullmatch(r"(c\d+_)?[xt]\d+", name) for name in wanted)
        if was_unnamed and table.width == len(wanted):
            return list(range(table.width))
        if found.min() < 0 or others.union(found.tolist()) < {*others, *range(table.width)}:
            raise InputError(
                f"{table.source.name} has {table.width:,} columns without names, but the "
                f"{len(wanted):,} features are {abridge(wanted)}. Give it a header."
            )
    if absent := [name for name, j in zip(wanted, found, strict=True) if j < 0]:
        raise InputError(
            f"{table.source.name} lacks {len(absent):,} of the {len(wanted):,} features of the "
            f"training data: {abridge(absent, 10)}. Add them; an empty column is imputed."
        )
    twice = set(repeated(offered)).intersection(wanted)
    is_as_trained = (np.diff(found) > 0).all() and all(f"{n} (2)" in wanted for n in twice)
    if twice and not is_as_trained:
        raise InputError(
            f"{table.source.name} has several columns named {abridge(sorted(twice))}, which cannot "
            "be told apart. Rename them, or keep the training data's columns and their order."
        )
    return found.tolist()


def _with_zero_columns(table: Table, like: Schema) -> Table:
    offered = set(table.names)
    zeros = [name for name in like.feature_names if name not in offered]
    if not all(re.fullmatch(r"x\d+", name) for name in zeros):
        return table
    padding = sparse.csr_array((table.n_rows, len(zeros)))
    return replace(
        table,
        names=[*table.names[: table.width], *zeros, *table.names[table.width :]],
        values=sparse.hstack([table.values, padding], format="csr"),
        text={j + len(zeros): column for j, column in table.text.items()},
        target=None if table.target is None else table.target + len(zeros),
    )


def _known_spellings(names: list[str], known: tuple[str, ...]) -> list[str]:
    """Each name as the training data spelt it. A name is matched alone, whatever rows join it."""
    folded = [fold(name) for name in known]
    ambiguous, exact = set(repeated(folded)), set(known)
    loose = {key: name for key, name in zip(folded, known, strict=True) if key not in ambiguous}
    return [name if name in exact else loose.get(fold(name), name) for name in names]


def _recode(table: Table, j: int, levels: tuple[str, ...], notes: list[str]) -> Column:
    column = table.column(j)
    names = _known_spellings(column.levels, levels)
    if unseen := sorted(set(names).difference(levels)):
        notes.append(
            f"In {table.source.name}, column {table.title(j)}, values that the training data "
            f"lacks count as missing: {abridge(unseen)}."
        )
    return column.renamed(names, levels)


def _find_id(table: Table, like: Schema, spare: list[int]) -> int | None:
    if table.id is not None:
        return table.id
    if (trained := table.position(like.roles.get("id"))) in spare:
        return trained
    columns = [j for j in spare if j in table.text and table.text[j].levels]
    named = [j for j in columns if names_an_id(table.names[j])]
    first = [j for j in columns if j == 0 and table.names[j] != like.roles.get("target")]
    return next((j for j in (*named, *first) if not table.text[j].repeats), None)
