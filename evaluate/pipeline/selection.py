"""From the settings to the questions that a command works on, and the id of their run."""

import contextlib
import difflib
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..benchmarks import DEFAULT_BENCHMARK, Benchmark, Sitting, all_benchmarks
from ..config import KEYWORDS
from ..dates import Period
from ..errors import InputError
from ..questions.damage import check_size, why_damaged
from ..questions.scans import INDEX_NAME
from ..questions.select import normal_subject, select
from ..records import Question, Source
from ..settings import Settings
from ..store.manifest import read_manifest
from ..store.paths import find_runs
from ..terminal import some, warn

_NONE: Sequence[str | None] = [None]
_MOST_REASONS = 20
_MODE_SUFFIX = re.compile(r"__(photo|exam)$")
_SPLIT_RUN = re.compile(r"([a-z]{2}_\d{4})(?:__([a-z]+))?")
_PAPER_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".parquet")


@dataclass(frozen=True)
class Selection:
    benchmark: Benchmark
    sitting: Sitting
    questions: tuple[Question, ...]
    run_id: str
    filtered: bool = False  # by `--ids` or `--limit`
    mode_is_known: bool = True  # False for a run that was named without its mode
    overlapping: tuple[Source, ...] = ()
    damaged: Mapping[str, str] = field(default_factory=dict)  # by id, why each was left out of `questions`

    @property
    def with_damaged(self) -> list[Question]:
        """All that the filters select, in the paper's order."""
        ids = {*self.damaged, *(question.id for question in self.questions)}
        return [question for question in self.sitting.paper.questions if question.id in ids]

    @property
    def marked_questions(self) -> list[Question]:
        return [question for question in self.questions if self.benchmark.has_key(question)]


def selections(settings: Settings, *, solving: bool = False) -> list[Selection]:
    """One for each run that the splits and subjects make."""
    benchmark = _benchmark(settings.benchmark or DEFAULT_BENCHMARK, settings)
    if settings.mode not in benchmark.modes:
        raise InputError(f"{benchmark.name} has no {settings.mode} mode. Leave out --mode.")
    base, subjects = _source(benchmark, settings, solving), _subjects(settings)
    files = _paper_files(settings.json_paths or (), settings, open_folders=benchmark.name == DEFAULT_BENCHMARK)
    sources: dict[str, Source] = {}
    for split, file, subject in itertools.product(settings.split or _NONE, files or _NONE, subjects or _NONE):
        source = replace(benchmark.locate(replace(base, json_path=file), settings), split=split, subject=subject)
        run_id = settings.run_id or default_run_id(benchmark, source, settings.mode)
        if (twin := sources.get(run_id)) and (twin.split, twin.json_path) != (split, source.json_path):
            both = f"{twin.json_path} and {file}" if files[1:] else "Several splits"
            raise InputError(f"{both} cannot share the run {run_id}. Give one at a time, each with its --run-id.")
        sources[run_id] = replace(source, subject=None) if twin else source
    found: list[Selection] = []
    for run_id, named in sources.items():
        source = named if settings.fields else _with_recorded_fields(named, run_id, settings)
        sitting = Sitting(source, benchmark.load(source, settings), settings)
        overlapping = () if settings.run_id else tuple(benchmark.overlapping(source, sitting.paper))
        known = solving or "mode" in settings.from_flags or not settings.run_id
        found.append(Selection(benchmark, sitting, (), run_id, mode_is_known=known, overlapping=overlapping))
    return _without_damaged(_narrowed(_with_questions(found, subjects), settings), settings)


def selections_of_runs(run_ids: Sequence[str], settings: Settings) -> list[Selection]:
    """For `--paper` and `--papers`: questions come from `<questions-dir>/<run-id>.json` or the recorded source."""
    found: list[Selection] = []
    check_keywords(settings)
    subjects = _subjects(settings)
    for named in run_ids:
        run_id = (
            named
            if "mode" not in settings.from_flags or _MODE_SUFFIX.search(named)
            else _with_mode(named, settings.mode)
        )
        run_id = run_id if find_runs(settings.prediction_dir, run_id) else named
        source, mode = _recorded_source(run_id, settings, settings.questions_dir or settings.paper_dir)
        source = replace(source, dataset=_dataset(settings) or source.dataset, native_models=settings.models or ())
        source = replace(source, options={**source.options, **_field_option(settings)})
        benchmark, own = _benchmark(source.benchmark, settings), replace(settings, mode=mode)
        if source.json_path and len(subjects) == 1:
            source = replace(source, subject=subjects[0])
        sitting = Sitting(source, benchmark.load(source, own), own)
        usual = run_id == default_run_id(benchmark, source, mode)
        overlapping = tuple(benchmark.overlapping(source, sitting.paper)) if usual else ()
        found.append(Selection(benchmark, sitting, (), run_id, overlapping=overlapping))
    return _without_damaged(_narrowed(_with_questions(found, subjects), settings), settings)


