"""From the files of a folder to papers: convert, read and pair."""

import os
import re
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.llm.session import Session
from livek12bench.evaluate.settings import Settings
from livek12bench.evaluate.terminal import printable

from .documents.convert import PHOTOS, Conversion
from .paper import SourcePaper
from .rules.parser import is_answers_only, mismatch
from .rules.wording import essence
from .sources import PAGE_NUMBER, SourceFile, find_sources
from .text import SourceText, read_ocr_text, text_of

_FEWEST_LETTERS = 6
_LONGEST_NAME = 200  # bytes, of the 255 that a file system allows; the files kept beside a paper add to its name


class PaperReader:
    def __init__(self, folder: Path, cache: Path) -> None:
        self._root, self._cache = folder if folder.is_dir() else folder.parent, cache
        self.sources, self.skipped = find_sources(folder)
        self.failed: list[str] = []

    def read(self, settings: "Settings") -> list[SourceText]:
        """One bad file does not stop the others."""
        conversions: dict[SourceFile, Conversion] = {}
        readings = []
        for source in self.sources:
            try:
                if len(os.fsencode(source.name)) > _LONGEST_NAME:
                    raise InputError(f"{source.path} has too long a name for its outputs. Shorten it.")
                if source.is_text:
                    readings.append(SourceText(source, read_ocr_text(source.path), source.path, self._root))
                else:
                    conversions[source] = Conversion(source.paths, self._cache)
            except (InputError, OSError) as error:
                self._fail(source, str(error))
        if waiting := [conversion for conversion in conversions.values() if not conversion.document]:
            here = replace(settings, ray_address=None, dry_run=False)  # the files are on this machine
            session = Session(here, "convert")
            if session.run(lambda conversion: conversion.run(session), waiting).halted:
                raise KeyboardInterrupt
        for source, conversion in conversions.items():
            if conversion.document:
                text = text_of(conversion.document, source.paths, conversion.folder)
                readings.append(SourceText(source, text, conversion.folder / source.name, conversion.folder))
            else:
                self._fail(source, conversion.problem)
        return list(filter(self._has_text, readings))

    def _has_text(self, reading: SourceText) -> bool:
        source, lines = reading.source, reading.text.lines
        if source.path.suffix.lower() in PHOTOS and len(essence("".join(lines))) < _FEWEST_LETTERS:
            self.skipped |= dict.fromkeys(source.paths, "OCR finds no page of text in this picture")
            return False
        if not any(map(str.strip, lines)):
            cure = "Run OCR on that paper again" if source.is_text else "Check that it is the right file"
            self._fail(source, f"{source.path} is empty. {cure}.")
        return source.name not in self.failed

    def pair(self, readings: Sequence[SourceText], save_dir: Path, subject: str) -> list[SourcePaper]:
        """Each paper with the file of its answers, if one fits."""
        doubles = copies(readings)
        self.skipped |= {copy.path: f"{word.path.name} is the same paper" for copy, word in doubles.items()}
        by_source = {reading.source: reading for reading in readings if reading.source not in doubles}
        offered = answer_files(list(by_source))
        papers: list[SourcePaper] = []
        taken: set[SourceFile] = set()
        for source in sorted(by_source, key=lambda source: source not in offered):
            if source in taken:
                continue
            paper = SourcePaper(by_source[source], None, save_dir, subject)
            if is_answers_only(paper.text.readable) or (
                answer_words(source) and len(paper.parsed.lost) > len(paper.parsed.questions)
            ):
                self.skipped.setdefault(source.path, "it holds only answers, and no paper has a name like it")
                continue
            for other in offered.get(source, ()):
                paper = self._with_answers(paper, by_source[other])
            taken |= {paper.answers.source} if paper.answers else set()
            papers.append(paper)
        for path in [paper.source for paper in papers] + [source.path for source in taken]:
            self.skipped.pop(path, None)
        return sorted(papers, key=lambda paper: paper.name)

    def _with_answers(self, paper: SourcePaper, answers: SourceText) -> SourcePaper:
        drafts, path = paper.parsed.questions, answers.source.path
        if paper.answers or sum(bool(draft.answer) for draft in drafts) > len(drafts) / 2:
            self.skipped[path] = f"{paper.source.name} has its answers already"
            return paper
        whole = SourcePaper(paper.reading, answers, paper.path.parent, paper.subject)
        if misfit := mismatch(paper.text.readable, answers.text.readable, whole.parsed):
            self.skipped[path] = f"its answers do not fit {paper.source.name}: {misfit}"
            paper.flags.append(("answers_mismatch", f"no key was taken from {path.name}: {misfit}"))
            return paper
        return whole

    def _fail(self, source: SourceFile, problem: str) -> None:
        print(printable(f"error: {problem}"), file=sys.stderr)
        self.failed.append(source.name)


