"""The audit: which replies a person is asked to mark, which of those marks count, and the scores that they correct.

Each judged reply has a place in a seeded order that depends on that reply alone. So the replies that lead the order are
a random sample of any table that they are in, whatever other questions and models it has.
"""

import hashlib
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..grading.keys import written_parts
from ..records import PANEL, READER, Mark, Scheme, Script, StepMarks
from .pool import Pool
from .prediction_powered import Marked, corrected_score, mean_error
from .results import LEFT_OUT, Attempt, Audit, AuditedScore, Estimate, JudgeCheck, Notice, Row

FEWEST_MARKS = 2
_BLOCK = 10  # rows, within which the models take their turns in a random order


@dataclass(frozen=True)
class Kind:
    """What a person's points are for. A row's code starts with its letter, so the two are never mixed."""

    name: str
    letter: str
    prefix: str  # of its columns in a table
    scores: tuple[str, ...]

    def mark_of(self, script: Script) -> Mark | StepMarks | None:
        return script.steps if self is STEPS else script.mark

    def scheme_of(self, script: Script) -> Scheme:
        """The same whatever the judges found."""
        if self is not STEPS:
            return Scheme()
        own = script.question.marking_scheme
        return script.steps.scheme if script.steps and not own else Scheme(own)

    def code_of(self, script: Script) -> str:
        """A digest of all that the person sees and that decides the mark. A mark lapses when any of it changes."""
        question = script.question
        scheme = self.scheme_of(script).step_ids
        facts = question.text, repr(question.points + 0.0), *written_parts(question), *scheme, str(script.sample)
        return f"{self.letter}-{_digest(*facts, script.reply.text if script.reply else '')[:10]}"


FINAL_ANSWERS = Kind("final answers", "F", "", ("outcome_score", "accuracy"))
STEPS = Kind("steps", "S", "steps_", ("step_score",))
KINDS = {kind.letter: kind for kind in (FINAL_ANSWERS, STEPS)}


def out_of(script: Script) -> float:
    """A question that is worth no points can still be right."""
    return script.question.points or 1.0


@dataclass(frozen=True, eq=False)
class Judged:
    """A reply that judges marked."""

    attempt: Attempt
    script: Script  # without its overrides, which a person picked, so that they are no random sample
    code: str

    @property
    def points(self) -> float | None:
        """The person's."""
        mark = self.script.audit_mark(self.code)
        return mark.points if mark else None


def judged_replies(attempts: Iterable[Attempt], kind: Kind) -> list[Judged]:
    return [
        Judged(attempt, script, kind.code_of(script))
        for attempt in attempts
        for script in [attempt.uncorrected or attempt.script]
        if attempt.state != LEFT_OUT and (mark := kind.mark_of(script)) and mark.marked_by in (PANEL, READER)
    ]


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode("utf-8", "surrogatepass")).hexdigest()


def _in_order(replies: Iterable[Judged], seed: int) -> list[Judged]:
    return sorted(replies, key=lambda reply: _digest(str(seed), reply.code))


# Drawing


def draw(by_model: Mapping[str, Sequence[Judged]], size: int, seed: int) -> dict[str, list[Judged]]:
    """The sheet's codes in order, shared evenly among the models. Models that gave the same reply share its row."""
    orders = {model: _in_order(replies, seed) for model, replies in by_model.items() if replies}
    waiting = {model: iter(order) for model, order in orders.items()}
    rows: dict[str, list[Judged]] = {}
    for model in _turns(list(orders), max(map(len, orders.values())), seed):
        if len(rows) < size and (reply := next(waiting[model], None)):
            rows[reply.code] = []
    for order in orders.values():
        for reply in itertools.takewhile(lambda reply: reply.code in rows, order):
            rows[reply.code].append(reply)
    return rows


def _turns(models: Sequence[str], rounds: int, seed: int) -> Iterator[str]:
    """A fixed rotation would tell whose reply a row is."""
    each = math.ceil(_BLOCK / len(models))
    for start in range(0, rounds, each):
        turns = itertools.product(range(start, start + each), models)
        yield from (model for _, model in sorted(turns, key=lambda turn: _digest(*map(str, (seed, *turn)))))


def sheet_name(codes: Iterable[str]) -> str:
    return _digest(*codes)[:10]


# Which marks count