def default_run_id(benchmark: Benchmark, source: Source, mode: str) -> str:
    return _with_mode(benchmark.run_id(source), mode)


def _with_mode(run_id: str, mode: str) -> str:
    return run_id if mode == "e2e" else f"{run_id}__{mode}"


def _benchmark(name: str, settings: Settings) -> Benchmark:
    benchmarks = all_benchmarks(settings.plugins)
    if name not in benchmarks:
        raise InputError(f"The benchmark {name!r} is unknown. List its file under `plugins` in the configuration.")
    return benchmarks[name]


def _source(benchmark: Benchmark, settings: Settings, solving: bool) -> Source:
    if settings.native and type(benchmark).write_native is Benchmark.write_native:
        raise InputError(f"{benchmark.name} has no files of its own. Leave out --native.")
    if settings.split and settings.json_paths:
        raise InputError("Give --split or --json, not both.")
    return Source(
        benchmark=benchmark.name,
        dataset=_dataset(settings),
        options=_own_options(benchmark, settings) | _field_option(settings),
        native=str(settings.native) if settings.native and not solving else None,
        native_models=settings.models or (),
    )


def check_keywords(settings: Settings) -> None:
    owners = {flag.option for owner in all_benchmarks(settings.plugins).values() for flag in owner.flags}
    for name in settings.benchmark_flags.keys() - owners:
        near = difflib.get_close_matches(name, [*KEYWORDS, *owners], n=1)
        raise InputError(f"`{name}` is not a flag." + (f" Did you mean `{near[0]}`?" if near else ""))


def _own_options(benchmark: Benchmark, settings: Settings) -> dict[str, Any]:
    check_keywords(settings)
    benchmarks = (*all_benchmarks(settings.plugins).values(), benchmark)
    options, owners = {}, {flag.option: (owner, flag) for owner in benchmarks for flag in owner.flags}
    for name, value in settings.benchmark_flags.items():
        owner, flag = owners[name]
        if value is flag.default or (value is False and flag.settings.get("action") == "store_true"):
            continue
        if owner is not benchmark:
            raise InputError(f"{flag.names[0]} is not a flag of {benchmark.name}. Add --benchmark {owner.name}.")
        options[name] = value if settings.typed else flag.read(value)
    return options


def _with_recorded_fields(source: Source, run_id: str, settings: Settings) -> Source:
    """`--field` need not be repeated for the same file or dataset."""
    for _, files in find_runs(settings.prediction_dir, run_id):
        with contextlib.suppress(InputError):  # said when that model's run is opened
            recorded = manifest.source if (manifest := read_manifest(files.manifest)) else Source()
            is_same = (recorded.json_path, recorded.dataset) == (source.json_path, source.dataset)
            if is_same and "field" in recorded.options:
                return replace(source, options={**source.options, "field": recorded.options["field"]})
    return source


def _field_option(settings: Settings) -> dict[str, Any]:
    """It travels in the source, which the manifest records."""
    return {"field": list(settings.fields)} if settings.fields else {}


def _dataset(settings: Settings) -> str | None:
    """Only a flag names it for every benchmark: the configuration's is that of LiveK12Bench."""
    return settings.dataset if "dataset" in settings.from_flags else None


def _subjects(settings: Settings) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(normal_subject, settings.subject)))


def _with_questions(found: Sequence[Selection], subjects: Sequence[str]) -> list[Selection]:
    """Of several papers, those that the filters leave nothing of are passed over."""
    filled, errors = [], []
    for selection in found:
        source, benchmark = selection.sitting.source, selection.benchmark
        questions = [question for question in selection.sitting.paper.questions if benchmark.selects(question, source)]
        kept: set[str] = set()
        for subject in [source.subject] if source.subject in subjects else subjects or _NONE:
            try:
                kept.update(question.id for question in select(questions, subject, None, None))
            except InputError as error:
                errors.append((subject, error))
        filled.append(replace(selection, questions=tuple(question for question in questions if question.id in kept)))
    present = {normal_subject(question.subject) for selection in filled for question in selection.questions}
    for subject, problem in errors:
        if subject not in present and (subject or not present):
            raise problem
    return [selection for selection in filled if selection.questions]


def _dated_after(found: Sequence[Selection], since: Period) -> list[Selection]:
    """March 2026 is after 2026-02 and after 2026-03-01, but not after 2026-03 or 2026-03-02."""
    everything = [question for selection in found for question in selection.questions]
    dates = {question.date for question in everything if question.date}
    later = {date for date in dates if date.first >= since.last and date.last > since.last}
    if not later:
        cure = f"The latest is dated {max(dates)}." if dates else "Give the questions a `date` or a `year`."
        raise InputError(f"--since {since} leaves no question. {cure}")
    if undated := [question.id for question in everything if not question.date]:
        warn(f"--since leaves out the questions that have no date ({len(undated)}): {some(undated)}.")
    dated = (replace(one, questions=tuple(asked for asked in one.questions if asked.date in later)) for one in found)
    return [selection for selection in dated if selection.questions]


