"""What a table shows beside its leaderboard: breakdowns, contrasts, training curves, and checks on the marks."""

import functools
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from ..dates import Period
from ..errors import InputError
from ..grading import choice_key, find_boxes
from ..grading.keys import read_letters
from ..questions.fields import as_dict
from ..records import Question, Script
from ..terminal import some
from .pool import COUNTED_WRONG, Pool, identity
from .results import (
    Breakdown,
    Checkpoint,
    Comparison,
    Contrast,
    Group,
    Item,
    PanelAgreement,
    Row,
    SuspectKey,
    Verifier,
)
from .scores import Places, Scoreboard, paired_difference
from .statistics import krippendorff_alpha

PAPER_SUBSETS = ("complex_layout", "rigorous_process", "long_reason")
TOPIC, DATE = "knowledge point", "date"
DIVISIONS = ("subject", "split", "mode")  # what a paper quotes, so these are ranked
FILTERS = (*DIVISIONS, DATE)  # of the public page
MOST_RANKED_GROUPS = 40  # of `--group-by`
MOST_MONTHS = 24  # beyond which dates are grouped by year

Grouping = Callable[[Item], Iterable[str]]


# Breakdowns


def _subsets(item: Item) -> list[str]:
    question = item.question
    listed = question.extra.get("subset")
    names = [*(listed if isinstance(listed, list | tuple) else ()), *PAPER_SUBSETS]
    names += [name for name, value in question.extra.items() if value is True]
    return [name for name in names if isinstance(name, str) and question.in_subset(name)]


_GROUPINGS: Mapping[str, Grouping] = {
    "subject": lambda item: [item.question.subject],
    "split": lambda item: [item.run.split or item.run.id],
    "question type": lambda item: [item.question.kind],
    "figures": lambda item: ["with figures" if item.question.images else "without figures"],
    "subset": _subsets,
    "run": lambda item: [item.run.id],
    TOPIC: lambda item: re.split("[;；]", item.question.knowledge_points),
}


def break_down(
    board: Scoreboard, modes: Mapping[str, Scoreboard], ranked_by: str, fields: Sequence[str]
) -> tuple[Breakdown, ...]:
    """Each of `modes` has every question that was asked in it, where the table counts a question in only one."""
    groupings = {**_GROUPINGS, DATE: _by_period(board.pool.items)}
    groupings |= {name: _by_field(name) for name in fields if name not in groupings}
    breakdowns = []
    for by, grouping in groupings.items():
        members = _members(board, grouping)
        is_main = by in DIVISIONS or by in fields
        if not members or (not is_main and all(len(places) == len(board.everything) for places in members.values())):
            continue  # it would only repeat the leaderboard
        is_ranked = is_main and len(members) <= MOST_RANKED_GROUPS
        names = sorted(members, key=_natural)
        if not (is_ranked or by in (DATE, "year")):
            names.sort(key={name: -len(places) for name, places in members.items()}.__getitem__)
        groups = {name: board.group(members[name], ranked_by if is_ranked else None) for name in names}
        breakdowns.append(Breakdown(by, groups, is_ranked, requested=by in fields))
    by_mode = {mode: own.group(own.everything, ranked_by) for mode, own in modes.items()}
    return (*(one for one in breakdowns if one.by != "mode"), Breakdown("mode", by_mode, True, "mode" in fields))


def check_fields(fields: Sequence[str], questions: Sequence[Question]) -> None:
    """Those of `--group-by`."""
    known = dict.fromkeys([*FILTERS, "run"])
    for question in questions if fields else ():
        known |= dict.fromkeys(name for name, value in _fields(question).items() if value not in (None, "", []))
    for name in fields:
        if name not in known or (name == DATE and "year" not in known):
            others = some([one for one in known if one != name], 30)
            raise InputError(f"No question has the field {name!r}. Give --group-by one of these: {others}.")


def _fields(question: Question) -> dict[str, Any]:
    date = question.date
    return as_dict(question) | ({"year": date.first.year} if date and date.first.year == date.last.year else {})


