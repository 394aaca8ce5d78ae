"""One allowance of work for all the comparisons behind a mark.

Steps are counted and not timed, so a busy machine gives the same mark, and no signal or second process is needed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_MOST_STEPS = 100_000  # each is about one sum of two fractions: under a second in all

_steps_left: ContextVar[int | None] = ContextVar("steps_left", default=None)


class TooCostly(Exception):
    pass


@contextmanager
def allowance() -> Iterator[None]:
    """Inside another allowance, this draws on that one."""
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
