"""Dividing a question set into exam papers, and keeping their pictures in a folder.

A reply is tied to the bytes of the pictures that the model saw, so a picture that is still true is never made again,
and a question keeps its paper and its number.
"""

import hashlib
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..files.atomic import write_atomically
from ..files.pictures import picture_digest
from ..questions.scans import read_typeset_index, text_digest, write_typeset_index
from ..records import Question
from .camera import Shots

MOST_QUESTIONS = 25
_PHOTO = re.compile(r"(paper_\d+)/(\d+)\.png")

Entry = dict[str, Any]


@dataclass(frozen=True)
class Booklet:
    """One exam paper."""

    name: str | None  # its subfolder; None until it is first saved
    questions: dict[int, Question]  # by printed number


class Shelf:
    """A folder of booklets, and its index as it applies to `questions`."""

    def __init__(self, folder: Path, questions: Sequence[Question]) -> None:
        self.folder = folder
        self._questions = questions
        self._contents = {question.id: _content(question) for question in questions}
        self._stored = read_typeset_index(folder) or {}
        self._entries = self._match({name: e for name, e in self._stored.items() if _PHOTO.fullmatch(e["photo"])})

    def booklets(self) -> list[Booklet]:
        placed: dict[str, dict[int, Question]] = defaultdict(dict)
        for question in self._questions:
            if entry := self._entries.get(question.id):
                photo = Path(entry["photo"])
                placed[photo.parent.name][int(photo.stem)] = question
        new = [question for question in self._questions if question.id not in self._entries]
        return [
            *(Booklet(name, dict(sorted(questions.items()))) for name, questions in placed.items()),
            *(Booklet(None, dict(enumerate(group, 1))) for group in _divide(new)),
        ]

    def is_current(self, booklet: Booklet) -> bool:
        return all(
            self._has_photo(question) and all((self.folder / page).is_file() for page in self._pages(question))
            for question in booklet.questions.values()
        )

    def save(self, booklet: Booklet, shots: Shots) -> None:
        names = (f"paper_{number}" for number in itertools.count(1))
        taken = {Path(entry["photo"]).parent.name for entry in self._entries.values()}
        name = booklet.name or next(name for name in names if name not in taken and not (self.folder / name).exists())
        pages = [f"{name}/page_{number}.png" for number in range(1, len(shots.pages) + 1)]
        for page, png in zip(pages, shots.pages, strict=True):
            write_atomically(self.folder / page, png)
        for (number, question), photo in zip(booklet.questions.items(), shots.photos, strict=True):
            entry = {"photo": f"{name}/{number}.png", "pages": pages, "number": str(number)}
            if not self._has_photo(question):
                write_atomically(self.folder / f"{name}/{number}.png", photo.png)
            self._entries[question.id] = {**entry, **self._contents[question.id]}
        self.save_index()

    def save_index(self) -> None:
        if self._entries != self._stored:
            write_typeset_index(self.folder, self._entries)
            self._stored = dict(self._entries)

    def _match(self, free: dict[str, Entry]) -> dict[str, Entry]:
        """Each question's entry: by id and content, else by content, as generated ids shift, else by id alone."""
        entries = {q.id: free.pop(q.id) for q in self._questions if q.id in free and self._shows(free[q.id], q)}
        by_content = defaultdict(list)
        for name, entry in free.items():
            by_content[entry["text"], entry.get("figures")].append(name)
        for question in self._questions:
            content = self._contents[question.id]
            names = by_content[content["text"], content["figures"]]
            if question.id not in entries and names:
                entries[question.id] = free.pop(names.pop(0))
        return {**{q.id: free[q.id] for q in self._questions if q.id in free}, **entries}

    def _shows(self, entry: Entry, question: Question) -> bool:
        return self._contents[question.id].items() <= entry.items()

    def _has_photo(self, question: Question) -> bool:
        entry = self._entries.get(question.id)
        return entry is not None and self._shows(entry, question) and (self.folder / entry["photo"]).is_file()

    def _pages(self, question: Question) -> list[str]:
        return self._entries[question.id]["pages"]


def _content(question: Question) -> dict[str, str]:
    figures = hashlib.sha256(" ".join(map(picture_digest, question.images)).encode()).hexdigest()
    return {"text": text_digest(question), "figures": figures}


def _divide(questions: Sequence[Question]) -> Iterator[Sequence[Question]]:
    """A short set is one paper. A long one is divided by subject, then in order into papers of like length."""
    subjects = defaultdict(list)
    for question in questions:
        subjects[question.subject if len(questions) > MOST_QUESTIONS else ""].append(question)
    for group in subjects.values():
        count = math.ceil(len(group) / MOST_QUESTIONS)
        yield from (group[len(group) * n // count : len(group) * (n + 1) // count] for n in range(count))
