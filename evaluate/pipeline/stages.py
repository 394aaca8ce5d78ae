"""One function for each stage that calls models, and one for all three: open the runs, run every sample, count."""

import contextlib
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import BAD_INPUT, COMPLETE, INCOMPLETE, InputError
from ..llm.costs import ASSUMED_REPLY_TOKENS, Expected
from ..llm.outcome import Outcome, Plan
from ..llm.session import Session
from ..records import Question
from ..settings import Settings
from ..store.run import Run
from ..terminal import warn
from .judging import Critic, Grader, store_length_weights
from .opening import import_native, nothing_solved, open_run, open_stored_runs
from .reporting import Report, check_table_flags, report
from .sample import Evaluation, run_sample
from .selection import Selection, check_keywords, selections
from .solving import Solver, connect_solvers, labelled_models
from .stage import Counts, Stage
from .steps import StepMarker, step_markers

_Sample = tuple[Evaluation, Question, int]


@dataclass(frozen=True)
class Results:
    """What came of a command's calls."""

    outcome: Outcome
    runs: Sequence[tuple[Selection, str]]  # each with its model
    counts: dict[str, list[Counts]] = field(default_factory=dict)  # by stage; none after a dry run
    predictions: Sequence[Path] = ()
    native_files: Sequence[Path] = ()
    has_begun_afresh: bool = False  # `--fresh` has set the old replies aside

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(model for _, model in self.runs))

    @property
    def reused(self) -> int:
        """The solvers' replies that came from the cache."""
        return sum(one.counts["reused"] for one in self.counts.get(Solver.name, ()))

    @property
    def missing(self) -> dict[str, Sequence[str]]:
        """The ids that are still to do, by model and run."""
        counts = sorted((one for own in self.counts.values() for one in own), key=lambda one: len(one.missing))
        return {f"{one.model} on {one.run_id}": one.missing for one in counts if one.missing}

    @property
    def fresh_is_unfinished(self) -> bool:
        return self.has_begun_afresh and bool(self.missing)

    @property
    def status(self) -> int:
        return max(self.outcome.status, INCOMPLETE if self.missing else COMPLETE)


def solve(settings: Settings) -> Results:
    return _run_stages(selections_to_solve(settings), [Solver], settings)


def evaluate(settings: Settings) -> Results:
    return _run_stages(selections(settings), [Grader, *_step_marker(settings)], settings)


def evaluate_process(settings: Settings) -> Results:
    return _run_stages(selections(settings), [Critic], settings)


def solve_and_judge(settings: Settings) -> Results:
    """The first three stages of `run`, with each reply marked and critiqued as it arrives."""
    check_table_flags(settings)
    chosen = selections_to_solve(settings)
    stages: list[type[Stage]] = [Solver]
    if any(selection.marked_questions for selection in chosen):
        wants_critic = chosen[0].benchmark.scores_process or "critics" in settings.from_flags
        stages += [Grader, Critic] if wants_critic and not (settings.no_process or settings.rules_only) else [Grader]
        stages += _step_marker(settings)
    return _run_stages(chosen, stages, settings)


def _step_marker(settings: Settings) -> list[type[Stage]]:
    if settings.steps and settings.rules_only:
        raise InputError("--steps needs judges, and --rules-only calls none. Leave out one of the two.")
    return [StepMarker] if settings.steps else []


def report_on(results: Results, settings: Settings) -> Report | None:
    """The last stage of `run`. None if the command was stopped, or left nothing to report."""
    early = [counts for name, counts in results.counts.items() if name in (Solver.name, Grader.name)]
    if not early or results.outcome.halted or not all(any(one.done for one in counts) for counts in early):
        return None
    chosen = list({selection.run_id: selection for selection, _ in results.runs}.values())
    made = report(chosen, replace(settings, models=results.models))
    return replace(made, advice="") if results.outcome.status == BAD_INPUT else made  # the error has its own cure


