"""The papers under review: finding their files, opening one for the page, and saving it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from livek12bench.evaluate import typesetting
from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.documents import open_records
from livek12bench.evaluate.files.storage import json_bytes, locked, write_atomically
from livek12bench.evaluate.questions.fields import Written, faults_of, read_written, with_subsets
from livek12bench.evaluate.questions.figures import Figures
from livek12bench.evaluate.questions.values import COLUMNS, SUBSETS, field_of
from livek12bench.evaluate.terminal import warn

from ..flags import clear_flags, number_of, sort_flags
from ..output import Sidecar, digest, read_sidecar


class ChangedOnDiskError(InputError):
    """Someone else wrote the file after the page read it."""


def find_papers(path: Path) -> list[Path]:
    """In a folder, a JSON file that is not a paper is passed over with a warning."""
    if not path.is_dir():
        open_records(path, COLUMNS)
        return [path]
    papers = []
    for candidate in sorted([*path.glob("[!.]*.json"), *path.glob("[!.]*.jsonl")]):
        try:
            open_records(candidate, COLUMNS)
            papers.append(candidate)
        except InputError as error:
            warn(str(error))
    if not papers:
        raise InputError(f"{path} holds no paper. Name the folder that analyze wrote, or one JSON file.")
    return papers


@dataclass(frozen=True)
class PaperFile:
    path: Path
    paper_dir: Path

    def open(self) -> dict[str, Any]:
        version = self._version()
        records, figures = open_records(self.path, COLUMNS)[0], self._figures()
        sidecar, notes = self._sidecar()
        names = dict.fromkeys(name for record in records for name in record)
        return {
            "version": version,
            **describe(records, faults_of(records, self.path.stem, figures), figures, sidecar.flags if sidecar else ()),
            "source": sidecar and {"name": Path(sidecar.source).name, "lines": sidecar.lines},
            "notes": notes,
            # For programs that call the route. The page uses the views.
            "questions": records,
            "roles": {name: role for name in names if (role := field_of(name))},
        }

    def save(self, request: Any) -> dict[str, Any]:
        """`request` has the `version` that the page read, and its corrections. Returns the paper as it was saved."""
        if not isinstance(request, dict) or not isinstance(request.get("questions"), list):
            raise InputError("The page sent no list of questions. Reload it.")
        with locked(self.path, wait_seconds=5):
            self._check_unchanged(request.get("version"))
            stored, with_records = open_records(self.path, COLUMNS)
            listed = sidecar.flags if (sidecar := self._sidecar()[0]) else ()
            content = with_records(corrected(stored, request, self.path.stem, self._figures(), listed))
            self._check_unchanged(request["version"])  # an editor takes no lock
            write_atomically(self.path, content)
            saved = self.open()
        is_shifted = any(change.get("from") != place for place, change in enumerate(request["questions"]))
        if is_shifted and any(file.stem.isdecimal() for file in self.path.with_suffix("").glob("*.*")):
            saved["notes"].append(f"The photos in {self.path.stem}/ are numbered by position. Renumber them to match.")
        return saved

    def figure(self, link: str) -> str | None:
        """A picture in the folders that the loader searches, or one that the saved paper names, as a data URL."""
        figures = self._figures()
        found = next(iter(figures.paths([link])), "")
        if not any(Path(found).resolve().is_relative_to(home.resolve()) for home in (self.path.parent, self.paper_dir)):
            named = []
            for record in open_records(self.path, COLUMNS)[0]:
                named += read_written(record, figures).values.get("images", [])
                named += [page["picture"] for part in ("question", "answer") for page in pages_of(record, part)]
            if found not in figures.paths(named):
                return None
        return typesetting.figure_url(found)

    def _figures(self) -> Figures:
        return Figures([self.path.parent, self.paper_dir])

    def _sidecar(self) -> tuple[Sidecar | None, list[str]]:
        try:
            return read_sidecar(self.path), []
        except InputError as error:
            return None, [str(error)]

    def _version(self) -> str | None:
        return digest(self.path.read_bytes()) if self.path.is_file() else None

    def _check_unchanged(self, version: Any) -> None:
        if version is None or self._version() != version:
            raise ChangedOnDiskError(
                f"{self.path.name} changed on disk after this page read it, so it was not overwritten."
            )


# Questions as the page shows them. The loader has read each value, so the page reads none of the file's forms.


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


# The page's corrections, which are applied unless the loader would refuse or misread the result.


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
