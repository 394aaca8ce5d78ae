"""Marks for steps: which replies need a panel, what the others earn by the paper's rules, and the panel's median."""

import functools
import json
import math
import re
import statistics
from collections.abc import Sequence
from typing import Any

from ..records import BLANK, CHOICE, PANEL, RULE, UNKNOWN, Mark, Question, Scheme, StepMarks, StepVote, finite_number
from .keys import choice_key, has_key, key_parts

NO_BOX = "no box, and --strict-box is set"
_A_BLANK = re.compile(r"_{3}|(?:\\_){3}|\\underline\{(?:\s|\\q?quad|\\ |~|\\hspace\{[^{}]*\})*\}|▲")


@functools.lru_cache(maxsize=8192)
def _is_worked(kind: str, text: str, answer: tuple[str, ...], solution: str) -> bool:
    question = Question("", text, answer, kind, solution=solution)
    is_short = kind in (CHOICE, BLANK) or (kind == UNKNOWN and (choice_key(question) or _A_BLANK.search(text)))
    return not is_short and has_key(question)


def earns_by_working(question: Question) -> bool:
    """Whether its points are for steps, as opposed to a choice's or a blank's, which are for the final answer."""
    if question.marking_scheme and question.kind == UNKNOWN and not choice_key(question):
        return True
    return question.points > 0 and _is_worked(question.kind, question.text, tuple(question.answer), question.solution)


def steps_from_mark(question: Question, mark: Mark) -> StepMarks | None:
    """What a choice or a blank earns, given the mark of its final answer. None if a panel has to award steps."""
    if earns_by_working(question):
        return None
    if mark.correct:
        awards = tuple(step.points for step in question.marking_scheme)
        return StepMarks(mark.points, mark.marked_by, mark.reason, Scheme(question.marking_scheme), awards)
    if key := choice_key(question):
        stated = None if mark.reason == NO_BOX else stated_credit(question, frozenset(mark.extracted), key)
        if stated is None:
            return StepMarks(mark.points, mark.marked_by, mark.reason)
        return StepMarks(stated, mark.marked_by, f"chose {mark.extracted}, for which the paper gives {stated:g}")
    if question.marking_scheme and mark.reason != NO_BOX:
        return _by_blank(question, mark)
    points = statistics.median(vote.points for vote in mark.votes) if mark.votes else mark.points
    return StepMarks(round(points, 2), mark.marked_by, mark.reason)


def _by_blank(question: Question, mark: Mark) -> StepMarks | None:
    """The paper prints each blank's points. A count of the right ones is enough only where they are all equal."""
    steps = question.marking_scheme
    if len(steps) == len(mark.right_parts):
        awards = tuple(step.points * right for step, right in zip(steps, mark.right_parts, strict=True))
        return StepMarks(sum(awards), mark.marked_by, mark.reason, Scheme(steps), awards)
    if len(steps) != len(key_parts(question)):
        return None
    counts = [vote.right for vote in mark.votes]
    if counts and (len({step.points for step in steps}) == 1 or statistics.median(counts) in (0, len(steps))):
        return StepMarks(round(question.points * statistics.median(counts) / len(steps), 2), PANEL, mark.reason)
    return None if mark.points else StepMarks(0.0, mark.marked_by, mark.reason)


def stated_credit(question: Question, chosen: frozenset[str], key: frozenset[str]) -> float | None:
    """What the paper gives for options that are not quite the key's. None if it states nothing usable."""
    right, wrong, extra = len(chosen & key), len(chosen - key), question.extra
    by_count = [finite_number(one) for one in _listed(extra.get("points_by_count"))]
    penalty = finite_number(extra.get("wrong_option_penalty"))
    if not right or len(key) < 2:
        return None
    if right <= len(by_count) and (earned := by_count[right - 1]) is not None:
        points = 0.0 if wrong and penalty is None else max(0.0, earned - wrong * (penalty or 0))
    elif wrong:
        return None
    elif (rule := str(extra.get("partial_credit") or "").strip().lower()) in ("proportional", "none"):
        points = round(question.points * right / len(key), 2) if rule == "proportional" else 0.0
    else:
        points = -1 if (stated := finite_number(extra.get("partial_points"))) is None else stated
    return points if 0 <= points < question.points else None


def part_points(question: Question) -> list[tuple[str, float]]:
    """The points that the paper prints for each part, if they can be the question's."""
    parts = [one if isinstance(one, dict) else {} for one in _listed(question.extra.get("part_points"))]
    found = [(str(one.get("part") or "").strip(), finite_number(one.get("points")) or 0.0) for one in parts]
    is_sound = all(part and points > 0 for part, points in found) and len(dict(found)) == len(found)
    return found if is_sound and math.fsum(points for _, points in found) <= question.points + 1e-9 else []


def _listed(value: Any) -> list[Any]:
    """A spreadsheet's cell holds a list as text."""
    try:
        value = json.loads(value.replace("'", '"')) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return []
    return list(value) if isinstance(value, list | tuple) else []


def panel_steps(scheme: Scheme, votes: Sequence[StepVote]) -> StepMarks:
    """The median of the verifiers' totals. The steps are the median verifier's, so that they add up to it."""
    if not votes:
        return StepMarks(0.0, RULE, "there is no answer to mark")
    usual = [statistics.median(awards) for awards in zip(*(vote.awards for vote in votes), strict=True)]

    def typical(total: float) -> StepVote:
        """Of the verifiers with this total, the one nearest to the others on each step."""
        tied = (vote for vote in votes if vote.points == total)
        return min(tied, key=lambda vote: math.dist(vote.awards, usual))

    totals = [vote.points for vote in votes]
    low, high = typical(statistics.median_low(totals)), typical(statistics.median_high(totals))
    awards = tuple((one + other) / 2 for one, other in zip(low.awards, high.awards, strict=True))
    reason = "the median of " + ", ".join(f"{vote.verifier} {vote.points:g}" for vote in votes)
    return StepMarks(statistics.median(totals), PANEL, reason, scheme, awards, tuple(votes))
