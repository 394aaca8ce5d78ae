"""The bodies of Anthropic, Gemini and OpenAI's Responses API, written and read by LiteLLM as for a plain call."""

from collections.abc import Mapping
from typing import Any

import httpx

from ...files.storage import json_bytes
from ...records import Reply
from ..bodies import optional_params
from ..client import Request
from ..faults import CallError, Fault
from ..library import litellm
from ..reading import read_reply
from ..routes import Route
from ..statements import read_statement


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
