"""From marks to figures: each score or its bounds, its interval, and which gaps between models are real.

One rule holds throughout. A model with any mark unknown has bounds in place of scores, and is compared with no other.
"""

import functools
import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..grading import choice_key
from ..grading.votes import length_weight, process_scores
from ..records import CHOICE, SOLVER, Script, Spend
from .columns import CRITIQUES, ERROR_KINDS, FULL_BUDGET, HEADLINES, SCORES, STEPS, TOKENS, Replies
from .pool import COUNTED_WRONG, FILTERED, UNFINISHED, Pool, Samples
from .results import LEFT_OUT, MISSING, UNDECIDED, Comparison, Estimate, Group, Row
from .statistics import (
    SIGNIFICANCE,
    Floats,
    accuracy_interval,
    holm,
    paired_interval,
    paired_p_value,
    pass_at,
    score_interval,
)

Figures = dict[str, float | None]
Places = NDArray[np.intp]  # of items in their pool
OTHER_QUESTIONS = "They were marked on different questions; only those that both have are compared."
_MANY_ERRORS = 10**6


@dataclass(frozen=True)
class ReferenceScoring:
    """The formulas of the original release's code."""

    in_words = (
        "a reply keeps the points for its final answers if a critic finds no error in it, half of them with one error, "
        "and none with more, and the sum is a percentage of all the points"
    )

    def __str__(self) -> str:
        return "reference"

    def process(self, outcome: float, points: float, errors: int) -> tuple[float, float]:
        """The points for reasoning and the points in all, both out of the question's `points`."""
        reasoning, total = process_scores(outcome, errors)
        return 2 * reasoning, total

    def length_factor(self, mean_tokens: float, tokens: float) -> float:
        return 1 + 0.1 * math.log(length_weight(mean_tokens, tokens) or 1)


@dataclass(frozen=True)
class PaperScoring:
    """The formulas of the benchmark's paper."""

    process_weight: float = 0.5
    error_penalty: float = 3
    length_weight: float = 0.15
    mean_length: float = 4096

    @classmethod
    def configured(cls, weights: Mapping[str, float]) -> "PaperScoring":
        if unknown := [name for name in weights if name not in vars(cls())]:
            raise InputError(f"paper_scoring has no weight {unknown[0]!r}. Its weights are {', '.join(vars(cls()))}.")
        scoring = cls(**weights)
        if scoring.process_weight > 1 or scoring.mean_length == 0 or min(vars(scoring).values()) < 0:
            raise InputError("In paper_scoring, give process_weight from 0 to 1, mean_length above 0, and no negative.")
        return scoring

    @property
    def in_words(self) -> str:
        return (
            f"of a question's V points, a reply with O for its final answers earns {self.process_weight:g} P O / V + "
            f"{1 - self.process_weight:g} O, where P is V less {self.error_penalty:g} for each error that a critic "
            "finds, and at least 0, and the sum is a percentage of all the points"
        )

    def __str__(self) -> str:
        return "paper (" + ", ".join(f"{name} {value:g}" for name, value in vars(self).items()) + ")"

    def process(self, outcome: float, points: float, errors: int) -> tuple[float, float]:
        reasoning = max(0.0, points - self.error_penalty * errors)
        earned_share = outcome / points if points else 0.0
        return reasoning, self.process_weight * reasoning * earned_share + (1 - self.process_weight) * outcome

    def length_factor(self, mean_tokens: float, tokens: float) -> float:
        return 1 + self.length_weight * math.log(length_weight(self.mean_length, tokens) or 1)


Scoring = ReferenceScoring | PaperScoring


