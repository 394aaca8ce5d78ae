"""One function for each stage, and one for all four."""

from dataclasses import replace

from ..settings import Settings
from .judging import CritiqueStage, MarkStage
from .loop import Sweep, drive
from .reporting import Report, check_table_flags, report
from .selection import Selection, check_keywords, selections
from .solving import SolveStage, labelled_models
from .stage import Stage


def solve(settings: Settings) -> Sweep:
    return drive(to_solve(settings), [SolveStage], settings)


def evaluate(settings: Settings) -> Sweep:
    return drive(selections(settings), [MarkStage], settings)


def evaluate_process(settings: Settings) -> Sweep:
    return drive(selections(settings), [CritiqueStage], settings)


def sit(settings: Settings) -> Sweep:
    """The first three stages, with each reply marked and critiqued as it lands."""
    check_table_flags(settings)
    chosen = to_solve(settings)
    kinds: list[type[Stage]] = [SolveStage]
    if any(selection.marked_questions for selection in chosen):
        wants_critic = chosen[0].benchmark.scores_process or "critics" in settings.from_flags
        kinds += (
            [MarkStage, CritiqueStage]
            if wants_critic and not (settings.no_process or settings.rules_only)
            else [MarkStage]
        )
    return drive(chosen, kinds, settings)


def report_on(sweep: Sweep, settings: Settings) -> Report | None:
    """The last stage of `run`. None if the sweep was stopped, or left nothing to report."""
    early = [tallies for name, tallies in sweep.tallies.items() if name != CritiqueStage.name]
    if not early or sweep.outcome.halted or not all(any(tally.done for tally in tallies) for tallies in early):
        return None
    chosen = list({selection.run_id: selection for selection, _ in sweep.runs}.values())
    return report(chosen, replace(settings, models=sweep.models))


def to_solve(settings: Settings) -> list[Selection]:
    check_keywords(settings)
    models = labelled_models(settings)
    return selections(replace(settings, models=tuple(models), solving=tuple(models.values())), solving=True)
