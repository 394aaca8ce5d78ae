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
from ..engine.entrance import run_errands
from ..engine.jobs import Errand, Job, Wasted
from ..engine.plan import Plan
from ..engine.printing import print_outcome
from ..errands.judges import Asking
from ..errands.panel import ADVICE, ask_verifier
from ..errands.reading import ask_reader
from ..grading import choice_key, refer
from ..questions.local import Case, read_cases
from ..records import Failure, Mark, Paper, Reading, Referral, Reply, Source, Vote
from ..settings import CALLS, PROMPTS, Settings
from ..store.call_log import CallLog
from ..terminal import print_table, printable
from .closing import print_spending
from .flags import add_options, path, settings_of

EXAMPLE = "--cases my_cases.jsonl --verifiers gpt-6-luna gemini-3.5-flash-lite"
OUR_CASES = Path(__file__).parents[1] / "grading" / "cases.jsonl"
_CALL_LOG = "check-judges.calls"
_MISTAKES_SHOWN = 10


@dataclass
class _ByRule(Errand):
    case: Case
    verdict: Mark | Referral | Check

    @property
    def accepted(self) -> bool | None:
        return self.verdict.correct if isinstance(self.verdict, Mark) else None

    def needs(self) -> Sequence[Job]:
        return [self.verdict.task] if isinstance(self.verdict, Check) else []

    def receive(self, job: Job, outcome: Any) -> None:
        assert isinstance(self.verdict, Check)
        self.verdict = self.verdict.fallback if isinstance(outcome, Failure) and self.verdict.fallback else outcome


@dataclass
class _ByModel(Errand):
    case: Case
    asking: Asking[Vote] | Asking[Reading]

    @property
    def accepted(self) -> bool | None:
        said = self.asking.verdict
        if isinstance(said, Reading):
            return set(said.letters) == choice_key(self.case.question)
        return said.right == said.parts if said else None

    def needs(self) -> Sequence[Job]:
        return [self.asking.call] if self.asking.is_open else []

    def receive(self, job: Job, outcome: Reply | Failure | Wasted) -> None:
        self.asking.receive(outcome)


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
    sitting = Sitting(Source(), Paper("cases", ()), settings)
    by_rule = [_ByRule(case, LiveK12Bench().mark(case.question, Reply(case.reply), sitting)) for case in cases]
    log = CallLog(settings.prediction_dir / _CALL_LOG)
    with log.writing() if flags.verifiers else contextlib.nullcontext():
        verifiers = settings.verifiers if flags.verifiers else ()
        by_model: dict[str, list[_ByModel]] = {}
        for name, case in itertools.product(verifiers, cases):
            role = f"{name} as reader" if choice_key(case.question) else name
            by_model.setdefault(role, []).append(_ask(name, case, log, settings))
        judges: dict[str, Sequence[_ByRule | _ByModel]] = {"rules": by_rule, **by_model}
        outcome = run_errands((one for own in judges.values() for one in own), settings, "check", Plan(ADVICE))
    print_outcome(outcome)
    if settings.dry_run:
        return outcome.status
    _print_results(judges)
    missing = {name: [one.case.place for one in own if one.accepted is None] for name, own in by_model.items()}
    return print_spending(outcome, missing, settings)


def _ask(verifier: str, case: Case, log: CallLog, settings: Settings) -> _ByModel:
    """As in a run, a model reads a choice and judges anything else."""
    referral = refer(case.question, case.reply, "")
    asking = (
        ask_reader(verifier, case.question, case.reply, settings)
        if referral.to_reader
        else ask_verifier(verifier, case.question, case.reply, referral, settings)
    )
    asking.place, asking.keep = case.place, log.keep
    asking.recall(log.calls(asking.fingerprint))
    return _ByModel(case, asking)


def _print_results(judges: Mapping[str, Sequence[_ByRule | _ByModel]]) -> None:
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
