"""Spreads one model's calls over its replicas with LiteLLM's Router."""

import functools
from typing import Any

from .library import litellm
from .routes import Route

_REST_SECONDS = 10
_GROUP = "replicas"


@functools.cache
def _router(model: str, urls: tuple[str, ...], api_key: str | None) -> Any:
    replicas = [
        {"model_name": _GROUP, "litellm_params": {"model": model, "api_base": url, "api_key": api_key}} for url in urls
    ]
    # The engine does the retrying; the Router only picks a replica and rests one that fails.
    return litellm().Router(model_list=replicas, num_retries=0, allowed_fails=0, cooldown_time=_REST_SECONDS)


async def balanced_completion(route: Route, arguments: dict[str, Any]) -> Any:
    return await _router(route.model, route.base_urls, route.api_key).acompletion(model=_GROUP, **arguments)
