"""What one model's errors say about the set-up: whether the model can go on, and whether a refusal is final."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from ..errors import BAD_INPUT, INCOMPLETE
from ..llm.faults import CallError, Fault
from ..llm.routes import Route
from ..records import Failure, Prompt, Reply
from .jobs import Call, Wasted
from .ledger import Account, Ledger
from .plan import Plan

# So many questions in a row refused alike point to the set-up. Fewer do when they are all that the model was asked.
ALIKE_REFUSALS = 5
_ALIKE_REFUSALS_OF_ALL = 3

_CURES = {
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
}
FITTED = (Fault.TOO_LONG, Fault.OVER_LIMIT)
REFUSALS = (*FITTED, Fault.FILTERED, Fault.REJECTED)
_NEVER_FINAL = (Fault.REJECTED, Fault.OVER_LIMIT)


@dataclass(frozen=True)
class Stop:
    reason: str
    status: int


@dataclass(frozen=True)
class Refusal:
    account: Account
    call: Call
    error: CallError  # its `paid` reply has not been delivered yet
    asked_at: float  # only the order matters


class Standing:
    """Holds refusals back until a success vouches for the set-up, so that a wrong one never scores 0."""

    def __init__(self, route: Route, ledger: Ledger, plan: Plan) -> None:
        self._route, self._ledger, self._plan = route, ledger, plan
        self._answered_at: float | None = None  # when the latest call that succeeded was asked
        self._held: list[Refusal] = []
        # The refusals since the last success, whether held or not: by their kind, one for each question.
        self._row: dict[tuple[Fault, str], dict[Prompt, Refusal]] = defaultdict(dict)
        self._alike: dict[Prompt, Refusal] = {}  # the largest of those groups
        self._fatal: CallError | None = None
        self.stopped = False

    @property
    def alike(self) -> int:
        """How many questions in a row were refused for one reason."""
        return len(self._alike)

    def is_fatal(self, account: Account, call: Call, error: CallError) -> bool:
        """Whether no call of this model can succeed now. If so, this call has been dealt with."""
        if error.fault in _CURES:
            self._fatal = self._fatal or error
        return error.fault in _CURES and self.turns_away(account, call)

    def turns_away(self, account: Account, call: Call) -> bool:
        """After a fatal error an optional call fails, and any other stops the model."""
        if not (error := self._fatal):
            return False
        if call.optional and error.fault in (Fault.BAD_KEY, Fault.UNKNOWN_MODEL):
            self._ledger.deliver(account, call, Failure(str(error), unusable=True))
        else:
            words = str(error).rstrip(".。")
            key = self._route.key_variable or "the key (--api-key-env NAME gives one to a server of your own)"
            self.stop(Stop(f"{self._route.name}: {words}. {_CURES[error.fault].format(key=key)}", BAD_INPUT))
        return True

    def give_up(self, refusal: Refusal, always_empty: bool) -> None:
        """A call has used up its retries. What its attempts cost has been delivered."""
        if always_empty:
            self.hold(replace(refusal, error=replace(refusal.error, paid=None)))
        else:
            self._ledger.deliver(refusal.account, refusal.call, Failure(str(refusal.error)))

    def succeeded(self, asked_at: float) -> None:
        """An answer to an earlier call does not vouch for later ones: the account may have run dry in between."""
        self._answered_at = asked_at if self._answered_at is None else max(asked_at, self._answered_at)
        if self._row:
            row, held = self._row, self._held
            self._row, self._alike, self._held = defaultdict(dict), {}, []
            for group in row.values():
                for refusal in group.values():
                    self._count(refusal)
            for refusal in held:
                self._hold_or_deliver(refusal)

    def hold(self, refusal: Refusal) -> None:
        self._count(refusal)
        self._hold_or_deliver(refusal)

    def judge(self, more_to_come: bool) -> None:
        """Once no call is under way that could vouch for them: believe the held refusals, or stop the model."""
        if self._held and self._alike and self.alike >= (ALIKE_REFUSALS if more_to_come else self._enough_to_stop()):
            error = self._alike_error
            reason = (
                f"{self._route.name} refused {self.alike} question(s) in a row ({error}), so none is scored. "
                f"{_REFUSAL_CURES[error.fault]} If these questions alone are at fault, first solve others with --ids."
            )
            self.stop(Stop(reason, INCOMPLETE if error.fault is Fault.EMPTY else BAD_INPUT))
        self._release(believed=not self.stopped)

    def stop(self, stop: Stop) -> None:
        if not self.stopped:
            self.stopped = True
            model, plan = self._route.name, self._plan
            reason = f"{stop.reason} {plan.advice_for(model)}".strip()
            self._ledger.outcome.stop(reason, stop.status, halt=model not in plan.stand_alone)

    def close(self) -> None:
        self._release(believed=False)

    @property
    def _is_proven(self) -> bool:
        return self._answered_at is not None or self._route.name in self._plan.proven

    def _is_vouched_for(self, refusal: Refusal) -> bool:
        if refusal.error.fault is Fault.FILTERED:  # a run of biology questions can all be filtered
            return self._is_proven
        if self._answered_at is None:  # since the last command, the server may have got a shorter context
            return False
        return refusal.error.fault is Fault.TOO_LONG or refusal.asked_at <= self._answered_at

    def _enough_to_stop(self) -> int:
        error = self._alike_error
        if self._is_proven:
            return ALIKE_REFUSALS
        if error.fault in FITTED:
            return 1 if re.search("max_(completion_)?tokens", error.message) else 2
        return _ALIKE_REFUSALS_OF_ALL

    @property
    def _alike_error(self) -> CallError:
        return next(reversed(self._alike.values())).error

    def _count(self, refusal: Refusal) -> None:
        if not self._is_vouched_for(refusal):
            error = refusal.error
            group = self._row[error.fault, error.kind if self._is_proven and error.fault is Fault.REJECTED else ""]
            group[refusal.call.prompt] = refusal
            self._alike = max(self._alike, group, key=len)

    def _hold_or_deliver(self, refusal: Refusal) -> None:
        if self._is_vouched_for(refusal):
            self._deliver(refusal, believed=True)
        else:
            self._held.append(refusal)

    def _release(self, believed: bool) -> None:
        held, self._held = self._held, []
        for refusal in held:
            self._deliver(refusal, believed)

    def _deliver(self, refusal: Refusal, believed: bool) -> None:
        error, paid = refusal.error, refusal.error.paid
        reason = paid.refusal if paid and paid.refusal else str(error)
        results: list[Reply | Failure | Wasted] = [Wasted(paid)] if paid else []
        if not believed or error.fault in _NEVER_FINAL:
            results.append(Failure(reason))
        elif paid and paid.refusal:
            results = [paid]
        else:
            results.append(Reply("", cost=0.0, refusal=reason))
        for result in results:
            self._ledger.deliver(refusal.account, refusal.call, result)
