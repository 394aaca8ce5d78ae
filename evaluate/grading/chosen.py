"""Which options a whole reply settles on. Whatever is not plain is left to a reader."""

import re
from dataclasses import dataclass, replace

from .boxes import Box
from .choices import LONE_LETTER
from .claim_doubts import (
    ADDS_OR_OFFERS,
    DENIES,
    END_OF_SENTENCE,
    FINAL,
    NEARBY,
    REVISES,
    SUPPOSES,
    doubt_around,
    sentence_before,
)
from .claims import Claim, bare_claim, boxed_claims, stated_claims
from .markup import LONGEST, plain
from .options import PrintedOptions

_LIST_GAP = re.compile(r"(?:[\s,;、&*+-]|\\\\|and|[Oo]ptions?|[和与及]|选项)*")


@dataclass(frozen=True)
class Chosen:
    letters: frozenset[str] = frozenset()
    doubt: str = ""  # why no rule may mark them
    unboxed: bool = False


def read_chosen(reply: str, boxes: list[Box], options: PrintedOptions, cut_off: bool = False) -> Chosen | None:
    """None if the reply names no letters outright."""
    in_boxes = boxed_claims(boxes, options)
    if lettered := [claim for claim in in_boxes if claim.letters]:
        claim, doubt = _last_boxes(reply, lettered, cut_off)
        if not boxes[-1].closed and boxes[-1].end == len(reply):
            doubt = "the last box is not closed"
    elif stated := [claim for claim in stated_claims(reply, options) if claim.letters]:
        claim = next((one for one in reversed(stated) if one.is_asserted), stated[-1])
        doubt = "" if claim.is_asserted else "no plain statement names the options"
        if any(one.letters != claim.letters for one in stated):
            doubt = "the reply states several answers"
        elif SUPPOSES.search(sentence_before(reply, claim.start)):
            doubt = "the answer is only supposed"
    elif bare := bare_claim(reply, options):
        claim = bare
        doubt = "the reply names other options too" if set(LONE_LETTER.findall(reply)) - claim.letters else ""
    else:
        return None
    if not lettered and cut_off:
        doubt = "the reply was cut off"
    if not lettered and options.texts and not claim.letters <= options.texts.keys():
        doubt = "the question has no such option"
    unread = [box for box in in_boxes if not box.letters and (not lettered or box.start > claim.start)]
    if any((options.spelled_as(box.remark) or claim.letters).isdisjoint(claim.letters) for box in unread[-1:]):
        doubt = "a box holds another option's value"
    doubt = doubt or doubt_around(reply, claim, options, cut_off, is_boxed=bool(lettered))
    return Chosen(claim.letters, doubt, unboxed=not lettered)


def _last_boxes(reply: str, claims: list[Claim], cut_off: bool) -> tuple[Claim, str]:
    """The last box or list of boxes, and why the boxes before it leave it in doubt."""
    *earlier, last = [one for one in claims if not DENIES.search(sentence_before(reply, one.start))] or claims
    while earlier and _is_listed(reply[earlier[-1].end : last.start], earlier[-1], last):
        first = earlier.pop()
        last = replace(last, letters=first.letters | last.letters, start=first.start, remark=first.remark + last.remark)
    rivals = [claim for claim in earlier if claim.letters != last.letters]
    if not rivals:
        return last, ""
    gap = reply[max(rivals[-1].end, last.start - LONGEST) : last.start]
    is_summed_up = all(rival.letters < last.letters for rival in rivals)
    is_final = FINAL.search(gap[-NEARBY:]) and not ADDS_OR_OFFERS.search(gap[-80:])
    is_dropped = REVISES.search(gap) or SUPPOSES.search(sentence_before(reply, rivals[0].start))
    is_revised = len(rivals) == 1 and is_dropped and not ADDS_OR_OFFERS.search(gap)
    return last, "" if (is_summed_up or is_final or is_revised) and not cut_off else "the boxes disagree"


def _is_listed(gap: str, first: Claim, rest: Claim) -> bool:
    is_joined = len(gap) < 40 and _LIST_GAP.fullmatch(plain(gap)) and not END_OF_SENTENCE.search(gap.replace("\n", ""))
    is_next = first.letters.isdisjoint(rest.letters) if plain(gap) else max(first.letters) < min(rest.letters)
    return bool(is_joined) and len(first.letters) == 1 and is_next
