"""One sample of one question, as the predictions file holds it. Fields that we do not know are kept."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..records import SOLVER, Critique, Mark, Question, Reply, Spend
from . import fingerprints, metrics
from .fingerprints import Fingerprint

Fields = dict[str, Any]
_REPLY_KEYS = ("prediction", "reasoning", "finish_reason", "refusal", "metadata", "model", "fingerprint")


@dataclass(frozen=True)
class PaidCall:
    role: str
    model: str
    fingerprint: Fingerprint | str
    reply: Reply
    attempt: int = 0  # a judge whose reply cannot be read is asked again


def unused(fingerprint: Fingerprint | str) -> str:
    """What a wasted call is kept under: it adds to the cost, but no request finds it."""
    return f"unused:{fingerprints.digest(fingerprint)}"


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
    metadata = fields.get("metadata") or {}
    usage = dict(metadata.get("usage") or {})
    tokens = _tokens(metadata)
    usage.pop("completion_tokens", None)
    return Reply(
        text=fields["prediction"] or "",
        reasoning=fields.get("reasoning") or "",
        finish_reason=fields.get("finish_reason"),
        usage=usage if tokens is None else {**usage, "completion_tokens": tokens},
        seconds=_number(metadata.get("total_time")),
        cost=_number(metadata.get("cost")),
        refusal=fields.get("refusal"),
        max_tokens=metadata.get("max_tokens"),
        served_model=metadata.get("served_model"),
        system_fingerprint=metadata.get("system_fingerprint"),
    )


def read_spend(fields: Fields) -> Spend:
    metadata = fields.get("metadata") or {}
    cost = _number(metadata.get("cost"))
    return Spend(1, int(cost is None), cost or 0.0, _tokens(metadata) or 0)


def _tokens(metadata: Fields) -> int | None:
    tokens = _number((metadata.get("usage") or {}).get("completion_tokens"))
    tokens = _number(metadata.get("tokens")) if tokens is None else tokens
    return None if tokens is None else int(tokens)


def _number(value: Any) -> float | None:
    try:
        return float(value) if value is not None and math.isfinite(float(value)) else None
    except (TypeError, ValueError):
        return None


def _identity(call: Fields) -> tuple[Any, ...]:
    return call.get("role"), call.get("model"), call.get("fingerprint"), call.get("attempt", 0)


class Sample:
    def __init__(self, fields: Fields) -> None:
        self.fields = fields

    @property
    def reply(self) -> Reply | None:
        return read_reply(self.fields) if "prediction" in self.fields else None

    @property
    def is_void(self) -> bool:
        """A failed call that was stored as a reply, with no text and no output tokens. It can be asked again."""
        if "prediction" not in self.fields or (self.fields["prediction"] or "").strip():
            return False
        return read_reply(self.fields).is_empty and self.fingerprint.get("origin") != fingerprints.IMPORTED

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
        return "prediction" in self.fields and not self.is_void and fingerprints.fits(self.fingerprint, question)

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
        if is_same and (not self.is_void or read_reply(reply).is_empty):
            return
        if self.is_void:  # it still counts towards the cost
            self.fields["fingerprint"] = unused(self.fingerprint)
        if "prediction" in self.fields:
            self.fields.setdefault("calls", []).append(self._reply_as_call())
        for key in _REPLY_KEYS:
            self.fields.pop(key, None)
        self.fields.update(reply)
        self.set_metrics(metrics.without(self.metrics, metrics.is_mark_key, metrics.is_critique_key))
        if "calls" in self.fields:
            self.fields["calls"] = [call for call in self.fields["calls"] if not self._is_reply(call)]

    def add_call(self, call: Fields) -> bool:
        """False if it is there already."""
        if self._is_reply(call) or any(_identity(kept) == _identity(call) for kept in self.fields.get("calls", ())):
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
        same = all(call.get(key) == self.fields.get(key) for key in ("prediction", "fingerprint"))
        return call["role"] == SOLVER and same
