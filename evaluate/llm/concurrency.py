"""What a server's behaviour teaches: how many calls it takes at once, its rate limits, and how its queue moves."""

import asyncio
import contextlib
import math
import re
import time
from collections import deque
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from .faults import CallError, Fault

# Errors that doom a whole run arrive at once, so a few calls go first to find them.
PROBE_CALLS, PROBE_SECONDS = 4, 5.0
FIRST_CALLS, MOST_CALLS = 32, 512
_HEADROOM = 2  # over what the server is known to serve at once
_MOST_BY_OVERTAKING = 128
_REGROWTH, _MOST_REGROWTH = 16, 3
_LEAST_UNCROWDED = 6


class AdaptiveConcurrency:
    """One model's limit on calls in flight. It drops by one for each error, and recovers as calls succeed."""

    def __init__(self, fixed: int | None, probe_calls: int = PROBE_CALLS) -> None:
        self._fixed, self._probe_calls = fixed, probe_calls
        self._throughput = _Throughput()
        self._allowed = math.inf
        self._streak = self._most_overtaken = 0
        self.probing = True

    @property
    def limit(self) -> int:
        return int(min(self._probe_calls if self.probing else math.inf, self._useful, self._allowed))

    def end_probe(self) -> None:
        self.probing = False

    def sent(self, at: float) -> None:
        self._throughput.sent(at)

    def dropped(self, sent_at: float) -> None:
        self._throughput.dropped(sent_at)

    def succeeded(self, sent_at: float, tokens: int | None, overtaken: int) -> None:
        """A low limit recovers fast enough to outweigh faults that strike at random, and any limit when they end."""
        self.end_probe()
        self._throughput.answered(sent_at, tokens or 1, overtaken)
        self._streak += 1
        self._most_overtaken = max(overtaken, self._most_overtaken)
        self._allowed += min(_MOST_REGROWTH, (_REGROWTH + self._streak) / self._allowed)

    def shrink(self, in_flight: int) -> None:
        """`in_flight` others were there when it failed. If the server has taken more, one at a time is no cure."""
        least = _LEAST_UNCROWDED if in_flight < self._most_overtaken else 1
        self._allowed, self._streak = max(least, min(self._allowed, self._useful) - 1), 0

    @property
    def _useful(self) -> float:
        return self._fixed or self._throughput.useful


class _Throughput:
    """Finds how many calls a server works on at once, for one that queues the rest never says so.

    The first calls show what one call gets done. Throughput in those units is the number of calls at work.
    That takes a whole round to see. A reply that overtakes n earlier calls shows at once that n are at work.
    """

    def __init__(self) -> None:
        self.useful: float = FIRST_CALLS
        self._least: float = FIRST_CALLS
        self._first_waiting: list[float] = []  # when they were sent
        self._first_answers, self._first_seconds, self._first_tokens = 0, 0.0, 0
        self._recent: deque[tuple[float, int]] = deque()  # the answers of the last round: when, and their tokens
        self._recent_tokens = 0

    def sent(self, at: float) -> None:
        if len(self._first_waiting) + self._first_answers < FIRST_CALLS:
            self._first_waiting.append(at)

    def dropped(self, sent_at: float) -> None:
        if sent_at in self._first_waiting:
            self._first_waiting.remove(sent_at)

    def answered(self, sent_at: float, tokens: int, overtaken: int) -> None:
        now = time.monotonic()
        if sent_at in self._first_waiting:
            self._first_waiting.remove(sent_at)
            self._first_answers += 1
            self._first_seconds += now - sent_at
            self._first_tokens += tokens
        self._least = max(self._least, min(_HEADROOM * overtaken, _MOST_BY_OVERTAKING))
        wanted = min(MOST_CALLS, _HEADROOM * self._at_work(now, tokens))
        self.useful = max(self._least, min(self.useful + 1, max(wanted, self.useful - 0.5)))

    def _at_work(self, now: float, tokens: int) -> float:
        if not self._first_answers:
            return 0
        seconds = self._first_seconds + sum(now - sent_at for sent_at in self._first_waiting)
        round_seconds = seconds / (self._first_answers + len(self._first_waiting))
        self._recent.append((now, tokens))
        self._recent_tokens += tokens
        while self._recent[0][0] < now - round_seconds:
            self._recent_tokens -= self._recent.popleft()[1]
        return self._recent_tokens * self._first_answers / self._first_tokens


# A limit is full again at its reset, but most refill all the while: past this wait, a call is worth trying.
_LONGEST_WAIT_SECONDS = 60.0
_MOST_TRAVEL_SECONDS = 2.0
_UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|h|m|s)")


@dataclass
class _Limit:
    last: int = 0  # the number of the last call that may go before the reset
    reset: float = 0.0
    calls: int = 1  # that each later period allows, as far as has been seen
    period: float = 0.0

    def opens_at(self, number: int) -> float:
        return self.reset + (number - self.last - 1) // self.calls * self.period if number > self.last else 0.0


