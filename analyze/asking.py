"""The model's part of a run: first the pages that it is to read, then what the rules left open."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from livek12bench.evaluate.cli.closing import print_spending
from livek12bench.evaluate.engine.entrance import run_errands
from livek12bench.evaluate.engine.outcome import Outcome
from livek12bench.evaluate.engine.plan import Plan
from livek12bench.evaluate.engine.printing import print_outcome
from livek12bench.evaluate.settings import Settings
from livek12bench.evaluate.store.call_log import CallLog

from .model.errands import PaperErrand
from .paper import SourcePaper
from .transcription import transcriptions


def ask_model(
    papers: Sequence[SourcePaper],
    model: str,
    fields: Mapping[str, str],
    transcribe: bool,
    log_path: Path,
    settings: Settings,
) -> int:
    """Returns the exit status."""
    log = CallLog(log_path)
    with contextlib.nullcontext() if settings.dry_run and not log_path.exists() else log.writing():
        first, status = _transcribe(papers, model, log, settings) if transcribe else (Outcome(), 0)
        errands = [PaperErrand(paper, model, fields, log) for paper in papers]
        left = settings.max_cost and max(settings.max_cost - first.charged, 1e-9)
        plan = Plan("Or give --rules-only.")
        outcome = run_errands([] if first.halted else errands, replace(settings, max_cost=left), "analyze", plan)
    print_outcome(outcome)
    if settings.dry_run:
        return max(status, outcome.status)
    return max(status, print_spending(outcome, {errand.paper.name: errand.settle() for errand in errands}, settings))


def _transcribe(papers: Sequence[SourcePaper], model: str, log: CallLog, settings: Settings) -> tuple[Outcome, int]:
    readings = [reading for paper in papers for reading in (paper.reading, paper.answers) if reading]
    pages = [page for reading in readings for page in transcriptions(reading, model, log)]
    outcome = run_errands(pages, settings, "transcribe", Plan("Or leave out --transcribe."))
    print_outcome(outcome)
    missing = [page.name for page in pages if not page.settle()]
    for paper in papers:
        paper.parsed = paper.parse()
    return outcome, outcome.status if settings.dry_run else print_spending(
        outcome, {"the transcription": missing}, settings
    )
