"""`--subject`, `--ids` and `--limit`."""

from collections.abc import Sequence

from ..errors import InputError
from ..records import Question
from ..terminal import some
from .values import normal_subject

__all__ = ["normal_subject", "select"]


def select(
    questions: Sequence[Question], subject: str | None, ids: Sequence[str] | None, limit: int | None
) -> list[Question]:
    """The questions that pass the filters, in the paper's order, and then the first `limit` of them."""
    if limit is not None and limit < 1:
        raise InputError(f"--limit {limit} selects nothing. Give 1 or more, or leave it out.")
    if not questions:
        raise InputError("No question is selected. Check the source and the filters.")
    chosen = _of_subject(questions, subject) if subject else list(questions)
    if ids is not None:
        wanted = dict.fromkeys(filter(None, (str(name).strip() for name in ids)))
        _check_ids(list(wanted), chosen, questions)
        chosen = [question for question in chosen if question.id in wanted]
    return chosen[:limit]


def _of_subject(questions: Sequence[Question], subject: str) -> list[Question]:
    wanted = normal_subject(subject)
    chosen = [question for question in questions if normal_subject(question.subject) == wanted]
    if not chosen:
        subjects = some(sorted({question.subject or "(none)" for question in questions}))
        raise InputError(f'No question has the subject "{subject}". Give --subject one of these: {subjects}.')
    return chosen


def _check_ids(ids: Sequence[str], chosen: Sequence[Question], questions: Sequence[Question]) -> None:
    if not ids:
        raise InputError("--ids names no question. Give ids with commas between them, or leave it out.")
    present = {question.id for question in chosen}
    unknown = [name for name in ids if name not in present]
    if not unknown:
        return
    subjects = {question.id: question.subject for question in questions}
    if elsewhere := [f"{name} ({subjects[name]})" for name in unknown if name in subjects]:
        raise InputError(f"--subject leaves out what --ids names: {some(elsewhere)}. Change one of the two.")
    examples = some([question.id for question in chosen], limit=3)
    raise InputError(f"No question has the id {some(unknown)}. Check --ids: the ids here are {examples}.")
