"""JSON documents, and lists of records in any of the formats that people keep them in."""

import itertools
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..terminal import some
from .json_text import parse_values, without_lookalikes
from .storage import json_bytes
from .tables import MAX_CELLS, Row, csv_rows, field_pairs, plain_name, plain_names, too_many_cells, with_fields
from .text import MAX_FILE_BYTES, MEGABYTE, check_file, read_text, unfenced

__all__ = ["Row", "open_records", "paper_bytes", "read_json", "read_rows"]

_LIST_NAMES = plain_names(["questions", "problems", "data", "items", "rows", "records", "题目", "试题", "题目列表"])


def read_json(path: Path, *, latex: bool = True) -> Any:
    """One JSON value. `latex=False` skips the search for single backslashes, for text that a program wrote."""
    values = parse_values(unfenced(read_text(path)), str(path), latex=latex)
    if len(values) > 1:
        raise InputError(f"{path}, line {values[1][0]}: more follows the end of the JSON value. Remove it.")
    return values[0][1]


def read_rows(
    path: Path, *, latex: bool = True, columns: Collection[str] = (), noun: str = "question", fields: Sequence[str] = ()
) -> list[Row]:
    """The records of a JSON list, a wrapper object, JSON Lines, CSV, TSV, xlsx or parquet.

    `columns` are the names that the caller reads, in any case. With them, a table's header is found below title
    rows, sheets of notes are passed over, and a cell of theirs that Excel turned into a date is refused.
    Empty cells are `None`. `noun` is what a record of a JSON list is called in `Row.place`.
    `fields` are the pairs of `--field`, by which columns are renamed.
    """
    if named := field_pairs(fields):
        return with_fields(
            read_rows(path, latex=latex, columns=[*columns, *itertools.chain(*named.values())], noun=noun), named
        )
    known = plain_names(columns)
    start = _first_bytes(path)
    if start.startswith(b"PAR1"):
        return _parquet_rows(path)
    if start.startswith(b"PK\x03\x04"):
        from .workbooks import workbook_rows

        return workbook_rows(path, known)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old Office file, or has a password. Save it as .xlsx or CSV, with no password.")
    text = unfenced(read_text(path))
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv") or not (suffix.startswith(".json") or text[:1000].lstrip().startswith(("[", "{"))):
        return csv_rows(text, path, known)
    return _json_rows(parse_values(text, str(path), latex=latex), str(path), known, noun)


def paper_bytes(value: Any, *, indent: bool = True) -> bytes:
    """JSON that these readers take back as it was, whatever its lines begin with."""
    return without_lookalikes(json_bytes(value, indent=indent).decode()).encode() + b"\n"


def open_records(path: Path, columns: Collection[str]) -> tuple[list[Any], Callable[[Sequence[Any]], bytes]]:
    """The records of a JSON list, a wrapper around one, or JSON Lines, and what writes others in their place."""
    refusal = InputError(f"{path} is not a list of questions in JSON or JSON Lines. Save it as [{{...}}, {{...}}].")
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise refusal
    values = parse_values(unfenced(read_text(path)), str(path))
    document, known = values[0][1], plain_names(columns)
    records = [row.fields for row in _json_rows(values, str(path), known, "question")]
    if not records:
        raise refusal
    if len(values) > 1 or (records[0] is document and path.suffix.lower() == ".jsonl"):
        return records, lambda others: b"".join(paper_bytes(record, indent=False) for record in others)
    holder = _unwrap(document, str(path), known)
    if holder is not document and not any(holder is found for found in _lists_inside(document).values()):
        raise refusal

    def with_records(others: Sequence[Any]) -> bytes:
        holder[:] = others
        return paper_bytes(document)

    return records, with_records


def _first_bytes(path: Path) -> bytes:
    check_file(path, limit=None)
    try:
        with path.open("rb") as file:
            return file.read(8)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None


def _json_rows(values: list[tuple[int, Any]], where: str, known: frozenset[str], noun: str) -> list[Row]:
    if len(values) > 1:
        placed = [(f"{where}, line {line}", value) for line, value in values]
    elif where.lower().endswith((".jsonl", ".ndjson")) and isinstance(values[0][1], dict) and not known:
        placed = [(f"{where}, line {values[0][0]}", values[0][1])]
    else:
        records = _unwrap(values[0][1], where, known)
        placed = [(f"{where}, {noun} {number}", record) for number, record in enumerate(records, 1)]
    for place, record in placed:
        if not isinstance(record, dict):
            raise InputError(f'{place} is {record!r:.40}, not an object. Write each {noun} as {{"name": value, ...}}.')
    return [Row(place, record) for place, record in placed]


def _unwrap(value: Any, where: str, known: frozenset[str]) -> list[Any]:
    """The list itself, the list inside a wrapper, objects filed under their ids, or one object alone."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        raise InputError(f"{where} holds {value!r:.40}, not a list. Write it as [{{...}}, {{...}}].")
    lists = _lists_inside(value)
    if known:
        lists = {name: found for name, found in lists.items() if _has_columns(found[0], known)} or (
            {} if _has_columns(value, known) else lists
        )
    if len(lists) > 1:
        lists = {name: found for name, found in lists.items() if plain_name(name) in _LIST_NAMES} or lists
    if len(lists) > 1:
        raise InputError(f"{where} holds several lists: {some(list(lists))}. Join them, or give each its own file.")
    if lists:
        return next(iter(lists.values()))
    if any(child == [] and plain_name(name) in _LIST_NAMES for name, child in value.items()):
        return []
    if value and all(isinstance(child, dict) for child in value.values()):
        if known and _has_columns(value, known):  # pandas' default: {column: {row: value}}
            labels = dict.fromkeys(label for column in value.values() for label in column)
            return [{name: column.get(label) for name, column in value.items()} for label in labels]
        return [child if _has_id(child) else {"id": name, **child} for name, child in value.items()]
    return [value]


def _lists_inside(wrapper: dict[str, Any], prefix: str = "") -> dict[str, list[Any]]:
    lists = {}
    for name, child in wrapper.items():
        if isinstance(child, list) and child and isinstance(child[0], dict):
            lists[prefix + name] = child
        elif isinstance(child, dict):
            lists.update(_lists_inside(child, f"{prefix}{name}."))
    return lists


def _has_columns(record: dict[str, Any], known: frozenset[str]) -> bool:
    return sum(plain_name(name) in known for name in record) >= min(2, len(known))


def _has_id(record: dict[str, Any]) -> bool:
    return any(plain_name(name) == "id" for name in record)


def _parquet_rows(path: Path) -> list[Row]:
    import pyarrow
    import pyarrow.parquet

    check_file(path, limit=None)
    rows: list[Row] = []
    too_large = InputError(
        f"{path} unpacks to more than the limit of {MAX_FILE_BYTES // MEGABYTE} MB for a single file. "
        "Name its folder with --dataset, which reads it a few rows at a time."
    )
    try:
        with path.open("rb") as file:
            table = pyarrow.parquet.ParquetFile(file)
            facts = table.metadata
            if facts.num_rows * facts.num_columns > MAX_CELLS:
                raise too_many_cells(path)
            if sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups)) > MAX_FILE_BYTES:
                raise too_large
            unpacked = 0
            for batch in table.iter_batches(batch_size=32):
                unpacked += batch.nbytes  # a repeated value is stored once, so the stated size can be far too low
                if unpacked > MAX_FILE_BYTES:
                    raise too_large
                for fields in batch.to_pylist():
                    rows.append(Row(f"{path}, row {len(rows) + 1}", fields))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as parquet: {error}. Save or download it again.") from None
    return rows
