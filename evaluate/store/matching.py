"""Finds each question's entry: by its content, so that ids may be added or shift, and then by its id."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..errors import InputError
from ..records import Question, Source
from . import fingerprints
from .fingerprints import Fingerprint
from .sample import Fields


def ids_can_shift(source: Source) -> bool:
    """Other benchmarks load a slice of a fixed dataset, where an id outside the slice may have the same text."""
    return bool(source.json_path) or source.benchmark == Source.benchmark


def match(entries: Iterable[Fields], questions: Sequence[Question], shifting: bool) -> dict[str, Fields]:
    """Entries by their question's id. One that matches none keeps its id, or gets a free one."""
    entries = list(entries)
    fixed = {question.id for question in questions if not (shifting or question.id_is_generated)}
    movable = [entry for entry in entries if entry["id"] not in fixed]
    matched = _by_content(movable, [question for question in questions if question.id not in fixed])
    taken = {id(entry) for entry in matched.values()}
    for entry in entries:
        if id(entry) not in taken:
            name = entry["id"]
            while name in matched:
                name += "~"
            matched[name] = entry
    return matched


def _by_content(entries: Sequence[Fields], questions: Sequence[Question]) -> dict[str, Fields]:
    if not questions:
        return {}
    stored, asked = defaultdict(list), defaultdict(list)
    for entry in entries:
        stored[_fingerprint(entry).get("question")].append(entry)
    for question in questions:
        asked[fingerprints.of_text(question)].append(question)
    matched: dict[str, Fields] = {}
    for text, twins in asked.items():
        if len(twins) == len(stored[text]) == 1:
            matched[twins[0].id] = stored[text][0]
        elif stored[text]:
            matched |= _among_twins(stored[text], twins)
    return matched


def _among_twins(entries: list[Fields], questions: list[Question]) -> dict[str, Fields]:
    """Questions with the same text differ by their figures; failing that they keep their id, or their order."""
    matched: dict[str, Fields] = {}
    pictures = {question.id: _pictures(question) for question in questions}
    figures_tell = any(_fingerprint(entry).get("pictures") in pictures.values() for entry in entries)
    for by_pictures, by_id in ((True, True), (True, False), (False, True), (False, False)):
        waiting = defaultdict(list)
        for entry in entries:
            waiting[by_pictures and _fingerprint(entry).get("pictures"), by_id and entry["id"]].append(entry)
        for question in questions:
            found = waiting[by_pictures and pictures[question.id], by_id and question.id]
            if found and question.id not in matched and (by_pictures or by_id or not figures_tell):
                matched[question.id] = found.pop(0)
        entries = [entry for group in waiting.values() for entry in group]
    return matched


def _pictures(question: Question) -> str:
    with contextlib.suppress(InputError, OSError):
        return fingerprints.of_pictures(question.images)
    return "unreadable"


def _fingerprint(entry: Fields) -> Fingerprint:
    samples = (entry, *entry.get("samples", ()))
    return next((sample["fingerprint"] for sample in samples if "fingerprint" in sample), {})
