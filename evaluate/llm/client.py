"""`acall_llm`: the one place where a request is made. It makes one attempt, with no retry underneath."""

import asyncio
import functools
import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..config import load_settings
from ..files.pictures import data_url
from ..records import DEFAULT_MAX_TOKENS, Picture, Prompt, Reply
from .costs import asked_tier
from .faults import CallError, Fault, classify
from .library import FILLER_PRICE, add_providers, litellm, skipping_logging
from .responses import Ending, read_completion, read_rejection, read_reply, read_statement
from .routes import Route, find_route
from .wire import Wire, listening

_CHECKED = ("temperature", "top_p", "top_k", "seed", "stop")
_PROMPT_FIELDS = ("messages", "input", "contents", "system", "instructions", "system_instruction")
_known_to_arrive: set[tuple[str, ...]] = set()  # a model, and the names of settings


@dataclass(frozen=True)
class Request:
    route: Route
    messages: Sequence[Mapping[str, Any]]
    max_tokens: int
    timeout: float
    params: Mapping[str, Any] = field(default_factory=dict)
    stream: bool = False


async def acall_llm(
    messages: Sequence[Mapping[str, Any]],
    model: str | Route,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    base_url: str | None = None,
    api_key: str | None = None,
    **kwargs: Any,
) -> tuple[str, dict[str, Any]]:
    """Ask once, and return the reply's text and metadata. A failure raises `CallError`.

    Further keywords go to LiteLLM, such as `temperature`, `timeout`, `stream` or `num_retries`.
    """
    timeout, stream = kwargs.pop("timeout", None), bool(kwargs.pop("stream", False))
    if isinstance(model, str):
        settings = replace(load_settings(), base_url=base_url)
        model, timeout = find_route(model, settings, api_key=api_key), timeout or settings.timeout
    request = Request(model, messages, model.limit(max_tokens), timeout, kwargs, stream)
    keywords, started = arguments(request), time.monotonic()
    may_repeat = model.custom or keywords["num_retries"] or keywords["max_retries"]
    with listening(not may_repeat, _first_request_check(request)) as wire, skipping_logging(keywords["no-log"]):
        try:
            reply = await _attempt(request, keywords, wire)
        except CallError as error:
            error.rate_limits = wire.rate_limits
            raise
    metadata = replace(reply, seconds=time.monotonic() - started, max_tokens=request.max_tokens).metadata()
    details = {"finish_reason": reply.finish_reason, "reasoning": reply.reasoning, "refusal": reply.refusal}
    return reply.text, metadata | details | {"rate_limits": wire.rate_limits}


def check_settings(request: Request, body: dict[str, Any]) -> dict[str, Any]:
    """Returns the body, unless LiteLLM has silently left a setting out of it: tables would list that setting."""
    sent = list(_values({name: value for name, value in body.items() if name not in _PROMPT_FIELDS}))
    wanted = {name: _values(value, name.rpartition(".")[2]) for name, value in _checked_settings(request)}
    if dropped := [name for name, values in wanted.items() if any(one not in sent for one in values)]:
        message = f"{', '.join(dropped)} would not reach this model, since LiteLLM leaves it out of the request"
        raise CallError(Fault.BAD_SETTING, message, dropped=tuple(dropped))
    return body


def _checked_settings(request: Request) -> list[tuple[str, Any]]:
    params = {**request.route.params, **request.params}
    if request.route.custom or params.get("drop_params"):
        return []
    # A temperature or top_p of 1 is what a model that takes none works at.
    named = [(name, params[name]) for name in _CHECKED if name in params and (name == "seed" or params[name] != 1)]
    extra = (params.get("extra_body") or {}).items()
    return [*named, *((f"extra_body.{name}", value) for name, value in extra if name not in _PROMPT_FIELDS)]


def _values(value: Any, name: object = None) -> Iterator[Any]:
    """Providers rename and nest settings, so they are known by their values. True and false need their name too."""
    if isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else ((name, item) for item in value):
            yield from _values(item, key)
    elif value is not None:
        yield (str(name).replace("_", "").lower(), value) if isinstance(value, bool) else value


