"""Runs become one list of distinct questions, with each model's attempts on them, and what counts is decided."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

from ..errors import InputError
from ..records import Mark, Question, Script, StepMarks
from .results import LEFT_OUT, MARKED, MISSING, UNDECIDED, Attempt, Item, Method, RunInfo

# Why a question is left out.
WITHHELD, REFUSED, FILTERED, UNFINISHED = (
    "it has no key",
    "refused",
    "every model scored 0",
    "a model did not finish it",
)
COUNTED_WRONG = "--missing zero"  # who gave a mark
BLENDED = "its replies came from more than one model, so none is scored"
MODES = ("e2e", "photo", "exam")  # a question counts in the first of these that it was asked in

Samples = tuple[Attempt, ...]


@dataclass(frozen=True)
class MarkedRun:
    """What the store holds for the selected questions of one run."""

    info: RunInfo
    questions: Sequence[Question]
    scripts: Mapping[str, Sequence[Script]]  # by model; empty for a model that has no predictions
    methods: Mapping[str, Method] = field(default_factory=dict)
    withheld: frozenset[str] = frozenset()  # ids of the questions that have no key
    evaluated: bool = True  # marking was tried, even if it gave no mark
    rules_only: frozenset[str] = frozenset()  # the models that were last marked without judges
    overlapping: frozenset[str] = frozenset()  # ids of the runs that share its replies: a split and its subjects
    unselected: frozenset[str] = frozenset()  # ids of the paper's other questions
    paper: Sequence[Question] = ()  # all that its source holds
    damaged: Collection[str] = ()  # ids of those that were left out for that
    is_a_file: bool = False  # and not a split of a dataset
    blends: Mapping[str, str] = field(default_factory=dict)  # by model: the different models that gave its replies


@dataclass(frozen=True)
class Filter:
    """`--enable-filtering`."""

    probability: float = 1.0
    refresh: bool = False  # draw anew where a choice is stored


@dataclass(frozen=True)
class Pool:
    items: tuple[Item, ...]
    attempts: Mapping[str, Sequence[Samples]]  # model -> its samples on each item

    def of_models(self, models: Collection[str]) -> "Pool":
        return Pool(self.items, {model: own for model, own in self.attempts.items() if model in models})

    @cached_property
    def counted(self) -> list[int]:
        """The places of the items that count for some model."""
        return [
            place
            for place, by_model in enumerate(zip(*self.attempts.values(), strict=True))
            if any(attempt.state != LEFT_OUT for samples in by_model for attempt in samples)
        ]

    @cached_property
    def languages(self) -> list[str]:
        return [_language(item) for item in self.items]

    @cached_property
    def clusters(self) -> list[int]:
        """A number for each item, which a question shares with its translations."""
        numbers: dict[Hashable, int] = {}
        originals = {item.question.id: item for item in self.items if "translation" not in item.question.extra}
        papers = {item.run.split for item in self.items}
        clusters = []
        for item, language in zip(self.items, self.languages, strict=True):
            name, paper = _without(language, item.question.id), _without(language, item.run.split or item.run.id)
            if name != item.question.id and item.key == item.question.id:
                paper = ""  # its id says enough
            elif "translation" in item.question.extra and paper not in papers:
                paper = originals.get(name, item).run.split
            clusters.append(numbers.setdefault((paper, name), len(numbers)))
        return clusters


def identity(question: Question) -> Hashable:
    """Two papers may both call a question "1", and two runs may hold the same question."""
    return question.id, question.text


def pool_runs(runs: Sequence[MarkedRun], *, leave_out_refused: bool = False) -> Pool:
    models = list(dict.fromkeys(model for run in runs for model in run.scripts))
    holders: dict[Hashable, list[tuple[MarkedRun, Question]]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: MODES.index(run.info.mode)):
        for question in run.questions:
            held = holders[identity(question)]
            if not held or held[0][0].info.mode == run.info.mode:
                held.append((run, question))
    uses = Counter(held[0][1].id for held in holders.values())
    items = tuple(
        Item(question.id if uses[question.id] == 1 else f"{run.info.id}/{question.id}", question, run.info)
        for (run, question), *_ in holders.values()
    )

    attempts: dict[str, list[Samples]] = {model: [] for model in models}
    for model, own in attempts.items():
        scripts = {run.info.id: _by_question(run.scripts.get(model, ())) for run in runs}
        for item, held in zip(items, holders.values(), strict=True):
            versions = [
                tuple([_attempt(item.key, run, script, leave_out_refused) for script in stored])
                for run, question in held
                for stored in [scripts[run.info.id].get(question.id) or [Script(question, model)]]
            ]
            own.append(versions[0] if len(versions) == 1 else _fullest(versions))
        if any(model in run.blends for run in runs):
            own[:] = [tuple(map(_unattributed, samples)) for samples in own]
    return Pool(items, attempts)


def _unattributed(attempt: Attempt) -> Attempt:
    """Nothing says which of a blend's replies are those of the model that its name now stands for."""
    if attempt.why_left_out == WITHHELD:
        return attempt
    script = attempt.script
    unknown = Script(script.question, script.model, script.sample, spend=script.spend, problem=BLENDED)
    return Attempt(attempt.key, attempt.run, unknown, MISSING)


