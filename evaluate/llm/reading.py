"""From a response to a `Reply`, which is final only if the server finished it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..grading import split_thinking
from ..records import Reply
from .classifying import read_error
from .error_signs import RAN_OUT
from .faults import CallError, Fault
from .prices import charged
from .routes import Route
from .statements import Ending, ServerStatement


def read_reply(response: Any, said: ServerStatement, route: Route, *, whole: bool = True, batch: bool = False) -> Reply:
    """`response` is LiteLLM's reading of what `said` was taken from. Raises `CallError`."""
    choice = response.choices[0] if response.choices else None
    message = choice.message if choice else None
    thinking, text = split_thinking(getattr(message, "content", None) or "")
    reasoning = "\n".join(filter(None, [(getattr(message, "reasoning_content", "") or "").strip(), thinking]))
    usage = _usage(getattr(response, "usage", None), said.usage)
    reply = Reply(
        text=text.strip() if reasoning else text,
        reasoning=reasoning.strip(),
        finish_reason=_finish_reason(said.ending, choice),
        usage=_counts(usage) if usage else {},
        cost=charged(route, usage, said.usage, said.tier, batch),
        served_model=said.model,
        system_fingerprint=said.fingerprint,
    )
    refusal = "" if reply.text else said.refusal or _own_refusal(message)
    if refusal or reply.finish_reason == "content_filter":
        return replace(reply, refusal=": ".join(filter(None, [Fault.FILTERED.value, refusal])))
    if error := _failure(reply, said, route, whole):
        paid = replace(reply, finish_reason=said.relayed_reason or said.reason or "error") if usage else None
        raise replace(error, paid=paid, maybe_billed=not usage and bool(reply.text or reply.reasoning))
    return reply


def read_rejection(status: int, body: Any, route: Route, headers: Mapping[str, str] | None = None) -> Reply:
    """Raises the `CallError` that an error body stands for. One such body is a reply that was cut off."""
    error = read_error(status, body, headers, route.endpoint)
    if RAN_OUT.search(error.message):
        return Reply("", finish_reason="length")
    raise error


def _failure(reply: Reply, said: ServerStatement, route: Route, whole: bool) -> CallError | None:
    if said.error:
        return read_error(0, said.error, server=route.endpoint)
    reason = said.relayed_reason or said.reason
    if said.ending is Ending.BROKEN and (reason or not reply.is_empty):
        return CallError(Fault.TRANSIENT, f"the server broke off the reply ({reason or 'it gave no reason'})")
    if not (said.ending or whole):
        return CallError(Fault.TRANSIENT, "the stream ended before the reply did")
    if said.ending is Ending.UNEXPLAINED:
        return CallError(Fault.EMPTY if reply.blank else Fault.TRANSIENT, f"the server ended it with {said.reason}")
    if reply.is_empty:
        # Only a server that counted the prompt has shown that the model saw it.
        fault = Fault.EMPTY if reply.usage or said.ending is Ending.FINISHED else Fault.TRANSIENT
        return CallError(fault, "it had no text and no output tokens")
    return None


def _finish_reason(ending: Ending | None, choice: Any) -> str | None:
    told = choice.finish_reason if choice else None
    if ending is None or told in ("tool_calls", "function_call"):
        return told
    return ending.finish_reason


def _own_refusal(message: Any) -> str:
    fields = getattr(message, "provider_specific_fields", None) or {}
    return getattr(message, "refusal", None) or fields.get("refusal") or ""


def _usage(usage: Any, stated: Mapping[str, Any]) -> Any:
    """LiteLLM's count, with the thinking that some servers show only in the total. None if there is no count."""
    if not usage or not (usage.prompt_tokens or usage.completion_tokens):  # LiteLLM says 0 for no count
        return None
    total, cached = (
        stated.get("total_tokens"),
        [stated.get(f"cache_{use}_input_tokens") for use in ("read", "creation")],
    )
    hidden = total - usage.prompt_tokens - usage.completion_tokens if isinstance(total, int) else 0
    if not usage.prompt_tokens or hidden <= 0 or hidden == sum(count for count in cached if isinstance(count, int)):
        return usage
    return usage.model_copy(
        update={"completion_tokens": usage.completion_tokens + hidden, "completion_tokens_details": None}
    )


def _counts(usage: Any) -> dict[str, Any]:
    counts: dict[str, Any] = {name: getattr(usage, name) for name in ("prompt_tokens", "completion_tokens")}
    counts["total_tokens"] = sum(counts.values())
    if cached := getattr(usage.prompt_tokens_details, "cached_tokens", None):
        counts["prompt_tokens_details"] = {"cached_tokens": cached}
    return counts
