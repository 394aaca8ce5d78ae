"""Stage 3: have a critic count the errors in each reply's reasoning."""

import argparse

from ..errors import COMPLETE
from ..pipeline import stages
from ..settings import CALLS, PROMPTS, QUESTIONS
from .closing import print_counts, print_next
from .flags import add_options, settings_of
from .ready_command import suggesting

EXAMPLE = "--split en_2603 --subject math --models gpt-6.2-sol --critics claude-sonnet-4-6"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_options(
        parser,
        "models",
        "critics",
        "with_figures",
        "no_critic_figures",
        "skip_existing",
        "batch",
        QUESTIONS,
        PROMPTS,
        CALLS,
    )


def run(flags: argparse.Namespace) -> int:
    settings = settings_of(flags)
    with suggesting(settings, "critics"):
        status = print_counts(stages.evaluate_process(settings), settings)
    if status == COMPLETE and not settings.dry_run:
        print_next(settings, "metric", settings.models or ())
    return status
