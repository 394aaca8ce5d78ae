"""Labelled cases for testing judges: a key, a reply, and whether the reply is right."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import InputError
from ..files.documents import read_rows
from ..files.rows import Row, plain_name
from ..records import Question
from .fields import to_questions
from .figures import Figures
from .values import read_truth

_COLUMNS = ("kind", "subject", "question_type", "question", "answer", "reply", "correct")
_NO_QUESTION = "(not given)"


@dataclass(frozen=True)
class Case:
    place: str
    kind: str
    question: Question
    reply: str
    correct: bool


def read_cases(path: Path) -> list[Case]:
    cases = [_case(row, path) for row in read_rows(path, columns=_COLUMNS, noun="case")]
    if not cases:
        raise InputError(f"{path} holds no case. Give each line an answer, a reply and a `correct` of true or false.")
    return cases


def _case(row: Row, path: Path) -> Case:
    own = {plain_name(name): value for name, value in row.fields.items()}
    label = own.get("correct")
    correct = label if label in (0, 1) else read_truth(label)
    if correct is None or "reply" not in own or "answer" not in own:
        raise InputError(f"{row.place} needs an `answer`, a `reply`, and a `correct` of true or false. Add them.")
    fields = {name: value for name, value in row.fields.items() if plain_name(name) not in ("kind", "question")}
    fields["question"] = own.get("question") or _NO_QUESTION
    (question,) = to_questions([replace(row, fields=fields)], path.stem, Figures([path.parent]))
    reply = "" if own["reply"] is None else str(own["reply"])
    return Case(
        row.place.removeprefix(f"{path.parent}/"), str(own.get("kind") or question.kind), question, reply, bool(correct)
    )
