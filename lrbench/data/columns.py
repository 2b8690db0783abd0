"""What each column is: the target, an ID, a subject, a number, a category, or of no use."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lrbench.data.names import (
    fold,
    is_number,
    names_a_subject,
    names_a_target,
    names_an_id,
    natural_order,
)
from lrbench.data.spec import DataSpec
from lrbench.data.table import Column, Table
from lrbench.errors import InputError, abridge

_DATE = re.compile(
    r"(?i)(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}"
    r"|\d\d?[ -][a-z]{3,9}[ -](\d\d){1,2}|[a-z]{3,9} \d\d?, \d{4})([ T]\d.*)?"
)
_DECORATED_NUMBER = re.compile(r"\W{0,3}\d[\d.,' ]*\D{0,6}")
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)+")
# With fewer distinct values than this, a column can pass for an ID or a measurement by chance.
_MANY = 10
# Reasons to ignore a column, worded to follow "columns that".
_IDS, _EMPTY = "look like IDs", "are empty"


@dataclass
class Roles:
    id: int | None = None
    group: int | None = None
    features: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    categories: dict[int, Column] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def find_target(table: Table, spec: DataSpec) -> int:
    if spec.target:
        return table.require([spec.target], "target")[0]
    if table.target is not None:
        return table.target
    candidates = range(table.width, len(table.names)) or range(table.width)
    named = [j for j in candidates if names_a_target(table.names[j])]
    if len(named) == 1:
        return named[0]
    likely = [j for j in candidates if j in table.text and table.text[j].repeats]
    options = [table.names[j] for j in (likely or candidates)]
    raise InputError(
        f"{table.source.name} does not say which column holds the classes. Name it with target "
        f"({abridge(options, 8)}), or give a label sheet with labels."
    )


def assign_roles(table: Table, spec: DataSpec, target: int) -> Roles:
    """Decide for every column but the target. What the config states overrides what is inferred."""
    roles = Roles(
        id=table.require([spec.id], "id")[0] if spec.id else table.id,
        group=table.require([spec.group], "group")[0] if spec.group else None,
    )
    numeric = set(table.require(spec.numeric, "numeric"))
    categorical = set(table.require(spec.categorical, "categorical"))
    ignored = set(table.require(spec.ignore, "ignore"))
    taken = {j for j in (target, roles.id, roles.group) if j is not None} | ignored
    # A second column under the target's name is a copy of the labels.
    reserved = {table.names[j] for j in taken} - {""} if table.named else set()
    is_free = np.ones(len(table.names), dtype=bool)
    is_free[list(taken | table.unused)] = False
    if reserved:
        is_free &= ~np.fromiter(map(reserved.__contains__, table.names), bool)
    stated = numeric | categorical
    skipped = _skip_reasons(table, lambda j: is_free[j] and j not in stated, table.column(target))
    if spec.layout or spec.channels or table.layout:
        skipped = {j: why for j, why in skipped.items() if why != _EMPTY or not table.names[j]}
    _recognise_ids(table, roles, skipped, ignored)

    annotations = [j for j in range(table.width, len(table.names)) if is_free[j]]
    skipped = dict.fromkeys(annotations, "only describe the samples") | skipped
    is_free[list(skipped)] = False
    roles.features = np.flatnonzero(is_free)
    declared = categorical | (table.nominal - numeric)
    for j in sorted(j for j in declared.union(table.text) if is_free[j]):
        if j in declared or _is_category(table, j, j in numeric):
            roles.categories[j] = tidy_levels(table.column(j), table.title(j), roles.notes)
    for reason in dict.fromkeys(skipped.values()):
        titles = [
            table.title(j)
            for j, why in skipped.items()
            if why == reason
            and j not in (roles.id, roles.group)
            and (table.names[j] or why != _EMPTY)
        ]
        if titles:
            roles.notes.append(f"Ignored columns that {reason}: {abridge(titles)}.")
    return roles


def _skip_reasons(table: Table, is_open: Callable[[int], bool], labels: Column) -> dict[int, str]:
    """The undecided columns that cannot be features, each with the reason."""
    counters, empty = _counters_and_empty(table)
    reasons: dict[int, str | None] = dict.fromkeys(counters, _IDS)
    reasons |= dict.fromkeys(empty, _EMPTY) | {
        j: _skip_reason(table, j, labels) for j in table.text if is_open(j)
    }
    return {j: why for j, why in sorted(reasons.items()) if why and is_open(j)}


def _counters_and_empty(table: Table) -> tuple[set[int], set[int]]:
    if table.is_matrix and not table.transposed:
        return set(), set()
    values = table.values
    empty = {
        j for j in np.flatnonzero(np.isnan(values[0])).tolist() if np.isnan(values[:, j]).all()
    }
    if table.is_matrix or table.n_rows < _MANY:
        return set(), empty
    # Steps are measured in the file's rows too, since unlabelled ones have been dropped.
    steps = np.diff(table.lines) if table.lines is not None else np.ones(table.n_rows - 1)
    with np.errstate(invalid="ignore", over="ignore"):
        first_step = values[1] - values[0]
        rising = np.flatnonzero((first_step == 1) | (first_step == steps[0])).tolist()
        differences = {j: np.diff(values[:, j]) for j in rising}
    return {j for j, step in differences.items() if ((step == 1) | (step == steps)).all()}, empty


def _skip_reason(table: Table, j: int, labels: Column) -> str | None:
    column, name = table.text[j], table.names[j]
    levels = column.levels
    if not levels:
        return _EMPTY
    is_feature_column = j < table.width
    if is_feature_column and table.is_matrix:
        return None
    is_measured = all(map(is_number, levels)) and any("." in level for level in levels)
    if not name or (names_an_id(name) and not is_measured and len(levels) > 2):
        return _IDS
    if not is_feature_column:
        return None
    if sum(1 for level in levels[:50] if _DATE.fullmatch(level)) > 0.8 * len(levels[:50]):
        return "hold dates"
    numbers, words = _count_kinds(table, j)
    is_varied = len(levels) >= max(_MANY, 0.5 * column.counts().sum())
    is_subject = len(levels) >= max(_MANY, 3 * len(labels.levels)) and is_nested(column, labels)
    if words > numbers and (is_varied or is_subject or len(levels) == table.n_rows > 3):
        return _IDS
    return None


def is_nested(column: Column, labels: Column) -> bool:
    """Whether each value occurs in one class only, as a subject's name does."""
    pairs = column.codes * len(labels.levels) + labels.codes
    return len(np.unique(pairs[column.codes >= 0])) == len(column.levels)


