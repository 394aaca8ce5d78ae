"""Reads MinerU's `content_list.json`, and ties each of its blocks to the lines of the Markdown that it became."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from ._core import InputError, parse_json
from .rules.wording import essence, links

SCALE = 1000  # a box is in thousandths of the page's width and height, from its top left corner
_MARGINAL = ("header", "footer", "page_number", "aside_text", "page_footnote", "discarded")
_LOOK_AHEAD = 4000


@dataclass(frozen=True)
class Box:
    page: int  # from 0
    left: float
    top: float
    right: float
    bottom: float
    lines: tuple[int, ...]  # none if its text was not found in the Markdown


def find_layout(source: Path) -> tuple[Path, Path] | None:
    """The PDF and the list of blocks that MinerU left beside the Markdown."""
    alone = len(list(source.parent.glob("*.md"))) == 1
    files = sorted(
        path
        for path in source.parent.iterdir()
        if alone or path.name.startswith((f"{source.stem}_", f"{source.stem}."))
    )
    listing = [
        path
        for path in files
        if path.name.endswith("content_list.json") and (alone or path.name == f"{source.stem}_content_list.json")
    ]
    # Never `_layout.pdf` or `_span.pdf`, which have coloured boxes drawn on them.
    names = (f"{source.stem}_origin.pdf", f"{source.stem}.pdf")
    pdf = [path for path in files if path.name in names or (alone and path.name.endswith("_origin.pdf"))]
    return (pdf[-1], listing[0]) if pdf and listing else None


def read_boxes(path: Path, lines: Sequence[str]) -> list[Box]:
    try:
        blocks = [block for block in parse_json(path.read_bytes()) if block["type"] not in _MARGINAL]
        places = [(int(block["page_idx"]), *map(float, block["bbox"])) for block in blocks]
        if not places or not all(
            len(place) == 5 and min(place) >= 0 and max(place[1:]) <= SCALE + 5 for place in places
        ):
            raise ValueError
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} does not give each block a page_idx and a bbox from 0 to 1000") from None
    words = [_words(line) for line in lines]
    whole, ends = "".join(words), list(accumulate(map(len, words)))
    boxes, position = [], 0
    for block, (page, left, top, right, bottom) in zip(blocks, places, strict=True):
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
        boxes.append(Box(int(page), left, top, right, bottom, tuple(sorted(covered))))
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
