"""The commands that finish an incomplete row, with the settings that its run was made with."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..config import load_settings
from ..records import Question, Source
from ..redaction import redact, without_secrets
from ..settings import OPTIONS, Settings, flags_of, listed
from ..store.paths import series_and_step
from ..store.run import STEPS_STAGE
from .opening import open_run
from .selection import Selection, default_run_id

if TYPE_CHECKING:
    from ..report.results import Row

Flags = dict[str, Any]
_REASONS_SHOWN = 4
_SHARED = ("base_url", "api_key_env", "prompt_lang", "prompts_path", "with_figures")  # `run` gives every stage these


def advice(chosen: Sequence[Selection], rows: Sequence["Row"], everyone: Sequence["Row"], settings: Settings) -> str:
    """For the `rows` that are incomplete. One that was never marked gets the judges of another in `everyone`."""
    unfinished = [row for row in rows if row.missing]
    if not unfinished:
        return ""
    notes: list[str] = []
    if chosen[0].sitting.settings.solving:
        commands = list(_same_run(chosen[0].sitting.settings, unfinished))
    else:
        commands = [one for row in unfinished for one in _finishing(chosen, row, everyone, settings, notes)]
        reasons = Counter(one.script.problem for row in unfinished for one in row.attempts if one.is_unknown)
        notes += [f"Missing {count} x: {reason}" for reason, count in reasons.most_common(_REASONS_SHOWN) if reason]
    lines = [
        "Questions are missing, so there are bounds in place of scores. This finishes what is missing:",
        *(f"  {_command_line(name, flags, settings)}" for name, flags in commands),
        *dict.fromkeys(notes),
        "For a question that can never be finished, pass --missing zero or --missing exclude.",
    ]
    return "\n".join(lines)


def _command_line(command: str, flags: Mapping[str, Any], settings: Settings) -> str:
    """As a script if this command was one, since the scripts keep their files in the checkout."""
    program = ["livek12bench", command]
    if settings.typed[:1] == ("python",):
        program = ["python", str(Path(settings.typed[1]).with_name(f"{command.replace('-', '_')}.py"))]
    return shlex.join([*program, *(word for name, value in flags.items() for word in _words(name, value))])


def _same_run(settings: Settings, rows: Sequence["Row"]) -> Iterator[tuple[str, Flags]]:
    """After `run`, its own flags. `--fresh` would buy the new replies again, so only a blend gets it."""
    names = (name for name in OPTIONS if name in settings.from_flags and name != "fresh")
    flags = _given(settings, *names) | dict(settings.benchmark_flags)
    called = dict(zip(settings.models or (), settings.solving, strict=True))
    for is_blend in (False, True):
        if models := [called.get(row.model, row.model) for row in rows if bool(row.blend) is is_blend]:
            yield "run", flags | {"models": models, "fresh": is_blend}


def _finishing(
    chosen: Sequence[Selection], row: "Row", everyone: Sequence["Row"], settings: Settings, notes: list[str]
) -> Iterator[tuple[str, Flags]]:
    """One `run` for each selection if that can do it, or else a command for each stage."""
    missing = set(row.missing)
    for selection in chosen:
        lacking = [one.script for one in row.attempts if one.key in missing and one.run == selection.run_id]
        if not lacking:
            continue
        with open_run(selection, row.model) as run:
            stages, source = run.manifest.stages, run.manifest.source
            unanswered = [one for one in lacking if not one.reply]
            outdated = [one.question.id for one in unanswered if run.sample(one.question, one.sample).has_reply]
        judged = stages if "evaluate" in stages else _stages_of_another(selection, everyone)
        selecting = _selecting(selection, source, [one.question for one in lacking], settings)
        solving = _solving(stages.get("solve", {}), row.model, selection) | {"fresh": bool(row.blend)}
        if outdated and not row.blend:  # for these alone, since `--overwrite` buys whatever differs
            yield "solve", selecting | solving | {"ids": ",".join(dict.fromkeys(outdated)), "overwrite": True}
        plan = {"solve": solving} if unanswered else {}
        plan["evaluate"] = _marking(judged, selection)
        if (critics := judged.get("evaluate-process", {})).get("critics") or row.bounds("total_score"):
            plan["evaluate-process"] = _recorded(critics) | _judges("critics", critics.get("critics", ()))
        if any("prompts" in stages.get(name, {}) and "flags" not in stages[name] for name in plan):
            notes.append("An earlier release made this run. If it had --base-url or --solver-url, add that too.")
        can_run = "solve" in plan or (plan.keys() > {"evaluate"} and "solve" in stages)
        if can_run and (together := _together(solving, *(plan[name] for name in plan if name != "solve"))):
            table = _given(settings, "metrics_path", *["name"] * (len(chosen) == 1))
            yield "run", selecting | together | table | {"no_process": "evaluate-process" not in plan}
        else:
            yield from ((name, selecting | {"models": row.model} | flags) for name, flags in plan.items())


def _together(solving: Flags, marking: Flags, critiquing: Flags | None = None) -> Flags | None:
    """None if the stages differ in a setting that they would have to share."""
    if critiquing is not None and any(marking.get(name) != critiquing.get(name) for name in _SHARED):
        return None
    url = solving.get("solver_url") or solving.get("base_url")
    if url and url != marking.get("base_url"):
        solving = solving | {"solver_url": url, "base_url": marking.get("base_url")}
    solving = solving | {"with_figures": marking.get("with_figures")}
    if not marking.get("base_url") and not marking.get("api_key_env"):  # a provider is never sent that key
        marking = marking | {"api_key_env": solving.get("api_key_env")}
    is_same = all(solving.get(name) == marking.get(name) for name in _SHARED)
    return solving | (critiquing or {}) | marking if is_same else None


def _stages_of_another(selection: Selection, everyone: Sequence["Row"]) -> Mapping[str, Any]:
    for row in everyone:
        with open_run(selection, row.model) as run:
            if "evaluate" in run.manifest.stages:
                return run.manifest.stages
    return {}


def _given(settings: Settings, *names: str) -> Flags:
    return {name: getattr(settings, name) for name in names if name in settings.from_flags}


def _selecting(selection: Selection, recorded: Source, lacking: Sequence[Question], settings: Settings) -> Flags:
    """Of a benchmark's own flags, a filter that the run began with must not leave out what is missing."""
    benchmark, source, mode = selection.benchmark, selection.sitting.source, selection.sitting.settings.mode
    options = {
        name: value
        for name, value in recorded.options.items()
        if all(benchmark.selects(one, replace(source, options={**source.options, name: value})) for one in lacking)
    }
    return {
        "benchmark": source.benchmark != Source.benchmark and source.benchmark,
        "split": source.split,
        "json_paths": source.json_path,
        "dataset": recorded.dataset != settings.dataset and recorded.dataset,
        **options,
        **source.options,
        **_given(settings, "subject", "ids", "since", "limit", "include_flagged"),
        **_given(settings, "dataset", "paper_dir", "prediction_dir"),
        **({"subject": source.subject} if source.subject else {}),
        "mode": mode != "e2e" and mode,
        "run_id": selection.run_id != default_run_id(benchmark, source, mode) and selection.run_id,
    }


