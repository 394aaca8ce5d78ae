"""Marks a choice by rule, or refers it to the reader."""

from dataclasses import replace

from ..records import Mark, MarkingOptions, Question, Referral
from .boxes import Box, locate_boxes
from .chosen import Chosen, read_chosen
from .claim_doubts import asks_another_question, doubt_around
from .claims import Claim
from .demands import Demands
from .finals import read_finals
from .letter_marks import mark_letters, unread_mark
from .options import PrintedOptions, read_options
from .parts import key_parts
from .verdict import Comparer


def mark_choice(
    question: Question, answer: str, options: MarkingOptions, compare: Comparer, cut_off: bool
) -> Mark | Referral:
    boxes, printed = locate_boxes(answer), read_options(question.text)
    chosen = read_chosen(answer, boxes, printed, cut_off)
    if chosen is None and boxes:
        chosen = _by_value(question, answer, boxes[-1], printed, compare, cut_off)
    chosen = chosen or Chosen(doubt="no box or plain statement names the options", unboxed=not boxes)
    if asks_another_question(answer[boxes[0].end if boxes else 0 :], question.text):
        chosen = replace(chosen, doubt="the reply runs on into another question")
    letters = "" if chosen.doubt else "".join(sorted(chosen.letters))
    if options.strict_box and chosen.unboxed:
        return Mark(0.0, False, letters, "no box, and --strict-box is set", unboxed=True)
    if chosen.doubt:
        referral = Referral("", chosen.doubt, key_parts(question), chosen.unboxed, to_reader=True)
        return unread_mark(referral, "--strict-box calls no reader") if options.strict_box else referral
    return replace(mark_letters(question, letters, options), unboxed=chosen.unboxed)


def _by_value(
    question: Question, answer: str, box: Box, printed: PrintedOptions, compare: Comparer, cut_off: bool
) -> Chosen | None:
    """The one option whose value is boxed."""
    finals = read_finals(answer, 1)
    if finals.doubt or finals.rivals or len(finals.values) != 1 or not printed.texts:
        return None
    context = Demands(question).context
    same = {letter: compare(text, finals.values[0], context).right for letter, text in printed.texts.items()}
    letters = frozenset(letter for letter, right in same.items() if right)
    if len(letters) != 1 or (None in same.values() and printed.spelled_as(box.content) != letters):
        return None
    return Chosen(letters, doubt_around(answer, Claim(letters, box.start, box.end), printed, cut_off, is_boxed=False))
