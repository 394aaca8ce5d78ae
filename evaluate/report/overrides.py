"""A person's corrections to marks. They change a table, never the stored marks."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.documents import Row, read_rows
from ..files.tables import plain_name
from ..records import Question
from ..terminal import some
from .pool import MarkedRun, identity
from .results import Correction, Override
from .text import unguarded

_NEEDED = ("model", "id", "points")
_COLUMNS = (*_NEEDED, "note", "sample", "run")
# A comma before exactly three digits could be either mark, so it is no number.
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?\d+,(?!\d{3}\b)\d+) *(?:分|points?|pts?)?", re.I)


def read_corrections(path: Path) -> tuple[Correction, ...]:
    """A row without points is one that nobody filled in."""
    corrections = []
    for row in read_rows(path, columns=_COLUMNS, noun="override"):
        cells = {plain_name(name): _text(value) for name, value in row.fields.items()}
        if lacking := [name for name in _NEEDED if name not in cells]:
            raise InputError(
                f"{path} has no column {some(lacking)}; it has {some(list(row.fields))}. "
                "Name the columns model, id, points and note."
            )
        if cells["points"]:
            corrections.append(_correction(row, cells))
    return tuple(corrections)


def _correction(row: Row, cells: dict[str, str]) -> Correction:
    if empty := [name for name in _NEEDED if not cells[name]]:
        raise InputError(f"{row.place} has points but no {empty[0]}. Fill it in, or remove the row.")
    points, sample = _number(cells["points"]), _number(cells.get("sample") or "0")
    if points is None:
        raise InputError(f"{row.place}: points is {cells['points']!r:.40}. Write a number, such as 2.5.")
    if sample is None or sample < 0 or not sample.is_integer():
        raise InputError(f"{row.place}: sample is {cells['sample']!r:.40}. Write 0 for the first, 1 for the next.")
    note, run = cells.get("note", ""), cells.get("run", "")
    return Correction(row.place, cells["model"], cells["id"], points, note, int(sample), run)


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else unguarded(str(value).strip())


def _number(text: str) -> float | None:
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text))
    return number if match and math.isfinite(number := float(match[1].replace(",", "."))) else None


def apply_corrections(
    runs: Sequence[MarkedRun], corrections: Sequence[Correction], other_models: Collection[str] = ()
) -> tuple[list[MarkedRun], tuple[Correction, ...]]:
    """The runs with their overrides, and the corrections that were for replies outside them."""
    questions = _Questions(runs)
    models = list(dict.fromkeys(model for run in runs for model in run.scripts))
    scripts = {
        (run.info.id, model, script.question.id, script.sample): script
        for run in runs
        for model in {correction.model for correction in corrections}
        for script in run.scripts.get(model, ())
    }
    overrides: dict[str, dict[tuple[str, str, int], Override]] = defaultdict(dict)
    seen: dict[Hashable, Correction] = {}
    unused = []
    for correction in corrections:
        holders = questions.find(correction)
        if not holders or (correction.model not in models and correction.model in other_models):
            unused.append(correction)
            continue
        place, model, (first, question) = correction.place, correction.model, holders[0]
        if model not in models:
            raise InputError(f"{place}: no model {model!r} has this run. The models are {some(models)}.")
        if not 0 <= correction.points <= question.points:
            raise InputError(
                f"{place}: {correction.points:g} points are impossible on {question.id}. "
                f"Give from 0 to {question.points:g}."
            )
        target = model, question.id, correction.sample
        earlier = seen.setdefault((first.info.id, target), correction)
        if earlier.points != correction.points:
            raise InputError(f"{place} and {earlier.place} give the same reply different points. Remove one.")
        replies = {run.info.id: found for run, _ in holders if (found := scripts.get((run.info.id, *target)))}
        if not any(script.reply for script in replies.values()):
            raise InputError(
                f"{place}: {model} has no reply to {question.id} (sample {correction.sample}) to mark. "
                "Solve it first, or remove the row."
            )
        for run_id, script in replies.items():
            unchanged = script.mark and math.isclose(script.mark.points, correction.points) and not correction.note
            if script.reply and not unchanged:
                overrides[run_id][target] = Override(correction.points, correction.note, script.mark, correction.run)
    return [replace(run, overrides=overrides[run.info.id]) for run in runs], tuple(unused)


class _Questions:
    """Finds what a correction's `id` and `run` name."""

    def __init__(self, runs: Sequence[MarkedRun]) -> None:
        self._runs = {run.info.id: run for run in runs}
        self._named: dict[str, list[tuple[MarkedRun, Question]]] = defaultdict(list)
        self._numbered: dict[str, list[tuple[MarkedRun, Question]]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: run.info.mode != "e2e"):
            for question in run.questions:
                self._named[question.id].append((run, question))
                self._named[f"{run.info.id}/{question.id}"].append((run, question))
                if question.id.isdigit():  # a spreadsheet saves 007 as 7
                    self._numbered[question.id.lstrip("0") or "0"].append((run, question))

    def find(self, correction: Correction) -> list[tuple[MarkedRun, Question]]:
        """The runs that hold the question, in the mode that counts. Empty if it is not selected."""
        name, wanted = correction.id, correction.run
        if wanted and wanted not in self._runs:
            return []
        found = self._named.get(name)
        if not found and any(name.removeprefix(f"{run.info.id}/") in run.unselected for run in self._runs.values()):
            return []
        found = found or self._numbered[name]
        holders = [(run, question) for run, question in found if wanted in ("", run.info.id)]
        if not holders:
            raise InputError(
                f"{correction.place}: {wanted or some(list(self._runs))} has no question {name!r:.80}. "
                "Correct the id or, if the row is for another run, name that run in a column `run`."
            )
        if len({identity(question) for _, question in holders}) > 1:
            keys = [f"{run.info.id}/{question.id}" for run, question in holders]
            raise InputError(f"{correction.place}: several questions are called {name}. Write one of {some(keys)}.")
        return [(run, question) for run, question in holders if run.info.mode == holders[0][0].info.mode]
