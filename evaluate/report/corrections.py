"""`--overrides`: the rows of a person's file become corrections, to be stored with the replies they correct."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.documents import read_rows
from ..files.tables import plain_name
from ..records import Correction, Question, Script
from ..terminal import some
from .pool import MODES, MarkedRun, identity
from .text import unguarded

WITHDRAW = "withdraw"
_COLUMNS = ("model", "id", "points", "errors", "note", "sample", "run", "reply_id", "step", "step_id")
# A comma before exactly three digits could be either mark, so it is no number.
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?\d+,(?!\d{3}\b)\d+) *(?:分|points?|pts?)?", re.I)

ScriptKey = tuple[str, str, str, int]  # run, model, question and sample


@dataclass(frozen=True)
class Override:
    """A row of an overrides file. What it leaves empty stays as it is, unless it `withdraws` the earlier correction."""

    place: str
    model: str
    id: str
    points: float | None = None
    errors: int | None = None
    note: str = ""
    withdraws: bool = False
    sample: int = 0
    run: str = ""
    reply_id: str = ""  # the reply that the person saw, in a file that we exported
    step: int | None = None  # from 1, if `points` are for one step of the marking scheme
    step_id: str = ""  # the step that the person saw, in a file that we exported
    seconds: float | None = None  # how long that reply took, which is all that commit 1050144 exported of it


def read_overrides(path: Path) -> list[Override]:
    """A row without points or errors is one that nobody filled in."""
    overrides = []
    for row in read_rows(path, columns=_COLUMNS, noun="override"):
        given = {plain_name(name): typed_text(value) for name, value in row.fields.items()}
        needed = "model", "id", "errors" if "errors" in given else "points"
        if lacking := [name for name in needed if name not in given]:
            raise InputError(
                f"{path} has no column {some(lacking)}; it has {some(list(row.fields))}. "
                "Name the columns model, id, points and note."
            )
        cells = {name: given.get(plain_name(name), "") for name in _COLUMNS}
        if cells["points"] or cells["errors"]:
            overrides.append(_override(row.place, cells))
    return overrides


def _override(place: str, cells: dict[str, str]) -> Override:
    if empty := [name for name in ("model", "id") if not cells[name]]:
        raise InputError(f"{place} has a correction but no {empty[0]}. Fill it in, or remove the row.")
    withdrawn = [name for name in ("points", "errors") if cells[name].lower() == WITHDRAW]
    numbers: dict[str, Any] = {}
    for name, cure in (
        ("points", f"Write a number, such as 2.5, or the word {WITHDRAW}."),
        ("errors", "Write a whole number, such as 0."),
        ("sample", "Write 0 for the first, 1 for the next."),
        ("step", "Write 1 for the first step of the marking scheme, or nothing for the whole reply."),
    ):
        if cells[name] and name not in withdrawn:
            number = typed_number(cells[name])
            if number is None or (name != "points" and not (0 <= number < 10_000 and number.is_integer())):
                raise InputError(f"{place}: {name} is {cells[name]!r:.40}. {cure}")
            numbers[name] = number if name == "points" else int(number)
    texts: dict[str, Any] = {name: cells[name] for name in ("model", "id", "note", "run", "reply_id", "step_id")}
    if cells["step"] and cells["errors"]:
        raise InputError(f"{place} has both a step and errors. Give the errors in a row without a step.")
    return Override(place, withdraws=bool(withdrawn), **texts, **numbers)


def typed_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else unguarded(str(value).strip())


def typed_number(text: str) -> float | None:
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text))
    return number if match and math.isfinite(number := float(match[1].replace(",", "."))) else None


class Corrector:
    """Finds the replies that overrides name, and collects the corrections to store. It stores nothing itself."""

    def __init__(self, runs: Sequence[MarkedRun], other_models: Collection[str] = ()) -> None:
        """`other_models` have these runs but no row in the table, so it is no mistake to name them."""
        self.changes: list[tuple[str, Script, Correction]] = []  # each with its run
        self.unused: list[Override] = []  # for other runs, models or questions
        self.lapsed: list[Override] = []  # for replies that have since been replaced
        self._runs = sorted(runs, key=lambda run: MODES.index(run.info.mode))
        self._models = list(dict.fromkeys(model for run in runs for model in run.scripts))
        self._other_models = set(other_models) - set(self._models)
        self._scripts = {_key(run, script): script for run in runs for own in run.scripts.values() for script in own}
        self._seen: dict[Hashable, Override] = {}
        self._named: dict[str, list[tuple[MarkedRun, Question]]] = defaultdict(list)
        self._numbered: dict[str, list[tuple[MarkedRun, Question]]] = defaultdict(list)
        for run in self._runs:
            for question in run.questions:
                for prefix in ("", *(f"{name}/" for name in _names(run))):
                    self._named[prefix + question.id].append((run, question))
                if question.id.isdigit():  # a spreadsheet saves 007 as 7
                    self._numbered[question.id.lstrip("0") or "0"].append((run, question))

    def apply(self, overrides: Iterable[Override]) -> None:
        for override in overrides:
            if not (keys := self._replies(override)):
                self.unused.append(override)
                continue
            earlier = self._seen.setdefault((keys[0], override.step), override)
            for what in ("points", "errors"):
                values = getattr(earlier, what), getattr(override, what)
                if (None not in values and values[0] != values[1]) or earlier.withdraws != override.withdraws:
                    places = f"{override.place} and {earlier.place}"
                    raise InputError(f"{places} give the same reply different {what}. Remove one.")
            if current := [key for key in keys if not _has_lapsed(override, self._scripts[key])]:
                self._correct(current, override)
            else:
                self.lapsed.append(override)

    def adopt(self, overrides: Iterable[Override]) -> list[Override]:
        """Those of an earlier release's workbook, which held them nowhere else. Returns those for other tables."""
        waiting = []
        for override in overrides:
            try:
                keys = self._replies(override)
            except InputError:
                keys = []
            scripts = {key: self._scripts[key] for key in keys}
            fresh = [key for key, one in scripts.items() if not (one.corrections or _has_lapsed(override, one))]
            self._correct(fresh, override)
            waiting += [] if keys else [override]
        return waiting

    def corrected(self, run: MarkedRun) -> MarkedRun:
        """As it will be read once the changes are stored."""
        scripts = {model: [self._scripts[_key(run, script)] for script in own] for model, own in run.scripts.items()}
        return replace(run, scripts=scripts)

    def _correct(self, keys: Sequence[ScriptKey], override: Override) -> None:
        for key in keys:
            script = self._scripts[key]
            if correction := (_correction if override.step is None else _step_correction)(override, script):
                self.changes.append((key[0], script, correction))
                self._scripts[key] = replace(script, corrections=(*script.corrections, correction))

    def _replies(self, override: Override) -> list[ScriptKey]:
        """The reply in each run that holds it, in the mode that counts. Empty if it is not in this table."""
        place, model = override.place, override.model
        if not (holders := self._questions(override)) or model in self._other_models:
            return []
        question = holders[0][1]
        if model not in self._models:
            raise InputError(f"{place}: no model {model!r} has this run. The models are {some(self._models)}.")
        if override.step is None and not 0 <= (override.points or 0) <= question.points:
            raise InputError(
                f"{place}: {override.points:g} points are impossible on {question.id}. "
                f"Give from 0 to {question.points:g}."
            )
        keys = [(run.info.id, model, question.id, override.sample) for run, _ in holders]
        if not (keys := [key for key in keys if key in self._scripts and self._scripts[key].reply]):
            raise InputError(
                f"{place}: {model} has no reply to {question.id} (sample {override.sample}) to mark. "
                "Solve it first, or remove the row."
            )
        return keys

    def _questions(self, override: Override) -> list[tuple[MarkedRun, Question]]:
        name, wanted = override.id, override.run
        runs = [run for run in self._runs if not wanted or wanted in _names(run)]
        found = self._named.get(name)
        if not runs or (not found and any({name, name.partition("/")[2]} & run.unselected for run in runs)):
            return []
        holders = [pair for pair in found or self._numbered[name] if any(pair[0] is run for run in runs)]
        if not holders:
            raise InputError(
                f"{override.place}: {wanted or some([run.info.id for run in runs])} has no question {name!r:.80}. "
                "Correct the id or, if the row is for another run, name that run in a column `run`."
            )
        if len({identity(question) for _, question in holders}) > 1:
            keys = [f"{run.info.id}/{question.id}" for run, question in holders]
            raise InputError(f"{override.place}: several questions are called {name}. Write one of {some(keys)}.")
        first, question = holders[0]
        return [
            (run, other)
            for run, other in self._named[question.id]
            if run.info.mode == first.info.mode and identity(other) == identity(question)
        ]


