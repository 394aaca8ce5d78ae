"""Request and result rows in OpenAI's batch format, which `vllm run-batch` reads and writes too."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...records import Reply
from ...settings import Settings
from ..bodies import chat_body, read_completion
from ..client import Request
from ..faults import CallError
from ..routes import Route, find_route
from .native import read_native, responses_body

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
    return {"custom_id": custom_id, "method": "POST", "url": url, "body": body}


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
