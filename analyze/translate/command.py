"""`translate`: each Chinese paper gets an English translation beside it."""

import argparse
import shlex
from argparse import Namespace

from livek12bench.evaluate.cli.flags import add_options, path, settings_of
from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.llm.outcome import print_outcome, print_spending
from livek12bench.evaluate.settings import CALLS
from livek12bench.evaluate.terminal import print_table, printable

EXAMPLE = "parsed --to en --model gpt-6.2-sol --max-cost 5"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("papers", type=path, nargs="+", metavar="PAPERS", help="papers, or folders of them")
    add("--to", choices=["en"], default="en", help="the translation's language")
    add("--model", required=True, metavar="NAME", help="the translator")
    add("--overwrite", action="store_true", help="replace translations that are there, edited or not; a copy is kept")
    add_options(parser, CALLS)


def run(flags: Namespace) -> int:
    from ..collection import read_originals
    from .translation import translate

    settings = settings_of(flags)
    originals = read_originals(flags.papers, settings.paper_dir)
    papers = [paper for paper in originals if paper.is_chinese]
    for paper in originals:
        if not paper.is_chinese:
            print(printable(f"Skipped {paper.path}: it is not in Chinese."))
    if not papers:
        raise InputError("There is nothing to translate. Name Chinese papers, or the folder that analyze wrote.")
    translations, outcome = translate(papers, flags.model, flags.overwrite, settings)
    print_outcome(outcome)
    if settings.dry_run:
        return outcome.status
    for translation in translations:
        lines = [f"{name}: {flag}" for name, found in translation.flags.items() for flag in found]
        lines += [f"What it replaced is kept as {translation.backup}."] if translation.backup else []
        if translation.count:
            print(printable("\n  ".join([str(translation.path), *lines])))
    rows = [
        [translation.path.name, translation.count, len(translation.flags), len(translation.missing)]
        for translation in translations
    ]
    print_table(["translation", "questions", "flagged", "missing"], rows)
    if flagged := [translation.path for translation in translations if translation.flags]:
        print(printable(f"Next: livek12bench review {shlex.quote(str(flagged[0].parent))}"))
    return print_spending(
        outcome, {translation.path.name: translation.missing for translation in translations}, settings
    )
