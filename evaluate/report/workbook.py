"""The workbook's file: which of its sheets are ours, and replacing it without losing what its owner keeps there.

A hidden sheet lists our sheets, under the format's version. Other sheets are kept, with their formulas, charts and
pictures, though charts may lose fine styling. A workbook with what openpyxl cannot carry over, such as shapes, is first
copied to a `.bak` file, and so is one that the original release wrote. The file is replaced atomically, and a second
writer waits for the first. One that is open in Excel, damaged or of a newer format is left alone.
"""

import contextlib
import hashlib
import io
import json
import os
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import Cell as SheetCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from ..errors import InputError
from ..files.storage import locked, write_atomically
from ..terminal import warn
from .columns import column_named
from .corrections import Override
from .findings import PAPER_SUBSETS
from .listings import Cell, Listing
from .results import POOLED, RUN, SUBSET
from .text import cell_text, cut, legible

FORMAT, VERSION = "livek12bench-workbook", 1
INDEX_TITLE = "_livek12bench"
TABLE_KINDS = (RUN, POOLED, SUBSET)
SUMMARY, QUESTIONS, FINDINGS, LEGEND = "summary", "questions", "findings", "legend"
LONGEST_TITLE = 31
WAIT_SECONDS = 600
MOST_UNPACKED_BYTES = 1 << 30
# What openpyxl drops without a warning.
_LOST_PARTS = re.compile(r"chartEx|slicer|timeline|threadedComment|ctrlProp|activeX|embedding|richData|connections")
_SHAPE = re.compile(rb"<(?:\w+:)?(?:sp|cxnSp|grpSp)[ >]")
_CORRECTIONS_ARE_STORED = "corrections are in the predictions"
_ORDER = {SUMMARY: 0, **dict.fromkeys(TABLE_KINDS, 1), LEGEND: 2, QUESTIONS: 3, FINDINGS: 3}


@dataclass
class Entry:
    title: str
    kind: str
    name: str  # in full
    benchmark: str = "livek12bench"
    mode: str = "e2e"
    scoring: str = "reference"
    columns: list[str] = field(default_factory=list)  # the benchmark's own, to tell them from the user's
    corner: str = ""  # the first cell, by which the other kinds are told from a new sheet of the same title
    summary_of: str = ""  # a summary's `--summary-sheet`, which those of other modes share
    chosen: list[str] = field(default_factory=list)  # a summary's `--sheets`


def only_writer(workbook: Path) -> contextlib.AbstractContextManager[None]:
    """Wait to be the only writer of the workbook, and of the files that go with it."""
    return locked(workbook.resolve(), wait_seconds=WAIT_SECONDS)


@contextlib.contextmanager
def open_book(path: Path) -> Iterator["Book"]:
    """Be the workbook's only writer, and replace it if the block succeeds."""
    if path.suffix.lower() != ".xlsx" or path.is_dir():
        raise InputError(f"{path} is not a workbook. Name a file that ends in .xlsx.")
    with only_writer(path):
        book = Book(WorkbookFile(path))
        yield book
        book.save()


