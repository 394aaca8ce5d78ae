"""`call_llm` and its async twin: the request that every stage makes, for use in your own code."""

import asyncio
import functools
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from livek12bench.evaluate.llm.client import acall_llm
from livek12bench.evaluate.llm.faults import CallError
from livek12bench.evaluate.records import DEFAULT_MAX_TOKENS

__all__ = ["CallError", "acall_llm", "call_llm"]


def call_llm(
    messages: Sequence[Mapping[str, Any]],
    model: str,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    base_url: str | None = None,
    api_key: str | None = None,
    **kwargs: Any,
) -> tuple[str, dict[str, Any]]:
    """`acall_llm` for code that is not async. It is safe in threads and in notebooks."""
    call = acall_llm(messages, model, max_tokens, base_url, api_key, **kwargs)
    return asyncio.run_coroutine_threadsafe(call, _background_loop()).result()


@functools.cache
def _background_loop() -> asyncio.AbstractEventLoop:
    """One loop for all calls, because LiteLLM's connections belong to the loop that opened them."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
