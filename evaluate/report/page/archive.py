"""The report's long texts, in compressed blocks, and its figures. The page unpacks a part only when it is opened."""

import base64
import gzip
import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar

from ...files.storage import json_bytes
from ...records import Mark
from ...typesetting import figure_url
from ..results import Attempt, Table
from ..spool import Spool, Spooled

BLOCK_BYTES = 1_000_000  # before compression; a question is never split
THREADS = 4  # zlib and Pillow work outside the interpreter's lock
Given = TypeVar("Given")
Made = TypeVar("Made")
Block = dict[str, bytes]  # an item's key -> its texts, as JSON


class Archive:
    def __init__(self, table: Table, spool: Spool) -> None:
        self._spool = spool
        self._parts: dict[str, Spooled] = {}
        self.attempts: dict[str, list[Attempt]] = {item.key: [] for item in table.items}
        for row in table.rows:
            for attempt in row.attempts:
                self.attempts[attempt.key].append(attempt)
        self.blocks: dict[str, tuple[str, int]] = {}  # an item's key -> its part, and its place in that
        for block, packed in _in_threads(_packed, self._fill_blocks(table)):
            name = self._add(packed)
            self.blocks |= {key: (name, place) for place, key in enumerate(block)}
        paths = dict.fromkeys(path for item in table.items for path in item.question.images)
        self.figures = {path: self._add(url) if url else "" for path, url in _in_threads(figure_url, paths)}

    @property
    def size(self) -> int:
        return sum(place.size + 100 for place in self._parts.values())  # with the element around each

    def parts(self) -> Iterator[tuple[str, str]]:
        """Each part's name, and its content: base64 or a data URL."""
        return ((name, self._spool.get(place)) for name, place in self._parts.items())

    def _add(self, content: str) -> str:
        name = hashlib.sha256(content.encode()).hexdigest()[:16]
        if name not in self._parts:
            self._parts[name] = self._spool.put(content)
        return name

    def _fill_blocks(self, table: Table) -> Iterator[Block]:
        block, size = {}, 0
        for item in table.items:
            attempts = [_texts(attempt) for attempt in self.attempts[item.key]]
            block[item.key] = json_bytes({"solution": item.question.solution, "attempts": attempts})
            size += len(block[item.key])
            if size >= BLOCK_BYTES or item is table.items[-1]:
                yield block
                block, size = {}, 0


def _in_threads(work: Callable[[Given], Made], given: Iterable[Given]) -> Iterator[tuple[Given, Made]]:
    """A few at a time, since all of them would not fit in memory."""
    waiting = iter(given)
    with ThreadPoolExecutor(THREADS) as pool:
        while batch := list(islice(waiting, 4 * THREADS)):
            yield from zip(batch, pool.map(work, batch), strict=True)


def _packed(block: Block) -> str:
    return base64.b64encode(gzip.compress(b"[%b]" % b",".join(block.values()), compresslevel=3, mtime=0)).decode()


def _texts(attempt: Attempt) -> dict[str, Any]:
    script = attempt.script
    return {
        "reply": _fields(script.reply, "text", "reasoning", "refusal", "tokens", "seconds", "cost"),
        "mark": _mark(attempt.override.replaced if attempt.override else script.mark),
        "critique": _fields(script.critique, "critic", "errors", "text"),
        "whyLeftOut": attempt.why_left_out,
    }


def _mark(mark: Mark | None) -> dict[str, Any] | None:
    if mark is None:
        return None
    return {
        **(_fields(mark, "points", "extracted", "reason", "marked_by") or {}),
        "votes": [_fields(vote, "verifier", "right", "parts", "points", "text") for vote in mark.votes],
        "reading": _fields(mark.reading, "reader", "letters", "text"),
        "figures": {name: f"{one:.4g}" if isinstance(one, float) else str(one) for name, one in mark.figures.items()},
    }


def _fields(record: object, *names: str) -> dict[str, Any] | None:
    return None if record is None else {name: getattr(record, name) for name in names}
