"""Stage 4: from the store to the workbook, the exports and the page."""

import glob
import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..config import load_settings
from ..errors import COMPLETE, INCOMPLETE, InputError
from ..files.storage import remove_drafts
from ..files.text import check_file
from ..records import DEFAULT_MAX_TOKENS, Source
from ..redaction import redact
from ..settings import OPTIONS, Settings, flags_of, listed
from ..store.run import STEPS_STAGE
from ..terminal import warn
from .opening import open_run
from .selection import Selection, default_run_id, selections, selections_of_runs

if TYPE_CHECKING:  # the report's libraries are slow to import, and the other stages do without them
    from ..report.results import Row, Table


@dataclass(frozen=True)
class Report:
    chosen: Sequence[Selection]
    table: "Table | None"  # None if the answers are withheld, so that there is no score
    rows: Sequence["Row"] = ()  # of the models that the command named; the table may have earlier ones too
    native_files: Sequence[Path] = ()
    workbook: Path | None = None
    exports: Path | None = None
    page: Path | None = None
    public_page: Path | None = None
    advice: str = ""  # how to finish, if a row is incomplete

    @property
    def status(self) -> int:
        return INCOMPLETE if any(row.missing for row in self.rows) else COMPLETE


def metric(settings: Settings) -> Report:
    check_table_flags(settings)
    return report(table_selections(settings), settings)


def check_table_flags(settings: Settings) -> None:
    """`run` calls this before it pays for anything."""
    from ..report.columns import figure_named
    from ..report.pages import check_public_folder
    from ..report.trackers import check_installed

    if settings.subset and not settings.subset_field:
        raise InputError("--subset needs --subset-field, such as --subset-field complex_layout.")
    for path in filter(None, [settings.overrides, *settings.audit]):
        check_file(path)
    if settings.public:
        check_public_folder(settings.public)
    if settings.figure:
        figure_named(settings.figure)
    check_installed(settings.log_to)


def report(chosen: Sequence[Selection], settings: Settings) -> Report:
    from ..report.exports import write_exports
    from ..report.pages import write_page, write_public_page
    from ..report.trackers import log_scores
    from ..report.workbook import only_writer
    from .tabulating import tabulate

    if settings.audit:
        from .auditing import store_marks

        store_marks(chosen, settings.audit)
    workbook = settings.metrics_path
    exports, page = workbook.with_name(f"{workbook.stem}_tables"), workbook.with_suffix(".html")
    made = tabulate(chosen, exports, settings)
    if (table := made.table) is None:
        return Report(chosen, None, native_files=made.native_files)
    with only_writer(workbook):
        _remove_leftovers(workbook, page, exports)
        write_exports(exports, table, spare=settings.overrides)
        written = None if settings.no_html else write_page(page, table, single_file=settings.single_file)
        published = write_public_page(settings.public, made.public) if settings.public and made.public else None
    if settings.public and workbook.resolve().is_relative_to(settings.public.resolve()):
        warn(f"{settings.public} also holds the workbook and its exports, which have keys. Publish only {published}.")
    rows = [row for row in table.rows if row.model in made.models]
    log_scores(settings.log_to, table, rows, settings.log_dir or workbook.with_name("tensorboard"))
    advice = _advice(chosen, rows, settings)
    return Report(chosen, table, rows, made.native_files, workbook, exports, written, published, advice)


def _remove_leftovers(workbook: Path, page: Path, exports: Path) -> None:
    """The half-written files of an earlier command that was killed, whichever table it was writing."""
    for path, rest in ((workbook, ""), (workbook, ".*.bak"), (page, "")):
        remove_drafts(path.resolve().parent, glob.escape(path.resolve().name) + rest)
    for folder in (exports, *workbook.with_name(f"{workbook.stem}_plots").glob("*")):
        remove_drafts(folder)


def table_selections(settings: Settings) -> list[Selection]:
    run_ids = list(dict.fromkeys(name.removesuffix(".json") for name in [settings.paper, *settings.papers] if name))
    has_source = settings.split or settings.json_paths
    if has_source and len(run_ids) > 1:
        raise InputError("--papers finds each run's questions itself. Leave out --split and --json.")
    if has_source and run_ids:  # as in the original release, --paper then only names the run
        return selections(replace(settings, run_id=run_ids[0]))
    if not has_source and settings.run_id and not settings.benchmark:
        run_ids = run_ids or [settings.run_id]
    return selections_of_runs(run_ids, settings) if run_ids else selections(settings)


# The command that finishes a run


