"""`evaluate --native`: takes another tool's replies into the store."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..store import fingerprints
from ..store.run import Run
from .opening import open_run
from .selection import Selection


def import_native(
    stack: contextlib.ExitStack, chosen: Sequence[Selection], path: Path, models: Sequence[str]
) -> list[tuple[Selection, Run]]:
    pairs = [
        (selection, stack.enter_context(open_run(selection, model, write=True)))
        for selection in chosen
        for model in models or selection.benchmark.native_models(path)
    ]
    if not pairs:
        raise InputError(f"No model's replies were found in {path}. Name the model with --model.")
    for pair in pairs:
        _take_native(path, *pair)
    return pairs


def _take_native(path: Path, selection: Selection, run: Run) -> None:
    """A reply that we paid for is never replaced: the benchmark's own files often hold only a part of it."""
    replies = selection.benchmark.read_native(path, run.model, selection.sitting)
    for question in selection.questions:
        samples = replies.get(question.id, ())
        for index, reply in enumerate(samples):
            stored = run.sample(question, index)
            known = stored.reply
            if known and stored.fingerprint.get("origin") != fingerprints.IMPORTED:
                continue
            if not known or (known.text, known.reasoning) != (reply.text, reply.reasoning):
                fingerprint = fingerprints.of_foreign_reply(fingerprints.IMPORTED, question)
                run.save_reply(question, index, reply, run.model, fingerprint, len(samples))
