"""Stage 2: mark the answers, by rule or by a panel of verifiers."""

import argparse

from ..errors import COMPLETE
from ..pipeline import stages
from ..settings import CALLS, MARKING, PROMPTS, QUESTIONS
from .closing import print_counts, print_next
from .flags import add_options, settings_of
from .ready_command import suggesting

EXAMPLE = "--split en_2603 --subject math --verifiers gpt-6-luna gpt-5.6-luna gpt-5.4-mini"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "models", "with_figures", "batch", QUESTIONS, MARKING, PROMPTS, CALLS)


def run(flags: argparse.Namespace) -> int:
    settings = settings_of(flags)
    with suggesting(settings, "verifiers"):
        status = print_counts(stages.evaluate(settings), settings)
    if status == COMPLETE and not settings.dry_run:
        if not settings.rules_only:
            print_next(settings, "evaluate-process", settings.models or (), "Next (optional)")
        print_next(settings, "metric", settings.models or ())
    return status
