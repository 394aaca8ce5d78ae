"""From the files of a folder to papers: convert, read and pair."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from livek12bench.evaluate.engine.entrance import run_errands
from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.settings import Settings
from livek12bench.evaluate.terminal import printable

from .documents.convert import PHOTOS, Conversion
from .pairs import answer_files, answer_words, copies
from .paper import SourcePaper
from .rules.parser import is_answers_only, mismatch
from .rules.wording import essence
from .sources import SourceFile, find_sources
from .text import SourceText, read_ocr_text, text_of

_FEWEST_LETTERS = 6
_LONGEST_NAME = 200  # bytes, of the 255 that a file system allows; the files kept beside a paper add to its name


class Intake:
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
        if waiting := [conversion for conversion in conversions.values() if conversion.needs()]:
            here = replace(settings, ray_address=None, dry_run=False)  # the files are on this machine
            if run_errands(waiting, here, "convert").halted:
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
