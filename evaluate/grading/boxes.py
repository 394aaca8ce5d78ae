"""Finds the boxes in a text, in one pass."""

import re
from dataclasses import dataclass

_BOX = r"\\(?:boxed|fbox|framebox)(?![A-Za-z])"
_TOKEN = re.compile(
    rf"(?P<box>\\?{_BOX}\s{{0,20}}\{{|<\|begin_of_box\|>)"
    rf"|{_BOX} {{0,20}}(?P<bare>-?\d+(?:\.\d+)?|[A-Z]+\b|[a-z]\b)"
    r"|(?P<close>\}|<\|end_of_box\|>)|(?P<open>\{)|\\[\\{}]"
)
_NEXT_BOX = re.compile(r"\\(?:boxed|fbox|framebox)|<\|begin_of_box")
_UNCLOSED_CONTENT = re.compile(r"(?:(?!\\[\])])[^\n$]){0,200}")


@dataclass(frozen=True)
class Box:
    content: str
    start: int
    end: int
    closed: bool = True


def find_boxes(text: str) -> list[str]:
    """The content of each closed box that holds something, in order. A box inside another is part of it."""
    return [box.content for box in locate_boxes(text) if box.closed]


def locate_boxes(text: str) -> list[Box]:
    """The boxes and where they are. If the last one is never closed, it runs to the end of its formula or line."""
    open_boxes: list[tuple[int, int, int]] = []  # depth, start, start of the content
    spans: list[tuple[int, int, int, int]] = []  # start, start and end of the content, end
    depth = position = 0
    while token := _next_token(text, position, bool(open_boxes)):
        position = token.end()
        if token.lastgroup == "box":
            open_boxes.append((depth, token.start(), token.end()))
            depth += 1
        elif token.lastgroup == "bare":
            spans.append((token.start(), *token.span("bare"), token.end()))
        elif token.lastgroup == "open":
            depth += 1
        elif token.lastgroup == "close":
            depth -= 1
            if open_boxes and open_boxes[-1][0] == depth:
                _, start, inside = open_boxes.pop()
                while spans and spans[-1][0] > start:
                    spans.pop()
                spans.append((start, inside, token.start(), token.end()))
    boxes = [Box(content, start, end) for start, first, last, end in spans if (content := text[first:last].strip())]
    if open_boxes and (not boxes or open_boxes[-1][1] >= boxes[-1].end):
        _, start, inside = open_boxes[-1]
        if rest := _UNCLOSED_CONTENT.match(text, inside):
            boxes.append(Box(rest[0].strip(), start, rest.end(), closed=False))
    return boxes


def _next_token(text: str, position: int, is_in_a_box: bool) -> re.Match[str] | None:
    """Braces outside boxes do not matter, and skipping them is most of the speed."""
    if is_in_a_box:
        return _TOKEN.search(text, position)
    ahead = _NEXT_BOX.search(text, position)
    return ahead and _TOKEN.search(text, ahead.start() - text.endswith("\\", position, ahead.start()))