class RateLimits:
    """What a provider's rate-limit headers allow: so many more calls until a stated moment."""

    def __init__(self) -> None:
        self._heard_from = self._replies = self._reply_tokens = 0
        self._limits: dict[str, _Limit] = {}

    def wait(self, number: int) -> float:
        """How long the call of this number has to wait."""
        return max([0.0, *(limit.opens_at(number) - time.monotonic() for limit in self._limits.values())])

    def update(
        self,
        headers: Mapping[str, str],
        number: int,
        sent_at: float,
        prompt_tokens: int,
        reply_tokens: int | None,
        longest: float | None,
    ) -> None:
        """Headers tell of the moment when their call arrived, so the calls sent since then count against them."""
        if reply_tokens:
            self._replies, self._reply_tokens = self._replies + 1, self._reply_tokens + reply_tokens
        if number < self._heard_from:
            return
        self._heard_from = number
        arrived = min(time.monotonic(), sent_at + _MOST_TRAVEL_SECONDS)
        earlier, self._limits = self._limits, {}
        for name in (name for name in headers if "remaining" in name):
            left, whole = (_count(headers.get(name.replace("remaining", part), "")) for part in ("remaining", "limit"))
            wait = _moment(headers.get(name.replace("remaining", "reset"), "").strip(), arrived) - arrived
            if left is not None and math.isfinite(wait):
                size, wait = self._call_size(name, prompt_tokens), min(wait, longest or _LONGEST_WAIT_SECONDS)
                known = earlier.get(name, _Limit())
                calls = max(known.calls, (whole or left + size) // size)
                self._limits[name] = _Limit(number + left // size, arrived + wait, calls, max(known.period, wait))

    def _call_size(self, header: str, prompt_tokens: int) -> int:
        """What one call takes from that limit. Anthropic limits input and output tokens apart."""
        if "output" in header:
            return max(1, self._reply_tokens // max(1, self._replies))
        return prompt_tokens if "token" in header else 1


def _count(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else None


def _moment(text: str, start: float) -> float:
    """`6m0s`, seconds, a Unix time in seconds or milliseconds, or an RFC 3339 date. NaN for anything else."""
    if text and not _DURATION.sub("", text):
        return start + sum(float(count) * _UNITS[unit] for count, unit in _DURATION.findall(text))
    epoch = time.monotonic() - time.time()
    with contextlib.suppress(ValueError):
        number = float(text)
        return start + number if number < 1e9 else epoch + (number if number < 1e12 else number / 1000)
    with contextlib.suppress(ValueError, OverflowError, OSError):
        date = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return epoch + date.timestamp() if date.tzinfo else math.nan
    return math.nan


_MOST_DISORDER_SECONDS = 1.0  # calls that are sent within this time may arrive in any order


@dataclass
class _Place:
    sent_at: float
    moved_at: float
    overtaken: bool = False


class QueueTimeout:
    """Timeouts for a server that may queue: a call's clock starts again whenever one ahead of it is answered."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._disorder = min(_MOST_DISORDER_SECONDS, timeout / 2)
        self._queue: dict[asyncio.Task[Any], _Place] = {}  # in the order of sending, and so of the deadlines
        self._answered_at = -math.inf
        self._alarm: asyncio.TimerHandle | None = None

    async def wait_for(self, answer: Coroutine[Any, Any, Any]) -> Any:
        attempt, now = asyncio.create_task(answer), time.monotonic()
        self._queue[attempt] = _Place(now, now)
        self._set_alarm()
        try:
            await asyncio.wait([attempt])
        finally:
            self._queue.pop(attempt, None)
            if not attempt.cancel() and not attempt.cancelled():
                attempt.exception()  # which the loop would report if the run ends just now
        if attempt.cancelled():
            message = f"timed out (--timeout is {self._timeout:g} s)"
            raise CallError(Fault.TRANSIENT, message, maybe_billed=True)
        reply = attempt.result()
        self._move_up(behind=now - self._disorder)
        return reply

    def _set_alarm(self) -> None:
        if self._queue and not self._alarm:
            seconds = next(iter(self._queue.values())).moved_at + self._timeout - time.monotonic()
            self._alarm = asyncio.get_running_loop().call_later(max(seconds, 0.01), self._expire)

    def _expire(self) -> None:
        now, self._alarm = time.monotonic(), None
        while self._queue and now > next(iter(self._queue.values())).moved_at + self._timeout:
            attempt = next(iter(self._queue))
            del self._queue[attempt]
            attempt.cancel()
            # One endless reply can hold up the whole queue. A server that has died must not get a time-out for each.
            if now < self._answered_at + 2 * self._timeout:
                for place in self._queue.values():
                    place.moved_at = place.moved_at if place.overtaken else now
        self._set_alarm()

    def _move_up(self, behind: float) -> None:
        self._answered_at = now = time.monotonic()
        for place in self._queue.values():
            if place.sent_at >= behind:
                place.moved_at = now
            else:
                place.overtaken = True
