"""The mark for the letters that a rule or a reader found, or that nobody could read."""

import math
from dataclasses import replace

from ..records import READER, UNREAD, Mark, MarkingOptions, Question, Reading, Referral
from .parts import choice_key


def reader_mark(question: Question, referral: Referral, reading: Reading, options: MarkingOptions) -> Mark:
    mark = mark_letters(question, reading.letters, options)
    reason = f"{referral.reason}; as {reading.reader} read it: {mark.reason}"
    return replace(mark, reason=reason, marked_by=READER, unboxed=referral.unboxed, reading=reading)


def unread_mark(referral: Referral, why: str) -> Mark:
    return Mark(0.0, False, "", f"{referral.reason}, and {why}", UNREAD, referral.unboxed)


def mark_letters(question: Question, letters: str, options: MarkingOptions) -> Mark:
    key = choice_key(question) or frozenset()
    if not letters:
        return Mark(0.0, False, "", "no option is chosen")
    if set(letters) == key:
        return Mark(float(question.points), True, letters, f"chose {letters}, as the key does")
    points, reason = 0.0, f"chose {letters}; the key is {''.join(sorted(key))}"
    if set(letters) < key and options.partial_credit != "none":
        points, rule = _partial_credit(question, len(letters) / len(key), options.partial_credit)
        reason += f"; {rule}"
    return Mark(points, False, letters, reason)


def _partial_credit(question: Question, share: float, scheme: str) -> tuple[float, str]:
    if scheme != "stated":
        return round(question.points * (0.5 if scheme == "half" else share), 2), f"{scheme} credit"
    try:
        stated = float(question.extra.get("partial_points", "nan"))
    except (TypeError, ValueError):
        stated = math.nan
    if 0 <= stated < question.points:
        return stated, "the paper's partial credit"
    return 0.0, "the question states no usable partial_points"
