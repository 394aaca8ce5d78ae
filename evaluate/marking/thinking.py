"""Separates a model's thinking from its answer."""

import re

_TAG = re.compile(
    r"(?P<open><(?:think|thinking|thought|seed:think)>|◁think▷|\[THINK\]|<\|begin_of_thought\|>)"
    r"|</(?:think|thinking|thought|seed:think)>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>",
    re.IGNORECASE,
)


def split_thinking(text: str) -> tuple[str, str]:
    """(thinking, answer). Thinking that is never closed runs to the end. Text without tags comes back as it is."""
    thinking: list[str] = []
    answer: list[str] = []
    inside, position = False, 0
    for tag in _TAG.finditer(text):
        (thinking if inside else answer).append(text[position : tag.start()])
        if not tag["open"] and not inside:  # the chat template held the opening tag
            thinking += answer
            answer = []
        inside, position = bool(tag["open"]), tag.end()
    if not position:
        return "", text
    (thinking if inside else answer).append(text[position:])
    return _join(thinking), _join(answer)


def _join(pieces: list[str]) -> str:
    return "\n".join(piece.strip() for piece in pieces if piece.strip())
