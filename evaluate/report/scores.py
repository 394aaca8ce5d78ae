"""One model's marks as arrays, from which every figure and statistic is worked out."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..records import Script
from .pool import Pool
from .results import MARKED, UNDECIDED
from .scoring import Scoring
from .statistics import Floats


class Scores:
    """The counted replies. NaN is a value that does not exist, and is in no denominator."""

    def __init__(self, pool: Pool, model: str, scoring: Scoring) -> None:
        # Rules accept right answers and pass on the doubtful, so a score over those that they decided would flatter.
        self.undecided = sum(attempt.state == UNDECIDED for samples in pool.attempts[model] for attempt in samples)
        counted = [
            (index, attempt.script)
            for index, samples in enumerate(pool.attempts[model])
            for attempt in samples
            if attempt.state == MARKED and not self.undecided
        ]
        scripts = [script for _, script in counted]
        self.possible = _array([item.question.points for item in pool.items])
        self._items = np.array([index for index, _ in counted], dtype=np.intp)

        # A value for each reply.
        self.scripts = scripts
        self.right = _array([script.mark and script.mark.correct for script in scripts])
        self.refused = np.array([bool(script.reply and script.reply.refusal) for script in scripts], dtype=bool)
        self.tokens = self._of_answers([script.reply.tokens if script.reply else None for script in scripts])
        self.seconds = self._of_answers([script.reply.seconds if script.reply else None for script in scripts])
        critiqued = any(script.critique for script in scripts)
        process = _array([_process(script, scoring) if critiqued else (None, None) for script in scripts])
        self.reasoning_points, self.total_points = process.reshape(-1, 2).T

        # A value for each question of the pool.
        self.samples = np.bincount(self._items, minlength=len(pool.items))
        self.correct = self.per_question(self.right)
        self.outcome = self.per_question(_array([script.mark and script.mark.points for script in scripts]))
        self.total = self.per_question(self.total_points)

    def per_question(self, values: Floats | Sequence[float | None]) -> Floats:
        """The mean over each question's samples, so that a question weighs the same however often it was asked."""
        values = np.asarray(values, dtype=float)
        known = ~np.isnan(values)
        items, size = self._items[known], len(self.possible)
        counts = np.bincount(items, minlength=size)
        sums = np.bincount(items, weights=values[known], minlength=size)
        return np.divide(sums, counts, out=np.full(size, np.nan), where=counts > 0)

    def per_reply(self, values: Floats) -> Floats:
        return values[self._items]

    def within(self, budget: float, values: Floats) -> Floats:
        """Per question, with replies over the budget earning 0. Replies of unknown length have no value."""
        if np.isnan(self.tokens).all():
            return np.full(len(self.possible), np.nan)
        unknown = np.isnan(self.tokens) & ~self.refused
        return self.per_question(np.where(unknown, np.nan, values * ~(self.tokens > budget)))

    def percent_of_points(self, earned: Floats, among: NDArray[np.bool_] | bool = True) -> float | None:
        known = ~np.isnan(earned) & among
        possible = math.fsum(self.possible[known].tolist())
        return 100 * math.fsum(earned[known].tolist()) / possible if possible else None

    def earned_and_possible(self, figure: str) -> tuple[Floats, Floats]:
        """Per question, for one of the headline figures."""
        if figure == "accuracy":
            return self.correct, np.ones(len(self.possible))
        return self.outcome if figure == "outcome_score" else self.total, self.possible

    def _of_answers(self, values: Sequence[float | None]) -> Floats:
        return np.where(self.refused, np.nan, _array(values))


def mean(values: Floats, scale: float = 1) -> float | None:
    known = values[~np.isnan(values)]
    return scale * math.fsum(known.tolist()) / len(known) if len(known) else None


def _process(script: Script, scoring: Scoring) -> tuple[float | None, float | None]:
    if script.mark and script.critique:
        return scoring.process(script.mark.points, script.question.points, script.critique.errors)
    if script.reply and script.reply.blank:
        return 0.0, 0.0  # there is nothing to critique, and leaving it out would reward silence
    return None, None


def _array(values: Sequence[object]) -> Floats:
    return np.array(values, dtype=float)
