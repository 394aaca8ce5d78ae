"""Answers that the rules can neither accept nor reject, in benchmarks that are marked without verifiers."""

from collections.abc import Iterable

from ..records import Mark, Referral, Script


def settled(referral: Referral, verify: bool) -> Mark | Referral:
    if verify:
        return referral
    reason = f"not shown to equal the key: {referral.reason}"
    figures = {**referral.figures, "undecided": True}
    return Mark(0.0, False, referral.extracted, reason, unboxed=referral.unboxed, figures=figures)


def count_undecided(scripts: Iterable[Script]) -> int:
    return sum("undecided" in script.mark.figures for script in scripts if script.mark)