def _names(run: MarkedRun) -> list[str]:
    return [run.info.id, *run.overlapping]


def _key(run: MarkedRun, script: Script) -> ScriptKey:
    return run.info.id, script.model, script.question.id, script.sample


def _has_lapsed(override: Override, script: Script) -> bool:
    """A row that names no reply was meant for an earlier one, if it is stored for that and never was for this."""
    assert script.reply
    if override.step_id and override.step_id not in _step_ids(script):
        return True
    if override.reply_id:
        return override.reply_id != script.reply.id
    if override.seconds is not None:
        return not math.isclose(override.seconds, script.reply.seconds or 0, abs_tol=0.001)
    said = override.points, override.errors, override.note
    replies = {one.reply for one in script.corrections if (one.points, one.errors, one.note) == said}
    if override.step is not None:
        name = "".join(_step_ids(script)[override.step - 1 : override.step])
        own = (one for one in script.corrections if name in one.steps)
        replies = {one.reply for one in own if (one.steps[name], None, one.step_notes.get(name, "")) == said}
    return not override.withdraws and bool(replies) and script.reply.id not in replies


def _correction(override: Override, script: Script) -> Correction | None:
    """What to store so that the reply stands as the row says. None if it does already."""
    assert script.reply
    judged = script.mark.points if script.mark else None
    counted = script.critique.errors if script.critique else None
    held, now = script.correction or Correction(script.reply.id), script.corrected()
    held = replace(held, points=now.mark.points if now.mark and held.points is not None else None)
    kept = Correction(held.reply) if override.withdraws else held
    errors = kept.errors if override.errors is None else None if override.errors == counted else override.errors
    points = kept.points if override.points is None else override.points
    # A row may repeat the judges' mark, as every row of an export does. Only a note makes that a person's own mark.
    is_judges = points is not None and judged is not None and math.isclose(points, judged)
    if is_judges and not (override.note and errors is None):
        points = None
    note = "" if points is None and errors is None else override.note or kept.note
    if (points, errors, note, kept.steps) == (held.points, held.errors, held.note, held.steps):
        return None
    return replace(kept, points=points, out_of=script.question.points, errors=errors, note=note)


