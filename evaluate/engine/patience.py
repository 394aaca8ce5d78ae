"""Time-outs for a server that may queue: a call's clock starts again whenever one ahead of it leaves."""

import asyncio
import math
import time
from collections.abc import Coroutine
from dataclasses import dataclass
from typing import Any

from ..llm.faults import CallError, Fault
from ..records import Reply

_MOST_DISORDER_SECONDS = 1.0  # calls that are sent within this time may arrive in any order


@dataclass
class _Place:
    sent_at: float
    moved_at: float
    overtaken: bool = False


class Patience:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._disorder = min(_MOST_DISORDER_SECONDS, timeout / 2)
        self._line: dict[asyncio.Task[Reply], _Place] = {}  # in the order of sending, and so of the deadlines
        self._answered_at = -math.inf

    async def wait_for(self, answer: Coroutine[Any, Any, Reply]) -> Reply:
        attempt, now = asyncio.create_task(answer), time.monotonic()
        self._line[attempt] = _Place(now, now)
        try:
            await asyncio.wait([attempt])
        finally:
            self._line.pop(attempt, None)
            if not attempt.cancel() and not attempt.cancelled():
                attempt.exception()  # which the loop would report if the run ends just now
        if attempt.cancelled():
            message = f"timed out (--timeout is {self._timeout:g} s)"
            raise CallError(Fault.TRANSIENT, message, maybe_billed=True)
        reply = attempt.result()
        self._move_up(behind=now - self._disorder)
        return reply

    def expire(self) -> None:
        now = time.monotonic()
        while self._line and now > next(iter(self._line.values())).moved_at + self._timeout:
            attempt = next(iter(self._line))
            del self._line[attempt]
            attempt.cancel()
            # One endless reply can hold up the whole line. A server that has died must not get a time-out for each.
            if now < self._answered_at + 2 * self._timeout:
                for place in self._line.values():
                    place.moved_at = place.moved_at if place.overtaken else now

    def _move_up(self, behind: float) -> None:
        self._answered_at = now = time.monotonic()
        for place in self._line.values():
            if place.sent_at >= behind:
                place.moved_at = now
            else:
                place.overtaken = True
