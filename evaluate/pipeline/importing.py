"""`import-replies`: takes replies that were made elsewhere into the store. No reply is lost, ours or theirs."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import COMPLETE, INCOMPLETE, InputError
from ..files.storage import locked
from ..grading import split_thinking
from ..llm.routes import is_same_model
from ..records import SOLVER, Paper, Question, Reply
from ..settings import Settings
from ..store import fingerprints
from ..store.conversion import Filters
from ..store.manifest import Manifest, read_manifest
from ..store.paths import RunFiles, find_runs, model_folder, run_files
from ..store.predictions import read_contents, read_predictions
from ..store.run import Run
from ..store.sample import PaidCall
from ..store.steps import Drafts
from ..terminal import some, warn
from .exporting import row_name
from .opening import has_run, model_name, open_run, overlapping_paper, overlapping_runs, read_run
from .reply_files import ForeignReply, read_replies
from .selection import Selection, selections
from .solving import labelled_models, step_description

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


@dataclass(frozen=True)
class _Merge:
    """A colleague's run, and ours of the same model."""

    ours: Run
    theirs: Run
    questions: Sequence[Question]
    imported: Imported


def import_replies(settings: Settings, path: Path) -> list[Imported]:
    """One result for each model. If a reply differs from a stored one, nothing is imported without `--overwrite`."""
    is_store = path.is_dir() or RunFiles(path).manifest.is_file()
    has_source = settings.split or settings.json_paths or settings.benchmark
    if not is_store and len(settings.models or ()) != 1:
        raise InputError("Say whose replies these are, with one --model.")
    if (settings.label or settings.step is not None) and len(settings.models or ()) != 1:
        raise InputError("--label and --step name one model's replies. Say whose, with one --model.")
    if is_store and not has_source:
        return _import_every_run(path, settings)
    chosen = selections(settings, solving=True)
    models = settings.models or tuple(dict.fromkeys(model for model, _ in _runs_in(path, chosen)))
    if not models:
        raise InputError(f"{path} has no predictions for the run {some([one.run_id for one in chosen])}.")
    labels = labelled_models(replace(settings, models=models))
    results = {label: Imported(label) for label in labels}
    rows = [] if is_store else read_replies(path, models[0], settings)
    with contextlib.ExitStack() as stack:
        runs = {
            label: [(one, stack.enter_context(open_run(one, label, write=True))) for one in chosen] for label in labels
        }
        if is_store:
            _merge(
                [one for label, model in labels.items() for one in _merges(path, model, runs[label], results[label])],
                path,
                settings,
            )
        for label, pairs in () if is_store else runs.items():
            _take_rows(path, rows, pairs, settings, results[label])
        for label, pairs in runs.items() if settings.step is not None else ():
            for _, run in pairs:
                run.describe("solve", run.manifest.stages.get("solve", {}) | step_description(label, settings))
    for label, pairs in runs.items():
        for selection, run in pairs:
            results[label].missing += [one.question.id for one in run.scripts(selection.questions) if not one.reply]
            results[label].predictions += [run.files.predictions] if has_run(selection, label) else []
    return list(results.values())


def _refuse_other_replies(path: Path, run: Run, ids: Sequence[str], settings: Settings) -> None:
    if ids and not settings.overwrite:
        raise InputError(
            f"{path} has other replies to {len(set(ids))} questions than {run.files.predictions}: "
            f"{some(list(dict.fromkeys(ids)))}. Nothing was imported, since the score would be a blend of two runs. "
            "Store them apart, with --label or --run-id. With --overwrite they replace earlier imported replies, "
            "and are kept unscored beside those that were paid for here."
        )


def _differ(one: Reply, other: Reply) -> bool:
    """An earlier release dropped some thinking on import, and left some in the text. Such a reply is the same."""
    is_same_text = one.text == other.text or split_thinking(one.text)[1] == split_thinking(other.text)[1]
    return not is_same_text or bool(one.reasoning and other.reasoning and one.reasoning != other.reasoning)


