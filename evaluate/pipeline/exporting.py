"""The requests that `solve` would send, as a file for `vllm run-batch` or a provider's batch page."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.storage import json_bytes, replacing
from ..llm.batches.rows import offline_route, request_row
from ..llm.client import Request, to_messages
from ..llm.faults import CallError
from ..llm.fitting import Fitter
from ..llm.routes import Route
from ..llm.session import Session
from ..records import Call, Question
from ..settings import Settings
from ..store import fingerprints
from .opening import open_run
from .selection import Selection
from .solving import Solver, labelled_models
from .stages import selections_to_solve


def row_name(selection: Selection, question: Question, index: int) -> str:
    """A `custom_id` that no longer fits once the question has changed, or in another mode."""
    check = fingerprints.digest(fingerprints.of_text(question), selection.sitting.settings.mode)
    return f"{question.id}|{index}|{check[:8]}"


def export_prompts(settings: Settings, output: Path) -> tuple[int, int]:
    """Returns how many requests were written, and how many samples have their replies already."""
    chosen = selections_to_solve(settings)
    label, *others = labelled_models(settings)
    if others:
        raise InputError("A file of requests is for one model. Give one --model.")
    _check_replaceable(output)
    solvers = []
    for selection in chosen:
        selection.benchmark.prepare(selection.questions, selection.sitting)
        with open_run(selection, label) as run:
            solvers.append(Solver(selection, run, Session(replace(settings, dry_run=True), "export")))
    written = set()
    with replacing(output) as file:
        for row in (row for solver in solvers for row in _rows(solver)):
            if row["custom_id"] not in written:  # the same question in two papers
                written.add(row["custom_id"])
                file.write(json_bytes(row) + b"\n")
    return len(written), sum(solver.reused for solver in solvers)


def _rows(solver: Solver) -> Iterator[dict[str, Any]]:
    route = offline_route(solver.model, solver.settings)
    fitter = Fitter(route)
    for asked in solver.requests.values():
        if not asked.is_cached:
            name = row_name(solver.selection, asked.question, asked.index)
            try:
                yield _row(name, asked.call, route, fitter)
            except CallError as error:
                raise InputError(f"{solver.model} does not take these settings: {error}") from None


def _row(name: str, call: Call, route: Route, fitter: Fitter) -> dict[str, Any]:
    try:
        return request_row(
            name, Request(route, to_messages(call.prompt), fitter.first(call).max_tokens, 0, fitter.params(call))
        )
    except CallError as error:
        if error.dropped and fitter.leave_out(call, error.dropped):
            return _row(name, call, route, fitter)
        raise


def _check_replaceable(output: Path) -> None:
    """A typing error must not put requests in the place of their results, or of a paper."""
    if output.is_file() and output.stat().st_size:
        with output.open("rb") as file:
            start = file.read(2000)
        if b'"custom_id"' not in start or b'"method"' not in start:
            raise InputError(f"{output} exists, and is not a file of requests. Give --output another name.")
