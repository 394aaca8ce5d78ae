"""Decides when each call may start: fairly among models, and within the limits on concurrency, rate and cost."""

import asyncio
import contextlib
import math
import random
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import INCOMPLETE
from ..records import Reply
from ..settings import Settings
from .breaker import ALIKE_REFUSALS
from .concurrency import PROBE_CALLS, PROBE_SECONDS, AdaptiveConcurrency, QueueTimeout, RateLimits
from .costs import Budget
from .faults import CallError, Fault, Stopped
from .outcome import Outcome
from .pending import Model, Pending
from .tokens import estimate_tokens

MOST_IN_FLIGHT = 1024
# A picture is in memory several times over while it is sent. Some calls may always go, however large they are.
MOST_PICTURE_BYTES, LEAST_WITH_PICTURES = 32_000_000, 16
FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS = 0.5, 30.0
STALL_SECONDS = 180.0
_RATE_WINDOW_SECONDS = 65.0
_MOST_LOST_WORKERS = 5
_OTHER_FILES, _FILES_FOR_A_CALL = 32, 2  # connections that are idle stay open for a while


@dataclass(frozen=True)
class _Waiter:
    pending: Pending
    picture_bytes: int
    started: "asyncio.Future[bool]"


@dataclass(eq=False)
class _ModelQueue:
    """One model's calls: those that wait, and those that hold a slot."""

    model: Model
    concurrency: AdaptiveConcurrency
    rate_limits: RateLimits = field(default_factory=RateLimits)
    waiting: deque[_Waiter] = field(default_factory=deque)
    slots: int = 0  # held by calls that are being sent, or are backing off
    sending: set[Pending] = field(default_factory=set)
    sent: int = 0
    succeeded_at: float | None = None
    failing_since: float | None = None
    has_recovered: bool = False  # a call has got through after it failed
    probe: Pending | None = None  # the call that was taken from the far end of the queue

    @property
    def is_suspect(self) -> bool:
        """Neighbouring questions can be refused alike, so one from the far end is tried before the model is stopped."""
        return self.model.breaker.alike >= ALIKE_REFUSALS

    @property
    def next(self) -> _Waiter:
        return self.waiting[-1 if self.is_suspect else 0]

    def has_room(self) -> bool:
        if not self.waiting or self.slots >= self.concurrency.limit:
            return False
        if self.is_suspect:
            return not self.slots and not self.probe
        return not self.concurrency.probing or self.model.breaker.alike + self.slots < ALIKE_REFUSALS

    def succeeded_since(self, moment: float) -> bool:
        return self.succeeded_at is not None and self.succeeded_at >= moment


