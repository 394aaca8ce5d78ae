"""Which options a whole reply settles on."""

import re
from dataclasses import dataclass
from itertools import pairwise

from . import cues
from .boxes import Box, locate_boxes
from .choices import is_hedged, leading_letters, read_letters
from .markup import plain
from .statements import DESCRIPTION, HEADING, find_statements

_MOST_BOXES = 40
_NEARBY = 300
_NONE_OF_THEM = re.compile(r"\b(?:none|neither|no (?:correct|option|answer)|cannot)\b|无|没有|都不|均不", re.IGNORECASE)
_LONE_LETTER = re.compile(r"(?<![A-Za-z\\])[A-H](?![A-Za-z_^])")
_CALLED_RIGHT = re.compile(r"\b(?:correct|true|right|holds)\b|正确|对", re.IGNORECASE)
_CALLED_WRONG = re.compile(r" ?(?:(?:is|was) (?:wrong|incorrect|false|not)\b|是?(?:错|不对|不正确))")
_ANSWER = re.compile(r"\banswers?\b|答案|故选", re.IGNORECASE)
_VERDICT_ON_OPTIONS = re.compile(
    r"(?:(?:so|thus|therefore|hence|所以|因此|故|综上(?:所述)?)[, ]*)(?:only |只有)?(?P<letters>.{1,30}?)"
    r"(?: (?:is|are) (?:the )?(?:correct|right)(?: answers?| options?| choices?)?|是?正确的?|符合题意)"
    r"|(?P<named>.{1,30}?) (?:is|are) the (?:correct |right |best )?(?:answer|option|choice)s?"
    r"|(?P<option>options? .{1,20}?) (?:is|are) correct",
    re.IGNORECASE,
)
_ONLY_LETTERS = re.compile(r"(?:[A-H ,、()*]|and|[Oo]ptions?|选?项|和)+")


@dataclass(frozen=True)
class Chosen:
    letters: frozenset[str] = frozenset()
    unboxed: bool = False
    lack: str = ""  # why there are no letters


def read_chosen(reply: str, several: bool) -> Chosen:
    """`several` says that the question has more than one right option, so that boxes far apart may add up."""
    boxes = locate_boxes(reply)[-_MOST_BOXES:]
    lettered = [box for box in boxes if read_letters(box.content) or _declines(box.content)]
    if any(_LONE_LETTER.search(plain(box.content)) or box.content.isupper() for box in lettered):
        lettered = [box for box in lettered if not re.fullmatch("[a-f]+", plain(box.content))]  # then e is a value
    standing = [box for box in lettered if not cues.DENIAL.search(_before(reply, box))]
    standing = [box for box in standing if not _CALLED_WRONG.match(_after(reply, box))] or standing
    if not standing:
        letters = _stated(reply)
        letters = _closing_words(reply) if letters is None else letters
        return Chosen(letters, unboxed=True) if letters else Chosen(unboxed=not boxes, lack="no option is chosen")
    boxed = _from_boxes(reply, standing, several)
    tail = reply[standing[-1].end :]
    is_revised = bool(cues.REVISION.search(tail) or cues.FINAL.search(tail) or cues.RETRACTION.search(tail))
    later = _stated(tail, descriptions=is_revised)
    if later and later != boxed.letters and (is_revised or not cues.CONDITION.search(tail)):
        return Chosen(later, unboxed=True)
    if not later and cues.RETRACTION.search(tail[:80]) and not _LONE_LETTER.search(tail[:40]):
        return Chosen(lack="the boxed option is withdrawn")
    return boxed


def _declines(content: str) -> bool:
    """A box that hedges between options, or rejects them all."""
    text = plain(content)
    return bool(_NONE_OF_THEM.match(text) or any(is_hedged(text[one.end() :]) for one in _LONE_LETTER.finditer(text)))


def _before(reply: str, box: Box) -> str:
    return plain(reply[max(0, box.start - 40) : box.start])


def _after(reply: str, box: Box) -> str:
    return plain(reply[box.end : box.end + 40])


def _from_boxes(reply: str, boxes: list[Box], several: bool) -> Chosen:
    hedge = Chosen(lack="the reply hedges between options, or rejects them all")
    letters = read_letters(boxes[-1].content)
    if letters is None or is_hedged(_after(reply, boxes[-1])):
        return hedge
    if re.search(r"(?<![A-Za-z])[A-H]\)? ?(?:or|或者?)$", _before(reply, boxes[-1])):
        return hedge
    is_undecided = cues.UNDECIDED.search(_after(reply, boxes[-1]))
    for later, earlier in pairwise(reversed(boxes)):
        gap = plain(reply[max(earlier.end, later.start - _NEARBY) : later.start])
        more = read_letters(earlier.content)
        if more is None or cues.FINAL.search(gap) or cues.REVISION.search(gap) or cues.RETRACTION.search(gap):
            break
        last_sentence = re.split(r"[.!?] ", gap)[-1]
        if not more <= letters and (gap == "/" or is_undecided or cues.ALTERNATIVE.search(last_sentence[-40:])):
            return hedge
        one_by_one = len(more) == 1 == len(read_letters(later.content) or ()) and not _ANSWER.search(last_sentence)
        approved = all(_CALLED_RIGHT.search(_before(reply, box) + _after(reply, box)) for box in (earlier, later))
        listed = cues.JOINER.fullmatch(gap) and (len(more) == 1 or "\n" not in reply[earlier.end : later.start])
        if not (
            listed or cues.ADDITION.search(last_sentence.rpartition(",")[2]) or (one_by_one and (several or approved))
        ):
            break
        letters |= more
    return Chosen(letters)


def _stated(reply: str, descriptions: bool = True) -> frozenset[str] | None:
    """None if nothing is stated; no letters if the last statement hedges or declines."""
    statements = [one for one in find_statements(reply) if descriptions or one.cue != DESCRIPTION]
    # "正确的是 A" may only comment on an answer that was given outright.
    for statement in sorted(statements, key=lambda one: (one.cue != DESCRIPTION, one.start), reverse=True):
        line = _first_line(statement.text)
        letters = read_letters(line) if len(line) < 8 or statement.cue == HEADING else leading_letters(line)
        if letters:
            return letters
        if statement.cue == HEADING or _declines(line[:40]):
            return frozenset()
    return None


def _first_line(text: str) -> str:
    """Options that are listed one to a line count as one line."""
    lines = [line.strip(" -*\r") for line in text.split("\n") if plain(line)][:8] or [""]
    listed = lines[:1]
    for line in lines[1:]:
        if not (_ONLY_LETTERS.fullmatch(plain(line)) and _ONLY_LETTERS.fullmatch(plain(listed[-1]))):
            break
        listed.append(line)
    return " ".join(listed)


def _closing_words(reply: str) -> frozenset[str] | None:
    """A reply that is one option, or that ends with bare letters or "so B is correct"."""
    lines = reply.strip().split("\n")
    last = plain(lines[-1][-_NEARBY:])
    if _ONLY_LETTERS.fullmatch(last) or (len(lines) == 1 and re.match(r"\(?[A-H][.:)]|[a-f]$", last)):
        return read_letters(last)
    verdict = _VERDICT_ON_OPTIONS.fullmatch(re.split(r"[.!] ?", last)[-1])
    letters = verdict[verdict.lastgroup or 0] if verdict else ""
    return read_letters(letters) if _ONLY_LETTERS.fullmatch(letters) else None
