"""Reads what judges say, and turns votes into a mark."""

import re
from collections.abc import Sequence

from .boxes import locate_boxes
from .markup import plain
from .records import PANEL, Critique, Mark, Referral, Vote
from .thinking import split_thinking

_COUNT = re.compile(r"(?:[A-Za-z]+ ?[=:] ?)?([0-9]{1,3})(?:\.0)?")


def read_vote(text: str, parts: int) -> int | None:
    """The number of right parts in a verifier's last box. None if there is no box, or the number is impossible."""
    counts = _last_counts(text, 1)
    return counts[0] if counts and counts[0] <= parts else None


def read_critique(critic: str, text: str) -> Critique | None:
    """From the last four boxes: the number of errors, then 0 or 1 for each kind."""
    counts = _last_counts(text, 4)
    if not counts or max(counts[1:]) > 1:
        return None
    errors, cie, lae, dre = counts
    return Critique(critic, text, errors, bool(cie), bool(lae), bool(dre))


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


def _last_counts(text: str, wanted: int) -> list[int] | None:
    boxes = locate_boxes(split_thinking(text)[1])[-wanted:]
    counts = [int(count[1]) for box in boxes if box.closed and (count := _COUNT.fullmatch(plain(box.content)))]
    return counts if len(counts) == wanted else None
