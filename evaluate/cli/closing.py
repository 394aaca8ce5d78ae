"""What the stages say as they end: their counts, what is missing, what was paid, and the command to run next."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..llm.outcome import print_outcome, print_spending
from ..pipeline.stage import Counts
from ..pipeline.stages import Results
from ..settings import Settings, listed
from ..terminal import print_table, printable, warn

_CARRIED = {
    **{
        f"--{name.replace('_', '-')}": name
        for name in ("benchmark", "split", "dataset", "subject", "ids", "since", "limit")
    },
    "--json": "json_paths",
    "--mode": "mode",
    "--run-id": "run_id",
    "--paper-dir": "paper_dir",
    "--pred-dir": "prediction_dir",
    "--native": "native",
}
_CARRIED_TO_JUDGES = {"--prompt-lang": "prompt_lang", "--prompts": "prompts_path"}
_SHOWN_IF_ANY = ("by_reader", "undecided")
_WARNINGS = {
    "no_key": "{count} questions have no key and no solution, or a withheld one, and are not marked.",
    "no_reply": "Some questions have no reply, or have changed since it was given. Run solve for them first.",
    "no_mark": "Some questions have no mark. Run solve and evaluate for them first.",
}


def print_counts(results: Results, settings: Settings) -> int:
    """Returns the exit status."""
    print_outcome(results.outcome)
    for stage_counts in results.counts.values():
        _print_stage(stage_counts)
    if "solve" in results.counts:
        for path in results.predictions:
            print(printable(f"Replies: {path}"))
        if results.reused:
            print(f"Reused {results.reused} stored replies. --fresh asks for them again.")
    for path in results.native_files:
        print(printable(f"Wrote {path}"))
    undecided = sum(one.counts["undecided"] for one in results.counts.get("evaluate", ()))
    if undecided and not settings.rules_only:
        print(
            f"{undecided} replies are undecided: the rules cannot mark them, and no verifier could be used. Export a "
            "verifier's key, or name one with --verifiers, and run this again."
        )
    if settings.fresh and results.missing and results.outcome.spend:
        print("To go on, leave out --fresh: with it, the new replies would be asked for again too.")
    return print_spending(results.outcome, results.missing, settings)


def _print_stage(stage_counts: Sequence[Counts]) -> None:
    totals = {name: sum(one.counts.get(name, 0) for one in stage_counts) for name in (*_SHOWN_IF_ANY, *_WARNINGS)}
    hidden = {*_WARNINGS, *_SHOWN_IF_ANY} - {name for name in _SHOWN_IF_ANY if totals[name]}
    rows = [{"model": one.model, "run": one.run_id, **_cells(one.counts, hidden)} for one in stage_counts]
    print_table([name.replace("_", " ") for name in rows[0]], [list(row.values()) for row in rows])
    for name, warning in _WARNINGS.items():
        if totals[name]:
            by_run = {one.run_id: one.counts[name] for one in stage_counts}
            warn(warning.format(count=sum(by_run.values()) if name == "no_key" else totals[name]))


def _cells(counts: Mapping[str, Any], hidden: set[str]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name, count in counts.items():
        if name == "points":
            cells[name] = f"{round(count, 2):g}/{counts['out_of']:g}"
        elif name == "errors":
            cells["mean errors"] = f"{count / counts['critiqued']:.2f}" if counts["critiqued"] else None
        elif name not in (*hidden, "out_of"):
            cells[name] = f"{count:,}" if name == "tokens" else count
    return cells


def print_next(settings: Settings, command: str, models: Sequence[str], lead: str = "Next") -> None:
    carried = _CARRIED | (_CARRIED_TO_JUDGES if command != "metric" else {})
    carried |= {f"--{option.replace('_', '-')}": option for option in settings.benchmark_flags}
    program, name = settings.typed[:2]
    words = [program, str(Path(name).with_name(f"{command.replace('-', '_')}.py")) if program == "python" else command]
    for flag, attribute in carried.items():
        value = (
            getattr(settings, attribute)
            if attribute in settings.from_flags
            else settings.benchmark_flags.get(attribute)
        )
        if value is True:
            words.append(flag)
        elif value not in (None, ()):
            words += [flag, *map(_word, listed(value))]
    print(printable(f"{lead}: {shlex.join([*words, *(['--models', *models] if models else [])])}"))


def _word(value: object) -> str:
    is_near = isinstance(value, Path) and value.is_relative_to(Path.cwd())
    return os.path.relpath(str(value)) if is_near else str(value)
