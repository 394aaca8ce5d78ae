"""`audit` draws replies for a person to mark blind, and `metric --audit` stores the marks with those replies."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from ..errors import InputError
from ..records import AuditDraw, AuditMark, Question, Script
from ..report.audit import FINAL_ANSWERS, KINDS, STEPS, Judged, Kind, draw, judged_replies, out_of, sheet_name
from ..report.audit_sheet import Entry, check_replaceable, checked, read_sheet, sheet_row, write_sheet
from ..report.pool import pool_runs
from ..report.results import LEFT_OUT, Attempt
from ..settings import Settings
from ..store.paths import find_runs
from ..store.sample import Sample
from ..terminal import some, warn
from .opening import open_run, stored_models
from .selection import Selection, selections_of_runs
from .tabulating import marked_runs

# What to store: by the place of a selection and a model, each record with its question and sample.
Changes = dict[tuple[int, str], list[tuple[Question, int, AuditDraw | AuditMark]]]


@dataclass(frozen=True)
class Drawn:
    kind: Kind
    rows: int
    filled: int  # with marks that were stored earlier
    judged: int  # the replies that they were drawn from
    by_model: Mapping[str, int]
    has_figures: bool
    has_steps: bool  # step marks that this sheet does not audit


def draw_sheet(chosen: Sequence[Selection], settings: Settings, size: int, path: Path) -> Drawn:
    if not (isinstance(size, int) and size > 0):
        raise InputError(f"--sample cannot be {size!r}. Give the number of replies to mark, such as 60.")
    check_replaceable(path)
    kind = STEPS if settings.steps else FINAL_ANSWERS
    runs = marked_runs(chosen, settings)
    attempts = {model: list(chain(*own)) for model, own in pool_runs(runs).attempts.items()}
    judged = {model: judged_replies(own, kind) for model, own in attempts.items()}
    has_steps = any(one.script.steps and one.script.steps.votes for one in chain(*attempts.values()))
    _check_marked(attempts, judged, kind, has_steps)

    earlier = [one for reply in chain(*judged.values()) for one in reply.script.audit_draws]
    latest = max(earlier, key=lambda one: one.time).seed if earlier else 0
    seed = latest if settings.seed is None else settings.seed
    rows = draw(judged, size, seed)
    name, places = sheet_name(rows), {selection.run_id: place for place, selection in enumerate(chosen)}
    changes: Changes = defaultdict(list)
    for number, (code, replies) in enumerate(rows.items(), 1):
        for reply in replies:
            script = reply.script
            if not any((one.sheet, one.seed) == (name, seed) for one in script.audit_draws):
                change = script.question, script.sample, AuditDraw(code, seed, name, number)
                changes[places[reply.attempt.run], script.model].append(change)
    _store(chosen, changes)  # first, so that no sheet has a code that means nothing

    served = (reply.script.reply.served_model for reply in chain(*rows.values()) if reply.script.reply)
    names = {*judged, *filter(None, served)}
    firsts = [max(replies, key=lambda reply: reply.points is not None) for replies in rows.values()]
    methods = {(run.info.id, model): method for run in runs for model, method in run.methods.items()}
    write_sheet(path, [sheet_row(one, kind, methods[one.attempt.run, one.script.model], names) for one in firsts], kind)
    counts = Counter(reply.script.model for reply in chain(*rows.values()))
    return Drawn(
        kind,
        rows=len(rows),
        filled=sum(reply.points is not None for reply in firsts),
        judged=len({reply.code for reply in chain(*judged.values())}),
        by_model={model: counts[model] for model in judged if judged[model]},
        has_figures=any(reply.script.question.images for reply in firsts),
        has_steps=has_steps and kind is not STEPS,
    )


def _check_marked(
    attempts: Mapping[str, Sequence[Attempt]], judged: Mapping[str, Sequence[Judged]], kind: Kind, has_steps: bool
) -> None:
    unfinished = [
        model
        for model, own in attempts.items()
        if not all(kind.mark_of(one.uncorrected or one.script) for one in own if one.state != LEFT_OUT)
    ]
    command = "evaluate --steps" if kind is STEPS else "evaluate"
    if not any(judged.values()):
        cure = f"Run {command} first." if unfinished else "Marks by rule are exact, and need no audit."
        hint = " To audit the steps, pass --steps." * (has_steps and kind is not STEPS)
        raise InputError(f"No judge has marked the {kind.name} of these replies. {cure}{hint}")
    if unfinished:
        warn(
            f"Some replies of {some(unfinished)} have no mark yet, so there is no score to correct. After {command}, "
            "run audit again: any of them that the sample takes come as further rows."
        )


def store_marks(chosen: Sequence[Selection], paths: Sequence[Path]) -> None:
    """For every model and question of these runs, in the table or not. Nothing is stored until all is checked."""
    changes: Changes = defaultdict(list)
    changed = set()
    for place, entry, script, _ in _find(chosen, paths):
        stored = script.audit_mark(entry.code) or AuditMark(entry.code, None)
        mark = AuditMark(entry.code, entry.points, "" if entry.withdraws else entry.note or stored.note)
        if (mark.points, mark.note) != (stored.points, stored.note):
            changes[place, script.model].append((script.question, script.sample, mark))
        if stored.points not in (None, mark.points):
            changed.add(entry.code)
    _store(chosen, changes)
    if changed:
        warn(f"Audit marks that were stored earlier ({len(changed)}) were replaced: {some(sorted(changed))}.")


def audited_replies(path: Path, settings: Settings) -> list[tuple[Entry, Script, Sample]]:
    """The reply behind each filled row of a sheet, in whichever run it was drawn from."""
    codes = re.compile("|".join(entry.code for entry in read_sheet(path)).encode())
    run_ids = {
        files.predictions.stem: None
        for _, files in find_runs(settings.prediction_dir)
        if any(file.exists() and codes.search(file.read_bytes()) for file in (files.predictions, files.journal))
    }
    everything = replace(settings, subject=(), limit=None, include_flagged=True)
    found = _find(selections_of_runs(list(run_ids), everything), [path])
    replies = {entry.code: (entry, script, sample) for _, entry, script, sample in found if not entry.withdraws}
    return sorted(replies.values(), key=lambda one: (len(one[0].place), one[0].place))


def _find(chosen: Sequence[Selection], paths: Sequence[Path]) -> list[tuple[int, Entry, Script, Sample]]:
    """Each reply that a filled row means, with the place of its selection."""
    entries, found, drawn = _filled(paths), [], set()
    for place, script, sample in _drawn_scripts(chosen) if entries else ():
        for code in sorted({one.code for one in script.audit_draws} & entries.keys()):
            drawn.add(code)
            if KINDS[code[0]].code_of(script) == code:
                found.append((place, checked(entries[code], out_of(script)), script, sample))
    current = {entry.code for _, entry, _, _ in found}
    unknown = [entry for code, entry in entries.items() if code not in drawn]
    if entries and not drawn:
        runs = some([selection.run_id for selection in chosen]) or "a run of this predictions folder"
        raise InputError(
            f"No code of {some(list(map(str, paths)))} was drawn from {runs}. Name the questions and the folder that "
            "audit was given. If a colleague drew the sheet, first take in their folder, with import-replies."
        )
    if unknown:
        warn(f"Audit marks for other runs, or mistyped codes ({len(unknown)}), were not used: {unknown[0].place}.")
    if lapsed := [entry for code, entry in entries.items() if code in drawn - current]:
        warn(
            f"Audit marks whose reply, question, key or scheme has since changed ({len(lapsed)}) have lapsed, the "
            f"first at {lapsed[0].place}. Run audit again to draw from the replies as they are now."
        )
    return found


def _filled(paths: Sequence[Path]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for path in paths:
        filled = [entry for entry in read_sheet(path) if entry.points is not None or entry.withdraws]
        if not filled:
            warn(f"{path} has no row with points. Fill in that column, and save the file.")
        for entry in filled:
            if (earlier := entries.setdefault(entry.code, entry)).points != entry.points:
                raise InputError(f"{earlier.place} and {entry.place} give {entry.code} different points. Remove one.")
    return entries


def _drawn_scripts(chosen: Sequence[Selection]) -> Iterator[tuple[int, Script, Sample]]:
    for place, selection in enumerate(chosen):
        for model in stored_models(selection):
            with open_run(selection, model) as run:
                for script in (script for script in run.scripts(run.paper.questions) if script.audit_draws):
                    yield place, script, run.sample(script.question, script.sample)


def _store(chosen: Sequence[Selection], changes: Changes) -> None:
    for (place, model), records in changes.items():
        with open_run(chosen[place], model, write=True) as run:
            for question, sample, record in records:
                run.save_record(question, sample, record)
