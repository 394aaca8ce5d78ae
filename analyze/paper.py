"""One paper on its way from its source to its file, and the fields that its questions are written with."""

import runpy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveFloat, TypeAdapter, ValidationError

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.figures import FIGURE_LINK
from livek12bench.evaluate.questions.schemes import scheme_as_dicts
from livek12bench.evaluate.questions.values import normal_subject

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
_USUAL_POINTS = TypeAdapter(dict[str, dict[Literal["选择题", "多选题", "填空题", "解答题", "证明题"], PositiveFloat]])


@dataclass(frozen=True)
class Fields:
    """What a copy of `configs/chinese_k12_exam.py` sets."""

    by_model: dict[str, str]  # the fields that are a model's to judge, each with its description
    usual_points: dict[str, dict[str, float]]


def read_fields(path: Path) -> Fields:
    """A table of points that lacks a subject or a type takes the default's."""
    try:
        names = runpy.run_path(str(path))
    except Exception as error:  # noqa: BLE001 - the user's own code may raise anything
        raise InputError(f"{path} cannot be loaded ({type(error).__name__}: {error}). Correct it.") from None
    items = names.get("target_items")
    if not isinstance(items, dict) or not all(isinstance(text, str) for item in items.items() for text in item):
        raise InputError(f"{path} must set target_items to a dict of field names and their descriptions.")
    points = {subject: dict(row) for subject, row in runpy.run_path(str(DEFAULT_FIELDS))["usual_points"].items()}
    try:
        for subject, row in _USUAL_POINTS.validate_python(names.get("usual_points", {})).items():
            points.setdefault(normal_subject(subject), {}).update(row)
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f"[{key!r}]" for key in fault["loc"][:2])
        raise InputError(f"{path}: usual_points{place}: {fault['msg']}.") from None
    return Fields({name: description for name, description in items.items() if name not in _BY_RULE}, points)


def as_record(draft: Draft, paper: SourcePaper, fields: Mapping[str, str]) -> dict[str, Any]:
    parsed = paper.parsed
    where_they_apply = {
        "points_assumed": draft.points_assumed,
        "marking_scheme": scheme_as_dicts(draft.marking_scheme),
        "part_points": [{"part": part, "points": points} for part, points in draft.part_points.items()],
        "answer_from": draft.answer_from,
        "solution_images": draft.solution_images,
        "optional_group": draft.optional_group,
        "optional_choice": draft.optional_choice,
        "optional_count": draft.optional_count > 1 and draft.optional_count,
        **draft.partial_rule,
        "paper": paper.name,
        "date": parsed.date,
        "paper_total": parsed.stated_total,
        "paper_questions": parsed.question_count,
    }
    return {
        "id": f"{paper.name}_{draft.label}",
        "题号": draft.name,
        "subject": draft.subject,
        "题型": draft.kind,
        "分值": _with_whole_numbers(draft.points),
        "题目": draft.text,
        "答案": draft.answer,
        "解答": _solution(draft),
        "图像": draft.images,
        TOPICS: draft.topics,
        **{name: draft.extra.get(name) for name in fields if name != TOPICS},
        **{
            name: _with_whole_numbers(value) for name, value in where_they_apply.items() if value and name not in fields
        },
        "source_lines": {"question": draft.question_lines, "answer": draft.answer_lines},
        "flags": draft.flags,
    }


def _with_whole_numbers(value: Any) -> Any:
    """5, not 5.0."""
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_whole_numbers, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _solution(draft: Draft) -> str:
    """It tells a judge what it lacks. Judges are not sent a solution's pictures."""
    text = FIGURE_LINK.sub(r"[picture \1]", draft.solution)
    return f"{text}\n\n[Some formulas in this solution may be misread.]" if text and draft.solution_is_unsure else text
