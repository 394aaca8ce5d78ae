"""The model's part of a run: first the pages that it is to read, then what the rules left open."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from livek12bench.evaluate.llm.outcome import Outcome, Plan, print_outcome, print_spending
from livek12bench.evaluate.llm.session import Session
from livek12bench.evaluate.settings import Settings
from livek12bench.evaluate.store.cache import CallLog

from .completion import PaperCompletion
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
        completions = [PaperCompletion(paper, model, fields, log) for paper in papers]
        left = settings.max_cost and max(settings.max_cost - first.charged, 1e-9)
        session = Session(replace(settings, max_cost=left), "analyze")
        waiting = [] if first.halted else completions
        outcome = session.run(lambda one: one.run(session), waiting, Plan("Or give --rules-only."))
    print_outcome(outcome)
    if settings.dry_run:
        return max(status, outcome.status)
    return max(status, print_spending(outcome, {one.paper.name: one.apply() for one in completions}, settings))


def _transcribe(papers: Sequence[SourcePaper], model: str, log: CallLog, settings: Settings) -> tuple[Outcome, int]:
    readings = [reading for paper in papers for reading in (paper.reading, paper.answers) if reading]
    pages = [page for reading in readings for page in transcriptions(reading, model, log)]
    session = Session(settings, "transcribe")
    outcome = session.run(lambda page: page.run(session), pages, Plan("Or leave out --transcribe."))
    print_outcome(outcome)
    missing = [page.name for page in pages if not page.settle()]
    for paper in papers:
        paper.parsed = paper.parse()
    return outcome, outcome.status if settings.dry_run else print_spending(
        outcome, {"the transcription": missing}, settings
    )