def _first_request_check(request: Request) -> Callable[[bytes], None] | None:
    kind = (request.route.model, *(name for name, _ in _checked_settings(request)))

    def check(content: bytes) -> None:
        check_settings(request, json.loads(content))
        _known_to_arrive.add(kind)

    return check if kind[1:] and kind not in _known_to_arrive else None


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
    with skipping_logging(True):
        await litellm().acompletion(model, [{"role": "user", "content": "."}], mock_response=".")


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
        response = await _ask_a_replica(route, keywords)
    else:
        url = route.base_urls[0] if route.base_urls else None
        keywords |= {"azure_ad_token": route.ad_token} if route.ad_token else {}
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
    if chunks := wire.streamed_chunks():
        thinking = getattr(response.choices[0].message, "reasoning_content", None)
        said.message = {"content": chunks, "reasoning_content": thinking}
    said.tier = said.tier or asked_tier(route, request.params)
    return read_reply(response, said, route, whole=not said.is_chat or wire.is_whole)


def _read_exception(error: Exception, wire: Wire, request: Request) -> Reply:
    """The server's own response says more than what LiteLLM made of it."""
    route = request.route
    if wire.rejection:
        raise wire.rejection from None
    if wire.status >= 400 and not route.custom:
        return read_rejection(wire.status, wire.text, route, wire.headers)
    said = read_statement(() if route.custom else wire.events)
    has_begun = wire.broken or (wire.is_stream and len(wire.events) > bool(said.error))
    if said.error:
        try:
            return read_rejection(0, said.error, route)
        except CallError as stated:
            raise replace(stated, maybe_billed=has_begun) from None
    if said.message and isinstance(said.message.get("content"), list):  # which LiteLLM reads for few providers
        return read_completion(wire.events[0], route)
    if said.refusal or said.ending is Ending.FILTERED:
        return Reply("", refusal=": ".join([Fault.FILTERED.value, said.refusal or said.reason or ""]))
    if isinstance(error, asyncio.TimeoutError | litellm().Timeout):
        message = f"timed out (--timeout is {request.timeout:g} s)"
        raise CallError(Fault.TRANSIENT, message, maybe_billed=wire.sent or route.custom) from None
    found = classify(error)
    if wire.sent and not route.custom:  # LiteLLM's words may quote the reply, which says nothing of the fault
        raise CallError(Fault.TRANSIENT, found.message, maybe_billed=has_begun or not wire.status) from None
    raise found from None


_REST_SECONDS = 10
_GROUP = "replicas"


@functools.cache
def _router(model: str, urls: tuple[str, ...], api_key: str | None) -> Any:
    replicas = [
        {"model_name": _GROUP, "litellm_params": {"model": model, "api_base": url, "api_key": api_key}} for url in urls
    ]
    # `generate` does the retrying; the Router only picks a replica and rests one that fails.
    return litellm().Router(model_list=replicas, num_retries=0, allowed_fails=0, cooldown_time=_REST_SECONDS)


async def _ask_a_replica(route: Route, arguments: dict[str, Any]) -> Any:
    return await _router(route.model, route.base_urls, route.api_key).acompletion(model=_GROUP, **arguments)


def to_messages(prompt: Prompt, route: Route | None = None) -> list[dict[str, Any]]:
    parts = [_part(part) for part in prompt.parts if part]
    shared = sum(map(bool, prompt.parts[: prompt.shared]))
    if shared and route and _caches_on_request(route):
        parts[shared - 1]["cache_control"] = {"type": "ephemeral"}
    plain = len(parts) == 1 and parts[0].keys() == {"type", "text"}  # text-only servers may not take a list
    system = [{"role": "system", "content": _sendable(prompt.system)}] if prompt.system else []
    return [*system, {"role": "user", "content": parts[0]["text"] if plain else parts}]


def _caches_on_request(route: Route) -> bool:
    """Other providers cache unasked, and a server that we do not know may reject the mark."""
    relays = route.provider in ("bedrock", "vertex_ai", "openrouter") and "claude" in route.model
    return relays or route.provider == "anthropic"


def _part(part: str | Picture) -> dict[str, Any]:
    if isinstance(part, Picture):
        return {"type": "image_url", "image_url": {"url": data_url(part.paths)}}
    return {"type": "text", "text": _sendable(part)}


def _sendable(text: str) -> str:
    """A reply that is shown to a judge can hold lone surrogates, which no request can."""
    return text.encode(errors="replace").decode()
