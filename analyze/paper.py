"""One paper on its way from its source to its file, and the fields that its questions are written with."""

import runpy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.figures import FIGURE_LINK

from .rules.parser import parse
from .rules.records import Draft, Parsed, Pin
from .text import SourceText, Text


class SourcePaper:
    """The lines of `answers`, a second file, follow the paper's own."""

    def __init__(self, reading: SourceText, answers: SourceText | None, save_dir: Path, subject: str) -> None:
        self.reading, self.answers, self.subject = reading, answers, subject
        self.name, self.source = reading.source.name, reading.source.path
        self.path, self.folder = save_dir / f"{self.name}.json", save_dir / self.name
        self.flags: list[tuple[str, str]] = []  # about its files, as a code and a sentence
        self.parsed = self.parse()

    @property
    def text(self) -> Text:
        return self.reading.text + self.answers.text if self.answers else self.reading.text

    def parse(self, pins: Sequence[Pin] = ()) -> Parsed:
        text, answers_at = self.text, len(self.reading.text.lines) + 1 if self.answers else None
        return parse(text.readable, self.name, self.subject, pins, answers_at=answers_at, warnings=text.warnings)


DEFAULT_FIELDS = Path(__file__).with_name("configs") / "chinese_k12_exam.py"
TOPICS = "考点"
_BY_RULE = {
    *("id", "题号", "subject", "题型", "分值", "题目", "答案", "解答", "图像", "answer_from", "solution_images"),
    *("optional_group", "optional_choice", "partial_points", "source_lines", "flags"),
}


def read_fields(path: Path) -> dict[str, str]:
    """The fields that are a model's to judge, each with its description."""
    try:
        items = runpy.run_path(str(path)).get("target_items")
    except Exception as error:  # noqa: BLE001 - the user's own code may raise anything
        raise InputError(f"{path} cannot be loaded ({type(error).__name__}: {error}). Correct it.") from None
    if not isinstance(items, dict) or not all(isinstance(text, str) for item in items.items() for text in item):
        raise InputError(f"{path} must set target_items to a dict of field names and their descriptions.")
    return {name: description for name, description in items.items() if name not in _BY_RULE}


def as_record(draft: Draft, paper: str, fields: Mapping[str, str]) -> dict[str, Any]:
    where_they_apply = {
        "answer_from": draft.answer_from,
        "solution_images": draft.solution_images,
        "optional_group": draft.optional_group,
        "optional_choice": draft.optional_choice,
        "partial_points": _plain_number(draft.partial_points),
    }
    return {
        "id": f"{paper}_{draft.label}",
        "题号": draft.name,
        "subject": draft.subject,
        "题型": draft.kind,
        "分值": _plain_number(draft.points),
        "题目": draft.text,
        "答案": draft.answer,
        "解答": FIGURE_LINK.sub(r"[picture \1]", draft.solution),  # judges are not sent a solution's pictures
        "图像": draft.images,
        TOPICS: draft.topics,
        **{name: draft.extra.get(name) for name in fields if name != TOPICS},
        **{name: value for name, value in where_they_apply.items() if value},
        "source_lines": {"question": draft.question_lines, "answer": draft.answer_lines},
        "flags": draft.flags,
    }


def _plain_number(number: float | None) -> float | None:
    return int(number) if number is not None and number == int(number) else number