def _step_ids(script: Script) -> list[str]:
    return script.steps.scheme.step_ids if script.steps else []


def _step_correction(override: Override, script: Script) -> Correction | None:
    """As `_correction`, for one step. The reply's other corrections stay."""
    assert script.reply and override.step is not None
    name, ids, steps = script.question.id, _step_ids(script), script.steps
    if not (steps and ids):
        cure = "Leave `step` empty to mark the whole reply" if steps else "Run evaluate --steps first"
        raise InputError(f"{override.place}: {script.model} has no marks for single steps of {name}. {cure}.")
    place = ids.index(override.step_id) if override.step_id else override.step - 1
    if not 0 <= place < len(ids):
        raise InputError(f"{override.place}: {name} has no step {override.step}. Give from 1 to {len(ids)}.")
    if not 0 <= (override.points or 0) <= (most := steps.scheme.steps[place].points):
        raise InputError(
            f"{override.place}: {override.points:g} points are impossible for step {place + 1} of {name}. "
            f"Give from 0 to {most:g}."
        )
    held = script.correction or Correction(script.reply.id)
    points = {step: one for step, one in held.steps.items() if step != ids[place]}
    notes = {step: one for step, one in held.step_notes.items() if step != ids[place]}
    if override.points is not None and (override.note or not math.isclose(override.points, steps.awards[place])):
        points[ids[place]], notes[ids[place]] = override.points, override.note or held.step_notes.get(ids[place], "")
    return None if (points, notes) == (held.steps, held.step_notes) else replace(held, steps=points, step_notes=notes)
