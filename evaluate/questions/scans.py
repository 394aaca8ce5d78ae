"""The pictures of `photo` and `exam` mode, and the index that `livek12bench typeset` writes beside its own."""

import functools
import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.documents import read_json
from ..files.storage import json_bytes, write_atomically
from ..files.tables import plain_name
from ..records import Paper, Picture, Question
from ..settings import Modes
from ..terminal import some
from .hub import SplitPaper
from .values import any_field_of

INDEX_NAME = "typeset.json"
_FORMAT, _VERSION = "livek12bench-typeset", 1
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff")
# "7. ", "7、" and "第7题", and "7.2024年", but not "1.5 kg" or "(1)".
_LEADING_NUMBER = re.compile(
    r"[\s*#]*(?:(?:第|Question|Problem|Q)\s*(\d{1,3})\s*(?:题|[.:)](?!\d)|\n)"
    r"|(\d{1,3})\s*(?:\\?\.(?!\d)|\.(?=(?:19|20)\d\d\s*年)|、|\)|\(\s*(?:本小?题)?(?:满分)?\s*\d+\s*分))"
)


def scan_folder(paper_name: str, json_path: Path | None, paper_dir: Path) -> Path:
    """The folder named like the paper: beside its file, else under `paper_dir`. If neither exists, the first."""
    folders = [parent.absolute() / paper_name for parent in ([json_path.parent] if json_path else []) + [paper_dir]]
    return next(filter(Path.is_dir, folders), folders[0])


def text_digest(question: Question) -> str:
    return hashlib.sha256(question.text.encode("utf-8", "surrogatepass")).hexdigest()


def stated_number(question: Question) -> str | None:
    """The number that the paper gives the question, in a field or at the start of its text."""
    for name, value in question.extra.items():
        if any_field_of(name) == "number" and str(value).strip():
            return str(value).strip().removesuffix(".0").rstrip(".．、")
    match = _LEADING_NUMBER.match(unicodedata.normalize("NFKC", question.text[:60]))
    return (match[1] or match[2]) if match else None


def write_typeset_index(folder: Path, entries: Mapping[str, Mapping[str, Any]]) -> None:
    """`entries` has, by question id, its `photo` and `pages` (paths), its printed `number`, and `text`, a digest."""
    index = {"format": _FORMAT, "version": _VERSION, "questions": {name: dict(e) for name, e in entries.items()}}
    write_atomically(folder / INDEX_NAME, json_bytes(index, indent=True))


def read_typeset_index(folder: Path) -> dict[str, dict[str, Any]] | None:
    """The entries, or None for a folder that `typeset` did not make."""
    path = folder / INDEX_NAME
    if not path.exists():
        return None
    index = read_json(path, latex=False)
    if isinstance(index, dict) and index.get("format") == _FORMAT:
        if index.get("version") != _VERSION:
            raise InputError(f"{path} has version {index.get('version')}, not {_VERSION}. Upgrade livek12bench.")
        entries = index.get("questions")
        if isinstance(entries, dict) and all(map(_is_entry, entries.values())):
            return entries
    raise InputError(f"{path} is not as `livek12bench typeset` wrote it. Delete it, and run that again.")


def _is_entry(entry: Any) -> bool:
    if not isinstance(entry, dict) or not isinstance(entry.get("pages"), list) or not entry["pages"]:
        return False
    return all(isinstance(text, str) for text in [*map(entry.get, ("photo", "number", "text")), *entry["pages"]])


