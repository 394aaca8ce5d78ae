"""Converts documents on worker processes, and keeps each result under the digest of its source."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from livek12bench.evaluate.errors import InputError, missing_extra
from livek12bench.evaluate.files.storage import json_bytes, parse_json, write_atomically
from livek12bench.evaluate.llm.session import Session
from livek12bench.evaluate.records import Failure, Task

from .records import MAX_BYTES, MEGABYTE, PAGE_SECONDS, WORD_SECONDS, Document, Line, Place

# Raise the version when a converter changes: what is kept under another one is converted again.
FORMAT, VERSION = "livek12bench-converted-document", 2
PDF, WORD = ".pdf", ".docx"
PHOTOS = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")
_LISTING = "lines"


class Conversion:
    """One document, or the photos of one paper. It ends with a `document` in `folder`, or with a `problem`."""

    def __init__(self, paths: Sequence[Path], cache: Path) -> None:
        self.paths, self.problem = tuple(paths), ""
        self.folder = cache / _digest(paths)
        self.document = _read_listing(self.folder)

    async def run(self, session: Session) -> None:
        seconds = WORD_SECONDS if self.paths[0].suffix.lower() == WORD else PAGE_SECONDS
        outcome = await session.compute(Task(convert, (self.paths,), seconds))
        if isinstance(outcome, Failure):
            self.problem = f"{self.paths[0]} could not be converted ({outcome.reason}). Export it again, or as PDF."
        elif isinstance(outcome, str):
            self.problem = outcome
        else:
            self.document = _store(outcome, self.folder)


def convert(paths: Sequence[Path]) -> Document | str:
    """The reason for a refusal is returned, since an `InputError` from a task stops the whole run."""
    try:
        if paths[0].suffix.lower() == WORD:
            from .word import read_word

            return read_word(paths[0])
        from .layout import read_pages

        return read_pages(paths)
    except InputError as error:
        return str(error)
    except ModuleNotFoundError:
        return str(missing_extra("pdf", f"Reading {paths[0]}"))


def keep_pages(pdf: Path, cache: Path) -> list[Path]:
    """The pictures of the pages of a PDF whose text another tool has read."""
    folder = cache / f"{_digest([pdf])}-pages"
    if not (document := _read_listing(folder)):
        try:
            from .pdf import render_pages
        except ModuleNotFoundError:
            raise missing_extra("pdf", f"Reading {pdf}") from None
        document = Document()
        document.pages = [document.keep(page) for page in render_pages(pdf)]
        _store(document, folder)
    return [folder / name for name in document.pages]


def _digest(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        if not 0 < (size := path.stat().st_size) <= MAX_BYTES:
            limit = f"has {size // MEGABYTE} MB, and the limit is {MAX_BYTES // MEGABYTE}. Split or compress it."
            raise InputError(f"{path} {limit if size else 'is empty. Download or export it again.'}")
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


def _store(document: Document, folder: Path) -> Document:
    """The listing is written last, so a conversion that has one is whole."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in document.files.items():
        (folder / name).write_bytes(content)
    listing = {
        "format": FORMAT,
        "version": VERSION,
        "pages": document.pages,
        "lacks_font": document.lacks_font,
        "files": {name: len(content) for name, content in document.files.items()},
        "lines": [[line.text, line.place and list(line.place), line.warning, line.formulas] for line in document.lines],
    }
    write_atomically(folder / _LISTING, json_bytes(listing))
    return Document(document.lines, document.pages, document.lacks_font)


def _read_listing(folder: Path) -> Document | None:
    try:
        stored = parse_json((folder / _LISTING).read_bytes())
        if stored["version"] != VERSION or any(
            (folder / name).stat().st_size != size for name, size in stored["files"].items()
        ):
            return None
        lines = [
            Line(text, place and Place(*place), warning, tuple(map(tuple, formulas)))
            for text, place, warning, formulas in stored["lines"]
        ]
        return Document(lines, stored["pages"], stored["lacks_font"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
