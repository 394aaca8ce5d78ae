"""The papers that `translate` and `release` are given, each with its English translation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.damage import flags_in
from livek12bench.evaluate.questions.hub import files_under
from livek12bench.evaluate.questions.local import read_paper
from livek12bench.evaluate.records import Question, Step
from livek12bench.evaluate.store.fingerprints import digest

TRANSLATION_SUFFIX, TRANSLATION_FIELD, TRANSLATION_VERSION = ".en.json", "translation", 1
TRANSLATED_FIELDS = ("text", "answer", "solution", "knowledge_points")
INHERITED = " (in the original)"  # ends a flag that a translation has from its original
CHINESE = re.compile("[\u3400-\u9fff]")
_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".parquet")


@dataclass(frozen=True)
class Original:
    path: Path
    questions: Sequence[Question]
    translations: Sequence[Question]

    @property
    def translation_path(self) -> Path:
        return translation_path(self.path)

    @property
    def is_chinese(self) -> bool:
        return 4 * sum(bool(CHINESE.search(question.text)) for question in self.questions) > len(self.questions)

    def translation_of(self, question: Question) -> Question | None:
        """None if the question has changed since. A translation that a person wrote from nothing is found by its id."""
        mark = fingerprint(question)
        found = [
            translation
            for translation in self.translations
            if _source_of(translation) == mark or (not _source_of(translation) and translation.id == question.id)
        ]
        return next(
            (translation for translation in found if translation.id == question.id), found[0] if found else None
        )


def translation_path(paper: Path) -> Path:
    return paper.with_name(paper.stem + TRANSLATION_SUFFIX)


def fingerprint(question: Question) -> str:
    """Of all that a translation takes from its original."""
    pictures = [Path(image).name for image in question.images]
    return digest(question.text, question.answer, question.solution, question.knowledge_points, pictures)


def scheme_fingerprint(question: Question) -> str:
    """Apart from the question's, so that a corrected scheme does not cost the rest of a translation."""
    return digest([step.criterion for step in question.marking_scheme])


def translated_scheme(original: Question, translation: Question) -> tuple[Step, ...] | None:
    """The original's steps and points, in the translation's words. None if those are of an earlier scheme."""
    ours, theirs, note = original.marking_scheme, translation.marking_scheme, _note(translation)
    if len(ours) == len(theirs) and (not note or note.get("scheme_of") == scheme_fingerprint(original)):
        return tuple(replace(step, criterion=other.criterion) for step, other in zip(ours, theirs, strict=True))
    return None if note and any(CHINESE.search(step.criterion) for step in ours) else ours


def own_flags(translation: Question) -> list[str]:
    return [flag for flag in flags_in(translation.extra) if not flag.endswith(INHERITED)]


def read_originals(
    places: Sequence[Path], paper_dir: Path, subject: str | None = None, but: Path | None = None
) -> list[Original]:
    """Of files, and of folders with their subfolders, `but` one. `subject` labels the questions that have none."""
    paths: dict[Path, Path] = {}
    for place in places:
        if not place.exists():
            raise InputError(f"{place} does not exist. Name papers, or the folder that analyze wrote.")
        found = [
            path
            for path in files_under(place)
            if path == place or (path.suffix.lower() in _SUFFIXES and path.name != "typeset.json")
        ]
        if not (
            found := [
                path for path in found if not (but and path.is_relative_to(but) and not place.is_relative_to(but))
            ]
        ):
            raise InputError(f"{place} holds no paper. Name the folder that analyze wrote.")
        paths |= {path.resolve(): path for path in found}
    translations = {translation_path(path) for path in paths.values()}
    return [
        Original(
            path, read_paper(path, paper_dir, subject).questions, _read_translations(translation_path(path), paper_dir)
        )
        for path in paths.values()
        if path not in translations
    ]


def _read_translations(path: Path, paper_dir: Path) -> Sequence[Question]:
    translations = read_paper(path, paper_dir).questions if path.exists() else ()
    if any(
        _note(translation).get("version", TRANSLATION_VERSION) != TRANSLATION_VERSION for translation in translations
    ):
        raise InputError(f"{path} was written by a newer release. Upgrade livek12bench.")
    return translations


def _note(translation: Question) -> dict[str, object]:
    return note if isinstance(note := translation.extra.get(TRANSLATION_FIELD), dict) else {}


def _source_of(translation: Question) -> object:
    return _note(translation).get("of")
