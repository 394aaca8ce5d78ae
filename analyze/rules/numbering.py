"""Chooses, among the places where a question might start, those that make the most plausible numbering.

OCR drops numbers, misreads them and renumbers lists, and questions hold numbered lists of their own, so no single
line can be trusted. A Viterbi search with a narrow beam weighs all the evidence in linear time.
"""

import functools
import heapq
from collections.abc import Container, Sequence
from dataclasses import dataclass

_BEAM = 16
_DOUBT = 3.0
_FRESH_GAP = 0.85
_LONGEST_JUMP = 60


@dataclass(frozen=True)
class Start:
    """A place where a question or an answer may start. The gains are weighed against leaving it out."""

    index: int  # of its piece
    printed: int | None
    as_printed: float = 0.0
    as_next: float | None = None  # the gain of taking it for the next number, whatever is printed
    fresh: bool = False  # the numbering may start anywhere here, at little cost


@dataclass(frozen=True)
class Costs:
    missing: float  # for each number that is skipped
    most_for_gap: float
    going_back: float | None = None


@dataclass(frozen=True)
class Numbered:
    index: int
    number: int
    printed: int | None
    sure: bool = True  # False where it could as well be another of the missing numbers


@dataclass(frozen=True)
class _Path:
    score: float
    start: Start | None = None
    number: int = 0
    before: "_Path | None" = None


def number_starts(
    starts: Sequence[Start], costs: Costs, last: int = 0, ceiling: int | None = None, absent: Container[int] = ()
) -> list[Numbered]:
    """`last` is a number that the paper is known to reach, and `ceiling` one that no guess may pass.

    `absent` numbers are missing from the answers too, as in one subject's extract of a combined paper.
    """

    @functools.cache
    def gap(after: int, before: int) -> float:
        skipped = range(after + 1, min(before, after + _LONGEST_JUMP))
        if len(skipped) > 1 and all(number in absent for number in skipped):
            return costs.missing
        return min(len(skipped) * costs.missing, costs.most_for_gap)

    paths = {0: _Path(0.0)}
    for start in starts:
        grown = dict(paths)
        for number, path in paths.items():
            offers = []
            if start.printed:
                jump = start.printed - number
                if start.fresh:
                    offers.append((start.printed, start.as_printed - _FRESH_GAP * (number > 0 and jump > 1)))
                elif jump > 0 and (jump <= _LONGEST_JUMP or (number == 0 and start.printed < 1000)):
                    offers.append((start.printed, start.as_printed - gap(number, start.printed)))
                elif jump <= 0 and costs.going_back is not None:
                    offers.append((start.printed, start.as_printed - costs.going_back))
            if start.as_next is not None and (ceiling is None or number < ceiling):
                # OCR renumbers a list downwards, so a higher number is more likely to be right.
                too_high = start.as_next > _DOUBT and (start.printed or 0) > number + 1
                offers.append((number + 1, start.as_next - _DOUBT * too_high))
            for given, gain in offers:
                if given not in grown or path.score + gain > grown[given].score:
                    grown[given] = _Path(path.score + gain, start, given, path)
        paths = dict(heapq.nlargest(_BEAM, grown.items(), key=lambda entry: entry[1].score))
    best: _Path | None = max(paths.values(), key=lambda path: path.score - gap(path.number, last + 1))
    chosen: list[Numbered] = []
    while best and best.start:
        # A number that was not read is sure only if the count runs on unbroken to one that was, or to the end.
        closed = (chosen[-1].sure and chosen[-1].number <= best.number + 1) if chosen else best.number >= last
        chosen.append(
            Numbered(best.start.index, best.number, best.start.printed, best.start.printed == best.number or closed)
        )
        best = best.before
    return chosen[::-1]
