"""Prediction-powered inference: the judges' score over all replies, plus their mean error on a random sample.

The judges' weight is 1, as in Angelopoulos et al. (2023). Tuning it on the same few marks would narrow the interval
more than it may. Results are shares, not percent.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from .statistics import SIGNIFICANCE, Bounds, Floats, accuracy_interval, score_interval, wilson

_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)


@dataclass(frozen=True)
class Marked:
    """One model's replies, with a value for each in every array."""

    worth: Floats  # the question's points (or 1, for accuracy), divided by its number of samples
    given: Floats  # the share of that which the rules or the judges gave
    audited: Floats  # the share that a person gave, in the random sample; NaN elsewhere
    is_judged: NDArray[np.bool_]  # the others were marked by rule, and are exact
    cluster: NDArray[np.intp]  # shared by a question's samples and translations
    is_accuracy: bool = False


@dataclass(frozen=True)
class Corrected:
    value: float
    low: float
    high: float
    marks_to_halve: int | None  # None if the questions alone leave the interval over half as wide
    narrowest: float  # the width that is expected once every judged reply is audited


def corrected_score(marked: Marked) -> Corrected:
    """The interval has two independent parts: which questions were set, and which judged replies were audited."""
    worth, total = marked.worth, float(marked.worth.sum())
    sample = ~np.isnan(marked.audited)
    rest = marked.is_judged & ~sample
    known = np.where(sample, marked.audited, marked.given)
    if not worth[rest].any():
        value, (low, high) = float(worth @ known) / total, _usual_interval(marked, known)
        return Corrected(value, low, high, None, high - low)

    errors = _Errors(marked.audited[sample] - marked.given[sample], worth[sample], worth[marked.is_judged])
    unaudited, least = float(worth[rest].sum()) / total, float(worth[~rest] @ known[~rest]) / total
    value = min(max(float(worth @ known) / total + errors.mean * unaudited, least), least + unaudited)
    low, high = _question_interval(marked, sample, rest, value)

    # The ends at this sample's size, and at each larger one if the judges go on erring as they have.
    judged = int(marked.is_judged.sum())
    sizes = np.arange(sample.sum(), judged + 1)
    scale = float(worth[marked.is_judged].sum()) / total * np.sqrt(1 - sizes / judged)
    below, above = errors.margins(sizes)
    lows = np.maximum(value - np.hypot(value - low, np.minimum(scale * below, value - least)), 0)
    highs = np.minimum(value + np.hypot(high - value, np.minimum(scale * above, least + unaudited - value)), 1)
    widths = highs - lows
    halved = np.flatnonzero(widths <= widths[0] / 2)
    return Corrected(value, float(lows[0]), float(highs[0]), int(halved[0]) if len(halved) else None, float(widths[-1]))


def mean_error(errors: Floats, worth: Floats) -> tuple[float, float, float]:
    """The weighted mean of differences between two shares, and its interval."""
    found = _Errors(errors, worth, worth)
    below, above = found.margins(np.array([len(errors)]))
    return found.mean, max(found.mean - float(below[0]), -1), min(found.mean + float(above[0]), 1)


class _Errors:
    """A sample's errors, each from -1 to 1, and how far their mean may be from that of all the replies."""

    def __init__(self, errors: Floats, worth: Floats, worth_of_all: Floats) -> None:
        self._errors, self._worth = errors, worth
        self.mean = float(worth @ errors / worth.sum()) if worth.any() else 0.0
        # Each reply counts by its share of the variance, since a small sample can miss the few that are worth most.
        self._typical = math.sqrt(np.average(worth_of_all**2, weights=worth_of_all**2))

    def margins(self, sizes: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """Below the mean and above it, for samples like this one of each size.

        As in Agresti and Min's interval, imaginary replies are added, here one with the greatest error each way. So a
        sample without disagreement proves no certainty.
        """
        copies, worth = sizes / len(self._errors), self._worth
        total = copies * worth.sum() + 2 * self._typical
        centre = copies * (worth @ self._errors) / total
        squares = ((worth * (self._errors - self.mean)) ** 2).sum()
        padding = 2 * self._typical**2 * (1 + centre**2)
        margin = _student(sizes + 1) * np.sqrt(copies * squares + padding) / total
        return np.maximum(margin + self.mean - centre, 0), np.maximum(margin + centre - self.mean, 0)


def _student(freedom: NDArray[np.intp] | Floats) -> Floats:
    """The quantile of Student's t, by the first terms of Fisher's expansion."""
    return _Z + (_Z**3 + _Z) / (4 * freedom) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)


def _by_cluster(marked: Marked, values: Floats) -> Floats:
    """The sums over the clusters that are worth anything."""
    return np.bincount(marked.cluster, values)[np.bincount(marked.cluster, marked.worth) > 0].astype(float)


def _usual_interval(marked: Marked, shares: Floats) -> Bounds:
    earned, possible = _by_cluster(marked, marked.worth * shares), _by_cluster(marked, marked.worth)
    return accuracy_interval(earned, possible, len(shares)) if marked.is_accuracy else score_interval(earned, possible)


def _question_interval(marked: Marked, sample: NDArray[np.bool_], rest: NDArray[np.bool_], value: float) -> Bounds:
    """The interval that the score would have if the person had marked everything.

    Their unknown marks vary as a line through the sample predicts, and by the scatter about it, which the replies of
    one cluster are taken to share.
    """
    given, audited, worth = marked.given[sample], marked.audited[sample], marked.worth
    slope = float(np.clip(np.cov(given, audited)[0, 1] / given.var(ddof=1), 0, 2)) if np.ptp(given) > 1e-9 else 1.0
    line = audited.mean() + slope * (marked.given - given.mean())
    scatter = float(((audited - line[sample]) ** 2).sum()) / max(len(given) - 2, 1)
    shares = np.where(sample, marked.audited, np.where(rest, np.clip(line, 0, 1), marked.given))
    apart, unknown, possible = (_by_cluster(marked, one) for one in (worth * (shares - value), worth * rest, worth))
    variance = float(apart @ apart + scatter * (unknown @ unknown)) / float(worth.sum()) ** 2
    fewest = float(worth.sum()) ** 2 / float(possible @ possible)  # as many clusters of equal worth would tell as much
    freedom = max(fewest - 1, 1)
    variance *= (freedom + 1) / freedom * float(_student(np.array(freedom)) / _Z) ** 2
    size = max(fewest, value * (1 - value) / variance) if variance > 1e-12 else fewest
    return wilson(value, min(size, len(worth)) if marked.is_accuracy else size)
