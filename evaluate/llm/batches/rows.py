"""A batch's requests and results, written and read with no call: in OpenAI's format, which `vllm run-batch` shares,
and in those of Anthropic, Gemini and the Responses API.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import httpx

from ...files.storage import json_bytes
from ...records import Reply
from ...settings import Settings
from ..client import Request, arguments, check_settings
from ..faults import CallError, Fault, classify
from ..library import litellm
from ..responses import read_completion, read_reply, read_statement
from ..routes import Route, find_route

_RESPONSES = "/v1/responses"


def offline_route(name: str, settings: Settings) -> Route:
    """For rows that are run elsewhere: any name will do, with no key and no URL. A label keeps its settings."""
    spec = settings.spec(name).model_copy(update={"base_urls": ("offline",)})
    return find_route(name, replace(settings, base_url=None, labels={name: spec}), need_key=False)


def row_url(route: Route) -> str:
    return _RESPONSES if route.provider in ("openai", "azure") and route.uses_responses else "/v1/chat/completions"


def request_row(custom_id: str, request: Request) -> dict[str, Any]:
    """Raises `CallError` for a setting that the model does not take."""
    url = row_url(request.route)
    body = responses_body(request) if url == _RESPONSES else chat_body(request)
    return {"custom_id": custom_id, "method": "POST", "url": url, "body": check_settings(request, body)}


def is_result(row: Mapping[str, Any]) -> bool:
    response = row.get("response")
    is_answer = isinstance(response, Mapping) and not response.keys().isdisjoint({"body", "status_code"})
    return bool(row.get("custom_id")) and (is_answer or (not response and bool(row.get("error"))))


def read_result(row: Mapping[str, Any], route: Route) -> tuple[str, Reply | CallError]:
    """The row's id, and what a plain call would have returned or raised, at the batch price and with no time."""
    response = row.get("response") or {}
    status, body = response.get("status_code"), response.get("body")
    if not (body and isinstance(body, Mapping)):  # vLLM's errors, and rows that the batch never reached
        body = {"error": row.get("error") or body or "the row holds no response"}
    if body.get("object") == "response":
        return str(row["custom_id"]), read_native(body, route)
    try:
        result: Reply | CallError = read_completion(
            body, route, status=status if isinstance(status, int) else 200, batch=True
        )
    except CallError as error:
        result = error
    return str(row["custom_id"]), result


_NOT_SENT = ("max_retries", "num_retries", "no-log", "timeout", "extra_headers", "headers", "messages")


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


def anthropic_body(request: Request) -> tuple[dict[str, Any], str]:
    """With the beta features that it needs."""
    headers: dict[str, str] = {}
    messages, params = list(request.messages), optional_params(request)
    body = litellm().AnthropicConfig().transform_request(request.route.bare_model, messages, params, {}, headers)
    return body, headers.get("anthropic-beta", "")


def gemini_body(request: Request) -> dict[str, Any]:
    messages, params = list(request.messages), optional_params(request)
    from litellm.llms.vertex_ai.gemini.transformation import transform_request_body

    return transform_request_body(messages, request.route.bare_model, params, "gemini", {}, None)


def responses_body(request: Request) -> dict[str, Any]:
    route, params = request.route, optional_params(request)
    place = {"custom_llm_provider": route.provider}
    body = _responses().transform_request(route.bare_model, list(request.messages), params, place, {}, None)
    unsent = (*place, "stream", "extra_body")
    return {name: value for name, value in body.items() if value is not None and name not in unsent}


def read_native(body: Mapping[str, Any], route: Route) -> Reply | CallError:
    said = read_statement([body])
    try:
        response = _as_chat(body, route)
    except Exception:  # noqa: BLE001 - a malformed body can surface as any type at all
        if not said.error:
            return CallError(Fault.TRANSIENT, "the row's reply cannot be read")
        response = litellm().ModelResponse()
    try:
        return read_reply(response, said, route, batch=True)
    except CallError as error:
        return error


def _as_chat(body: Mapping[str, Any], route: Route) -> Any:
    library = litellm()
    if body.get("object") == "response":
        reader, raw = _responses(), library.ResponsesAPIResponse(**body)
    else:
        reader = library.AnthropicConfig() if route.provider == "anthropic" else library.GoogleAIStudioGeminiConfig()
        raw = httpx.Response(200, content=json_bytes(body))
    return reader.transform_response(route.bare_model, raw, library.ModelResponse(), _NoLog(), {}, [], {}, {}, None)


def _responses() -> Any:
    litellm()
    from litellm.completion_extras.litellm_responses_transformation import transformation

    return transformation.LiteLLMResponsesTransformationHandler()


class _NoLog:
    """Stands for the record that LiteLLM keeps of a call."""

    def __init__(self) -> None:
        self.optional_params = self.litellm_params = self.model_call_details = dict[str, Any]()

    def post_call(self, **_: Any) -> None:
        pass
