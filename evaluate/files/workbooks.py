"""The rows of an xlsx workbook, with each cell as it is shown, which is not always the value that Excel stores."""

import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import openpyxl
from openpyxl.cell.rich_text import CellRichText
from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

from ..errors import InputError
from ..terminal import some, warn
from .tables import MAX_CELLS, Line, Row, find_header, known_count, plain_name, table_rows, too_many_cells
from .text import MAX_FILE_BYTES, MEGABYTE, read_bytes, unix_lines

MAX_ROWS = 1_048_576  # Excel's own

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
# What openpyxl and the modules below it raise on a damaged file. XML errors are SyntaxErrors.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, ValueError, TypeError, AttributeError)
_DAMAGE_BELOW = (SyntaxError, RuntimeError, OverflowError)
_SCRIPTS = {"superscript": "^", "subscript": "_"}


def workbook_sheets(path: Path) -> dict[str, tuple[list[Line], list[range]]]:
    """Of each visible sheet that has anything: its filled rows, and the rows under each of its drawings."""
    content = read_bytes(path)
    try:
        with warnings.catch_warnings(), zipfile.ZipFile(io.BytesIO(content)) as archive:
            warnings.simplefilter("ignore")  # openpyxl warns of each feature that it would not save again
            _check_archive(archive, path)
            sheets = {title: (lines, drawn) for title, lines, drawn in _sheets(content, archive, path) if lines}
    except InputError:
        raise
    except (*_DAMAGE, *_DAMAGE_BELOW) as error:
        raise InputError(f"{path} cannot be read as a workbook ({error}). Save it again as .xlsx or CSV.") from None
    if not sheets:
        raise InputError(f"{path} is empty. Check that it was saved.")
    return sheets


def workbook_rows(path: Path, known: frozenset[str]) -> list[Row]:
    """The rows of every visible sheet that has the known columns, or else of the first that has anything."""
    sheets = workbook_sheets(path)
    tables = {title: lines[find_header(lines, known) :] for title, (lines, _) in sheets.items()}
    counts = {title: known_count(lines[0][1], known) for title, lines in tables.items()}
    best = max(counts, key=counts.__getitem__)
    chosen = [title for title, count in counts.items() if title == best or count >= max(2, counts[best] / 2)]
    if len(chosen) > 1:
        warn(f"{path}: the sheets {some(chosen)} were read as one list. Hide a sheet to leave it out.")
    return [
        _checked(row, known or frozenset(["answer", "答案"]), sheets[title][1])
        for title in chosen
        for row in table_rows(tables[title], f"{path}, sheet {title}" if len(sheets) > 1 else str(path))
    ]


def _check_archive(archive: zipfile.ZipFile, path: Path) -> None:
    """A zip member never yields more than its stated size, so the sum bounds the work."""
    if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_FILE_BYTES // MEGABYTE} MB. Split it.")
    tags = 0
    for member in archive.infolist():
        if not member.filename.startswith("xl/media/"):
            content = archive.read(member)
            if b"<!DOCTYPE" in content[:100_000].replace(b"\0", b""):
                raise InputError(f"{path} declares XML entities, which no spreadsheet does. Save it again as .xlsx.")
            tags += content.count(b"<") - content.count(b"</")
    if tags > MAX_CELLS:
        raise too_many_cells(path)


def _sheets(content: bytes, archive: zipfile.ZipFile, path: Path) -> Iterator[tuple[str, list[Line], list[range]]]:
    """Each visible sheet's title, its filled rows, and the rows under each of its drawings."""
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, rich_text=True, keep_links=False)
    formulas = None
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        grid = {number: [_shown_value(cell) for cell in cells] for number, cells in _stored_rows(sheet, path) if cells}
        part = sheet._worksheet_path  # type: ignore[attr-defined]
        markup = archive.read(part)
        if _FORMULA.search(markup):
            formulas = formulas or openpyxl.load_workbook(io.BytesIO(content), read_only=True, keep_links=False)
            _mark_uncalculated(grid, sheet, formulas[sheet.title], path)
        if b"vertAlign" in markup:
            _read_inline_runs(grid, markup)
        _fill_merged(grid, markup, path)
        lines: list[Line] = [(number, cells) for number, cells in grid.items() if any(c is not None for c in cells)]
        yield sheet.title, lines, list(_drawn_rows(archive, part))


def _drawn_rows(archive: zipfile.ZipFile, sheet_part: str) -> Iterator[range]:
    if (relations := get_rels_path(sheet_part)) not in archive.namelist():
        return
    for drawing in get_dependents(archive, relations).find(SpreadsheetDrawing._rel_type):  # type: ignore[attr-defined]
        for anchor in ElementTree.fromstring(archive.read(drawing.target)).iterfind(".//{*}from/.."):
            rows = [int(row.text or 0) + 1 for row in anchor.iterfind("*/{*}row")]
            yield range(rows[0], max(rows[0] + 1, rows[-1]))  # its lower edge often reaches just into the next row


def _stored_rows(sheet: Any, path: Path) -> Iterator[tuple[int, tuple[Any, ...]]]:
    sheet.reset_dimensions()  # many programs state them wrongly
    count = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        count += len(cells)
        if count > MAX_CELLS or number > MAX_ROWS:
            raise too_many_cells(path)
        yield number, cells


