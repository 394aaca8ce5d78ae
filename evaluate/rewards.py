"""Marking by rule from Python, for scripts and for training. It calls no model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from .grading import choice_key, find_boxes, mark_by_rule
from .questions.values import field_of, normal_kind, normal_subject, read_list, read_points
from .records import BLANK, SUBJECTS, UNKNOWN, Mark, MarkingOptions, Question

Message = Mapping[str, Any]
Completion = str | Message | Sequence[Message]

_LAST_LINE_KEY = re.compile(r"\n#### *(\S.*)$")  # as GSM8K ends a solution


@dataclass(frozen=True)
class MarkResult:
    correct: bool | None  # None where the rules cannot decide
    points: float  # 0 where they cannot
    extracted: str
    reason: str


def mark(question: Mapping[str, Any], reply: Completion) -> MarkResult:
    """Marks a reply against a dict like those of `load_questions`, of which only `answer` is required."""
    found = mark_by_rule(_read_question(question), _read_reply(reply), MarkingOptions())
    if isinstance(found, Mark):
        return MarkResult(found.correct, found.points, found.extracted, found.reason)
    return MarkResult(None, 0.0, found.extracted, found.reason)


def reward(
    completions: Sequence[Completion], answer: Sequence[Any], *, undecided: float | None = 0.0, **columns: Any
) -> list[float | None]:
    """A reward function for TRL: 1 for a right completion, 0 for a wrong one, and `undecided` for any other.

    `answer` has a key for each completion. Columns such as `question` and `subject` are heeded, and others ignored.
    """
    if not (_is_a_list(completions) and _is_a_list(answer) and len(answer) == len(completions)):
        raise ValueError(
            "reward() takes a list of completions, and a list with an answer for each. For one, use mark()."
        )
    heeded = {
        name: list(column)
        for name, column in columns.items()
        if _field(name) in ("question", "subject", "question_type")
        and _is_a_list(column)
        and len(column) == len(answer)
    }
    verdicts = (
        mark({"answer": key, **{name: column[place] for name, column in heeded.items()}}, completion).correct
        for place, (key, completion) in enumerate(zip(answer, completions, strict=True))
    )
    return [undecided if correct is None else float(correct) for correct in verdicts]


def _read_question(given: Mapping[str, Any]) -> Question:
    if not hasattr(given, "items"):
        raise TypeError(f'The question must be a dict, such as {{"answer": "42"}}, but it is {given!r:.60}.')
    ranked = [(found, value) for name, value in given.items() if (found := field_of(str(name)))]
    fields = {field: value for (field, _), value in sorted(ranked, key=lambda entry: entry[0], reverse=True)}
    if "answer" not in fields:
        raise ValueError(f'The question has no "answer". Its fields: {", ".join(map(str, given.keys())) or "none"}.')
    texts = {field: value for field, value in fields.items() if isinstance(value, str)}
    subject = normal_subject(texts.get("subject", ""))
    try:
        key, points = _read_key(fields["answer"]), read_points(_from_numpy(fields.get("point_value")))
    except ValueError as error:
        raise ValueError(f"The question's answer or point_value {error}.") from None
    question = Question(
        id="",
        text=texts.get("question", ""),
        answer=key,
        kind=normal_kind(texts.get("question_type", "")),
        point_value=points,
        subject=subject if subject in SUBJECTS else "",  # datasets also put topics here, such as Algebra
        solution=texts.get("solution", ""),
    )
    return question if question.kind != UNKNOWN or _is_a_choice(question) else replace(question, kind=BLANK)


def _is_a_choice(question: Question) -> bool:
    """Options are listed in order, so CAB is a sequence or a triangle."""
    letters = re.findall("[A-G]", re.sub(r"\\[A-Za-z]+", "", "".join(question.answer)).partition(".")[0])
    return bool(choice_key(question)) and letters == sorted(letters)


def _read_key(answer: Any) -> tuple[str, ...]:
    answer = _from_numpy(answer)
    if not isinstance(answer, str):
        members = map(_from_numpy, answer if isinstance(answer, list | tuple) else [answer])
        answer = [str(one) if isinstance(one, Real) and not isinstance(one, float) else one for one in members]
    return tuple(map(_without_working, read_list(answer)))


def _without_working(key: str) -> str:
    """Some datasets give a whole solution as the answer."""
    if last_line := _LAST_LINE_KEY.search(key):
        return last_line[1]
    boxes = find_boxes(key)
    return (
        boxes[0]
        if len(boxes) == 1 and re.search(r"[a-z]{2} [a-z]{2}|[\u4e00-\u9fff]{4}", key.partition("box")[0])
        else key
    )


def _read_reply(reply: Completion) -> str:
    if isinstance(reply, str):
        return reply
    messages = [reply] if isinstance(reply, Mapping) else reply
    if not _is_a_list(messages) or not all(isinstance(message, Mapping) for message in messages):
        raise TypeError(f"A reply must be text, a chat message or a list of messages, but it is {reply!r:.60}.")
    # What a tool or the user said is not the model's answer.
    said = [message.get("content") for message in messages if message.get("role", "assistant") == "assistant"]
    content = said[-1] if said else None
    if content is None or isinstance(content, str):
        return content or ""
    return "\n".join(part["text"] for part in content if part.get("type") == "text")


def _field(name: str) -> str:
    return (field_of(name) or ("", 0))[0]


def _is_a_list(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | bytes | Mapping)


def _from_numpy(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value
