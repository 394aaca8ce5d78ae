"""How a reply ends: with a closing sentence, with its boxed value once more, or with something that casts doubt."""

import re

from . import cues
from .markup import plain
from .statements import find_statements

PART_NUMBER = re.compile(r"\(\d\)|[①-⑳]|^\d[.)](?!\d)|[Pp]art \d")
_LONGEST = 200
_CLOSING = re.compile(
    r"(?:^|[\n。]|\. )[ *]*(?:因此|所以|故|综上(?:所述)?|Therefore|Thus|Hence|So\b)[,， ]*"
    r"(?P<claim>(?:[^\n。.]|\.(?=\d))+)[。.][\s*]*$"
)
_REPEATED = re.compile(
    r"(?P<lead>.*(?:\b(?:is|are|equals)\b(?: given by| equal to)?|[为是:]|<answer>|####))"
    r" ?(?P<value>[^<]+?) ?(?:</answer>)?"
)
_COURTESY = re.compile(
    r"\bLet me know if you(?:'d| would| have| need| want)[a-zA-Z ']{1,120}[.!]"
    r"|\bI hope (?:it is correct|this helps)[.!]"
    r"|^[$\\)* ]{0,6}is (?:the|our|my) final answer\."
)
_TWO_CLAIMS = re.compile(r"(?:\b(?:is|are|equals)\b|[为是]).*(?:\b(?:is|are|equals)\b|[为是])")


def closing_claim(reply: str) -> str:
    """What the last sentence concludes, such as the "k = 4" of "So k = 4", if it ends with a full stop."""
    found = _CLOSING.search(reply[-_LONGEST:])
    claim = plain(found["claim"]) if found else ""
    return "" if cues.DOUBT.search(claim) or cues.CONDITION.search(claim) else claim


def read_afterword(afterword: str) -> tuple[str, str]:
    """A doubt that the text after the last box raises; or else the value that it states, which the box must match."""
    afterword = _COURTESY.sub("", afterword).rstrip()
    if len(afterword) > _LONGEST or cues.DOUBT.search(afterword):
        return "the reply goes on after its last box, and may take it back", ""
    if not (holds_a_value(afterword) or cues.CONCLUSION.search(afterword) or find_statements(afterword)):
        return "", ""
    again = _REPEATED.fullmatch(plain(afterword))
    if again and not (holds_a_value(lead := again["lead"]) or cues.CONDITION.search(lead) or _TWO_CLAIMS.search(lead)):
        return "", again["value"]
    return "a condition or another value follows the last box", ""


def holds_a_value(text: str) -> bool:
    """Besides a part's number, a unit's exponent and markup."""
    return bool(re.search(r"[\d<>≤≥≠∈]", re.sub(r"\^\{-?\d\}|</?\w+>", "", PART_NUMBER.sub("", plain(text)))))