class Marks:
    """One model's attempts that count, as arrays with a value for each."""

    def __init__(self, own: Sequence[Samples], points: Floats, is_choice: Floats, scoring: Scoring) -> None:
        self.places = np.array([place for place, samples in enumerate(own) for one in samples if one.state != LEFT_OUT])
        self.places = self.places.astype(np.intp)
        self.scripts = scripts = [one.script for samples in own for one in samples if one.state != LEFT_OUT]
        self.samples = np.bincount(self.places, minlength=len(own))  # of each item
        self.is_complete = all(script.mark for script in scripts)

        answers = [script.reply if script.reply and not script.reply.refusal else None for script in scripts]
        self.tokens = _array([reply and reply.tokens for reply in answers])
        self.seconds = _array([reply and reply.seconds for reply in answers])
        self.errors = _array([script.critique and script.critique.errors for script in scripts])
        self.has_critiques = not np.isnan(self.errors).all()
        # These have nothing to critique. They earn 0, since leaving them out would reward silence.
        counted = (one for samples in own for one in samples if one.state != LEFT_OUT)
        blank = [self.has_critiques and (one.lacks_critique or _is_blank(one.script)) for one in counted]
        self.is_blank = np.array(blank, dtype=bool)

        right = _array([script.mark and script.mark.correct for script in scripts])
        earned = _array([script.mark and script.mark.points for script in scripts])
        self.has_steps = any(script.steps for script in scripts)
        for_steps = _array([script.step_points for script in scripts])
        full, process = points[self.places], np.vectorize(functools.cache(scoring.process), otypes=[float, float])
        had_error = {
            kind: _array([script.critique and getattr(script.critique, kind.lower()) for script in scripts])
            for kind in ERROR_KINDS
        }

        def replies(best: bool) -> Replies:
            outcome = np.where(np.isnan(earned), full * best, earned)
            reasoning, total = process(outcome, full, np.nan_to_num(self.errors, nan=0 if best else _MANY_ERRORS))
            return Replies(
                right=np.nan_to_num(right, nan=best),
                points=outcome,
                reasoning_points=reasoning * ~self.is_blank,
                total_points=total * ~self.is_blank,
                step_points=np.where(np.isnan(for_steps), full * best, for_steps),
                without_error={
                    kind: np.where(self.is_blank, np.nan, np.nan_to_num(1 - had, nan=best))
                    for kind, had in had_error.items()
                },
                tokens=np.nan_to_num(self.tokens, nan=0 if best else np.inf),
                is_choice=is_choice[self.places],
            )

        self.worst, self.best = replies(False), replies(True)

    @property
    def uncritiqued(self) -> NDArray[np.bool_]:
        return np.isnan(self.errors) & ~self.is_blank

    def per_question(self, values: Floats) -> Floats:
        """The mean over each item's samples, so that a question weighs the same however often it was asked."""
        known, size = ~np.isnan(values), len(self.samples)
        counts = np.bincount(self.places[known], minlength=size)
        sums = np.bincount(self.places[known], weights=values[known], minlength=size)
        return np.divide(sums, counts, out=np.full(size, np.nan), where=counts > 0)

    def mean(self, values: Floats, scale: float = 1) -> float | None:
        means = self.per_question(values)
        return _ratio(scale * float(np.nansum(means)), int((~np.isnan(means)).sum()))


@dataclass(frozen=True)
class Earned:
    """One score, with a row for each model and a column for each item. An item that does not count has 0 of 0."""

    least: Floats
    most: Floats
    possible: Floats
    is_known: Sequence[bool]  # for each model
    has_input: Sequence[bool]


