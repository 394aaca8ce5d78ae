"""The steps of one run over all its papers: convert and split, ask the model, check, write, report."""

import contextlib
import shlex
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from livek12bench.evaluate.errors import BAD_INPUT, COMPLETE, INCOMPLETE, InputError
from livek12bench.evaluate.files.storage import locked, parse_json, write_atomically
from livek12bench.evaluate.llm.outcome import Outcome, Plan, print_outcome, print_spending
from livek12bench.evaluate.llm.session import Session
from livek12bench.evaluate.questions.local import read_paper
from livek12bench.evaluate.settings import Modes, Settings
from livek12bench.evaluate.store.cache import CallLog
from livek12bench.evaluate.terminal import print_table, printable, some, warn

from .collection import TRANSLATION_SUFFIX
from .command import FORMULA_MODEL
from .completion import PaperCompletion
from .documents.convert import VERSION as CONVERTER_VERSION
from .duplicates import DuplicateIndex, Signature
from .edits import with_edits_kept
from .figures import place_figures
from .flags import PaperFlags
from .formulas import FormulaCheck, formula_checks, trust_confirmed
from .intake import PaperReader
from .output import Sidecar, digest, is_edited, read_sidecar, write_paper
from .paper import TOPICS, Fields, SourcePaper, as_record
from .rules.checks import check_keys
from .rules.parser import parse
from .rules.points import assume_points
from .rules.records import Draft, named
from .scans import cut_scans, printed_at
from .text import with_boxes
from .transcription import transcriptions

_CALL_LOG, _CACHE = ".analyze/model.calls", ".analyze/converted"


@dataclass(frozen=True)
class AnalysisConfig:
    folder: Path
    save_dir: Path
    model: str | None  # None: rules only
    transcribe: bool
    formula_model: str | None  # None: the free default
    subject: str
    fields: Fields
    overwrite: bool