def _advice(chosen: Sequence[Selection], rows: Sequence["Row"], settings: Settings) -> str:
    commands = [command for row in rows if row.missing for command in _finishing(chosen, row, settings)]
    lines = [
        "Questions are missing, so there are bounds in place of scores. This finishes what is missing:",
        *(f"  {command}" for command in commands),
        "For a question that can never be finished, pass --missing zero or --missing exclude.",
    ]
    return "\n".join(lines) if commands else ""


def _finishing(chosen: Sequence[Selection], row: "Row", settings: Settings) -> Iterator[str]:
    """For each run that lacks something, with the settings that it was started with."""
    missing = set(row.missing)
    for selection in chosen:
        lacking = [one.script for one in row.attempts if one.key in missing and one.run == selection.run_id]
        if not lacking:
            continue
        with open_run(selection, row.model) as run:
            stages, source = run.manifest.stages, run.manifest.source
        marking, critics = stages.get("evaluate", {}), stages.get("evaluate-process", {}).get("critics", ())
        flags = _selecting(selection, source, settings) | {"models": row.model} | _marking(marking)
        flags["steps"] = STEPS_STAGE in stages and not marking.get("rules_only")
        judges = {"verifiers": [*marking.get("verifiers", ()), *marking.get("spares", ())]}
        command = "evaluate"
        if not all(script.reply for script in lacking) or (critics and "solve" in stages):
            command, judges["critics"] = "run", critics
            flags |= _solving(stages.get("solve", {}), row.model)
            flags |= _given(settings, "solver_url", "metrics_path", "name")
            flags["no_process"] = not (critics or row.bounds("total_score"))
        # Judges that the configuration gives stay unnamed: naming them would send them to `--base-url`.
        configured = load_settings()
        flags |= {role: names for role, names in judges.items() if not set(names) <= set(getattr(configured, role))}
        flags |= _given(settings, "base_url", "api_key_env")
        yield shlex.join(["livek12bench", command, *(word for pair in flags.items() for word in _words(*pair))])


def _given(settings: Settings, *names: str) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in names if name in settings.from_flags}


def _selecting(selection: Selection, source: Source, settings: Settings) -> dict[str, Any]:
    mode = selection.sitting.settings.mode
    return {
        "benchmark": source.benchmark != Source.benchmark and source.benchmark,
        "split": source.split,
        "json_paths": selection.sitting.source.json_path,
        "dataset": source.dataset != settings.dataset and source.dataset,
        **source.options,
        **_given(settings, "subject", "ids", "since", "limit", "include_flagged"),
        **_given(settings, "dataset", "paper_dir", "prediction_dir"),
        **({"subject": source.subject} if source.subject else {}),
        "mode": mode != "e2e" and mode,
        "run_id": selection.run_id != default_run_id(selection.benchmark, source, mode) and selection.run_id,
    }


def _solving(stage: Mapping[str, Any], stored_as: str) -> dict[str, Any]:
    model, label = stage.get("model") or stored_as, stage.get("series") or stored_as
    sampling = {name: json.loads(text) for name, text in stage.get("settings", {}).items() if name in OPTIONS}
    if sampling.get("max_tokens") == DEFAULT_MAX_TOKENS:
        del sampling["max_tokens"]
    return {
        "models": model,
        "label": label != model and label,
        "step": stage.get("step"),
        "repeats": stage.get("repeats", 1) > 1 and stage["repeats"],
        **sampling,
        **_prompts(stage),
        **{name: stage[name] for name in ("base_url", "solver_url") if stage.get(name)},
    }


def _marking(stage: Mapping[str, Any]) -> dict[str, Any]:
    protocol = stage.get("protocol", "").split(" + ")
    return {
        "rules_only": stage.get("rules_only"),
        **{name: name.replace("_", " ") in protocol for name in ("always_verify", "strict_box")},
        "partial_credit": [words.split()[-1] for words in protocol if words.startswith("partial credit ")],
        "with_figures": "judges see figures" in protocol,
        **_prompts(stage),
        "base_url": stage.get("base_url"),
    }


def _prompts(stage: Mapping[str, Any]) -> dict[str, Any]:
    """The manifest has a digest of one's own prompts, and not their file."""
    name = stage.get("prompts", "")
    if name.startswith("custom"):
        return {"prompts_path": "YOUR_PROMPTS.py"}
    return {"prompt_lang": "zh"} if "(zh" in name else {}


def _words(name: str, value: Any) -> list[str]:
    flag = flags_of(name)[0] if name in OPTIONS else "--" + name.replace("_", "-")
    if value is False and name not in OPTIONS:  # a benchmark's own switch, which is on unless it is turned off
        return [flag.replace("--", "--no-")]
    if value is None or value is False or value in ([], ()):
        return []
    if isinstance(value, Mapping):
        return [flag, json.dumps(value, ensure_ascii=False)]
    return [flag] if value is True else [flag, *(redact(str(one)) for one in listed(value))]
