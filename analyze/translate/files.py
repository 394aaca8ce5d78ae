"""Makes and keeps a paper's translation, `<name>.en.json`. What it has stays, since a person may have edited it."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.documents import paper_bytes
from livek12bench.evaluate.files.pictures import is_link
from livek12bench.evaluate.files.storage import locked, write_atomically
from livek12bench.evaluate.llm.outcome import Outcome
from livek12bench.evaluate.llm.session import Session
from livek12bench.evaluate.questions.fields import as_dict
from livek12bench.evaluate.questions.options import option_keys
from livek12bench.evaluate.records import Question
from livek12bench.evaluate.settings import Settings
from livek12bench.evaluate.store.cache import CallLog

from ..collection import TRANSLATION_FIELD, TRANSLATION_VERSION, Original, fingerprint, flags_of
from ..output import digest, path_beside
from .question import Translation, all_parts, chinese_parts

_CALL_LOG = "translation.calls"
_OF_THE_ORIGINAL = ("flags", "source_lines", "question_type_raw")


@dataclass
class TranslatedPaper:
    path: Path
    count: int = 0
    flags: dict[str, list[str]] = field(default_factory=dict)  # by id
    missing: list[str] = field(default_factory=list)
    backup: Path | None = None


def translate(
    papers: Sequence[Original], model: str, overwrite: bool, settings: Settings
) -> tuple[list[TranslatedPaper], "Outcome"]:
    """Paid replies are kept beside each paper, in `.analyze/`."""
    with contextlib.ExitStack() as stack:
        before = {paper.path: _content(paper.translation_path) for paper in papers}
        logs: dict[Path, CallLog] = {}
        by_question: dict[str, Translation] = {}  # by fingerprint, so that a repeated question is bought once
        for paper in papers:
            path = (paper.path.parent / ".analyze" / _CALL_LOG).resolve()
            if path not in logs:
                logs[path] = CallLog(path)
                if path.exists() or not settings.dry_run:
                    stack.enter_context(logs[path].writing())
            for question in paper.questions:
                if (overwrite or not _stands(paper.translation_of(question), model)) and fingerprint(
                    question
                ) not in by_question:
                    by_question[fingerprint(question)] = Translation(chinese_parts(question), model, logs[path])
        session = Session(settings, "translate")
        outcome = session.run(lambda one: one.run(session), list(by_question.values()))
        if settings.dry_run:
            return [], outcome
        return [_write(paper, by_question, model, overwrite, before[paper.path]) for paper in papers], outcome


def _stands(translation: Question | None, model: str) -> bool:
    """Another model gets a try at what one has failed."""
    return translation is not None and (
        not flags_of(translation) or translation.extra.get(TRANSLATION_FIELD, {}).get("model", model) == model
    )


def _write(
    paper: Original, by_question: Mapping[str, Translation], model: str, overwrite: bool, before: bytes | None
) -> TranslatedPaper:
    translation, records, kept = TranslatedPaper(paper.translation_path), [], []
    for question in paper.questions:
        english = paper.translation_of(question)
        if overwrite or not _stands(english, model):
            if result := by_question[fingerprint(question)].result:
                english = _translated(question, *result, model)
            else:
                translation.missing.append(question.id)
        if english:
            kept.append(english)
            records.append(_record(question, english, translation.path.parent))
            translation.flags |= {question.id: flags_of(english)} if flags_of(english) else {}
    translation.count, content = len(records), paper_bytes(records)
    if not records or content == before:
        return translation
    with locked(translation.path, wait_seconds=10):
        if _content(translation.path) != before:
            raise InputError(
                f"{translation.path} was edited while the model worked. Run this again; nothing is bought twice."
            )
        if before and any(old not in kept for old in paper.translations):
            translation.backup = path_beside(translation.path, f"before-{digest(before)[:8]}")
            write_atomically(translation.backup, before)
        write_atomically(translation.path, content)
    return translation


def _translated(question: Question, english: Mapping[str, str], faults: Sequence[str], model: str) -> Question:
    text, *answer, solution, topics = (english.get(name) or text for name, text in all_parts(question).items())
    note = {"version": TRANSLATION_VERSION, "of": fingerprint(question), "model": model}
    extra = {TRANSLATION_FIELD: note, "flags": [f"translation: {fault}" for fault in faults]}
    return replace(question, text=text, answer=tuple(answer), solution=solution, knowledge_points=topics, extra=extra)


def _record(question: Question, english: Question, folder: Path) -> dict[str, Any]:
    """Points, type, subject and subsets follow the original."""
    words = {name: getattr(english, name) for name in ("text", "answer", "solution", "knowledge_points")}
    left_out = {*_OF_THE_ORIGINAL, *option_keys(question.extra)}  # the translated text has the options
    record = {name: value for name, value in as_dict(replace(question, **words)).items() if name not in left_out}
    record["images"] = [
        image if is_link(image) else Path(os.path.relpath(image, folder)).as_posix() for image in english.images
    ]
    note = {TRANSLATION_FIELD: english.extra[TRANSLATION_FIELD]} if TRANSLATION_FIELD in english.extra else {}
    return record | note | {"flags": flags_of(english)}


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None
