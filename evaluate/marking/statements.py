"""Finds where a reply states its answer in words: "The answer is", "故选", "【答案】"."""

import re
from collections import deque
from dataclasses import dataclass

from .markup import LONGEST

# The kinds of cue: "【答案】", "the answer is", "故选" and "正确的是". The last two introduce option letters only.
HEADING, ANSWER, CHOICE, DESCRIPTION = "heading", "answer", "choice", "description"

_HEADING = r"[【\[]\s?(?:最终|正确|参考)?答案\s?[】\]]|<answer>"
_CUE = re.compile(
    rf"(?P<heading>{_HEADING})"
    r"|\banswers?\**(?: to (?:this|the) (?:question|problem))?"
    r"(?: (?:is|are|(?:should|must|would|will) be)\b(?: (?:therefore|thus|then|actually)\b)?| ?[:：]|(?= ?\n))"
    r"|\b(?:correct|right|best|final) (?:option|choice)s?\**(?: (?:is|are)\b| ?[:：])"
    r"|\bAns[.:：]|答[:：]|答案\**(?:应该|应当|应|就)?(?:[是为]|选(?!项)|\s?[:：]|(?= ?\n))"
    r"|(?P<choice>(?:故|所以|因此|应该?|本题|综上)[,，]?\s?选(?:择|(?!项))"
    r"|(?<![^\s,，。])选(?=\s?[A-H])|\b(?:I|we)(?: would| will)? (?:choose|select|pick)\b"
    r"|\bgo with\b)"
    r"|(?P<description>(?:正确的?|错误的|符合题意的)(?:选项)?(?:应该)?[是为有]"
    r"|(?:\bcorresponds to|\bmatches) (?=(?:option|choice) \(?[A-H]\)?\W{0,4}$)|对应(?=选项 ?[A-H]\W{0,4}$))",
    re.IGNORECASE,
)
_NOT_MEANT = re.compile(
    r"(?:\b(?:if|whether|doubt|not sure|n't think|suppose|assume|assuming|unless)\b[\w ]{0,20}"
    r"|(?:如果|假设|假如|若)\w{0,4}"
    r"|\b(?:wrong|incorrect|not the|not) |错误的?|不)$",
    re.IGNORECASE,
)
_END = re.compile(r"<eoa>|</answer>")
_MOST_KEPT = 20


@dataclass(frozen=True)
class Statement:
    text: str  # what follows the cue, up to the end of the answer
    start: int
    cue: str


def find_statements(reply: str) -> list[Statement]:
    """The last few, in order."""
    statements = []
    for cue in deque(_CUE.finditer(reply), maxlen=_MOST_KEPT):
        if not _NOT_MEANT.search(reply[max(0, cue.start() - 30) : cue.start()]):
            text = _END.split(reply[cue.end() : cue.end() + LONGEST], maxsplit=1)[0]
            text = text.lstrip(" \t\r\n:：*,，\u3000").rstrip()
            statements.append(Statement(text, cue.start(), cue.lastgroup or ANSWER))
    return statements