def _random_samples(by_model: Mapping[str, Sequence[Judged]]) -> tuple[dict[str, list[Judged]], list[str]]:
    """Each model's marked replies up to the first gap, and the codes of the sheets' gaps that have marks below them.

    Whoever leaves a row empty may be skipping the hard ones. A reply that was never drawn is a gap too.
    """
    sheets = defaultdict(list)
    for reply in itertools.chain(*by_model.values()):
        for drawn in (one for one in reply.script.audit_draws if one.code == reply.code):
            sheets[drawn.sheet, drawn.seed].append((drawn.row, reply.points is not None, reply.code))
    usable: dict[int, set[str]] = defaultdict(set)  # by seed
    gaps = []
    for (_, seed), rows in sheets.items():
        rows.sort()
        filled = next((place for place, (_, is_marked, _) in enumerate(rows) if not is_marked), len(rows))
        usable[seed] |= {code for _, _, code in rows[:filled]}
        if any(is_marked for _, is_marked, _ in rows[filled:]):
            gaps.append(f"row {rows[filled][0]} ({rows[filled][2]})")

    def leading(replies: Sequence[Judged], seed: int) -> list[Judged]:
        order = _in_order(replies, seed)
        return list(itertools.takewhile(lambda reply: reply.points is not None and reply.code in usable[seed], order))

    samples = {
        model: max((leading(replies, seed) for seed in sorted(usable)), key=len, default=[])
        for model, replies in by_model.items()
    }
    return samples, list(dict.fromkeys(gaps))


# The corrected scores


def with_audits(rows: Sequence[Row], pool: Pool) -> tuple[list[Row], list[Audit], list[Notice]]:
    """The rows with the figures of each audit that has marks, what else it found, and why a figure is lacking."""
    audits: list[Audit] = []
    notices: list[Notice] = []
    letters = {mark.code[0] for row in rows for attempt in row.attempts for mark in attempt.script.audit_marks}
    clusters = {item.key: cluster for item, cluster in zip(pool.items, pool.clusters, strict=True)}
    for kind in (kind for letter, kind in KINDS.items() if letter in letters):
        judged = {row.model: judged_replies(row.attempts, kind) for row in rows}
        samples, gaps = _random_samples(judged)
        notices += _unused(kind, judged, samples, gaps)
        scores: list[AuditedScore] = []
        lacking = defaultdict(list)
        for row in rows:
            if why := _why_not_corrected(row, kind, len(samples[row.model]), len(judged[row.model])):
                lacking[why].append(row.model)
            else:
                scores += _corrected(row, kind, judged[row.model], samples[row.model], clusters)
        notices += [
            Notice(f"The audit of {kind.name} corrects no score of {', '.join(models)}: {why}", (), cure)
            for (why, cure), models in lacking.items()
        ]
        marks = len({reply.code for sample in samples.values() for reply in sample})
        audits.append(Audit(kind.name, marks, tuple(scores), tuple(_checks(kind, samples))))
        rows = [
            replace(row, figures={**row.figures, **_figures(kind, audits[-1], row.model, len(samples[row.model]))})
            for row in rows
        ]
    return list(rows), [audit for audit in audits if audit.marks], notices


def _unused(
    kind: Kind, judged: Mapping[str, Sequence[Judged]], samples: Mapping[str, Sequence[Judged]], gaps: Sequence[str]
) -> Iterator[Notice]:
    marked = {reply.code for replies in judged.values() for reply in replies if reply.points is not None}
    if count := len(marked - {reply.code for sample in samples.values() for reply in sample}):
        text = f"Audit marks of {kind.name} that follow a gap in the drawn order ({count}) are not used"
        if gaps:
            yield Notice(text, (), f"They are stored, and count once {' and '.join(gaps[:3])} has its points.")
        else:
            cure = "The table has replies that they were not drawn from. Run audit on it, and fill in the empty rows."
            yield Notice(text, (), cure)


def _why_not_corrected(row: Row, kind: Kind, marks: int, judged: int) -> tuple[str, str] | None:
    """The reason and its cure."""
    scripts = (attempt.uncorrected or attempt.script for attempt in row.attempts if attempt.state != LEFT_OUT)
    if all(row.figures.get(name) is None for name in kind.scores) or not all(map(kind.mark_of, scripts)):
        return "some replies lack the mark of a rule or a judge", "Finish the run."
    if marks < min(FEWEST_MARKS, judged):
        cure = f"Each model is corrected by its own sample, so run audit{' --steps' * (kind is STEPS)} for it."
        return "too few of its judged replies are audited", cure
    return None


