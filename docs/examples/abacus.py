"""A model of your own, as a LiteLLM custom provider. This one adds numbers, but has only two rods."""

import asyncio
import re

from litellm import CustomLLM, ModelResponse, Usage


def generate(model, messages):
    """Put your own inference here. `model` is what follows `abacus/` in the name."""
    content = messages[-1]["content"]  # text, or a list of text and image_url parts
    text = content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
    return rf"\boxed{{{sum(map(int, re.findall('[0-9]+', text))) % 100}}}"


class Abacus(CustomLLM):
    async def acompletion(self, model, messages, **_):
        reply = await asyncio.to_thread(generate, model, messages)  # a slow model must not hold up the others
        return ModelResponse(
            model=model,
            choices=[{"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}],
            usage=Usage(prompt_tokens=0, completion_tokens=len(reply), total_tokens=len(reply)),
        )


PROVIDERS = {"abacus": Abacus()}
