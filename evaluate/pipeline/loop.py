"""The one loop behind every stage: open the runs, drive each sample through the stages, and count."""

import contextlib
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..engine.entrance import run_errands
from ..engine.estimate import ASSUMED_REPLY_TOKENS
from ..engine.jobs import Errand, Job
from ..engine.outcome import Outcome
from ..engine.plan import Expected, Plan
from ..errors import COMPLETE, INCOMPLETE, InputError
from ..records import Question
from ..settings import Settings
from ..store.run import Run
from ..terminal import warn
from .judging import CritiqueStage, MarkStage, store_length_weights
from .native import import_native
from .opening import nothing_solved, open_run, open_stored_runs
from .selection import Selection
from .solving import SolveStage, labelled_models
from .stage import Stage, Tally


@dataclass(frozen=True)
class Sweep:
    """What came of a command's calls."""

    outcome: Outcome
    runs: Sequence[tuple[Selection, str]]  # each with its model
    tallies: dict[str, list[Tally]] = field(default_factory=dict)  # by stage; none after a dry run
    predictions: Sequence[Path] = ()
    native_files: Sequence[Path] = ()

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(model for _, model in self.runs))

    @property
    def missing(self) -> dict[str, Sequence[str]]:
        """The ids that are still to do, by model and run."""
        tallies = sorted((one for own in self.tallies.values() for one in own), key=lambda one: len(one.missing))
        return {f"{tally.model} on {tally.run_id}": tally.missing for tally in tallies if tally.missing}

    @property
    def status(self) -> int:
        return max(self.outcome.status, INCOMPLETE if self.missing else COMPLETE)


@dataclass
class _Relay(Errand):
    """One sample on its way through the stages: each starts on it as soon as the one before has finished."""

    stages: Sequence[Stage]
    question: Question
    index: int
    errand: Errand
    is_through: bool = False

    def needs(self) -> Sequence[Job]:
        return self.errand.needs()

    def receive(self, job: Job, outcome: Any) -> None:
        with self.stages[0].run.describing(self.stages[0].name, self.stages[0].description):
            self.errand.receive(job, outcome)

    def finish(self) -> Sequence[Errand]:
        stage = self.stages[0]
        with stage.run.describing(stage.name, stage.description):
            self.errand.finish()
        has_failed = getattr(self.errand, "failure", None)
        errand = None if has_failed or not self.stages[1:] else self.stages[1].errand(self.question, self.index)
        if errand is None:
            self.is_through = True
            return ()
        self.stages, self.errand = self.stages[1:], errand
        return [self]


def drive(chosen: Sequence[Selection], kinds: Sequence[type[Stage]], settings: Settings) -> Sweep:
    with contextlib.ExitStack() as stack:
        pairs = _open(stack, chosen, kinds[0], settings)
        for selection in chosen if kinds[0] is SolveStage or settings.with_figures else ():
            selection.benchmark.prepare(selection.questions, selection.sitting)
        lines = [[kind(*pair, settings) for kind in kinds] for pair in pairs]
        stages = [stage for line in lines for stage in line]
        _check_urls(stages, chosen[0].sitting.settings)
        starts = ((line, *sample, line[0].errand(*sample)) for line in lines for sample in line[0].samples())
        relays = [_Relay(line, question, index, errand) for line, question, index, errand in starts if errand]
        title = kinds[0].name if len(kinds) == 1 else "run"
        outcome = run_errands(relays, chosen[0].sitting.settings, title, _plan(lines, relays))
        runs = [(selection, run.model) for selection, run in pairs]
        if settings.dry_run:
            return Sweep(outcome, runs)
        try:
            with stack.pop_all():
                for stage in stages:
                    stage.close(outcome)
                store_length_weights([stage for stage in stages if isinstance(stage, MarkStage)])
        except OSError as error:
            outcome.stop_unsaved(error)
    tallies = {kind.name: [stage.tally() for stage in stages if isinstance(stage, kind)] for kind in kinds}
    predictions = [run.files.predictions for _, run in pairs if run.files.exist()]
    native = _write_native(settings.native, pairs) if settings.native and kinds[0] is SolveStage else []
    return Sweep(outcome, runs, tallies, predictions, native)


