"""What the pages' scripts read: an index that is loaded at once, and long texts that are unpacked on demand."""

import base64
import gzip
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import PurePath
from typing import Any, TypeVar

from ..files.pictures import is_link
from ..files.storage import json_bytes
from ..questions.damage import why_damaged
from ..records import BLANK, CHOICE, OPEN, PROOF, Mark
from ..typesetting import figure_url
from . import steps
from .columns import HEADLINES, SCORES
from .results import MARKED, Attempt, Item, Table
from .spool import Spool, Spooled

KINDS = {CHOICE: "multiple choice", BLANK: "fill in the blank", OPEN: "open-ended", PROOF: "proof"}
BLOCK_BYTES = 1_000_000  # before compression; a question is never split
THREADS = 4  # zlib and Pillow work outside the interpreter's lock
Given = TypeVar("Given")
Made = TypeVar("Made")
Block = dict[str, bytes]  # an item's key -> its texts, as JSON
# A judge's closing line, which is for our parser. The page shows what it says beside the judge's name.
_VERDICT = re.compile(r"[*_`#> \t]*VERDICT-[0-9a-f]{6}[*_`:：\s]*(?:[$*`,\s]*\\boxed\{(?:[^{}]|\{[^{}]*\})*\})*[$*`.]*")


def results_index(table: Table) -> dict[str, Any]:
    """Pairs grow with the square of the models, so each is a short list that names things by their place."""
    models = {row.model: place for place, row in enumerate(table.rows)}
    figures = sorted(HEADLINES, key=lambda name: name != table.ranked_by)
    caveats = list(dict.fromkeys(caveat for pair in table.comparisons for caveat in pair.caveats))
    return {
        "models": list(models),
        "figures": [[name, SCORES[name].title] for name in figures],
        "caveats": caveats,
        "comparisons": [
            [
                *(models[pair.first], models[pair.second], figures.index(pair.figure), pair.questions),
                pair.difference and [round(end, 1) for end in vars(pair.difference).values()],
                pair.corrected_p and round(pair.corrected_p, 4),
                int(pair.tied),
                [caveats.index(caveat) for caveat in pair.caveats],
            ]
            for pair in table.comparisons
        ],
    }


def report_index(table: Table, archive: "Archive") -> dict[str, Any]:
    models = {row.model: place for place, row in enumerate(table.rows)}
    suspects = {
        one.item.key: {"answer": one.answer, "models": one.models, "answered": one.answered}
        for one in table.suspect_keys
    }
    items = [
        {
            **_question(item, archive),
            "suspect": suspects.get(item.key),
            "attempts": [[models[attempt.script.model], *_brief(attempt)] for attempt in archive.attempts[item.key]],
        }
        for item in table.items
    ]
    critiqued = any(row.figures["critiqued"] for row in table.rows)
    marks = steps.page_index(table, archive.attempts)
    return {**results_index(table), **marks, "name": table.name, "critiqued": critiqued, "items": items}


def _question(item: Item, archive: "Archive") -> dict[str, Any]:
    question = item.question
    return {
        "key": item.key,
        "text": question.text,
        "answer": question.answer,
        "points": question.points,
        "subject": question.subject,
        "kind": KINDS.get(question.kind, question.kind_raw),
        "topics": question.knowledge_points,
        "date": str(question.date or ""),
        "mode": item.run.mode,
        "run": item.run.id,
        "damage": why_damaged(question),
        "block": archive.blocks[item.key],
        # Names alone: a report is passed around, and its author's folders are no part of it.
        "figures": [
            [path if is_link(path) else PurePath(path).name, archive.figures[path]] for path in question.images
        ],
    }


def _brief(attempt: Attempt) -> list[Any]:
    script = attempt.script
    points, errors = script.mark and script.mark.points, script.critique and script.critique.errors
    brief: list[Any] = [
        script.sample,
        points,
        errors,
        _verdict(attempt),
        _tags(attempt),
        script.reply and script.reply.id,
    ]
    correction = script.correction if attempt.uncorrected else None
    if correction and (correction.points, correction.errors) != (None, None):  # `steps.py` has those of single steps
        corrected = None if correction.points is None else points
        brief.append({"points": corrected, "errors": correction.errors, "note": correction.note})
    return brief


def _verdict(attempt: Attempt) -> str:
    mark = attempt.script.mark
    if attempt.state != MARKED or mark is None:
        return attempt.state
    return "right" if mark.correct else "part" if mark.points > 0 else "wrong"


def _tags(attempt: Attempt) -> list[str]:
    reply, critique = attempt.script.reply, attempt.script.critique
    mark = (attempt.uncorrected or attempt.script).mark
    holds = {
        "split": mark and mark.split,
        "panel": mark and mark.votes,
        "reader": mark and mark.reading,
        "unboxed": mark and mark.unboxed,
        "overridden": attempt.uncorrected,
        "truncated": reply and reply.truncated,
        "refused": reply and reply.refusal,
        "errors": critique and critique.errors,
        "CIE": critique and critique.cie,
        "LAE": critique and critique.lae,
        "DRE": critique and critique.dre,
    }
    return [tag for tag, value in holds.items() if value]


class Archive:
    """The long texts, in compressed blocks, and the figures."""

    def __init__(self, table: Table, spool: Spool) -> None:
        self._spool = spool
        self._parts: dict[str, Spooled] = {}
        self.attempts: dict[str, list[Attempt]] = {item.key: [] for item in table.items}
        for attempt in table.attempts:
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
    script = attempt.uncorrected or attempt.script
    return {
        "reply": _fields(script.reply, "text", "reasoning", "refusal", "tokens", "seconds", "cost"),
        "mark": _mark(script.mark),
        "critique": _judged(script.critique, "critic", "errors"),
        "steps": steps.page_texts(script.steps or attempt.script.steps),
        "problem": script.problem,
        "whyLeftOut": attempt.why_left_out,
    }


def _mark(mark: Mark | None) -> dict[str, Any] | None:
    if mark is None:
        return None
    return {
        **(_fields(mark, "points", "extracted", "reason", "marked_by") or {}),
        "votes": [_judged(vote, "verifier", "right", "parts", "points") for vote in mark.votes],
        "reading": _judged(mark.reading, "reader", "letters"),
        "figures": {name: f"{one:.4g}" if isinstance(one, float) else str(one) for name, one in mark.figures.items()},
    }


def _judged(record: Any, *names: str) -> dict[str, Any] | None:
    return record and {**(_fields(record, *names) or {}), "text": _VERDICT.sub("", record.text).strip()}


def _fields(record: object, *names: str) -> dict[str, Any] | None:
    return None if record is None else {name: getattr(record, name) for name in names}
