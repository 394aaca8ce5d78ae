"""Put a summary sheet first in the workbook: each model's mean over the run sheets."""

import argparse
from pathlib import Path

from ..config import load_settings
from ..errors import COMPLETE, INCOMPLETE, InputError

EXAMPLE = "--xlsx metrics/metrics.xlsx"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--xlsx", type=Path, metavar="FILE", help="the workbook (default: metrics_path)")
    parser.add_argument("--summary-sheet", default="汇总", metavar="NAME", help="the summary's name (default: 汇总)")
    parser.add_argument("--sheets", nargs="+", default=[], metavar="NAME", help="average these, not every run sheet")


def run(flags: argparse.Namespace) -> int:
    from ..report.listings import print_averages
    from ..report.summary import write_summaries
    from ..report.workbook import open_book

    path = flags.xlsx or load_settings().metrics_path
    if not path.exists():
        raise InputError(f"{path} does not exist. Run metric.py first, or name the workbook with --xlsx.")
    with open_book(path) as book:
        summaries = write_summaries(book, flags.summary_sheet, flags.sheets)
    for summary in summaries:
        print_averages(summary.listing, summary.sheets, summary.warnings)
    print(f"Workbook: {path}")
    return INCOMPLETE if any(summary.has_missing for summary in summaries) else COMPLETE
