"""The models' part of a run: formulas to confirm, pages to transcribe, and then what the rules left open."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from livek12bench.evaluate.errors import COMPLETE, INCOMPLETE, InputError
from livek12bench.evaluate.llm.outcome import Outcome, Plan, print_outcome, print_spending
from livek12bench.evaluate.llm.session import Session
from livek12bench.evaluate.settings import Settings
from livek12bench.evaluate.store.cache import CallLog
from livek12bench.evaluate.terminal import warn

from .command import FORMULA_MODEL
from .completion import PaperCompletion
from .formulas import formula_checks, trust_confirmed
from .paper import SourcePaper
from .transcription import transcriptions

if TYPE_CHECKING:
    from .analysis import AnalysisConfig


def ask_models(papers: Sequence[SourcePaper], config: "AnalysisConfig", log_path: Path, settings: Settings) -> int:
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
        checks = [check for paper in self._papers for check in formula_checks(paper, FORMULA_MODEL, self._log)]
        if here.dry_run or not checks:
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
        checks = [check for paper in self._papers for check in formula_checks(paper, model, self._log)]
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
