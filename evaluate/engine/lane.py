"""One model's queue, and how its failed attempts set the pace."""

import random
import time
from collections import deque
from dataclasses import dataclass, field

from ..errors import INCOMPLETE
from ..llm.faults import CallError, Fault
from ..llm.routes import Route
from ..records import Reply
from .allowance import Allowance
from .fitting import Fit, Fitter
from .jobs import Call
from .ledger import Account
from .patience import Patience
from .standing import ALIKE_REFUSALS, Standing, Stop
from .window import PROBE_SECONDS, Window

STALL_SECONDS = 180.0
FIRST_BACK_OFF_SECONDS, LONGEST_BACK_OFF_SECONDS = 0.5, 30.0
_RATE_WINDOW_SECONDS = 65.0
_MOST_LOST_WORKERS = 5


@dataclass(eq=False)
class Ticket:
    """A call on its way through the engine."""

    account: Account
    call: Call
    picture_bytes: int = 0
    fit: Fit | None = None
    number: int = 0  # of its latest attempt, among those of its lane
    failures: int = 0
    empty: int = 0  # failures that were empty replies
    charged: int = 0  # failures that count against `--retries`
    first_sent_at: float = 0.0
    previous_sent_at: float = 0.0
    sent_at: float = 0.0


@dataclass
class Lane:
    route: Route
    window: Window
    fitter: Fitter
    standing: Standing
    patience: Patience | None  # None where the server does not queue
    allowance: Allowance = field(default_factory=Allowance)
    sent: int = 0
    queue: deque[Ticket] = field(default_factory=deque)
    sending: set[Ticket] = field(default_factory=set)
    busy: int = 0  # those being sent, and those backing off
    _succeeded_at: float | None = None
    _failing_since: float | None = None
    _has_recovered: bool = False  # a call has got through after it failed
    _has_scouted: bool = False

    def has_room(self) -> bool:
        if self.window.probing and any(time.monotonic() - sent.sent_at > PROBE_SECONDS for sent in self.sending):
            self.window.open()
        if not self.queue or self.standing.stopped or self.busy >= self.window.size:
            return False
        if self._is_in_doubt:
            return not self.busy and not self._has_scouted
        return not self.window.probing or self.standing.alike + self.busy < ALIKE_REFUSALS

    @property
    def next(self) -> Ticket:
        """Neighbouring questions can be refused alike, so one from the far end is tried before the model is stopped."""
        return self.queue[-1 if self._is_in_doubt else 0]

    def start(self) -> Ticket:
        self._has_scouted = self._is_in_doubt
        ticket = self.queue.pop() if self._is_in_doubt else self.queue.popleft()
        self.busy += 1
        self.sent += 1
        ticket.number, ticket.previous_sent_at, ticket.sent_at = self.sent, ticket.sent_at, time.monotonic()
        ticket.first_sent_at = ticket.first_sent_at or ticket.sent_at
        self.sending.add(ticket)
        self.window.sent(ticket.sent_at)
        return ticket

    def retry(self, ticket: Ticket) -> None:
        if self._is_in_doubt and self._has_scouted:  # the scout has not found out yet
            self._has_scouted = False
            self.queue.append(ticket)
        else:
            self.queue.appendleft(ticket)

    def succeeded(self, ticket: Ticket, reply: Reply) -> None:
        self._succeeded_at, self._failing_since = time.monotonic(), None
        self._has_recovered |= bool(ticket.failures)
        overtaken = sum(other.number < ticket.number for other in self.sending)
        self.window.succeeded(ticket.sent_at, reply.tokens, overtaken)
        self.standing.succeeded(ticket.sent_at)

    def failed(self, error: CallError) -> Stop | None:
        """Note a passing fault, and say if it has lasted too long."""
        name = self.route.name
        self.window.open()
        self._failing_since = self._failing_since or time.monotonic()
        if (error.retry_after or 0) > 5 * STALL_SECONDS:
            return Stop(f"{name} asks for a wait of {error.retry_after:.0f} s ({error}). Go on after it.", INCOMPLETE)
        is_thinking = any(other.sent_at < self._failing_since for other in self.sending)
        if (stalled := time.monotonic() - self._failing_since) > STALL_SECONDS and not is_thinking:
            cure = "Check the server, then run the same command again."
            return Stop(f"{name}: nothing has succeeded for {stalled:.0f} s ({error}). {cure}", INCOMPLETE)
        return None

    def back_off(self, ticket: Ticket, error: CallError) -> float:
        """While other calls get through, the smaller window does the slowing down."""
        if error.retry_after:
            return error.retry_after + random.uniform(0.05, 0.25)
        stalled = time.monotonic() - self._failing_since if self._failing_since else 0
        seconds = max(FIRST_BACK_OFF_SECONDS * 2 ** min(ticket.charged, 10), stalled / 4)
        return min(LONGEST_BACK_OFF_SECONDS, seconds) * random.uniform(0.5, 1)

    def is_excused(self, ticket: Ticket, error: CallError, failed_at: float) -> bool:
        """Whether a failure is no fault of this call's, so that it does not use up a retry."""
        if error.fault is Fault.LOST:
            return ticket.failures <= _MOST_LOST_WORKERS
        if error.fault is not Fault.THROTTLED:
            return ticket.failures < len(self.route.base_urls)  # another replica may be well
        others_are_working = any(other.sent_at < failed_at for other in self.sending)
        # A limit per minute shuts out every call until the minute is over.
        will_pass = bool(self.queue or self._has_recovered) and self._succeeded_since(failed_at - _RATE_WINDOW_SECONDS)
        return self._succeeded_since(ticket.previous_sent_at) or others_are_working or will_pass

    @property
    def _is_in_doubt(self) -> bool:
        return self.standing.alike >= ALIKE_REFUSALS

    def _succeeded_since(self, moment: float) -> bool:
        return self._succeeded_at is not None and self._succeeded_at >= moment
