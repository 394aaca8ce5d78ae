"""The text of one source as lines, with what is known of how they were printed."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.text import read_text

from .documents.records import Document, Place
from .rules.cues import option_letter, read_marker, read_tag
from .rules.wording import plain
from .sources import SourceFile


@dataclass(frozen=True)
class Page:
    file: str  # the name of the PDF or the photo
    number: int  # in that file, from 1
    picture: Path
    lacks_font: bool = False  # so the picture does not show all the text


@dataclass(frozen=True)
class PrintedBlock:
    place: Place
    lines: tuple[int, ...]  # those that are printed in it; none if its text was not found among them


@dataclass(frozen=True)
class Text:
    """Line numbers count from 1."""

    lines: list[str]
    readable: list[str]  # the same, with the running heads of pages made empty
    doubts: dict[int, str] = field(default_factory=dict)
    pages: list[Page] = field(default_factory=list)
    boxes: list[PrintedBlock] = field(default_factory=list)

    def __add__(self, other: "Text") -> "Text":
        lines, pages = len(self.lines), len(self.pages)
        boxes = [
            PrintedBlock(box.place._replace(page=box.place.page + pages), tuple(line + lines for line in box.lines))
            for box in other.boxes
        ]
        doubts = {line + lines: doubt for line, doubt in other.doubts.items()}
        return Text(
            self.lines + other.lines,
            self.readable + other.readable,
            self.doubts | doubts,
            self.pages + other.pages,
            self.boxes + boxes,
        )


@dataclass
class SourceText:
    source: SourceFile
    text: Text
    figures: Path  # its links are relative to this file's folder
    root: Path  # and lead to nothing outside this folder


def text_of(document: Document, paths: Sequence[Path], folder: Path) -> Text:
    """`folder` holds the pictures of the document's pages."""
    lines = [line.text for line in document.lines]
    is_album = len(paths) == len(document.pages)
    pages = [
        Page(paths[at].name, 1, folder / name)
        if is_album
        else Page(paths[0].name, at + 1, folder / name, document.lacks_font)
        for at, name in enumerate(document.pages)
    ]
    doubts = {number: line.doubt for number, line in enumerate(document.lines, 1) if line.doubt}
    boxes = [PrintedBlock(line.place, (number,)) for number, line in enumerate(document.lines, 1) if line.place]
    return Text(lines, lines, doubts, pages, boxes)


def read_ocr_text(path: Path) -> Text:
    text = read_text(path)
    if path.suffix.lower() != ".jsonl":
        return Text(text.split("\n"), text.split("\n"))
    pages = [page.replace("\r\n", "\n").split("\n") for page in _pages(text, path)]
    return Text([line for page in pages for line in page], _without_running_heads(pages))


def _pages(text: str, path: Path) -> list[str]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            raise InputError(f"{path}, line {number}, is not JSON. Each line must hold one page.") from None
        if not isinstance(row, dict) or not isinstance(row.get("text", 0), str | None):
            raise InputError(f'{path}, line {number}, has no "text". Each line must be like {{"text": "the page"}}.')
        rows.append(row)
    for key in ("page", "page_idx", "page_number", "page_no"):
        if all(isinstance(row.get(key), int) for row in rows):
            rows.sort(key=lambda row: row[key])
    return [row["text"] or "" for row in rows]


def _without_running_heads(pages: list[list[str]]) -> list[str]:
    """A page's number, or a line that opens or closes most pages, is no part of a question."""
    edges = [
        {*filled[:1], *filled[-1:]}
        for page in pages
        for filled in [[at for at, line in enumerate(page) if line.strip()]]
    ]
    seen = Counter(
        shape for page, ends in zip(pages, edges, strict=True) for shape in {_shape(page[at]) for at in ends}
    )
    lines = []
    for number, (page, ends) in enumerate(zip(pages, edges, strict=True), 1):
        for at, line in enumerate(page):
            shape = _shape(line) if at in ends else ""
            running = shape and seen[shape] >= max(3, len(pages) / 2) and (number, at) != (1, min(ends))
            lines.append("" if running or (shape and line.strip() == str(number)) else line)
    return lines


def _shape(line: str) -> str:
    marker = read_marker(line)
    if (marker and not marker.weak) or read_tag(line) or option_letter(plain(line)) or "$" in line:
        return ""
    return re.sub(r"\d+", "0", plain(line))
