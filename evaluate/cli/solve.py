"""Stage 1: have models answer the questions."""

import argparse

from ..errors import COMPLETE
from ..pipeline import entrance
from ..settings import CALLS, PROMPTS, QUESTIONS, SOLVING
from .closing import print_next, print_sweep
from .flags import add_options, settings_of

EXAMPLE = "--split en_2603 --subject math --limit 10 --model gpt-6.2-sol"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_options(
        parser,
        "solver_url",
        "batch",
        QUESTIONS,
        SOLVING,
        PROMPTS,
        CALLS,
        models="short names or LiteLLM ids; with no name, the configured `solvers`",
    )


def run(flags: argparse.Namespace) -> int:
    settings = settings_of(flags)
    sweep = entrance.solve(settings)
    status = print_sweep(sweep, settings)
    if status == COMPLETE and not settings.dry_run:
        print_next(settings, "evaluate", sweep.models)
    return status
