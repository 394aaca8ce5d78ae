"""Imports and sets up LiteLLM at the first need: that takes seconds, which rule marking and reports never pay."""

import functools
import gc
import logging
import os
import sys
import warnings
from typing import Any

from ..plugins import run_file

EMBEDDED_PROVIDER = "local"
FILLER_PRICE = 1e-15  # a token, for a model that is registered only to be found quickly


@functools.cache
def litellm() -> Any:
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # or the import goes to the network
    collecting = gc.isenabled()
    gc.disable()  # the import makes a million lasting objects, and looking among them for garbage is wasted
    try:
        import litellm as library
    finally:
        if collecting:
            gc.freeze()
            gc.enable()
    library.suppress_debug_info = True
    library.disable_token_counter = True  # or it guesses the usage of a stream that reports none
    # A model that repeats itself has given a bad answer, not a failed call to be bought again.
    library.REPEATED_STREAMING_CHUNK_LIMIT = sys.maxsize
    if "LITELLM_LOG" not in os.environ:  # its log repeats our errors, with tracebacks and sometimes keys
        for name in ("LiteLLM", "LiteLLM Router"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="pydantic")
    return library


def add_providers(plugins: tuple[str, ...]) -> set[str]:
    """Register the embedded provider and those of the plugins, and return every custom prefix."""
    from .embedded import provider

    handlers = {EMBEDDED_PROVIDER: provider()}
    for plugin in plugins:
        handlers |= getattr(run_file(plugin), "PROVIDERS", {})
    library = litellm()
    known = {item["provider"] for item in library.custom_provider_map}
    library.custom_provider_map += [
        {"provider": prefix, "custom_handler": handler} for prefix, handler in handlers.items() if prefix not in known
    ]
    library.utils.custom_llm_setup()
    return known | set(handlers)


async def close_connections() -> None:
    """LiteLLM keeps its connections in a cache, but they belong to the event loop that is about to end."""
    if litellm.cache_info().currsize:
        await litellm().close_litellm_async_clients()
        litellm().in_memory_llm_clients_cache.flush_cache()