class Scoreboard:
    """Every model's marks on a pool. Each figure is calculated here, for the whole table or for a group of items."""

    def __init__(self, pool: Pool, scoring: Scoring, incomplete: Collection[str] = ()) -> None:
        """The `incomplete` models get no score here either, whatever they have in this pool."""
        self.pool, self.scoring, self.models = pool, scoring, list(pool.attempts)
        questions = [item.question for item in pool.items]
        self.points = _array([question.points for question in questions])
        self.is_choice = _array([question.kind == CHOICE or bool(choice_key(question)) for question in questions])
        self.marks = {model: Marks(own, self.points, self.is_choice, scoring) for model, own in pool.attempts.items()}
        self.complete = [model for model, marks in self.marks.items() if marks.is_complete and model not in incomplete]
        self.everything: Places = np.array(pool.counted, dtype=np.intp)
        self._samples = np.array([marks.samples for marks in self.marks.values()])
        self._clusters = np.array(pool.clusters)
        self.has_steps = any(marks.has_steps for marks in self.marks.values())
        self._headlines = {name: self._earned(name) for name in HEADLINES}
        self._groups: dict[tuple[bytes, str | None], Group] = {}

    def earned(self, name: str) -> Earned:
        return self._headlines.get(name) or self._earned(name)

    def by_cluster(self, values: Floats, places: Places) -> Floats:
        """The sums of these items' values, along the last axis, over each question and its translations."""
        order = places[np.argsort(self._clusters[places], kind="stable")]
        starts = np.flatnonzero(np.diff(self._clusters[order], prepend=-1))
        return values[..., order] if len(starts) == len(order) else np.add.reduceat(values[..., order], starts, axis=-1)

    def default_ranking(self) -> str:
        """The fullest headline score that some model has, so that what one model lacks changes nothing for the rest."""
        for name in HEADLINES:
            earned = self.earned(name)
            if earned.possible.any() and (any(earned.is_known) if self.complete else any(earned.has_input)):
                return name
        return "accuracy"

    def scores(self, name: str, places: Places, *, interval: bool, bounds: bool = True) -> dict[str, Figures]:
        """Each model's score. If any is unknown, all have bounds too: a known score is its own."""
        earned = self.earned(name)
        if STEPS in SCORES[name].needs and not self.has_steps:  # the table then has no such columns
            return {model: {} for model in self.models}
        least, most, possible = (one[:, places].sum(axis=1) for one in (earned.least, earned.most, earned.possible))
        bounds &= any(has and not known for has, known in zip(earned.has_input, earned.is_known, strict=True))
        if interval:
            clustered = self.by_cluster(earned.least, places), self.by_cluster(earned.possible, places)
            samples = self._samples[:, places].sum(axis=1)
        found: dict[str, Figures] = {}
        for row, model in enumerate(self.models):
            out_of = float(possible[row]) * earned.has_input[row]
            low, high = (_ratio(100 * float(one[row]), out_of) for one in (least, most))
            figures = found[model] = {name: low if earned.is_known[row] else None}
            if bounds:
                figures |= {f"{name}_min": low, f"{name}_max": high}
            if interval and figures[name] is not None:
                won, worth = (one[row][clustered[1][row] > 0] for one in clustered)
                is_points = SCORES[name].of_points
                ends = score_interval(won, worth) if is_points else accuracy_interval(won, worth, int(samples[row]))
                figures |= {f"{name}_low": 100 * ends[0], f"{name}_high": 100 * ends[1]}
        return found

    def group(self, places: Places, ranked_by: str | None = None) -> Group:
        """The headline scores on some items, with the interval of accuracy. `ranked_by` adds its own, and ranks."""
        key = places.tobytes(), ranked_by
        if key not in self._groups:
            scores = [self.scores(name, places, interval=name in ("accuracy", ranked_by)) for name in HEADLINES]
            counts = (self._samples[:, places] > 0).sum(axis=1).tolist()
            rows = [
                Row(model, {"sample_count": count, **{name: one for own in scores for name, one in own[model].items()}})
                for model, count in zip(self.models, counts, strict=True)
            ]
            rows = self._ranked(rows, ranked_by, places) if ranked_by else rows
            self._groups[key] = Group(len(places), {row.model: row for row in rows})
        return self._groups[key]

    def leaderboard(self, ranked_by: str) -> list[Row]:
        """Every figure over all the items, the best model first."""
        others = [
            self.scores(name, self.everything, interval=name in HEADLINES)
            for name in SCORES
            if name not in ("accuracy", ranked_by)
        ]
        counts = {model: self._counts(model) for model in self.models}
        zeros = {name: 0 for own in counts.values() for name in own}
        rows = []
        for model, row in self.group(self.everything, ranked_by).rows.items():
            attempts = tuple(attempt for samples in self.pool.attempts[model] for attempt in samples)
            spend = _spend_by_role(attempt.script for attempt in attempts)
            figures = {
                **row.figures,
                **{name: value for own in others for name, value in own[model].items()},
                **(zeros | counts[model]),
                **self._means(model),
                **_costs(spend, self.marks[model].scripts),
                **self._repeats(model),
            }
            missing = tuple(dict.fromkeys(attempt.key for attempt in attempts if attempt.state == MISSING))
            curve = self._budget_curve(model) if figures["accuracy_within_16k_tokens"] is not None else ()
            rows.append(
                replace(row, figures=figures, attempts=attempts, missing=missing, spend=spend, budget_curve=curve)
            )
        return rows

    def compare(self, models: Sequence[str], name: str, places: Places) -> list[Comparison]:
        """Every pair of the models that have this score, in the order given."""
        earned = self.earned(name)
        rows = {model: row for model in models if earned.is_known[row := self.models.index(model)]}
        pairs = []
        for (first, one), (second, two) in combinations(rows.items(), 2):
            has_one, has_two = (self._samples[row, places] > 0 for row in (one, two))
            shared, caveats = places[has_one & has_two], () if np.array_equal(has_one, has_two) else (OTHER_QUESTIONS,)
            difference, p_value = None, None
            if earned.possible[one, shared].any():
                both = np.array([earned.least[one] - earned.least[two], earned.possible[one]])
                difference, p_value = paired_difference(*self.by_cluster(both, shared))
            pairs.append(Comparison(first, second, name, len(shared), difference, p_value, caveats=caveats))
        tested = {index: pair.p_value for index, pair in enumerate(pairs) if pair.p_value is not None}
        for index, corrected in zip(tested, holm(list(tested.values())), strict=True):
            pairs[index] = replace(pairs[index], corrected_p=corrected, tied=corrected >= SIGNIFICANCE)
        return pairs

    def _earned(self, name: str) -> Earned:
        score, everyone = SCORES[name], self.marks.values()
        least = np.array([marks.per_question(score.earned(marks.worst)) for marks in everyone])
        most = np.array([marks.per_question(score.earned(marks.best)) for marks in everyone])
        lacks_critiques = CRITIQUES in score.needs and not any(marks.has_critiques for marks in everyone)
        lacks_input = lacks_critiques or (STEPS in score.needs and not self.has_steps)
        has_input = [
            not lacks_input and not (TOKENS in score.needs and np.isnan(marks.tokens).all()) for marks in everyone
        ]
        is_known = [
            has_input[row] and model in self.complete and np.array_equal(least[row], most[row], equal_nan=True)
            for row, model in enumerate(self.models)
        ]
        possible = ~np.isnan(least) * (self.points if score.of_points else 1.0)
        return Earned(np.nan_to_num(least), np.nan_to_num(most), possible, is_known, has_input)

    def _ranked(self, rows: Sequence[Row], ranked_by: str, places: Places) -> list[Row]:
        ordered = sorted(rows, key=lambda row: best_first(row.figures, ranked_by))
        scored = [row.model for row in ordered if row.figures.get(ranked_by) is not None]
        ranks, ties = dict.fromkeys(scored, 1), defaultdict(list)
        for pair in self.compare(scored, ranked_by, places):
            if pair.tied:
                ties[pair.first].append(pair.second)
                ties[pair.second].append(pair.first)
            elif pair.difference:
                ranks[pair.first if pair.difference.value < 0 else pair.second] += 1
        return [
            Row(row.model, {**row.figures, "rank": ranks.get(row.model)}, tuple(ties[row.model])) for row in ordered
        ]

    def _counts(self, model: str) -> Figures:
        own, marks = self.pool.attempts[model], self.marks[model]
        attempts = [attempt for samples in own for attempt in samples]
        replies = [one.script.reply for one in attempts if one.script.reply and one.why_left_out != FILTERED]
        unmarked = np.array([bool(script.reply and not script.mark) for script in marks.scripts], dtype=bool)
        unfinished = {one.key for one in attempts if one.why_left_out == UNFINISHED or _is_counted_wrong(one.script)}
        optional = {"unjudged": sum(one.state == UNDECIDED for one in attempts), "unfinished": len(unfinished)}
        drafted = {one.key for one in attempts if one.script.steps and one.script.steps.scheme.drafted_by}
        optional["model_written_schemes"] = len(drafted)
        return {
            "total_point_value": float(self.points[marks.samples > 0].sum()),
            "truncated": sum(reply.truncated for reply in replies),
            "refused": sum(bool(reply.refusal) for reply in replies),
            "missing": len({one.key for one in attempts if one.state == MISSING}),
            "critiqued": len(np.setdiff1d(marks.places, marks.places[marks.uncritiqued])),
            "excluded": sum(samples[0].why_left_out == FILTERED for samples in own),
            "overridden": sum(one.uncorrected is not None for one in attempts),
            "unread": int(marks.worst.is_choice[unmarked].sum()),
            **{name: count for name, count in optional.items() if count},
        }

    def _means(self, model: str) -> Figures:
        marks, is_complete = self.marks[model], model in self.complete
        timed = (marks.seconds > 0) & ~np.isnan(marks.tokens)
        return {
            "latency_weighted_accuracy": self._length_weighted(marks) if is_complete else None,
            "error_count": marks.mean(marks.errors) if is_complete and not marks.uncritiqued.any() else None,
            "throughput": _ratio(float(marks.tokens[timed].sum()), float(marks.seconds[timed].sum())),
            "mean_time": marks.mean(marks.seconds),
            "mean_length": marks.mean(marks.tokens),
        }

    @functools.cached_property
    def _mean_lengths(self) -> Floats:
        """Each item's mean tokens over the complete models that have a count for it."""
        lengths = np.array([self.marks[model].per_question(self.marks[model].tokens) for model in self.complete])
        return np.nansum(lengths, axis=0) / np.maximum((~np.isnan(lengths)).sum(axis=0), 1)

    def _length_weighted(self, marks: Marks) -> float | None:
        """It has no bounds, since a reply of unknown length could be worth anything."""
        right, unknown = marks.worst.right > 0, np.isnan(marks.tokens)
        if unknown.all() or unknown[right].any():
            return None
        weights = np.zeros(len(right))
        lengths = self._mean_lengths[marks.places[right]].tolist()
        weights[right] = list(map(self.scoring.length_factor, lengths, marks.tokens[right].tolist()))
        return marks.mean(weights, 100)

    def _repeats(self, model: str) -> Figures:
        """The k of each pass@k column are the powers of two, and each model's own number of samples."""
        everyone = {int(marks.samples.max(initial=0)) for marks in self.marks.values()}
        marks = self.marks[model]
        if max(everyone) < 2 or not marks.scripts:
            return {}
        sizes = sorted((everyone | {2**power for power in range(max(everyone).bit_length())}) - {0})
        counts, right = marks.samples[marks.samples > 0], marks.worst.right
        repeats, starts = int(counts.max()), np.cumsum(counts) - counts
        figures: Figures = {"repeats": repeats, "accuracy_std": None} | dict.fromkeys(f"pass@{k}" for k in sizes)
        if model in self.complete:
            rounds = [100 * float(right[starts + sample % counts].mean()) for sample in range(repeats)]
            tallies = list(zip(counts.tolist(), np.add.reduceat(right, starts).astype(int).tolist(), strict=True))
            figures["accuracy_std"] = statistics.stdev(rounds) if repeats > 1 else None
            for k in sizes:
                if k <= repeats:
                    figures[f"pass@{k}"] = 100 * statistics.fmean(pass_at(k, *tally) for tally in tallies)
        return figures

    def _budget_curve(self, model: str) -> tuple[tuple[int, float], ...]:
        """Four budgets to each doubling, from 64 tokens to the default limit or the longest reply."""
        marks = self.marks[model]
        longest = max(FULL_BUDGET, np.nanmax(marks.tokens, initial=0))
        budgets = np.round(2 ** (np.arange(24, np.ceil(4 * np.log2(longest)) + 1) / 4))
        return tuple((int(one), marks.mean(marks.worst.right * (marks.tokens <= one), 100) or 0.0) for one in budgets)


