"""The row that every reader returns, and tables with a header: finding the header, and reading CSV and TSV."""

import csv
import functools
import io
import itertools
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..terminal import some
from .text import MAX_FILE_BYTES

MAX_CELLS = 5_000_000
HEADER_WITHIN = 30  # filled rows
Line = tuple[int, Sequence[Any]]  # a row's number as a spreadsheet shows it, and its cells, None where empty


@dataclass(frozen=True)
class Row:
    place: str  # for messages: "paper.json, question 3" or "a.csv, row 4"
    fields: dict[str, Any]
    # The rest is known only of CSV and xlsx, where lists and truth values can only be typed as text.
    number: int = 0
    columns: Mapping[str, int] | None = None  # each field's position, from 0
    altered: Collection[str] | None = None  # the fields that a workbook holds as dates or errors; CSV does not say
    has_drawing: bool = False  # a picture, text box or equation lies over the row, and is not read

    @property
    def from_table(self) -> bool:
        return self.columns is not None

    def cell(self, name: str) -> str:
        """Such as `cell C4`."""
        from openpyxl.utils import get_column_letter

        return f"cell {get_column_letter(min((self.columns or {})[name] + 1, 18278))}{self.number}"


@functools.lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """What `Point Value`, `pointValue` and `point_value` have in common."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold()


def plain_names(names: Collection[str]) -> frozenset[str]:
    return frozenset(map(plain_name, names))


def field_pairs(pairs: Iterable[str]) -> dict[str, list[str]]:
    """`--field question=passage+problem` as {"question": ["passage", "problem"]}."""
    named = {}
    for pair in pairs:
        name, _, columns = pair.partition("=")
        if not (name.strip() and columns.strip()):
            raise InputError(f"--field {pair} names no column. Write it as name=column, such as answer=gold.")
        named[name.strip()] = [column.strip() for column in columns.split("+")]
    return named


def with_fields(rows: Sequence[Row], named: Mapping[str, Sequence[str]]) -> list[Row]:
    """The rows with their columns renamed. Several columns give a list, and `a.b` is the field b inside a."""
    for name, columns in named.items():
        for column in columns:
            if rows and not any(_lookup(row.fields, column)[0] for row in rows):
                found = some(list(dict.fromkeys(key for row in rows for key in row.fields)), 30)
                raise InputError(f"--field {name}={column}: there is no such column. The columns found are {found}.")
    return [_renamed(row, named) for row in rows] if named else list(rows)


def _renamed(row: Row, named: Mapping[str, Sequence[str]]) -> Row:
    found = {name: [_lookup(row.fields, column) for column in columns] for name, columns in named.items()}
    replaced = plain_names([*named, *(column for columns in named.values() for column in columns)])
    fields = {key: value for key, value in row.fields.items() if plain_name(key) not in replaced}
    fields |= {name: [value for _, value in cells] if cells[1:] else cells[0][1] for name, cells in found.items()}
    keys = {name: cells[-1][0] for name, cells in found.items()}
    columns = row.columns and {**row.columns, **{name: row.columns.get(key, 0) for name, key in keys.items()}}
    return replace(row, fields=fields, columns=columns)


def _lookup(fields: Any, column: str) -> tuple[str, Any]:
    """The key as the record spells it, or "" if it has none, and the value."""
    if not isinstance(fields, dict):
        return "", None
    if column in fields:
        return column, fields[column]
    if key := next((key for key in fields if plain_name(key) == plain_name(column)), None):
        return key, fields[key]
    outer, _, inner = column.partition(".")
    return _lookup(_lookup(fields, outer)[1], inner) if inner else ("", None)


def csv_rows(text: str, path: Path, known: frozenset[str]) -> list[Row]:
    csv.field_size_limit(MAX_FILE_BYTES)
    if hint := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):  # Excel's own way to name the separator
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiters = "\t,;" if path.suffix.lower() == ".tsv" else ",\t;|，"
        delimiter = max(delimiters, key=lambda candidate: _fit(text[:100_000], candidate, known))
    if text.count(delimiter) + text.count("\n") > 4 * MAX_CELLS:  # too many even if most are inside cells
        raise too_many_cells(path)
    lines = _read_lines(text, delimiter, path)
    if not lines:
        raise InputError(f"{path} is empty. Check that it was saved.")
    start = find_header(lines, known)
    width = len(lines[start][1])
    body = [line for line in lines[start + 1 :] if not _repeats(lines[start][1], line[1])]
    is_padded = len({len(cells) for _, cells in body}) == 1  # some programs end every row with a separator
    for number, cells in body:
        if len(cells) > width and (any(cells[width:]) or not is_padded):
            raise InputError(
                f"{path}, row {number} has {len(cells)} cells, but the header has {width}. "
                f"Put double quotes around each cell that holds {delimiter!r}."
            )
    return table_rows(lines[start:], str(path))


def _read_lines(text: str, delimiter: str, path: Path) -> list[Line]:
    lines: list[Line] = []
    number = cell_count = 0
    try:
        for number, cells in enumerate(_reader(text, delimiter, strict=True), 1):
            cell_count += len(cells) or 1
            if cell_count > MAX_CELLS:
                raise too_many_cells(path)
            lines += _filled([(number, cells)])
    except csv.Error:
        raise InputError(
            f"{path}, row {number + 1}: a cell opens a double quote and does not close it at its end. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        ) from None
    return lines


def _reader(text: str, delimiter: str, strict: bool) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _filled(lines: Iterable[tuple[int, list[str]]]) -> Iterator[Line]:
    for number, cells in lines:
        values = [cell if cell.strip() else None for cell in cells]
        if any(values):
            yield number, values


def _fit(sample: str, delimiter: str, known: frozenset[str]) -> tuple[int, int, int]:
    """How well a separator explains the start of a file: known names, then rows as wide as the header."""
    lines = list(itertools.islice(_filled(enumerate(_reader(sample, delimiter, strict=False))), HEADER_WITHIN))
    if not lines:
        return 0, 0, 0
    header = lines[find_header(lines, known)][1]
    matching = sum(len(cells) == len(header) for _, cells in lines) if len(header) > 1 else 0
    return known_count(header, known), matching, len(header)


def known_count(cells: Sequence[Any], known: frozenset[str]) -> int:
    return len({plain_name(cell) for cell in cells if isinstance(cell, str) and len(cell) < 100} & known)


def find_header(lines: Sequence[Line], known: frozenset[str]) -> int:
    """The first row with the most known names. If none has any, the first that is not a one-cell title."""
    top = [cells for _, cells in lines[:HEADER_WITHIN]]
    counts = [known_count(cells, known) for cells in top]
    if max(counts):
        return counts.index(max(counts))
    return next((index for index, cells in enumerate(top) if sum(cell is not None for cell in cells) > 1), 0)


def table_rows(lines: Sequence[Line], where: str) -> list[Row]:
    """The rows below the first line, which is the header."""
    (header_number, header), body = lines[0], lines[1:]
    columns: dict[str, int] = {}
    filled = {index for _, cells in body for index, cell in enumerate(cells) if cell is not None}
    for index in sorted(filled | set(range(len(header)))):
        title = header[index] if index < len(header) else None
        name = f"column {index + 1}" if title is None else str(title).strip().lstrip("\ufeff")
        if index not in filled and (title is None or name in columns):
            continue
        if columns.get(name) in filled:
            raise InputError(f'{where}, row {header_number}: two columns are named "{name}". Rename or remove one.')
        columns[name] = index
    if len(columns) * len(body) > MAX_CELLS:
        raise too_many_cells(where)
    return [
        Row(
            f"{where}, row {number}",
            {name: cells[index] if index < len(cells) else None for name, index in columns.items()},
            number,
            columns,
        )
        for number, cells in body
        if not _repeats(header, cells)
    ]


def _repeats(header: Sequence[Any], cells: Sequence[Any]) -> bool:
    """Files that were joined, and long printed tables, have their header more than once."""
    return list(cells[1:]) == list(header[1:]) and str(cells[0]).lstrip("\ufeff") == str(header[0])


def too_many_cells(path: Path | str) -> InputError:
    return InputError(f"{path} has more than the limit of {MAX_CELLS:,} cells. Split it, or delete unused rows.")
