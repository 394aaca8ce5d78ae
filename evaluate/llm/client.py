"""The one place where a request is made: one attempt, with no retry underneath."""

import asyncio
import functools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..marking.thinking import split_thinking
from .faults import CallError, Fault, classify
from .library import FILLER_PRICE, add_providers, litellm
from .records import Reply
from .replicas import balanced_completion
from .routes import Route

# LiteLLM reports these as "stop", though the server gave up part of the way through.
_BROKEN_OFF = ("error", "abort", "aborted", "network_error", "insufficient_system_resource")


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
    route = request.route
    _prepare(route.model, route.custom, route.plugins)
    started = time.monotonic()
    try:
        response = await asyncio.wait_for(_ask(request), request.timeout)
        return _read(response, route, time.monotonic() - started)
    except CallError:
        raise
    except (asyncio.TimeoutError, litellm().Timeout):
        raise CallError(Fault.TRANSIENT, f"timed out (--timeout is {request.timeout:g} s)") from None
    except Exception as error:  # noqa: BLE001 - a malformed body can surface as any type at all
        raise classify(error) from None


async def warm_up() -> None:
    """LiteLLM imports much of itself during its first call, which must not count against a time-out or a rate."""
    model = "hosted_vllm/warm-up"
    _prepare(model, False, ())
    await litellm().acompletion(model, [{"role": "user", "content": "."}], mock_response=".")


def is_warm() -> bool:
    return bool(_prepare.cache_info().currsize)


def takes_param(route: Route, name: str, value: Any) -> bool:
    """Whether LiteLLM knows the model to accept this setting."""
    if route.custom:
        return True
    try:
        model = route.model.partition("/")[2]
        litellm().get_optional_params(model=model, custom_llm_provider=route.provider, **{name: value})
    except litellm().UnsupportedParamsError:
        return False
    return True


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


async def _ask(request: Request) -> Any:
    route = request.route
    arguments = {
        "max_retries": 0,
        "num_retries": 0,
        "no-log": not route.plugins,  # only a plugin can have set callbacks to log to
        **route.params,
        **request.params,
        "messages": [dict(message) for message in request.messages],
        "timeout": request.timeout,
    }
    arguments.pop("max_tokens", None)
    arguments["max_completion_tokens" if "max_completion_tokens" in arguments else "max_tokens"] = request.max_tokens
    streamed = request.stream and not route.custom
    if streamed:
        arguments |= {"stream": True, "stream_options": {"include_usage": True}}
    if len(route.base_urls) > 1:
        response = await balanced_completion(route, arguments)
    else:
        url = route.base_urls[0] if route.base_urls else None
        if streamed and url and route.provider == "hosted_vllm":  # whose streams hide a broken-off ending
            route = replace(route, model=route.model.replace("hosted_vllm", "openai", 1))
            arguments["allowed_openai_params"] = ["reasoning_effort"] * ("reasoning_effort" in arguments)
        response = await litellm().acompletion(
            **{"model": route.model, "api_base": url, "api_key": route.api_key, **arguments}
        )
    return await _gather(response) if streamed else response


async def _gather(stream: Any) -> Any:
    """LiteLLM ends any stream with "stop", even a gateway's error page, which `_read` then finds empty."""
    chunks = [chunk async for chunk in stream]
    response = litellm().stream_chunk_builder(chunks)
    endings = (_provider_field(choice, "native_finish_reason") for chunk in chunks for choice in chunk.choices)
    if broken := next((ending for ending in (stream.received_finish_reason, *endings) if ending in _BROKEN_OFF), None):
        response.choices[0].provider_specific_fields = {"native_finish_reason": broken}
    return response


def _read(response: Any, route: Route, seconds: float) -> Reply:
    if not response.choices:
        raise CallError(Fault.TRANSIENT, "the response held no reply")
    choice = response.choices[0]
    thinking, text = split_thinking(choice.message.content or "")
    reasoning = "\n".join(filter(None, [(getattr(choice.message, "reasoning_content", "") or "").strip(), thinking]))
    refusal = _provider_field(choice.message, "refusal") if not text else None
    if refusal or choice.finish_reason == "content_filter":
        refusal = ": ".join(filter(None, [Fault.FILTERED.value, refusal]))
    usage = getattr(response, "usage", None)
    counted = bool(usage and (usage.prompt_tokens or usage.completion_tokens))  # LiteLLM says 0 for no count
    reply = Reply(
        text=text.strip() if reasoning else text,
        reasoning=reasoning.strip(),
        finish_reason=choice.finish_reason,
        usage=_usage(usage) if counted else {},
        seconds=seconds,
        cost=_cost(usage, route) if counted else None,
        refusal=refusal or None,
    )
    ending = "error" if _provider_field(choice, "error") else _provider_field(choice, "native_finish_reason")
    if ending in _BROKEN_OFF:
        paid = replace(reply, finish_reason=ending) if counted else None
        raise CallError(Fault.TRANSIENT, f"the server broke off the reply ({ending})", paid=paid)
    if not (reply.text or reply.reasoning or reply.refusal or reply.truncated or counted):
        raise CallError(Fault.TRANSIENT, "the response held neither a reply nor a token count")
    return reply


def _provider_field(record: Any, name: str) -> Any:
    return getattr(record, name, None) or (getattr(record, "provider_specific_fields", None) or {}).get(name)


def _usage(usage: Any) -> dict[str, Any]:
    counts: dict[str, Any] = {name: getattr(usage, name) for name in ("prompt_tokens", "completion_tokens")}
    counts["total_tokens"] = sum(counts.values())
    if cached := getattr(usage.prompt_tokens_details, "cached_tokens", None):
        counts["prompt_tokens_details"] = {"cached_tokens": cached}
    return counts


def _cost(usage: Any, route: Route) -> float | None:
    if route.listed_as:  # the list also knows the prices of cached and very long prompts
        provider = litellm().model_cost[route.listed_as].get("litellm_provider")
        if provider in litellm().provider_list:
            return sum(litellm().cost_per_token(route.listed_as, usage_object=usage, custom_llm_provider=provider))
    return route.price.of(usage.prompt_tokens, usage.completion_tokens) if route.price else None