# Rows of a file


def _take_rows(
    path: Path,
    rows: Sequence[ForeignReply],
    pairs: Sequence[tuple[Selection, Run]],
    settings: Settings,
    imported: Imported,
) -> None:
    placed = _place_rows(path, rows, pairs, imported)
    first: dict[tuple[Run, str, int], Reply] = {}
    differing: defaultdict[Run, list[str]] = defaultdict(list)
    for run, question, index, row in placed:
        if row.reply and _differ(first.setdefault((run, question.id, index), row.reply), row.reply):
            raise InputError(f"{path} has two different replies under the id {row.name}. Remove one of those rows.")
        if row.reply and (stored := run.reply(question, index)) and _differ(stored, row.reply):
            differing[run].append(question.id)
    for run, ids in differing.items():
        _refuse_other_replies(path, run, ids, settings)
    counts = {(run, question.id): index + 1 for run, question, index, _ in sorted(placed, key=lambda one: one[2])}
    for run, question, index, row in placed:
        if row.reply:
            _take(run, question, index, row.reply, counts[run, question.id], imported)
        else:
            imported.failures[row.failure] += 1


def _place_rows(
    path: Path, rows: Sequence[ForeignReply], pairs: Sequence[tuple[Selection, Run]], imported: Imported
) -> list[tuple[Run, Question, int, ForeignReply]]:
    """Each row with its run, its question and the number of its sample."""
    homes = defaultdict(list)
    for selection, run in pairs:
        for question in selection.questions:
            homes[question.id].append((selection, run, question))
    unselected = {question.id for selection, _ in pairs for question in selection.sitting.paper.questions}
    placed: list[tuple[Run, Question, int, ForeignReply]] = []
    seen: Counter[str] = Counter()
    for row in _failures_last(rows):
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
    return placed


def _failures_last(rows: Sequence[ForeignReply]) -> Iterator[ForeignReply]:
    """A failed row that a later one made good is no sample. Others are the last samples of their id."""
    yield from (answered := [row for row in rows if row.reply])
    counts = Counter(row.name for row in answered)
    most = max(counts.values(), default=1)
    for row in rows:
        if not row.reply and counts[row.name] < most:
            counts[row.name] += 1
            yield row


def _take(run: Run, question: Question, index: int, reply: Reply, count: int, imported: Imported) -> None:
    sample, stored = run.sample(question, index), run.reply(question, index)
    was_imported = sample.fingerprint.get("origin") == fingerprints.IMPORTED
    fingerprint = fingerprints.of_imported_row(question)
    if stored and not _differ(stored, reply) and not (was_imported and reply.reasoning and not stored.reasoning):
        imported.known += 1
    elif stored and not was_imported:
        imported.kept.append(question.id)
        name = fingerprints.unused(fingerprints.digest(reply.text, reply.reasoning))
        run.save_call(question, index, PaidCall(SOLVER, run.model, name, reply))
    else:
        run.save_reply(question, index, reply, run.model, fingerprint, count)
        imported.added += 1


# A colleague's predictions: their folder, one model's folder in it, or one run's file


def _runs_in(path: Path, chosen: Sequence[Selection] = ()) -> list[tuple[str, RunFiles]]:
    """Each with its model's name. With `chosen`, only those that have some of its questions."""
    own = (
        [RunFiles(path)]
        if path.is_file()
        else [
            RunFiles(file.with_name(file.name.replace(".manifest.json", ".json")))
            for file in sorted(path.glob("*.manifest.json"))
        ]
    )
    found = [(manifest.model, files) for files in own if files.exist() and (manifest := read_manifest(files.manifest))]
    found += [(model_name(folder, files, path), files) for folder, files in (find_runs(path) if path.is_dir() else ())]
    wanted = {run_id for selection in chosen for run_id in (selection.run_id, *overlapping_runs(selection))}
    return [
        (model, files) for model, files in found if not chosen or path.is_file() or files.predictions.stem in wanted
    ]