class Scans:
    def __init__(self, paper: Paper, json_path: Path | None, paper_dir: Path, modes: Modes) -> None:
        self._paper = paper
        self._modes = modes
        self._folder = scan_folder(paper.name, json_path, paper_dir)
        self._index = read_typeset_index(self._folder)
        self.typeset = self._index is not None
        self._places = {question.id: (self._folder, n) for n, question in enumerate(paper.questions, 1)}
        if isinstance(paper, SplitPaper):
            self._places = {name: (self._folder, n) for name, n in paper.positions.items()}
        if json_path is None:
            self._use_subject_folders()
        self._numbered = functools.cache(numbered_files)

    def photo(self, question: Question) -> Picture:
        if self._index is not None:
            return Picture((str(self._folder / self._entry(question)["photo"]),))
        folder, position = self._places[question.id]
        files = self._numbered(folder, self._modes.photo_name)
        if 0 in files:
            raise InputError(f"{files[0]} is numbered 0, but questions are numbered from 1. Rename the pictures.")
        return Picture((str(files.get(position) or folder / self._modes.photo_name.format(n=position)),))

    def pages(self, question: Question) -> tuple[Picture, ...]:
        if self._index is not None:
            return self._grouped([self._folder / page for page in self._entry(question)["pages"]])
        folder, _ = self._places[question.id]
        files = self._numbered(folder, self._modes.page_name)
        first = 0 if 0 in files else 1
        if absent := next((n for n in range(first, len(files) + first + (not files)) if n not in files), None):
            raise InputError(
                f"{folder / self._modes.page_name.format(n=absent)} does not exist, and exam mode sends every page. "
                "Put the paper's scans in that folder, or make them with `livek12bench typeset`."
            )
        return self._grouped([files[n] for n in sorted(files)])

    def printed_number(self, question: Question) -> str:
        if self._index is not None:
            return str(self._entry(question)["number"])
        number = self._numbers[question.id]
        if len(namesakes := self._ids_by_number[self._places[question.id][0], number]) > 1:
            raise InputError(
                f"{self._paper.name}: {some(namesakes)} all have the printed number {number}, so in exam mode a model "
                'cannot tell which is meant. Give each a "number" field, such as "Part II, 3".'
            )
        return number

    def _use_subject_folders(self) -> None:
        """`<split>__<subject>` numbers that subject alone, so a question has one picture whatever the flags."""
        for subject in {question.subject for question in self._paper.questions}:
            folder = self._folder.with_name(f"{self._paper.name}__{plain_name(subject)}")
            if folder.is_dir():
                members = (question for question in self._paper.questions if question.subject == subject)
                self._places.update({question.id: (folder, n) for n, question in enumerate(members, 1)})

    @functools.cached_property
    def _numbers(self) -> dict[str, str]:
        return {q.id: stated_number(q) or str(self._places[q.id][1]) for q in self._paper.questions}

    @functools.cached_property
    def _ids_by_number(self) -> dict[tuple[Path, str], list[str]]:
        found: dict[tuple[Path, str], list[str]] = {}
        for name, number in self._numbers.items():
            found.setdefault((self._places[name][0], number), []).append(name)
        return found

    @functools.cached_property
    def _by_text(self) -> dict[str, list[dict[str, Any]]]:
        found: dict[str, list[dict[str, Any]]] = {}
        for entry in (self._index or {}).values():
            found.setdefault(entry["text"], []).append(entry)
        return found

    def _entry(self, question: Question) -> dict[str, Any]:
        entry, digest = (self._index or {}).get(question.id), text_digest(question)
        if entry and entry["text"] == digest:
            return entry
        if question.id_is_generated and len(self._by_text.get(digest, ())) == 1:  # an insertion shifted its id
            return self._by_text[digest][0]
        fault = "has changed since it was typeset" if entry else "was not typeset"
        raise InputError(f"{self._folder}: question {question.id} {fault}. Run `livek12bench typeset` again.")

    def _grouped(self, pages: Sequence[Path]) -> tuple[Picture, ...]:
        """Consecutive pages share a picture, as evenly as they can."""
        count = min(len(pages), self._modes.most_pages)
        cuts = [-(-len(pages) * group // count) for group in range(count + 1)]
        return tuple(Picture(tuple(map(str, pages[cuts[group] : cuts[group + 1]]))) for group in range(count))


def numbered_files(folder: Path, template: str) -> dict[int, Path]:
    """The pictures named like `template`, by number: in any case or picture format, and with leading zeros."""
    if not folder.is_dir():
        raise InputError(
            f"{folder} does not exist, and this mode sends the pictures in it, such as {template.format(n=1)}. "
            "Put the paper's scans there, check --paper-dir, or make them with `livek12bench typeset`."
        )
    sample = folder / template
    pattern = re.compile(r"(\d{1,6})".join(map(re.escape, re.split(r"\{n[^}]*\}", sample.stem))), re.IGNORECASE)
    files: dict[int, Path] = {}
    for file in sorted(sample.parent.glob("*"), key=lambda file: (file.suffix != sample.suffix, len(file.name), file)):
        if file.suffix.lower() in PICTURE_SUFFIXES and (match := pattern.fullmatch(file.stem)):
            files.setdefault(int(match[1]), file)
    return files
