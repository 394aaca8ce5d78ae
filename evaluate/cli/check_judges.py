"""Tests the rules, and any verifiers as judges, readers and markers of steps, on labelled cases."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import statistics
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..benchmarks import Check, Sitting
from ..benchmarks.livek12bench import LiveK12Bench
from ..errors import InputError
from ..grading import answer_text, choice_key, key_parts
from ..grading.choices import reader_mark
from ..grading.steps import earns_by_working, steps_from_mark
from ..grading.votes import panel_mark
from ..llm.costs import Expected
from ..llm.outcome import Plan, print_outcome, print_spending
from ..llm.session import Session
from ..pipeline.judges import PANEL_SIZE, VERIFIER_ADVICE, reading_call, step_call, vote_call
from ..pipeline.steps import Drafter
from ..records import Mark, Paper, Referral, Reply, Source, Step
from ..settings import CALLS, PROMPTS
from ..store.cache import CachedCall, CallLog
from ..store.fingerprints import digest
from ..terminal import print_table, printable
from .flags import add_options, path, settings_of

if TYPE_CHECKING:
    from ..pipeline.cases import Case

EXAMPLE = "--cases my_cases.jsonl --verifiers gpt-6-luna gemini-3.5-flash-lite"
OUR_CASES = Path(__file__).parents[1] / "grading" / "cases.jsonl"
_CALL_LOG = "check-judges.calls"
_MISTAKES_SHOWN = 10
Verdict = TypeVar("Verdict")


@dataclass
class _Trial:
    case: Case
    judge: str | None  # None: the rules
    accepted: bool | None = None  # None while it is undecided
    points: float | None = None
    awaits_scheme: bool = False  # so a dry run has not seen its call


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=path, help="the same as --cases")
    add(
        "--cases",
        type=path,
        metavar="FILE",
        help="cases with an answer, a reply, and `correct` or else the steps' `points` and `out_of`; a filled audit; "
        "GAOKAO-Bench's results; or a folder of these (default: our own model-labelled cases)",
    )
    add_options(
        parser,
        "strict_box",
        "partial_credit",
        PROMPTS,
        CALLS,
        verifiers="default: none, so nothing is paid for",
        subject="only the cases of these subjects",
        limit="only a seeded random sample of N cases",
        prediction_dir="where paid votes are kept, and the runs that an audit was drawn from",
        questions_dir="where an audited run's <run-id>.json is, if it has moved",
    )


def run(flags: Namespace) -> int:
    from ..pipeline.cases import select_cases  # with NumPy, which --help does without

    settings = settings_of(flags)
    cases = select_cases(flags.cases or flags.file or OUR_CASES, settings)
    verifiers = settings.verifiers if flags.verifiers else ()
    if not verifiers and all(case.correct is None for case in cases):
        raise InputError(f"These {len(cases)} cases have marks for steps, which no rule gives. Name --verifiers.")
    by_model: dict[str, list[_Trial]] = defaultdict(list)
    for name, case in itertools.product(verifiers, cases):
        by_model[f"{name} as reader" if choice_key(case.question) else name].append(_Trial(case, name))
    judges = {"rules": [_Trial(case, None) for case in cases if case.correct is not None], **by_model}
    trials = list(itertools.chain(*judges.values()))

    log, session = CallLog(settings.prediction_dir / _CALL_LOG), Session(settings, "check")
    marker = _Marker(session, log, Drafter(session, verifiers))
    with log.writing() if verifiers else contextlib.nullcontext(), contextlib.closing(marker.drafter.drafts):
        outcome = session.run(marker.decide, trials, Plan(VERIFIER_ADVICE, expected=marker.calls_to_come(trials)))
    print_outcome(outcome)
    if settings.dry_run:
        return outcome.status
    _print_verdicts({name: [one for one in own if one.case.correct is not None] for name, own in judges.items()})
    for of_steps in (False, True):
        marked = (one for one in trials if one.judge and one.case.points is not None and one.case.question.points)
        _print_points([one for one in marked if (one.case.correct is None) is of_steps], verifiers, of_steps)
    missing = {name: [one.case.place for one in own if one.points is None] for name, own in by_model.items()}
    return print_spending(outcome, missing, settings)


@dataclass(frozen=True)
class _Marker:
    """Marks a case as a run would, by the rules alone or by one judge alone."""

    session: Session
    log: CallLog
    drafter: Drafter

    async def decide(self, trial: _Trial) -> None:
        case, question = trial.case, trial.case.question
        if not trial.judge:
            trial.accepted = await self._by_rule(case)
        elif case.correct is not None:
            mark = await self._final_answer(trial.judge, case)
            trial.accepted, trial.points = mark.correct, mark.points
        elif not earns_by_working(question) and (
            steps := steps_from_mark(question, await self._final_answer(trial.judge, case))
        ):
            trial.points = steps.points
        else:
            trial.awaits_scheme = True
            scheme = case.scheme or await self.drafter.scheme_of(question, lambda call: call.logged_in(self.log))
            trial.awaits_scheme = False
            call = step_call(trial.judge, question, scheme.steps, _answer(case), self.session.settings)
            trial.points = (await self._get(call, case)).points

    def calls_to_come(self, trials: Sequence[_Trial]) -> Iterator[Expected]:
        for trial in trials:
            if trial.judge and trial.awaits_scheme:
                question = trial.case.question
                steps = (Step(question.points, question.solution),)  # about as long as a draft
                yield Expected(step_call(trial.judge, question, steps, _answer(trial.case), self.session.settings).call)

    async def _by_rule(self, case: Case) -> bool | None:
        sitting = Sitting(Source(), Paper("cases", ()), self.session.settings)
        result: Any = LiveK12Bench().mark(case.question, Reply(case.reply), sitting)
        if isinstance(result, Check):
            result = await self.session.compute(result.task)
        return result.correct if isinstance(result, Mark) else None

    async def _final_answer(self, judge: str, case: Case) -> Mark:
        question, settings = case.question, self.session.settings
        referral = Referral("", "", key_parts(question))
        if choice_key(question):
            reading = await self._get(reading_call(judge, question, _answer(case), settings), case)
            return reader_mark(question, referral, reading, settings.marking)
        vote = await self._get(vote_call(judge, question, _answer(case), referral.parts, settings), case)
        return panel_mark(referral, [vote])

    async def _get(self, call: CachedCall[Verdict], case: Case) -> Verdict:
        stored = [*case.paid, *self.log.calls(call.fingerprint)]
        return await call.using(stored, self.log.save, case.place).get(self.session)


def _answer(case: Case) -> str:
    return answer_text(case.reply, case.question.text)


def _print_verdicts(judges: Mapping[str, Sequence[_Trial]]) -> None:
    rows, mistakes = [], []
    for name, trials in ((name, trials) for name, trials in judges.items() if trials):
        decided = [trial for trial in trials if trial.accepted is not None]
        wrong = [trial for trial in decided if trial.accepted != trial.case.correct]
        accepts = sum(bool(trial.accepted) for trial in wrong)
        agreement = f"{100 * (1 - len(wrong) / len(decided)):.1f}%" if decided else None
        rows.append([name, len(trials), len(decided), accepts, len(wrong) - accepts, agreement])
        mistakes += [
            f"{name} wrongly {'accepted' if trial.accepted else 'rejected'} {trial.case.place} ({trial.case.kind})"
            for trial in wrong[:_MISTAKES_SHOWN]
        ]
    if rows:
        print_table(["judge", "cases", "decided", "false accepts", "false rejects", "agreement"], rows)
        print("Agreement is over the decided cases. The rules leave to models what they cannot prove.")
    for mistake in mistakes:
        print(printable(mistake))


def _print_points(trials: Sequence[_Trial], verifiers: Sequence[str], of_steps: bool) -> None:
    if not trials:
        return
    cases = [trial.case for trial in trials if trial.judge == verifiers[0]]
    given = {name: [trial.points for trial in trials if trial.judge == name] for name in verifiers}
    if len(verifiers) > 1:
        together: Any = statistics.median if of_steps else statistics.fmean
        panels = zip(*list(given.values())[:PANEL_SIZE], strict=True)
        given["the panel"] = [None if None in votes else together(votes) for votes in panels]
    print(f"\nPoints for {'steps' if of_steps else 'final answers'}, against the labels")
    header = ["judge", "cases", "marked", "same points", "within 1", "mean error", "bias (95% interval)"]
    print_table(header, [[name, len(cases), *_agreement(cases, points)] for name, points in given.items()])
    print("The mean error is in points. The bias is in percent of the points, and above 0 it is lenient.")


def _agreement(cases: Sequence[Case], given: Sequence[float | None]) -> list[object]:
    import numpy as np

    from ..report.prediction_powered import mean_error

    pairs = [(case, points) for case, points in zip(cases, given, strict=True) if points is not None]
    if not pairs:
        return [0, *[None] * 4]
    excess = np.array([points - (case.points or 0) for case, points in pairs])
    # A judge errs alike on the replies to one question, so they count as one.
    cluster = np.unique([digest(case.question.text, case.question.answer) for case, _ in pairs], return_inverse=True)[1]
    worth = np.bincount(cluster, [case.question.points for case, _ in pairs]).astype(float)
    bias = (100 * share for share in mean_error(np.bincount(cluster, excess) / worth, worth))
    near = (f"{100 * (np.abs(excess) < within + 0.011).mean():.1f}%" for within in (0, 1))
    return [len(pairs), *near, f"{np.abs(excess).mean():.2f}", "{:+.1f} ({:+.1f} to {:+.1f})".format(*bias)]