class Book:
    def __init__(self, file: "WorkbookFile") -> None:
        self._file = file
        self.path, self.workbook = file.path, file.workbook
        self._was_ours = INDEX_TITLE in self.workbook.sheetnames
        entries, overrides = self._read_index()
        self.entries = [entry for entry in entries if self._is_still_ours(entry)]
        # Commit 1050144 kept overrides in its sheets alone. They wait here until a table of their run stores them.
        self.waiting_overrides = overrides  # None until the sheets have been searched for them
        self.needs_backup = not self._was_ours
        known = {entry.title for entry in self.entries}
        for sheet in self.workbook.worksheets:
            if sheet.title not in known and (entry := self._adopt(sheet)):
                self.entries.append(entry)
        self.front: Worksheet | None = None  # the sheet that shows when the file is opened

    def find(self, name: str, *kinds: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.name == name and entry.kind in kinds), None)

    def sheet(self, entry: Entry) -> Worksheet:
        return self.workbook[entry.title]

    def claim(self, name: str, kind: str, suffix: str = "") -> Entry:
        """Our sheet of that name and kind. A new one never takes the title of another."""
        entry = self.find(name, kind)
        if entry is None:
            entry = Entry(self._free_title(name, suffix), kind, name)
            earlier = [other.title for other in self.entries if _ORDER[other.kind] <= _ORDER[kind]]
            position = max((self.workbook.sheetnames.index(title) + 1 for title in earlier), default=0)
            self.workbook.create_sheet(entry.title, position)
            self.entries.append(entry)
        return entry

    def remove(self, entry: Entry) -> None:
        self.workbook.remove(self.sheet(entry))
        self.entries.remove(entry)

    def save(self) -> None:
        if INDEX_TITLE not in self.workbook.sheetnames:
            self.workbook.create_sheet(INDEX_TITLE)
        index = self.workbook[INDEX_TITLE]
        index.sheet_state = "hidden"
        clear(index)
        index.append([FORMAT, VERSION, None if self.waiting_overrides is None else _CORRECTIONS_ARE_STORED])
        for override in self.waiting_overrides or ():
            index.append([None, json.dumps(asdict(override))])
        for entry in self.entries:
            entry.corner = _corner(self.sheet(entry))
            index.append([json.dumps(asdict(entry))])
        if self.front is not None:
            for sheet in self.workbook.worksheets:
                sheet.sheet_view.tabSelected = sheet is self.front
            self.front.sheet_state = "visible"
            self.workbook.active = self.front
        self._file.save(back_up=self.needs_backup)

    def _read_index(self) -> tuple[list[Entry], list[Override] | None]:
        if not self._was_ours:
            return [], []
        rows = list(self.workbook[INDEX_TITLE].iter_rows(max_col=3, values_only=True))
        version = rows[0][1] if rows and rows[0][0] == FORMAT else None
        if isinstance(version, int | float) and version > VERSION:
            raise InputError(
                f"{self.path} was written by a newer livek12bench (workbook format {version}; this one reads "
                f"{VERSION}). Upgrade, or name another workbook."
            )
        with contextlib.suppress(ValueError, TypeError):
            entries = [Entry(**json.loads(str(row[0]))) for row in rows[1:] if row[0]]
            overrides = [Override(**json.loads(str(row[1]))) for row in rows[1:] if row[1]]
            if version == VERSION and all(entry.kind in _ORDER for entry in entries):
                return entries, overrides if rows[0][2] == _CORRECTIONS_ARE_STORED else None
        raise InputError(f"{self.path}: the hidden sheet {INDEX_TITLE} is damaged. Delete it, then run this again.")

    def _is_still_ours(self, entry: Entry) -> bool:
        if entry.title not in [sheet.title for sheet in self.workbook.worksheets]:
            return False
        sheet = self.sheet(entry)
        return "accuracy" in header_of(sheet) if entry.kind in TABLE_KINDS else _corner(sheet) == entry.corner

    def _adopt(self, sheet: Worksheet) -> Entry | None:
        """The original release's sheets are known by their headers. Its first cell is empty, and ours is not."""
        header, name = header_of(sheet), sheet.title
        if not {"accuracy", "total_score"} <= set(header) or (self._was_ours and header[0]):
            return None
        is_subset = name in PAPER_SUBSETS or ("sample_count" in header and "OES_r" not in header)
        kind = SUMMARY if name == "汇总" or "sheets_used" in header else SUBSET if is_subset else RUN
        if self.find(name, kind):
            return None
        if len(name) > LONGEST_TITLE:  # the original writes such titles, and Excel cannot open them
            sheet.title = self._free_title(name)
        mode = re.search(r"__(photo|exam)$", name)
        return Entry(sheet.title, kind, name, mode=mode[1] if mode else "e2e")

    def _free_title(self, name: str, suffix: str = "") -> str:
        taken = {title.casefold() for title in (*self.workbook.sheetnames, INDEX_TITLE, "History", "")}
        allowed = re.sub(r"[\[\]:*?/\\\t\r\n]|^'|'$", "_", legible(name))
        title, seed = allowed + suffix, legible(name).encode()
        while title.casefold() in taken or cut(title, LONGEST_TITLE) != title:
            seed = hashlib.sha256(seed).digest()
            ending = f"~{seed.hex()[:4]}{suffix}"
            title = cut(allowed, LONGEST_TITLE - len(ending)) + ending
        return title


