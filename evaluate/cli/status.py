"""Show what each model has solved, marked and cost."""

import argparse

from ..errors import BAD_INPUT, COMPLETE, INCOMPLETE, InputError
from ..pipeline.statuses import RunStatus, run_statuses
from ..records import CRITIC, SOLVER, VERIFIER, Spend
from ..settings import QUESTIONS
from ..terminal import print_table, warn
from .batches import print_batches
from .flags import add_options, settings_of

EXAMPLE = "--split en_2603"
_HEADER = ("model", "run", "solved", "marked", "critiqued", "missing", "solving", "marking", "critiquing")


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.description = f"{parser.description} With no questions named, every stored run is listed."
    add_options(parser, "models", QUESTIONS)


def run(flags: argparse.Namespace) -> int:
    settings = settings_of(flags)
    found = list(run_statuses(settings))
    readable = [one for one in found if isinstance(one, RunStatus)]
    problems = [one for one in found if isinstance(one, InputError)]
    for problem in problems:
        warn(str(problem))
    if readable:
        print_table(_HEADER, [_row(one) for one in readable])
        calls = {digest: spend for one in readable for digest, spend in one.calls.items()}
        print(f"Cost in all: {sum(calls.values(), Spend())}. A call that two runs share is counted once.")
    else:
        print(f"{settings.prediction_dir} has no runs yet. Start one with solve.")
    print_batches(settings.prediction_dir)
    return BAD_INPUT if problems else INCOMPLETE if any(one.missing for one in readable) else COMPLETE


def _row(one: RunStatus) -> list[object]:
    costs = (one.spend.get(role) for role in (SOLVER, VERIFIER, CRITIC))
    return [one.model, one.run_id, one.solved, one.marked, one.critiqued, one.missing, *costs]
