"""Rows of any source become questions here, and questions become the dicts of the public API.

The second half serves `review`, which must show every fault of a paper where loading stops at the first.
"""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..dates import Period, parse_column, parse_years
from ..errors import InputError
from ..files.pictures import check_picture
from ..files.tables import Row, field_pairs, plain_name, with_fields
from ..records import Question, Step
from ..terminal import some, warn
from .damage import check_size
from .figures import Figures
from .options import with_options
from .schemes import read_scheme, scheme_as_dicts, total_points
from .values import (
    EXTRA_FIELDS,
    FIELDS,
    SUBSETS,
    any_field_of,
    extra_key,
    field_of,
    is_missing,
    normal_kind,
    normal_subject,
    read_lines,
    read_list,
    read_names,
    read_points,
    read_string,
    read_truth,
)

_SUBSET_OF = {plain_name(name): name for name in SUBSETS}
_TEXT_FIELDS = frozenset(FIELDS) - {"point_value", "answer", "images", "subset"}
_SPLIT = re.compile(r"[a-z]{2}_(\d{4})(?!\d)")
_SET = re.compile(r"([2-9][1-9]|[3-9]0)(0[1-9]|1[0-2])")  # not 2010, which may be a year
_Plan = tuple[tuple[str, str | None], ...]  # each key and its field, with a field's better names first
_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(FIELDS, read_string),
    "point_value": read_points,
    "question": read_lines,
    "answer": read_list,
    "solution": read_lines,
    "knowledge_points": functools.partial(read_lines, separator=";"),
    "subset": read_names,
}
_PLACE = "\0"  # stands for the question in the loader's messages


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
    readers = _READERS | {"images": figures.paths}
    label = normal_subject(subject or "")
    questions = []
    dates = parse_column([row.fields.get(extra_key(row.fields, "date") or "") for row in rows])
    for position, (row, date) in enumerate(zip(rows, dates, strict=True), start):
        values, extra = _read_fields(row, readers)
        if "question" not in values:
            _check_textless(row, "images" in values, editable)
        values["date"] = date or _year_or_set(values, extra, name)
        values["marking_scheme"] = _marking_scheme(row, values.get("point_value"), editable)
        questions.append(_question(values, extra, f"{name}_{position:04d}", label))
        if editable:
            check_size(questions[-1], row.place)
    return _with_distinct_ids(with_options(questions, rows, editable), rows, editable)


def named_fields(pairs: Iterable[str]) -> dict[str, list[str]]:
    """The columns that `--field` gives for each field, under the field's own name."""
    named = field_pairs(pairs)
    for name in named:
        if not any_field_of(name):
            known = ", ".join(field for field in (*FIELDS, *EXTRA_FIELDS) if field != "question_type_raw")
            raise InputError(
                f"--field {name}=...: {name} is not a field. The column goes after the =. The fields: {known}."
            )
    return {any_field_of(name) or name: columns for name, columns in named.items()}


def with_named_fields(rows: Sequence[Row], named: Mapping[str, Sequence[str]]) -> Sequence[Row]:
    """Only its named column gives a field, even where another has one of the field's usual names."""
    if not named:
        return rows
    return [
        replace(
            row,
            fields={key: value for key, value in row.fields.items() if key in named or any_field_of(key) not in named},
        )
        for row in with_fields(rows, named)
    ]


