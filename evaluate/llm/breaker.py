"""A circuit breaker for each model: it stops the model when its errors point to the set-up and not to a question."""

import asyncio
import re
from collections import defaultdict
from dataclasses import dataclass, field

from ..errors import BAD_INPUT, INCOMPLETE
from ..records import Call, Prompt
from .faults import TOO_MANY_TOKENS, CallError, CallFailed, Fault, Stopped
from .outcome import Outcome, Plan
from .routes import Route

# So many questions in a row refused alike point to the set-up. Fewer do when they are all that the model was asked.
ALIKE_REFUSALS = 5
_ALIKE_REFUSALS_OF_ALL = 3
# After one of these, no call of the model can succeed.
_FATAL_CURES = {
    Fault.BAD_KEY: "Check {key}.",
    Fault.UNKNOWN_MODEL: "Check the model's name, and that a base URL ends as the server expects (usually /v1).",
    Fault.NO_QUOTA: "Add credit or raise the quota, then run the same command again.",
    Fault.BAD_SETTING: "Leave that setting out.",
}
_REFUSAL_CURES = {
    Fault.TOO_LONG: "Lower --max-tokens, or serve the model with a longer context.",
    Fault.OVER_LIMIT: "Lower --max-tokens.",
    Fault.FILTERED: "Check the provider's filter settings.",
    Fault.REJECTED: "Check the account, the sampling flags, the key's rights, and that the model takes pictures.",
    Fault.EMPTY: "Check the server, then run the same command again.",
    Fault.ONLY_THINKING: "Check the server's --reasoning-parser and chat template, then run the same command again.",
}


@dataclass(frozen=True, eq=False)
class Refusal:
    call: Call
    error: CallError
    asked_at: float  # only the order matters
    confirmed: "asyncio.Future[bool]" = field(default_factory=asyncio.Future)


class CircuitBreaker:
    """A refusal scores 0 only after the model has given a normal reply, so a wrong set-up never becomes a score."""

    def __init__(self, route: Route, outcome: Outcome, plan: Plan) -> None:
        self._route, self._outcome, self._plan = route, outcome, plan
        self._answered_at: float | None = None  # when the latest call that succeeded was asked
        self._waiting: list[Refusal] = []
        # The refusals since the last success: by their kind, one for each question.
        self._in_a_row: dict[tuple[Fault, str], dict[Prompt, Refusal]] = defaultdict(dict)
        self._alike: dict[Prompt, Refusal] = {}  # the largest of those groups
        self._fatal: CallError | None = None
        self.stopped = asyncio.Event()

    @property
    def is_closed(self) -> bool:
        """Whether calls may be sent."""
        return not (self._fatal or self.stopped.is_set())

    @property
    def alike(self) -> int:
        """How many questions in a row were refused for one reason."""
        return len(self._alike)

    def check(self, call: Call) -> None:
        """Raises unless the call may be sent. After a fatal error an optional call fails; any other stops the model."""
        if error := self._fatal:
            if call.optional and error.fault in (Fault.BAD_KEY, Fault.UNKNOWN_MODEL):
                raise CallFailed(str(error), unusable=True)
            key = self._route.key_variable or "the key (--api-key-env NAME gives one to a server of your own)"
            words, cure = str(error).rstrip(".。"), _FATAL_CURES[error.fault].format(key=key)
            self.stop(f"{self._route.name}: {words}. {cure}", BAD_INPUT)
        if self.stopped.is_set():
            raise Stopped

    def trips_on(self, error: CallError) -> bool:
        if is_fatal := error.fault in _FATAL_CURES:
            self._fatal = self._fatal or error
        return is_fatal

    def succeeded(self, asked_at: float) -> None:
        """A reply to an earlier call confirms no later refusal: the account may have run dry in between."""
        self._answered_at = asked_at if self._answered_at is None else max(asked_at, self._answered_at)
        if self._in_a_row:
            refusals = [refusal for group in self._in_a_row.values() for refusal in group.values()]
            self._in_a_row, self._alike = defaultdict(dict), {}
            for refusal in refusals:
                self._count(refusal)
            for refusal in filter(self._is_confirmed, self._waiting):
                _resolve(refusal, True)
            self._waiting = [refusal for refusal in self._waiting if not refusal.confirmed.done()]

    async def confirm(self, refusal: Refusal) -> bool:
        """Whether it is about its question. That may be known only once other calls have ended."""
        self._count(refusal)
        if self._is_confirmed(refusal) or self.stopped.is_set():
            return self._is_confirmed(refusal)
        self._waiting.append(refusal)
        return await refusal.confirmed

    def decide(self, more_to_come: bool) -> None:
        """Call this when no call is under way that could succeed. It confirms the refusals, or stops the model."""
        if self._waiting and self._alike and self.alike >= (ALIKE_REFUSALS if more_to_come else self._enough_to_stop()):
            error = self._alike_error
            is_passing = error.fault in (Fault.EMPTY, Fault.ONLY_THINKING)
            self.stop(
                f"{self._route.name} {'failed on' if is_passing else 'refused'} {self.alike} question(s) in a row "
                f"({error}), so none is scored. {_REFUSAL_CURES[error.fault]} "
                "If these questions alone are at fault, first solve others with --ids.",
                INCOMPLETE if is_passing else BAD_INPUT,
            )
        self._resolve_all(confirmed=self._has_answered)

    def stop(self, reason: str, status: int) -> None:
        if not self.stopped.is_set():
            self.halt()
            model = self._route.name
            reason = f"{reason} {self._plan.advice_for(model)}".strip()
            self._outcome.stop(reason, status, halt=model not in self._plan.independent)

    def halt(self) -> None:
        """Stop with no message of its own."""
        self.stopped.set()
        self._resolve_all(confirmed=False)

    @property
    def _has_answered(self) -> bool:
        return self._answered_at is not None or self._route.name in self._plan.answered_before

    @property
    def _alike_error(self) -> CallError:
        return next(reversed(self._alike.values())).error

    def _is_confirmed(self, refusal: Refusal) -> bool:
        if refusal.error.fault is Fault.FILTERED:  # a run of biology questions can all be filtered
            return self._has_answered
        if self._answered_at is None:  # since the last command, the server may have got a shorter context
            return False
        return refusal.error.fault is Fault.TOO_LONG or refusal.asked_at <= self._answered_at

    def _enough_to_stop(self) -> int:
        error = self._alike_error
        if self._has_answered:
            return ALIKE_REFUSALS
        if error.fault in TOO_MANY_TOKENS:
            return 1 if re.search("max_(completion_)?tokens", error.message) else 2
        return _ALIKE_REFUSALS_OF_ALL

    def _count(self, refusal: Refusal) -> None:
        if not self._is_confirmed(refusal):
            error = refusal.error
            kind = error.kind if self._has_answered and error.fault is Fault.REJECTED else ""
            group = self._in_a_row[error.fault, kind]
            group[refusal.call.prompt] = refusal
            self._alike = max(self._alike, group, key=len)

    def _resolve_all(self, confirmed: bool) -> None:
        while self._waiting:
            _resolve(self._waiting.pop(), confirmed)


def _resolve(refusal: Refusal, confirmed: bool) -> None:
    if not refusal.confirmed.done():  # or else its call was cancelled
        refusal.confirmed.set_result(confirmed)
