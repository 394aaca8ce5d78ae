"""Stage 4: write the workbook, the exports and the report."""

import argparse
import contextlib
import gc
from collections.abc import Iterator

from ..errors import INCOMPLETE
from ..pipeline.reporting import Report, metric
from ..settings import QUESTIONS, RUN_IDS, TABLE, Settings
from .flags import add_options, settings_of

EXAMPLE = "--split en_2603 --subject math --models gpt-6.2-sol"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "models", QUESTIONS, RUN_IDS, TABLE)


def run(flags: argparse.Namespace) -> int:
    settings = settings_of(flags)
    with collector_paused():
        return print_report(metric(settings), settings)


def print_report(report: Report, settings: Settings) -> int:
    """Returns the exit status."""
    from ..report.console import print_results
    from ..report.page import texts_folder

    for path in report.native_files:
        print(f"Wrote {path}")
    if report.table is None:
        advice = "" if settings.native else " Pass --native PATH for the files to submit."
        print(f"The answers to these questions are withheld, so there is no score.{advice}")
        return report.status
    print_results(report.table)
    print(f"\nWorkbook: {report.workbook} (sheet {report.table.sheet})\nExports:  {report.exports}")
    if report.page:
        print(f"Report:   {report.page}")
        if (texts := texts_folder(report.page)).is_dir():
            print(f"          Its replies are in {texts}. Keep the two together, or pass --single-file.")
    if report.public_page:
        print(f"Public:   {report.public_page}")
    if report.status == INCOMPLETE:
        print("INCOMPLETE: questions are missing. Run solve and evaluate on them, then this command again.")
    return report.status


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """A sweep is millions of objects that all stay alive, and the garbage collector would walk them again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