class Analysis:
    def __init__(self, config: AnalysisConfig, settings: Settings) -> None:
        self.config, self.settings, self.save_dir = config, settings, config.save_dir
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
        _flag_duplicates(papers, self.save_dir, self.settings.paper_dir)
        written = []
        for paper in papers:
            with self._catching_errors(paper.name):
                if self._write(paper):
                    written.append(paper)
        _print_papers(written, self.save_dir)
        if self.failed:
            print(printable(f"INCOMPLETE: no file was written for {some(self.failed)}."))
            return max(status, INCOMPLETE if written or self.kept else BAD_INPUT)
        return status

    @contextlib.contextmanager
    def _catching_errors(self, name: str) -> Iterator[None]:
        """One bad paper does not stop the others."""
        try:
            yield
        except (InputError, OSError) as error:
            print(printable(f"error: {error}"), file=sys.stderr)
            self.failed.append(name)

    def _read(self, cache: Path) -> list[SourcePaper]:
        reader = PaperReader(self.config.folder, cache)
        papers = reader.pair(reader.read(self.settings), self.save_dir, self.config.subject)
        for path, reason in sorted(reader.skipped.items()):
            print(printable(f"Skipped {path}: {reason}."))
        if not papers and not reader.failed:
            raise InputError(
                f"{self.config.folder} holds no paper: no .md or .jsonl, .pdf or .docx file, and no photo."
            )
        self.failed += reader.failed
        writable = []
        for paper in papers:
            with self._catching_errors(paper.name):
                if self._may_write(paper):
                    writable.append(paper)
        return writable

    def _may_write(self, paper: SourcePaper) -> bool:
        path = paper.path
        if self.config.overwrite or not is_edited(path) or _outdated_lines(paper):
            return True
        print(printable(f"Kept {path}: it was edited, or not written by analyze. --overwrite replaces it."))
        self.kept.append(path.stem)
        return False

    def _ask(self, papers: list[SourcePaper]) -> int:
        config = self.config
        if not config.model and (own := [name for name in config.fields.by_model if name != TOPICS]):
            warn(f"{some(own)} can only be extracted by a model, so --rules-only leaves it empty.")
        if not papers or not (config.model or any(paper.text.formulas for paper in papers)):
            return COMPLETE

        return _ask_models(papers, config, self.save_dir / _CALL_LOG, self.settings)

    def _write(self, paper: SourcePaper) -> bool:
        parsed = paper.parsed
        if not parsed.questions:
            raise InputError(f"{paper.source}: {parsed.refusal}{', or try --model' * (not self.config.model)}.")
        with locked(paper.path, wait_seconds=10):
            if not self._may_write(paper):  # it may have been edited while the model worked
                return False
            check_keys(parsed)
            assume_points(parsed.questions, self.config.fields.usual_points)
            for code, message in paper.flags:
                parsed.flag(code, message)
            self._find_pages(paper)
            place_figures(parsed, paper.reading, paper.answers, paper.folder)
            records = [self._record(draft, paper) for draft in parsed.questions]
            records[0]["flags"] = [*records[0]["flags"], *parsed.flags]
            ids, flagged = [record["id"] for record in records], len(parsed.flags)
            old_lines = None if self.config.overwrite or not is_edited(paper.path) else _outdated_lines(paper)
            if old_lines:
                records = self._with_edits(paper, records, old_lines)
            # A picture is named by its question's position, which a person may have changed.
            is_in_order = ids == [record.get("id") for record in records]
            scans = _write_scans(paper, self.settings.modes, self.config.overwrite, is_in_order)
            records[0]["flags"] = [*records[0]["flags"], *parsed.flags[flagged:]]
            sidecar = Sidecar(str(paper.source), paper.text.lines, parsed.flags, [], scans, CONVERTER_VERSION)
            if backup := write_paper(paper.path, records, sidecar, has_edits=bool(old_lines)):
                kept = "was converted again, with its edits. It was kept" if old_lines else "is kept"
                print(printable(f"The edited {paper.path.name} {kept} as {backup}."))
        return True

    def _with_edits(self, paper: SourcePaper, new: list[dict[str, Any]], lines: list[str]) -> list[dict[str, Any]]:
        try:
            stored = parse_json(paper.path.read_bytes())
        except ValueError:
            stored = None
        if not stored or not isinstance(stored, list) or not all(isinstance(record, dict) for record in stored):
            raise InputError(f"{paper.path} is no list of questions. Correct it, or give --overwrite.")
        old = parse(lines, paper.name, paper.subject)
        check_keys(old)
        records = [as_record(draft, paper, {}) for draft in old.questions]
        for record in records[:1]:
            record["flags"] = [*record["flags"], *old.flags]
        return with_edits_kept(stored, records, new)

    def _find_pages(self, paper: SourcePaper) -> None:
        for reading in (paper.reading, paper.answers):
            try:
                if reading and reading.source.is_text:
                    reading.text = with_boxes(reading.text, reading.source.path, self.save_dir / _CACHE)
            except InputError as error:
                paper.parsed.flag("no_scan", str(error))

    def _record(self, draft: Draft, paper: SourcePaper) -> dict[str, Any]:
        record = as_record(draft, paper, self.config.fields.by_model)
        pages = {side: printed_at(lines, paper.text, self.save_dir) for side, lines in record["source_lines"].items()}
        return record | {"source_pages": pages} if any(pages.values()) else record


def _outdated_lines(paper: SourcePaper) -> list[str] | None:
    """The text that the paper's file was made from, if an older converter read it from a document."""
    has_document = any(reading and not reading.source.is_text for reading in (paper.reading, paper.answers))
    sidecar = read_sidecar(paper.path) if has_document else None
    return sidecar.lines if sidecar and sidecar.converter < CONVERTER_VERSION else None


_FLAGS_SHOWN = 40


