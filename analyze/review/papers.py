"""The papers under review: finding their files, opening one for the page, and saving it."""

import contextlib
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from livek12bench.evaluate import typesetting
from livek12bench.evaluate.dates import parse_date
from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.files.documents import open_records
from livek12bench.evaluate.files.storage import json_bytes, locked, write_atomically
from livek12bench.evaluate.files.tables import Row
from livek12bench.evaluate.questions.damage import flags_in
from livek12bench.evaluate.questions.fields import Written, faults_of, read_written, to_questions, with_subsets
from livek12bench.evaluate.questions.figures import Figures
from livek12bench.evaluate.questions.scans import numbered_files
from livek12bench.evaluate.questions.schemes import read_scheme, scheme_as_dicts
from livek12bench.evaluate.questions.values import COLUMNS, SUBSETS, extra_key, field_of, normal_kind, normal_subject
from livek12bench.evaluate.records import CHOICE
from livek12bench.evaluate.terminal import warn

from ..flags import PaperFlags, flags_after_review, is_note, number_of, reason_to_hold, subject_fault
from ..output import Sidecar, digest, path_beside, read_sidecar
from ..rules.wording import broken_formula

Record = dict[str, Any]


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
    photo_name: str  # with {n} for a question's position

    def open(self) -> dict[str, Any]:
        version = self._version()
        records, figures = open_records(self.path, COLUMNS)[0], self._figures()
        sidecar, notes = self._sidecar()
        names = dict.fromkeys(name for record in records for name in record)
        return {
            "version": version,
            **_describe(records, self.path.stem, figures),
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
            content = with_records(_corrected(stored, request, self.path.stem, self._figures()))
            self._check_unchanged(request["version"])  # an editor takes no lock
            write_atomically(self.path, content)
            has_moved = self._move_photos([change.get("from") for change in request["questions"]], len(stored))
            saved = self.open()
        if has_moved:
            saved["notes"].append(f"Renumbered the photos in {self.path.stem}/, which go by the questions' positions.")
        return saved

    def _move_photos(self, places: Sequence[int | None], count: int) -> bool:
        """Each follows its question. That of a removed one is kept in `.analyze/`. True if any moved."""
        folder, positions = self.path.with_suffix(""), {place: at for at, place in enumerate(places)}
        if list(places) == list(range(count)) or not folder.is_dir():
            return False
        photos = {number - 1: photo for number, photo in numbered_files(folder, self.photo_name).items()}
        moving = {
            place: photo for place, photo in photos.items() if place in range(count) and positions.get(place) != place
        }
        # All are set aside first, so that a kill leaves a photo missing, and never under another question's number.
        aside = {
            place: path_beside(self.path, f"photo-{digest(photo.read_bytes())[:8]}-{photo.name}")
            for place, photo in moving.items()
        }
        for place, photo in moving.items():
            aside[place].parent.mkdir(exist_ok=True)
            photo.replace(aside[place])
        for place in moving.keys() & positions.keys():
            name = folder / self.photo_name.format(n=positions[place] + 1)
            aside[place].replace(name.with_suffix(moving[place].suffix))
        return bool(moving)

    def figure(self, link: str, known_stamp: str) -> dict[str, str | None]:
        """A picture in the folders that the loader searches, or one that the saved paper names, as a data `url`.

        The `stamp` changes with the file. If the page knows it, it has the picture, which is not sent again.
        """
        figures = self._figures()
        found = next(iter(figures.paths([link])), "")
        try:
            status = Path(found).stat()
        except (OSError, ValueError):
            return {"url": None}
        stamp = digest(f"{found!r} {status.st_ctime_ns} {status.st_mtime_ns} {status.st_size}".encode())
        if stamp == known_stamp:
            return {"stamp": stamp}
        if not any(Path(found).resolve().is_relative_to(home.resolve()) for home in (self.path.parent, self.paper_dir)):
            named = []
            for record in open_records(self.path, COLUMNS)[0]:
                named += read_written(record, figures).values.get("images", [])
                named += [page["picture"] for part in ("question", "answer") for page in _pages_of(record, part)]
            if found not in figures.paths(named):
                return {"url": None}
        return {"url": typesetting.figure_url(found), "stamp": stamp}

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
# Each question has these, and an edit of one goes to all the questions of its paper. The samples give their types.
_OF_THE_PAPER = {"paper": "", "date": "", "paper_total": 0, "paper_questions": 0}


def _describe(records: Sequence[Record], name: str, figures: Figures) -> dict[str, Any]:
    """A view's `values` are named `question`, `other:<key>` and `subset:<name>`.

    Each is text, texts or a truth; or rows, if `tables` gives its columns.
    """
    read = [read_written(record, figures) for record in records]
    subsets = list(dict.fromkeys([*SUBSETS, *(name for one in read for name in one.extra["subset"])]))
    # A question that lacks a field gets the key, and an empty one the type, that the paper first gives it.
    keys = {field: field for field in _BLANKS} | {field: key for one in read[::-1] for field, key in one.keys.items()}
    samples = {key: value for one in read[::-1] for key, value in one.extra.items() if value is not None}
    flags, faults = PaperFlags(records), faults_of(records, name, figures)
    views = [
        {
            "digest": digest(json_bytes(record))[:16],
            "keys": keys | one.keys,
            **_values(one, _OF_THE_PAPER | samples, subsets),
            "flags": flags.own[at],
            "named_in": flags.named_in[at],
            "faults": faults[at],
            "held": "" if faults[at] else reason_to_hold(to_questions([Row("", record)], name, figures)[0]),
            **{part: _printed(record, part) for part in ("question", "answer")},
        }
        for at, (record, one) in enumerate(zip(records, read, strict=True))
    ]
    every_flag = {*(flag for own in flags.own for flag in own), *(flag.key for flag in flags.of_paper)}
    return {
        "views": views,
        "subsets": subsets,
        "flags": [{"key": flag.key, "text": flag.text, "names": flag.names} for flag in flags.of_paper],
        "against_all": flags.against_all,
        "harmless": sorted(filter(is_note, every_flag)),
    }


def _pages_of(record: Mapping[str, Any], part: str) -> list[dict[str, Any]]:
    """Where the "question" or its "answer" is printed."""
    pages = (page for page in _listed(record, "source_pages", part) if isinstance(page, dict))
    return [page for page in pages if isinstance(page.get("picture"), str) and _are_numbers(page.get("box"), 4)]


def _values(one: Written, samples: Mapping[str, Any], subsets: Sequence[str]) -> dict[str, Any]:
    values = _BLANKS | dict.fromkeys(one.keys.keys() - _BLANKS.keys(), "")
    values |= {field: _as_typed(value) for field, value in one.values.items()}
    values.pop("subset", None)
    numbers = ["point_value"]
    tables = _tables(one)
    blanks = dict.fromkeys(_OF_THE_PAPER) if one.extra.get("paper") else {}
    for key, value in (blanks | one.extra).items():
        sample = samples.get(key, "") if value is None else value
        is_subset = key in subsets and sample in (True, False)
        is_flat = (
            all(isinstance(item, str) for item in sample) if isinstance(sample, list) else type(sample) is not dict
        )
        if is_flat and not is_subset and key not in _NOT_EDITED and (value or not field_of(key)):
            blank = type(sample)() if isinstance(sample, list | bool) else ""
            values[f"other:{key}"] = blank if value is None else _as_typed(value)
            numbers += [f"other:{key}"] * (type(sample) in (int, float))
    for key, (columns, rows) in tables.items():
        values[f"other:{key}"] = [{column: _as_typed(row.get(column) or "") for column in columns} for row in rows]
    return {
        "values": values | {f"subset:{name}": True for name in one.subsets(subsets)},
        "numbers": numbers,
        "tables": {f"other:{key}": columns for key, (columns, _) in tables.items()},
    }


def _tables(one: Written) -> dict[str, tuple[list[str], list[Record]]]:
    """The columns and rows of the marking scheme, which any question but a choice may be given, and of the parts."""
    tables = {}
    key = extra_key(one.extra, "marking_scheme")
    with contextlib.suppress(ValueError):  # the loader's fault says what is wrong with it
        steps = read_scheme(one.extra[key], None) if key else ()
        if steps or not (key or normal_kind(one.values.get("question_type", "")) == CHOICE):
            tables[key or "marking_scheme"] = (["part", "points", "criterion"], scheme_as_dicts(steps))
    parts = one.extra.get("part_points")
    if parts and isinstance(parts, list) and all(isinstance(part, dict) for part in parts):
        tables["part_points"] = (["part", "points"], parts)
    return tables


def _as_typed(value: Any) -> Any:
    return repr(value).removesuffix(".0") if type(value) in (int, float) else value


def _printed(record: Mapping[str, Any], part: str) -> dict[str, Any]:
    lines = [span for span in _listed(record, "source_lines", part) if _are_numbers(span, 2)]
    return {"lines": lines, "pages": _pages_of(record, part)}


def _listed(record: Mapping[str, Any], key: str, part: str) -> list[Any]:
    found = record[key].get(part) if isinstance(record.get(key), dict) else None
    return found if isinstance(found, list) else []


def _are_numbers(value: Any, count: int) -> bool:
    return isinstance(value, list) and len(value) == count and all(type(item) in (int, float) for item in value)


# The page's corrections, which are applied unless the loader would refuse or misread the result.


class QuestionError(InputError):
    def __init__(self, record: Record, position: int, fault: str) -> None:
        super().__init__(f"Question {number_of(record) or position + 1}: {fault}")
        self.position = position


def _corrected(stored: Sequence[Record], request: Record, name: str, figures: Figures) -> list[Record]:
    """`request` has the `questions` in their new order, and may have the paper's flags that are `checked`.

    A question has `from`, its place in `stored` (None for a new one), and `set`, the keys that changed. The others
    never pass through the browser, which would round large numbers and reorder keys. It may also have `subsets`,
    each true or false, and its own `checked` flags. A fault that a question had already does not stop the save.
    """
    changes = [_change(change, len(stored)) for change in request["questions"]]
    if not changes:
        raise InputError("A paper needs a question. To drop the paper, delete its file.")
    shared: dict[str, Record] = {}  # by the paper's name
    for change in changes:
        if change["from"] is not None and (paper := stored[change["from"]].get("paper")):
            shared.setdefault(str(paper), {}).update({k: v for k, v in change["set"].items() if k in _OF_THE_PAPER})
    records = []
    for position, change in enumerate(changes):
        record = {**({} if change["from"] is None else stored[change["from"]]), **change["set"]}
        try:
            records.append(_edited(record, change, stored, shared, figures))
        except InputError as error:
            raise QuestionError(record, position, str(error)) from None
    _count_added(records, stored)
    edited = [(change["from"], record, change["checked"]) for change, record in zip(changes, records, strict=True)]
    for record, flags in zip(records, flags_after_review(stored, edited, _checked(request)), strict=True):
        if sorted(flags) != sorted(flags_in(record)):
            record["flags"] = flags

    before = dict(enumerate(_faults(stored, name, figures)))
    new = [
        (not changes[position]["set"], position, fault)  # of two with one id, the edited one is named
        for position, faults in enumerate(_faults(records, name, figures))
        for fault in faults
        if fault not in before.get(changes[position]["from"], ())
    ]
    if new:
        _, position, fault = min(new)
        raise QuestionError(records[position], position, fault)
    return records


def _edited(
    record: Record, change: Record, stored: Sequence[Record], shared: Mapping[str, Record], figures: Figures
) -> Record:
    """The record with all that follows from the keys that were set in it."""
    is_new = change["from"] is None
    record = record | shared.get(str((record if is_new else stored[change["from"]]).get("paper")), {})
    for key, value in change["set"].items():
        field = (field_of(key) or [key])[0]
        _check_value(field, value)
        _check_read(record, key, figures)
        if field == "point_value" and record.get("points_assumed") and not is_new:
            record["points_assumed"] = change["set"].get("points_assumed", False)
    return with_subsets(record, change["subsets"], figures) if change["subsets"] else record


def _check_value(field: str, value: Any) -> None:
    """Refuses slips that the loader would take."""
    if field == "subject" and value and (fault := subject_fault(normal_subject(str(value)))):
        raise InputError(f"{fault}.")
    if field in ("question", "answer", "solution", "marking_scheme"):
        for item in value if isinstance(value, list) else [value]:
            if fault := broken_formula(str(item.get("criterion") if isinstance(item, dict) else item)):
                raise InputError(f"in its {'key' if field == 'answer' else field.replace('_', ' ')}, {fault}.")
    if field == "date" and value:
        try:
            parse_date(value)
        except ValueError as error:
            raise InputError(f"{error}.") from None


def _count_added(records: Sequence[Record], stored: Sequence[Record]) -> None:
    """A paper has at least the questions of its file. The count never falls by itself: a real one may be removed."""
    counts, before = (Counter(str(record.get("paper")) for record in side) for side in (records, stored))
    for record in records:
        paper = str(record.get("paper"))
        if counts[paper] > before[paper] and type(record.get("paper_questions")) is int:
            record["paper_questions"] = max(record["paper_questions"], counts[paper])


def _faults(records: Sequence[Record], name: str, figures: Figures) -> list[list[str]]:
    """The loader's, repeated numbers, and parts whose points do not add up."""
    faults = faults_of(records, name, figures)
    numbers = Counter((str(record.get("paper")), number_of(record)) for record in records)
    for record, found in zip(records, faults, strict=True):
        if number_of(record) and numbers[str(record.get("paper")), number_of(record)] > 1:
            found.append(f"another question has the number {number_of(record)} too. Give each its own.")
        if record.get("part_points") and not found:
            written = read_written(record, figures)
            points = [part.get("points") for part in _tables(written).get("part_points", ((), ()))[1]]
            total = sum(one if isinstance(one, int | float) else math.nan for one in points)
            if points and not math.isclose(total, written.values.get("point_value", total)):
                found.append("the points of its parts do not add up to its own. Correct or remove them.")
    return faults


def _check_read(record: Record, key: str, figures: Figures) -> None:
    """Emptying a key brings to light another name of the same field."""
    if record[key] in ("", [], None) and (field := field_of(key)):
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
