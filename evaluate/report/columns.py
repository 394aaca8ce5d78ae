"""The columns of a table, in the workbook's order, and the formula of each score.

To add a score, add a `Score` to `STANDARD`, and to `Replies` whatever new value of a reply it needs. Its `_min` and
`_max` columns follow. Give it a `title` for its interval, its comparisons and its place on the pages as well.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from .statistics import Floats

FULL_BUDGET = 32_768
HALF_BUDGET = 16_384
OES_BUDGET = 12_288
ERROR_KINDS = {
    "CIE": "condition interpretation error: a given or a figure misread or missed",
    "LAE": "logical assumption error: an unfounded premise, or a rule used where it does not hold",
    "DRE": "deductive reasoning error: a wrong step or calculation",
}
CRITIQUES, TOKENS, STEPS = (
    "critiques",
    "token counts",
    "marks from evaluate --steps",
)  # what a score may need besides marks


@dataclass(frozen=True)
class Replies:
    """One model's replies, with a value for each in every array. NaN keeps a reply out of a score's denominator.

    Each score is calculated twice: with all that is unknown at its worst, and at its best. Those are its bounds.
    """

    right: Floats
    points: Floats  # for the final answers
    reasoning_points: Floats
    total_points: Floats  # after deductions for errors in the reasoning
    step_points: Floats
    without_error: Mapping[str, Floats]  # by kind of error
    tokens: Floats
    is_choice: Floats


@dataclass(frozen=True)
class Column:
    name: str
    meaning: str
    paper_name: str = ""
    decimals: int = 1
    summed: bool = False  # a summary adds it up, where it averages the others


@dataclass(frozen=True, kw_only=True)
class Score(Column):
    """What the replies earn, as a percentage of the questions or of their points. It has bounds while it is unknown."""

    earned: Callable[[Replies], Floats]
    of_points: bool = False
    needs: tuple[str, ...] = ()
    title: str = ""  # only a headline score has one


def _count(name: str, meaning: str) -> Column:
    return Column(name, meaning, decimals=0, summed=True)


def _within(name: str, budget: float, paper_name: str = "") -> Score:
    meaning = f"Accuracy, with replies over {int(budget):,} tokens wrong."
    return Score(name, meaning, paper_name, earned=lambda one: one.right * (one.tokens <= budget), needs=(TOKENS,))


def _without(kind: str) -> Score:
    meaning = f"Percent of critiqued replies WITHOUT a {ERROR_KINDS[kind]}."
    return Score(kind, meaning, earned=lambda one: one.without_error[kind], needs=(CRITIQUES,))


def _interval(name: str, method: str) -> list[Column]:
    return [Column(f"{name}_{end}", f"The {end} end of the 95% interval of {name}{method}.") for end in ("low", "high")]


STANDARD: tuple[Column, ...] = (
    Score(
        "accuracy",
        "Percent of questions answered fully right.",
        "ACC",
        earned=lambda one: one.right,
        title="Accuracy (ACC)",
    ),
    Column(
        "latency_weighted_accuracy",
        "Accuracy, with a right reply worth more when it is short and less when it is long. It can pass 100.",
        "ARL",
    ),
    Column("error_count", "Mean number of root errors that the critic found in a reply.", decimals=4),
    Score(
        "PES",
        "Percent of the points for reasoning.",
        "PES",
        earned=lambda one: one.reasoning_points,
        of_points=True,
        needs=(CRITIQUES,),
    ),
    *map(_without, ERROR_KINDS),
    Score(
        "total_score",
        "Percent of the points, after deductions for errors in the reasoning.",
        "OES",
        earned=lambda one: one.total_points,
        of_points=True,
        needs=(CRITIQUES,),
        title="Exam score (OES)",
    ),
    Score(
        "outcome_score",
        "Percent of the points, for the final answers alone.",
        "OCS",
        earned=lambda one: one.points,
        of_points=True,
        title="Outcome score (OCS)",
    ),
    Score(
        "OES_r",
        f"total_score, with replies over {OES_BUDGET:,} tokens earning 0.",
        earned=lambda one: one.total_points * (one.tokens <= OES_BUDGET),
        of_points=True,
        needs=(CRITIQUES, TOKENS),
    ),
    _count("sample_count", "Questions counted, the missing ones too."),
    Column("total_point_value", "Points of the questions counted.", summed=True),
    *(_within(f"ACC_{percent}", FULL_BUDGET * percent / 100, f"Acc<={percent}%") for percent in range(90, 0, -10)),
    _within("accuracy_within_16k_tokens", HALF_BUDGET),
    Column("throughput", "Reply tokens per second, over the replies that have both."),
    Column("mean_time", "Mean seconds per reply, over those that have a time. Replies from a batch have none."),
    Column("mean_length", "Mean tokens per reply, over those that have a count."),
    Score(
        "choice_score",
        "outcome_score on the choice questions.",
        earned=lambda one: np.where(one.is_choice, one.points, np.nan),
        of_points=True,
    ),
    Score(
        "non_choice_score",
        "outcome_score on the other questions.",
        earned=lambda one: np.where(one.is_choice, np.nan, one.points),
        of_points=True,
    ),
    _count("truncated", "Replies cut off by the token limit. They are marked as they stand."),
    _count("refused", "Replies refused as too long or by a content filter. By default they earn 0."),
    _count("missing", "Questions not yet answered or marked. With any, the row has bounds in place of scores."),
    _count("critiqued", "Questions with a critique."),
    _count("excluded", "Questions left out by --enable-filtering."),
    _count("overridden", "Replies whose mark or error count a person has corrected."),
)
STEP_SCORE = Score(
    "step_score",
    "Percent of the points, with marks for the steps of the working and the paper's own credit for choices.",
    "step score",
    earned=lambda one: one.step_points,
    of_points=True,
    needs=(STEPS,),
    title="Step score",
)
SCORES = {column.name: column for column in (*STANDARD, STEP_SCORE) if isinstance(column, Score)}
HEADLINES = tuple(sorted((name for name in SCORES if SCORES[name].title), key=lambda name: name == "accuracy"))
STANDARD += (
    *(
        column
        for name in reversed(HEADLINES)
        if name != STEP_SCORE.name
        for column in _interval(name, " (bootstrap)" if SCORES[name].of_points else " (Wilson)")
    ),
    Column("rank", "1 + the number of models that are significantly better. Tied models can share a rank.", decimals=0),
    Column(
        "cost_usd", "US dollars for the model's replies, not the judges'. Empty if a price is unknown.", "", 4, True
    ),
    Column("judging_cost_usd", "US dollars paid to all the judges. Empty if a price is unknown.", "", 4, True),
    _count(
        "unread", "Replies to choice questions that have no mark, since rules could not read them and no model has."
    ),
)

# A table has the columns below only if it has something to put in them.
BOUNDS = (
    _count("unjudged", "Replies that rules could not decide, and that --rules-only kept from the judges."),
    *(
        Column(
            f"{name}_{end}",
            f"{name} if all that is unknown turns out for the {case}.",
            SCORES[name].paper_name and f"{SCORES[name].paper_name} {end}",
        )
        for name in dict.fromkeys([*reversed(HEADLINES), *SCORES])
        for end, case in (("min", "worst"), ("max", "best"))
    ),
)
OPTIONAL = (
    Column("exam_grade", "Points in the exam by its own rules, added up over the table's papers.", "", 2, True),
    Column("exam_total", "The most that exam_grade can be. Both are empty unless each paper is whole.", "", 2, True),
    STEP_SCORE,
    *_interval(STEP_SCORE.name, " (bootstrap)"),
    _count("model_written_schemes", "Questions whose steps were marked by a scheme that a model drafted."),
    _count("unfinished", "Questions without a mark, which --missing counted as wrong or left out."),
    Column("step", "The checkpoint's training step.", decimals=0),
    Column("repeats", "Samples per question. Each score is the mean over a question's samples.", decimals=0),
    Column("accuracy_std", "The spread: the standard deviation of accuracy from one sample to the next."),
)
CONTAMINATION = (
    *(
        column
        for side in ("before", "after")
        for column in (
            Column(f"accuracy_{side}_cutoff", f"Accuracy on the questions dated {side} the model's cutoff."),
            _count(f"questions_{side}_cutoff", f"Questions dated {side} the model's cutoff."),
        )
    ),
    Column("contamination_gap", "The drop in accuracy at the cutoff, beyond that of the controls. Above 0 is suspect."),
    *_interval("contamination_gap", ""),
    Column("contamination_p", "The gap's p-value, allowing for the model's strength, after Holm's correction.", "", 4),
    Column("contaminated", "Whether the gap is above 0, with p under 0.05. It is evidence, not proof.", decimals=0),
)


def _audit(prefix: str, of: str, *scores: str) -> Iterator[Column]:
    for name in scores:
        yield Column(f"{name}_corrected", f"{name} as the auditor would have marked it: an estimate from the audit.")
        yield from _interval(f"{name}_corrected", ", over the choice of questions and of audited replies")
        meaning = f"Further audit marks that would halve the interval of {name}_corrected. Empty if no number would."
        yield Column(f"{name}_marks_to_halve", meaning, decimals=0)
    yield Column(f"{prefix}audited", f"Randomly drawn replies whose {of} a person marked blind.", decimals=0)
    yield Column(f"{prefix}audit_agreement", f"Percent of those whose {of} got the same points from the judges.")
    yield Column(f"{prefix}audit_bias", "The judges' points less the person's, in percent of those replies' points.")


AUDIT = (*_audit("", "final answers", "outcome_score", "accuracy"), *_audit("steps_", "steps", "step_score"))
NOTES = (
    Column("cutoff", "The model's training cutoff, as it was given."),
    Column("contamination_controls", "The models that contamination_gap was measured against."),
    Column("tied_with", "Models that a paired test cannot tell from this one (5% level, Holm's correction)."),
    Column("scoring", "Which formulas: reference (the original release's code) or paper."),
    Column("prompts", "Which prompts the solver and the judges were given."),
    Column("protocol", "How the replies were marked."),
    Column("note", "What to know before quoting this row."),
)
SUMMARY_NOTES = (
    Column("sheets_used", "In a summary: the sheets that were averaged. Counts and costs are added up, not averaged."),
    Column("sheets_lacking", "In a summary: the sheets that have no row for the model."),
    Column("mode", "In a summary: e2e, photo or exam. Modes are never mixed."),
)
_PASS_AT = re.compile(r"pass@\d+")
_BY_NAME = {column.name: column for column in (*STANDARD, *BOUNDS, *OPTIONAL, *CONTAMINATION, *AUDIT, *NOTES)}


def column_named(name: str) -> Column:
    if name in _BY_NAME:
        return _BY_NAME[name]
    if _PASS_AT.fullmatch(name):
        return Column(name, f"Percent of questions with a right reply among {name[5:]} samples.")
    return Column(name, "One of the benchmark's own figures.", decimals=4)


def figure_named(word: str) -> str:
    """The headline score that `--figure` names, by its column or by its name in the paper."""
    for name in HEADLINES:
        if word.strip().lower() in (name, SCORES[name].paper_name.lower()):
            return name
    raise InputError(f"--figure cannot be {word!r}. Give one of {', '.join(HEADLINES)}.")


def columns_for(names: Iterable[str]) -> tuple[Column, ...]:
    """The standard columns, then the others among these names."""
    names = dict.fromkeys(names)
    ours = [name for name in _BY_NAME if name in names]
    return tuple(map(column_named, dict.fromkeys([*(column.name for column in STANDARD), *ours, *names])))


def is_ours(name: str) -> bool:
    """Whether any table can have this column, as opposed to a benchmark's own or a user's."""
    return name in _BY_NAME or bool(_PASS_AT.fullmatch(name))


def rounded(name: str, value: float | None) -> float | None:
    if value is None or not math.isfinite(value):
        return None
    if isinstance(value, int):
        return value
    short = round(value, column_named(name).decimals) + 0.0  # adding 0.0 turns -0.0 into 0.0
    return float(f"{value:.2g}") if name.endswith(("_usd", "_p")) and not short else short  # these are not 0
