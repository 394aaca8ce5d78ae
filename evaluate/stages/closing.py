"""What a stage says as it ends: what is missing, what it paid, and the command to run next."""

import os
import shlex
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..benchmarks import all_benchmarks
from ..engine.outcome import Outcome
from ..errors import COMPLETE, INCOMPLETE
from ..llm.routes import is_embedded
from ..settings import Settings
from ..terminal import printable, some

_CARRIED = {
    "--benchmark": "benchmark",
    "--split": "split",
    "--json": "json",
    "--dataset": "dataset",
    "--subject": "subject",
    "--ids": "ids",
    "--limit": "limit",
    "--mode": "mode",
    "--run-id": "run_id",
    "--paper-dir": "paper_dir",
    "--pred-dir": "prediction_dir",
    "--native": "native",
}
_CARRIED_TO_JUDGES = {"--prompt-lang": "prompt_lang", "--prompts": "prompts_path"}


@dataclass(frozen=True)
class Ending:
    status: int
    charged: float = 0.0  # against `--max-cost`
    may_go_on: bool = True  # it was not stopped, and left something for the next stage


def finish(outcome: Outcome, missing: Mapping[str, Sequence[str]], settings: Settings, any_done: bool) -> Ending:
    """`missing` has the ids that are still to do, by the name of their row."""
    for model, spend in outcome.spend.items():
        print(printable(f"Paid now: {model}, {spend.calls} calls, {spend.tokens:,} output tokens, cost {spend}."))
    for model in outcome.spend:
        if is_embedded(model, settings):
            print(f"{model} is an embedded model: it shows that the pipeline works; its marks are not for publication.")
    for row, ids in missing.items():
        if ids:
            print(printable(f"INCOMPLETE: {row} is missing {len(ids)}: {some(list(dict.fromkeys(ids)), 20)}"))
    status = max(outcome.status, INCOMPLETE if any(missing.values()) else COMPLETE)
    return Ending(status, outcome.charged, any_done and not outcome.halted)


def print_next(flags: Namespace, settings: Settings, command: str, models: Sequence[str], lead: str = "Next") -> None:
    carried = _CARRIED | (_CARRIED_TO_JUDGES if command != "metric" else {})
    for benchmark in all_benchmarks(settings.plugins).values():
        carried |= {flag.names[0]: flag.option for flag in benchmark.flags}
    words = ["livek12bench", command]
    if flags.script:
        words = ["python", str(Path(flags.script).with_name(f"{command.replace('-', '_')}.py"))]
    for name, attribute in carried.items():
        value = getattr(flags, attribute, None)
        if value is True:
            words.append(name)
        elif value is not None:
            words += [name, *map(_word, value if isinstance(value, list) else [value])]
    print(printable(f"{lead}: {shlex.join([*words, *(['--models', *models] if models else [])])}"))


def _word(value: object) -> str:
    is_near = isinstance(value, Path) and value.is_relative_to(Path.cwd())
    return os.path.relpath(str(value)) if is_near else str(value)
