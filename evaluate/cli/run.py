"""All four stages in one command."""

import argparse

from ..errors import COMPLETE
from ..pipeline import stages
from ..settings import MARKING, TABLE
from . import metric, solve
from .closing import print_counts
from .flags import add_options, settings_of
from .ready_command import suggesting

EXAMPLE = "--split en_2603 --subject math --limit 10 --models gpt-6.2-sol claude-sonnet-4-6"


def add_flags(parser: argparse.ArgumentParser) -> None:
    solve.add_flags(parser)
    add_options(parser, "critics", "with_figures", "no_critic_figures", "no_process", MARKING, TABLE)


def run(flags: argparse.Namespace) -> int:
    settings = settings_of(flags)
    with suggesting(settings, "verifiers", "critics"):
        results = stages.solve_and_judge(settings)
    status = print_counts(results, settings)
    if settings.dry_run and not settings.rules_only:
        print("Every reply still to come that is not a choice is taken to need the panel; rules settle many for free.")
    report = stages.report_on(results, settings)
    if not report:
        return status
    print()
    status = COMPLETE if stages.is_settled(results, report, settings) else status
    return max(status, metric.print_report(report, settings))
