"""Marks a reply by rule, or refers it to a model. A rule decides only what it can prove.

The modules with the rules are imported late: compiling their patterns would slow the start of every command.
"""

from importlib import import_module

from ..records import Mark, MarkingOptions, Question, Referral
from .keys import choice_key, has_key, key_parts
from .replies import answer_text, split_thinking, without_special_tokens
from .verdict import Comparer, Context, Verdict

RULES_VERSION = 3  # raised whenever a release may mark the same reply differently


class _NeedsEvaluating(Exception):
    pass


def mark_quickly(
    question: Question, reply: str, options: MarkingOptions, cut_off: bool = False
) -> Mark | Referral | None:
    """In linear time, and without the slow libraries. None means: ask `mark_by_rule`."""
    from .compare import compare_quickly

    def compare(key: str, answer: str, context: Context) -> Verdict:
        if verdict := compare_quickly(key, answer, context):
            return verdict
        raise _NeedsEvaluating

    try:
        return _decide(question, reply, options, compare, cut_off)
    except _NeedsEvaluating:
        return None


def mark_by_rule(question: Question, reply: str, options: MarkingOptions, cut_off: bool = False) -> Mark | Referral:
    """Marks any reply, and agrees with `mark_quickly` wherever that decides."""
    from .compare import compare_in_context

    return _decide(question, reply, options, compare_in_context, cut_off)


def refer(question: Question, reply: str, reason: str) -> Referral:
    from .extraction import read_finals

    parts = key_parts(question)
    if choice_key(question):
        return Referral("", reason, parts, to_reader=True)
    finals = read_finals(_answer(question, reply), len(parts), question.text)
    return Referral(finals.shown, reason, parts, finals.unboxed)


def warm_up() -> None:
    """Loads the slow libraries, so that their start-up does not count against one reply's time."""
    for module in ("mpmath", ".compare", ".blanks", ".choices"):
        import_module(module, __package__)


def _decide(
    question: Question, reply: str, options: MarkingOptions, compare: Comparer, cut_off: bool
) -> Mark | Referral:
    from .blanks import mark_values
    from .choices import mark_choice

    if not has_key(question):
        return Referral("", "the question has no key and no solution", key_parts(question))
    if not (answer := _answer(question, reply)):
        return Mark(0.0, False, "", "the reply is all thinking" if split_thinking(reply)[0] else "the reply is empty")
    if choice_key(question):
        return mark_choice(question, answer, options, compare, cut_off)
    return mark_values(question, answer, options, compare)


def _answer(question: Question, reply: str) -> str:
    return without_special_tokens(answer_text(reply, question.text)).rstrip()
