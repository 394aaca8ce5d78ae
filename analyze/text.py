"""The text of one source as lines, with what is known of how they were printed."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.storage import parse_json
from livek12bench.evaluate.files.text import read_text

from .documents.convert import keep_pages
from .documents.records import SCALE, Document, Place
from .rules.cues import option_letter, read_marker, read_tag
from .rules.wording import essence, links, plain
from .sources import SourceFile

UNCONFIRMED = "a formula was rebuilt from the page's layout, and no model's reading of it agrees"


@dataclass(frozen=True)
class Formula:
    latex: str  # as the layout gives it
    picture: Path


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
    warnings: dict[int, str] = field(default_factory=dict)
    pages: list[Page] = field(default_factory=list)
    boxes: list[PrintedBlock] = field(default_factory=list)
    formulas: dict[int, list[Formula]] = field(default_factory=dict)  # of the lines whose warning is `UNCONFIRMED`

    def __add__(self, other: "Text") -> "Text":
        lines, pages = len(self.lines), len(self.pages)
        boxes = [
            PrintedBlock(box.place._replace(page=box.place.page + pages), tuple(line + lines for line in box.lines))
            for box in other.boxes
        ]
        warnings = {line + lines: warning for line, warning in other.warnings.items()}
        return Text(
            self.lines + other.lines,
            self.readable + other.readable,
            self.warnings | warnings,
            self.pages + other.pages,
            self.boxes + boxes,
            self.formulas | {line + lines: formulas for line, formulas in other.formulas.items()},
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
    is_photos = len(paths) == len(document.pages)
    pages = [
        Page(paths[at].name, 1, folder / name)
        if is_photos
        else Page(paths[0].name, at + 1, folder / name, document.lacks_font)
        for at, name in enumerate(document.pages)
    ]
    warnings = {number: line.warning for number, line in enumerate(document.lines, 1) if line.warning}
    boxes = [PrintedBlock(line.place, (number,)) for number, line in enumerate(document.lines, 1) if line.place]
    formulas = {
        number: [Formula(latex, folder / name) for latex, name in line.formulas]
        for number, line in enumerate(document.lines, 1)
        if line.formulas and not line.warning
    }
    return Text(lines, lines, warnings | dict.fromkeys(formulas, UNCONFIRMED), pages, boxes, formulas)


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


# The blocks that MinerU lists beside its Markdown, each tied to the lines that it became.

_LISTINGS = ("content_list.json", "structured_content.json")  # the second is MinerU 4's
_MARGINAL = ("header", "footer", "page_number", "aside_text", "page_footnote", "discarded")
_LOOK_AHEAD = 4000


def with_boxes(text: Text, source: Path, cache: Path) -> Text:
    """With its pages and their blocks, where MinerU left them. The pages' pictures are kept in `cache`."""
    if not (layout := _find_layout(source)):
        return text
    pdf, listing = layout
    boxes = _read_boxes(listing, text.lines)
    pages = [Page(pdf.name, number, picture) for number, picture in enumerate(keep_pages(pdf, cache), 1)]
    if any(box.place.page >= len(pages) for box in boxes):
        raise InputError(f"{pdf} lacks a page that {listing.name} names")
    return replace(text, pages=pages, boxes=boxes)


def _find_layout(source: Path) -> tuple[Path, Path] | None:
    alone = len(list(source.parent.glob("*.md"))) == 1
    files = sorted(source.parent.iterdir())
    listing = [
        path
        for name in _LISTINGS
        for path in files
        if path.name == f"{source.stem}_{name}" or (alone and path.name.endswith(name))
    ]
    # Never `_layout.pdf` or `_span.pdf`, which have coloured boxes drawn on them.
    names = (f"{source.stem}_origin.pdf", f"{source.stem}.pdf", f"{source.parent.name}.pdf" * alone)
    pdf = [path for path in files if path.name in names or (alone and path.name.endswith("_origin.pdf"))]
    return (pdf[-1], listing[0]) if pdf and listing else None


def _blocks(listing: Any) -> list[dict[str, Any]]:
    """MinerU 4's blocks in the shape of the earlier ones."""
    if isinstance(listing, list):
        return listing
    return [
        {
            "type": block["type"],
            "page_idx": page["page_idx"],
            "bbox": [side * SCALE for side in block["bbox"]],
            "text": block.get("content"),
            "img_path": block.get("image_source", ""),
            "image_caption": [
                note["content"] if isinstance(note, dict) else note
                for note in (*block.get("captions", ()), *block.get("footnotes", ()))
            ],
        }
        for page in listing["pages"]
        for block in page["blocks"]
    ]


def _read_boxes(path: Path, lines: Sequence[str]) -> list[PrintedBlock]:
    try:
        blocks = [block for block in _blocks(parse_json(path.read_bytes())) if block["type"] not in _MARGINAL]
        places = [Place(int(block["page_idx"]), *(round(float(side)) for side in block["bbox"])) for block in blocks]
        if not places or not all(min(place) >= 0 and max(place[1:]) <= SCALE + 5 for place in places):
            raise ValueError
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} does not give each block a page_idx and a bbox within its page") from None
    words = [_words(line) for line in lines]
    whole, ends = "".join(words), list(accumulate(map(len, words)))
    boxes, position = [], 0
    for block, place in zip(blocks, places, strict=True):
        spans = []
        for wanted in _texts(block):
            # A caption may stand before or after its figure, so each text is sought from the block's start.
            start = whole.find(wanted, position, position + len(wanted) + _LOOK_AHEAD)
            spans += [(start, start + len(wanted))] if start >= 0 else []
        covered = {
            at + 1
            for start, end in spans
            for at in range(bisect_right(ends, start), bisect_right(ends, end - 1) + 1)
            if words[at]
        }
        position = max((end for _, end in spans), default=position)
        boxes.append(PrintedBlock(place, tuple(sorted(covered))))
    return boxes


def _texts(block: dict[str, Any]) -> list[str]:
    texts = [
        "".join(map(str, block.get("list_items") or ())),
        block.get("text"),
        block.get("table_body"),
        block.get("code_body"),
    ]
    if not any(texts):
        texts.append(f"![]({block.get('img_path', '')})")
    for name, value in block.items():
        if name.endswith(("_caption", "_footnote")) and isinstance(value, list):
            texts += value
    return [words for text in texts if isinstance(text, str) and (words := _words(text))]


def _words(text: str) -> str:
    return "".join(essence(link) for link in links(text)) + "".join(map(essence, text.split("\n")))