def _write_native(folder: Path, pairs: Sequence[tuple[Selection, Run]]) -> list[Path]:
    return [
        path
        for one, run in pairs
        for path in one.benchmark.write_native(folder, run.model, run.scripts(one.questions), one.sitting)
    ]


def _open(
    stack: contextlib.ExitStack, chosen: Sequence[Selection], first: type[Stage], settings: Settings
) -> list[tuple[Selection, Run]]:
    named = settings.models or ()
    if first is SolveStage:
        labels = labelled_models(settings)
        return [(one, stack.enter_context(open_run(one, label, write=True))) for one in chosen for label in labels]
    native = settings.native if first is MarkStage else None
    pairs = import_native(stack, chosen, native, named) if native else open_stored_runs(stack, chosen, named)
    if first is MarkStage and not any(run.sample(one, 0).reply for own, run in pairs for one in own.questions):
        raise nothing_solved(chosen, named)
    scripts = (script for selection, run in pairs for script in run.scripts(selection.marked_questions))
    if first is CritiqueStage and {bool(script.mark) for script in scripts} == {False}:
        raise InputError("None of these replies is marked yet. Run evaluate first, with the same questions.")
    return pairs


def _check_urls(stages: Sequence[Stage], settings: Settings) -> None:
    judging = [stage for stage in stages if not isinstance(stage, SolveStage)]
    for judge in dict.fromkeys(judge for stage in judging for judge in stage.models()):
        if settings.solver_url and judge in settings.solving:
            raise InputError(f"{judge} is both a solver and a judge, so --solver-url cannot part them. Rename one.")
        if settings.base_url and judge in settings.labels and settings.labels[judge].base_urls:
            warn(f"--base-url takes the place of the judge {judge}'s own URL. --solver-url moves the solvers alone.")


def _plan(lines: Sequence[Sequence[Stage]], relays: Sequence[_Relay]) -> Plan:
    stages = [stage for line in lines for stage in line]
    waiting = [stage for first, *later in lines if isinstance(first, SolveStage) and first.has_work for stage in later]
    solving = [stage for stage in stages if isinstance(stage, SolveStage)]
    tokens: dict[str, list[int | None]] = defaultdict(list)
    for stage in solving:
        tokens[stage.model] += [reply.tokens for reply in stage.like_replies()]
    known = {model: [count for count in own if count] for model, own in tokens.items()}
    typical = {model: statistics.fmean(own) for model, own in known.items() if own}
    judging = [stage for stage in stages if not isinstance(stage, SolveStage)]
    proven = {judge for stage in judging for judge in stage.run.proven_judges()}

    def before_calls() -> None:
        for warning in dict.fromkeys(warning for stage in stages for warning in stage.warnings()):
            warn(warning)

    return Plan(
        advice_by_model={model: stage.advice for stage in reversed(stages) for model in stage.models()},
        stand_alone={stage.model for stage in solving},
        proven=proven | {model for model, own in tokens.items() if own},
        later_models=[model for stage in waiting for model in stage.needed_models()],
        before_calls=before_calls,
        typical_tokens=typical,
        expected=_expected(relays, typical),
    )


def _expected(relays: Sequence[_Relay], typical: dict[str, float]) -> Iterator[Expected]:
    """The later stages' calls, for each sample that waits on a call."""
    for relay in relays:
        for stage in () if relay.is_through else relay.stages[1:]:
            is_answered = not isinstance(relay.stages[0], SolveStage)
            sample = stage.run.sample(relay.question, relay.index)
            if not (is_answered and sample.critique(relay.question)):
                tokens = typical.get(stage.run.solver, ASSUMED_REPLY_TOKENS)
                yield from stage.expected(relay.question, relay.index, tokens)
