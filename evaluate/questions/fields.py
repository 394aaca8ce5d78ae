"""Rows of any source become questions here, and questions become the dicts of the public API."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..files.rows import Row, plain_name
from ..records import Question
from ..terminal import some, warn
from .figures import Figures
from .names import FIELDS, SUBSETS, field_of, normal_kind, normal_subject
from .values import is_missing, read_lines, read_list, read_names, read_points, read_string, read_truth

_SUBSET_OF = {plain_name(name): name for name in SUBSETS}
_TEXT_FIELDS = frozenset(FIELDS) - {"point_value", "answer", "images", "subset"}
_Plan = tuple[tuple[str, str | None], ...]  # each key and its field, with a field's better names first
READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(FIELDS, read_string),
    "point_value": read_points,
    "question": read_lines,
    "answer": read_list,
    "solution": read_lines,
    "knowledge_points": functools.partial(read_lines, separator=";"),
    "subset": read_names,
}


def to_questions(
    rows: Sequence[Row],
    name: str,
    figures: Figures,
    subject: str | None = None,
    *,
    editable: bool = True,
    start: int = 0,
) -> tuple[Question, ...]:
    """`name` starts the generated ids, which count from `start`, and `subject` labels the rows that have none.

    A source that is not `editable`, such as a hub dataset, gets warnings for faults that its user could not mend.
    """
    readers = READERS | {"images": figures.paths}
    label = normal_subject(subject or "")
    questions = []
    for position, row in enumerate(rows, start):
        values, extra = _read_fields(row, readers)
        if "question" not in values:
            _check_textless(row, "images" in values, editable)
        questions.append(_question(values, extra, f"{name}_{position:04d}", label))
    return _with_distinct_ids(questions, rows, editable)


def as_dict(question: Question) -> dict[str, Any]:
    fields = {
        "id": question.id,
        "set": question.set,
        "subject": question.subject,
        "question_type": question.kind,
        "question_type_raw": question.kind_raw,
        "point_value": question.point_value,
        "question": question.text,
        "answer": list(question.answer),
        "solution": question.solution,
        "knowledge_points": question.knowledge_points,
        "images": list(question.images),
    }
    return fields | {name: value for name, value in question.extra.items() if name not in fields}


@functools.lru_cache(maxsize=256)
def plan(keys: tuple[str, ...]) -> _Plan:
    found = [(key, *(field_of(key) or (None, 0))) for key in keys]
    found.sort(key=lambda entry: (entry[2], entry[1] is not None and entry[0] != entry[1]))
    return tuple((key, field) for key, field, _ in found)


def _read_fields(row: Row, readers: dict[str, Callable[[Any], Any]]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The fields that have a value, under their own names, and the row's other keys."""
    values: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    fields = row.fields
    for key, field in plan(tuple(fields)):
        raw = fields[key]
        if field is None or field in values:
            if not is_missing(raw) and (field is None or key != field):
                extra[key] = raw
            continue
        if type(raw) is str and field in _TEXT_FIELDS and "\r" not in raw:  # most values: spare them three calls
            if text := raw.strip():
                values[field] = text
            continue
        try:
            value = readers[field](raw)
        except ValueError as error:
            raise InputError(f'{row.place}: "{key}" {error}.') from None
        if value or value == 0:
            values[field] = value
    return values, extra


def subset_name(name: str) -> str:
    """`Long Reason` is `long_reason`. A name of the user's own stays as it is."""
    return _SUBSET_OF.get(plain_name(name), name)


def add_subsets(extra: dict[str, Any], names: Sequence[str]) -> None:
    """Put the list of subsets, and the fields that are named after one, as `Question.in_subset` reads them."""
    for key in [key for key in extra if plain_name(key) in _SUBSET_OF]:
        flag = extra.pop(key)
        extra[_SUBSET_OF[plain_name(key)]] = flag if read_truth(flag) is None else bool(read_truth(flag))
    extra["subset"] = [subset_name(name) for name in names]


def _question(values: dict[str, Any], extra: dict[str, Any], generated_id: str, label: str) -> Question:
    add_subsets(extra, values.get("subset", ()))
    kind = values.get("question_type", "")
    # In what `as_dict` wrote, the source's word is beside the type.
    kind_raw = values.get("question_type_raw", kind)
    return Question(
        id=values.get("id", generated_id),
        text=values.get("question", ""),
        answer=tuple(values.get("answer", ())),
        kind=normal_kind(kind or kind_raw),
        kind_raw=kind_raw,
        point_value=values.get("point_value"),
        subject=normal_subject(values.get("subject", label)),
        set=values.get("set", ""),
        solution=values.get("solution", ""),
        knowledge_points=values.get("knowledge_points", ""),
        images=values.get("images", ()),
        id_is_generated="id" not in values,
        extra=extra,
    )


def _check_textless(row: Row, has_pictures: bool, editable: bool) -> None:
    """A picture may be the whole question, but not because the text is under a name that we do not know."""
    if not any(field == "question" for _, field in plan(tuple(row.fields))):
        names = some([f"{key:.40}" for key in row.fields], limit=20) or "none"
        raise InputError(f'{row.place} has no field named "question" or "题目". Add or rename it. Its fields: {names}.')
    if has_pictures:
        return
    if editable:
        raise InputError(f"{row.place}: the question is empty. Fill it in, or delete it if it is not a question.")
    warn(f"{row.place}: the question is empty.")


def _with_distinct_ids(questions: list[Question], rows: Sequence[Row], editable: bool) -> tuple[Question, ...]:
    first: dict[str, int] = {}
    repeats: dict[str, int] = {}
    for position, question in enumerate(questions):
        earlier = first.setdefault(question.id, position)
        if earlier == position:
            continue
        if editable:
            raise InputError(
                f'{rows[position].place} has the id "{question.id}", and so has {rows[earlier].place}. '
                "Replies are kept by id, so give each question its own."
            )
        repeats[question.id] = repeats.get(question.id, 1) + 1
        questions[position] = replace(question, id=f"{question.id}#{repeats[question.id]}")
    if repeats:
        warn(f"The dataset repeats the ids {some(list(repeats))}. Their later questions are named <id>#2, <id>#3, ...")
    return tuple(questions)
