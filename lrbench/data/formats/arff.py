"""Weka's ARFF and KEEL's dialect of it, which the ARFF libraries reject."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, repeat
from pathlib import Path

from lrbench.data.formats.cells import Batch, batched, from_batches
from lrbench.data.formats.delimited import MISQUOTED, read_regular, split_rows
from lrbench.data.formats.files import open_text, reading, suffix
from lrbench.data.formats.header import Header, first_rows
from lrbench.data.formats.notation import Notation
from lrbench.data.names import clean, names_a_target
from lrbench.data.spec import DataSpec
from lrbench.data.table import Table
from lrbench.errors import InputError

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+(?:'((?:\\.|[^'\\])*)'|"([^"]*)"|([^\s{]+))\s*(.*)""")
_ROLE = re.compile(r"(?i)@(input|output)s?\s+(.*)")
# What ARFF adds to CSV: single quotes, escapes, comments and sparse rows.
_NOT_CSV = r"['\\]|^\s*[%{]"


def read_arff(path: Path, spec: DataSpec) -> Table:
    with reading(path, "text"), open_text(path, spec) as file:
        lines = _declarations(file)
    attributes = [found for line in lines if (found := _ATTRIBUTE.match(line))]
    if not attributes:
        raise InputError(f"{path.name} needs @attribute lines, then @data, then its rows.")
    names = [clean((a[1] or a[2] or a[3] or "").replace("\\'", "'")) for a in attributes]
    nominal = [j for j, attribute in enumerate(attributes) if attribute[4].startswith("{")]
    roles = {
        found[1].lower(): [clean(name).strip("'\"") for name in found[2].split(",")]
        for line in lines
        if (found := _ROLE.match(line))
    }
    if any(attribute[4].lower().startswith("relational") for attribute in attributes):
        raise _unsupported(path)
    with reading(path, "text"):
        table = _read_data(path, Header(names), len(lines) + 1, spec)

    if "output" in roles:
        target = table.require(roles["output"], "@outputs")[0]
    else:
        target = next((j for j in nominal if names_a_target(names[j])), len(names) - 1)
    inputs = set(table.require(roles.get("input", []), "@inputs") or range(len(names)))
    # KEEL declares its integer scales as nominal, and its users read them as numbers.
    is_keel = bool(roles) or suffix(path) == ".dat"
    return replace(
        table,
        target=target,
        nominal=frozenset(() if is_keel else nominal),
        unused=frozenset(range(len(names))) - inputs - {target},
    )


def _declarations(file: Iterable[str]) -> list[str]:
    """The lines above @data; none if there is no such line."""
    lines: list[str] = []
    for line in map(str.strip, file):
        if line.lower().startswith("@data"):
            return lines
        lines.append(line)
    return []


def _read_data(path: Path, header: Header, start: int, spec: DataSpec) -> Table:
    """The rows below the first `start` lines."""

    def lines() -> Iterator[str]:
        # Blank lines stand in for the rest, so that rows keep their numbers.
        yield from repeat("", start)
        with open_text(path, spec) as file:
            for line in map(str.strip, islice(file, start, None)):
                if line.startswith("{"):
                    raise _unsupported(path)
                yield "" if line.startswith("%") else line

    def batches() -> Iterator[Batch]:
        first_quoted = next((line for line in lines() if "'" in line or '"' in line), "'")
        quote = re.findall("['\"]", first_quoted)[0]
        rows = split_rows(path, lines(), ",", quotechar=quote, escapechar="\\")
        return batched(path, rows, len(header.names))

    notation = Notation.of(spec)
    sample = first_rows((number, line.split(",")) for number, line in enumerate(lines(), 1))
    table = read_regular(path, header, sample, ",", spec, notation, f"{MISQUOTED}|{_NOT_CSV}")
    return table or from_batches(path, header, batches, spec, notation)


def _unsupported(path: Path) -> InputError:
    return InputError(
        f"{path.name} is sparse or relational ARFF, which lrbench does not read. "
        "Save it as dense ARFF, LIBSVM or .ts."
    )