def _corner(sheet: Worksheet) -> str:
    return (header_of(sheet) or [""])[0][:200]


# The file


class WorkbookFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._check_writable()
        self._content = path.read_bytes() if path.exists() else b""
        self._loses_something = False
        self.workbook = self._load() if self._content else _empty_workbook()

    def save(self, *, back_up: bool) -> None:
        self._check_writable()
        if self._content and (back_up or self._loses_something):
            copy = self.path.with_name(f"{self.path.name}.{hashlib.sha256(self._content).hexdigest()[:8]}.bak")
            write_atomically(copy, self._content)
            if self._loses_something:
                warn(f"{self.path} held shapes or other objects that cannot be carried over. They are still in {copy}.")
        content = io.BytesIO()
        try:
            self.workbook.save(content)
        except Exception as error:
            if str(error).startswith("IO_"):  # how lxml reports a full disk, while it writes a sheet's temporary file
                raise OSError(f"{self.path} cannot be written ({error})") from None
            raise
        try:
            write_atomically(self.path, content.getvalue())
        except PermissionError:
            raise InputError(
                f"{self.path} cannot be replaced. Close it in Excel, or check its permissions, then run this again."
            ) from None

    def _check_writable(self) -> None:
        path = self.path
        for name in (f"~${path.name}", f".~lock.{path.name}#"):
            if path.exists() and path.with_name(name).exists():
                raise InputError(
                    f"{path} is open in Excel or LibreOffice. Close it, then run this again. "
                    f"If it is not open, delete the file {name} beside it."
                )
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only. Allow writing to it, or work on a copy.")

    def _load(self) -> Workbook:
        try:
            with zipfile.ZipFile(io.BytesIO(self._content)) as archive:
                if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
                    raise ValueError("it unpacks to more than the limit of 1 GB")
                has_objects = any(_LOST_PARTS.search(name) or _has_shapes(archive, name) for name in archive.namelist())
            with warnings.catch_warnings(record=True) as complaints:
                warnings.simplefilter("always")
                workbook = load_workbook(io.BytesIO(self._content), rich_text=True)
        except Exception as error:  # noqa: BLE001 - the zip, XML and spreadsheet layers each fail in their own way
            raise InputError(
                f"{self.path} is damaged, has a password, or is not an .xlsx workbook ({error}). It was left as it is. "
                "Move it away, and metric.py writes a new one from the predictions."
            ) from None
        losses = re.compile("lost|removed|dropped|Unable to read")
        self._loses_something = has_objects or any(losses.search(str(said.message)) for said in complaints)
        for sheet in workbook.worksheets:
            for chart in sheet._charts:  # type: ignore[attr-defined]
                chart.roundedCorners = False  # openpyxl forgets it, and Excel takes its absence for yes
        return workbook


def _has_shapes(archive: zipfile.ZipFile, name: str) -> bool:
    return name.startswith("xl/drawings/") and name.endswith(".xml") and bool(_SHAPE.search(archive.read(name)))


def _empty_workbook() -> Workbook:
    workbook = Workbook()
    workbook.remove(workbook.worksheets[0])
    return workbook


# Cells, written so that numbers are numbers, text is text, and a sheet is readable as it opens

BOLD = Font(name="Calibri", size=11, bold=True)
HEADER_FILL = PatternFill("solid", fgColor="FFDDE5F0")
MISSING_FILL = PatternFill("solid", fgColor="FFFFD9B3")
ASIDE_FILL = PatternFill("solid", fgColor="FFE3E3E3")
OVERRIDE_FILL = PatternFill("solid", fgColor="FFCFE8FF")
_RIGHT = Alignment(horizontal="right")
_INDENTED = Alignment(horizontal="left", indent=1)
_WIDEST = 60


