"""Carries a person's edits over to a paper that a newer converter has read again.

Three versions of each question are compared: as the old conversion reads, as it is stored, and as the new one reads.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from livek12bench.evaluate.questions.damage import flags_in

from .flags import Record
from .rules.wording import IMAGE

# Fields that change together, by the one that tells whether they were edited.
_GROUPS = {
    "题目": ("题目", "图像"),
    "答案": ("答案", "answer_from"),
    "解答": ("解答", "solution_images", "marking_scheme"),
    "分值": ("分值", "points_assumed", "part_points"),
    "题型": ("题型",),
}
_PLACES = ("source_lines", "source_pages")
_OF_THE_PAPER = ("paper", "date", "paper_total", "paper_questions")
_CONVERTERS_FLAGS = {"damaged_formula": "题目", "formula_picture": "题目", "damaged_key": "答案"}
_NO_LONGER_WRITTEN = ("missing_points", "no_final_answer")
_NOTES = re.compile(r"\[picture \d+\]|\[Some formulas[^\]]*\]|\s")


def with_edits_kept(stored: Sequence[Record], old: Sequence[Record], new: Sequence[Record]) -> list[dict[str, Any]]:
    """In the stored order. A question that a person has deleted stays out, and one that they have added stays in."""
    before, after = ({record["id"]: record for record in records} for records in (old, new))
    merged = [_merged(record, before.get(str(record.get("id"))), after.get(str(record.get("id")))) for record in stored]
    known = {*before, *(record.get("id") for record in stored)}
    return merged + [dict(record) for record in new if record["id"] not in known]


def _merged(stored: Record, old: Record | None, new: Record | None) -> dict[str, Any]:
    record = {name: value for name, value in stored.items() if name not in _PLACES}
    if not new:
        lost = ["reconverted: the paper no longer reads as having this question"] * bool(old)
        return record | {"flags": flags_in(stored) + lost}
    edited = {name for name in _GROUPS if not old or _value(stored, name) != _value(old, name)}
    changed = {name for name in ("题目", "答案") if not old or _value(new, name) != _value(old, name)}
    for name in (name for group in _GROUPS.keys() - edited for name in _GROUPS[group]):
        if name in new:
            record[name] = new[name]
        else:
            record.pop(name, None)
    record |= {name: new[name] for name in _OF_THE_PAPER if name in new and name not in stored}
    record |= {name: new[name] for name in _PLACES if name in new}
    flags = _flags(stored, old or {}, new, edited, bool(changed - edited))
    for name in sorted(changed & edited):
        if _value(stored, name) != _value(new, name):
            flags.append(f"reconverted: {name} was edited and is kept, but now reads: {str(new[name])[:300]}")
    return record | {"flags": [" ".join(flag.split()) for flag in flags]}


def _flags(stored: Record, old: Record, new: Record, edited: set[str], has_new_text: bool) -> list[str]:
    """A flag that a person has cleared stays so, unless it is about text that they have not seen."""
    left, known, found = ({flag.partition(":")[0] for flag in flags_in(one)} for one in (stored, old, new))
    flags = []
    for flag in flags_in(new):
        code = flag.partition(":")[0]
        if code in left or (_CONVERTERS_FLAGS.get(code) not in edited and (has_new_text or code not in known)):
            flags.append(flag)
    for flag in flags_in(stored):
        code = flag.partition(":")[0]
        is_mended = _CONVERTERS_FLAGS.get(code) not in edited if code in _CONVERTERS_FLAGS else code in known
        if code not in found and not is_mended and code not in _NO_LONGER_WRITTEN:
            flags.append(flag)
    return flags


def _value(record: Record, name: str) -> object:
    """Apart from what older releases did not write. A picture's name is a digest of its content."""
    words = _NOTES.sub("", IMAGE.sub("", str(record.get(name) or "")))
    return (words, [PurePath(str(path)).stem for path in record.get("图像") or ()]) if name == "题目" else words
