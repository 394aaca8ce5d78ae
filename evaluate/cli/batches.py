"""The batches that are sent and not yet used up: asking after them, cancelling them, giving them up."""

import argparse
import asyncio
import time
from argparse import Namespace
from collections.abc import Collection, Mapping
from pathlib import Path

from ..errors import COMPLETE, INCOMPLETE, InputError
from ..llm.batches.journal import Batch, read_batches
from ..redaction import redact
from ..terminal import print_table, some, warn
from .flags import add_options, settings_of

EXAMPLE = "--cancel --model gpt-6.2-sol"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.description = f"{parser.description} The replies of those that have ended are downloaded and kept."
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="only these batches, by our names or the provider's ids")
    add_options(
        parser,
        "prediction_dir",
        models="only the batches of these models, solvers or judges",
        base_url="the server that they were sent to, if a flag named it",
        api_key_env="as for the command that sent them",
    )
    action = parser.add_mutually_exclusive_group().add_argument
    action("--cancel", action="store_true", help="stop them, and keep the replies that are finished")
    action("--forget", action="store_true", help="give up the named ones and their replies; nothing is cancelled")


def run(flags: Namespace) -> int:
    from ..llm.batches.client import check_batches

    settings = settings_of(flags)
    batches = _named(_unused(settings.prediction_dir, settings.models or ()), flags.names)
    if flags.forget:
        return _forget(batches, flags.names)
    running = [batch for batch in batches if not batch.ending]
    if flags.cancel and running:
        print(f"Cancelling {some([batch.name for batch in running])}. A provider can take ten minutes over it.")
    checks = asyncio.run(check_batches(running, settings, flags.cancel))
    states = {check.batch: str(check.status) for check in checks if check.status}
    _print_table(batches, states)
    if not batches:
        print(f"{settings.prediction_dir} has no batches that are running, or whose replies are not saved in a run.")
    for problem in (problems := [check.problem for check in checks if check.problem]):
        warn(redact(problem))
    return INCOMPLETE if problems else COMPLETE


def print_batches(prediction_dir: Path) -> None:
    """For `status`, which asks no provider. It prints nothing if there are none."""
    if batches := _unused(prediction_dir):
        print()
        _print_table(batches, {})
        print("`livek12bench batches` asks the providers how far they are, and cancels with --cancel.")


def _unused(prediction_dir: Path, models: Collection[str] = ()) -> list[Batch]:
    return [
        batch for batch in read_batches(prediction_dir) if batch.unoffered() and (not models or batch.model in models)
    ]


def _named(batches: list[Batch], names: list[str]) -> list[Batch]:
    known = {name for batch in batches for name in (batch.name, batch.id)}
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"There is no batch {some(unknown)}. `livek12bench status` lists them.")
    return [batch for batch in batches if not names or batch.name in names or batch.id in names]


def _forget(batches: list[Batch], names: list[str]) -> int:
    if not names:
        raise InputError("--forget gives up paid replies, so name each batch. `livek12bench status` lists them.")
    for batch in batches:
        batch.remove()
        print(f"Gave up {batch.name}. A command that wants its calls will buy them again.")
    return COMPLETE


def _print_table(batches: list[Batch], states: Mapping[Batch, str]) -> None:
    if batches:
        header = ["batch", "model", "provider's id", "sent", "calls", "state", "replies kept"]
        print_table(header, [_row(batch, states.get(batch)) for batch in batches])
        print("The command that sent a batch, run again, saves its replies.")


def _row(batch: Batch, seen: str | None) -> list[object]:
    state = batch.ending or seen or ("sent" if batch.id else "perhaps sent")
    sent = time.strftime("%Y-%m-%d %H:%M", time.localtime(batch.at))
    return [
        batch.name,
        batch.model,
        batch.id,
        sent,
        len(batch.calls),
        state,
        len(batch.unoffered()) if batch.ending else None,
    ]