def _by_field(name: str) -> Grouping:
    def groups(item: Item) -> list[str]:
        value = _fields(item.question).get(name)
        values = value if isinstance(value, list | tuple) else [value]
        texts = [f"{one:g}" if isinstance(one, float) else str(one)[:200] for one in values if one not in (None, "")]
        return texts or ["(none)"]

    return _GROUPINGS[TOPIC] if name == "knowledge_points" else groups


def _by_period(items: Sequence[Item]) -> Grouping:
    """By month if the dates tell their months and those are few, and otherwise by year."""
    dates = {date for item in items if (date := item.question.date) and date.first.year == date.last.year}
    months = {date: f"{date.first:%Y-%m}" for date in dates if date.first.month == date.last.month}
    is_monthly = len(months) == len(dates) and len(set(months.values())) <= MOST_MONTHS
    names: Mapping[Period | None, str] = {date: months[date] if is_monthly else str(date.first.year) for date in dates}
    return lambda item: [names.get(item.question.date, "")]


def _members(board: Scoreboard, grouping: Grouping) -> dict[str, Places]:
    members = defaultdict(list)
    for place in board.everything.tolist():
        for name in {name.strip() for name in grouping(board.pool.items[place])} - {""}:
            members[name].append(place)
    return {name: np.array(places, dtype=np.intp) for name, places in members.items()}