def _count_kinds(table: Table, j: int) -> tuple[int, int]:
    """How many distinct cells are meant as numbers, and how many as words."""
    column = table.text[j]
    words = [column.levels[code] for code in np.unique(column.codes[table.words(j)])]
    pattern = _DECORATED_NUMBER if len(column.levels) > _MANY else _AMBIGUOUS_NUMBER
    true_words = sum(1 for word in words if not pattern.fullmatch(word))
    return len(column.levels) - true_words, true_words


def _is_category(table: Table, j: int, must_be_numeric: bool) -> bool:
    is_word = table.words(j)
    if not is_word.any():
        return False
    numbers, words = _count_kinds(table, j)
    is_mostly_numbers = 2 * is_word.sum() < table.text[j].counts().sum()
    if must_be_numeric or is_mostly_numbers or numbers >= words:
        require_numbers(table, j)
    return True


def require_numbers(table: Table, j: int) -> None:
    if rows := np.flatnonzero(table.words(j)).tolist():
        cell = table.text[j].cells()[rows[0]]
        others = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        fix = (
            'Say which mark is the decimal one, with decimal: "," or decimal: "."'
            if _AMBIGUOUS_NUMBER.fullmatch(cell)
            else "Correct the cell, or list its text under missing"
        )
        raise InputError(
            f"{table.place(rows[0], j)}: {cell[:60]!r} is not a number{others}. "
            f"{fix}; or list the column under categorical or ignore."
        )


def _recognise_ids(table: Table, roles: Roles, skipped: dict[int, str], ignored: set[int]) -> None:
    """Choose the sample ID and the subject among the columns that look like IDs."""
    ids = {j: table.column(j) for j, reason in skipped.items() if reason == _IDS}
    if roles.id is None and (unique := [j for j in ids if not ids[j].repeats]):
        roles.id = max(unique, key=lambda j: bool(table.names[j]) and j in table.text)
        roles.notes.append(f"Took column {table.title(roles.id)} as the sample ID.")
    if roles.group is not None:
        return
    subjects = [j for j in ids if names_a_subject(table.names[j])]
    subjects += [roles.id] if roles.id is not None and roles.id not in ignored else []
    subjects += [
        j
        for j, column in ids.items()
        if column.codes.min() >= 0
        and (len(column.levels) >= min(_MANY, table.n_rows / 4) or table.names[j].lower() == "id")
    ]
    # An unnamed index repeats where tables were stacked, which says nothing of subjects.
    if subjects := [j for j in subjects if table.names[j] and table.column(j).repeats]:
        roles.group = subjects[0]
        roles.notes.append(
            f"Rows with the same {table.title(roles.group)} are kept on one side of every "
            "split. If they are independent, list the column under ignore."
        )


def tidy_levels(column: Column, title: str, notes: list[str]) -> Column:
    """Levels in natural order, with the spellings of one word merged into the commonest."""
    if all(map(is_number, column.levels)):
        names = [level if level.isdigit() else fold(level) for level in column.levels]
    else:
        spellings: dict[str, list[str]] = {}
        for code in np.argsort(-column.counts(), kind="stable"):
            spellings.setdefault(fold(column.levels[code]), []).append(column.levels[code])
        merged = {}
        for key, variants in spellings.items():
            # Case carries meaning in short codes, such as the genotypes AA, Aa and aa.
            if len(variants) > 1 and len(key) <= 2 and key != "no":
                notes.append(
                    f"In {title}, {abridge(variants)} are kept apart by letter case alone."
                )
            elif len(variants) > 1:
                notes.append(f"In {title}, read {abridge(variants[1:])} as {variants[0]}.")
                merged.update(dict.fromkeys(variants, variants[0]))
        names = [merged.get(level, level) for level in column.levels]
    return column.renamed(names, natural_order(list(set(names))))
