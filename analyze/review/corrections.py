"""Applies the page's corrections to a paper's records, unless the loader would refuse or misread the result."""

from collections.abc import Collection, Sequence
from typing import Any

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.fields import faults_of, read_written, with_subsets
from livek12bench.evaluate.questions.figures import Figures
from livek12bench.evaluate.questions.values import field_of

from .flags import clear_flags, number_of

Record = dict[str, Any]


class QuestionError(InputError):
    def __init__(self, record: Record, position: int, fault: str) -> None:
        super().__init__(f"Question {number_of(record) or position + 1}: {fault}")
        self.position = position


def corrected(
    stored: Sequence[Record], request: Record, name: str, figures: Figures, listed: Collection[str]
) -> list[Record]:
    """`request` has the `questions` in their new order, and may have the paper's flags that are `checked`.

    A question has `from`, its place in `stored` (None for a new one), and `set`, the keys that changed. The others
    never pass through the browser, which would round large numbers and reorder keys. It may also have `subsets`,
    each true or false, and its own `checked` flags. A fault that a question had already does not stop the save.
    """
    changes = [_change(change, len(stored)) for change in request["questions"]]
    if not changes:
        raise InputError("A paper needs a question. To drop the paper, delete its file.")
    records = []
    for position, change in enumerate(changes):
        record = {**({} if change["from"] is None else stored[change["from"]]), **change["set"]}
        try:
            _check_read(record, change["set"], figures)
            records.append(with_subsets(record, change["subsets"], figures) if change["subsets"] else record)
        except InputError as error:
            raise QuestionError(record, position, str(error)) from None
    places = {change["from"] for change in changes}
    removed = [record for place, record in enumerate(stored) if place not in places]
    clear_flags(records, removed, [change["checked"] for change in changes], _checked(request), listed)

    before = dict(enumerate(faults_of(stored, name, figures)))
    new = [
        (not changes[position]["set"], position, fault)  # of two with one id, the edited one is named
        for position, faults in enumerate(faults_of(records, name, figures))
        for fault in faults
        if fault not in before.get(changes[position]["from"], ())
    ]
    if new:
        _, position, fault = min(new)
        raise QuestionError(records[position], position, fault)
    return records


def _check_read(record: Record, changed: Record, figures: Figures) -> None:
    """Emptying a key brings to light another name of the same field."""
    for key, value in changed.items():
        if value in ("", [], None) and (field := field_of(key)):
            written = read_written(record, figures)
            used = written.keys[field[0]]
            if field[0] in written.values and (field_of(used) or field)[1] > field[1]:
                raise InputError(f'"{key}" is empty, so "{used}" would be read in its place. Empty that too.')


def _change(change: Any, count: int) -> Record:
    if not isinstance(change, dict) or not isinstance(change.get("set"), dict):
        raise InputError("The page sent a correction with no fields. Reload it.")
    place, subsets = change.get("from"), change.get("subsets", {})
    if place is not None and (type(place) is not int or not 0 <= place < count):
        raise InputError("The page sent a correction to a question that the file does not have. Reload it.")
    if not isinstance(subsets, dict) or not all(isinstance(tick, bool) for tick in subsets.values()):
        raise InputError("The page sent subsets that are not true or false. Reload it.")
    return {"from": place, "set": change["set"], "subsets": subsets, "checked": _checked(change)}


def _checked(holder: Record) -> list[Any]:
    if not isinstance(flags := holder.get("checked", []), list):
        raise InputError("The page sent checked flags that are not a list. Reload it.")
    return flags