def _narrowed(found: list[Selection], settings: Settings) -> list[Selection]:
    """An id has to match in one of the runs; `--limit` applies to each."""
    found = _dated_after(found, settings.since) if settings.since else found
    if settings.ids is None and settings.limit is None:
        return found
    everything = [question for selection in found for question in selection.questions]
    wanted = {question.id for question in select(everything, None, settings.ids, None)}
    narrowed = (
        replace(selection, questions=questions[: settings.limit], filtered=True)
        for selection in found
        for questions in [tuple(question for question in selection.questions if question.id in wanted)]
    )
    return [selection for selection in narrowed if selection.questions]


def _without_damaged(found: Sequence[Selection], settings: Settings) -> list[Selection]:
    """This comes after `--limit`, so that clearing a flag changes no other question of a run."""
    sound, notes = [], []
    for selection in found:
        damaged = {
            one.id: why
            for one in selection.questions
            if not settings.include_flagged and (why := why_damaged(one) or _why_no_key(one, selection.benchmark))
        }
        questions = tuple(question for question in selection.questions if question.id not in damaged)
        for question in questions:
            check_size(question, f"Question {question.id} of {selection.run_id}")
        if questions:
            sound.append(replace(selection, questions=questions, damaged=damaged))
        if damaged:
            notes.append(_damage_note(selection, damaged))
    if notes and not sound:
        raise InputError("No question is left. " + "\n".join(notes))
    for note in notes:
        warn(note)
    return sound


def _why_no_key(question: Question, benchmark: Benchmark) -> str | None:
    """A question whose key is withheld is answered all the same, but one whose key was lost is not paid for."""
    is_lost = (
        benchmark.name == DEFAULT_BENCHMARK and "".join(question.answer).strip() and not benchmark.has_key(question)
    )
    return "it has no key, but only a pointer to a solution that is not there" if is_lost else None


def _damage_note(selection: Selection, damaged: Mapping[str, str]) -> str:
    by_reason: dict[str, list[str]] = {}
    for name, reason in damaged.items():
        by_reason.setdefault(reason, []).append(name)
    lines = [f"\n  {some(ids, 5)}: {reason}" for reason, ids in by_reason.items()]
    rest = f"\n  and {len(lines) - _MOST_REASONS} more reasons" * (len(lines) > _MOST_REASONS)
    return (
        f"{selection.run_id}: damaged questions ({len(damaged)} of {len(selection.questions)}) are left out for every "
        f"model. --include-flagged counts them.{''.join(lines[:_MOST_REASONS])}{rest}"
    )


def _recorded_source(run_id: str, settings: Settings, questions_dir: Path) -> tuple[Source, Any]:
    manifests = []
    for _, files in find_runs(settings.prediction_dir, run_id):
        with contextlib.suppress(InputError):  # said when that model's run is opened
            manifests.append(read_manifest(files.manifest))
    manifest = next(filter(None, manifests), None)
    suffix = _MODE_SUFFIX.search(run_id)
    mode = manifest.mode if manifest else suffix[1] if suffix else "e2e"
    stem = _MODE_SUFFIX.sub("", run_id)
    for file in (questions_dir / f"{run_id}.json", questions_dir / f"{stem}.json"):
        if file.is_file():
            recorded = manifest.source if manifest and manifest.source.json_path else Source()
            return replace(recorded, json_path=str(file.absolute())), mode
    if manifest:
        return manifest.source, mode
    if split := _SPLIT_RUN.fullmatch(stem):
        return Source(split=split[1], subject=split[2]), mode
    raise InputError(
        f"The questions of {run_id} were not found: there is no {questions_dir / stem}.json, and no run of that "
        f"name in {settings.prediction_dir} records its source. Pass --questions-dir, or --json FILE."
    )


def _paper_files(paths: Sequence[Path], settings: Settings, open_folders: bool) -> list[str]:
    """A folder stands for the papers in it and below it. Another benchmark may have its own use for one."""
    files: list[Path] = []
    for path in paths:
        outputs = {settings.prediction_dir, settings.metrics_path.parent} - {path, *path.parents}
        below = (
            one
            for one in sorted(path.rglob("*") if open_folders else ())
            if _is_paper(one.relative_to(path)) and one.is_file() and outputs.isdisjoint(one.parents)
        )
        if not (found := list(below) if open_folders and path.is_dir() else [path]):
            raise InputError(f"{path} holds no paper. A paper's name ends with {', '.join(_PAPER_SUFFIXES)}.")
        files += found
    return list(dict.fromkeys(map(str, files)))


def _is_paper(path: Path) -> bool:
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in _PAPER_SUFFIXES and not is_hidden and path.name != INDEX_NAME