# Which files belong together: a paper and its answers by their names, and two copies by their words.

_ANSWERS = re.compile(
    r"[及含附与和带]?(?:参考|详细)?(?:答案|解析|详解|解答|评分标准|评分细则|评分参考|教师)[版卷]?"
    r"|(?<![a-z])(?:answers?|ans|keys?|solutions?|solns|mark(?:ing)?[ _-]*(?:schemes?|guides?|keys?)|ms)(?![a-z])"
)
_QUESTIONS = re.compile(
    r"(?:原卷|题目|学生|空白|考试)[版卷]|原卷|[试真]题卷?|试卷|(?<![a-z])(?:qp|questions?|paper|exam|and|with)(?![a-z])"
    r"|word版?|pdf版?"
)
_NUMBER = r"\d+|[一二三四五六七八九十甲乙丙文理上下]|(?<![a-z])(?:[abc]|i+)(?![a-z])"
_FILING = r"^\[[\d.]+\]|(?<=.{20}) \(\d\)$"  # a place in a list, or what a browser adds to a second download
_RUN, _ALIKE = 6, 0.7


def answer_files(sources: Sequence[SourceFile]) -> dict[SourceFile, list[SourceFile]]:
    """For each paper, the files that their names give as its answers."""
    subjects = {source: _subject_of(source) for source in sources}
    unfiled = {source: _subject_of(source, _FILING) for source in sources}
    weights = {source: answer_words(source) for source in sources}
    paired: dict[SourceFile, list[SourceFile]] = {}
    for answer in filter(weights.__getitem__, sources):
        # A paper's own name may have such a word, as 精品解析（原卷版） has.
        papers = [paper for paper in sources if weights[paper] < weights[answer]]
        alike = [paper for paper in papers if subjects[paper] == subjects[answer]]
        near = [paper for paper in papers if paper.path.parent == answer.path.parent]
        alike = alike or [paper for paper in near if _is_abridged(unfiled[paper], unfiled[answer])]
        candidates = [paper for paper in alike if paper in near] or (alike if subjects[answer] else near)
        least = min((weights[paper] for paper in candidates), default=0)
        candidates = [paper for paper in candidates if weights[paper] == least]
        if subjects[answer] and len(set(map(_place, candidates))) > 1:
            candidates = [paper for paper in candidates if paper.path.suffix == answer.path.suffix]
        if len(set(map(_place, candidates))) == 1:
            for paper in candidates:
                paired.setdefault(paper, []).append(answer)
    return paired


def copies(readings: Sequence[SourceText]) -> dict[SourceFile, SourceFile]:
    """Each PDF that has the name and the words of a Word file, whose formulas are surer, with that file."""
    words = {_place(one.source): one for one in readings if one.source.path.suffix.lower() == ".docx"}
    found = {}
    for one in readings:
        if (other := words.get(_place(one.source))) and other is not one:
            mine, theirs = _runs(one), _runs(other)
            if len(mine & theirs) > _ALIKE * max(len(mine), len(theirs)):
                found[one.source] = other.source
    return found


def _place(source: SourceFile) -> str:
    return str(source.path.with_suffix(""))


def _title(source: SourceFile) -> str:
    """The file's own name, not the one that tells it from another folder's."""
    stem = source.path.stem
    title = stem if f"_{stem}" in source.name else source.name
    if source.path.suffix.lower() in PHOTOS and title == stem:
        title = PAGE_NUMBER.sub("", title)
    return unicodedata.normalize("NFKC", title).casefold()


def answer_words(source: SourceFile) -> int:
    return len(_ANSWERS.findall(_title(source))) + bool(_ANSWERS.fullmatch(source.path.parent.name.casefold()))


def _subject_of(source: SourceFile, ignored: str = "") -> str:
    title = re.sub(ignored, "", _title(source))
    return "".join(filter(str.isalnum, _QUESTIONS.sub("", _ANSWERS.sub("", title)))).removesuffix("卷")


def _is_abridged(one: str, other: str) -> bool:
    """Whether one name only leaves out a few words of the other. One letter changed is another school's paper."""
    short, long = sorted((one, other), key=len)
    letters = iter(long)
    has_same_numbers = re.findall(_NUMBER, short) == re.findall(_NUMBER, long)
    return has_same_numbers and len(short) >= 0.75 * len(long) and all(letter in letters for letter in short)


def _runs(reading: SourceText) -> set[str]:
    words = essence(re.sub(r"\$[^$]*\$|<[^<>]*>", "", " ".join(reading.text.readable)))
    return {words[at : at + _RUN] for at in range(len(words) - _RUN + 1)}
