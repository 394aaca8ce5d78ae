"""Marks a reply by rule, or refers it to a model. A rule decides only what it can prove.

The readers are imported late: compiling their patterns would slow the start of every command.
"""

from importlib import import_module

from ..records import Mark, MarkingOptions, Question, Referral
from .parts import choice_key, key_parts
from .thinking import split_thinking
from .verdict import Context, Verdict

RULES_VERSION = 2  # raised whenever a release may mark the same reply differently


class _NeedsMoreThanALook(Exception):
    pass


def mark_at_sight(
    question: Question, reply: str, options: MarkingOptions, cut_off: bool = False
) -> Mark | Referral | None:
    """In linear time, and without the slow libraries. None means: ask `mark_by_value`."""
    from .deciding import decide
    from .sight import compare_at_sight

    def look(key: str, answer: str, context: Context) -> Verdict:
        if verdict := compare_at_sight(key, answer, context):
            return verdict
        raise _NeedsMoreThanALook

    try:
        return decide(question, reply, options, look, cut_off)
    except _NeedsMoreThanALook:
        return None


def mark_by_value(question: Question, reply: str, options: MarkingOptions, cut_off: bool = False) -> Mark | Referral:
    """Marks any reply, and agrees with `mark_at_sight` wherever that decides."""
    from .compare import compare_in_context
    from .deciding import decide

    return decide(question, reply, options, compare_in_context, cut_off)


def refer(question: Question, reply: str, reason: str) -> Referral:
    from .finals import read_finals

    parts = key_parts(question)
    if choice_key(question):
        return Referral("", reason, parts, to_reader=True)
    finals = read_finals(split_thinking(reply)[1], len(parts))
    return Referral(finals.shown, reason, parts, finals.unboxed)


def warm_up() -> None:
    """Loads the slow libraries, so that their start-up does not count against one reply's time."""
    for module in (".compare", ".deciding"):
        import_module(module, __package__)
