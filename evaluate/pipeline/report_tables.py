"""What `metric` does once its flags are known: one table, from the store into the workbook."""

import time
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from platform import python_version

from .. import __version__
from ..errors import InputError
from ..records import Question, Source
from ..report.filtering import Filter
from ..report.overrides import read_corrections
from ..report.pool import MarkedRun
from ..report.results import POOLED, RUN, SUBSET, Provenance, Table
from ..report.scoring import PaperScoring, ReferenceScoring
from ..report.spool import Spool
from ..report.table import TableOptions, build_table
from ..report.workbook import earlier_table, open_book, refresh_summaries, write_table
from ..settings import Settings
from ..terminal import some, warn
from . import report_runs
from .exclusions import store_exclusions
from .opening import has_run, nothing_solved, stored_models
from .selection import Selection


def tabulate(chosen: Sequence[Selection], workbook: Path, settings: Settings) -> tuple[Table | None, list[Path]]:
    """The table, unless the answers are withheld, and the benchmark's own files that were written."""
    native: list[Path] = []
    stored = list(dict.fromkeys(model for selection in chosen for model in stored_models(selection)))
    models = list(settings.models or stored)
    if not any(has_run(selection, model) for selection in chosen for model in models):
        raise nothing_solved(chosen, settings.models or ())
    parts, spool = _in_subset(chosen, settings.subset_field), Spool(workbook.parent)
    if not any(selection.benchmark.has_key(question) for selection, questions in parts for question in questions):
        if settings.native:
            for selection, questions in parts:
                run = report_runs.read_run(selection, models, questions, spool)
                native += report_runs.write_native(settings.native, selection, run, models, None)
        return None, native

    name, kind = _name(chosen, settings.subset_field)
    options = _options(chosen, kind, stored, settings)
    # The lock is held from the reading of the sheet's models on, so that two commands cannot drop each other's.
    with open_book(workbook) as book:
        earlier = earlier_table(book, name, kind)
        everyone = list(dict.fromkeys([*models, *(model for model in earlier.models if model in stored)]))
        runs = [report_runs.read_run(selection, everyone, questions, spool) for selection, questions in parts]
        if settings.overrides:
            runs = [
                report_runs.with_unselected(selection, run) for (selection, _), run in zip(parts, runs, strict=True)
            ]
        else:
            _check_marked(runs)
        table = write_table(book, build_table(name, runs, options))
        for (selection, _), run in zip(parts, runs, strict=True):
            if options.filter:
                store_exclusions(selection, run, table)
            if settings.native:
                native += report_runs.write_native(settings.native, selection, run, models, table)
        for warning in refresh_summaries(book):
            warn(warning)
    if earlier.had_overrides and not settings.overrides:
        warn("The sheet had overrides, and now has the judges' marks. Pass --overrides again to keep them.")
    return table, native


def _in_subset(chosen: Sequence[Selection], subset: str | None) -> list[tuple[Selection, list[Question]]]:
    parts = [(one, [asked for asked in one.questions if not subset or asked.in_subset(subset)]) for one in chosen]
    if not any(questions for _, questions in parts):
        raise InputError(
            f"No question of {some([selection.run_id for selection in chosen])} is in the subset {subset!r}. "
            "A question joins one by listing it under `subset`, or with a true field of that name."
        )
    return [(selection, questions) for selection, questions in parts if questions]


def _name(chosen: Sequence[Selection], subset: str | None) -> tuple[str, str]:
    if subset:
        modes = {selection.sitting.settings.mode for selection in chosen}
        return "__".join([subset, *sorted(() if "e2e" in modes else modes)]), SUBSET
    return "+".join(sorted(selection.run_id for selection in chosen)), POOLED if len(chosen) > 1 else RUN


def _options(chosen: Sequence[Selection], kind: str, stored: Sequence[str], settings: Settings) -> TableOptions:
    benchmarks = list(dict.fromkeys(selection.benchmark.name for selection in chosen))
    if len(benchmarks) > 1:
        raise InputError(f"--papers mixes the benchmarks {some(benchmarks)}. Make a table of each on its own.")
    corrections = read_corrections(settings.overrides) if settings.overrides else ()
    if settings.overrides and not corrections:
        warn(f"{settings.overrides} has no row with points, so nothing is overridden.")
    filtering = settings.enable_filtering or settings.refresh_excluded
    stated = {
        "subject": ", ".join(settings.subject or ()),
        "ids": some(settings.ids or ()),
        "limit": settings.limit,
        **chosen[0].sitting.source.options,
        "subset": settings.subset_field,
        "refused": settings.refused,
        "filtering": f"on, with probability {settings.exclusion_probability:g}" if filtering else "off",
        "overrides": settings.overrides and settings.overrides.name,
    }
    return TableOptions(
        kind=kind,
        scoring=PaperScoring.configured(settings.paper_scoring) if settings.scoring == "paper" else ReferenceScoring(),
        leave_out_refused=settings.refused == "exclude",
        filter=Filter(settings.exclusion_probability, settings.refresh_excluded) if filtering else None,
        corrections=corrections,
        other_models=stored,
        summarise=chosen[0].benchmark.summarise,
        provenance=Provenance(
            benchmark=benchmarks[0],
            written=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
            versions={"livek12bench": __version__, "litellm": metadata.version("litellm"), "Python": python_version()},
            text_only=benchmarks[0] == Source.benchmark and bool(stated.get("text_only")),
            settings={name: _without_folders(value) for name, value in stated.items() if value},
        ),
    )


def _without_folders(value: object) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return Path(text).name if Path(text).is_absolute() else text


def _check_marked(runs: Sequence[MarkedRun]) -> None:
    """Marking that was tried and failed is not a stage out of order: its questions are missing."""
    scripts = [script for run in runs for own in run.scripts.values() for script in own]
    is_unmarked = any(script.reply for script in scripts) and not any(script.mark for script in scripts)
    if is_unmarked and not any(run.evaluated for run in runs):
        raise InputError("None of these replies is marked yet. Run evaluate first, with the same questions.")
