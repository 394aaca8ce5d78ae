"""Which gaps between models are real."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from .results import Comparison, Estimate, Method
from .scores import Scores
from .statistics import SIGNIFICANCE, Floats, holm, paired_interval, paired_p_value

OTHER_QUESTIONS = "They were marked on different questions; only those that both have are compared."
_DIFFERENCES = {
    "verifiers": "They were marked by different panels.",
    "prompts": "They were given different prompts.",
    "protocol": "They were marked under different protocols.",
    "critics": "They had different critics.",
}


def compare_models(models: Mapping[str, Scores], methods: Mapping[str, Method], figure: str) -> list[Comparison]:
    """Every pair of the models that have this figure, in the order given."""
    earned = {model: scores.earned_and_possible(figure) for model, scores in models.items()}
    present = [model for model in models if not np.isnan(earned[model][0]).all()]
    pairs = []
    for first, second in combinations(present, 2):
        (one, possible), (two, _) = earned[first], earned[second]
        shared = ~np.isnan(one - two)
        caveats = [] if np.array_equal(np.isnan(one), np.isnan(two)) else [OTHER_QUESTIONS]
        caveats += [
            sentence
            for aspect, sentence in _DIFFERENCES.items()
            if (aspect != "critics" or figure == "total_score") and differ(aspect, methods[first], methods[second])
        ]
        gaps, possible = (one - two)[shared], possible[shared]
        difference, p_value = paired_difference(gaps, possible) if possible.sum() else (None, None)
        pairs.append(Comparison(first, second, figure, len(gaps), difference, p_value, None, False, tuple(caveats)))

    tested = {index: pair.p_value for index, pair in enumerate(pairs) if pair.p_value is not None}
    for index, corrected in zip(tested, holm(list(tested.values())), strict=True):
        pairs[index] = replace(pairs[index], corrected_p=corrected, tied=corrected >= SIGNIFICANCE)
    return pairs


def paired_difference(gaps: Floats, possible: Floats) -> tuple[Estimate, float]:
    low, high = paired_interval(gaps, possible)
    return Estimate(100 * float(gaps.sum() / possible.sum()), 100 * low, 100 * high), paired_p_value(gaps)


def differ(aspect: str, *methods: Method) -> bool:
    """A model that needed no judge differs from none."""
    return len({frozenset(getattr(method, aspect)) for method in methods} - {frozenset()}) > 1


def standing(model: str, comparisons: list[Comparison]) -> tuple[int, tuple[str, ...]]:
    """The model's rank, and the models that it is tied with."""
    rank, tied = 1, []
    for pair in comparisons:
        if model not in (pair.first, pair.second) or pair.difference is None:
            continue
        if pair.tied:
            tied.append(pair.second if model == pair.first else pair.first)
        elif (pair.difference.value < 0) == (model == pair.first):
            rank += 1
    return rank, tuple(tied)
