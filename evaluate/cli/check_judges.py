"""Tests the rules, and any verifiers as judges and as readers, on labelled cases."""

import argparse
import contextlib
import itertools
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..benchmarks import Check, Sitting
from ..benchmarks.livek12bench import LiveK12Bench
from ..grading import answer_text, choice_key, key_parts
from ..llm.outcome import Plan, print_outcome, print_spending
from ..llm.session import Session
from ..pipeline.judges import VERIFIER_ADVICE, reading_call, vote_call
from ..questions.local import Case, read_cases
from ..records import Mark, Paper, Reply, Source
from ..settings import CALLS, PROMPTS
from ..store.cache import CallLog
from ..terminal import print_table, printable
from .flags import add_options, path, settings_of

EXAMPLE = "--cases my_cases.jsonl --verifiers gpt-6-luna gemini-3.5-flash-lite"
OUR_CASES = Path(__file__).parents[1] / "grading" / "cases.jsonl"
_CALL_LOG = "check-judges.calls"
_MISTAKES_SHOWN = 10


@dataclass
class _Trial:
    case: Case
    judge: str | None  # None: the rules
    accepted: bool | None = None  # None while it is undecided


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=path, help="the same as --cases")
    add("--cases", type=path, metavar="FILE", help="default: our own model-labelled cases")
    add_options(
        parser,
        "strict_box",
        PROMPTS,
        CALLS,
        verifiers="default: none, so nothing is paid for",
        prediction_dir="where paid votes are kept",
    )


def run(flags: Namespace) -> int:
    settings = settings_of(flags)
    cases = read_cases(flags.cases or flags.file or OUR_CASES)
    log, session = CallLog(settings.prediction_dir / _CALL_LOG), Session(settings, "check")
    by_model: dict[str, list[_Trial]] = {}
    for name, case in itertools.product(settings.verifiers if flags.verifiers else (), cases):
        by_model.setdefault(f"{name} as reader" if choice_key(case.question) else name, []).append(_Trial(case, name))
    judges = {"rules": [_Trial(case, None) for case in cases], **by_model}

    async def decide(trial: _Trial) -> None:
        case, judge = trial.case, trial.judge
        trial.accepted = await (_by_model(judge, case, log, session) if judge else _by_rule(case, session))

    with log.writing() if flags.verifiers else contextlib.nullcontext():
        outcome = session.run(decide, [trial for own in judges.values() for trial in own], Plan(VERIFIER_ADVICE))
    print_outcome(outcome)
    if settings.dry_run:
        return outcome.status
    _print_results(judges)
    missing = {name: [one.case.place for one in own if one.accepted is None] for name, own in by_model.items()}
    return print_spending(outcome, missing, settings)


async def _by_rule(case: Case, session: Session) -> bool | None:
    sitting = Sitting(Source(), Paper("cases", ()), session.settings)
    result: Any = LiveK12Bench().mark(case.question, Reply(case.reply), sitting)
    if isinstance(result, Check):
        result = await session.compute(result.task)
    return result.correct if isinstance(result, Mark) else None


async def _by_model(judge: str, case: Case, log: CallLog, session: Session) -> bool:
    """As in a run, a model reads a choice and judges anything else."""
    question, reply, settings = case.question, answer_text(case.reply, case.question.text), session.settings
    if key := choice_key(question):
        reading = await reading_call(judge, question, reply, settings).logged_in(log, case.place).get(session)
        return set(reading.letters) == key
    vote = (
        await vote_call(judge, question, reply, key_parts(question), settings).logged_in(log, case.place).get(session)
    )
    return vote.right == vote.parts


def _print_results(judges: Mapping[str, Sequence[_Trial]]) -> None:
    rows, mistakes = [], []
    for name, trials in judges.items():
        decided = [trial for trial in trials if trial.accepted is not None]
        wrong = [trial for trial in decided if trial.accepted != trial.case.correct]
        accepts = sum(bool(trial.accepted) for trial in wrong)
        agreement = f"{100 * (1 - len(wrong) / len(decided)):.1f}%" if decided else None
        rows.append([name, len(trials), len(decided), accepts, len(wrong) - accepts, agreement])
        mistakes += [
            f"{name} wrongly {'accepted' if trial.accepted else 'rejected'} {trial.case.place} ({trial.case.kind})"
            for trial in wrong[:_MISTAKES_SHOWN]
        ]
    print_table(["judge", "cases", "decided", "false accepts", "false rejects", "agreement"], rows)
    print("Agreement is over the decided cases. The rules leave to models what they cannot prove.")
    for mistake in mistakes:
        print(printable(mistake))
