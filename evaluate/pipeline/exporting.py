"""The requests that `solve` would send, as a file for `vllm run-batch` or a provider's batch page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..engine.fitting import Fitter
from ..errors import InputError
from ..files.storage import json_bytes, replacing
from ..llm.batches.rows import offline_route, request_row
from ..llm.client import Request
from ..llm.faults import CallError
from ..llm.messages import to_messages
from ..records import Question
from ..settings import Settings
from ..store import fingerprints
from .entrance import to_solve
from .opening import open_run
from .selection import Selection
from .solving import SolveStage, labelled_models


def row_name(selection: Selection, question: Question, index: int) -> str:
    """A `custom_id` that no longer fits once the question has changed, or in another mode."""
    check = fingerprints.digest(fingerprints.of_text(question), selection.sitting.settings.mode)
    return f"{question.id}|{index}|{check[:8]}"


def export_prompts(settings: Settings, output: Path) -> tuple[int, int]:
    """Returns how many requests were written, and how many samples have their replies already."""
    chosen = to_solve(settings)
    label, *others = labelled_models(settings)
    if others:
        raise InputError("A file of requests is for one model. Give one --model.")
    _check_replaceable(output)
    stages = []
    for selection in chosen:
        selection.benchmark.prepare(selection.questions, selection.sitting)
        with open_run(selection, label) as run:
            stages.append(SolveStage(selection, run, settings))
    written = set()
    with replacing(output) as file:
        for row in (row for stage in stages for row in _rows(stage)):
            if row["custom_id"] not in written:  # the same question in two papers
                written.add(row["custom_id"])
                file.write(json_bytes(row) + b"\n")
    return len(written), sum(stage.reused for stage in stages)


def _rows(stage: SolveStage) -> Iterator[dict[str, Any]]:
    route = offline_route(stage.model, stage.settings)
    fitter = Fitter(route)
    for errand in stage.errands.values():
        if errand.needs():
            call = errand.call
            request = Request(route, to_messages(call.prompt), fitter.first(call).max_tokens, 0, fitter.params(call))
            try:
                yield request_row(row_name(stage.selection, errand.question, errand.index), request)
            except CallError as error:
                raise InputError(f"{stage.model} does not take these settings: {error}") from None


def _check_replaceable(output: Path) -> None:
    """A slip of the hand must not put requests in the place of their results, or of a paper."""
    if output.is_file() and output.stat().st_size:
        with output.open("rb") as file:
            start = file.read(2000)
        if b'"custom_id"' not in start or b'"method"' not in start:
            raise InputError(f"{output} exists, and is not a file of requests. Give --output another name.")
