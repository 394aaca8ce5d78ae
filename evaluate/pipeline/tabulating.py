"""What `metric` does once its flags are known: from the store to a table in the workbook."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from itertools import combinations
from pathlib import Path
from platform import python_version

from .. import __version__
from ..config import load_settings
from ..dates import Period
from ..errors import InputError
from ..llm.routes import is_router, is_same_model, is_same_server
from ..questions.damage import why_damaged
from ..records import Question, Script, Source
from ..report.columns import figure_named
from ..report.corrections import Corrector, read_overrides
from ..report.findings import check_fields
from ..report.methods import counted
from ..report.pool import UNFINISHED, Filter, MarkedRun, pool_runs, with_missing_settled
from ..report.results import IMPORTED, ORIGINAL, POOLED, RUN, SUBSET, Method, Notice, Provenance, RunInfo, Table
from ..report.scores import PaperScoring, ReferenceScoring
from ..report.sheets import earlier_models, released_overrides, write_table
from ..report.spool import Spool
from ..report.summary import refresh_summaries
from ..report.table import TableOptions, build_table
from ..report.workbook import Book, open_book
from ..settings import Settings
from ..store import fingerprints
from ..store.manifest import Manifest
from ..store.paths import series_and_step
from ..store.run import STEPS_STAGE, Run
from ..store.sample import Sample
from ..terminal import some, warn
from .opening import has_run, nothing_solved, open_run, overlapping_runs, stored_models
from .selection import Selection

_ORIGINS = {fingerprints.ORIGINAL: ORIGINAL, fingerprints.IMPORTED: IMPORTED}
Part = tuple[Selection, Sequence[Question]]  # a run, and those of its questions that the table has


@dataclass(frozen=True)
class Tabulated:
    table: Table | None  # None if the answers are withheld, so that there is no score
    models: Sequence[str]  # those that the command named, or else all; the table may have earlier ones too
    public: Table | None = None  # of those models alone
    native_files: Sequence[Path] = ()


def tabulate(chosen: Sequence[Selection], exports: Path, settings: Settings) -> Tabulated:
    stored, models = _models(chosen, settings)
    parts, spool = _in_subset(chosen, settings.subset_field), Spool(settings.metrics_path.parent)
    if not any(selection.benchmark.has_key(one) for selection, questions in parts for one in questions):
        runs = [_read_run(*part, models, spool) for part in parts] if settings.native else []
        return Tabulated(None, models, native_files=list(_write_native(parts, runs, models, settings)))

    check_fields(settings.group_by, [question for _, questions in parts for question in questions])
    name, kind = _name(chosen, settings)
    options = _options(chosen, kind, stored, settings)
    # The lock is held from the reading of the sheet's models on, so that two commands cannot drop each other's.
    with open_book(settings.metrics_path) as book:
        earlier = [model for model in earlier_models(book, name, kind) if model in stored]
        trained = {_series(model) for model in models if settings.step is not None} - {""}
        related = [model for model in stored if _series(model) in trained]  # for the curve so far
        everyone = list(dict.fromkeys([*models, *earlier, *related]))
        runs = _with_blends([_read_run(*part, everyone, spool) for part in parts])
        runs = _with_corrections(parts, runs, stored, book, exports, settings)
        _check_marked(runs)
        shows_everyone = bool(settings.public) and everyone == models
        built = build_table(name, runs, replace(options, with_views=shows_everyone))
        table = write_table(book, built)
        for (selection, _), run in zip(parts, runs, strict=True) if options.filter else ():
            _store_exclusions(selection, run, table)
        for warning in refresh_summaries(book):
            warn(warning)
    if settings.public and not shows_everyone:
        built = build_table(name, runs, replace(options, only=models, with_views=True))
    native = list(_write_native(parts, runs, models, settings))
    return Tabulated(table, models, built if settings.public else None, native)


def marked_runs(chosen: Sequence[Selection], settings: Settings) -> list[MarkedRun]:
    """What a table of these runs would be made from."""
    models, spool = _models(chosen, settings)[1], Spool(settings.prediction_dir)
    return _with_blends([_read_run(selection, selection.questions, models, spool) for selection in chosen])


def _models(chosen: Sequence[Selection], settings: Settings) -> tuple[list[str], list[str]]:
    """Those that have these runs, and those that the command is about."""
    stored = list(dict.fromkeys(model for selection in chosen for model in stored_models(selection)))
    models = [model for name in settings.models or () for model in _checkpoints(name, stored, settings.step)] or stored
    if not any(has_run(selection, model) for selection in chosen for model in models):
        raise nothing_solved(chosen, settings.models or ())
    return stored, models


def _series(model: str) -> str:
    return series_and_step(model)[0]


def _checkpoints(name: str, stored: Sequence[str], step: int | None) -> list[str]:
    """Without `--step`, the name of a training run stands for all its checkpoints."""
    if step is not None and not _series(name):
        return [f"{name}@{step}"]
    return [name] if name in stored else [model for model in stored if _series(model) == name] or [name]


# What the flags ask for


def _in_subset(chosen: Sequence[Selection], subset: str | None) -> list[Part]:
    parts = [(one, [asked for asked in one.questions if not subset or asked.in_subset(subset)]) for one in chosen]
    if not any(questions for _, questions in parts):
        raise InputError(
            f"No question of {some([selection.run_id for selection in chosen])} is in the subset {subset!r}. "
            "A question joins one by listing it under `subset`, or with a true field of that name."
        )
    return [(selection, questions) for selection, questions in parts if questions]


def _name(chosen: Sequence[Selection], settings: Settings) -> tuple[str, str]:
    """And its kind. Only the table of a whole run under its own name is a RUN, which the summary averages."""
    modes = {selection.sitting.settings.mode for selection in chosen}
    since = [f"since_{settings.since}"] if settings.since else []
    if settings.name:
        return settings.name, POOLED
    if settings.subset_field:
        return "__".join([settings.subset_field, *sorted(() if "e2e" in modes else modes), *since]), SUBSET
    name = "__".join(["+".join(sorted(selection.run_id for selection in chosen)), *since])
    return name, SUBSET if since else POOLED if len(chosen) > 1 else RUN


def _options(chosen: Sequence[Selection], kind: str, stored: Sequence[str], settings: Settings) -> TableOptions:
    benchmarks = list(dict.fromkeys(selection.benchmark.name for selection in chosen))
    if len(benchmarks) > 1:
        raise InputError(f"--papers mixes the benchmarks {some(benchmarks)}. Make a table of each on its own.")
    filtering = settings.enable_filtering or settings.refresh_excluded
    stated = {
        "subject": ", ".join(settings.subject or ()),
        "ids": counted(len(settings.ids), "question") + " by id" if settings.ids else None,
        "limit": settings.limit,
        **chosen[0].sitting.source.options,
        "subset": settings.subset_field,
        "since": settings.since,
        "refused": settings.refused,
        "missing": settings.missing,
        "filtering": f"on, with probability {settings.exclusion_probability:g}" if filtering else "off",
    }
    return TableOptions(
        kind=kind,
        scoring=PaperScoring.configured(settings.paper_scoring) if settings.scoring == "paper" else ReferenceScoring(),
        ranked_by=figure_named(settings.figure) if settings.figure else None,
        leave_out_refused=settings.refused == "exclude",
        missing=settings.missing,
        filter=Filter(settings.exclusion_probability, settings.refresh_excluded) if filtering else None,
        cutoffs=_cutoffs(chosen, stored, settings),
        group_by=settings.group_by,
        summarise=chosen[0].benchmark.summarise,
        provenance=Provenance(
            benchmark=benchmarks[0],
            written=time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
            versions={"livek12bench": __version__, "litellm": metadata.version("litellm"), "Python": python_version()},
            text_only=benchmarks[0] == Source.benchmark and bool(stated.get("text_only")),
            settings={name: _without_folders(value) for name, value in stated.items() if value},
        ),
        notices=list(_damage(chosen, settings)),
    )


def _damage(chosen: Sequence[Selection], settings: Settings) -> Iterator[Notice]:
    if left_out := {name for selection in chosen for name in selection.damaged}:
        yield Notice(f"Questions whose text or key is in doubt ({len(left_out)}) were left out for every model")
    questions = (question for selection in chosen for question in selection.questions)
    if settings.include_flagged and (kept := [question.id for question in questions if why_damaged(question)]):
        yield Notice(f"Questions whose text or key is in doubt ({len(kept)}) were counted all the same", kept)


def _cutoffs(chosen: Sequence[Selection], stored: Sequence[str], settings: Settings) -> dict[str, Period]:
    """The configuration may know of other models, and serve undated papers. A flag that has no effect is a mistake."""
    is_dated = any(question.date for selection in chosen for question in selection.questions)
    if "cutoffs" in settings.from_flags:
        known = {*stored, *map(_series, stored), *(settings.models or ()), *load_settings().cutoffs}
        if unknown := [name for name in settings.cutoffs if name not in known]:
            raise InputError(f"--cutoff names {some(unknown)}, but the models that have this run are {some(stored)}.")
        return settings.cutoffs
    return settings.cutoffs if is_dated else {}


def _without_folders(value: object) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return Path(text).name if Path(text).is_absolute() else text


def _check_marked(runs: Sequence[MarkedRun]) -> None:
    """Marking that was tried and failed is not a stage out of order: its questions are missing."""
    scripts = [script for run in runs for own in run.scripts.values() for script in own]
    is_unmarked = any(one.reply for one in scripts) and not any(one.mark or one.correction for one in scripts)
    if is_unmarked and not any(run.evaluated for run in runs):
        raise InputError("None of these replies is marked yet. Run evaluate first, with the same questions.")


# What is written to the store: corrections, and the draw of `--enable-filtering`. Without them `metric` only reads.


def _with_corrections(
    parts: Sequence[Part],
    runs: Sequence[MarkedRun],
    stored: Sequence[str],
    book: Book,
    exports: Path,
    settings: Settings,
) -> list[MarkedRun]:
    """Nothing is stored until every row of the file has been checked."""
    if book.waiting_overrides is None:
        book.waiting_overrides = list(released_overrides(book, exports))
    if not (settings.overrides or book.waiting_overrides):
        return list(runs)
    runs = [replace(run, unselected=_unselected(*part)) for part, run in zip(parts, runs, strict=True)]
    corrector = Corrector(runs, stored)
    book.waiting_overrides = corrector.adopt(book.waiting_overrides)
    if settings.overrides:
        overrides = read_overrides(settings.overrides)
        corrector.apply(overrides)
        if not overrides:
            warn(f"{settings.overrides} has no row with points, so nothing is overridden.")
    if corrector.unused:
        warn(f"Overrides for other runs, models or questions ({len(corrector.unused)}) were not used.")
    if corrector.lapsed:
        warn(
            f"Overrides for replies or steps that have since been replaced ({len(corrector.lapsed)}) were not used, "
            f"the first at {corrector.lapsed[0].place}. To correct the new one, use the new report, or a new note."
        )
    by_file = defaultdict(list)
    for run_id, script, correction in corrector.changes:
        by_file[run_id, script.model].append((script, correction))
    for (run_id, model), changes in by_file.items():
        with open_run(next(one for one, _ in parts if one.run_id == run_id), model, write=True) as writable:
            for script, correction in changes:
                writable.save_record(script.question, script.sample, correction)
    return [corrector.corrected(run) for run in runs]


def _unselected(selection: Selection, questions: Sequence[Question]) -> frozenset[str]:
    """Overrides may name any question of the paper, and of the whole split when the run is one of its subjects."""
    sitting = selection.sitting
    wider = selection.overlapping if sitting.source.subject else ()
    papers = [sitting.paper, *(selection.benchmark.load(source, sitting.settings) for source in wider)]
    ids = frozenset(question.id for paper in papers for question in paper.questions)
    return ids - {question.id for question in questions}


def _store_exclusions(selection: Selection, run: MarkedRun, table: Table) -> None:
    """Only a run whose choices have changed is opened for writing."""
    for row in table.rows:
        stored = {script.question.id: script.excluded for script in run.scripts[row.model] if script.reply}
        changes = [
            (script.question, script.excluded)
            for script in (attempt.script for attempt in row.attempts if attempt.run == run.info.id)
            if script.excluded is not None and stored.get(script.question.id, script.excluded) != script.excluded
        ]
        if changes:
            with open_run(selection, row.model, write=True) as writable:
                for question, excluded in changes:
                    writable.set_excluded(question, excluded)


def _write_native(
    parts: Sequence[Part], runs: Sequence[MarkedRun], models: Sequence[str], settings: Settings
) -> Iterator[Path]:
    """The benchmark's own files hold the marks that count, with corrections and after `--missing`."""
    if not settings.native:
        return
    for (selection, _), run in zip(parts, runs, strict=True):
        write, pool = selection.benchmark.write_native, with_missing_settled(pool_runs([run]), settings.missing)
        sitting = replace(selection.sitting, source=replace(selection.sitting.source, native_models=tuple(models)))
        for model in (model for model in models if run.scripts[model]):
            attempts = [attempt for samples in pool.attempts[model] for attempt in samples]
            scripts = [one.script for one in attempts if one.why_left_out != UNFINISHED]
            left_out = [replace(one.script, mark=None) for one in attempts if one.why_left_out == UNFINISHED]
            # Their replies are written too. The scores then pass over them, as they do over damaged questions.
            written = [*write(settings.native, model, left_out, sitting)] if left_out else []
            ids = {script.question.id for script in left_out}
            kept = (replace(one, damage=UNFINISHED) if one.id in ids else one for one in sitting.paper.questions)
            scored = replace(sitting, paper=replace(sitting.paper, questions=tuple(kept)))
            yield from dict.fromkeys([*written, *(write(settings.native, model, scripts, scored) if scripts else ())])


