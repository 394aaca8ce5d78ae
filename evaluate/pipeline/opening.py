"""Finds and opens the stored runs of a selection, and takes in a benchmark's own files for `evaluate --native`."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files.storage import locked
from ..llm.routes import listing_of
from ..records import Paper, Source
from ..store import fingerprints
from ..store.conversion import Filters, SolverFacts, UnplacedError
from ..store.manifest import Manifest, read_manifest
from ..store.paths import RunFiles, find_runs, run_files
from ..store.run import Run
from ..store.steps import Drafts
from ..terminal import warn
from .judges import other_judges
from .selection import Selection, default_run_id


def stored_models(selection: Selection) -> list[str]:
    """Every model that has this run, or one that overlaps it."""
    folder = selection.sitting.settings.prediction_dir
    found = [pair for run_id in (selection.run_id, *overlapping_runs(selection)) for pair in find_runs(folder, run_id)]
    return sorted({model_name(name, files, folder) for name, files in found})


def model_name(folder_name: str, files: RunFiles, prediction_dir: Path) -> str:
    """The name as it was typed, unless the folder has been renamed since."""
    manifest = read_manifest(files.manifest)
    is_in_place = manifest and run_files(prediction_dir, manifest.model, files.predictions.stem) == files
    return manifest.model if manifest and is_in_place else folder_name


def has_run(selection: Selection, model: str) -> bool:
    return any(_files(selection, model, run_id).exist() for run_id in (selection.run_id, *overlapping_runs(selection)))


@contextlib.contextmanager
def open_run(selection: Selection, model: str, *, write: bool = False) -> Iterator[Run]:
    """With `write`, hold the run's lock and save on the way out, whatever ended the block."""
    write = write and not selection.sitting.settings.dry_run
    source, paper = selection.sitting.source, selection.sitting.paper
    files = _files(selection, model, selection.run_id)
    others = {run_id: _files(selection, model, run_id) for run_id in overlapping_runs(selection)}
    with contextlib.ExitStack() as locks:
        # A whole split also holds its subjects' runs, so that the two never buy the same reply at once.
        for held in (files, *(() if source.subject else others.values())) if write else ():
            locks.enter_context(locked(held.predictions))
        recorded = read_manifest(files.manifest) if files.exist() else None
        manifest = _manifest(recorded, selection, model, files)
        run = read_run(selection, files, manifest, paper, Filters(selection.with_damaged, selection.filtered), write)
        if recorded and _place(recorded.source) != _place(manifest.source):
            _check_same_questions(run, recorded.source)
        for run_id, other in others.items():
            if other.exist():
                _take_over(run, other, selection, overlapping_runs(selection)[run_id])
        try:
            yield run
        finally:
            run.close()


def read_run(
    selection: Selection, files: RunFiles, manifest: Manifest, paper: Paper, filters: Filters, write: bool
) -> Run:
    """With what earlier releases stored converted. LiteLLM's list is consulted only where that needs it."""
    run, settings = Run(files, manifest, paper, filters, write), selection.sitting.settings
    run.drafts, solving = Drafts(settings.prediction_dir), manifest.stages.get("solve", {})
    limit = str(solving.get("settings", {}).get("max_tokens"))
    facts = SolverFacts(
        max_tokens=int(limit) if limit.isdecimal() else None,
        has_own_url=bool(settings.spec(run.solver).base_urls),
        former_default=lambda: selection.benchmark.sampling(selection.sitting.paper.questions[0]).former_max_tokens,
        listing=lambda: (
            None if solving.get("embedded") else listing_of(solving.get("label_of") or run.solver, settings)[1]
        ),
    )
    run.convert(facts, is_solver=lambda judge: not other_judges([judge], run, settings))
    return run


def open_stored_runs(
    stack: contextlib.ExitStack, selections: Sequence[Selection], named: Sequence[str]
) -> list[tuple[Selection, Run]]:
    """For the stages after solving. A named model without predictions gets an empty run, which is never saved."""
    pairs = [(selection, model) for selection in selections for model in named or stored_models(selection)]
    if not any(has_run(*pair) for pair in pairs):
        raise nothing_solved(selections, named)
    return [(pair[0], stack.enter_context(open_run(*pair, write=has_run(*pair)))) for pair in pairs]


def nothing_solved(selections: Sequence[Selection], named: Sequence[str]) -> InputError:
    folder = selections[0].sitting.settings.prediction_dir
    runs = ", ".join(selection.run_id for selection in selections)
    others = sorted({model for selection in selections for model in stored_models(selection)})
    return InputError(
        f"{folder} has no predictions{' of ' + ', '.join(named) if named else ''} for the run {runs}. "
        "Run solve first, with the same questions, --mode and --run-id."
        + (f" These models have the run: {', '.join(others)}." if others else "")
    )


