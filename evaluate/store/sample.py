"""One sample of one question, as the predictions file holds it. Fields that we do not know are kept."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..records import SOLVER, Critique, Mark, Question, Reply, Spend, finite_number, output_tokens
from . import corrections, fingerprints, metrics
from .fingerprints import Fingerprint

Fields = dict[str, Any]
_REPLY_KEYS = ("prediction", "reasoning", "finish_reason", "refusal", "metadata", "model", "fingerprint")
_REPLACED = "replaced:"
_OF_THE_REPLY = (metrics.is_mark_key, metrics.is_critique_key, metrics.is_steps_key)


@dataclass(frozen=True)
class PaidCall:
    role: str
    model: str
    fingerprint: Fingerprint | str
    reply: Reply
    attempt: int = 0  # a judge whose reply cannot be read is asked again


def reply_fields(reply: Reply, model: str, fingerprint: Fingerprint | str) -> Fields:
    optional = {"reasoning": reply.reasoning, "finish_reason": reply.finish_reason, "refusal": reply.refusal}
    return {
        "prediction": reply.text,
        **{name: value for name, value in optional.items() if value},
        "metadata": reply.metadata(),
        "model": model,
        "fingerprint": fingerprint,
    }


def call_fields(call: PaidCall) -> Fields:
    return {"role": call.role, "attempt": call.attempt, **reply_fields(call.reply, call.model, call.fingerprint)}


def read_call(fields: Fields) -> PaidCall:
    return PaidCall(
        fields["role"], fields["model"], fields["fingerprint"], read_reply(fields), fields.get("attempt", 0)
    )


def read_reply(fields: Fields) -> Reply:
    return Reply.of(fields["prediction"] or "", fields.get("metadata") or {}, fields)


def read_spend(fields: Fields) -> Spend:
    metadata = fields.get("metadata") or {}
    cost = finite_number(metadata.get("cost"))
    return Spend(1, int(cost is None), cost or 0.0, output_tokens(metadata) or 0)


def _identity(call: Fields) -> tuple[Any, ...]:
    return call.get("role"), call.get("model"), call.get("fingerprint"), call.get("attempt", 0)


def _same_purchase(one: Fields, other: Fields) -> bool:
    """Two calls that gave the same text still differ in their time, unless they came from a batch."""

    def facts(call: Fields) -> tuple[Any, ...]:
        metadata = call.get("metadata") or {}
        return call.get("prediction"), call.get("reasoning"), metadata.get("total_time"), metadata.get("usage")

    return facts(one) == facts(other)


class Sample:
    def __init__(self, fields: Fields) -> None:
        self.fields = fields

    @property
    def reply(self) -> Reply | None:
        return read_reply(self.fields) if "prediction" in self.fields else None

    @property
    def has_reply(self) -> bool:
        return "prediction" in self.fields

    @property
    def why_set_aside(self) -> str:
        """Why the last reply that was stored here turned out to be no answer."""
        last: Fields = next((call for call in reversed(self.fields.get("calls", ())) if call["role"] == SOLVER), {})
        return last.get("set_aside", "")

    @property
    def fingerprint(self) -> Fingerprint:
        return self.fields.get("fingerprint") or {}

    @property
    def metrics(self) -> Fields:
        return self.fields.get("metrics") or {}

    def calls(self, role: str) -> Iterator[PaidCall]:
        """The kept calls of one role. The solver's are its replaced replies."""
        return (read_call(call) for call in self.fields.get("calls", ()) if call["role"] == role)

    def answers(self, question: Question) -> bool:
        """Whether there is a reply, given to this wording of the question."""
        return "prediction" in self.fields and fingerprints.fits(self.fingerprint, question)

    def mark(self, question: Question) -> Mark | None:
        return metrics.read_mark(self.metrics, question, self.fields["prediction"] or "")

    def critique(self, question: Question) -> Critique | None:
        return metrics.read_critique(self.metrics, question, self.fields["prediction"] or "")

    def paid(self) -> Iterator[Fields]:
        if "prediction" in self.fields:
            yield self._reply_as_call()
        yield from self.fields.get("calls", ())

    def spend(self) -> dict[str, Spend]:
        totals = {SOLVER: read_spend(self.fields)} if "prediction" in self.fields else {}
        for call in self.fields.get("calls", ()):
            role = call["role"]
            totals[role] = totals[role] + read_spend(call) if role in totals else read_spend(call)
        return totals

    def set_reply(self, reply: Fields) -> None:
        """The reply that it replaces joins the kept calls, and that reply's marks go."""
        is_same = all(self.fields.get(key) == reply.get(key) for key in ("prediction", "reasoning", "fingerprint"))
        if is_same:
            return
        self.set_aside(self.fingerprint)
        self.fields.update(reply)
        if "calls" in self.fields:
            self.fields["calls"] = [call for call in self.fields["calls"] if not self._is_reply(call)]

    def set_aside(self, fingerprint: Fingerprint | str, reason: str = "") -> None:
        """Keep the reply among the calls, under this fingerprint, and drop its marks."""
        if self.has_reply:
            call = self._reply_as_call() | {"fingerprint": fingerprint, "attempt": len(list(self.calls(SOLVER)))}
            self.fields.setdefault("calls", []).append(call | {"set_aside": reason} if reason else call)
        for key in _REPLY_KEYS:
            self.fields.pop(key, None)
        self.set_metrics(metrics.without(self.metrics, *_OF_THE_REPLY))

    def replace_for_good(self) -> None:
        """As `--fresh` does: its replies are kept, but no request finds them again."""
        self.set_aside(self.fingerprint)
        for call in self.fields.get("calls", ()):
            if call["role"] == SOLVER and not str(call["fingerprint"]).startswith(_REPLACED):
                call["fingerprint"] = _REPLACED + fingerprints.digest(call["fingerprint"])

    def has_replaced(self, other: "Sample") -> bool:
        """Whether `--fresh` has put another reply, or none yet, in the place of the one that `other` has."""
        same = [call for call in self.paid() if call["role"] == SOLVER and _same_purchase(call, other.fields)]
        return bool(same) and all(str(call["fingerprint"]).startswith(_REPLACED) for call in same)

    def holds(self, call: Fields) -> bool:
        """Whether this very reply of the solver is here already, perhaps set aside."""
        return any(own["role"] == SOLVER and _same_purchase(own, call) for own in self.paid())

    def add_call(self, call: Fields) -> bool:
        """False if it is there already."""
        is_known = any(_identity(kept) == _identity(call) for kept in self.fields.get("calls", ()))
        if is_known and (call["role"] != SOLVER or self.holds(call)):
            return False
        self.fields.setdefault("calls", []).append(call)
        return True

    def set_metrics(self, values: Fields) -> None:
        self.fields.pop("metrics", None)
        if values:
            self.fields["metrics"] = values

    def _reply_as_call(self) -> Fields:
        own = {key: self.fields[key] for key in _REPLY_KEYS if key in self.fields}
        return {"role": SOLVER, "attempt": 0, "model": "", "fingerprint": {}, **own}

    def _is_reply(self, call: Fields) -> bool:
        is_restored = call["fingerprint"] == fingerprints.unused(self.fingerprint) and _same_purchase(call, self.fields)
        is_same = all(call.get(key) == self.fields.get(key) for key in ("prediction", "fingerprint"))
        return call["role"] == SOLVER and (is_same or is_restored)


def take_over(own: Sample, other: Sample) -> bool:
    """Copy what an overlapping run has paid for. What `own` has stands. Returns whether it gained anything."""
    gained = False
    if other.has_reply and not own.has_reply and not own.holds(next(other.paid())):
        shared = {name: value for name, value in other.fields.items() if name not in ("id", "samples", "calls")}
        own.fields.update(copy.deepcopy(shared))
        gained = True
    for call in other.paid():
        if not (call["role"] == SOLVER and own.holds(call)):
            gained |= own.add_call(call)
    if own.fields.get("prediction") == other.fields.get("prediction"):
        for belongs in _OF_THE_REPLY:
            theirs = {name: value for name, value in other.metrics.items() if belongs(name)}
            if theirs and not any(map(belongs, own.metrics)):
                own.set_metrics(metrics.with_scores(own.metrics | theirs))
                gained = True
    if (united := corrections.united(own.metrics, other.metrics)) != own.metrics:
        own.set_metrics(united)
        gained = True
    return gained
