"""Token arithmetic: a prompt's likely size, and the limits that servers state in their errors."""

import re
from dataclasses import dataclass

from ..records import Picture, Prompt

_TOKENS_PER_PICTURE = 1000
_LIMIT_NAME = r"max(?:imum)?[_ ]?(?:completion|new|output)?[_ ]?tokens"
_AT_MOST = r"less than or equal to|<=|at most|between \d and|not exceed|model limit of"
_OUTPUT_LIMIT = (
    r"supports at most (\d+) completion tokens",
    r"max_tokens: \d+ > (\d+), which is the maximum",
    rf"{_LIMIT_NAME}.{{0,80}}?[\[(][01], ?(\d+)\]",
    rf"(?<!\+ `){_LIMIT_NAME}[^+]{{0,120}}?(?:{_AT_MOST}) \W?(\d+)",
    rf"{_LIMIT_NAME}.{{0,80}}?from 1 \(inclusive\) to (\d+)",
)
_CONTEXT = (
    r"context (?:length|window|size|limit)(?: is| of|:)?(?: only)? \(?(\d+)\b(?! \+)",
    r"max_model_len\D{0,20}(\d+)",
    r"\d+ \+ \d+ > (\d+)",
    r"\d+ tokens > (\d+) maximum",
    r"\+ `max_new_tokens`\W* must be <= (\d+)",
    r"(?:model token limit|maximum (?:prompt|model|input) length|max length|max_seq_len)(?: is| of)?\W+(\d+)",
    r"(\d+) maximum context length",
    r"(?:exceeds? the (?:configured )?limit of|while limit is|tokens, limit is) (\d+)",
    r"range of input length should be \[1, ?(\d+)",
    r"maximum (?:number of tokens allowed|allowed length) \(?(\d+)",
    r"request too large for .{0,200}?\blimit (\d+)",
)
# "At least" is left out: vLLM stops counting as soon as the request cannot fit.
_PROMPT = (
    r"(\d+) (?:tokens )?(?:in|from) (?:the|your) (?:input )?(?:messages|prompt)",
    r"(?<!at least )(?<!bound for )\b(\d+) (?:`inputs`|input) tokens",
    r"(?:messages resulted in|prompt token count of) (\d+)",
    r"(\d+) of text input",
    r"(\d+) \+ \d+ > \d+",
    r"(\d+) tokens > \d+ maximum",
    r"(?:request|input|input length) \((\d+) tokens\)",
    r"(?:input token count|prompt \(length|prompt contains|request contains) \(?(\d+)(?:\)| tokens)",
)
_TOO_HIGH = "too (?:large|high|big)|exceed|above|range|(?<!be )greater than|less than|<=|超[过出]|范围"
_BLAMES_LIMIT = re.compile(
    rf"{_LIMIT_NAME}.{{0,80}}(?:{_TOO_HIGH})|(?:{_TOO_HIGH}).{{0,40}}{_LIMIT_NAME}\b(?! allowed)"
    "|messages or completion",
    re.IGNORECASE,
)
_BLAMES_PROMPT = re.compile("input|prompt|messages|question", re.IGNORECASE)


@dataclass(frozen=True)
class StatedLimits:
    output: int | None
    context: int | None
    prompt: int | None
    blames_limit: bool  # a lower `max_tokens` may help, though no number says how low
    blames_prompt: bool


def read_limits(message: str) -> StatedLimits:
    message = re.sub(r"(?<=\d),(?=\d{3}\b)", "", message)

    def first(patterns: tuple[str, ...]) -> int | None:
        matches = (re.search(pattern, message, re.IGNORECASE) for pattern in patterns)
        return next((int(match[1]) for match in matches if match), None)

    output = first(_OUTPUT_LIMIT)
    if output and "(exclusive)" in message:
        output -= 1
    context = first(_CONTEXT)
    blames_limit = bool(output or _BLAMES_LIMIT.search(message))
    return StatedLimits(output, context, first(_PROMPT), blames_limit, bool(_BLAMES_PROMPT.search(message)))


def estimate_tokens(prompt: Prompt) -> int:
    """Three bytes a token suits both LaTeX and Chinese, and needs no tokenizer."""
    pictures = sum(isinstance(part, Picture) for part in prompt.parts)
    text = prompt.system + "".join(part for part in prompt.parts if isinstance(part, str))
    return len(text.encode(errors="replace")) // 3 + pictures * _TOKENS_PER_PICTURE + 10


def generous_tokens(prompt: Prompt) -> int:
    """A size that the prompt is unlikely to pass."""
    return int(estimate_tokens(prompt) * 1.5) + 64
