"""Questions as the page shows them. The loader has read each value, so the page reads none of the file's forms."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from livek12bench.evaluate.files.storage import json_bytes
from livek12bench.evaluate.questions.fields import Written, read_written
from livek12bench.evaluate.questions.figures import Figures
from livek12bench.evaluate.questions.values import SUBSETS, field_of

from ..sidecar import digest
from .flags import number_of, sort_flags

_BLANKS: dict[str, Any] = {
    **dict.fromkeys(("question_type", "point_value", "subject", "question"), ""),
    **{"answer": [], "solution": "", "knowledge_points": "", "images": []},
}
_NOT_EDITED = ("flags", "subset", "source_lines", "source_pages")


def describe(
    records: Sequence[dict[str, Any]], faults: Sequence[list[str]], figures: Figures, listed: Collection[str]
) -> dict[str, Any]:
    """A view's `values` are named `question`, `other:<key>` and `subset:<name>`. Each is text, texts or a truth."""
    read = [read_written(record, figures) for record in records]
    subsets = list(dict.fromkeys([*SUBSETS, *(name for one in read for name in one.extra["subset"])]))
    # A question that lacks a field gets the key, and an empty one the type, that the paper first gives it.
    keys = {field: field for field in _BLANKS} | {field: key for one in read[::-1] for field, key in one.keys.items()}
    samples = {key: value for one in read[::-1] for key, value in one.extra.items() if value is not None}
    flags = [sort_flags(record, listed) for record in records]
    of_paper = list(dict.fromkeys(flag for _, found in flags for flag in found))
    views = [
        {
            "digest": digest(json_bytes(record))[:16],
            "keys": keys | one.keys,
            **_values(one, samples, subsets),
            "flags": own,
            "named_in": [flag.key for flag in of_paper if number_of(record) in flag.names],
            "faults": its_faults,
            **{part: _printed(record, part) for part in ("question", "answer")},
        }
        for record, one, (own, _), its_faults in zip(records, read, flags, faults, strict=True)
    ]
    return {"views": views, "subsets": subsets, "flags": [{"key": flag.key, "text": flag.text} for flag in of_paper]}


def pages_of(record: Mapping[str, Any], part: str) -> list[dict[str, Any]]:
    """Where the "question" or its "answer" is printed."""
    pages = (page for page in _listed(record, "source_pages", part) if isinstance(page, dict))
    return [page for page in pages if isinstance(page.get("picture"), str) and _are_numbers(page.get("box"), 4)]


def _values(one: Written, samples: Mapping[str, Any], subsets: Sequence[str]) -> dict[str, Any]:
    values = _BLANKS | dict.fromkeys(one.keys.keys() - _BLANKS.keys(), "")
    values |= {field: _as_typed(value) for field, value in one.values.items()}
    values.pop("subset", None)
    numbers = ["point_value"]
    for key, value in one.extra.items():
        sample = samples.get(key, "") if value is None else value
        is_subset = key in subsets and sample in (True, False)
        is_flat = (
            all(isinstance(item, str) for item in sample) if isinstance(sample, list) else type(sample) is not dict
        )
        if is_flat and not is_subset and key not in _NOT_EDITED and (value or not field_of(key)):
            blank = type(sample)() if isinstance(sample, list | bool) else ""
            values[f"other:{key}"] = blank if value is None else _as_typed(value)
            numbers += [f"other:{key}"] * (type(sample) in (int, float))
    return {"values": values | {f"subset:{name}": True for name in one.subsets(subsets)}, "numbers": numbers}


def _as_typed(value: Any) -> Any:
    return repr(value).removesuffix(".0") if type(value) in (int, float) else value


def _printed(record: Mapping[str, Any], part: str) -> dict[str, Any]:
    lines = [span for span in _listed(record, "source_lines", part) if _are_numbers(span, 2)]
    return {"lines": lines, "pages": pages_of(record, part)}


def _listed(record: Mapping[str, Any], key: str, part: str) -> list[Any]:
    found = record[key].get(part) if isinstance(record.get(key), dict) else None
    return found if isinstance(found, list) else []


def _are_numbers(value: Any, count: int) -> bool:
    return isinstance(value, list) and len(value) == count and all(type(item) in (int, float) for item in value)
