"""Compares one answer with one key."""

from .sight import compare_at_sight
from .verdict import Context, Verdict

__all__ = ["Verdict", "compare", "compare_in_context"]


def compare(key: str, answer: str, *, subject: str = "math", relative_tolerance: float | None = None) -> Verdict:
    return compare_in_context(key, answer, Context(subject.lower(), relative_tolerance))


def compare_in_context(key: str, answer: str, context: Context) -> Verdict:
    return compare_at_sight(key, answer, context) or Verdict(None, "no rule can compare these")
