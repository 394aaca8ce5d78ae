"""A question's marking scheme: the steps that earn its points."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..files.tables import plain_name, plain_names
from ..records import Step
from .values import is_missing, read_points, read_string, typed_json

_EXAMPLE = '[{"part": "(1)", "points": 4, "criterion": "Finds cos B = 1/2."}, ...]'
_STEP_FIELDS = {
    "points": plain_names(["points", "point_value", "marks", "score", "分值", "分数"]),
    "criterion": plain_names(["criterion", "criteria", "description", "desc", "得分点", "评分点", "要点"]),
    "part": plain_names(["part", "小题", "小问"]),
}
_TYPED_STEP = re.compile(
    r"(?P<part>[(（](?:\d\d?|[a-h]|[ivx]+)[)）])?\s*(?P<criterion>.+?)\s*"
    r"[(（\[]\s*(?P<points>\d+(?:\.\d+)?)\s*(?:分|points?|marks?)\s*[)）\]][.。;；]?",
    re.IGNORECASE,
)


def read_scheme(value: Any, points: float | None) -> tuple[Step, ...]:
    """The steps, or none if the value is empty or is prose. `points` are the question's.

    Raises `ValueError` with the rest of a sentence that begins with the field's name.
    """
    if isinstance(value, str):
        if not re.match(r"\s*(?:\[\s*[{\]]|\{\s*['\"“])", value):
            return _typed_steps(value.splitlines(), points)
        try:
            value = typed_json(value)
        except json.JSONDecodeError as error:
            raise ValueError(f"is not valid JSON ({error.msg.lower()}). Write it as {_EXAMPLE}") from None
    if isinstance(value, Mapping) and any(plain_name(name) in _STEP_FIELDS["points"] for name in value):
        # One step alone, or a list for each field, as `datasets` stores a sequence.
        columns = [column if isinstance(column, list) else [column] for column in value.values()]
        if len(set(map(len, columns))) > 1:
            raise ValueError(f"is not a list of steps. Write it as {_EXAMPLE}")
        value = [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]
    if not isinstance(value, list):
        return ()
    if all(isinstance(line, str) for line in value):
        return _typed_steps(value, points)
    steps = tuple(_step(fields, number) for number, fields in enumerate(value, 1))
    if points is not None and not math.isclose(total_points(steps), points):
        raise ValueError(
            f"has steps that add up to {total_points(steps):g} points, but the question has {points:g}. "
            "Give each step its own points, not a running total, or correct the question's"
        )
    return steps


def total_points(steps: Sequence[Step]) -> float:
    return round(math.fsum(step.points for step in steps), 9)


def scheme_as_dicts(steps: Sequence[Step]) -> list[dict[str, Any]]:
    return [
        {**({"part": step.part} if step.part else {}), "points": step.points, "criterion": step.criterion}
        for step in steps
    ]


def _step(fields: Any, number: int) -> Step:
    given = {
        field: value
        for name, value in (fields.items() if isinstance(fields, Mapping) else ())
        for field, names in _STEP_FIELDS.items()
        if plain_name(name) in names and not is_missing(value)
    }
    try:
        points = read_points(given.get("points"))
        criterion, part = read_string(given.get("criterion")), read_string(given.get("part"))
    except ValueError as error:
        raise ValueError(f"has in step {number} a value that {error}") from None
    if not (points and criterion):
        lacking = "criterion" if points else "points"
        raise ValueError(f'has no "{lacking}" in step {number}. Write the steps as {_EXAMPLE}')
    return Step(points=points, criterion=criterion, part=part)


def _typed_steps(lines: Sequence[str], points: float | None) -> tuple[Step, ...]:
    """A step on each line, as in `(1) Finds cos B (4 points)`. Only their sum shows that they are no running totals."""
    steps: list[Step] = []
    for line in filter(None, map(str.strip, lines)):
        match = _TYPED_STEP.fullmatch(line) if len(line) < 2000 else None
        if not match or not float(match["points"]):
            return ()
        part = match["part"] or (steps[-1].part if steps else "")
        steps.append(Step(points=float(match["points"]), criterion=match["criterion"], part=part))
    return tuple(steps) if points and math.isclose(total_points(steps), points) else ()
