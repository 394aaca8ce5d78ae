"""`release`: checked papers and their translations become the splits of a set."""

import argparse
import itertools
import re
import shlex
from argparse import Namespace

from livek12bench.evaluate.cli.flags import path
from livek12bench.evaluate.config import load_settings
from livek12bench.evaluate.errors import COMPLETE, InputError
from livek12bench.evaluate.questions.values import normal_subject
from livek12bench.evaluate.terminal import print_table, printable, some

EXAMPLE = "parsed --set 2701 --output dataset --against Shawn-wxh/livek12bench"


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("papers", type=path, nargs="+", metavar="PAPERS", help="papers, or folders of them")
    add("--set", required=True, metavar="YYMM", help="the set's name: 2701 makes zh_2701 and en_2701")
    add("--output", type=path, required=True, metavar="DIR", help="a dataset's folder, or a new one")
    add(
        "--subject",
        nargs="+",
        action="extend",
        help="only these; a single one also labels the questions that have none",
    )
    add("--against", action="append", metavar="DATASET", help="a hub id, folder or paper whose questions are held back")
    add("--dry-run", action="store_true", help="list what would be released and held back; write nothing")


def run(flags: Namespace) -> int:
    from ..collection import read_originals
    from ..flags import subject_fault
    from .dataset import ReleaseConfig, release

    if not re.fullmatch("[0-9]{1,12}", flags.set):
        raise InputError(f"--set must be digits, such as 2701 for January 2027, not {flags.set!r}.")
    paper_dir = load_settings().paper_dir
    subjects = [normal_subject(word) for words in flags.subject or () for word in words.split(",") if word.strip()]
    if fault := next(filter(None, (subject_fault(subject, subjects) for subject in subjects)), ""):
        raise InputError(f"--subject: {fault}.")
    papers = read_originals(flags.papers, paper_dir, subjects[0] if len(subjects) == 1 else None, but=flags.output)
    config = ReleaseConfig(flags.set, flags.output.resolve(), subjects, flags.against or (), paper_dir, flags.dry_run)
    selection, changes = release(papers, config)
    for file, held in itertools.groupby(sorted(selection.held, key=lambda one: one[0]), lambda one: one[0]):
        print(printable("\n  ".join([f"Held back from {file}:", *(f"{name}: {reason}" for _, name, reason in held)])))
    if not selection.questions:
        cure = "Correct what is listed above with `livek12bench review`" if selection.held else "Check --subject"
        raise InputError(f"No question can be released, so {flags.output} is as it was. {cure}.")
    if corrected := [name for change in changes.values() for name in change.corrected]:
        print(printable(f"Corrected under the same id: {some(corrected, 50)}"))
    for old, new in selection.outdated.items():
        print(f"{new} has the place of {old} in its paper, but is too unlike it for a correction. Both are in the set.")
    rows = [[split, change.count, len(change.added), len(change.corrected)] for split, change in changes.items()]
    print_table(["split", "questions", "new", "corrected"], rows)
    print(f"Held back: {len(selection.held)}." + " Dry run: nothing was written." * flags.dry_run)
    if not flags.dry_run:
        folder = shlex.quote(str(flags.output))
        print(printable(f"Run it: livek12bench run --dataset {folder} --split {next(iter(changes))} --model MODEL"))
        print(printable(f"Publish it: hf upload OWNER/NAME {folder} . --repo-type dataset"))
    return COMPLETE
