"""Reads the blocks that MinerU lists beside its Markdown, and ties each to the lines that it became."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.storage import parse_json

from .documents.convert import keep_pages
from .documents.records import SCALE, Place
from .rules.wording import essence, links
from .text import Page, PrintedBlock, Text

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
