"""Pure functions from a key and a reply to a mark. Code outside this folder imports from here."""

from ..records import PANEL, READER, RULE, UNREAD, Critique, Mark, MarkingOptions, Reading, Referral, Vote
from .boxes import find_boxes
from .choices import read_key, read_letters
from .closings import seal_of
from .keys import has_key, key_flags
from .letter_marks import reader_mark, unread_mark
from .markup import LONGEST, is_enclosed, plain, split_outside_brackets, squeeze
from .numbers import read_number
from .parts import choice_key, key_parts
from .rules import RULES_VERSION, mark_at_sight, mark_by_value, refer, warm_up
from .scores import length_weight, process_scores
from .single_values import compare_values
from .thinking import split_thinking
from .verdict import Verdict
from .votes import award, panel_mark, possible_readings, read_critique, read_original_vote, read_reading, read_vote

__all__ = [
    "LONGEST",
    "PANEL",
    "READER",
    "RULE",
    "RULES_VERSION",
    "UNREAD",
    "Critique",
    "Mark",
    "MarkingOptions",
    "Reading",
    "Referral",
    "Verdict",
    "Vote",
    "award",
    "choice_key",
    "compare_values",
    "find_boxes",
    "has_key",
    "is_enclosed",
    "key_flags",
    "key_parts",
    "length_weight",
    "mark_at_sight",
    "mark_by_value",
    "panel_mark",
    "plain",
    "possible_readings",
    "process_scores",
    "read_critique",
    "read_key",
    "read_letters",
    "read_number",
    "read_original_vote",
    "read_reading",
    "read_vote",
    "reader_mark",
    "refer",
    "seal_of",
    "split_outside_brackets",
    "split_thinking",
    "squeeze",
    "unread_mark",
    "warm_up",
]