def _merges(path: Path, model: str, pairs: Sequence[tuple[Selection, Run]], imported: Imported) -> Iterator[_Merge]:
    found = [(selection, run, theirs) for selection, run in pairs for theirs in _their_runs(path, model, selection)]
    if not found:
        runs = some([selection.run_id for selection, _ in pairs])
        raise InputError(f"{path} has no predictions of {model} for the run {runs}. Check --model and the selection.")
    for selection, run, theirs in found:
        in_paper = {question.id for question in theirs.paper.questions}
        imported.unknown += [name for name in theirs.entries if name not in in_paper]
        reworded = [one for one in selection.questions if theirs.sample(one, 0).has_reply and not theirs.reply(one, 0)]
        imported.failures.update(["the reply is to another wording of the question"] * len(reworded))
        yield _Merge(run, theirs, [question for question in selection.questions if theirs.reply(question, 0)], imported)


def _their_runs(path: Path, model: str, selection: Selection) -> list[Run]:
    sitting, runs = selection.sitting, []
    sources = {selection.run_id: sitting.source} | (overlapping_runs(selection) if path.is_dir() else {})
    for run_id, source in sources.items():
        places = (
            [run_files(path, model, run_id), RunFiles(path / f"{run_id}.json")] if path.is_dir() else [RunFiles(path)]
        )
        if files := next((files for files in places if files.exist()), None):
            manifest = read_manifest(files.manifest) or Manifest(model, source, sitting.settings.mode)
            _check_same_exam(files, manifest, Manifest(model, source, sitting.settings.mode))
            paper = sitting.paper if run_id == selection.run_id else overlapping_paper(selection, source)
            runs.append(read_run(selection, files, replace(manifest, source=source), paper, Filters(), write=False))
    return runs


def _check_same_exam(files: RunFiles, theirs: Manifest, ours: Manifest) -> None:
    if (theirs.source.benchmark, theirs.mode) != (ours.source.benchmark, ours.mode):
        raise InputError(
            f"{files.predictions} is a run of {theirs.source.benchmark} in {theirs.mode} mode. "
            "Give the same --benchmark and --mode."
        )


def _import_every_run(path: Path, settings: Settings) -> list[Imported]:
    """With no questions named, entries are matched by their ids, and by the stored digests of their questions."""
    found = [(model, files) for model, files in _runs_in(path) if model in (settings.models or [model])]
    found = [
        (model, files)
        for model, files in found
        if files.predictions.stem == (settings.run_id or files.predictions.stem)
    ]
    if not found:
        raise InputError(f"{path} holds no predictions{' of these models' * bool(settings.models)}. Check the path.")
    results: dict[str, Imported] = {}
    with contextlib.ExitStack() as stack:
        merges = []
        for model, files in found:
            (label,) = labelled_models(replace(settings, models=(model,)))
            ours = run_files(settings.prediction_dir, label, files.predictions.stem)
            stack.enter_context(locked(ours.predictions))
            imported = results.setdefault(label, Imported(label))
            imported.predictions.append(ours.predictions)
            merges.append(_merge_by_ids(ours, files, imported))
        _merge(merges, path, settings)
        for merge in merges:
            if settings.step is not None:
                solving = merge.ours.manifest.stages.get("solve", {})
                merge.ours.describe("solve", solving | step_description(merge.ours.model, settings))
            merge.ours.close()
    return list(results.values())