def _print_papers(papers: Sequence[SourcePaper], save_dir: Path) -> None:
    rows = []
    for paper in papers:
        drafts = paper.parsed.questions
        sharing: dict[str, list[Draft]] = defaultdict(list)
        for draft in drafts:
            for flag in draft.flags:
                sharing[flag].append(draft)
        flags = [f"paper: {flag}" for flag in paper.parsed.flags]
        flags += [f"question{'s' * (len(some) > 1)} {named(some)}: {flag}" for flag, some in sharing.items()]
        more = [f"and {len(flags) - _FLAGS_SHOWN} more, in the file"] * (len(flags) > _FLAGS_SHOWN)
        print(printable("\n  ".join([f"{paper.path}{_origin(paper)}", *flags[:_FLAGS_SHOWN], *more])))
        total = "assumed" if paper.parsed.total is None else f"{paper.parsed.total:g}"
        found = PaperFlags(
            [*({"number": one.name, "flags": one.flags} for one in drafts), {"flags": paper.parsed.flags}]
        )
        keyed = sum(bool(draft.answer) for draft in drafts)
        flagged = sum(bool(found.holding(position)) for position in range(len(drafts)))
        rows.append([paper.name, len(drafts), total, keyed, flagged])
    if rows:
        print()
        print_table(["paper", "questions", "points", "with a key", "flagged"], rows)
        print(printable(f"Next: livek12bench review {shlex.quote(str(save_dir))}"))


def _origin(paper: SourcePaper) -> str:
    """Said only where several files were taken for one paper."""
    names = [path.name for reading in (paper.reading, paper.answers) if reading for path in reading.source.paths]
    return f" (from {', '.join(names)})" if names[1:] else ""


def _write_scans(paper: SourcePaper, modes: Modes, overwrite: bool, is_in_order: bool) -> dict[str, str]:
    """Cut the pictures where the paper has pages. Returns the digest of each that is ours, by name."""
    try:
        sidecar = read_sidecar(paper.path)
    except InputError:
        if not overwrite:
            raise
        sidecar = None
    ours = sidecar.scans if sidecar else {}
    files: dict[str, bytes] = {}
    if is_in_order and any(box.place.page < len(paper.reading.text.pages) for box in paper.text.boxes):
        files = cut_scans(paper.parsed, paper.text, modes)
    if not files:
        return ours
    on_disk = {name: digest(path.read_bytes()) for name in {*ours, *files} if (path := paper.folder / name).is_file()}
    for name in ours.keys() - files.keys():  # left over, it would be taken for the question now at its position
        if on_disk.get(name) == ours[name]:
            (paper.folder / name).unlink()
    written = {}
    for name, content in files.items():
        if overwrite or on_disk.get(name) in (None, ours.get(name), digest(content)):
            write_atomically(paper.folder / name, content)
            written[name] = digest(content)
    return written


def _flag_duplicates(papers: Sequence[SourcePaper], save_dir: Path, paper_dir: Path) -> None:
    index = DuplicateIndex()
    for signature in _earlier(sorted(set(save_dir.glob("*.json")) - {paper.path for paper in papers}), paper_dir):
        index.add(signature)
    drafts: dict[Signature, Draft] = {}
    repeats: dict[Signature, list[Signature]] = defaultdict(list)
    for paper in papers:
        own = {
            Signature(f"{paper.name}_{draft.label}", draft.text, draft.answer): draft
            for draft in paper.parsed.questions
        }
        for signature in own:
            for other in index.originals(signature):
                repeats[signature].append(other)
                repeats[other].append(signature)
        for signature in own:
            index.add(signature)
        drafts |= own
    for signature, draft in drafts.items():
        if signature in repeats:
            names = some(sorted(other.name for other in repeats[signature]), 3)
            differs = any(map(signature.has_another_key, repeats[signature]))
            draft.flag("duplicate", f"it is the same as {names}" + ", but their keys differ" * differs)


def _earlier(paths: Sequence[Path], paper_dir: Path) -> Iterator[Signature]:
    for path in paths:
        try:
            if not path.name.endswith(TRANSLATION_SUFFIX):
                yield from (Signature(one.id, one.text, one.answer) for one in read_paper(path, paper_dir).questions)
        except InputError as error:
            warn(f"Not searched for duplicates: {error}")


