"""Intervals and tests over questions, in NumPy alone: SciPy takes longer to import than all of this takes to run.

Each array has one value per cluster: a question with its samples and its translations. Results are shares, not percent.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bounds = tuple[float, float]

SIGNIFICANCE = 0.05
SEED = 12
_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(1 - SIGNIFICANCE / 2)
_MOST_ENUMERATED = 16


def wilson(share: float, size: float) -> Bounds:
    centre = share + _Z**2 / (2 * size)
    margin = _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2))
    scale = 1 + _Z**2 / size
    return max(0.0, (centre - margin) / scale), min(1.0, (centre + margin) / scale)


def accuracy_interval(right: Floats, questions: Floats, samples: float) -> Bounds:
    """Wilson's interval of sum(right) / sum(questions), where a question is right by its share of right samples.

    The samples are worth from one independent trial a cluster, if they all agree, to one each.
    """
    total, clusters = float(questions.sum()), len(right)
    share = float(right.sum()) / total
    if samples == clusters:
        return wilson(share, clusters)
    fewest = total**2 / float((questions**2).sum())
    if clusters == 1 or not 0 < share < 1:
        return wilson(share, fewest)
    variance = float(((right - share * questions) ** 2).sum()) / total**2 * clusters / (clusters - 1)
    return wilson(share, min(samples, max(fewest, share * (1 - share) / max(variance, 1e-15))))


def score_interval(earned: Floats, possible: Floats) -> Bounds:
    """The bias-corrected and accelerated bootstrap of sum(earned) / sum(possible), with 2,000 to 10,000 resamples."""
    earned, possible = earned[possible > 0], possible[possible > 0]
    share = float(earned.sum() / possible.sum())
    if np.ptp(earned / possible) < 1e-12:  # every resample would be the same, which proves no certainty
        return wilson(min(max(share, 0.0), 1.0), float(possible.sum() ** 2 / (possible**2).sum()))
    resampled = _resample(earned, possible)
    below = float((resampled < share - 1e-12).mean() + (resampled <= share + 1e-12).mean()) / 2
    bias = _NORMAL.inv_cdf(min(max(below, 1e-4), 1 - 1e-4))
    without_each = (earned.sum() - earned) / (possible.sum() - possible)
    influence = without_each.mean() - without_each
    acceleration = float((influence**3).sum() / (6 * (influence**2).sum() ** 1.5))
    levels = [_NORMAL.cdf(bias + (bias + z) / (1 - acceleration * (bias + z))) for z in (-_Z, _Z)]
    low, high = np.quantile(resampled, levels)
    return min(float(low), share), max(float(high), share)


def _resample(earned: Floats, possible: Floats) -> Floats:
    """Drawing how often each distinct mark occurs equals drawing questions, and costs the same for any paper's size."""
    marks, counts = np.unique(earned + 1j * possible, return_counts=True)
    random = np.random.default_rng(SEED)
    shares = []
    for _ in range(min(max(150 // len(marks), 2), 10)):
        drawn = random.multinomial(len(earned), counts / len(earned), size=1000)
        shares.append((drawn * marks.real).sum(axis=1) / (drawn * marks.imag).sum(axis=1))
    return np.concatenate(shares)


def paired_interval(gaps: Floats, possible: Floats) -> Bounds:
    """Agresti and Min's interval for sum(gaps) / sum(possible).

    It adds two imaginary questions of average worth: half a win for each side, and a draw.
    """
    worth = float(possible.mean())
    total = float(possible.sum()) + 2 * worth
    centre = float(gaps.sum()) / total
    squares = float(((gaps - centre * possible) ** 2).sum()) + worth**2 * (1 + 2 * centre**2)
    margin = _Z * math.sqrt(squares) / total
    seen = float(gaps.sum() / possible.sum())
    return max(-1.0, min(centre - margin, seen)), min(1.0, max(centre + margin, seen))


def paired_p_value(gaps: Floats) -> float:
    """The two-sided test that each gap's sign is a coin toss. On right-or-wrong marks it is McNemar's exact test.

    Gaps of several sizes are enumerated if they are few, and otherwise get the normal approximation.
    """
    gaps = gaps[np.abs(gaps) > 1e-9]
    if not len(gaps):
        return 1.0
    sizes, seen = np.abs(gaps), abs(float(gaps.sum()))
    if np.ptp(sizes) < 1e-9:
        return _sign_test(int((gaps > 0).sum()), len(gaps))
    if len(gaps) > _MOST_ENUMERATED:
        return normal_p_value(seen / math.sqrt(float((gaps**2).sum())))
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums + size, sums - size])
    return float((np.abs(sums) >= seen - 1e-9).mean())


def _sign_test(wins: int, trials: int) -> float:
    fewer = min(wins, trials - wins)
    steps = np.arange(1, fewer + 1)
    log_ways = np.concatenate([[0.0], np.cumsum(np.log((trials - steps + 1) / steps))])
    return min(1.0, 2 * float(np.exp(log_ways - trials * math.log(2)).sum()))


def mean_and_variance(sums: Floats, counts: Floats, padding: float) -> tuple[float, float]:
    """sum(sums) / sum(counts), and its variance. `padding` keeps a few equal values from looking certain."""
    total = float(counts.sum())
    mean = float(sums.sum()) / total
    return mean, (float(((sums - mean * counts) ** 2).sum()) + padding) / total**2


def normal_interval(mean: float, variance: float) -> Bounds:
    return mean - _Z * math.sqrt(variance), mean + _Z * math.sqrt(variance)


def normal_p_value(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for their number, in the order given."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for done, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - done) * p_values[index])
        corrected[index] = min(1.0, highest)
    return corrected


def pass_at(k: int, samples: int, right: int) -> float:
    """The chance that k of the samples, or all if there are fewer, hold a right one."""
    k = min(k, samples)
    return 1 - math.comb(samples - right, k) / math.comb(samples, k)


def krippendorff_alpha(units: Sequence[Sequence[float]]) -> float | None:
    """Agreement on an interval scale. Each unit has two ratings or more. None when all ratings are the same."""

    def disagreement(ratings: Sequence[float]) -> float:
        count = len(ratings)
        return (count * sum(rating**2 for rating in ratings) - sum(ratings) ** 2) / (count - 1)

    everything = [rating for unit in units for rating in unit]
    if len(set(everything)) < 2:
        return None
    return 1 - sum(map(disagreement, units)) / disagreement(everything)
