"""What the stages say as they end: their counts, what is missing, what was paid, and the command to run next."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..engine.outcome import Outcome
from ..engine.printing import print_outcome
from ..errors import COMPLETE, INCOMPLETE
from ..llm.routes import is_embedded
from ..pipeline.loop import Sweep
from ..pipeline.stage import Tally
from ..settings import Settings, listed
from ..terminal import print_table, printable, some, warn

_CARRIED = {
    **{f"--{name.replace('_', '-')}": name for name in ("benchmark", "split", "dataset", "subject", "ids", "limit")},
    "--json": "json_paths",
    "--mode": "mode",
    "--run-id": "run_id",
    "--paper-dir": "paper_dir",
    "--pred-dir": "prediction_dir",
    "--native": "native",
}
_CARRIED_TO_JUDGES = {"--prompt-lang": "prompt_lang", "--prompts": "prompts_path"}
_SHOWN_IF_ANY = ("by_reader", "unread", "undecided")
_WARNINGS = {
    "unread": "{count} choice replies are unclear to the rules and are unread, so they earn 0. To have them read, "
    "export a verifier's key or name one with --verifiers, and run evaluate again, without --strict-box.",
    "no_key": "{count} questions have no key and no solution, or a withheld one, and are not marked.",
    "no_reply": "Some questions have no reply, or have changed since it was given. Run solve for them first.",
    "no_mark": "Some questions have no mark. Run solve and evaluate for them first.",
}


def print_sweep(sweep: Sweep, settings: Settings) -> int:
    """Returns the exit status."""
    print_outcome(sweep.outcome)
    for tallies in sweep.tallies.values():
        _print_counts(tallies)
    if "solve" in sweep.tallies:
        for path in sweep.predictions:
            print(printable(f"Replies: {path}"))
        if reused := sum(tally.counts["reused"] for tally in sweep.tallies["solve"]):
            print(f"Reused {reused} stored replies. A new model under an old name needs a new --label or --run-id.")
    for path in sweep.native_files:
        print(printable(f"Wrote {path}"))
    return print_spending(sweep.outcome, sweep.missing, settings)


def print_spending(outcome: Outcome, missing: Mapping[str, Sequence[str]], settings: Settings) -> int:
    """`missing` has the ids that are still to do, by the name of their row. Returns the exit status."""
    for model, spend in outcome.spend.items():
        print(printable(f"Paid now: {model}, {spend.calls} calls, {spend.tokens:,} output tokens, cost {spend}."))
    for model in outcome.spend:
        if is_embedded(model, settings):
            print(f"{model} is an embedded model: it shows that the pipeline works; its marks are not for publication.")
    for row, ids in missing.items():
        if ids:
            print(printable(f"INCOMPLETE: {row} is missing {len(ids)}: {some(list(dict.fromkeys(ids)), 20)}"))
    return max(outcome.status, INCOMPLETE if any(missing.values()) else COMPLETE)


def _print_counts(tallies: Sequence[Tally]) -> None:
    totals = {name: sum(tally.counts.get(name, 0) for tally in tallies) for name in (*_SHOWN_IF_ANY, *_WARNINGS)}
    hidden = {*_WARNINGS, *_SHOWN_IF_ANY} - {name for name in _SHOWN_IF_ANY if totals[name]}
    rows = [{"model": tally.model, "run": tally.run_id, **_cells(tally.counts, hidden)} for tally in tallies]
    print_table([name.replace("_", " ") for name in rows[0]], [list(row.values()) for row in rows])
    for name, warning in _WARNINGS.items():
        if totals[name]:
            by_run = {tally.run_id: tally.counts[name] for tally in tallies}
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
