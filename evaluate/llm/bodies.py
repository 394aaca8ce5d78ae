"""OpenAI's chat bodies, written and read with no call: the rows of a batch."""

from collections.abc import Mapping
from typing import Any

from ..records import Reply
from .classifying import classify
from .client import Request, arguments
from .faults import CallError, Fault
from .library import litellm
from .reading import read_rejection, read_reply
from .routes import Route
from .statements import read_statement

_NOT_SENT = ("max_retries", "num_retries", "no-log", "timeout", "extra_headers", "headers", "messages")
_GEMINI_COUNTS = {
    "promptTokens": "prompt_tokens",
    "completionTokens": "completion_tokens",
    "totalTokens": "total_tokens",
}


def optional_params(request: Request) -> dict[str, Any]:
    """The settings in the provider's own names. Raises `CallError` for one that the model does not take."""
    route = request.route
    params = {name: value for name, value in arguments(request).items() if name not in _NOT_SENT}
    try:
        return litellm().get_optional_params(route.bare_model, custom_llm_provider=route.provider, **params)
    except litellm().UnsupportedParamsError as error:
        raise classify(error) from None


def chat_body(request: Request) -> dict[str, Any]:
    route, keywords = request.route, arguments(request)
    params = keywords if route.provider in ("anthropic", "gemini") else optional_params(request)
    sent = {name: value for name, value in params.items() if name not in ("stream", "extra_body", *_NOT_SENT)}
    extra = params.get("extra_body") or {}
    return {"model": route.bare_model, "messages": keywords["messages"], **sent, **extra}


def read_completion(body: Mapping[str, Any], route: Route, *, status: int = 200, batch: bool = False) -> Reply:
    """The reply in a response's body. Raises `CallError` as a call would."""
    if status >= 400:
        return read_rejection(status, body, route)
    usage = {_GEMINI_COUNTS.get(name, name): count for name, count in (body.get("usage") or {}).items()}
    said = read_statement([{**body, "usage": usage}])
    if said.error and not body.get("choices"):
        return read_rejection(0, said.error, route)
    try:
        response = litellm().ModelResponse(choices=body["choices"], usage=litellm().Usage(**usage))
    except (KeyError, TypeError, ValueError, AttributeError):
        raise CallError(Fault.TRANSIENT, "the response is not a chat completion") from None
    return read_reply(response, said, route, batch=batch)
