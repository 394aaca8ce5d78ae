"""Take in replies that were made elsewhere."""

import argparse

from ..pipeline.importing import import_replies
from ..settings import QUESTIONS
from ..terminal import printable, some, warn
from .closing import print_next
from .flags import add_options, path, settings_of

EXAMPLE = "results.jsonl --split en_2603 --model Qwen/Qwen3-8B"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [flags]"
    add = parser.add_argument
    add("file", type=path, metavar="FILE", help="batch results, rows of id and reply, or a predictions folder")
    add_options(
        parser,
        QUESTIONS,
        models="the model that made the replies",
        label="the name to store them under (default: the model's)",
        overwrite="let them take the place of earlier imported replies, which are kept",
    )


def run(flags: argparse.Namespace) -> int:
    settings = settings_of(flags)
    imported = import_replies(settings, flags.file)
    print(printable(f"Imported {imported.added} replies of {imported.model}; {imported.known} were stored already."))
    for file in imported.predictions:
        print(printable(f"Replies: {file}"))
    if imported.kept:
        warn(
            f"{len(imported.kept)} questions have another reply, which is kept: {some(imported.kept)}. Use another "
            "--label or --run-id; --overwrite replaces only imported replies."
        )
    if imported.unknown:
        warn(f"{len(imported.unknown)} ids are unknown, or their questions have changed: {some(imported.unknown, 20)}")
    for reason, count in imported.failures.most_common(5):
        warn(f"{count} rows failed, and were not imported: {reason}")
    if imported.missing:
        print(
            printable(f"INCOMPLETE: {imported.model} is missing {len(imported.missing)}: {some(imported.missing, 20)}")
        )
    print_next(settings, "evaluate", [imported.model])
    return imported.status