def is_settled(results: Results, made: Report, settings: Settings) -> bool:
    """Whether `--missing` has given every model its score, so that failed calls leave `run` nothing to do."""
    has_scores = made.table and not any(row.bounds(made.table.ranked_by) for row in made.rows)
    return bool(settings.missing and has_scores and not results.outcome.stops)


def selections_to_solve(settings: Settings) -> list[Selection]:
    check_keywords(settings)
    models = labelled_models(settings)
    return selections(replace(settings, models=tuple(models), solving=tuple(models.values())), solving=True)


def _run_stages(chosen: Sequence[Selection], kinds: Sequence[type[Stage]], settings: Settings) -> Results:
    solving = chosen[0].sitting.settings.solving
    session = Session(replace(settings, solving=solving), "run" if Solver in kinds and kinds[1:] else kinds[0].name)
    with contextlib.ExitStack() as stack:
        pairs = _open_runs(stack, chosen, kinds[0], settings)
        _prepare_figures(chosen, kinds, settings)
        evaluations = [
            Evaluation(
                selection,
                run,
                solver=Solver(selection, run, session) if Solver in kinds else None,
                grader=Grader(selection, run, session) if Grader in kinds else None,
                critic=Critic(selection, run, session) if Critic in kinds else None,
            )
            for selection, run in pairs
        ]
        if StepMarker in kinds:
            markers = stack.enter_context(step_markers([one.grader for one in evaluations if one.grader]))
            evaluations = [replace(one, steps=marker) for one, marker in zip(evaluations, markers, strict=True)]
        stages = [stage for one in evaluations for stage in (one.solver, one.grader, one.critic, one.steps) if stage]
        connect_solvers([one.solver for one in evaluations if one.solver])
        _register_judges(stages, session)
        samples = [(one, *sample) for one in evaluations for sample in _samples(one)]
        outcome = session.run(lambda sample: run_sample(*sample), samples, _plan(evaluations, stages, samples))
        runs = [(selection, run.model) for selection, run in pairs]
        if settings.dry_run:
            return Results(outcome, runs)
        try:
            with stack.pop_all():
                for stage in stages:
                    stage.close()
                store_length_weights([one.grader for one in evaluations if one.grader])
        except OSError as error:
            outcome.stop_unsaved(error)
    counts = {kind.name: [stage.counts() for stage in stages if isinstance(stage, kind)] for kind in kinds}
    predictions = [run.files.predictions for _, run in pairs if run.files.exist()]
    native = _write_native(settings.native, pairs) if settings.native and Solver in kinds else []
    has_begun_afresh = settings.fresh and any(one.solver and not one.solver.asks_afresh for one in evaluations)
    return Results(outcome, runs, counts, predictions, native, has_begun_afresh)


def _open_runs(
    stack: contextlib.ExitStack, chosen: Sequence[Selection], first: type[Stage], settings: Settings
) -> list[tuple[Selection, Run]]:
    named = settings.models or ()
    if first is Solver:
        labels = labelled_models(settings)
        return [(one, stack.enter_context(open_run(one, label, write=True))) for one in chosen for label in labels]
    native = settings.native if first is Grader else None
    pairs = import_native(stack, chosen, native, named) if native else open_stored_runs(stack, chosen, named)
    if first is Grader and not any(
        run.sample(one, 0).fields.keys() - {"id"} for own, run in pairs for one in own.questions
    ):
        raise nothing_solved(chosen, named)
    scripts = (script for selection, run in pairs for script in run.scripts(selection.marked_questions))
    if first is Critic and {bool(script.mark) for script in scripts} == {False}:
        raise InputError("None of these replies is marked yet. Run evaluate first, with the same questions.")
    return pairs


