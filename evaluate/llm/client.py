"""The one place where a request is made: one attempt, with no retry underneath."""

import asyncio
import functools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..records import Reply
from .bookkeeping import sparing_bookkeeping
from .classifying import classify
from .custom import add_providers
from .faults import CallError, Fault
from .library import FILLER_PRICE, litellm
from .prices import asked_tier
from .reading import read_rejection, read_reply
from .replicas import balanced_completion
from .routes import Route
from .statements import Ending, read_statement
from .wire import Wire, listening


@dataclass(frozen=True)
class Request:
    route: Route
    messages: Sequence[Mapping[str, Any]]
    max_tokens: int
    timeout: float
    params: Mapping[str, Any] = field(default_factory=dict)
    stream: bool = False


async def complete(request: Request) -> Reply:
    """Return the model's reply, or raise `CallError`."""
    keywords = arguments(request)
    started = time.monotonic()
    may_repeat = request.route.custom or keywords["num_retries"] or keywords["max_retries"]
    with listening(once=not may_repeat) as wire, sparing_bookkeeping(keywords["no-log"]):
        try:
            reply = await _attempt(request, keywords, wire)
        except CallError as error:
            error.rate_limits = wire.rate_limits
            raise
    return replace(reply, seconds=time.monotonic() - started, rate_limits=wire.rate_limits)


def arguments(request: Request) -> dict[str, Any]:
    """The keywords for LiteLLM's `acompletion`, but for the model, its server and its key."""
    route = request.route
    _prepare(route.model, route.custom, route.plugins)
    keywords = {
        "max_retries": 0,
        "num_retries": 0,
        "no-log": not route.plugins,  # only a plugin can have set callbacks to log to
        **route.params,
        **request.params,
        "messages": [dict(message) for message in request.messages],
        "timeout": request.timeout,
    }
    keywords.pop("max_tokens", None)
    keywords["max_completion_tokens" if "max_completion_tokens" in keywords else "max_tokens"] = request.max_tokens
    return keywords


async def warm_up() -> None:
    """LiteLLM imports much of itself during its first call, which must not count against a time-out or a rate."""
    model = "hosted_vllm/warm-up"
    _prepare(model, False, ())
    await litellm().acompletion(model, [{"role": "user", "content": "."}], mock_response=".")


def is_warm() -> bool:
    return bool(_prepare.cache_info().currsize)


@functools.cache
def _prepare(model: str, custom: bool, plugins: tuple[str, ...]) -> None:
    if custom:
        add_providers(plugins)
    provider, _, bare = model.partition("/")
    listed = litellm().model_cost
    if provider == "hosted_vllm" or (provider == "openai" and model not in listed and bare not in listed):
        # Every call searches the whole price list for an unlisted model, and investigates a cost of 0.
        filler = {"input_cost_per_token": FILLER_PRICE, "output_cost_per_token": FILLER_PRICE}
        litellm().register_model({model: {"litellm_provider": provider, "mode": "chat", **filler}})


async def _attempt(request: Request, keywords: dict[str, Any], wire: Wire) -> Reply:
    try:
        return _read(await asyncio.wait_for(_ask(request, keywords), request.timeout), wire, request)
    except CallError:
        raise
    except Exception as error:  # noqa: BLE001 - a malformed body can surface as any type at all
        return _read_exception(error, wire, request)


async def _ask(request: Request, keywords: dict[str, Any]) -> Any:
    route = request.route
    streamed = request.stream and not route.custom
    if streamed:
        keywords |= {"stream": True, "stream_options": {"include_usage": True}}
    if len(route.base_urls) > 1:
        response = await balanced_completion(route, keywords)
    else:
        url = route.base_urls[0] if route.base_urls else None
        response = await litellm().acompletion(
            **{"model": route.model, "api_base": url, "api_key": route.api_key, **keywords}
        )
    return litellm().stream_chunk_builder([chunk async for chunk in response]) if streamed else response


def _read(response: Any, wire: Wire, request: Request) -> Reply:
    route = request.route
    if wire.status >= 400 and not route.custom:  # LiteLLM turns some rejections into replies
        return read_rejection(wire.status, wire.text, route, wire.headers)
    said = read_statement(() if route.custom else wire.events)  # a plugin's own requests are its business
    if not said.reason and response.choices:  # a format that only LiteLLM reads
        fields = getattr(response.choices[0], "provider_specific_fields", None) or {}
        said.relayed_reason = said.relayed_reason or fields.get("native_finish_reason")
    said.tier = said.tier or asked_tier(route, request.params)
    return read_reply(response, said, route, whole=not said.is_chat or wire.is_whole)


def _read_exception(error: Exception, wire: Wire, request: Request) -> Reply:
    """The server's own response says more than what LiteLLM made of it."""
    route = request.route
    if wire.status >= 400 and not route.custom:
        return read_rejection(wire.status, wire.text, route, wire.headers)
    said = read_statement(() if route.custom else wire.events)
    has_begun = wire.broken or (wire.is_stream and len(wire.events) > bool(said.error))
    if said.error:
        try:
            return read_rejection(0, said.error, route)
        except CallError as stated:
            raise replace(stated, maybe_billed=has_begun) from None
    if said.refusal or said.ending is Ending.FILTERED:
        return Reply("", refusal=": ".join([Fault.FILTERED.value, said.refusal or said.reason or ""]))
    if isinstance(error, asyncio.TimeoutError | litellm().Timeout):
        message = f"timed out (--timeout is {request.timeout:g} s)"
        raise CallError(Fault.TRANSIENT, message, maybe_billed=wire.sent or route.custom) from None
    found = classify(error)
    if wire.sent and not route.custom:  # LiteLLM's words may quote the reply, which says nothing of the fault
        raise CallError(Fault.TRANSIENT, found.message, maybe_billed=has_begun or not wire.status) from None
    raise found from None
