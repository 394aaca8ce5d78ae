"""Stage 4: write the workbook, the exports and the report."""

import argparse
import gc

from ..benchmarks import DEFAULT_BENCHMARK
from ..pipeline.reporting import Report, metric
from ..settings import QUESTIONS, RUN_IDS, TABLE, Settings
from ..terminal import printable
from .flags import add_options, settings_of

EXAMPLE = "--split en_2603 --subject math --models gpt-6.2-sol"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "models", QUESTIONS, RUN_IDS, TABLE, step="only this checkpoint of the --models")


def run(flags: argparse.Namespace) -> int:
    settings = settings_of(flags)
    # A large table is millions of objects that all stay alive. Walking them again and again would add 40% to its time.
    gc.disable()
    try:
        return print_report(metric(settings), settings)
    finally:
        gc.freeze()
        gc.enable()


def print_report(report: Report, settings: Settings) -> int:
    """Returns the exit status."""
    from ..report.listings import print_results
    from ..report.pages import texts_folder

    for path in report.native_files:
        print(f"Wrote {path}")
    if report.table is None:
        if report.chosen[0].benchmark.name == DEFAULT_BENCHMARK:
            advice = " If they are in a column of another name, pass --field answer=COLUMN."
        else:
            advice = "" if settings.native else " Pass --native PATH for the files to submit."
        print(f"The answers to these questions are withheld or absent, so there is no score.{advice}")
        return report.status
    print_results(report.table)
    print(f"\nWorkbook: {report.workbook} (sheet {report.table.sheet})\nExports:  {report.exports}")
    if report.page:
        print(f"Report:   {report.page}")
        if (texts := texts_folder(report.page)).is_dir():
            print(f"          Its replies are in {texts}. Keep the two together, or pass --single-file.")
    if report.public_page:
        print(f"Public:   {report.public_page}")
    if report.advice:
        print(printable(f"INCOMPLETE: {report.advice}"))
    return report.status
