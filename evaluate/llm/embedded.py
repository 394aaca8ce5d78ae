"""`local/<hub id or folder>`: LiteLLM's custom provider for a model that runs in this process."""

import asyncio
import functools
import threading
from typing import Any

from .faults import CallError
from .library import litellm


@functools.cache
def provider() -> Any:
    class Embedded(litellm().CustomLLM):  # type: ignore[misc]
        async def acompletion(self, model: str, messages: list[dict], optional_params: dict, **_: Any) -> Any:
            from .generation import generate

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
