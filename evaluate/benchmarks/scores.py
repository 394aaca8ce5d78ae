"""Grouping graded samples, for a benchmark's own metrics."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from ..records import Mark, Referral, Script

Key = TypeVar("Key", bound=Hashable)


def grouped(scripts: Iterable[Script], key: Callable[[Script], Key]) -> dict[Key, list[Script]]:
    groups: dict[Key, list[Script]] = {}
    for script in scripts:
        groups.setdefault(key(script), []).append(script)
    return groups


def by_question(scripts: Iterable[Script]) -> dict[str, list[Script]]:
    """Each question's samples, in order."""
    groups = grouped(scripts, lambda script: script.question.id)
    return {name: sorted(samples, key=lambda script: script.sample) for name, samples in groups.items()}


def verdicts(scripts: Iterable[Script]) -> list[list[bool]]:
    """For each question that has a mark, whether each of its marked samples is right."""
    marked = [[script.mark.correct for script in samples if script.mark] for samples in by_question(scripts).values()]
    return [samples for samples in marked if samples]


def percent(shares: Sequence[float]) -> float | None:
    return round(100 * sum(shares) / len(shares), 1) if shares else None


def accuracy(scripts: Iterable[Script]) -> float | None:
    """In percent. A question counts once, however many samples it has."""
    return percent([sum(samples) / len(samples) for samples in verdicts(scripts)])


def settled(referral: Referral, verify: bool) -> Mark | Referral:
    if verify:
        return referral
    reason = f"not shown to equal the key: {referral.reason}"
    figures = {**referral.figures, "undecided": True}
    return Mark(0.0, False, referral.extracted, reason, unboxed=referral.unboxed, figures=figures)


def count_undecided(scripts: Iterable[Script]) -> int:
    return sum("undecided" in script.mark.figures for script in scripts if script.mark)