def clear(sheet: Worksheet) -> None:
    """Empty the cells but keep the sheet, so that formulas and charts that point at it still do."""
    for merged in list(sheet.merged_cells.ranges):
        sheet.unmerge_cells(str(merged))
    sheet.delete_rows(1, sheet.max_row)


def put_row(sheet: Worksheet, number: int, values: Sequence[Cell], fill: PatternFill | None = None) -> None:
    for column, value in enumerate(values, 1):
        if value is not None and value != "":
            put(sheet, number, column, value)
        if fill:
            sheet.cell(number, column).fill = fill


def put(sheet: Worksheet, row: int, column: int, value: Any) -> SheetCell:
    cell: Any = sheet.cell(row, column, cell_text(value) if isinstance(value, str) else value)
    if cell.data_type in ("f", "e") and isinstance(value, str):  # openpyxl takes "=..." and "#N/A" at their word
        cell.data_type, cell.quotePrefix = "s", True
    return cell


def put_header(sheet: Worksheet, number: int, listing: Listing) -> None:
    put_row(sheet, number, listing.header, HEADER_FILL)
    for column in range(len(listing.header)):
        cell = sheet.cell(number, column + 1)
        cell.font = BOLD
        if column:
            is_text = any(isinstance(row[column], str) for row in listing.rows[:50])
            cell.alignment = _INDENTED if is_text else _RIGHT


def indent_text(sheet: Worksheet, number: int, values: Sequence[Cell]) -> None:
    """Text would touch a number to its left."""
    for column, value in enumerate(values[1:], 2):
        if value and isinstance(value, str):
            sheet.cell(number, column).alignment = _INDENTED


def put_heading(sheet: Worksheet, listing: Listing) -> None:
    """Empty the sheet but for one frozen header row, as wide as the listing's rows need."""
    clear(sheet)
    put_header(sheet, 1, listing)
    sheet.freeze_panes = "B2"
    fit_widths(sheet, [listing.header, *listing.rows[:200]])


def put_listing(sheet: Worksheet, listing: Listing, fills: Sequence[PatternFill | None]) -> None:
    put_heading(sheet, listing)
    for number, (row, fill) in enumerate(zip(listing.rows, fills, strict=True), 2):
        put_row(sheet, number, row, fill)
        indent_text(sheet, number, row)


def put_scores(sheet: Worksheet, listing: Listing, fills: Sequence[PatternFill | None]) -> None:
    put_listing(sheet, listing, fills)
    for column, name in enumerate(listing.header[1:], 1):
        if column_named(name).decimals == 1 and name != "total_point_value":
            for row in range(2, len(listing.rows) + 2):
                sheet.cell(row, column + 1).number_format = "0.0"


def fit_widths(sheet: Worksheet, rows: Sequence[Sequence[Cell]], widest: int = _WIDEST) -> None:
    widths: dict[int, int] = {}
    for row in rows:
        for column, value in enumerate(row, 1):
            text = "" if value is None else str(value)[:widest]
            widths[column] = max(widths.get(column, 5), len(text) + sum(ord(char) > 0x2E80 for char in text))
    for column, width in widths.items():
        sheet.column_dimensions[get_column_letter(column)].width = min(width, widest) * 1.08 + 2.5


def header_of(sheet: Worksheet) -> list[str]:
    row = next(sheet.iter_rows(max_row=1, values_only=True), ())
    return ["" if value is None else str(value) for value in row]


def model_rows(sheet: Worksheet) -> dict[str, dict[str, Any]]:
    """The cells of a leaderboard, by model and column."""
    header = header_of(sheet)
    return {
        str(first.value): dict(zip(header[1:], rest, strict=True))
        for first, *rest in sheet.iter_rows(min_row=2)
        if first.value is not None
    }


def number_in(cell: Any) -> float | None:
    return cell.value if cell is not None and type(cell.value) in (int, float) else None