def _solving(stage: Mapping[str, Any], stored_as: str, selection: Selection) -> Flags:
    series, step = series_and_step(stored_as)
    label = series or stored_as
    model = stage.get("model") or label
    flags = {"models": model, "label": label != model and label, "step": step or None}
    if "flags" in stage:
        return flags | _recorded(stage)
    # An earlier release recorded only what was sent, which may be the benchmark's default for some questions.
    sent = {name: text for name, text in stage.get("settings", {}).items() if name in OPTIONS}
    sent["repeats"] = str(stage.get("repeats", 1))
    for usual in map(selection.benchmark.sampling, selection.sitting.paper.questions):
        limits = (("max_tokens", limit) for limit in (usual.max_tokens, usual.former_max_tokens))
        for option, value in (*usual.params.items(), ("repeats", usual.repeats), *limits):
            if sent.get(option) == json.dumps(value):
                del sent[option]
    return flags | {name: json.loads(text) for name, text in sent.items()} | _recorded(stage)


def _marking(stages: Mapping[str, Any], selection: Selection) -> Flags:
    stage = stages.get("evaluate", {})
    protocol = stage.get("protocol", "").split(" + ")
    own = [flag.option for flag in selection.benchmark.flags if flag.affects_marks]
    return {
        "rules_only": stage.get("rules_only"),
        "steps": STEPS_STAGE in stages and not stage.get("rules_only"),
        **{name: True for name in ("always_verify", "strict_box", *own) if name.replace("_", " ") in protocol},
        **{name: False for name in own if f"no {name}".replace("_", " ") in protocol},
        "partial_credit": [words.split()[-1] for words in protocol if words.startswith("partial credit ")],
        "with_figures": "judges see figures" in protocol or None,
        **_judges("verifiers", [*stage.get("verifiers", ()), *stage.get("spares", ())]),
        **_recorded(stage),
    }


def _judges(role: str, names: Sequence[str]) -> Flags:
    """Those that the configuration gives stay unnamed: naming them would send them to `--base-url`."""
    return {} if set(names) <= set(getattr(load_settings(), role)) else {role: list(names)}


def _recorded(stage: Mapping[str, Any]) -> Flags:
    if "flags" in stage:
        return dict(stage["flags"])
    prompts = stage.get("prompts", "")  # of one's own, an earlier release kept a digest and not the file
    if prompts.startswith("custom"):
        return {"prompts_path": "YOUR_PROMPTS.py"}
    return {"prompt_lang": "zh"} if "(zh" in prompts else {}


def _words(name: str, value: Any) -> list[str]:
    flag = flags_of(name)[0] if name in OPTIONS else "--" + name.replace("_", "-")
    if value is False and name not in OPTIONS:  # a benchmark's own switch, which is on unless it is turned off
        return [flag.replace("--", "--no-")]
    if value is None or value is False or value in ([], (), {}):
        return []
    if name == "cutoffs":
        return [flag, *(f"{model}={date}" for model, date in value.items())]
    if isinstance(value, Mapping):
        return [flag, redact(json.dumps(without_secrets(value), ensure_ascii=False))]
    return [flag] if value is True else [flag, *(redact(str(one)) for one in listed(value))]