def _files(selection: Selection, model: str, run_id: str) -> RunFiles:
    return run_files(selection.sitting.settings.prediction_dir, model, run_id)


def overlapping_runs(selection: Selection) -> dict[str, Source]:
    mode = selection.sitting.settings.mode
    return {default_run_id(selection.benchmark, source, mode): source for source in selection.overlapping}


def _manifest(recorded: Manifest | None, selection: Selection, model: str, files: RunFiles) -> Manifest:
    sitting = selection.sitting
    source, mode = replace(sitting.source, native_models=(model,)), sitting.settings.mode
    if not recorded:
        return Manifest(model, source, mode, sitting.paper.revision)
    for what, was, now in (
        ("benchmark", recorded.source.benchmark, source.benchmark),
        ("mode", recorded.mode, mode if selection.mode_is_known else recorded.mode),
        ("split", recorded.source.split or source.split, source.split or recorded.source.split),
    ):
        if was != now:
            raise InputError(
                f"{files.predictions} holds a run whose {what} is {was}, not {now}. Give this one another --run-id."
            )
    if source.native or _place(source) == _place(recorded.source):
        fields = {name: value for name, value in source.options.items() if name == "field"}  # the latest are kept
        return replace(
            recorded, model=model, source=replace(recorded.source, options={**recorded.source.options, **fields})
        )
    return replace(recorded, model=model, source=source)


def _place(source: Source) -> str | None:
    return source.json_path or source.dataset


def _check_same_questions(run: Run, recorded: Source) -> None:
    """A paper may move, but another paper with the same name must not take over its run."""
    samples = ((question, run.sample(question, 0)) for question in run.paper.questions)
    same = [
        sample.fingerprint.get("question") == fingerprints.of_text(question)
        for question, sample in samples
        if sample.reply
    ]
    if run.entries and 2 * sum(same) < max(1, len(same)):
        raise InputError(
            f"{run.files.predictions} holds a run of other questions, from {_place(recorded) or recorded.split}. "
            "Give this one another --run-id."
        )


def _take_over(run: Run, files: RunFiles, selection: Selection, source: Source) -> None:
    recorded = read_manifest(files.manifest)
    mode = selection.sitting.settings.mode
    if recorded and (recorded.source.benchmark, recorded.source.split, recorded.mode) != (
        source.benchmark,
        source.split,
        mode,
    ):
        return
    try:
        other = read_run(
            selection,
            files,
            recorded or Manifest(run.model, source, mode),
            overlapping_paper(selection, source),
            Filters(),
            False,
        )
    except UnplacedError as error:
        warn(f"Another run's replies are not used. {error}")
        return
    if selection.sitting.source.subject and run.follow_replacements(other):
        run.manifest.stages |= other.manifest.stages
    run.take_over(other, run.paper.questions)
    run.manifest.stages = other.manifest.stages | run.manifest.stages


def overlapping_paper(selection: Selection, source: Source) -> Paper:
    paper = selection.sitting.paper
    if selection.sitting.source.subject:
        return selection.benchmark.load(source, selection.sitting.settings)
    return replace(paper, questions=tuple(one for one in paper.questions if one.subject == source.subject))


def import_native(
    stack: contextlib.ExitStack, chosen: Sequence[Selection], path: Path, models: Sequence[str]
) -> list[tuple[Selection, Run]]:
    pairs = [
        (selection, stack.enter_context(open_run(selection, model, write=True)))
        for selection in chosen
        for model in models or selection.benchmark.native_models(path)
    ]
    if not pairs:
        raise InputError(f"No model's replies were found in {path}. Name the model with --model.")
    for pair in pairs:
        _take_native(path, *pair)
    return pairs


def _take_native(path: Path, selection: Selection, run: Run) -> None:
    """A reply that we paid for is never replaced: the benchmark's own files often hold only a part of it."""
    replies = selection.benchmark.read_native(path, run.model, selection.sitting)
    for question in selection.questions:
        samples = replies.get(question.id, ())
        for index, reply in enumerate(samples):
            stored = run.sample(question, index)
            known = stored.reply
            if known and stored.fingerprint.get("origin") != fingerprints.IMPORTED:
                continue
            if not known or (known.text, known.reasoning) != (reply.text, reply.reasoning):
                fingerprint = fingerprints.of_foreign_reply(fingerprints.IMPORTED, question)
                run.save_reply(question, index, reply, run.model, fingerprint, len(samples))
