"""The leaderboard's file: `{id: answer}`, unboxed, with a list of programs for CS and null for a failed call."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.documents import read_json
from ...files.storage import locked
from ...grading import find_boxes
from ...questions.values import read_string
from ...records import Paper, Question, Reply, Script
from ...store.paths import model_folder
from ..native import keep_copy, write_json
from ..shares import by_question
from .marks import final_answer
from .problems import is_program
from .programs import fenced, find_program


def submission_path(folder: Path, model: str, split: str) -> Path:
    own = model_folder(model)
    return folder / own / split / f"{own.name}_{split}.json"


def read_submission(path: Path, paper: Paper) -> dict[str, list[Reply]]:
    answers = _answers(path)
    replies = {}
    for question in paper.questions:
        try:
            samples = _replies(question, answers.get(question.id))
        except ValueError as error:
            raise InputError(f'{path}: the answer to "{question.id}" {error}.') from None
        if samples:
            replies[question.id] = samples
    return replies


def write_submission(path: Path, scripts: Sequence[Script], paper: Paper) -> Path:
    """Answers that the file has already stay, so that subjects can be sat one at a time."""
    with locked(path, wait_seconds=120):
        earlier = _answers(path) if path.exists() else {}
        answers = dict.fromkeys(question.id for question in paper.questions) | earlier
        for name, samples in by_question(scripts).items():
            question = samples[0].question
            if (entry := _entry(question, [script.reply for script in samples if script.reply])) is None:
                continue
            try:
                is_there = _entry(question, _replies(question, earlier.get(name))) == entry
            except ValueError:
                is_there = False
            answers[name] = earlier[name] if is_there else entry
        if any(_loses(before, answers[name]) for name, before in earlier.items()):
            keep_copy(path)
        return write_json(path, answers)


def _answers(path: Path) -> dict[str, Any]:
    answers = read_json(path, latex=False)
    if not isinstance(answers, dict):
        raise InputError(f'{path} is not a submission. It must hold one object, {{"<id>": "<answer>", ...}}.')
    return answers


def _entry(question: Question, replies: Sequence[Reply]) -> str | list[str] | None:
    from .typed_answers import leaderboard_form

    if not replies:
        return None
    if is_program(question):
        return [find_program(reply.text) or "" for reply in replies]
    return leaderboard_form(question.extra["answer_type"], final_answer(replies[0].text)[0])


def _replies(question: Question, entry: Any) -> list[Reply]:
    """Replies that hold this entry, in the form that a model would give it."""
    if entry is None:
        return []
    items = entry if isinstance(entry, list) else [entry]
    if is_program(question):
        # In a list of programs, null is a sample that had none.
        programs = [item if isinstance(item, str) else read_string(item) for item in items]
        return [Reply(text if find_program(text) or not text else fenced(text)) for text in programs]
    text = ", ".join(map(read_string, items))
    boxed = rf"\boxed{{{text}}}"
    return [Reply(boxed if text and not find_boxes(text) and find_boxes(boxed) == [text] else text)]


def _loses(before: Any, after: Any) -> bool:
    if isinstance(before, list) and isinstance(after, list):
        return any(program not in after for program in before)
    return before is not None and before != after