def _corrected(
    row: Row, kind: Kind, judged: Sequence[Judged], sample: Sequence[Judged], clusters: Mapping[str, int]
) -> Iterator[AuditedScore]:
    attempts = [attempt for attempt in row.attempts if attempt.state != LEFT_OUT]
    scripts = [attempt.uncorrected or attempt.script for attempt in attempts]
    marks = [mark for script in scripts if (mark := kind.mark_of(script))]
    persons, is_judged = {id(one.attempt): one.points for one in sample}, {id(one.attempt) for one in judged}
    _, item, samples = np.unique([attempt.key for attempt in attempts], return_inverse=True, return_counts=True)
    most = np.array(list(map(out_of, scripts)))
    by_points = Marked(
        worth=np.array([script.question.points for script in scripts]) / samples[item],
        given=np.array([mark.points for mark in marks]) / most,
        audited=np.array([persons.get(id(attempt)) for attempt in attempts], dtype=float) / most,
        is_judged=np.array([id(attempt) in is_judged for attempt in attempts]),
        cluster=np.array([clusters[attempt.key] for attempt in attempts]),
    )
    by_questions = replace(
        by_points,
        worth=1 / samples[item],
        given=np.array([bool(script.mark and script.mark.correct) for script in scripts], dtype=float),
        audited=np.floor(by_points.audited + 1e-9),
        is_accuracy=True,
    )
    for name in (name for name in kind.scores if row.figures[name] is not None):
        found = corrected_score(by_questions if name == "accuracy" else by_points)
        estimate = Estimate(*(round(100 * share, 10) for share in (found.value, found.low, found.high)))
        narrowing = 100 * (1 - found.narrowest / (found.high - found.low))
        yield AuditedScore(row.model, name, estimate, len(sample), len(judged), found.marks_to_halve, narrowing)


def _checks(kind: Kind, samples: Mapping[str, Sequence[Judged]]) -> Iterator[JudgeCheck]:
    """The judges together and then each, on all the audited replies and then on each model's."""
    seen: dict[str, dict[str, dict[str, tuple[float, float]]]] = defaultdict(lambda: defaultdict(dict))
    has_several = sum(map(bool, samples.values())) > 1
    for model, sample in samples.items():
        for reply in (reply for reply in sample if reply.script.question.points):
            for judge, points in _judges_points(kind, reply.script).items():
                for whose in ("", model) if has_several else ("",):
                    seen[judge][whose][reply.code] = points - (reply.points or 0), reply.script.question.points
    for judge in sorted(seen):
        for whose, pairs in seen[judge].items():
            excess, worth = np.array(list(pairs.values())).T
            bias = Estimate(*(100 * share for share in mean_error(excess / worth, worth)))
            yield JudgeCheck(judge, whose, len(pairs), 100 * float((np.abs(excess) < 0.011).mean()), bias)


def _judges_points(kind: Kind, script: Script) -> dict[str, float]:
    """By judge, and under "" the mark that they gave together."""
    given, mark = kind.mark_of(script), script.mark
    assert given and mark
    if mark.reading and not given.votes:
        return {"": given.points, f"{mark.reading.reader} as reader": given.points}
    return {"": given.points, **{vote.verifier: vote.points for vote in given.votes or mark.votes}}


def _figures(kind: Kind, audit: Audit, model: str, marks: int) -> dict[str, float | None]:
    together = [check for check in audit.judges if not check.judge]
    own = next((check for check in together if check.model == model or (marks and not together[1:])), None)
    figures = {
        f"{kind.prefix}audited": marks,
        f"{kind.prefix}audit_agreement": own.agreement if own else None,
        f"{kind.prefix}audit_bias": own.bias.value if own else None,
    }
    for name in kind.scores:
        found = next((one for one in audit.scores if (one.model, one.figure) == (model, name)), None)
        values = (*vars(found.corrected).values(), found.marks_to_halve) if found else (None,) * 4
        suffixes = "corrected", "corrected_low", "corrected_high", "marks_to_halve"
        figures |= {f"{name}_{suffix}": value for suffix, value in zip(suffixes, values, strict=True)}
    return figures
