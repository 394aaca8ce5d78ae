"""Each model against itself: in two languages, in two modes, and on older and newer papers."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from statistics import fmean

import numpy as np

from .comparisons import paired_difference
from .pool import Pool, identity
from .results import Contrast, Estimate, Item
from .scores import Scores
from .statistics import unpaired

Results = Mapping[Hashable, float]  # question -> share of its samples that are right
_TRANSLATED = re.compile(r"(zh|en)[_-](.+)")


def language_contrasts(pool: Pool, models: Mapping[str, Scores]) -> Iterator[Contrast]:
    languages = {index: _TRANSLATED.fullmatch(item.question.id) for index, item in enumerate(pool.items)}
    for model, scores in models.items():
        results: dict[str, dict[Hashable, float]] = defaultdict(dict)
        for index, correct in _counted(scores):
            if match := languages[index]:
                results[match[1]][match[2], pool.items[index].mode] = correct
        yield from _paired("language", model, "zh", "en", results)


def mode_contrasts(modes: Mapping[str, tuple[Pool, Mapping[str, Scores]]], models: Sequence[str]) -> Iterator[Contrast]:
    for model in models:
        results = {
            mode: {identity(pool.items[index].question): correct for index, correct in _counted(scores[model])}
            for mode, (pool, scores) in modes.items()
            if model in scores
        }
        for first, second in combinations(sorted(results, key=lambda mode: mode != "e2e"), 2):
            yield from _paired("mode", model, first, second, results)


def release_contrasts(pool: Pool, models: Mapping[str, Scores]) -> Iterator[Contrast]:
    """Each release set against the one before it. A question and its translation count as one."""
    if len({item.question.set for item in pool.items} - {""}) < 2:
        return
    originals = [_untranslated(item) for item in pool.items]
    for model, scores in models.items():
        sets: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for index, correct in _counted(scores):
            sets[pool.items[index].question.set][originals[index]].append(correct)
        for older, newer in pairwise(sorted(filter(None, sets), key=lambda name: (len(name), name))):
            first, second = (np.array([fmean(twins) for twins in sets[name].values()]) for name in (older, newer))
            (low, high), p_value = unpaired(first, second)
            before, after = 100 * float(first.mean()), 100 * float(second.mean())
            gap = Estimate(after - before, 100 * low, 100 * high)
            sizes = len(first), len(second)
            yield Contrast("release", model, older, newer, before, after, sizes, False, gap, p_value)


def _paired(kind: str, model: str, first: str, second: str, results: Mapping[str, Results]) -> Iterator[Contrast]:
    shared = [question for question in results[first] if question in results[second]]
    if shared:
        one, two = (np.array([results[name][question] for question in shared]) for name in (first, second))
        gap, p_value = paired_difference(two - one, np.ones(len(shared)))
        before, after = 100 * float(one.mean()), 100 * float(two.mean())
        yield Contrast(kind, model, first, second, before, after, (len(shared), len(shared)), True, gap, p_value)


def _counted(scores: Scores) -> Iterator[tuple[int, float]]:
    indices = np.flatnonzero(scores.samples)
    return zip(indices.tolist(), scores.correct[indices].tolist(), strict=True)


def _untranslated(item: Item) -> str:
    match = _TRANSLATED.fullmatch(item.key)
    return match[2] if match else item.key
