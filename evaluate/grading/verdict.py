"""What a comparison concludes, what it knows about the question, and how many steps it may take."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache

from .markup import LONGEST, plain


@dataclass(frozen=True)
class Verdict:
    right: bool | None  # None abstains
    reason: str


@dataclass(frozen=True)
class Context:
    subject: str = "math"
    tolerance: float | None = None  # relative, for decimals; with it, being close is settled and not referred
    wants_working_out: bool = False  # sin 30° does not answer for 1/2
    wants_precision: bool = False  # significant figures, decimal places or an instrument's reading
    wants_range: bool = False  # so (1, 3) is an interval
    wants_point: bool = False  # so (1, 3) is not an interval
    wants_equation: bool = False  # so 2 does not answer for x = 2
    lists_roots: bool = False  # so the key "1, 2" means "1 or 2", and not two blanks
    finds_all: bool = False  # so a list of solutions has no order
    has_one_unknown: bool = False  # so "1, 2" is two solutions, and not one pair
    question: str = ""
    key: str = ""  # all its parts

    @property
    def wording(self) -> str:
        """The question as plain text."""
        return _wording(self.question)

    @property
    def is_math(self) -> bool:
        return self.subject == "math"

    @property
    def may_be_math(self) -> bool:
        """A paper need not name its subject."""
        return self.subject in ("math", "")


@lru_cache(maxsize=16)
def _wording(question: str) -> str:
    text = re.sub(r"(?:\\?_){3,}", " ▲ ", question)  # a blank is no subscript
    return " ".join(plain(text[start : start + LONGEST]) for start in range(0, len(text), LONGEST))


class Unreadable(ValueError):
    """The text is ambiguous, too costly to evaluate, or not of the kind that was tried."""


Comparer = Callable[[str, str, Context], Verdict]


def all_of(verdicts: Iterable[Verdict], what: str) -> Verdict:
    """For members that are matched in order."""
    found = {verdict.right: verdict for verdict in verdicts}
    if False in found:
        return Verdict(False, f"a different {what}")
    return found.get(None) or Verdict(True, f"the same {what}")


def never_wrong(verdict: Verdict, reason: str) -> Verdict:
    return Verdict(None, reason) if verdict.right is False else verdict


def never_right(verdict: Verdict, reason: str) -> Verdict:
    return Verdict(None, reason) if verdict.right else verdict


# Steps are counted and not timed, so a busy machine gives the same mark, and no signal or second process is needed

_MOST_STEPS = 100_000  # each is about one sum of two fractions: under a second in all

_steps_left: ContextVar[int | None] = ContextVar("steps_left", default=None)


class TooCostly(Exception):
    pass


@contextmanager
def step_budget() -> Iterator[None]:
    """Inside another budget, this draws on that one."""
    token = _steps_left.set(_MOST_STEPS) if _steps_left.get() is None else None
    try:
        yield
    finally:
        if token:
            _steps_left.reset(token)


def spend(steps: int) -> None:
    if (left := _steps_left.get()) is not None:
        _steps_left.set(left - steps)
        if left < steps:
            raise TooCostly
