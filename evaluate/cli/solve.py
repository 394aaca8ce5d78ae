"""Stage 1: have models answer the questions."""

import argparse

from ..errors import COMPLETE
from ..pipeline import stages
from ..settings import CALLS, PROMPTS, QUESTIONS, SOLVING
from .closing import print_counts, print_next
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
    results = stages.solve(settings)
    status = print_counts(results, settings)
    if status == COMPLETE and not settings.dry_run:
        print_next(settings, "evaluate", results.models)
    return status
