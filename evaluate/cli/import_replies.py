"""Take in replies that were made elsewhere."""

import argparse

from ..pipeline.importing import Imported, import_replies
from ..settings import QUESTIONS
from ..terminal import printable, some, warn
from .flags import add_options, path, settings_of
from .messages import print_next

EXAMPLE = "results.jsonl --split en_2603 --model Qwen/Qwen3-8B"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [flags]"
    parser.add_argument(
        "file",
        type=path,
        metavar="FILE",
        help="results in OpenAI's batch format; rows with `id` and `reply`, and optionally `reasoning`, `tokens`, "
        "`finish_reason` and `error` (a repeated id is a further sample); or a colleague's predictions folder, which "
        "needs no other flag",
    )
    add_options(
        parser,
        "step",
        QUESTIONS,
        models="the model that made the replies (default for a folder: all)",
        label="the name to store them under (default: the model's)",
        overwrite="go on where a stored reply differs: an imported one is replaced, a paid one stands; both are kept",
    )


def run(flags: argparse.Namespace) -> int:
    settings = settings_of(flags)
    results = import_replies(settings, flags.file)
    for imported in results:
        _print_imported(imported)
    if settings.split or settings.json_paths or settings.benchmark:
        print_next(settings, "evaluate", [imported.model for imported in results])
    return max(imported.status for imported in results)


def _print_imported(imported: Imported) -> None:
    print(printable(f"Imported {imported.added} replies of {imported.model}; {imported.known} were stored already."))
    for file in imported.predictions:
        print(printable(f"Replies: {file}"))
    if imported.kept:
        warn(
            f"{len(imported.kept)} questions have another reply, which is kept: {some(imported.kept)}. "
            "The imported ones are stored beside them, under `calls`, and are not scored."
        )
    if imported.unknown:
        warn(f"{len(imported.unknown)} ids are unknown, or their questions have changed: {some(imported.unknown, 20)}")
    for reason, count in imported.failures.most_common(5):
        warn(f"{count} rows failed, and were not imported: {reason}")
    if missing := imported.missing:
        print(printable(f"INCOMPLETE: {imported.model} is missing {len(missing)}: {some(missing, 20)}"))
