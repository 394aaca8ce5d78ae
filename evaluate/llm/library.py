"""Imports and sets up LiteLLM at the first need: that takes seconds, which rule marking and reports never pay."""

import asyncio
import contextlib
import functools
import inspect
import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from ..plugins import run_file
from .faults import CallError

FILLER_PRICE = 1e-15  # a token, for a model that is registered only to be found quickly
_ENVIRONMENT = {
    # Or it fetches its price list and Anthropic's headers from GitHub.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    # A call that waits for a connection uses up its time-out. 0 would mean aiohttp's 100.
    "AIOHTTP_CONNECTOR_LIMIT": "100000",
    "AIOHTTP_CONNECTOR_LIMIT_PER_HOST": "100000",
}

EMBEDDED_PROVIDER = "local"


@functools.cache
def litellm() -> Any:
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import litellm as library

    library.suppress_debug_info = True
    library.disable_token_counter = True  # or it guesses the usage of a stream that reports none
    # A model that repeats itself has given a bad answer, not a failed call to be bought again.
    library.REPEATED_STREAMING_CHUNK_LIMIT = sys.maxsize
    if "LITELLM_LOG" not in os.environ:  # its log repeats our errors, with tracebacks and sometimes keys
        for name in ("LiteLLM", "LiteLLM Router"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="pydantic")
    return library


_skips_logging: ContextVar[bool] = ContextVar("skips_logging", default=False)


@contextlib.contextmanager
def skipping_logging(skip: bool) -> Iterator[None]:
    """Even with `no-log`, LiteLLM prices each call and builds its log record, which takes a third of its time.

    Calls that are not ours, such as a notebook's own, are left alone.
    """
    _make_logging_optional()
    token = _skips_logging.set(skip)
    try:
        yield
    finally:
        _skips_logging.reset(token)


@functools.cache
def _make_logging_optional() -> None:
    def optional(step: Callable[..., None]) -> Callable[..., None]:
        return lambda *arguments, **keywords: None if _skips_logging.get() else step(*arguments, **keywords)

    for name in ("update_response_metadata", "dispatch_success_logging"):
        setattr(litellm().utils, name, optional(getattr(litellm().utils, name)))


async def close_connections() -> None:
    """Close those of the event loop that is about to end. LiteLLM's cache also holds other threads'."""
    if not litellm.cache_info().currsize:
        return
    cache = litellm().in_memory_llm_clients_cache
    this_loop = cache.update_cache_key_with_event_loop("")
    for key in [key for key in list(cache.cache_dict) if key.endswith(this_loop)]:
        client = cache.cache_dict.pop(key)
        if inspect.isawaitable(closing := getattr(client, "close", lambda: None)()):
            await closing


@functools.cache
def _embedded_provider() -> Any:
    """`local/<hub id or folder>`: a model that runs in this process."""

    class Embedded(litellm().CustomLLM):  # type: ignore[misc]
        async def acompletion(self, model: str, messages: list[dict], optional_params: dict, **_: Any) -> Any:
            from .local_model import generate

            abandoned = threading.Event()
            try:
                result = await asyncio.to_thread(generate, model, messages, optional_params, abandoned)
            except CallError as error:
                raise litellm().BadRequestError(str(error), model, "local") from error
            finally:
                abandoned.set()  # a thread cannot be cancelled, so it is told
            choice = {"message": {"role": "assistant", "content": result.text}, "finish_reason": result.finish_reason}
            return litellm().ModelResponse(model=model, choices=[choice], usage=dict(result.usage))

    return Embedded()


def add_providers(plugins: tuple[str, ...]) -> set[str]:
    """Register the embedded provider and those of the plugins, and return every custom prefix."""
    handlers = {EMBEDDED_PROVIDER: _embedded_provider()}
    for plugin in plugins:
        handlers |= getattr(run_file(plugin), "PROVIDERS", {})
    library = litellm()
    known = {item["provider"] for item in library.custom_provider_map}
    library.custom_provider_map += [
        {"provider": prefix, "custom_handler": handler} for prefix, handler in handlers.items() if prefix not in known
    ]
    library.utils.custom_llm_setup()
    return known | set(handlers)
