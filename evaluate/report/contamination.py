"""Whether a model does better on the questions from before its training cutoff than other models' results explain.

Later papers may simply be harder, so a model's drop at its cutoff is measured against its controls' drop on the same
questions. A far stronger or weaker model reacts differently to a harder paper, so it is called contaminated only if the
gap is significant in points, in log-odds and, if need be, in log-odds above guessing.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..dates import Period
from .columns import CONTAMINATION
from .results import Notice, Row
from .scores import Figures, Places, Scoreboard
from .statistics import SIGNIFICANCE, holm, mean_and_variance, normal_interval, normal_p_value

GUESSING = 0.25  # the accuracy of a guess among four options
FAR_APART = 0.15  # in accuracy, from which on guessing is allowed for
_LEAST_ROOM = 0.02  # between an accuracy and the floor or the ceiling


@dataclass(frozen=True)
class _Gap:
    value: float
    variance: float
    z: float  # on the scale that is kindest to the model

    @property
    def p_value(self) -> float:
        return normal_p_value(self.z)


def with_contamination(rows: Sequence[Row], board: Scoreboard) -> tuple[list[Row], list[Notice]]:
    """The rows, with the figures of those that have a `cutoff`, and why it cannot be told for some."""
    if not any(row.cutoff for row in rows):
        return list(rows), []
    sides = {row.model: _sides(board, row.cutoff) for row in rows if row.cutoff}
    figures: dict[str, Figures] = {row.model: dict.fromkeys(column.name for column in CONTAMINATION) for row in rows}
    is_dated = any(item.question.date for item in board.pool.items)
    gaps, controls, untold = {}, {}, {}
    for row in (row for row in rows if row.cutoff and row.model in board.complete):
        model, (before, after) = row.model, sides[row.model]
        for side, places in (("before", before), ("after", after)):
            own = board.group(places).rows[model].figures
            figures[model][f"accuracy_{side}_cutoff"] = own["accuracy"]
            figures[model][f"questions_{side}_cutoff"] = own["sample_count"]
        if not (len(before) and len(after)):
            side = "after" if len(before) else "before"
            untold[model] = (
                f"no question is dated {side} the cutoff" if is_dated else "no question has a date or a year"
            )
            continue
        chosen = _controls(row, rows, sides, board)
        if chosen and (gap := _gap(board, model, chosen, before, after)):
            gaps[model], controls[model] = gap, tuple(chosen)
        else:
            untold[model] = "no other model can serve as a control, and the later questions may simply be harder"

    for (model, gap), p_value in zip(gaps.items(), holm([gap.p_value for gap in gaps.values()]), strict=True):
        low, high = normal_interval(gap.value, gap.variance)
        figures[model] |= {
            "contamination_gap": 100 * gap.value,
            "contamination_gap_low": 100 * low,
            "contamination_gap_high": 100 * high,
            "contamination_p": p_value,
            "contaminated": gap.z > 0 and p_value < SIGNIFICANCE,
        }
    rows = [
        replace(row, figures={**row.figures, **figures[row.model]}, controls=controls.get(row.model, ()))
        for row in rows
    ]
    return rows, [
        Notice(f"Contamination cannot be told for {', '.join(one for one in untold if untold[one] == why)}: {why}")
        for why in dict.fromkeys(untold.values())
    ]


def _sides(board: Scoreboard, cutoff: Period) -> tuple[Places, Places]:
    """A question that has no date, or one that overlaps the cutoff, is on neither side."""
    dates = {place: date for place in board.everything.tolist() if (date := board.pool.items[place].question.date)}
    before = [place for place, date in dates.items() if date.is_before(cutoff)]
    after = [place for place, date in dates.items() if cutoff.is_before(date)]
    return np.array(before, dtype=np.intp), np.array(after, dtype=np.intp)


def _controls(
    row: Row, rows: Sequence[Row], sides: Mapping[str, tuple[Places, Places]], board: Scoreboard
) -> list[str]:
    """The other complete models, but for those that would hide a leak by sharing it.

    Checkpoints of one training run share theirs. Other models are checked against those whose own cutoff is before or
    after all the questions, if there are any.
    """
    others = [
        other.model
        for other in rows
        if other.model in board.complete
        and other is not row
        and not (row.method.series and other.method.series == row.method.series)
    ]
    best = [model for model in others if model in sides and bool(len(sides[model][0])) != bool(len(sides[model][1]))]

    def shares_a_leak(model: str) -> bool:
        gap = _gap(board, model, best, *sides[row.model])
        return gap is not None and gap.z > 0 and gap.p_value < SIGNIFICANCE

    return [model for model in others if not best or model in best or not shares_a_leak(model)]


def _gap(board: Scoreboard, model: str, controls: Sequence[str], before: Places, after: Places) -> _Gap | None:
    earned = board.earned("accuracy")
    rows = [board.models.index(name) for name in (model, *controls)]
    right, shared = earned.least[rows], earned.possible[rows].min(axis=0) > 0
    sides = before[shared[before]], after[shared[after]]
    if not all(map(len, sides)):
        return None
    columns = np.array([right[0], right[1:].mean(axis=0), np.ones(len(shared))])
    clustered = [board.by_cluster(columns, side) for side in sides]

    def gap(factor: float) -> tuple[float, float]:
        """The model's drop less `factor` times its controls', and the variance of that."""
        padding = (1 + factor**2 / len(controls)) / 2
        early, late = (mean_and_variance(own - factor * theirs, count, padding) for own, theirs, count in clustered)
        return early[0] - late[0], early[1] + late[1]

    # On a log-odds scale, a harder paper costs a model points in proportion to the slope of the logistic curve there.
    early, late = (right[:, side].mean(axis=1) for side in sides)
    floors = [0.0]
    if abs(late[0] - late[1:].mean()) > FAR_APART:
        floors.append(GUESSING * float(board.is_choice[np.concatenate(sides)].mean()))
    level = (early + late) / 2
    slopes = [np.maximum(level - floor, _LEAST_ROOM) * np.maximum(1 - level, _LEAST_ROOM) for floor in floors]
    gaps = [gap(factor) for factor in (1.0, *(float(slope[0] / slope[1:].mean()) for slope in slopes))]
    scores = [value / math.sqrt(variance) for value, variance in gaps]
    return _Gap(*gaps[0], z=min(scores, key=abs) if min(scores) * max(scores) > 0 else 0.0)