def _by_question(scripts: Sequence[Script]) -> dict[str, list[Script]]:
    grouped = defaultdict(list)
    for script in sorted(scripts, key=lambda script: script.sample):
        grouped[script.question.id].append(script)
    return grouped


def _attempt(key: str, run: MarkedRun, stored: Script, leave_out_refused: bool) -> Attempt:
    if stored.question.id in run.withheld:
        return Attempt(key, run.info.id, stored, LEFT_OUT, WITHHELD)
    script = stored.corrected()
    uncorrected = None if script is stored else stored
    if leave_out_refused and script.mark and script.reply and script.reply.refusal and not uncorrected:
        return Attempt(key, run.info.id, script, LEFT_OUT, REFUSED)
    is_undecided = script.reply and script.model in run.rules_only
    state = MARKED if script.mark else UNDECIDED if is_undecided else MISSING
    return Attempt(key, run.info.id, script, state, "", uncorrected)


def _fullest(versions: Sequence[Samples]) -> Samples:
    """Of one model's attempts on one question in several runs. They must agree, or the runs' order would decide."""
    for first, second in combinations(versions, 2):
        for one, other in zip(first, second, strict=False):
            for verb, mine, theirs in zip(("answered", "was marked on"), _facts(one), _facts(other), strict=True):
                if any(None not in pair and pair[0] != pair[1] for pair in zip(mine, theirs, strict=True)):
                    runs = " and ".join(sorted([one.run, other.run]))
                    raise InputError(
                        f"The runs {runs} cannot be pooled: in them, {one.script.model} {verb} the same question "
                        f"({one.key}) differently. Name only one of them. To average several samples of a question, "
                        "solve with --repeats."
                    )
    return max(
        versions,
        key=lambda samples: [
            sum(not attempt.is_unknown for attempt in samples),
            sum(attempt.script.critique is not None for attempt in samples),
            sum(attempt.script.steps is not None for attempt in samples),
            sum(attempt.script.reply is not None for attempt in samples),
            samples[0].run,
        ],
    )


def _facts(attempt: Attempt) -> tuple[tuple[object, ...], tuple[object, ...]]:
    reply, mark, critique = attempt.script.reply, attempt.script.mark, attempt.script.critique
    return (reply and reply.text,), (mark and mark.points, critique and critique.errors)


def _language(item: Item) -> str:
    """As the id, a `language` field or the split's name says. `translate` leaves a `translation` field."""
    extra = item.question.extra
    if found := re.match(r"(zh|en)[_-]", item.question.id) or re.match(r"(zh|en)[_-]", item.run.split):
        return found[1]
    return "en" if "translation" in extra else str(extra.get("language") or "").lower()


def _without(language: str, name: str) -> str:
    """`en_2603_math_7` without `en` is `2603_math_7`, and `paper.en` is `paper`."""
    if not language:
        return name
    return re.sub(rf"(?i)^{re.escape(language)}[._-]|[._-]{re.escape(language)}(?![^._-])", "", name, count=1)


# What counts