# The models' part of a run: formulas to confirm, pages to transcribe, and then what the rules left open.


def _ask_models(papers: Sequence[SourcePaper], config: AnalysisConfig, log_path: Path, settings: Settings) -> int:
    """Returns the exit status."""
    log = CallLog(log_path)
    with contextlib.nullcontext() if settings.dry_run and not log_path.exists() else log.writing():
        steps = _Steps(papers, log, settings)
        if config.formula_model is None:
            steps.check_formulas_for_free()
        elif config.formula_model != "none":
            steps.check_formulas(config.formula_model)
        if config.model and config.transcribe:
            steps.transcribe(config.model)
        if config.model:
            steps.complete(config.model, config.fields.by_model)
    return steps.status


class _Steps:
    """They share `--max-cost`, and one that is halted leaves the later ones nothing to call."""

    def __init__(self, papers: Sequence[SourcePaper], log: CallLog, settings: Settings) -> None:
        self._papers, self._log, self._settings = papers, log, settings
        self._charged, self._halted, self.status = 0.0, False, COMPLETE

    def check_formulas_for_free(self) -> None:
        """Nobody asked for this model, so a machine that cannot run it gets a warning, and more flags."""
        here = replace(self._settings, base_url=None, ray_address=None, batch=False, stream=False, max_cost=None)
        if here.dry_run or not (checks := self._formula_checks(FORMULA_MODEL)):
            return
        session = Session(here, "check formulas")
        try:
            outcome = session.run(lambda check: check.run(session), checks)
            problems = [*outcome.failures, *outcome.stops]
            if outcome.halted and outcome.status == INCOMPLETE and not outcome.failures:  # Ctrl-C, or a full disk
                self._halted, self.status = True, INCOMPLETE
        except InputError as error:
            problems = [str(error)]
        if problems:
            warn(f"Fractions and roots that no model has read stay flagged; see --formula-model. {problems[0]}")
        for paper in self._papers:
            trust_confirmed(paper, checks)

    def check_formulas(self, model: str) -> None:
        checks = self._formula_checks(model)
        outcome = self._run("check formulas", checks, "Or leave out --formula-model and --transcribe.")
        for paper in self._papers:
            trust_confirmed(paper, checks)
        self._report(outcome, {"the check of formulas": list(outcome.failures)})

    def transcribe(self, model: str) -> None:
        readings = [reading for paper in self._papers for reading in (paper.reading, paper.answers) if reading]
        pages = [page for reading in readings for page in transcriptions(reading, model, self._log)]
        outcome = self._run("transcribe", pages, "Or leave out --transcribe.")
        missing = [page.name for page in pages if not page.settle()]
        for paper in self._papers:
            paper.parsed = paper.parse()
        self._report(outcome, {"the transcription": missing})

    def complete(self, model: str, fields: Mapping[str, str]) -> None:
        completions = [PaperCompletion(paper, model, fields, self._log) for paper in self._papers]
        outcome = self._run("analyze", completions, "Or give --rules-only.")
        self._report(outcome, {} if self._settings.dry_run else {one.paper.name: one.apply() for one in completions})

    def _formula_checks(self, model: str) -> list[FormulaCheck]:
        return [check for paper in self._papers for check in formula_checks(paper, model, self._log)]

    def _run(self, title: str, work: Sequence[Any], advice: str) -> Outcome:
        most = self._settings.max_cost
        session = Session(replace(self._settings, max_cost=most and max(most - self._charged, 1e-9)), title)
        outcome = session.run(lambda one: one.run(session), [] if self._halted else work, Plan(advice))
        self._charged, self._halted = self._charged + outcome.charged, self._halted or outcome.halted
        print_outcome(outcome)
        return outcome

    def _report(self, outcome: Outcome, missing: dict[str, list[str]]) -> None:
        status = outcome.status if self._settings.dry_run else print_spending(outcome, missing, self._settings)
        self.status = max(self.status, status)