def _merge_by_ids(ours: RunFiles, theirs: RunFiles, imported: Imported) -> _Merge:
    cure = "Name its questions, with --split or --json."
    ids: dict[int, str] = {}  # by position
    asked: dict[str, object] = {}  # the digest of each id's question
    for files in (files for files in (ours, theirs) if files.exist()):
        contents = read_contents(files)
        if contents.unplaced or not files.manifest.exists():
            raise InputError(f"{files.predictions} is in the original release's format, which has no ids. {cure}")
        positions = {entry["id"]: position for position, entry in read_predictions(files.predictions).items()}
        for name, entry in contents.entries.items():
            if name not in asked:
                position = positions.get(name)
                ids[max(ids, default=-1) + 1 if position is None or position in ids else position] = name
            digest = entry.get("fingerprint", {}).get("question")
            if digest and (asked.get(name) or digest) != digest:
                raise InputError(
                    f"{name} is another question in {theirs.predictions} than in {ours.predictions}. {cure}"
                )
            asked[name] = asked.get(name) or digest
    their_manifest = read_manifest(theirs.manifest)
    assert their_manifest
    our_manifest = (ours.exist() and read_manifest(ours.manifest)) or replace(
        their_manifest, model=imported.model, stages={}
    )
    _check_same_exam(theirs, their_manifest, our_manifest)
    paper = Paper("", tuple(Question(ids.get(at, f"\0{at}"), "") for at in range(max(ids, default=-1) + 1)))
    runs = Run(ours, our_manifest, paper, Filters(), True), Run(theirs, their_manifest, paper, Filters(), False)
    return _Merge(*runs, paper.questions, imported)


def _merge(merges: Sequence[_Merge], path: Path, settings: Settings) -> None:
    """With their votes, critiques and corrections."""
    taken: dict[tuple[Run, str, int], Reply] = {}  # a split's run and a subject's may both be merged into one of ours
    for merge in merges:
        differing = []
        for question, index, reply in _replies(merge.theirs, merge.questions):
            ours = merge.ours.sample(question, index).reply or taken.get((merge.ours, question.id, index))
            taken.setdefault((merge.ours, question.id, index), reply)
            if ours and _differ(ours, reply):
                differing.append(question.id)
            else:
                merge.imported.added += not ours
                merge.imported.known += bool(ours)
        _refuse_other_replies(path, merge.ours, differing, settings)
        _refuse_another_model(merge)
        merge.imported.kept += differing
    for merge in merges:
        stages = merge.ours.manifest.stages
        if merge.ours.take_over(merge.theirs, merge.questions):
            sources = dict.fromkeys([*stages.get(STAGE, {}).get("from", ()), path.name])
            noted = {STAGE: {"from": list(sources)}} if merge.imported.added else {}
            merge.ours.manifest.stages = merge.theirs.manifest.stages | stages | noted
    _take_drafts(merges, settings)


def _take_drafts(merges: Sequence[_Merge], settings: Settings) -> None:
    """Their drafted marking schemes: from the files if those came too, or else from the marks that used them."""
    ours = Drafts(settings.prediction_dir)
    # A model's name may have slashes, and each is a folder.
    depths = {merge.theirs.files.predictions: len(model_folder(merge.theirs.model).parts) for merge in merges}
    folders = {file.parents[depth] for file, depth in depths.items() if depth < len(file.parents)}
    differing = [path for folder in sorted(folders) for path in ours.take_over(Drafts(folder))]
    for merge in merges:
        for question in merge.questions:
            for sample in merge.theirs.samples(question):
                ours.adopt(sample.metrics, question)
    if differing:
        warn(
            f"Their drafted marking schemes differ from yours, which stand: {some([path.name for path in differing])}. "
            "Run evaluate --steps to mark their replies by yours."
        )


def _refuse_another_model(merge: _Merge) -> None:
    ours, theirs = (
        {
            reply.served_model
            for _, _, reply in _replies(run, run.paper.questions)
            if reply.served_model and not reply.refusal
        }
        for run in (merge.ours, merge.theirs)
    )
    if ours and theirs and not any(is_same_model(one, other) for one in ours for other in theirs):
        raise InputError(
            f"{merge.theirs.files.predictions} was answered by {some(sorted(theirs))}, and our run of that name by "
            f"{some(sorted(ours))}. Nothing was imported. Store it apart, with --model and --label."
        )


def _replies(run: Run, questions: Sequence[Question]) -> Iterator[tuple[Question, int, Reply]]:
    for question in questions:
        for index, sample in enumerate(run.samples(question)):
            if reply := sample.reply:
                yield question, index, reply
