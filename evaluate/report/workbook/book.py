"""Which sheets of a workbook are ours. A hidden sheet records that, under the format's version."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from openpyxl.worksheet.worksheet import Worksheet

from ...errors import InputError
from ...files.storage import locked
from ..breakdowns import PAPER_SUBSETS
from ..results import POOLED, RUN, SUBSET
from ..text import cut, legible
from .cells import clear, header_of
from .file import WorkbookFile

FORMAT, VERSION = "livek12bench-workbook", 1
INDEX_TITLE = "_livek12bench"
TABLE_KINDS = (RUN, POOLED, SUBSET)
SUMMARY, QUESTIONS, FINDINGS, LEGEND = "summary", "questions", "findings", "legend"
LONGEST_TITLE = 31
WAIT_SECONDS = 600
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
    def __init__(self, file: WorkbookFile) -> None:
        self._file = file
        self.path, self.workbook = file.path, file.workbook
        self._was_ours = INDEX_TITLE in self.workbook.sheetnames
        self.entries = [entry for entry in self._read_index() if self._is_still_ours(entry)]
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
        index.append([FORMAT, VERSION])
        for entry in self.entries:
            entry.corner = _corner(self.sheet(entry))
            index.append([json.dumps(asdict(entry))])
        if self.front is not None:
            for sheet in self.workbook.worksheets:
                sheet.sheet_view.tabSelected = sheet is self.front
            self.front.sheet_state = "visible"
            self.workbook.active = self.front
        self._file.save(back_up=not self._was_ours)

    def _read_index(self) -> list[Entry]:
        if not self._was_ours:
            return []
        rows = list(self.workbook[INDEX_TITLE].iter_rows(max_col=2, values_only=True))
        version = rows[0][1] if rows and rows[0][0] == FORMAT else None
        if isinstance(version, int | float) and version > VERSION:
            raise InputError(
                f"{self.path} was written by a newer livek12bench (workbook format {version}; this one reads "
                f"{VERSION}). Upgrade, or name another workbook."
            )
        with contextlib.suppress(ValueError, TypeError):
            entries = [Entry(**json.loads(str(row[0]))) for row in rows[1:] if row[0]]
            if version == VERSION and all(entry.kind in _ORDER for entry in entries):
                return entries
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
