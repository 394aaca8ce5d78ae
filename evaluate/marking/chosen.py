"""Which options a whole reply settles on."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from . import cues
from .boxes import Box, locate_boxes
from .choices import LONE_LETTER, declines, is_hedged, read_letters
from .markup import plain
from .options import clarify, read_options
from .unboxed_choices import read_unboxed, stated_letters

_MOST_BOXES = 40
_NEARBY = 300
_CALLED_RIGHT = re.compile(r"\b(?:correct|true|right|holds)\b|正确|对", re.IGNORECASE)
_CALLED_WRONG = re.compile(r" ?(?:(?:is|was) (?:wrong|incorrect|false|not)\b|是?(?:错|不对|不正确))")
_ANSWER = re.compile(r"\banswers?\b|答案|故选", re.IGNORECASE)
_OPTION_OF_A_VALUE = re.compile(r"[ ,(]*(?:[Oo]ption|[Cc]hoice|选项) ?\(?([A-H])\){0,2}")


@dataclass(frozen=True)
class Chosen:
    letters: frozenset[str] = frozenset()
    unboxed: bool = False
    lack: str = ""  # why there are no letters


def read_chosen(reply: str, several: bool, question_text: str = "") -> Chosen:
    """`several` says that the question has more than one right option, so that boxes far apart may add up."""
    options = read_options(question_text)
    boxes = [replace(box, content=clarify(box.content, options)) for box in locate_boxes(reply)[-_MOST_BOXES:]]
    lettered = [box for box in boxes if read_letters(box.content) or declines(box.content)]
    if any(LONE_LETTER.search(plain(box.content)) or box.content.isupper() for box in lettered):
        lettered = [box for box in lettered if not re.fullmatch("[a-f]+", plain(box.content))]  # then e is a value
    standing = [box for box in lettered if not cues.DENIAL.search(_before(reply, box))]
    standing = [box for box in standing if not _CALLED_WRONG.match(_after(reply, box))] or standing
    if not standing:
        named = _OPTION_OF_A_VALUE.fullmatch(plain(reply[boxes[-1].end :])) if boxes and not lettered else None
        letters = frozenset(named[1]) if named else read_unboxed(reply, options)
        return Chosen(letters, unboxed=True) if letters else Chosen(unboxed=not boxes, lack="no option is chosen")
    boxed = _from_boxes(reply, standing, several)
    tail = reply[standing[-1].end :]
    is_revised = bool(cues.REVISION.search(tail) or cues.FINAL.search(tail) or cues.RETRACTION.search(tail))
    later = stated_letters(tail, options, descriptions=is_revised)
    if later and later != boxed.letters and (is_revised or not cues.CONDITION.search(tail)):
        return Chosen(later, unboxed=True)
    if not later and cues.RETRACTION.search(tail[:80]) and not LONE_LETTER.search(tail[:40]):
        return Chosen(lack="the boxed option is withdrawn")
    return boxed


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
