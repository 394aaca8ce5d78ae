"""Reads what judges say, and turns votes into a mark."""

import itertools
import re
from collections.abc import Sequence

from ..records import PANEL, Critique, Mark, Reading, Referral, Vote
from .boxes import locate_boxes
from .choices import read_letters
from .closings import as_count, closing_counts, sealed_boxes
from .markup import plain
from .options import read_options
from .thinking import split_thinking, without_stop_tokens


def read_vote(text: str, parts: int, reply: str = "", reference: Sequence[str] = ()) -> int | None:
    """The number of parts that a verifier found right in `reply`. None if that is unsure or impossible."""
    counts = closing_counts(text, 1, reply, reference)
    return counts[0] if counts and counts[0] <= parts else None


def read_original_vote(text: str, parts: int) -> int | None:
    """As the original release counted it, in a mark that it gave: the last box, whatever that is."""
    boxes = locate_boxes(split_thinking(text)[1])
    count = as_count(boxes[-1]) if boxes else None
    return count if count is not None and count <= parts else None


def read_critique(critic: str, text: str, reply: str = "", reference: Sequence[str] = ()) -> Critique | None:
    """From the closing four boxes: the number of errors, then 0 or 1 for each kind."""
    counts = closing_counts(text, 4, reply, reference)
    if not counts or max(counts[1:]) > 1:
        return None
    errors, cie, lae, dre = counts
    return Critique(critic, text, errors, bool(cie), bool(lae), bool(dre))


def read_reading(reader: str, text: str, reply: str) -> Reading | None:
    """From the sealed box, or one that ends the text. A reader may quote the reply there: that is its task."""
    said = split_thinking(without_stop_tokens(text))[1]
    boxes = sealed_boxes(said, reply)
    if not boxes:
        boxes = locate_boxes(said)[-2:]
        if len(boxes) == 2 and len(plain(said[boxes[0].end : boxes[1].start])) > len("or maybe"):
            del boxes[0]
        if boxes and re.search(r"\w", plain(said[boxes[-1].end :])):
            return None
    if not boxes or not boxes[-1].closed or len({plain(box.content) for box in boxes}) > 1:
        return None
    if plain(boxes[-1].content).lower() in ("none", "无"):
        return Reading(reader, "", text)
    letters = read_letters(boxes[-1].content)
    return Reading(reader, "".join(sorted(letters)), text) if letters else None


def possible_readings(question_text: str) -> tuple[str, ...]:
    labels = "".join(read_options(question_text).texts) or "ABCD"
    groups = ("".join(group) for size in range(len(labels)) for group in itertools.combinations(labels, size + 1))
    return tuple(f"\\boxed{{{letters}}}" for letters in (*groups, "none"))


def award(points: float, right: int, parts: int) -> float:
    """Whole points for some of the parts, unless rounding would give them full marks."""
    if right >= parts:
        return float(points)
    share = points * right / parts
    return share if round(share) >= points else float(round(share))


def panel_mark(referral: Referral, votes: Sequence[Vote]) -> Mark:
    """The mean of a complete panel. The answer is correct only if every verifier accepts every part."""
    tally = ", ".join(f"{vote.verifier} {vote.right}/{vote.parts}" for vote in votes)
    return Mark(
        points=round(sum(vote.points for vote in votes) / len(votes), 2),
        correct=all(vote.right == vote.parts for vote in votes),
        extracted=referral.extracted,
        reason=f"{referral.reason}; parts accepted: {tally}",
        marked_by=PANEL,
        unboxed=referral.unboxed,
        votes=tuple(votes),
        figures=referral.figures,
    )
