"""The figures of one model's row."""

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ..records import SOLVER, Spend
from .columns import BUDGETS, ERROR_KINDS, FULL_BUDGET, HALF_BUDGET, HEADLINES, OES_BUDGET
from .pool import FILTERED
from .results import MISSING, Attempt, Estimate
from .scores import Scores, mean
from .scoring import Scoring
from .statistics import Floats, accuracy_interval, pass_at, score_interval

Figures = dict[str, float | None]


def mean_lengths(models: Sequence[Scores]) -> Floats:
    """Each question's mean tokens over the models that have a count for it."""
    lengths = np.array([scores.per_question(scores.tokens) for scores in models])
    return np.nansum(lengths, axis=0) / np.maximum((~np.isnan(lengths)).sum(axis=0), 1)


def score_figures(scores: Scores, scoring: Scoring, lengths: Floats, choices: Sequence[bool]) -> Figures:
    is_choice = np.array(choices, dtype=bool)
    budgets = {**BUDGETS, "accuracy_within_16k_tokens": HALF_BUDGET}
    return {
        "accuracy": mean(scores.correct, 100),
        "latency_weighted_accuracy": _length_weighted(scores, scoring, lengths),
        "outcome_score": scores.percent_of_points(scores.outcome),
        **{name: mean(scores.within(budget, scores.right), 100) for name, budget in budgets.items()},
        "choice_score": scores.percent_of_points(scores.outcome, is_choice),
        "non_choice_score": scores.percent_of_points(scores.outcome, ~is_choice),
        **_process_figures(scores),
        **_intervals(scores),
    }


def size_figures(scores: Scores) -> Figures:
    """Those that do not depend on the marks."""
    timed = (scores.seconds > 0) & ~np.isnan(scores.tokens)
    return {
        "sample_count": int((scores.samples > 0).sum()),
        "total_point_value": float(scores.possible[scores.samples > 0].sum()),
        "throughput": float(scores.tokens[timed].sum() / scores.seconds[timed].sum()) if timed.any() else None,
        "mean_time": mean(scores.per_question(scores.seconds)),
        "mean_length": mean(scores.per_question(scores.tokens)),
    }


def _length_weighted(scores: Scores, scoring: Scoring, lengths: Floats) -> float | None:
    factors = [
        scoring.length_factor(length, int(tokens)) if right and tokens > 0 else 1.0
        for right, length, tokens in zip(
            scores.right.tolist(), scores.per_reply(lengths).tolist(), scores.tokens.tolist(), strict=True
        )
    ]
    return mean(scores.within(np.inf, scores.right * factors), 100)


def _process_figures(scores: Scores) -> Figures:
    critiques = [script.critique for script in scores.scripts]
    figures = {
        "error_count": mean(scores.per_question([critique.errors if critique else None for critique in critiques])),
        "PES": scores.percent_of_points(scores.per_question(scores.reasoning_points)),
        "total_score": scores.percent_of_points(scores.total),
        "OES_r": scores.percent_of_points(scores.within(OES_BUDGET, scores.total_points)),
        "critiqued": int((~np.isnan(scores.total)).sum()),
    }
    for kind in ERROR_KINDS:
        free_of_it = [not getattr(critique, kind.lower()) if critique else None for critique in critiques]
        figures[kind] = mean(scores.per_question(free_of_it), 100)
    return figures


def _intervals(scores: Scores) -> Figures:
    figures: Figures = {}
    for name in HEADLINES:
        if found := estimate(scores, name):
            figures[f"{name}_low"], figures[f"{name}_high"] = found.low, found.high
    return figures


def estimate(scores: Scores, figure: str, among: NDArray[np.bool_] | bool = True) -> Estimate | None:
    earned, possible = scores.earned_and_possible(figure)
    known = ~np.isnan(earned) & among
    if not possible[known].sum():
        return None
    if figure == "accuracy":
        low, high = accuracy_interval(earned[known], int(scores.samples[known].sum()))
    else:
        low, high = score_interval(earned[known], possible[known])
    return Estimate(
        100 * math.fsum(earned[known].tolist()) / math.fsum(possible[known].tolist()), 100 * low, 100 * high
    )


def count_figures(questions: Sequence[tuple[Attempt, ...]]) -> Figures:
    attempts = [attempt for samples in questions for attempt in samples]
    replies = [attempt.script.reply for attempt in attempts if attempt.why_left_out != FILTERED]
    return {
        "truncated": sum(reply.truncated for reply in replies if reply),
        "refused": sum(bool(reply.refusal) for reply in replies if reply),
        "unread": 0,
        "missing": sum(samples[0].state == MISSING for samples in questions),
        "excluded": sum(samples[0].why_left_out == FILTERED for samples in questions),
        "overridden": sum(attempt.override is not None for attempt in attempts),
    }


def spend_by_role(attempts: Sequence[Attempt]) -> dict[str, Spend]:
    parts = defaultdict(list)
    for attempt in attempts:
        for role, spend in attempt.script.spend.items():
            parts[role].append(vars(spend).values())
    return {role: Spend(*map(sum, zip(*spends, strict=True))) for role, spends in parts.items()}


def cost_figures(spend: Mapping[str, Spend], scores: Scores) -> Figures:
    solving = spend.get(SOLVER, Spend())
    judging = sum((part for role, part in spend.items() if role != SOLVER), Spend())
    judged = any(
        script.critique or (script.mark and (script.mark.votes or script.mark.reading)) for script in scores.scripts
    )
    judging_is_known = judging.calls or (scores.scripts and not judged)
    return {
        "cost_usd": solving.cost if solving.calls else None,
        "judging_cost_usd": judging.cost if judging_is_known else None,
    }


def pass_sizes(models: Sequence[Scores]) -> list[int]:
    """The k of each pass@k column: the powers of two, and each model's own number of samples."""
    repeats = {int(scores.samples.max(initial=0)) for scores in models}
    most = max(repeats, default=0)
    return sorted((repeats | {2**power for power in range(most.bit_length())}) - {0}) if most > 1 else []


def repeat_figures(scores: Scores, sizes: Sequence[int]) -> Figures:
    if not sizes or not scores.scripts:
        return {}
    counts = scores.samples[scores.samples > 0]
    repeats, starts = int(counts.max()), np.cumsum(counts) - counts
    sittings = [100 * float(scores.right[starts + sample % counts].mean()) for sample in range(repeats)]
    tallies = list(zip(counts.tolist(), np.add.reduceat(scores.right, starts).astype(int).tolist(), strict=True))
    return {
        "repeats": repeats,
        "accuracy_std": statistics.stdev(sittings) if repeats > 1 else None,
        **{
            f"pass@{k}": 100 * statistics.fmean(pass_at(k, *tally) for tally in tallies) if k <= repeats else None
            for k in sizes
        },
    }


def budget_curve(scores: Scores) -> tuple[tuple[int, float], ...]:
    """Four budgets to each doubling, from 64 tokens to the default limit or the longest reply."""
    longest = max(FULL_BUDGET, np.nanmax(scores.tokens, initial=0))
    budgets = np.round(2 ** (np.arange(24, np.ceil(4 * np.log2(longest)) + 1) / 4))
    points = [(int(budget), mean(scores.within(budget, scores.right), 100)) for budget in budgets]
    return tuple((budget, accuracy) for budget, accuracy in points if accuracy is not None)
