"""From a response to a `Reply`, whether it came live, from a batch or from a file. Only a finished one is final."""

import enum
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..grading import split_thinking
from ..records import Reply
from .costs import charged
from .faults import RAN_OUT, CallError, Fault, read_error
from .library import litellm
from .routes import Route

_GEMINI_COUNTS = {
    "promptTokens": "prompt_tokens",
    "completionTokens": "completion_tokens",
    "totalTokens": "total_tokens",
}
_NO_REASON = ("null", "none")  # as text, from some servers, for as long as the reply goes on


class Ending(enum.Enum):
    """Each is matched against the server's reason, in this order. A reason that matches none is `BROKEN`."""

    BROKEN = "error|abort|cancel|time_?out|timed|malformed|unspecified|unexpected|insufficient|fail|incomplete|pause"
    UNEXPLAINED = "^other$"
    FILTERED = "filter|safety|sensitive|refusal|recitation|blocklist|prohibited|guardrail|^spii$|^language$|escalation"
    CUT = "length|max_?(output_)?tokens|context_window|repetition|continuation"
    FINISHED = "stop|^end|^eos|complete|finish|normal|success|^tool_|^function_call"

    @property
    def finish_reason(self) -> str:
        """As a reply stores it."""
        return {Ending.CUT: "length", Ending.FILTERED: "content_filter"}.get(self, "stop")


@dataclass
class ServerStatement:
    """What a server says of its reply, in the formats of OpenAI (chat and Responses), Anthropic and Gemini."""

    reason: str | None = None  # why the reply ended
    relayed_reason: str | None = None  # the word of the server behind a gateway
    owes_reason: bool = False  # in this format a finished reply always has one
    is_chat: bool = False  # in OpenAI's chat format, whose streams end with [DONE]
    refusal: str = ""
    error: Any = None
    model: str | None = None
    fingerprint: str | None = None
    tier: str | None = None
    usage: Mapping[str, Any] = field(default_factory=dict)
    message: Mapping[str, Any] | None = None  # in OpenAI's chat format, unless LiteLLM has pieced it together

    @property
    def ending(self) -> Ending | None:
        if self.relayed_reason and (relayed := _ending(self.relayed_reason)) in (Ending.BROKEN, Ending.FILTERED):
            return relayed
        if self.reason:
            return _ending(self.reason) or Ending.BROKEN
        return Ending.BROKEN if self.owes_reason else None


def _ending(reason: str) -> Ending | None:
    return next((ending for ending in Ending if re.search(ending.value, reason.lower())), None)


def read_statement(events: Iterable[Mapping[str, Any]]) -> ServerStatement:
    said = ServerStatement()
    for event in events:
        body = _record(event.get("message" if event.get("type") == "message_start" else "response")) or event
        choice, candidate = _record(body.get("choices")), _record(body.get("candidates"))
        said.usage = _record(body.get("usage") or body.get("usageMetadata")) or said.usage
        said.model = _word(body.get("model"), body.get("modelVersion"), said.model)
        said.fingerprint = _word(body.get("system_fingerprint"), said.fingerprint)
        tiers = (body.get("service_tier"), said.usage.get("service_tier"), said.usage.get("serviceTier"))
        said.tier = _word(*tiers, said.tier)
        said.is_chat |= "choices" in body
        said.message = _record(choice.get("message")) or said.message
        said.owes_reason |= bool(candidate) or "stop_reason" in body or "native_finish_reason" in choice
        said.relayed_reason = _word(choice.get("native_finish_reason"), said.relayed_reason)
        reason = _word(
            choice.get("finish_reason"),
            candidate.get("finishReason"),
            body.get("stop_reason"),
            _record(body.get("delta")).get("stop_reason"),
            _record(body.get("incomplete_details")).get("reason"),
            body.get("status") if body.get("object") == "response" else None,
        )
        # A gateway may add a "stop" of its own after the real ending.
        if reason and reason.lower() not in _NO_REASON and not (reason == "stop" and said.reason):
            said.reason = reason
        said.refusal += _refusal(body, choice)
        said.error = said.error or _error(body, choice)
    return said


def _refusal(body: Mapping[str, Any], choice: Mapping[str, Any]) -> str:
    items = [_record(item).get("content") for item in body["output"]] if isinstance(body.get("output"), list) else []
    parts = [part for content in items if isinstance(content, list) for part in content]
    refusals = (_record(part).get("refusal") for part in (*parts, choice.get("message"), choice.get("delta")))
    return _word(*refusals, _record(body.get("promptFeedback")).get("blockReason")) or ""


