"""Finds where a reply states its answer in words: "The answer is", "【答案】"."""

import re
from collections import deque
from dataclasses import dataclass

from .markup import LONGEST

_CUE = re.compile(
    r"(?![ \d]|\B[a-z])(?:"  # for speed: no cue begins at a space, a digit or inside a word
    r"(?P<heading>[【\[]\s?(?:最终|正确|参考)?答案\s?[】\]]|<answer>|(?<![^\n])####(?= ?-?[\d,.]{1,30}\s{0,9}$))"
    r"|\banswers?\**(?: to (?:this|the) (?:question|problem))?"
    r"(?: (?:is|are|(?:should|must|would|will) be)\b(?: (?:therefore|thus|then|actually)\b)?|\"? ?[:：]|(?= ?\n))"
    r"|\b(?:correct|right|best|final) (?:option|choice)s?\**(?: (?:is|are)\b| ?[:：])"
    r"|\bAns[.:：]|答[:：]|答案\**(?:应该|应当|应|就)?(?:[是为]|选(?!项)|\s?[:：]|(?= ?\n)))",
    re.IGNORECASE,
)
_NOT_MEANT = re.compile(
    r"(?:\b(?:if|whether|doubt|not sure|n't think|suppose|assume|assuming|unless)\b[\w ]{0,20}"
    r"|(?:如果|假设|假如|若)\w{0,4}"
    r"|\b(?:wrong|incorrect|not the|not) |错误的?|不只?|排除的|\bwould give [^.;]{1,16})$",
    re.IGNORECASE,
)
_END = re.compile(r"<eoa>(?!\s*[(（]\w{1,3}[)）])|</answer>")  # some replies close each part
_MOST_KEPT = 20


@dataclass(frozen=True)
class Statement:
    text: str  # what follows the cue, up to the end of the answer
    end: int
    is_heading: bool  # such as "【答案】", and not a phrase in a sentence


def find_statements(reply: str) -> list[Statement]:
    """The last few, in order."""
    statements = []
    for cue in deque(_CUE.finditer(reply), maxlen=_MOST_KEPT):
        if not _NOT_MEANT.search(reply[max(0, cue.start() - 30) : cue.start()]):
            whole = _END.split(reply[cue.end() : cue.end() + LONGEST], maxsplit=1)[0]
            text = whole.replace("<eoa>", "").lstrip(" \t\r\n:：*,，\u3000").rstrip()
            statements.append(Statement(text, cue.end() + len(whole), bool(cue["heading"])))
    return statements