def _natural(name: str) -> list[Any]:
    """A key that sorts 9 before 10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"([0-9]{1,18})", name))]


def filtered_views(board: Scoreboard, modes: Mapping[str, Scoreboard], ranked_by: str) -> dict[tuple[str, ...], Group]:
    """A leaderboard for each choice of `FILTERS` that leaves a question. An empty value is no filter."""
    views: dict[tuple[str, ...], Group] = {}
    for mode, own in {"": board, **(modes if len(modes) > 1 else {})}.items():
        periods = dict(sorted(_members(own, _by_period(own.pool.items)).items()))
        later = {
            f"{name} and later": np.concatenate([periods[other] for other in periods if other >= name])
            for name in list(periods)[1:-1]
        }
        choices = [
            {"": own.everything, **members}
            for members in (_members(own, _GROUPINGS["subject"]), _members(own, _GROUPINGS["split"]), periods | later)
        ]
        for subject, split, date in itertools.product(*choices):
            places = functools.reduce(np.intersect1d, (choices[0][subject], choices[1][split], choices[2][date]))
            if len(places):
                views[subject, split, mode, date] = own.group(places, ranked_by)
    return views


# Each model against itself


def contrasts(board: Scoreboard, modes: Mapping[str, Scoreboard], models: Sequence[str]) -> Iterator[Contrast]:
    pool = board.pool
    translated = {cluster for cluster, language in zip(pool.clusters, pool.languages, strict=True) if language == "en"}
    for model in models if translated else ():
        results: dict[str, dict[Hashable, float]] = {"zh": {}, "en": {}}
        for place, right in _accuracies(board, model).items():
            language = pool.languages[place] or "zh"  # that of a paper that `translate` was given
            results.get(language, {})[pool.clusters[place], pool.items[place].run.mode] = right
        yield from _paired("language", model, results)
    for model in models:
        for pair in itertools.combinations(modes, 2):
            results = {
                mode: {
                    identity(own.pool.items[place].question): right for place, right in _accuracies(own, model).items()
                }
                for mode in pair
                for own in [modes[mode]]
            }
            yield from _paired("mode", model, results)


def _accuracies(board: Scoreboard, model: str) -> dict[int, float]:
    if model not in board.complete:
        return {}
    earned, row = board.earned("accuracy"), board.models.index(model)
    places = np.flatnonzero(earned.possible[row])
    return dict(zip(places.tolist(), earned.least[row, places].tolist(), strict=True))


def _paired(kind: str, model: str, results: Mapping[str, Mapping[Hashable, float]]) -> Iterator[Contrast]:
    first, second = results
    if shared := [question for question in results[first] if question in results[second]]:
        one, two = (np.array([results[name][question] for question in shared]) for name in (first, second))
        gap, p_value = paired_difference(two - one, np.ones(len(shared)))
        before, after = 100 * float(one.mean()), 100 * float(two.mean())
        yield Contrast(kind, model, first, second, before, after, len(shared), gap, p_value)


def training_curves(rows: Sequence[Row], comparisons: Sequence[Comparison]) -> dict[str, tuple[Checkpoint, ...]]:
    """`comparisons` are those on the score that ranks."""
    wins = {
        (pair.first, pair.second) if pair.difference.value > 0 else (pair.second, pair.first)
        for pair in comparisons
        if pair.difference and not pair.tied
    }
    series = defaultdict(list)
    for row in rows:
        if row.method.step is not None:
            series[row.method.series].append((row.method.step, row.model))
    return {
        name: tuple(
            Checkpoint(
                step,
                model,
                above=tuple(other for other, rival in sorted(steps) if (model, rival) in wins),
                below=tuple(other for other, rival in sorted(steps) if (rival, model) in wins),
            )
            for step, model in sorted(steps)
        )
        for name, steps in sorted(series.items())
        if len(steps) > 1
    }


# How far the marks can be trusted


def panel_agreement(pool: Pool) -> PanelAgreement | None:
    panels = [
        {vote.verifier: vote.right / vote.parts for vote in attempt.script.mark.votes}
        for questions in pool.attempts.values()
        for samples in questions
        for attempt in samples
        if attempt.script.mark and attempt.script.mark.votes
    ]
    if not panels:
        return None
    awards, leniency, agreement = defaultdict(list), defaultdict(list), defaultdict(list)
    for votes in panels:
        for name, award in votes.items():
            awards[name].append(award)
            if others := [vote for other, vote in votes.items() if other != name]:
                leniency[name].append(award - sum(others) / len(others))
                agreement[name].append(others.count(award) / len(others))
    verifiers = tuple(
        Verifier(name, len(given), 100 * fmean(given), _percent(leniency[name]), _percent(agreement[name]))
        for name, given in sorted(awards.items())
    )
    shared = [list(votes.values()) for votes in panels if len(votes) > 1]
    unanimous = _percent([float(len(set(votes)) == 1) for votes in shared])
    return PanelAgreement(len(shared), unanimous, krippendorff_alpha(shared), verifiers)


def suspect_keys(pool: Pool) -> tuple[SuspectKey, ...]:
    """Questions where more than half of the models, and at least two, first gave one answer that was marked wrong."""
    suspects = []
    for item, *by_model in zip(pool.items, *pool.attempts.values(), strict=True):
        scripts = [samples[0].script for samples in by_model]
        marked = [script for script in scripts if script.mark and script.mark.marked_by != COUNTED_WRONG]
        wrong = [script for script in marked if script.mark and not script.mark.correct]
        needed = max(2, len(marked) // 2 + 1)
        if len(wrong) < needed:
            continue
        alike, is_choice = defaultdict(list), bool(choice_key(item.question))
        for script in wrong:
            if answer := _answer(script):
                alike[_plain(answer, is_choice)].append((script.model, answer))
        most = max(alike.values(), key=len, default=[])
        if len(most) >= needed:
            suspects.append(SuspectKey(item, most[0][1], tuple(model for model, _ in most), len(marked)))
    return tuple(sorted(suspects, key=lambda suspect: -len(suspect.models) / suspect.answered))


def _answer(script: Script) -> str:
    """The original release does not store what it read, so its replies are read here."""
    if script.mark and script.mark.extracted:
        return script.mark.extracted
    return "; ".join(find_boxes(script.reply.text)) if script.reply else ""


@functools.lru_cache(maxsize=4096)
def _plain(answer: str, is_choice: bool) -> str:
    if is_choice and (letters := read_letters(answer)):
        return "".join(sorted(letters))
    answer = re.sub(r"\\[dt]frac", r"\\frac", unicodedata.normalize("NFKC", answer))
    return re.sub(r"[\s$]|\\[,;! ]|\\(?:left|right)(?![a-z])", "", answer)


def _percent(shares: list[float]) -> float | None:
    return 100 * fmean(shares) if shares else None
