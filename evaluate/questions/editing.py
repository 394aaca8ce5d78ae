"""The loader, for a paper that is being corrected: it names every fault, where loading stops at the first."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..files.pictures import check_picture
from ..files.rows import Row
from ..records import Question
from .fields import READERS, add_subsets, plan, subset_name, to_questions
from .figures import Figures
from .values import read_names, read_truth

_PLACE = "\0"  # stands for the question in the loader's messages


@dataclass(frozen=True)
class Written:
    """What the loader finds in one record. A value that it cannot read is here as its text."""

    keys: dict[str, str]  # by field: the key that gives it, or would if it had a value
    values: dict[str, Any]  # by field. Pictures are named as in the file
    extra: dict[str, Any]  # as `Question.extra`, with the keys that are null

    def subsets(self, among: Iterable[str]) -> list[str]:
        return list(filter(Question("", "", extra=self.extra).in_subset, among))


def read_written(record: Mapping[str, Any], figures: Figures) -> Written:
    readers = READERS | {"images": figures.names}
    keys: dict[str, str] = {}
    values: dict[str, Any] = {}
    for key, field in plan(tuple(record)):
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
    add_subsets(extra, values.get("subset", ()))
    return Written(keys, values, extra)


def with_subsets(record: Mapping[str, Any], ticks: Mapping[str, bool], figures: Figures) -> dict[str, Any]:
    """The record in or out of each subset, by the field named after the subset if it has one, or else by its list."""
    written, changed = read_written(record, figures), dict(record)
    names = list(written.extra["subset"])
    for typed, is_member in ticks.items():
        if not read_names(typed):
            raise InputError(f'"{typed}" is read as no subset. Choose another name.')
        for name in map(subset_name, read_names(typed)):
            own = [key for key in record if subset_name(key) == name and key not in written.keys.values()]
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
