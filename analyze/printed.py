"""Where a paper's questions are printed: their pages and their boxes, for whoever checks them."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .documents.records import Place
from .rules.records import lines_in
from .text import Text


def printed_at(ranges: Iterable[tuple[int, int]], text: Text, save_dir: Path) -> list[dict[str, Any]]:
    """One entry for each column of a page that these lines run through."""
    lines = set(lines_in(ranges))
    pages: dict[int, list[list[Place]]] = defaultdict(list)
    for place in (box.place for box in text.boxes if lines.intersection(box.lines)):
        columns = pages[place.page]
        if not columns or starts_column(place, columns[-1]):
            columns.append([])
        columns[-1].append(place)
    return [
        {
            "file": text.pages[number].file,
            "page": text.pages[number].number,
            "picture": Path(os.path.relpath(text.pages[number].picture, save_dir)).as_posix(),
            "box": [pick(place[side] for place in column) for side, pick in enumerate((min, min, max, max), 1)],
        }
        for number, columns in pages.items()
        for column in columns
    ]


def starts_column(place: Place, column: list[Place]) -> bool:
    return place.bottom < min(other.top for other in column) and place.left > max(other.right for other in column)
