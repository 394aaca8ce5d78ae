"""`import-replies`: takes replies that were made elsewhere into the store. A stored reply is never lost."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import COMPLETE, INCOMPLETE, InputError
from ..records import Question, Reply
from ..settings import Settings
from ..store import fingerprints
from ..store.manifest import Manifest, read_manifest
from ..store.original import Filters
from ..store.paths import RunFiles, run_files
from ..store.run import Run
from ..terminal import some
from .exporting import row_name
from .opening import has_run, open_run, overlapping_paper, overlapping_runs
from .reply_files import Foreign, read_replies
from .selection import Selection, selections

STAGE = "import-replies"


@dataclass
class Imported:
    model: str
    added: int = 0
    known: int = 0  # stored already, word for word
    kept: list[str] = field(default_factory=list)  # ids whose stored reply differs, and stands
    unknown: list[str] = field(default_factory=list)
    failures: Counter[str] = field(default_factory=Counter)
    missing: list[str] = field(default_factory=list)
    predictions: list[Path] = field(default_factory=list)

    @property
    def status(self) -> int:
        return INCOMPLETE if self.missing else COMPLETE


def import_replies(settings: Settings, path: Path) -> Imported:
    if len(settings.models or ()) != 1:
        raise InputError("Say whose replies these are, with one --model.")
    (model,) = settings.models or ()
    chosen = selections(settings, solving=True)
    imported = Imported(settings.label or model)
    is_store = path.is_dir() or RunFiles(path).manifest.is_file()
    rows = [] if is_store else read_replies(path, model, chosen[0].sitting.settings)
    with contextlib.ExitStack() as stack:
        pairs = [(one, stack.enter_context(open_run(one, imported.model, write=True))) for one in chosen]
        if is_store:
            _merge(path, model, pairs, imported)
        else:
            _take_rows(path, rows, pairs, settings, imported)
    for selection, run in pairs:
        imported.missing += [script.question.id for script in run.scripts(selection.questions) if not script.reply]
        imported.predictions += [run.files.predictions] if has_run(selection, run.model) else []
    return imported


def _take_rows(
    path: Path, rows: Sequence[Foreign], pairs: Sequence[tuple[Selection, Run]], settings: Settings, imported: Imported
) -> None:
    homes = defaultdict(list)
    for selection, run in pairs:
        for question in selection.questions:
            homes[question.id].append((selection, run, question))
    unselected = {question.id for selection, _ in pairs for question in selection.sitting.paper.questions}
    placed: list[tuple[Run, Question, int, Foreign]] = []
    seen: Counter[str] = Counter()
    for row in _retries_last(rows):
        question_id, *marks = [row.name] if row.name in homes else row.name.rsplit("|", 2)
        index = int(marks[0]) if marks and marks[0].isdecimal() and len(marks[0]) < 5 else seen[row.name]
        seen[row.name] += 1
        fitting = [
            home for home in homes.get(question_id, ()) if not marks or row_name(home[0], home[2], index) == row.name
        ]
        if fitting[1:] and not marks:
            runs = some([selection.run_id for selection, _, _ in fitting])
            raise InputError(f"{path}: the id {row.name} is in several papers: {runs}. Import one paper at a time.")
        placed += [(run, question, index, row) for _, run, question in fitting]
        if not fitting and (question_id in homes or question_id not in unselected):
            imported.unknown.append(row.name)
    if not placed:
        raise InputError(
            f"{path} has no reply to these questions. Its ids are {some([row.name for row in rows], 3)}, and theirs "
            f"are {some(list(homes), 3)}. Give the selection flags and the --mode that the prompts were made with."
        )
    counts = {(run, question.id): index + 1 for run, question, index, _ in sorted(placed, key=lambda one: one[2])}
    for run, question, index, row in placed:
        if row.reply:
            _take(run, question, index, row.reply, counts[run, question.id], settings.overwrite, imported)
        else:
            imported.failures[row.failure] += 1


def _retries_last(rows: Sequence[Foreign]) -> Iterator[Foreign]:
    """A failed row that a later one made good holds no place. Others hold the last places of their id."""
    yield from (answered := [row for row in rows if row.reply])
    counts = Counter(row.name for row in answered)
    most = max(counts.values(), default=1)
    for row in rows:
        if not row.reply and counts[row.name] < most:
            counts[row.name] += 1
            yield row


def _take(
    run: Run, question: Question, index: int, reply: Reply, count: int, overwrite: bool, imported: Imported
) -> None:
    sample = run.sample(question, index)
    stored = sample.reply if sample.answers(question) else None
    if stored and (stored.text, stored.reasoning) == (reply.text, reply.reasoning):
        imported.known += 1
    elif stored and not (overwrite and sample.fingerprint.get("origin") == fingerprints.IMPORTED):
        imported.kept.append(question.id)
    else:
        fingerprint = fingerprints.of_imported_row(question)
        run.save_reply(question, index, reply, run.model, fingerprint, count)
        imported.added += 1


def _merge(path: Path, model: str, pairs: Sequence[tuple[Selection, Run]], imported: Imported) -> None:
    """A colleague's predictions folder, the folder of one model in it, or one of its files."""
    found = [(selection, run, theirs) for selection, run in pairs for theirs in _their_runs(path, model, selection)]
    if not found:
        runs = some([selection.run_id for selection, _ in pairs])
        raise InputError(f"{path} has no predictions of {model} for the run {runs}. Check --model and the selection.")
    for selection, run, theirs in found:
        in_paper = {question.id for question in theirs.paper.questions}
        imported.unknown += [name for name in theirs.entries if name not in in_paper]
        fitting = []
        for question in selection.questions:
            sample = theirs.sample(question, 0)
            if sample.answers(question):
                fitting.append(question)
            elif sample.reply:
                imported.failures["the reply is to another wording of the question"] += 1
        for script in theirs.scripts(fitting):
            ours = run.sample(script.question, script.sample).reply
            if script.reply and ours and ours.text != script.reply.text:
                imported.kept.append(script.question.id)
            elif script.reply:
                imported.added, imported.known = imported.added + (not ours), imported.known + bool(ours)
        if run.take_over(theirs, fitting):
            sources = dict.fromkeys([*run.manifest.stages.get(STAGE, {}).get("from", ()), path.name])
            run.manifest.stages = theirs.manifest.stages | run.manifest.stages | {STAGE: {"from": list(sources)}}


def _their_runs(path: Path, model: str, selection: Selection) -> list[Run]:
    sitting, runs = selection.sitting, []
    sources = {selection.run_id: sitting.source} | (overlapping_runs(selection) if path.is_dir() else {})
    for run_id, source in sources.items():
        places = (
            [run_files(path, model, run_id), RunFiles(path / f"{run_id}.json")] if path.is_dir() else [RunFiles(path)]
        )
        if files := next((files for files in places if files.exist()), None):
            manifest = read_manifest(files.manifest) or Manifest(model, source, sitting.settings.mode)
            if (manifest.source.benchmark, manifest.mode) != (source.benchmark, sitting.settings.mode):
                raise InputError(
                    f"{files.predictions} is a run of {manifest.source.benchmark} in {manifest.mode} mode. "
                    "Give the same --benchmark and --mode."
                )
            paper = sitting.paper if run_id == selection.run_id else overlapping_paper(selection, source)
            runs.append(Run(files, replace(manifest, source=source), paper, Filters(), writable=False))
    return runs