def with_missing_settled(pool: Pool, rule: str | None) -> Pool:
    """`--missing`. A model that has no reply at all was not run, so it stays missing, and costs the others nothing."""
    if rule is None:
        return pool
    started = [
        model for model, own in pool.attempts.items() if any(one.script.reply for samples in own for one in samples)
    ]
    in_steps = {model for model in started if any(one.script.steps for own in pool.attempts[model] for one in own)}
    critiqued = {model for model in started if any(one.script.critique for own in pool.attempts[model] for one in own)}

    def critic_failed(attempt: Attempt) -> bool:
        """Critiques are optional, so only one that was asked for is unfinished, and only beside others that came."""
        script = attempt.script
        return script.model in critiqued and attempt.state == MARKED and script.critic_failed and not script.critique

    def zeroed(attempt: Attempt) -> Attempt:
        attempt = replace(attempt, lacks_critique=True) if critic_failed(attempt) else _counted_wrong(attempt)
        return _with_no_steps_earned(attempt) if attempt.script.model in in_steps else attempt

    if rule == "zero":
        zeros = {model: [tuple(map(zeroed, samples)) for samples in pool.attempts[model]] for model in started}
        return Pool(pool.items, {**pool.attempts, **zeros})

    def settled(place: int, samples: Samples) -> Samples:
        is_unfinished = any(
            one.is_unknown or critic_failed(one) or (model in in_steps and _lacks_steps(one))
            for model in started
            for one in pool.attempts[model][place]
        )
        return _left_out(samples, UNFINISHED) if is_unfinished else samples

    return _changed(pool, settled)


def _lacks_steps(attempt: Attempt) -> bool:
    return attempt.state != LEFT_OUT and attempt.script.step_points is None


def _counted_wrong(attempt: Attempt) -> Attempt:
    if not attempt.is_unknown:
        return attempt
    reason = f"It has no mark, and counts as wrong. {attempt.script.problem}".strip()
    mark = Mark(0.0, False, "", reason, COUNTED_WRONG)
    return replace(attempt, script=replace(attempt.script, mark=mark), state=MARKED)


def _with_no_steps_earned(attempt: Attempt) -> Attempt:
    if not _lacks_steps(attempt):
        return attempt
    reason = f"It has no step marks, and counts as 0. {attempt.script.problem}".strip()
    return replace(attempt, script=replace(attempt.script, steps=StepMarks(0.0, COUNTED_WRONG, reason)))


def filtered(pool: Pool, rule: Filter) -> Pool:
    """Each script's `excluded` is then the choice to store. A model that has marks on nothing has no say."""
    voters = [own for own in pool.attempts.values() if any(samples[0].script.mark for samples in own)]
    choices = [
        _is_excluded(item, [attempt for own in voters for attempt in own[place]], rule)
        for place, item in enumerate(pool.items)
    ]

    def chosen(place: int, samples: Samples) -> Samples:
        choice = choices[place]
        if any(attempt.script.excluded != choice for attempt in samples):
            samples = tuple(replace(one, script=replace(one.script, excluded=choice)) for one in samples)
        return _left_out(samples, FILTERED) if choice else samples

    return _changed(pool, chosen)


def _is_excluded(item: Item, attempts: Sequence[Attempt], rule: Filter) -> bool | None:
    stored = [attempt.script.excluded for attempt in attempts if attempt.script.excluded is not None]
    if stored and not rule.refresh:
        return any(stored)
    if any(attempt.script.mark and (attempt.script.mark.points or attempt.script.mark.correct) for attempt in attempts):
        return False
    if not attempts or any(attempt.is_unknown or attempt.why_left_out == WITHHELD for attempt in attempts):
        return False if stored else None  # a model that has no mark yet has not scored 0
    # Seeded by the question, so that the draw does not depend on what else is selected.
    digest = hashlib.sha256(item.question.id.encode("utf-8", "backslashreplace")).digest()
    return int.from_bytes(digest[:6], "big") / 2**48 < rule.probability


def _changed(pool: Pool, change: Callable[[int, Samples], Samples]) -> Pool:
    return Pool(pool.items, {model: list(map(change, range(len(own)), own)) for model, own in pool.attempts.items()})


def _left_out(samples: Samples, why: str) -> Samples:
    return tuple(replace(attempt, state=LEFT_OUT, why_left_out=why) for attempt in samples)