def _error(body: Mapping[str, Any], choice: Mapping[str, Any]) -> Any:
    error = body.get("error") or choice.get("error")
    if error and (not isinstance(error, Mapping) or any(error.values())):
        return error
    if _record(body.get("base_resp")).get("status_code"):  # MiniMax
        return body["base_resp"]
    is_bare_error = body.get("code") and _word(body.get("message"), body.get("msg")) and not choice
    return body if is_bare_error or "error" in (body.get("type"), body.get("object")) else None


def _record(value: Any) -> Mapping[str, Any]:
    """The value, or the first of a list, if that is an object."""
    value = value[0] if isinstance(value, list) and value else value
    return value if isinstance(value, dict) else {}


def _word(*values: Any) -> str | None:
    return next((value for value in values if value and isinstance(value, str)), None)


def read_reply(response: Any, said: ServerStatement, route: Route, *, whole: bool = True, batch: bool = False) -> Reply:
    """`response` is LiteLLM's reading of what `said` was taken from. Raises `CallError`."""
    choice = response.choices[0] if response.choices else None
    message = choice.message if choice else None
    parsed = {name: getattr(message, name, None) for name in ("content", "reasoning_content")}
    reasoning, text = read_message(said.message or parsed)
    usage = _usage(getattr(response, "usage", None), said.usage)
    reply = Reply(
        text=text,
        reasoning=reasoning,
        finish_reason=_finish_reason(said.ending, choice),
        usage=_counts(usage) if usage else {},
        cost=charged(route, usage, said.usage, said.tier, batch),
        served_model=said.model,
        system_fingerprint=said.fingerprint,
        limited_by="model" if "repetition" in (said.reason or "") else None,  # it was stopped for looping
    )
    refusal = "" if reply.text else said.refusal or _own_refusal(message)
    if refusal or reply.finish_reason == "content_filter":
        return replace(reply, refusal=": ".join(filter(None, [Fault.FILTERED.value, refusal])))
    if error := _failure(reply, said, route, whole):
        paid = replace(reply, finish_reason=said.relayed_reason or said.reason or "error") if usage else None
        raise replace(error, paid=paid, maybe_billed=not usage and bool(reply.text or reply.reasoning))
    return reply


def read_message(message: Mapping[str, Any]) -> tuple[str, str]:
    """(thinking, text) of a chat message. Its `content` may be a list of thinking and text chunks."""
    content, thoughts = message.get("content"), []
    if isinstance(content, list):
        thoughts = [_chunk_text(chunk) for chunk in content if _is_thinking(chunk)]
        content = [chunk for chunk in content if not _is_thinking(chunk)]
    inline, text = split_thinking(_chunk_text(content))
    separate = _word(message.get("reasoning_content"), message.get("reasoning"), message.get("thinking")) or ""
    thinking = "\n".join(dict.fromkeys(filter(None, (part.strip() for part in (separate, "".join(thoughts), inline)))))
    return thinking, text.strip() if thinking else text


def _is_thinking(chunk: Any) -> bool:
    return isinstance(chunk, Mapping) and bool(
        re.search("think|reason", str(chunk.get("type"))) or chunk.get("thought")
    )


def _chunk_text(chunk: Any) -> str:
    if isinstance(chunk, Mapping):
        return _chunk_text(next(filter(None, map(chunk.get, ("text", "thinking", "reasoning", "summary"))), ""))
    return "".join(map(_chunk_text, chunk)) if isinstance(chunk, list) else chunk if isinstance(chunk, str) else ""


def read_completion(body: Mapping[str, Any], route: Route, *, status: int = 200, batch: bool = False) -> Reply:
    """The reply in the body of a chat completion. Raises `CallError` as a call would."""
    if status >= 400:
        return read_rejection(status, body, route)
    usage = {_GEMINI_COUNTS.get(name, name): count for name, count in _record(body.get("usage")).items()}
    said = read_statement([{**body, "usage": usage}])
    if said.error and not body.get("choices"):
        return read_rejection(0, said.error, route)
    try:
        choice = {**body["choices"][0], "message": {**body["choices"][0]["message"], "content": None}}
        response = litellm().ModelResponse(choices=[choice], usage=litellm().Usage(**usage))
    except (LookupError, TypeError, ValueError, AttributeError):
        raise CallError(Fault.TRANSIENT, "the response is not a chat completion") from None
    return read_reply(response, said, route, batch=batch)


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