def paired_difference(gaps: Floats, possible: Floats) -> tuple[Estimate, float]:
    low, high = paired_interval(gaps, possible)
    return Estimate(100 * float(gaps.sum() / possible.sum()), 100 * low, 100 * high), paired_p_value(gaps)


def best_first(figures: Mapping[str, float | None], ranked_by: str) -> list[float]:
    """A key to sort by. Those that lack a score come after all that have it, by the least that they can have."""
    names = [name + suffix for suffix in ("", "_min") for name in (ranked_by, *HEADLINES)]
    return [1 if (value := figures.get(name)) is None else -value for name in names]


def _is_counted_wrong(script: Script) -> bool:
    return script.mark is not None and script.mark.marked_by == COUNTED_WRONG


def _is_blank(script: Script) -> bool:
    if script.critique or not script.mark or script.mark.points:
        return False
    return _is_counted_wrong(script) or bool(script.reply and script.reply.blank)


def _spend_by_role(scripts: Iterable[Script]) -> dict[str, Spend]:
    parts = defaultdict(list)
    for script in scripts:
        for role, spend in script.spend.items():
            parts[role].append(spend)
    return {
        role: Spend(
            *(sum([getattr(one, name) for one in spends]) for name in ("calls", "unpriced", "dollars", "tokens"))
        )
        for role, spends in parts.items()
    }


def _costs(spend: Mapping[str, Spend], scripts: Sequence[Script]) -> Figures:
    solving = spend.get(SOLVER, Spend())
    judging = sum((part for role, part in spend.items() if role != SOLVER), Spend())
    judged = any(script.critique or (script.mark and (script.mark.votes or script.mark.reading)) for script in scripts)
    return {
        "cost_usd": solving.cost if solving.calls else None,
        "judging_cost_usd": judging.cost if judging.calls or (solving.calls and not judged) else None,
    }


def _ratio(part: float, whole: float) -> float | None:
    """Without the noise of the last digits, which would let the order of a sum decide how 6.25 is rounded."""
    return round(part / whole, 10) if whole else None


def _array(values: Sequence[object]) -> Floats:
    return np.array(values, dtype=float)