def _prepare_figures(chosen: Sequence[Selection], kinds: Sequence[type[Stage]], settings: Settings) -> None:
    is_required = Solver in kinds or settings.with_figures
    for selection in chosen if is_required or (Critic in kinds and not settings.no_critic_figures) else ():
        with contextlib.nullcontext() if is_required else contextlib.suppress(InputError):  # a critic can do without
            selection.benchmark.prepare(selection.questions, selection.sitting)


def _register_judges(stages: Sequence[Stage], session: Session) -> None:
    """Where a judge's calls go depends on whether the user named it."""
    settings, judges = session.settings, session.routes.judges
    for stage in (stage for stage in stages if not isinstance(stage, Solver)):
        is_named = ("critics" if isinstance(stage, Critic) else "verifiers") in settings.named_judges
        for judge in stage.models():
            if settings.solver_url and judge in settings.solving:
                raise InputError(f"{judge} is both a solver and a judge, so --solver-url cannot part them. Rename one.")
            judges[judge] = is_named or judges.get(judge, False)


def _samples(evaluation: Evaluation) -> Iterator[tuple[Question, int]]:
    if evaluation.solver:
        return evaluation.solver.samples()
    questions, run = evaluation.selection.marked_questions, evaluation.run
    return ((question, index) for question in questions for index in range(len(run.samples(question))))


def _plan(evaluations: Sequence[Evaluation], stages: Sequence[Stage], samples: Sequence[_Sample]) -> Plan:
    tokens: defaultdict[str, list[int | None]] = defaultdict(list)  # of each solver's normal replies so far
    for solver in (one.solver for one in evaluations if one.solver):
        tokens[solver.model] += [reply.tokens for reply in solver.current_replies() if not reply.refusal]
    typical = {model: statistics.fmean(filter(None, own)) for model, own in tokens.items() if any(own)}
    judged = [one for one in evaluations if one.grader or one.critic]
    waiting: list[Stage | None] = [
        stage for one in judged if one.solver and one.solver.has_work for stage in (one.grader, one.critic)
    ]
    waiting += [one.steps for one in judged if one.steps and (one.steps.lacks_drafts or one.grader in waiting)]

    def before_calls() -> None:
        for warning in dict.fromkeys(warning for stage in stages for warning in stage.before_calls()):
            warn(warning)

    return Plan(
        advice_by_model={model: stage.advice for stage in reversed(stages) for model in stage.models()},
        later_models=[model for stage in waiting if stage for model in stage.needed_models()],
        independent=set(tokens),
        answered_before={
            *(model for model, own in tokens.items() if own),
            *(judge for one in judged for judge in one.run.judges_that_answered()),
        },
        before_calls=before_calls,
        expected=(call for sample in samples for call in _expected_calls(*sample, typical)),
        reply_tokens=typical,
    )


def _expected_calls(
    evaluation: Evaluation, question: Question, index: int, typical: dict[str, float]
) -> Iterator[Expected]:
    """The later stages' calls, for a sample at which the dry run has stopped."""
    solver, grader, critic, steps = evaluation.solver, evaluation.grader, evaluation.critic, evaluation.steps
    if not (grader and evaluation.selection.benchmark.has_key(question)):
        return
    tokens = typical.get(solver.model if solver else "", ASSUMED_REPLY_TOKENS)
    is_unanswered = solver and not solver.requests[question.id, index].is_cached
    if steps and (is_unanswered or evaluation.run.reply(question, index)):
        yield from steps.calls_to_come(question, index, tokens)
    if not solver:
        return
    if is_unanswered:
        yield from grader.expected_calls(question, tokens)
    elif (question.id, index) in grader.done or evaluation.run.sample(question, index).critique(question):
        return
    yield from critic.expected_calls(question, tokens) if critic else ()


def _write_native(folder: Path, pairs: Sequence[tuple[Selection, Run]]) -> list[Path]:
    return [
        path
        for one, run in pairs
        for path in one.benchmark.write_native(folder, run.model, run.scripts(one.questions), one.sitting)
    ]
