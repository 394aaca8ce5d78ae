"""Takes the answer out of a reply, and hands it to the rules for its kind of question."""

from ..records import Mark, MarkingOptions, Question, Referral
from .choice_marks import mark_choice
from .keys import has_key
from .parts import choice_key, key_parts
from .thinking import split_thinking, without_stop_tokens
from .value_marks import mark_values
from .verdict import Comparer


def decide(
    question: Question, reply: str, options: MarkingOptions, compare: Comparer, cut_off: bool
) -> Mark | Referral:
    if not has_key(question):
        return Referral("", "the question has no key and no solution", key_parts(question))
    thinking, answer = split_thinking(without_stop_tokens(reply))
    if not (answer := answer.rstrip()):
        return Mark(0.0, False, "", "the reply is all thinking" if thinking else "the reply is empty")
    if choice_key(question):
        return mark_choice(question, answer, options, compare, cut_off)
    return mark_values(question, answer, options, compare)
