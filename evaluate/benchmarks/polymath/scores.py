"""PolyMath's figures, in the shape of its `score.json`."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...records import Script
from ..protocol import Grid, Summary
from ..shares import accuracy, grouped, percent
from ..undecided import count_undecided
from .marks import ANSWER, THINKING, consistency
from .problems import LANGUAGES, LEVELS, cell_of

WEIGHTS = (1, 2, 4, 8)
# Each figure of a level: its title, the name of its figure over all levels, and the levels' weights in that.
FIGURES = {
    "accuracy": ("Accuracy", "benchmark_weighted_acc", WEIGHTS),
    THINKING: ("Thinking in the question's language", f"benchmark_{THINKING}", (1, 1, 1, 1)),
    ANSWER: ("Answer in the question's language", f"benchmark_{ANSWER}", (1, 1, 1, 1)),
}


def level_scores(scripts: Sequence[Script]) -> dict[str, float | None]:
    measured = [
        # A mark made after a time-out has no measurements.
        script.mark.figures if ANSWER in script.mark.figures else consistency(script.question, script.reply)
        for script in scripts
        if script.mark and script.reply
    ]
    shares = {name: percent([figures[name] for figures in measured]) for name in (THINKING, ANSWER)}
    return {"accuracy": accuracy(scripts), **shares}


def language_scores(levels: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The four levels, and the figures over them, which use the rounded ones and need all four."""
    scores: dict[str, Any] = {level: levels.get(level) or {} for level in LEVELS}
    for name, (_, overall, weights) in FIGURES.items():
        values = [scores[level].get(name) for level in LEVELS]
        scores[overall] = None
        if all(isinstance(value, int | float) for value in values):
            total = sum(weight * value for weight, value in zip(weights, values, strict=True))
            scores[overall] = round(total / sum(weights), 1)
    return scores


def summary(scripts: Sequence[Script]) -> Summary:
    cells = {cell: level_scores(group) for cell, group in grouped(scripts, lambda s: cell_of(s.question)).items()}
    languages = {
        language: language_scores({level: cells.get((language, level), {}) for level in LEVELS})
        for language in LANGUAGES
        if any((language, level) in cells for level in LEVELS)
    }
    figures, grids = {}, []
    for name, (title, overall, weights) in FIGURES.items():
        values = [scores[overall] for scores in languages.values()]
        figures[overall] = round(sum(values) / len(values), 1) if values and None not in values else None
        rows = {
            language: (*(scores[level].get(name) for level in LEVELS), scores[overall])
            for language, scores in languages.items()
        }
        columns = (*LEVELS, "weighted" if weights == WEIGHTS else "mean")
        grids.append(Grid(f"{title}, by language and level", columns, rows, heat_map=True))
    return Summary({**figures, "undecided": count_undecided(scripts)}, tuple(grids))
