"""The steps of one run over all its papers: convert and split, ask the model, check, write, report."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from livek12bench.evaluate.errors import BAD_INPUT, COMPLETE, INCOMPLETE, InputError
from livek12bench.evaluate.files.storage import locked
from livek12bench.evaluate.settings import Settings
from livek12bench.evaluate.terminal import printable, some, warn

from .boxes import with_boxes
from .duplicates import flag_duplicates
from .fields import TOPICS, as_record
from .figures import place_figures
from .intake import Intake
from .output import is_edited, write_paper, write_scans
from .paper import SourcePaper
from .printed import printed_at
from .rules.checks import check_keys
from .rules.records import Draft
from .sidecar import Sidecar
from .summary import print_papers

_CALL_LOG, _CACHE = ".analyze/model.calls", ".analyze/converted"


@dataclass(frozen=True)
class AnalysisOrder:
    folder: Path
    save_dir: Path
    model: str | None  # None: rules only
    transcribe: bool
    subject: str
    fields: dict[str, str]
    overwrite: bool


class Analysis:
    def __init__(self, order: AnalysisOrder, settings: Settings) -> None:
        self.order, self.settings, self.save_dir = order, settings, order.save_dir
        self.failed: list[str] = []
        self.kept: list[str] = []

    def run(self) -> int:
        if not self.settings.dry_run or (self.save_dir / _CACHE).exists():
            return self._run(self.save_dir / _CACHE)
        with tempfile.TemporaryDirectory() as cache:
            return self._run(Path(cache))

    def _run(self, cache: Path) -> int:
        papers = self._read(cache)
        status = self._ask(papers)
        if self.settings.dry_run:
            count = sum(len(paper.parsed.questions) for paper in papers)
            print(f"Dry run: {len(papers)} papers, {count} questions. Nothing was written.")
            return status
        flag_duplicates(papers, self.save_dir, self.settings.paper_dir)
        written = []
        for paper in papers:
            with self._alone(paper.name):
                if self._write(paper):
                    written.append(paper)
        print_papers(written, self.save_dir)
        if self.failed:
            print(printable(f"INCOMPLETE: no file was written for {some(self.failed)}."))
            return max(status, INCOMPLETE if written or self.kept else BAD_INPUT)
        return status

    @contextlib.contextmanager
    def _alone(self, name: str) -> Iterator[None]:
        """One bad paper does not stop the others."""
        try:
            yield
        except (InputError, OSError) as error:
            print(printable(f"error: {error}"), file=sys.stderr)
            self.failed.append(name)

    def _read(self, cache: Path) -> list[SourcePaper]:
        intake = Intake(self.order.folder, cache)
        papers = intake.pair(intake.read(self.settings), self.save_dir, self.order.subject)
        for path, reason in sorted(intake.skipped.items()):
            print(printable(f"Skipped {path}: {reason}."))
        if not papers and not intake.failed:
            raise InputError(f"{self.order.folder} holds no paper: no .md or .jsonl, .pdf or .docx file, and no photo.")
        self.failed += intake.failed
        writable = []
        for paper in papers:
            with self._alone(paper.name):
                if self._may_write(paper.path):
                    writable.append(paper)
        return writable

    def _may_write(self, path: Path) -> bool:
        if self.order.overwrite or not is_edited(path):
            return True
        print(printable(f"Kept {path}: it was edited, or not written by analyze. --overwrite replaces it."))
        self.kept.append(path.stem)
        return False

    def _ask(self, papers: list[SourcePaper]) -> int:
        order = self.order
        if not order.model and (own := [name for name in order.fields if name != TOPICS]):
            warn(f"{some(own)} can only be extracted by a model, so --rules-only leaves it empty.")
        if not order.model or not papers:
            return COMPLETE
        from .asking import ask_model

        return ask_model(papers, order.model, order.fields, order.transcribe, self.save_dir / _CALL_LOG, self.settings)

    def _write(self, paper: SourcePaper) -> bool:
        parsed = paper.parsed
        if not parsed.questions:
            raise InputError(f"{paper.source}: {parsed.refusal}{', or try --model' * (not self.order.model)}.")
        with locked(paper.path, wait_seconds=10):
            if not self._may_write(paper.path):  # it may have been edited while the model worked
                return False
            check_keys(parsed)
            for code, message in paper.flags:
                parsed.flag(code, message)
            self._find_pages(paper)
            place_figures(parsed, paper.reading, paper.answers, paper.folder)
            scans = write_scans(paper, self.settings.modes, self.order.overwrite)
            records = [self._record(draft, paper) for draft in parsed.questions]
            records[0]["flags"] = [*records[0]["flags"], *parsed.flags]
            sidecar = Sidecar(str(paper.source), paper.text.lines, parsed.flags, [], scans)
            if backup := write_paper(paper.path, records, sidecar):
                print(printable(f"The edited {paper.path.name} is kept as {backup}."))
        return True

    def _find_pages(self, paper: SourcePaper) -> None:
        for reading in (paper.reading, paper.answers):
            try:
                if reading and reading.source.is_text:
                    reading.text = with_boxes(reading.text, reading.source.path, self.save_dir / _CACHE)
            except InputError as error:
                paper.parsed.flag("no_scan", str(error))

    def _record(self, draft: Draft, paper: SourcePaper) -> dict[str, Any]:
        record = as_record(draft, paper.name, self.order.fields)
        pages = {side: printed_at(lines, paper.text, self.save_dir) for side, lines in record["source_lines"].items()}
        return record | {"source_pages": pages} if any(pages.values()) else record