def as_dict(question: Question) -> dict[str, Any]:
    fields: dict[str, Any] = {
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
    extra = dict(question.extra)
    if question.marking_scheme:
        extra.pop(extra_key(extra, "marking_scheme") or "", None)
        fields["marking_scheme"] = scheme_as_dicts(question.marking_scheme)
    return fields | {name: value for name, value in extra.items() if name not in fields}


@functools.lru_cache(maxsize=256)
def _plan(keys: tuple[str, ...]) -> _Plan:
    found = [(key, *(field_of(key) or (None, 0))) for key in keys]
    found.sort(key=lambda entry: (entry[2], entry[1] is not None and entry[0] != entry[1]))
    return tuple((key, field) for key, field, _ in found)


def _read_fields(row: Row, readers: dict[str, Callable[[Any], Any]]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The fields that have a value, under their own names, and the row's other keys."""
    values: dict[str, Any] = {}
    extra: dict[str, Any] = {}
    fields = row.fields
    for key, field in _plan(tuple(fields)):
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


def _subset_name(name: str) -> str:
    """`Long Reason` is `long_reason`. A name of the user's own stays as it is."""
    return _SUBSET_OF.get(plain_name(name), name)


def _add_subsets(extra: dict[str, Any], names: Sequence[str]) -> None:
    """Put the list of subsets, and the fields that are named after one, as `Question.in_subset` reads them."""
    for key in [key for key in extra if plain_name(key) in _SUBSET_OF]:
        flag = extra.pop(key)
        extra[_SUBSET_OF[plain_name(key)]] = flag if read_truth(flag) is None else bool(read_truth(flag))
    extra["subset"] = [_subset_name(name) for name in names]


def _question(values: dict[str, Any], extra: dict[str, Any], generated_id: str, label: str) -> Question:
    _add_subsets(extra, values.get("subset", ()))
    kind = values.get("question_type", "")
    # In what `as_dict` wrote, the source's word is beside the type.
    kind_raw = values.get("question_type_raw", kind)
    return Question(
        id=values.get("id", generated_id),
        text=values.get("question", ""),
        answer=tuple(values.get("answer", ())),
        kind=normal_kind(kind or kind_raw),
        kind_raw=kind_raw,
        point_value=values.get("point_value", total_points(values["marking_scheme"]) or None),
        subject=normal_subject(values.get("subject", label)),
        set=values.get("set", ""),
        solution=values.get("solution", ""),
        knowledge_points=values.get("knowledge_points", ""),
        images=values.get("images", ()),
        id_is_generated="id" not in values,
        extra=extra,
        date=values["date"],
        marking_scheme=values["marking_scheme"],
    )


def _year_or_set(values: dict[str, Any], extra: dict[str, Any], paper_name: str) -> Period | None:
    """A LiveK12Bench set gives the month, unless the question's own year differs. Elsewhere a set may be anything."""
    year = parse_years(extra.get(extra_key(extra, "year") or ""))
    split = _SPLIT.match(paper_name) or _SPLIT.match(values.get("id", ""))
    if not (split and (digits := _SET.fullmatch(values.get("set") or split[1]))):
        return year
    month = Period.of(2000 + int(digits[1]), int(digits[2]))
    return year if year and (year.is_before(month) or month.is_before(year)) else month


def _marking_scheme(row: Row, points: float | None, editable: bool) -> tuple[Step, ...]:
    if not (key := extra_key(row.fields, "marking_scheme")):
        return ()
    try:
        return read_scheme(row.fields[key], points)
    except ValueError as error:
        if editable:
            raise InputError(f'{row.place}: "{key}" {error}.') from None
        warn(f'{row.place}: "{key}" is not used. It {error}.')
        return ()


def _check_textless(row: Row, has_pictures: bool, editable: bool) -> None:
    """A picture may be the whole question, but not because the text is under a name that we do not know."""
    if not any(field == "question" for _, field in _plan(tuple(row.fields))):
        names = some([f"{key:.40}" for key in row.fields], limit=20) or "none"
        raise InputError(
            f'{row.place} has no field named "question" or "题目". Name its column with --field question=COLUMN. '
            f"Its fields: {names}."
        )
    if editable and not has_pictures:
        raise InputError(f"{row.place}: the question is empty. Fill it in, or delete it if it is not a question.")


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


@dataclass(frozen=True)
class Written:
    """What the loader finds in one record. A value that it cannot read is here as its text."""

    keys: dict[str, str]  # by field: the key that gives it, or would if it had a value
    values: dict[str, Any]  # by field. Pictures are named as in the file
    extra: dict[str, Any]  # as `Question.extra`, with the keys that are null

    def subsets(self, among: Iterable[str]) -> list[str]:
        return list(filter(Question("", "", extra=self.extra).in_subset, among))


def read_written(record: Mapping[str, Any], figures: Figures) -> Written:
    readers = _READERS | {"images": figures.names}
    keys: dict[str, str] = {}
    values: dict[str, Any] = {}
    for key, field in _plan(tuple(record)):
        if field is None or field in values:
            continue
        keys.setdefault(field, key)
        try:
            value = readers[field](record[key])
        except ValueError:
            value = [str(record[key])] if field in ("answer", "images", "subset") else str(record[key])
        if value or value == 0:
            keys[field], values[field] = key, value
    extra = {key: value for key, value in record.items() if key not in keys.values()}
    _add_subsets(extra, values.get("subset", ()))
    return Written(keys, values, extra)


def with_subsets(record: Mapping[str, Any], ticks: Mapping[str, bool], figures: Figures) -> dict[str, Any]:
    """The record in or out of each subset, by the field named after the subset if it has one, or else by its list."""
    written, changed = read_written(record, figures), dict(record)
    names = list(written.extra["subset"])
    for typed, is_member in ticks.items():
        if not read_names(typed):
            raise InputError(f'"{typed}" is read as no subset. Choose another name.')
        for name in map(_subset_name, read_names(typed)):
            own = [key for key in record if _subset_name(key) == name and key not in written.keys.values()]
            own = [key for key in own if record[key] in (True, False) or read_truth(record[key]) is not None]
            changed |= dict.fromkeys(own, is_member)
            if not is_member:
                names = [other for other in names if other != name]
            elif not own and name not in names:
                names.append(name)
    return changed if names == written.extra["subset"] else changed | {written.keys.get("subset", "subset"): names}


def faults_of(records: Sequence[dict[str, Any]], name: str, figures: Figures) -> list[list[str]]:
    """For each record, why `solve` would refuse it. `name` is the paper's."""
    faults: list[list[str]] = []
    ids: dict[int, str] = {}
    for position, record in enumerate(records):
        faults.append([])
        try:
            (question,) = to_questions([Row(_PLACE, record)], name, figures, start=position)
        except InputError as error:
            faults[-1].append(str(error).removeprefix(f"{_PLACE}: ").replace(_PLACE, "it"))
            continue
        ids[position] = question.id
        for image in question.images:
            try:
                check_picture(image)
            except InputError as error:
                faults[-1].append(str(error))
    counts = Counter(ids.values())
    for position, one in ids.items():
        if counts[one] > 1:
            faults[position].append(f'another question has the id "{one}" too. Give each its own.')
    return faults