class Limiter:
    def __init__(
        self, settings: Settings, budget: Budget, outcome: Outcome, embedded_slots: int, on_idle: Callable[[], None]
    ) -> None:
        self._settings, self._budget, self._outcome = settings, budget, outcome
        self._embedded_slots, self._on_idle = embedded_slots, on_idle
        self._most = _most_in_flight(settings)
        self._queues: dict[Model, _ModelQueue] = {}
        self._holders: dict[Pending, int] = {}  # the calls that hold a slot, with the bytes of their pictures
        self._picture_bytes = 0
        self._timeouts: dict[str, QueueTimeout] = {}  # by endpoint: models on one server may share its queue
        self._next_send: dict[str, float] = {}  # by endpoint, for `--rpm`
        self._is_woken = False
        self._alarm: asyncio.TimerHandle | None = None

    @property
    def is_idle(self) -> bool:
        return not self._holders and not self._is_woken

    async def acquire(self, pending: Pending) -> bool:
        """Wait for a slot. False if the model has stopped; `Stopped` if the budget is used up."""
        self.release(pending)
        queue = self._queue(pending)
        size = 0 if self._settings.max_workers else _picture_bytes(pending)
        waiter = _Waiter(pending, size, asyncio.get_running_loop().create_future())
        if queue.probe is pending:  # it has not found out yet
            queue.probe = None
            queue.waiting.append(waiter)
        elif pending.number:  # a retry goes first
            queue.waiting.appendleft(waiter)
        else:
            queue.waiting.append(waiter)
        self.wake()
        return await waiter.started

    def release(self, pending: Pending) -> None:
        if pending in self._holders:
            self._picture_bytes -= self._holders.pop(pending)
            queue = self._queues[pending.model]
            queue.slots -= 1
            if pending in queue.sending:  # nothing was sent after all
                queue.sending.remove(pending)
                queue.concurrency.dropped(pending.sent_at)
                self._budget.settle(pending, 0.0)
            self.wake()

    def queue_timeout(self, model: Model) -> QueueTimeout | None:
        """For a server that may keep calls waiting in a queue of its own."""
        if not model.route.may_queue:
            return None
        if model.route.endpoint not in self._timeouts:
            self._timeouts[model.route.endpoint] = QueueTimeout(self._settings.timeout)
        return self._timeouts[model.route.endpoint]

    def answered(
        self, pending: Pending, headers: Mapping[str, str], reply: Reply | None, retry_after: float | None = None
    ) -> None:
        """The server has responded, well or badly."""
        queue = self._queues[pending.model]
        queue.sending.discard(pending)
        if headers:
            tokens = estimate_tokens(pending.call.prompt), reply.tokens if reply else None
            queue.rate_limits.update(headers, pending.number, pending.sent_at, *tokens, retry_after)

    def succeeded(self, pending: Pending, reply: Reply) -> None:
        if pending in self._holders:
            queue = self._queues[pending.model]
            queue.succeeded_at, queue.failing_since = time.monotonic(), None
            queue.has_recovered |= bool(pending.failures)
            overtaken = sum(other.number < pending.number for other in queue.sending)
            queue.concurrency.succeeded(pending.sent_at, reply.tokens, overtaken)

    def dropped(self, pending: Pending) -> None:
        if pending in self._holders:
            self._queues[pending.model].concurrency.dropped(pending.sent_at)

    async def back_off(self, pending: Pending, error: CallError) -> bool:
        """Wait before a retry, and lower the concurrency. Returns whether this failure uses up a retry."""
        if pending not in self._holders:  # a batch's row, which has waited long enough
            return True
        queue, breaker = self._queues[pending.model], pending.model.breaker
        if error.fault is not Fault.EMPTY and (reason := _outage(queue, error)):
            breaker.stop(reason, INCOMPLETE)
        failed_at, in_flight = time.monotonic(), len(queue.sending)
        is_last = pending.retries_used >= self._settings.retries
        if not is_last or error.fault is Fault.THROTTLED:  # whether throttling counts shows only after the wait
            self.wake()
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(breaker.stopped.wait(), _backoff_seconds(queue, pending, error))
        if breaker.stopped.is_set():
            raise Stopped
        if error.fault in (Fault.THROTTLED, Fault.TRANSIENT):
            queue.concurrency.shrink(in_flight)
        return not _is_excused(queue, pending, error, failed_at)

    def wake(self) -> None:
        if not self._is_woken:
            self._is_woken = True
            asyncio.get_running_loop().call_soon(self._dispatch)

    def _queue(self, pending: Pending) -> _ModelQueue:
        model = pending.model
        if model not in self._queues:
            fixed = self._embedded_slots if model.route.embedded else self._settings.max_workers
            # The first call writes the shared part of the prompts to the provider's cache, for the others to read.
            concurrency = AdaptiveConcurrency(fixed, 1 if pending.call.prompt.shared else PROBE_CALLS)
            self._queues[model] = _ModelQueue(model, concurrency)
        return self._queues[model]

    def _dispatch(self) -> None:
        self._is_woken = False
        for queue in self._queues.values():
            if not queue.slots and not queue.has_room():
                queue.model.breaker.decide(more_to_come=bool(queue.waiting))
            while queue.waiting and not queue.model.breaker.is_closed:
                _end_wait(queue.waiting.popleft(), False)
        if pause := self._start_calls():
            if self._alarm:
                self._alarm.cancel()
            self._alarm = asyncio.get_running_loop().call_later(pause, self.wake)
        if not self._holders:
            self._on_idle()

    def _start_calls(self) -> float | None:
        """Start every call that may start. Returns how soon a rate limit lets the next one go."""
        while len(self._holders) < self._most and not self._outcome.halted:
            # An equal share each, so that a slow model cannot fill every slot.
            working = [queue for queue in self._queues.values() if queue.waiting]
            share = math.ceil(self._most / max(1, len(working)))
            ready = [queue for queue in working if queue.slots < share and queue.has_room() and self._fits(queue.next)]
            if not (ready := self._affordable(ready)):
                return None
            queue = min(ready, key=lambda queue: (self._wait_for_rate(queue), queue.slots, queue.sent))
            if wait := self._wait_for_rate(queue):
                return wait
            self._start(queue)
        return None

    def _fits(self, waiter: _Waiter) -> bool:
        if not waiter.picture_bytes or self._picture_bytes + waiter.picture_bytes <= MOST_PICTURE_BYTES:
            return True
        return sum(map(bool, self._holders.values())) < LEAST_WITH_PICTURES

    def _affordable(self, ready: list[_ModelQueue]) -> list[_ModelQueue]:
        """The budget goes round the models in turn, or the cheapest would spend it on votes that make no mark."""
        if self._budget.limit is None:
            return ready
        for queue in sorted(ready, key=lambda queue: (self._wait_for_rate(queue), queue.sent)):
            spend = self._outcome.spend.get(queue.model.route.name)
            mean_cost = spend.dollars / spend.calls if spend else 0.0
            if self._budget.allows(queue.next.pending.worst_cost() or 0.0, mean_cost):
                return [queue]
            if self._holders or self._budget.may_free_up:
                break
            self._budget.is_reached = True
            while queue.waiting:
                _end_wait(queue.waiting.popleft(), Stopped())
            self.wake()
        return []

    def _wait_for_rate(self, queue: _ModelQueue) -> float:
        by_flag = self._next_send.get(queue.model.route.endpoint, 0.0) - time.monotonic() if self._next_send else 0.0
        return max(by_flag, queue.rate_limits.wait(queue.sent + 1))

    def _start(self, queue: _ModelQueue) -> None:
        waiter = queue.waiting.pop() if queue.is_suspect else queue.waiting.popleft()
        pending, now = waiter.pending, time.monotonic()
        if waiter.started.done():  # cancelled
            return
        queue.probe = pending if queue.is_suspect else None
        queue.slots += 1
        queue.sent += 1
        queue.sending.add(pending)
        queue.concurrency.sent(now)
        if queue.concurrency.probing:
            self._time_probe(queue, pending, PROBE_SECONDS)
        pending.number, pending.previous_sent_at, pending.sent_at = queue.sent, pending.sent_at, now
        pending.first_sent_at = pending.first_sent_at or now
        if self._settings.rpm:
            self._next_send[queue.model.route.endpoint] = now + 60 / self._settings.rpm
        if self._budget.limit is not None:
            self._budget.reserve(pending, pending.worst_cost() or 0.0)
        self._holders[pending] = waiter.picture_bytes
        self._picture_bytes += waiter.picture_bytes
        _end_wait(waiter, True)

    def _time_probe(self, queue: _ModelQueue, pending: Pending, seconds_left: float) -> None:
        """A call that is not rejected at once shows that nothing is wrong.

        The time is counted in steps, since LiteLLM's first calls block the event loop while they import.
        """
        if pending in queue.sending and seconds_left > 0:
            step = PROBE_SECONDS / 10
            asyncio.get_running_loop().call_later(step, self._time_probe, queue, pending, seconds_left - step)
        elif pending in queue.sending:
            queue.concurrency.end_probe()
            self.wake()


