"""SymbolBench's figures, in the shape of its `metrics.json`."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from ...records import MarkingOptions, Script
from ..protocol import Grid, Summary
from ..shares import grouped
from .characters import Matches
from .items import MARKING, PAIRS, SENTENCE
from .marks import mark_reply

_F1_NAMES = {MARKING: "character", PAIRS: "pair"}
_GROUPS: dict[str, Callable[[Script], str]] = {
    "level": lambda script: script.question.extra["level"],
    "task_type": lambda script: script.question.kind_raw or script.question.extra["culture_subset"],
    "domain": lambda script: script.question.subject,
}
_COLUMNS = ("character_f1", "pair_f1", "exact_match", "edit_distance", "normalized_edit_distance")


def metrics(scripts: Sequence[Script]) -> dict[str, Any]:
    found = {"total": len(scripts), **_figures(scripts)}
    for name, key in _GROUPS.items():
        groups = grouped(scripts, key)
        found[f"by_{name}"] = {value or "unknown": _figures(groups[value]) for value in sorted(groups)}
    return found


def summary(scripts: Sequence[Script]) -> Summary:
    """The workbook has percentages where `metrics.json` has shares."""
    found = metrics(scripts)
    figures = {
        name: round(found[name], 3) if name.endswith("distance") else _percent(found[name])
        for name in _COLUMNS
        if name in found
    }
    rows = {
        f"{name.replace('_', ' ')} {value}": (group["evaluated"], group["correct"], _percent(group["accuracy"]))
        for name in _GROUPS
        for value, group in found[f"by_{name}"].items()
        if value != "unknown"
    }
    return Summary(figures, (Grid("Accuracy by level, task and domain", ("evaluated", "correct", "accuracy"), rows),))


def _figures(scripts: Sequence[Script]) -> dict[str, Any]:
    marked = [script for script in scripts if script.mark]
    correct = sum(script.mark.correct for script in marked if script.mark)
    found = {"evaluated": len(marked), "correct": correct, "accuracy": correct / len(marked) if marked else None}
    tasks = grouped(marked, lambda script: script.question.extra["task"])
    for task, name in _F1_NAMES.items():
        if task in tasks:
            tally = Matches.total(_measured(script, "tally") for script in tasks[task])
            found |= {f"{name}_precision": tally.precision, f"{name}_recall": tally.recall, f"{name}_f1": tally.f1}
    if SENTENCE in tasks:
        found["exact_match"] = fmean(not _measured(script, "edit_distance") for script in tasks[SENTENCE])
        for name in ("edit_distance", "normalized_edit_distance"):
            found[name] = fmean(_measured(script, name) for script in tasks[SENTENCE])
    return found


def _measured(script: Script, name: str) -> Any:
    """A refusal's mark has no measurements, and counts as an empty reply."""
    if script.mark and name in script.mark.figures:
        return script.mark.figures[name]
    return mark_reply(script.question, script.reply.text if script.reply else "", MarkingOptions()).figures[name]


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 1)
