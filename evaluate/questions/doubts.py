"""Signs that a local paper, though it can be read, does not say what its author meant."""

import itertools
import re
from collections.abc import Sequence

from ..errors import InputError
from ..files.rows import Row, plain_name, plain_names
from ..records import Question
from ..terminal import warn
from .names import field_of

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
# What a CSV file holds after Excel took 1/2, 3:1 or -x+1 for a date, a time or a formula.
_ALTERED = re.compile(rf"\d\d?-{_MONTH}(?:-\d\d)?|{_MONTH}-\d\d|#(?:NAME\?|VALUE!|REF!|DIV/0!|NUM!)|#####+")
_PERHAPS_ALTERED = re.compile(
    r"(?:\d{4}年)?\d\d?月\d\d?日|\d{4}([/-])\d\d?\1\d\d?(?: 0?0:00(?::00)?)?|\d\d?([/.-])\d\d?\2\d{4}"
    r"|\d+:0\d(?::\d\d)?(?: [AP]M)?|\d+:\d\d?:0\d(?: [AP]M)?"
)
_OPTIONS = plain_names(["options", "choices", "选项", "A", "option A", "选项A", "A选项"])
_RETYPE = "Format the column as Text, and type the cell again."


def check_doubts(questions: Sequence[Question], rows: Sequence[Row]) -> None:
    """Refuse what is surely wrong, and warn once of each kind of thing that may be."""
    if rows[0].from_table:
        _check_answer_cells(questions, rows)
        _check_merged_questions(questions, rows)
    if not any(question.answer or question.solution for question in questions):
        warn(f'{rows[0].place} has no "answer" (答案) and no "solution" (解答), nor has any other question.')
    for name in dict.fromkeys(name for question in questions for name in question.extra):
        _check_unused(name, questions, rows)


def _check_answer_cells(questions: Sequence[Question], rows: Sequence[Row]) -> None:
    cells = [(row.place, q.answer[0]) for q, row in zip(questions, rows, strict=True) if len(q.answer) == 1]
    for place, answer in cells:
        if _ALTERED.fullmatch(answer):
            raise InputError(
                f'{place}: the answer "{answer}" is a date or an error, which a spreadsheet makes of text such as '
                f"1/2 or -x+1. {_RETYPE}"
            )
    if doubts := [(place, answer) for place, answer in cells if _PERHAPS_ALTERED.fullmatch(answer)]:
        place, answer = doubts[0]
        more = f" (and {len(doubts) - 1} more like it)" if len(doubts) > 1 else ""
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
