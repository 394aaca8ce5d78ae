"""Separates a model's thinking and its stop tokens from its answer."""

import re

_TAG = re.compile(r"</?(?i:think|thinking|thought|seed:think)>|<\|(?:begin|end)_of_thought\|>|◁/?think▷|\[/?THINK\]")
_STOP_TOKEN = re.compile(
    r"</s>|<(?:eos|end_of_turn)>|<[|｜](?:im_end|eot_id|eom_id|end|return|endoftext|end[_▁]of[_▁](?:text|turn|sentence))[|｜]>"
)


def without_stop_tokens(text: str) -> str:
    return _STOP_TOKEN.sub("\n", text)


def split_thinking(text: str) -> tuple[str, str]:
    """(thinking, answer). Thinking that is never closed runs to the end. Text without tags comes back as it is."""
    thinking: list[str] = []
    answer: list[str] = []
    inside, position = False, 0
    for tag in _TAG.finditer(text):
        (thinking if inside else answer).append(text[position : tag.start()])
        opens = "/" not in tag[0] and "end" not in tag[0]
        if not opens and not inside:  # the chat template held the opening tag
            thinking += answer
            answer = []
        inside, position = opens, tag.end()
    if not position:
        return "", text
    (thinking if inside else answer).append(text[position:])
    return _join(thinking), _join(answer)


def _join(pieces: list[str]) -> str:
    return "\n".join(piece.strip() for piece in pieces if piece.strip())
