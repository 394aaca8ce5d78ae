"""For a benchmark's own metrics. A metric over samples of which any has no mark is None, never a lower number."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from ..records import Mark, Referral, Script, Source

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


def all_marked(scripts: Iterable[Script]) -> bool:
    return all(script.mark for script in scripts)


def verdicts(scripts: Iterable[Script]) -> list[list[bool]]:
    """For each question, whether each of its samples is known to be right."""
    return [[bool(one.mark and one.mark.correct) for one in samples] for samples in by_question(scripts).values()]


def percent(shares: Sequence[float]) -> float | None:
    return round(100 * sum(shares) / len(shares), 1) if shares else None


def accuracy(scripts: Sequence[Script]) -> float | None:
    """In percent. A question counts once, however many samples it has."""
    return percent([sum(samples) / len(samples) for samples in verdicts(scripts)]) if all_marked(scripts) else None


# `--no-verify-undecided`, which counts as the original scorers do


def verifies_undecided(source: Source) -> bool:
    return bool(source.options.get("verify_undecided", True))


def counted_as_wrong(referral: Referral) -> Mark:
    reason = f"counted as wrong by --no-verify-undecided: {referral.reason}"
    figures = {**referral.figures, "undecided": True}
    return Mark(0.0, False, referral.extracted, reason, unboxed=referral.unboxed, figures=figures)


def count_undecided(scripts: Iterable[Script]) -> int:
    return sum("undecided" in script.mark.figures for script in scripts if script.mark)