def _end_wait(waiter: _Waiter, result: bool | Stopped) -> None:
    if waiter.started.done():  # its call was cancelled
        return
    if isinstance(result, Stopped):
        waiter.started.set_exception(result)
    else:
        waiter.started.set_result(result)


def _outage(queue: _ModelQueue, error: CallError) -> str | None:
    """Note a temporary fault, and say why the model must stop if it has lasted too long."""
    name = queue.model.route.name
    queue.concurrency.end_probe()
    since = queue.failing_since = queue.failing_since or time.monotonic()
    if (error.retry_after or 0) > 5 * STALL_SECONDS:
        return f"{name} asks for a wait of {error.retry_after:.0f} s ({error}). Go on after it."
    is_thinking = any(other.sent_at < since for other in queue.sending)
    if (stalled := time.monotonic() - since) > STALL_SECONDS and not is_thinking:
        cure = "Check the server, then run the same command again."
        return f"{name}: nothing has succeeded for {stalled:.0f} s ({error}). {cure}"
    return None


def _backoff_seconds(queue: _ModelQueue, pending: Pending, error: CallError) -> float:
    """Exponential, with jitter. While other calls get through, the lower concurrency does the slowing down."""
    if error.retry_after:
        return error.retry_after + random.uniform(0.05, 0.25)
    stalled = time.monotonic() - queue.failing_since if queue.failing_since else 0
    seconds = max(FIRST_BACKOFF_SECONDS * 2 ** min(pending.retries_used, 10), stalled / 4)
    return min(LONGEST_BACKOFF_SECONDS, seconds) * random.uniform(0.5, 1)


def _is_excused(queue: _ModelQueue, pending: Pending, error: CallError, failed_at: float) -> bool:
    """Whether a failure is no fault of this call's, so that it does not use up a retry."""
    if error.fault is Fault.LOST:
        return pending.failures <= _MOST_LOST_WORKERS
    if error.fault is not Fault.THROTTLED:
        return pending.failures < len(queue.model.route.base_urls)  # another replica may be well
    others_are_working = any(other.sent_at < failed_at for other in queue.sending)
    # A limit per minute shuts out every call until the minute is over.
    will_pass = bool(queue.waiting or queue.has_recovered) and queue.succeeded_since(failed_at - _RATE_WINDOW_SECONDS)
    return queue.succeeded_since(pending.previous_sent_at) or others_are_working or will_pass


def _picture_bytes(pending: Pending) -> int:
    size = 0
    for path in pending.call.prompt.picture_paths:
        with contextlib.suppress(OSError):  # reported when the call is made
            size += Path(path).stat().st_size
    return size


def _most_in_flight(settings: Settings) -> int:
    """Each call needs a connection, and the system limits the files that a process has open."""
    most = settings.max_workers or MOST_IN_FLIGHT
    if sys.platform == "win32":
        return most
    import resource

    others = _OTHER_FILES + len(list(Path("/dev").glob("fd/*")))
    needed = others + _FILES_FOR_A_CALL * most
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (needed if limit < 0 else limit for limit in limits)
    if soft < needed and settings.owns_process:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(needed, hard), limits[1]))
            soft = min(needed, hard)
    return max(1, min(most, (soft - others) // _FILES_FOR_A_CALL))
