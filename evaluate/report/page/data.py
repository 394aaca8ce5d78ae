"""What the page's scripts read: a small index for lists and filters, and compressed blocks for the long texts.

A block is unpacked only when one of its questions is opened or searched, so a large report still opens quickly.
"""

import base64
import gzip
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import PurePath
from typing import Any

from ...files.encoding import json_bytes
from ...files.pictures import is_link
from ...marking.records import Mark
from ...typesetting import figure_url
from ..results import MARKED, Attempt, Item, Table
from . import wording

QUESTIONS_PER_BLOCK = 16
THREADS = 4  # zlib and Pillow work outside the interpreter's lock


@dataclass
class _Entry:
    item: Item
    attempts: list[Attempt] = field(default_factory=list)


class Archive:
    """Every question, attempt and figure once, however many tables show it."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._places: dict[tuple[str, str, str], int] = {}
        self._figures: dict[str, int] = {}

    def add_item(self, item: Item) -> int:
        place = self._places.setdefault((item.run, item.question.id, item.question.text), len(self._entries))
        if place == len(self._entries):
            self._entries.append(_Entry(item))
            for path in item.question.images:
                self._figures.setdefault(path, len(self._figures))
        return place

    def add_attempt(self, place: int, attempt: Attempt) -> int:
        attempts = self._entries[place].attempts
        for position, stored in enumerate(attempts):
            if stored.script.model == attempt.script.model and stored == attempt:
                return position
        attempts.append(attempt)
        return len(attempts) - 1

    def index(self) -> dict[str, Any]:
        return {"perBlock": QUESTIONS_PER_BLOCK, "questions": [self._question(entry.item) for entry in self._entries]}

    def blocks(self) -> Iterator[tuple[str, str]]:
        """Each block's element id and its base64 content."""
        starts = range(0, len(self._entries), QUESTIONS_PER_BLOCK)
        groups = (self._entries[start : start + QUESTIONS_PER_BLOCK] for start in starts)
        with ThreadPoolExecutor(THREADS) as pool:
            for number, packed in enumerate(pool.map(_packed, groups)):
                yield f"block-{number}", packed
            for number, url in enumerate(pool.map(figure_url, self._figures)):
                yield f"figure-{number}", url or ""

    def _question(self, item: Item) -> dict[str, Any]:
        question = item.question
        return {
            "text": question.text,
            "answer": question.answer,
            "points": question.points,
            "subject": question.subject,
            "kind": wording.kind(question),
            "topics": question.knowledge_points,
            "mode": item.mode,
            # Names alone: a report is passed around, and its author's folders are no part of it.
            "figures": [
                {"name": path if is_link(path) else PurePath(path).name, "number": self._figures[path]}
                for path in question.images
            ],
        }


def table_index(table: Table, archive: Archive) -> dict[str, Any]:
    places = {item.key: archive.add_item(item) for item in table.items}
    attempts: dict[str, list[list[Any]]] = {key: [] for key in places}
    for model, row in enumerate(table.rows):
        for attempt in row.attempts:
            script, position = attempt.script, archive.add_attempt(places[attempt.key], attempt)
            points = script.mark.points if script.mark else None
            errors = script.critique.errors if script.critique else 0
            brief = [model, script.sample, position, points, errors, _verdict(attempt), _tags(attempt)]
            attempts[attempt.key].append(brief)
    suspects = {suspect.item.key for suspect in table.suspect_keys}
    return {
        "name": table.name,
        "rankedBy": table.ranked_by,
        "figureNames": wording.FIGURES,
        "models": [row.model for row in table.rows],
        "comparisons": [asdict(comparison) for comparison in table.comparisons],
        "items": [
            {"key": key, "place": place, "suspect": key in suspects, "attempts": attempts[key]}
            for key, place in places.items()
        ],
    }


def _verdict(attempt: Attempt) -> str:
    mark = attempt.script.mark
    if attempt.state != MARKED or mark is None:
        return attempt.state
    return "right" if mark.correct else "part" if mark.points > 0 else "wrong"


def _tags(attempt: Attempt) -> list[str]:
    reply, critique = attempt.script.reply, attempt.script.critique
    mark = attempt.override.replaced if attempt.override else attempt.script.mark
    holds = {
        "split": mark and mark.split,
        "panel": mark and mark.votes,
        "unboxed": mark and mark.unboxed,
        "overridden": attempt.override,
        "truncated": reply and reply.truncated,
        "refused": reply and reply.refusal,
        "errors": critique and critique.errors,
        "CIE": critique and critique.cie,
        "LAE": critique and critique.lae,
        "DRE": critique and critique.dre,
    }
    return [tag for tag, value in holds.items() if value]


def _packed(entries: Sequence[_Entry]) -> str:
    content = [
        {"solution": entry.item.question.solution, "attempts": [_attempt(attempt) for attempt in entry.attempts]}
        for entry in entries
    ]
    return base64.b64encode(gzip.compress(json_bytes(content), compresslevel=3, mtime=0)).decode()


def _attempt(attempt: Attempt) -> dict[str, Any]:
    reply, critique, override = attempt.script.reply, attempt.script.critique, attempt.override
    shown = ("text", "reasoning", "refusal", "tokens", "seconds", "cost")
    return {
        "reply": reply and {name: getattr(reply, name) for name in shown},
        "mark": _mark(override.replaced if override else attempt.script.mark),
        "override": override and {"points": override.points, "note": override.note},
        "critique": critique and vars(critique),
        "whyLeftOut": attempt.why_left_out,
    }


def _mark(mark: Mark | None) -> dict[str, Any] | None:
    if mark is None:
        return None
    figures = {name: f"{value:.4g}" if isinstance(value, float) else str(value) for name, value in mark.figures.items()}
    return {**vars(mark), "votes": [vars(vote) for vote in mark.votes], "figures": figures}
