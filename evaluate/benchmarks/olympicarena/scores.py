"""OlympicArena's accuracy per problem, and pass@k for its programs."""

import math
from collections.abc import Sequence

from ...records import Script
from ..protocol import Grid, Summary
from ..shares import accuracy, grouped, percent, verdicts
from ..undecided import count_undecided
from .problems import LANGUAGES, MODALITIES, SUBJECTS, is_program

_COLUMNS = ("problems", "accuracy", "accuracy_any_sample")


def pass_at(k: int, samples: int, passed: int) -> float:
    """The chance that at least one of k samples, drawn without replacement, passes."""
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k)


def summary(scripts: Sequence[Script]) -> Summary:
    marked = [script for script in scripts if script.mark]
    if not marked:
        return Summary()
    figures = {"accuracy_any_sample": _row(marked)[2]}
    programs = verdicts(script for script in marked if is_program(script.question))
    most = min(map(len, programs), default=0)
    for k in sorted({k for k in (1, 5, most) if 0 < k <= most}):
        figures[f"CS_pass@{k}"] = percent([pass_at(k, len(samples), sum(samples)) for samples in programs])
    figures["undecided"] = count_undecided(marked)
    groups = {
        **grouped(marked, lambda script: script.question.subject),
        **grouped(marked, lambda script: script.question.extra["language"]),
        **grouped(marked, lambda script: script.question.extra["modality"]),
    }
    rows = {name: _row(groups[name]) for name in (*SUBJECTS, *LANGUAGES, *MODALITIES) if name in groups}
    title = "Accuracy per problem, by subject, language and modality"
    return Summary(figures, (Grid(title, _COLUMNS, {"overall": _row(marked), **rows}),))


def _row(scripts: Sequence[Script]) -> tuple[float | None, ...]:
    """The last figure is the original's: a program counts if any of its samples passes."""
    programs = verdicts(script for script in scripts if is_program(script.question))
    others = verdicts(script for script in scripts if not is_program(script.question))
    shares = [*map(any, programs), *(sum(samples) / len(samples) for samples in others)]
    return len(shares), accuracy(scripts), percent(shares)