# Reading the store


def _read_run(selection: Selection, questions: Sequence[Question], models: Sequence[str], spool: Spool) -> MarkedRun:
    scripts: dict[str, Sequence[Script]] = dict.fromkeys(models, ())
    methods, manifests = {}, {}
    for model in models:
        if has_run(selection, model):
            scripts[model], methods[model], manifests[model] = _read_model(selection, model, questions, spool)
    markings = {model: one.stages["evaluate"] for model, one in manifests.items() if "evaluate" in one.stages}
    return MarkedRun(
        _info(selection, list(manifests.values())),
        questions,
        scripts,
        methods,
        withheld=frozenset(question.id for question in questions if not selection.benchmark.has_key(question)),
        evaluated=bool(markings),
        rules_only=frozenset(model for model, marking in markings.items() if marking.get("rules_only")),
        overlapping=frozenset(overlapping_runs(selection)),
        paper=selection.sitting.paper.questions,
        damaged=selection.damaged,
        is_a_file=selection.benchmark.name == Source.benchmark and bool(selection.sitting.source.json_path),
    )


def _with_blends(runs: Sequence[MarkedRun]) -> list[MarkedRun]:
    """`solve` sees one run at a time, so subjects, splits and imports can still bring two checkpoints under a name."""
    blends = {}
    for model in dict.fromkeys(model for run in runs for model in run.methods):
        replies = [one.reply for run in runs for one in run.scripts[model] if one.reply and not one.reply.refusal]
        called = [run.methods[model].settings.get("model", model) for run in runs if model in run.methods]
        names = () if any(map(is_router, called)) else sorted({one.served_model or "" for one in replies} - {""})
        servers = sorted({one.server or "" for one in replies} - {""})
        pairs = [pair for pair in combinations(names, 2) if not is_same_model(*pair)]
        pairs += [(one, other) for one, other in combinations(servers, 2) if not is_same_server(one, other)]
        if pairs:
            blends[model] = " and ".join(pairs[0])
    return [replace(run, blends=blends) for run in runs]


