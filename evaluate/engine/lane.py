"""One model's queue, and the judgement of what each failed attempt means for it."""

import random
import re
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any

from ..errors import BAD_INPUT, INCOMPLETE
from ..llm.client import takes_param
from ..llm.faults import CallError, Fault
from ..llm.routes import Route
from ..terminal import warn
from .fitting import Fit, Fitter
from .jobs import Call
from .ledger import Account
from .window import PROBE_SECONDS, Window

STALL_SECONDS = 180.0
FIRST_BACK_OFF_SECONDS, LONGEST_BACK_OFF_SECONDS = 0.5, 30.0
# So many first questions refused alike point to the set-up, and fewer do when there are no more.
ALIKE_REFUSALS = 5
_ALIKE_REFUSALS_OF_ALL = {Fault.TOO_LONG: 2, Fault.FILTERED: 3, Fault.REJECTED: 3}
_RATE_WINDOW_SECONDS = 65.0
_MOST_LOST_WORKERS = 5

_CURES = {
    Fault.BAD_KEY: "Check {key}.",
    Fault.UNKNOWN_MODEL: "Check the model's name, and that a base URL ends as the server expects (usually /v1).",
    Fault.NO_QUOTA: "Add credit or raise the quota, then run the same command again.",
    Fault.BAD_SETTING: "Leave that setting out.",
}
_REFUSAL_CURES = {
    Fault.TOO_LONG: "Lower --max-tokens, or serve the model with a longer context.",
    Fault.FILTERED: "Check the provider's filter settings.",
    Fault.REJECTED: "Check the sampling flags, that the key may use this model, and that it takes pictures.",
}


@dataclass(eq=False)
class Ticket:
    """A call on its way through the engine."""

    account: Account
    call: Call
    fit: Fit | None = None
    attempts: int = 0
    charged: int = 0  # failures that count against `--retries`
    sent_at: float = 0.0
    previous_sent_at: float = 0.0


@dataclass(frozen=True)
class Refusal:
    ticket: Ticket
    error: CallError


@dataclass(frozen=True)
class Stop:
    reason: str
    status: int


@dataclass
class Lane:
    route: Route
    window: Window
    fitter: Fitter
    proven: bool = False
    sent: int = 0
    queue: deque[Ticket] = field(default_factory=deque)
    sending: set[Ticket] = field(default_factory=set)
    busy: int = 0  # those being sent, and those backing off
    held: list[Refusal] = field(default_factory=list)  # refusals are not believed until some call succeeds
    succeeded_at: float | None = None
    failing_since: float | None = None
    closed: bool = False
    _accepted: dict[str, bool] = field(default_factory=dict)

    def has_room(self) -> bool:
        if self.window.probing and any(time.monotonic() - sent.sent_at > PROBE_SECONDS for sent in self.sending):
            self.window.open()
        return bool(self.queue) and not self.closed and self.busy < self.window.size and self._alike() < ALIKE_REFUSALS

    def params(self, call: Call) -> dict[str, Any]:
        preferred = {
            name: value
            for name, value in call.preferred_params.items()
            if name not in self.route.params and name not in call.params and self._accepts(name, value)
        }
        allowed = {"allowed_replies": list(call.allowed_replies)} if self.route.embedded else {}
        return {**preferred, **call.params, **allowed}

    def succeeded(self) -> None:
        self.succeeded_at, self.failing_since = time.monotonic(), None
        self.window.succeeded()

    def failed(self, ticket: Ticket, error: CallError) -> Stop | None:
        """Note a failed attempt, and say if it ends this model's run."""
        name = self.route.name
        if error.fault in _CURES:
            key = self.route.key_variable or "the key (--api-key-env NAME gives one to a server of your own)"
            return Stop(f"{name}: {error}. {_CURES[error.fault].format(key=key)}", BAD_INPUT)
        if error.fault in _REFUSAL_CURES:
            return None
        if error.fault is Fault.THROTTLED:
            self.window.throttled(ticket.sent_at)
        self.window.open()
        self.failing_since = self.failing_since or time.monotonic()
        if (error.retry_after or 0) > 5 * STALL_SECONDS:
            return Stop(f"{name} asks for a wait of {error.retry_after:.0f} s ({error}). Go on after it.", INCOMPLETE)
        is_thinking = any(other.sent_at < self.failing_since for other in self.sending)
        if (stalled := time.monotonic() - self.failing_since) > STALL_SECONDS and not is_thinking:
            cure = "Check the server, then run the same command again."
            return Stop(f"{name}: nothing has succeeded for {stalled:.0f} s ({error}). {cure}", INCOMPLETE)
        return None

    def back_off(self, ticket: Ticket, error: CallError) -> float:
        if error.retry_after:
            return error.retry_after + random.uniform(0.05, 0.25)
        # While other calls get through, the smaller window does the slowing down.
        doublings = ticket.charged if self._succeeded_since(ticket.previous_sent_at) else ticket.attempts - 1
        return min(LONGEST_BACK_OFF_SECONDS, FIRST_BACK_OFF_SECONDS * 2 ** min(doublings, 10)) * random.uniform(0.5, 1)

    def is_excused(self, ticket: Ticket, error: CallError, failed_at: float) -> bool:
        """Whether a failure is no fault of this call's, so that it does not use up a retry."""
        if error.fault is Fault.LOST:
            return ticket.attempts <= _MOST_LOST_WORKERS
        others_succeed = self._succeeded_since(ticket.previous_sent_at)
        others_are_working = any(other.sent_at < failed_at for other in self.sending)
        if error.fault is not Fault.THROTTLED:
            return ticket.attempts < len(self.route.base_urls)  # another replica may be well
        # A limit per minute shuts out every call until the minute is over.
        all_are_waiting = bool(self.queue) and self._succeeded_since(failed_at - _RATE_WINDOW_SECONDS)
        return others_succeed or others_are_working or all_are_waiting

    def believes(self, error: CallError) -> bool:
        """Earlier successes do not vouch for the length: the server may have been restarted with a shorter context."""
        return self.succeeded_at is not None or (self.proven and error.fault is not Fault.TOO_LONG)

    def doubts_refusals(self) -> Stop | None:
        """Once the lane is idle with no success: are the held refusals the set-up's fault?"""
        error = self.held[-1].error
        is_about_the_limit = error.fault is Fault.TOO_LONG and re.search("max_(completion_)?tokens", error.message)
        few = 1 if is_about_the_limit else _ALIKE_REFUSALS_OF_ALL[error.fault]
        if self._alike() < (ALIKE_REFUSALS if self.queue or self.proven else few):
            return None
        return Stop(
            f"{self.route.name} refused every question so far, {len(self.held)} in all ({error}), so none is scored. "
            f"{_REFUSAL_CURES[error.fault]} If these questions alone are at fault, first solve another with --ids.",
            BAD_INPUT,
        )

    def _alike(self) -> int:
        return max(Counter(refusal.error.fault for refusal in self.held).values()) if self.held else 0

    def _succeeded_since(self, moment: float) -> bool:
        return self.succeeded_at is not None and self.succeeded_at >= moment

    def _accepts(self, name: str, value: Any) -> bool:
        setting = f"{name}={value}"
        if setting not in self._accepted:
            self._accepted[setting] = takes_param(self.route, name, value)
            if not self._accepted[setting]:
                warn(f"{self.route.name} does not take the benchmark's {setting}, so it is left out.")
        return self._accepted[setting]
