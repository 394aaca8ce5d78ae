"""Marks a reply against a key by rule. A rule decides only what it can prove, and refers the rest to a model.

Start at `rules.py`. It takes the answer out of the reply (`replies.py`), reads the key (`keys.py`), and hands both to
`choices.py` or `blanks.py`. Values are compared in `compare.py`, and judges' replies are read in `votes.py`.
"""

from .keys import choice_key, has_key, key_parts
from .markup import find_boxes
from .replies import answer_text, split_thinking
from .rules import RULES_VERSION, mark_by_rule, mark_quickly, refer, warm_up

__all__ = [
    "RULES_VERSION",
    "answer_text",
    "choice_key",
    "find_boxes",
    "has_key",
    "key_parts",
    "mark_by_rule",
    "mark_quickly",
    "refer",
    "split_thinking",
    "warm_up",
]