def _read_model(
    selection: Selection, model: str, questions: Sequence[Question], spool: Spool
) -> tuple[list[Script], Method, Manifest]:
    """Only one model's replies are in memory at a time."""
    with open_run(selection, model) as stored:
        scripts = stored.scripts(questions)
        for script in scripts:
            spool.lighten(script)
        return scripts, _method(selection, stored, scripts), stored.manifest


def _info(selection: Selection, manifests: Sequence[Manifest]) -> RunInfo:
    """Files go by their names alone, as a table is passed on to others."""
    sitting = selection.sitting
    source = manifests[0].source if manifests else sitting.source
    place = Path(source.json_path or source.native or source.dataset or source.benchmark)
    parts = [place.name if place.is_absolute() else place.as_posix(), source.split, sitting.source.subject]
    return RunInfo(
        id=selection.run_id,
        source=", ".join(filter(None, parts)),
        mode=manifests[0].mode if manifests else sitting.settings.mode,
        revision=sitting.paper.revision,
        typeset=any(manifest.stages.get("solve", {}).get("pages") == "typeset" for manifest in manifests),
        split=source.split or place.stem,
    )


def _method(selection: Selection, stored: Run, scripts: Sequence[Script]) -> Method:
    stages = stored.manifest.stages
    solving, marking, critiquing = (stages.get(name, {}) for name in ("solve", "evaluate", "evaluate-process"))
    samples = [(script, _sample(stored, script)) for script in scripts if script.reply]
    origins = dict.fromkeys(sample.fingerprint.get("origin", "") for _, sample in samples)
    prompts = [_ORIGINS.get(origin) or solving.get("prompts", "not recorded") for origin in origins]
    judging = {"verifiers": marking, "critics": critiquing, "steps": stages.get(STEPS_STAGE, {})}
    took_part = {
        "verifiers": any(script.mark and (script.mark.votes or script.mark.reading) for script in scripts),
        "critics": any(script.critique for script in scripts),
        "steps": any(script.steps and script.steps.votes for script in scripts),
    }
    for role, stage in judging.items():
        if took_part[role] and "prompts" in stage:
            prompts.append(f"{role}: {stage['prompts']}")
    protocols = dict.fromkeys(sample.metrics.get("protocol", ORIGINAL) for script, sample in samples if script.mark)
    replies = [script.reply for script in scripts if script.reply]
    settings = {
        "model": solving.get("label_of") or solving.get("model"),
        "served as": "; ".join(dict.fromkeys(filter(None, (reply.served_model for reply in replies)))) or None,
        **solving.get("settings", {}),
        "dataset revision": stored.manifest.revision,
        "harness": stored.manifest.harness_version if stages else None,
    }
    if limits := [reply.max_tokens for reply in replies if reply.max_tokens]:
        settings["max_tokens fitted to"] = min(limits)
    sampling = [f"{name} {value}".replace('"', "") for name, value in solving.get("settings", {}).items()]
    sampling += [f"a token limit lowered to {min(limits)} where the model required it"] if limits else []
    judges = {script.mark.reading.reader for script in scripts if script.mark and script.mark.reading}
    judges |= {vote.verifier for script in scripts if script.mark for vote in script.mark.votes}
    judges |= {script.critique.critic for script in scripts if script.critique}
    for steps in (script.steps for script in scripts if script.steps):
        judges |= {steps.scheme.drafted_by, *(vote.verifier for vote in steps.votes)}
    embedded_judges = [name for stage in judging.values() for name in stage.get("embedded", ()) if name in judges]
    return Method(
        prompts=tuple(prompts),
        protocol=tuple(protocols),
        settings={name: str(value) for name, value in settings.items() if value is not None},
        embedded=tuple(dict.fromkeys([*solving.get("embedded", ()), *embedded_judges])),
        mixed=tuple(_mixed(selection, samples)),
        sampling=tuple(sampling) if "" in origins else (),
        without_figures=_lacked_figures(selection, stored, samples),
        merged="import-replies" in stages,
        series=solving.get("series", ""),
        step=solving.get("step"),
    )