def _mark_uncalculated(grid: dict[int, list[Any]], values: Any, formulas: Any, path: Path) -> None:
    """A formula written by a program has no value until a spreadsheet saves it, and would read as empty."""
    for (number, cells), (_, results) in zip(_stored_rows(formulas, path), _stored_rows(values, path), strict=True):
        for index, (cell, result) in enumerate(zip(cells, results, strict=True)):
            if cell.data_type == "f" and result.value is None and result.data_type not in ("s", "str"):
                grid[number][index] = _Altered(str(cell.value), f"the formula {cell.value}, with no saved value")


def _read_inline_runs(grid: dict[int, list[Any]], markup: bytes) -> None:
    """When it streams, openpyxl keeps raised and lowered text only in shared strings, not in a cell's own."""
    for _, cell in ElementTree.iterparse(io.BytesIO(markup)):
        runs = cell.find("{*}is") if cell.tag.endswith("}c") else None
        if runs is not None and "r" in cell.attrib:
            number, column = coordinate_to_tuple(cell.attrib["r"])
            grid[number][column - 1] = _shown_text(CellRichText.from_tree(runs))  # type: ignore[arg-type]


def _fill_merged(grid: dict[int, list[Any]], markup: bytes, path: Path) -> None:
    """A cell merged downwards, such as one type over ten questions, belongs to each of its rows."""
    work = 0
    for reference in _MERGED.findall(markup):
        column, top, _, bottom = (bound or 0 for bound in range_boundaries(reference.decode()))
        value = grid.get(top, [])[column - 1 : column]
        for number in range(top + 1, min(bottom, MAX_ROWS) + 1) if value else ():
            cells = grid.get(number, [])
            work += 1 + max(0, column - len(cells))
            if work > MAX_CELLS:
                raise too_many_cells(path)
            if any(cell is not None for cell in cells):
                cells += [None] * (column - len(cells))
                cells[column - 1] = value[0]


def _checked(row: Row, known: frozenset[str], drawings: list[range]) -> Row:
    altered = {name: value for name, value in row.fields.items() if isinstance(value, _Altered)}
    for name, value in altered.items():
        if plain_name(name) in known:
            raise InputError(
                f'{row.place}: the spreadsheet turned "{name}" into {value.fault}. '
                f"Format the column as Text, and type {row.cell(name)} again."
            )
        row.fields[name] = str(value)
    return replace(row, altered=tuple(altered), has_drawing=any(row.number in rows for rows in drawings))


class _Altered(str):
    """A cell that no longer holds what was typed. `fault` says what became of it."""

    fault: str

    def __new__(cls, text: str, fault: str) -> "_Altered":
        cell = super().__new__(cls, text)
        cell.fault = fault
        return cell


def _shown_value(cell: Any) -> Any:
    """Text, a number, a truth value, or None for an empty cell."""
    value = cell.value
    if value is None or isinstance(value, bool):
        return value
    if cell.data_type == "e":
        return _Altered(value, f"the error {value}, as it does when text begins with =, + or -")
    if isinstance(value, datetime.date):
        text = value.isoformat().removesuffix("T00:00:00")
        return _Altered(text, f"the date {text}, as it does with 1/2 or 1-2")
    if isinstance(value, datetime.time | datetime.timedelta):
        return _Altered(str(value), f"the time {value}, as it does with 3:1")
    if isinstance(value, int | float):
        return _shown_number(value, cell.number_format or "")
    return _shown_text(value)


def _shown_text(value: Any) -> str | None:
    """A string, or the runs of one that has several fonts."""
    text = value if isinstance(value, str) else "".join(map(_run_text, value))
    text = unix_lines(re.sub(r"_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), text))
    return text if text.strip() else None


def _run_text(run: Any) -> str:
    """Raised and lowered text becomes LaTeX, or 10 with a raised 3 would be read as 103."""
    sign = _SCRIPTS.get(getattr(getattr(run, "font", None), "vertAlign", None) or "")
    return f"{sign}{{{run}}}" if sign and str(run).strip() else str(run)


def _shown_number(value: float, number_format: str) -> float | str:
    """The number as it was typed, where its format tells: 50%, 1/2, 2.50, 007. No digit is rounded away."""
    pattern = re.sub(r'"[^"]*"|\\.|_.|\[[^\]]*\]', "", number_format).split(";")[0].strip()
    exact = Decimal(f"{value:.15g}")  # Excel's precision; the digits after that are noise from binary fractions
    if not exact.is_finite():
        return value
    if "%" in pattern:
        return f"{(exact * 100).normalize():f}%"
    if re.search(r"[?#0]/[?#\d]", pattern):
        fraction = Fraction(value).limit_denominator(9999)
        if abs(fraction - Fraction(value)) < 1e-12:
            return str(fraction)
    if re.fullmatch(r"00+", pattern) and value == int(value) >= 0:
        return f"{int(value):0{len(pattern)}d}"
    if re.fullmatch(r"0\.0+", pattern) and Decimal(padded := f"{exact:.{len(pattern) - 2}f}") == exact:
        return padded
    return value if isinstance(value, int) else float(exact)
