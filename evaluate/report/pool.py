"""Runs become one list of distinct questions, with each model's attempts on them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..records import Mark, Question, Script
from .results import LEFT_OUT, MARKED, MISSING, UNDECIDED, Attempt, Item, Method, Override, RunInfo

WITHHELD, REFUSED, FILTERED = "it has no key", "refused", "every model scored 0"
OVERRIDE = "override"  # who gave a mark


@dataclass(frozen=True)
class MarkedRun:
    """What the store holds for the selected questions of one run."""

    info: RunInfo
    questions: Sequence[Question]
    scripts: Mapping[str, Sequence[Script]]  # by model; empty for a model that has no predictions
    methods: Mapping[str, Method] = field(default_factory=dict)
    withheld: frozenset[str] = frozenset()  # ids of the questions that have no key
    unselected: frozenset[str] = frozenset()  # ids of the paper's other questions
    evaluated: bool = True  # marking was tried, even if it gave no mark
    rules_only: frozenset[str] = frozenset()  # the models that were last marked without judges
    overrides: Mapping[tuple[str, str, int], Override] = field(default_factory=dict)  # by model, id and sample


@dataclass(frozen=True)
class Pool:
    items: tuple[Item, ...]
    attempts: Mapping[str, Sequence[tuple[Attempt, ...]]]  # model -> for each item, its samples


def identity(question: Question) -> Hashable:
    """Two papers may both call a question "1", and two runs may hold the same question."""
    return question.id, question.text


def pool_runs(runs: Sequence[MarkedRun], *, leave_out_refused: bool = False) -> Pool:
    """A question that was sat in several modes counts once: in e2e mode, or else in the first run that has it."""
    models = list(dict.fromkeys(model for run in runs for model in run.scripts))
    holders: dict[Hashable, list[tuple[MarkedRun, Question]]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.info.mode != "e2e"):
        for question in run.questions:
            held = holders[identity(question)]
            if not held or held[0][0].info.mode == run.info.mode:
                held.append((run, question))
    uses = Counter(held[0][1].id for held in holders.values())
    scripts = {(id(run), model): _by_question(run.scripts.get(model, ())) for run in runs for model in models}

    items = []
    attempts: dict[str, list[tuple[Attempt, ...]]] = {model: [] for model in models}
    for held in holders.values():
        first, question = held[0]
        key = question.id if uses[question.id] == 1 else f"{first.info.id}/{question.id}"
        items.append(Item(key, question, first.info.id, first.info.mode))
        for model in models:
            versions = [
                _attempts(key, run, scripts[id(run), model].get(asked.id) or [Script(asked, model)], leave_out_refused)
                for run, asked in held
            ]
            attempts[model].append(versions[0] if len(versions) == 1 else max(versions, key=_progress))
    return Pool(tuple(items), attempts)


def leave_out(samples: tuple[Attempt, ...], why: str) -> tuple[Attempt, ...]:
    return tuple(replace(attempt, state=LEFT_OUT, why_left_out=why) for attempt in samples)


def _by_question(scripts: Sequence[Script]) -> dict[str, list[Script]]:
    grouped = defaultdict(list)
    for script in sorted(scripts, key=lambda script: script.sample):
        grouped[script.question.id].append(script)
    return grouped


def _attempts(key: str, run: MarkedRun, scripts: Sequence[Script], leave_out_refused: bool) -> tuple[Attempt, ...]:
    samples = tuple(_attempt(key, run, script, leave_out_refused) for script in scripts)
    if len(samples) > 1 and any(attempt.state == MISSING for attempt in samples):
        # Rules mark right answers at once and leave the rest to the panel, so the samples marked so far would flatter.
        return tuple(replace(attempt, state=MISSING) for attempt in samples)
    return samples


def _attempt(key: str, run: MarkedRun, script: Script, leave_out_refused: bool) -> Attempt:
    if script.question.id in run.withheld:
        return Attempt(key, run.info.id, script, LEFT_OUT, WITHHELD)
    override = run.overrides.get((script.model, script.question.id, script.sample))
    if override:
        script = replace(script, mark=_overridden(script, override))
    elif script.reply and script.reply.refusal:
        if leave_out_refused:
            return Attempt(key, run.info.id, script, LEFT_OUT, REFUSED)
        script = replace(script, mark=script.mark or Mark(0.0, False, "", f"Refused: {script.reply.refusal}"))
    state = MARKED if script.mark else UNDECIDED if script.reply and script.model in run.rules_only else MISSING
    return Attempt(key, run.info.id, script, state, override=override)


def _overridden(script: Script, override: Override) -> Mark:
    return replace(
        script.mark or Mark(0.0, False, "", ""),
        points=override.points,
        correct=override.points >= script.question.points,
        reason=override.note or "Overridden.",
        marked_by=OVERRIDE,
    )


def _progress(samples: tuple[Attempt, ...]) -> tuple[int, ...]:
    return (
        sum(attempt.state not in (MISSING, UNDECIDED) for attempt in samples),
        sum(attempt.script.critique is not None for attempt in samples),
        sum(attempt.script.reply is not None for attempt in samples),
    )