def _lacked_figures(selection: Selection, stored: Run, samples: Sequence[tuple[Script, Sample]]) -> bool:
    """Other benchmarks choose for themselves which pictures to send, and name that with their prompts."""
    is_ours = selection.benchmark.name == Source.benchmark and stored.manifest.mode == "e2e"
    asked = (sample.fingerprint for script, sample in samples if is_ours and script.question.images)
    return any(not {"origin", "figures"} & fingerprint.keys() for fingerprint in asked)


def _sample(stored: Run, script: Script) -> Sample:
    return (
        stored.sample(script.question, script.sample) if script.sample else Sample(stored.entries[script.question.id])
    )


def _mixed(selection: Selection, samples: Sequence[tuple[Script, Sample]]) -> Iterator[str]:
    """The manifest knows only the last command, but a run can be solved piecemeal with different flags."""
    benchmark = selection.benchmark
    usual: dict[str, Callable[[Question], str]] = {  # questions that differ in this are meant to be asked differently
        "settings": lambda question: repr(benchmark.sampling(question)),
        "prompt": lambda question: benchmark.wording(question, selection.sitting),
    }
    for part, kind_of in usual.items():
        used = [(script.question, digest) for script, sample in samples if (digest := sample.fingerprint.get(part))]
        if len({digest for _, digest in used}) > 1:
            with contextlib.suppress(InputError):  # an exam's wording needs its pages, which may be gone
                pairs = {(kind_of(question), digest) for question, digest in used}
                if len(pairs) > len({kind for kind, _ in pairs}):
                    yield part
