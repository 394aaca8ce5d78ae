"""Questions in a local file: JSON, JSON Lines, CSV, xlsx or parquet. Also the labelled cases of `check-judges`."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..dates import parse_date
from ..errors import InputError
from ..files.documents import read_rows
from ..files.tables import Row, plain_name, plain_names
from ..records import Paper, Question
from ..terminal import warn
from .fields import to_questions
from .figures import Figures
from .values import COLUMNS, extra_key, field_of, read_truth

_TOTALS = plain_names(["total", "totals", "grand total", "sum", "合计", "总计", "总分", "小计", "满分"])
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
# What a CSV file holds after Excel took 1/2, 3:1 or -x+1 for a date, a time or a formula.
_ALTERED = re.compile(rf"\d\d?-{_MONTH}(?:-\d\d)?|{_MONTH}-\d\d|#(?:NAME\?|VALUE!|REF!|DIV/0!|NUM!)|#####+")
_PERHAPS_ALTERED = re.compile(
    r"(?:\d{4}年)?\d\d?月\d\d?日|\d{4}([/-])\d\d?\1\d\d?(?: 0?0:00(?::00)?)?|\d\d?([/.-])\d\d?\2\d{4}"
    r"|\d+:0\d(?::\d\d)?(?: [AP]M)?|\d+:\d\d?:0\d(?: [AP]M)?"
)
_OPTIONS = plain_names(["options", "choices", "选项", "A", "option A", "选项A", "A选项"])
_RETYPE = "Format the column as Text, and type the cell again."
_CASE_COLUMNS = ("kind", "subject", "question_type", "question", "answer", "reply", "correct")
_NO_QUESTION = "(not given)"


def read_paper(path: Path, paper_dir: Path, subject: str | None = None) -> Paper:
    """The whole file. `subject` only labels the questions that have none."""
    rows = _question_rows(read_rows(path, columns=COLUMNS))
    if not rows:
        raise InputError(f"{path} has no questions. Check that it is the right file.")
    questions = to_questions(rows, path.stem, Figures([path.parent, paper_dir]), subject)
    _check_paper(questions, rows)
    return Paper(path.stem, questions)


def _question_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """The rows without totals, and with truth values in each further column that holds nothing else."""
    if not rows or not rows[0].from_table:
        return rows
    rows = [row for row in rows if not _is_total(row)]
    for name in {name for row in rows for name in row.fields if field_of(name) is None}:
        typed = [row.fields for row in rows if isinstance(row.fields.get(name), str)]
        if all(read_truth(fields[name]) is not None for fields in typed):
            for fields in typed:
                fields[name] = read_truth(fields[name])
    return rows


def _is_total(row: Row) -> bool:
    words = [plain_name(cell[:20]) for cell in row.fields.values() if isinstance(cell, str)]
    filled = filter(None, (field_of(name) for name, cell in row.fields.items() if cell is not None))
    has_answer = any(field == "answer" for field, _ in filled)
    return not has_answer and not _TOTALS.isdisjoint(words) and all(w in _TOTALS or w[:1].isdigit() for w in words)


def _check_paper(questions: Sequence[Question], rows: Sequence[Row]) -> None:
    """Refuse what is surely wrong, and warn once of each kind of thing that may be."""
    if rows[0].from_table:
        _check_answer_cells(questions, rows)
        _check_merged_questions(questions, rows)
    if not any(question.answer or question.solution for question in questions):
        warn(f'{rows[0].place} has no "answer" (答案) and no "solution" (解答), nor has any other question.')
    for name in dict.fromkeys(name for question in questions for name in question.extra):
        _check_unused(name, questions, rows)
    _check_dates(questions)
    for question, row in zip(questions, rows, strict=True):
        key = extra_key(row.fields, "marking_scheme")
        if key and not question.marking_scheme and str(row.fields[key]).strip() not in ("", "[]"):
            warn(
                f'{row.place}: "{key}" is not read as steps. Give each a line such as "(1) Finds cos B (4 points)", '
                "with points that add up to the question's."
            )
            break


def _check_dates(questions: Sequence[Question]) -> None:
    for question in questions:
        if (key := extra_key(question.extra, "date")) and not (
            question.date and question.date.first == question.date.last
        ):
            try:
                parse_date(question.extra[key])
            except ValueError as error:
                warn(f"The date of {question.id} is taken as {question.date or 'unknown'}: {error}.")
                return


def _check_answer_cells(questions: Sequence[Question], rows: Sequence[Row]) -> None:
    cells = [(row.place, q.answer[0]) for q, row in zip(questions, rows, strict=True) if len(q.answer) == 1]
    for place, answer in cells:
        if _ALTERED.fullmatch(answer):
            raise InputError(
                f'{place}: the answer "{answer}" is a date or an error, which a spreadsheet makes of text such as '
                f"1/2 or -x+1. {_RETYPE}"
            )
    if suspects := [(place, answer) for place, answer in cells if _PERHAPS_ALTERED.fullmatch(answer)]:
        place, answer = suspects[0]
        more = f" (and {len(suspects) - 1} more like it)" if len(suspects) > 1 else ""
        warn(f'{place}: the answer "{answer}"{more} may be a date or time that was typed as 1/2 or 3:1. {_RETYPE}')


def _check_merged_questions(questions: Sequence[Question], rows: Sequence[Row]) -> None:
    for (above, question), row in zip(itertools.pairwise(questions), rows[1:], strict=True):
        if (above.text, above.images) == (question.text, question.images):
            warn(
                f"{row.place} repeats the question above it, and counts as a second one. For a question in parts, "
                'use one row, with an answer such as ["(1) ...", "(2) ..."].'
            )
            return


def _check_unused(name: str, questions: Sequence[Question], rows: Sequence[Row]) -> None:
    """A further field passes through and is never sent, which is wrong for options or for a second key."""
    field = (field_of(name) or ("",))[0]
    if plain_name(name) not in _OPTIONS and field not in ("question", "answer"):
        return
    for question, row in zip(questions, rows, strict=True):
        value = question.extra.get(name)
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        used = "\n".join(question.answer) if field == "answer" else question.text
        if value and not all(str(item).strip() in used for item in items):
            cure = f"Another field gives the {field}." if field else "Put the options in the question's text."
            warn(f'{row.place}: "{name}" is not used. {cure}')
            return


@dataclass(frozen=True)
class Case:
    place: str
    kind: str
    question: Question
    reply: str
    correct: bool


def read_cases(path: Path) -> list[Case]:
    cases = [_case(row, path) for row in read_rows(path, columns=_CASE_COLUMNS, noun="case")]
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
