"""Loading and replacing the workbook's file without losing what is in it."""

import hashlib
import io
import os
import re
import warnings
import zipfile
from pathlib import Path

from openpyxl import Workbook, load_workbook

from ...errors import InputError
from ...files.storage import write_atomically
from ...terminal import warn

MOST_UNPACKED_BYTES = 1 << 30
# What openpyxl drops without a warning.
_LOST_PARTS = re.compile(r"chartEx|slicer|timeline|threadedComment|ctrlProp|activeX|embedding|richData|connections")
_SHAPE = re.compile(rb"<(?:\w+:)?(?:sp|cxnSp|grpSp)[ >]")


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
        self.workbook.save(content)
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
