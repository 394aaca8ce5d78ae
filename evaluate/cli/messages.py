"""What the stages say as they end: their counts, what is missing, what was paid, and the command to run next."""

import contextlib
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError, UnusableError
from ..llm.outcome import print_outcome, print_spending
from ..pipeline.stage import Counts
from ..pipeline.stages import Results
from ..settings import OPTIONS, PROMPTS, QUESTIONS, Settings, flags_of, listed
from ..terminal import print_table, printable, warn

_SHOWN_IF_ANY = ("by_reader", "undecided")
_WARNINGS = {
    "no_key": "{count} questions have no key and no solution, or a withheld one, and are not marked.",
    "no_reply": "Some questions have no reply, or have changed since it was given. Run solve for them first.",
    "no_mark": "Some questions have no mark. Run solve and evaluate for them first.",
}


def print_counts(results: Results, settings: Settings) -> int:
    """Returns the exit status."""
    print_outcome(results.outcome)
    for position, stage_counts in enumerate(results.counts.values()):
        _print_stage(stage_counts, is_first=position == 0)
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
    if results.fresh_is_unfinished:
        print("To go on, leave out --fresh: with it, the new replies would be asked for again too.")
    return print_spending(results.outcome, results.missing, settings)


def _print_stage(stage_counts: Sequence[Counts], is_first: bool) -> None:
    """Only a command's first stage can lack work that the user has yet to ask for."""
    totals = {name: sum(one.counts.get(name, 0) for one in stage_counts) for name in (*_SHOWN_IF_ANY, *_WARNINGS)}
    hidden = {*_WARNINGS, *_SHOWN_IF_ANY} - {name for name in _SHOWN_IF_ANY if totals[name]}
    rows = [{"model": one.model, "run": one.run_id, **_cells(one.counts, hidden)} for one in stage_counts]
    print_table([name.replace("_", " ") for name in rows[0]], [list(row.values()) for row in rows])
    for name, warning in _WARNINGS.items():
        if totals[name] and (is_first or name == "no_key"):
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
    """The next command, with this one's choice of questions and prompts."""
    groups = (QUESTIONS,) if command == "metric" else (QUESTIONS, PROMPTS)
    names = [name for name, option in OPTIONS.items() if option.group in groups or name in ("benchmark", "native")]
    given = {flags_of(name)[0]: getattr(settings, name) for name in names if name in settings.from_flags}
    given |= {f"--{name.replace('_', '-')}": value for name, value in settings.benchmark_flags.items()}
    program, name = settings.typed[:2]
    words = [program, str(Path(name).with_name(f"{command.replace('-', '_')}.py")) if program == "python" else command]
    for flag, value in given.items():
        if isinstance(value, bool):
            words.append(flag if value else flag.replace("--", "--no-", 1))
        elif value not in (None, ()):
            words += [flag, *map(_word, listed(value))]
    print(printable(f"{lead}: {shlex.join([*words, *(['--models', *models] if models else [])])}"))


def _word(value: object) -> str:
    is_near = isinstance(value, Path) and value.is_relative_to(Path.cwd())
    return os.path.relpath(str(value)) if is_near else str(value)


@contextlib.contextmanager
def suggesting_judges(settings: Settings, *roles: str) -> Iterator[None]:
    """When judges lack their keys, add the same command with judges that the keys at hand can call.

    `roles` are the judges that the command calls: "verifiers", "critics" or both."""
    try:
        yield
    except UnusableError as error:
        from ..llm.routes import suggest_judges

        words = list(settings.typed)
        judges = suggest_judges(settings, settings.models or ())
        lacking = [role for role in roles if not roles[1:] or set(error.models) & set(getattr(settings, role))]
        if not judges or not lacking:
            raise
        for role in lacking:
            words = [*_without(words, f"--{role}"), f"--{role}", *getattr(judges, role)]
        raise InputError(f"{error}\nWith the keys that are set, this runs:\n  {shlex.join(words)}") from None


def _without(words: Sequence[str], flag: str) -> Iterator[str]:
    last_flag = ""
    for word in words:
        last_flag = word.partition("=")[0] if word.startswith("--") else last_flag
        if last_flag != flag:
            yield word
