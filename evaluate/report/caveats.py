"""What a reader of the numbers must be told."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

import numpy as np

from ..questions.damage import why_damaged
from ..terminal import some
from .comparisons import differ
from .pool import WITHHELD
from .results import IMPORTED, Contrast, Item, ModelRow, RunInfo
from .scores import Scores

NOT_FOR_PUBLICATION = "not for publication"


def row_notes(row: ModelRow) -> Iterator[str]:
    """Short enough for a cell beside the model's figures."""
    counted, critiqued = row.figures.get("sample_count"), row.figures.get("critiqued")
    if not any(attempt.script.reply for attempt in row.attempts) and row.missing:
        yield "no predictions"
    elif row.missing:
        yield f"{len(row.missing)} missing: {some(row.missing)}"
    if undecided := row.figures.get("unjudged"):
        yield f"rules left {undecided:g} undecided, so its scores are bounds; evaluate without --rules-only marks them"
    if unread := row.figures.get("unread"):
        yield f"{unread:g} unread, and given 0; evaluate with usable --verifiers and no --strict-box has them read"
    if IMPORTED in row.method.prompts:
        yield "its replies were imported, so their prompts and sampling are not known"
    if row.method.merged:
        yield "replies were imported from another predictions folder"
    if row.method.without_figures:
        yield "it sat the questions without their figures"
    if critiqued and critiqued != counted:
        yield f"total_score and the other figures of reasoning are over {critiqued:g} of {counted:g} questions"
    if row.method.mixed:
        yield f"its replies were not all asked with the same {' and '.join(row.method.mixed)}; only the last is shown"
    if len(row.method.protocol) > 1:
        yield "its replies were not all marked under the same protocol"
    if row.method.embedded:
        yield f"{NOT_FOR_PUBLICATION}: an embedded model solved or judged ({some(row.method.embedded)})"


def table_warnings(
    rows: Sequence[ModelRow],
    scores: Mapping[str, Scores],
    items: Sequence[Item],
    runs: Sequence[RunInfo],
    contrasts: Sequence[Contrast],
) -> Iterator[str]:
    for row in rows:
        yield from (f"{row.model}: {note}." for note in row_notes(row))
        yield from _uncounted_lengths(row.model, scores[row.model])
        yield from _misfits(row.model, scores[row.model], items)
    marked = [row for row in rows if scores[row.model].scripts]
    if len({(scores[row.model].samples > 0).tobytes() for row in marked}) > 1:
        yield "The models were marked on different questions. Comparisons use only those that both models have."
    for aspect, what in (
        ("verifiers", "were marked by different panels"),
        ("critics", "had different critics"),
        ("prompts", "were given different prompts"),
        ("protocol", "were marked under different protocols"),
    ):
        if differ(aspect, *(row.method for row in marked)):
            yield f"The models {what}: {_who_had_what(marked, aspect)}."
    yield from _keys(rows, items)
    counted_modes = list(dict.fromkeys(item.mode for item in items))
    if len(counted_modes) > 1:
        yield f"This table mixes questions sat in different modes: {some(counted_modes)}."
    elif others := list(dict.fromkeys(run.mode for run in runs if run.mode not in counted_modes)):
        yield f"Each question counts once, in {some(counted_modes)} mode. The {some(others)} runs are only contrasted."
    if typeset := [run.id for run in runs if run.typeset]:
        yield f"The pictures of {some(typeset)} were typeset, not photographed: do not compare with published figures."
    if any(contrast.kind == "language" for contrast in contrasts):
        yield "A question and its translation count as two, so intervals and ties are somewhat too confident."


def _keys(rows: Sequence[ModelRow], items: Sequence[Item]) -> Iterator[str]:
    keyless = {attempt.key for row in rows[:1] for attempt in row.attempts if attempt.why_left_out == WITHHELD}
    if keys := [item.key for item in items if item.key in keyless]:
        yield f"Questions with no key to mark against ({len(keys)}) are not counted: {some(keys)}."
    if keys := [item.key for item in items if item.key not in keyless and why_damaged(item.question)]:
        yield f"Damaged questions ({len(keys)}) are counted, as --include-flagged asks: {some(keys)}."


def _uncounted_lengths(model: str, scores: Scores) -> Iterator[str]:
    for what, values in (("token count", scores.tokens), ("time", scores.seconds)):  # a batch has no times
        unknown = np.isnan(values)
        if not unknown.all() and (count := int((unknown & ~scores.refused).sum())):
            yield f"{model}: replies without a {what} ({count}) are left out of the figures that need one."


def _misfits(model: str, scores: Scores, items: Sequence[Item]) -> Iterator[str]:
    """The original release's marks do not say what they were out of, and it gives Chinese-key papers 0 points."""
    surplus = scores.outcome - scores.possible
    unfit = (surplus > 0.01) | ((scores.correct == 1) & (surplus < -0.01))
    if keys := [item.key for item in compress(items, unfit)]:
        yield f"{model}: the marks of {some(keys)} do not fit those questions' points. Run evaluate again."


def _who_had_what(rows: Sequence[ModelRow], aspect: str) -> str:
    groups = defaultdict(list)
    for row in rows:
        if values := getattr(row.method, aspect):
            groups[", ".join(sorted(values))].append(row.model)
    return "; ".join(f"{some(models)} ({values})" for values, models in groups.items())
