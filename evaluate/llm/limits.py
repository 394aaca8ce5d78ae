"""Token arithmetic: a prompt's likely size, and the limits that servers state in their errors."""

import re
from dataclasses import dataclass

from .records import Picture, Prompt

_TOKENS_PER_PICTURE = 1000
_OUTPUT_LIMIT = (
    r"supports at most (\d+) completion tokens",
    r"max_tokens: \d+ > (\d+), which is the maximum",
    r"range of max_tokens (?:is|should be) \[1, ?(\d+)\]",
    r"max_(?:completion_)?tokens\W* must be less than or equal to \W?(\d+)",
)
_CONTEXT = (
    r"context (?:length|window|size|limit)(?: is| of|:)?(?: only)? \(?(\d+)\b(?! \+)",
    r"max_model_len\D{0,20}(\d+)",
    r"\d+ \+ \d+ > (\d+)",
    r"\d+ tokens > (\d+) maximum",
    r"must be <= (\d+)",
)
# "At least" is left out: vLLM stops counting as soon as the request cannot fit.
_PROMPT = (
    r"(\d+) (?:tokens )?(?:in|from) (?:the|your) (?:input )?(?:messages|prompt)",
    r"(?<!at least )\b(\d+) (?:`inputs`|input) tokens",
    r"messages resulted in (\d+)",
    r"(\d+) of text input",
    r"(\d+) \+ \d+ > \d+",
    r"(\d+) tokens > \d+ maximum",
    r"(?:request|input) \((\d+) tokens\)",
)


@dataclass(frozen=True)
class StatedLimits:
    output: int | None
    context: int | None
    prompt: int | None


def read_limits(message: str) -> StatedLimits:
    message = re.sub(r"(?<=\d),(?=\d{3}\b)", "", message)

    def first(patterns: tuple[str, ...]) -> int | None:
        matches = (re.search(pattern, message, re.IGNORECASE) for pattern in patterns)
        return next((int(match[1]) for match in matches if match), None)

    return StatedLimits(first(_OUTPUT_LIMIT), first(_CONTEXT), first(_PROMPT))


def estimate_tokens(prompt: Prompt) -> int:
    """Three bytes a token suits both LaTeX and Chinese, and needs no tokenizer."""
    pictures = sum(isinstance(part, Picture) for part in prompt.parts)
    text = prompt.system + "".join(part for part in prompt.parts if isinstance(part, str))
    return len(text.encode(errors="replace")) // 3 + pictures * _TOKENS_PER_PICTURE + 10
