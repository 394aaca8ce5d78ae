"""Reading a paper for the page, and applying the page's corrections to the file."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._core import (
    SUBSETS,
    Figures,
    InputError,
    field_of,
    json_bytes,
    locked,
    read_json,
    some,
    typesetting,
    warn,
    write_atomically,
)
from ..sidecar import read_sidecar

Fields = dict[str, Any]


class ChangedOnDiskError(InputError):
    """Someone else wrote the file after the page read it."""


def find_papers(path: Path) -> dict[str, Path]:
    """By name. In a folder, a JSON file that is not a paper is passed over with a warning."""
    if not path.is_dir():
        _read_questions(path)
        return {path.name: path}
    papers = {}
    for candidate in sorted(path.glob("[!.]*.json")):
        try:
            _read_questions(candidate)
            papers[candidate.name] = candidate
        except InputError as error:
            warn(str(error))
    if not papers:
        raise InputError(f"{path} holds no paper. Name the folder that analyze wrote, or one JSON file.")
    return papers


def open_paper(path: Path) -> Fields:
    version = _version(path)
    questions = _read_questions(path)
    source, notes = None, []
    try:
        if sidecar := read_sidecar(path):
            source = {"name": Path(sidecar.source).name, "lines": sidecar.lines}
    except InputError as error:
        notes.append(str(error))
    names = dict.fromkeys(name for question in questions for name in question)
    return {
        "version": version,
        "questions": questions,
        "roles": {name: role for name in names if (role := field_of(name))},
        "subsets": SUBSETS,
        "source": source,
        "notes": notes,
    }


def save_paper(path: Path, request: Any) -> None:
    """`request` has the `version` that the page read, and the `questions` in their new order.

    Each has `from`, its place in that version (None for a new one), and `set`, the fields that changed. The other
    fields never pass through the browser, which would round large numbers and reorder keys.
    """
    if not isinstance(request, dict) or not isinstance(request.get("questions"), list):
        raise InputError("The page sent no list of questions. Reload it.")
    with locked(path, wait_seconds=2):
        _check_unchanged(path, request.get("version"))
        stored = _read_questions(path)
        questions = [_corrected(stored, change) for change in request["questions"]]
        if not questions:
            raise InputError("A paper needs a question. To drop the paper, delete its file.")
        ids = Counter(str(question["id"]) for question in questions if question.get("id") not in (None, ""))
        if repeated := [name for name, count in ids.items() if count > 1]:
            raise InputError(f"Several questions have the id {some(repeated)}. Give each its own.")
        content = json_bytes(questions, indent=True)
        _check_unchanged(path, request["version"])  # an editor takes no lock
        write_atomically(path, content)


def figure(path: Path, link: str) -> str | None:
    """A picture in the paper's folder, or one that the saved paper names, as a data URL."""
    figures = Figures([path.parent])
    found = next(iter(figures.paths([link])), "")
    if not Path(found).resolve().is_relative_to(path.parent.resolve()):
        fields = (field for question in _read_questions(path) for field in question.items())
        if not any(found in figures.paths(value) for name, value in fields if (field_of(name) or [""])[0] == "images"):
            return None
    return typesetting.figure_url(found)


def _corrected(stored: list[Fields], change: Any) -> Fields:
    if not isinstance(change, dict) or not isinstance(change.get("set"), Mapping):
        raise InputError("The page sent a correction with no fields. Reload it.")
    place = change.get("from")
    if place is not None and (type(place) is not int or not 0 <= place < len(stored)):
        raise InputError("The page sent a correction to a question that the file does not have. Reload it.")
    return {**({} if place is None else stored[place]), **change["set"]}


def _read_questions(path: Path) -> list[Fields]:
    questions = read_json(path)
    if not isinstance(questions, list) or not questions or not all(isinstance(one, dict) for one in questions):
        raise InputError(f"{path} is not a list of questions. Name a file that analyze wrote.")
    return questions


def _version(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _check_unchanged(path: Path, version: Any) -> None:
    if version is None or _version(path) != version:
        raise ChangedOnDiskError(f"{path.name} changed on disk after this page read it, so it was not overwritten.")
