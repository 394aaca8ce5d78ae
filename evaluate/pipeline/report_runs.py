"""Between the store and a table: each model's scripts, and how they were made."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..records import Question, Script, Source
from ..report.pool import MarkedRun
from ..report.results import IMPORTED, ORIGINAL, Method, RunInfo, Table
from ..report.spool import Spool
from ..store import fingerprints
from ..store.manifest import Manifest
from ..store.run import Run
from ..store.sample import Sample
from .opening import has_run, open_run
from .selection import Selection

_ORIGINS = {fingerprints.ORIGINAL: ORIGINAL, fingerprints.IMPORTED: IMPORTED}


def read_run(selection: Selection, models: Sequence[str], questions: Sequence[Question], spool: Spool) -> MarkedRun:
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
    )


def _read_model(
    selection: Selection, model: str, questions: Sequence[Question], spool: Spool
) -> tuple[list[Script], Method, Manifest]:
    """Only one model's replies are in memory at a time."""
    with open_run(selection, model) as stored:
        scripts = stored.scripts(questions)
        return [spool.lighten(script) for script in scripts], _method(selection, stored, scripts), stored.manifest


def with_unselected(selection: Selection, run: MarkedRun) -> MarkedRun:
    """Overrides may name any question of the paper, and of the whole split when the run is one of its subjects."""
    sitting = selection.sitting
    wider = selection.overlapping if sitting.source.subject else ()
    papers = [sitting.paper, *(selection.benchmark.load(source, sitting.settings) for source in wider)]
    ids = frozenset(question.id for paper in papers for question in paper.questions)
    return replace(run, unselected=ids - {question.id for question in run.questions})


def write_native(
    folder: Path, selection: Selection, run: MarkedRun, models: Sequence[str], table: Table | None
) -> Iterator[Path]:
    """The benchmark's own files hold the marks that count, overrides included."""
    sitting = replace(selection.sitting, source=replace(selection.sitting.source, native_models=tuple(models)))
    overridden = {
        (row.model, attempt.script.question.id, attempt.script.sample): attempt.script
        for row in (table.rows if table else ())
        for attempt in row.attempts
        if attempt.override and attempt.run == run.info.id
    }
    for model in models:
        if scripts := [overridden.get((model, one.question.id, one.sample), one) for one in run.scripts[model]]:
            yield from selection.benchmark.write_native(folder, model, scripts, sitting)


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
    for role, stage in (("verifiers", marking), ("critics", critiquing)):
        if "prompts" in stage and stage["prompts"] not in prompts:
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
    embedded_judges = [name for stage in (marking, critiquing) for name in stage.get("embedded", ()) if name in judges]
    return Method(
        prompts=tuple(prompts),
        protocol=tuple(protocols),
        settings={name: str(value) for name, value in settings.items() if value is not None},
        embedded=(*solving.get("embedded", ()), *embedded_judges),
        mixed=tuple(_mixed(selection, samples)),
        sampling=tuple(sampling) if "" in origins else (),
        without_figures=stored.manifest.mode == "e2e" and any(_lacked_figures(selection, *pair) for pair in samples),
        merged="import-replies" in stages,
    )


def _lacked_figures(selection: Selection, script: Script, sample: Sample) -> bool:
    """Other benchmarks choose for themselves which pictures to send, and name that with their prompts."""
    is_ours = selection.benchmark.name == Source.benchmark and "origin" not in sample.fingerprint
    return is_ours and bool(script.question.images) and "figures" not in sample.fingerprint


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
