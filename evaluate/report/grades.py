"""The exam grade, such as 118 of 150: a whole paper's step marks, added up by the paper's own rules."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..grading.steps import steps_from_mark
from ..questions.scans import stated_number
from ..questions.values import read_truth
from ..records import Question, Script, finite_number
from ..terminal import some
from .pool import MarkedRun, Pool, Samples, identity
from .results import ORIGINAL, ExamPaper, Grade, Row, Sitting

NEEDS_STEPS = "it needs marks for steps. Run evaluate --steps"
_Choice = list[Question]  # the questions that a candidate answers together, in an elective group
_Credits = dict[tuple[object, ...], float | None]  # what each answer earns, since many models give the same


class _NoGradeError(Exception):
    """Says why, as the rest of a sentence about the paper."""


@dataclass(frozen=True)
class _Rules:
    compulsory: Sequence[Question]
    electives: Sequence[tuple[Sequence[_Choice], int]]  # each group's choices as printed, and how many of them count
    total: float


def with_grades(rows: Sequence[Row], runs: Sequence[MarkedRun], pool: Pool) -> tuple[list[Row], tuple[ExamPaper, ...]]:
    """The rows, with the sum over the table's papers if each has a grade; and the papers, if any could have one."""
    has_steps = "step_score" in rows[0].figures
    places = {identity(item.question): place for place, item in enumerate(pool.items)}
    sources: defaultdict[str, list[MarkedRun]] = defaultdict(list)  # a split's subjects are runs of their own
    for run in runs:
        sources[run.info.split or run.info.id].append(run)
    groups = [(source, *group) for source, own in sources.items() for group in _by_paper(own).items()]
    uses = Counter(name for _, name, _ in groups)
    papers = []
    for source, name, questions in groups:
        title = f"{source}: {name}" if name and uses[name] > 1 else name or source
        is_a_file = all(run.is_a_file and len(run.paper) == len(questions) for run in sources[source])
        is_wanted = has_steps or _stated(questions, "paper_questions")
        if is_wanted or is_a_file:
            paper = _graded(title, questions, sources[source], is_a_file, rows, pool, places)
            papers += [paper] if paper.keys and (is_wanted or paper.has_a_grade) else []
    if not (has_steps or any(paper.has_a_grade for paper in papers)):
        return list(rows), tuple(paper for paper in papers if paper.total)  # so that the user learns of --steps
    is_all = sum(len(paper.keys) for paper in papers) >= len(pool.items) and all(paper.total for paper in papers)
    total = math.fsum(paper.total or 0 for paper in papers) if is_all else None

    def figures(model: str) -> dict[str, float | None]:
        grades = [paper.grades[model].points for paper in papers] if total else [None]
        return {"exam_grade": None if None in grades else math.fsum(filter(None, grades)), "exam_total": total}

    return [replace(row, figures={**row.figures, **figures(row.model)}) for row in rows], tuple(papers)


def _by_paper(runs: Sequence[MarkedRun]) -> dict[str, list[Question]]:
    """All that the source holds of each paper, selected or not."""
    papers: defaultdict[str, dict[object, Question]] = defaultdict(dict)
    for question in (question for run in runs for question in run.paper or run.questions):
        papers[_text(question, "paper")][identity(question)] = question
    return {name: list(questions.values()) for name, questions in papers.items()}


def _graded(
    name: str,
    questions: Sequence[Question],
    runs: Sequence[MarkedRun],
    is_a_file: bool,
    rows: Sequence[Row],
    pool: Pool,
    places: Mapping[object, int],
) -> ExamPaper:
    questions = _in_printed_order(questions)
    own = {question.id: places[identity(question)] for question in questions if identity(question) in places}
    items = [pool.items[place] for place in own.values()]
    paper = ExamPaper(name, tuple(one.key for one in items), tuple(stated_number(one.question) or "" for one in items))
    try:
        _check_is_whole(questions, is_a_file)
        rules = _with_what_is_marked(_rules(questions), runs, set(own))
    except _NoGradeError as error:
        return replace(paper, why_none=str(error))
    credits: _Credits = {}
    grades = {
        row.model: _grade(rules, {name: pool.attempts[row.model][place] for name, place in own.items()}, row, credits)
        for row in rows
    }
    return replace(paper, total=rules.total, grades=grades)


# What the paper is


def _check_is_whole(questions: Sequence[Question], is_a_file: bool) -> None:
    """A file that does not say how many questions its paper has is that paper, unless its numbers or dates deny it."""
    count = _stated(questions, "paper_questions")
    if count and count != len(questions):
        raise _NoGradeError(f"it has {count:g} questions (`paper_questions`), and {len(questions)} are here")
    if not (count or _stated(questions, "paper_total")):
        numbers = [int(number) for one in questions if (number := stated_number(one) or "").isdecimal()]
        if not is_a_file or len({one.date for one in questions}) > 1:
            raise _NoGradeError(
                "nothing shows that these questions are one whole paper. Give them `paper` and `paper_questions`"
            )
        if len(numbers) == len(questions) and max(numbers) - min(numbers) >= len(set(numbers)):
            raise _NoGradeError(f"it is incomplete: its numbers skip some from {min(numbers)} to {max(numbers)}")
    if unprinted := [one.id for one in questions if one.point_value is None or _is_true(one, "points_assumed")]:
        which = "its questions" if len(unprinted) == len(questions) else some(unprinted, 5)
        raise _NoGradeError(f"it prints no points for {which}. Give `point_value`, with no `points_assumed`")


def _in_printed_order(questions: Sequence[Question]) -> Sequence[Question]:
    numbers = {question.id: stated_number(question) or "" for question in questions}
    is_numbered = all(map(str.isdecimal, numbers.values())) and len(set(numbers.values())) == len(questions)
    return sorted(questions, key=lambda question: int(numbers[question.id])) if is_numbered else questions


def _rules(questions: Sequence[Question]) -> _Rules:
    groups: defaultdict[str, defaultdict[object, _Choice]] = defaultdict(lambda: defaultdict(list))
    for question in questions:
        groups[_text(question, "optional_group")][_text(question, "optional_choice") or (question.id,)].append(question)
    compulsory = [question for choice in groups.pop("", {}).values() for question in choice]
    electives, total = [], _worth(compulsory)
    for name, group in groups.items():
        choices = list(group.values())
        count = int(_stated([one for choice in choices for one in choice], "optional_count") or 1)
        if len(set(map(_worth, choices))) > 1:
            raise _NoGradeError(f"the choices of its elective group {name} are not worth the same. Check their points")
        electives.append((choices, count))
        total += count * _worth(choices[0])
    printed = _stated(questions, "paper_total")
    if not total or (printed and not math.isclose(printed, total)):
        stated = f", and it prints a total of {printed:g}" if printed else ""
        raise _NoGradeError(
            f"its questions add up to {total:g} points{stated}. Look for a lost question or wrong points"
        )
    return _Rules(compulsory, electives, total)


def _with_what_is_marked(rules: _Rules, runs: Sequence[MarkedRun], selected: set[str]) -> _Rules:
    """An elective that no model can be marked on is one that none answered, so the next choice counts."""
    damaged = {name for run in runs for name in run.damaged}
    withheld = {name for run in runs for name in run.withheld}
    unusable, needed, electives = damaged | withheld, list(rules.compulsory), []
    for choices, count in rules.electives:
        sound = [choice for choice in choices if unusable.isdisjoint(one.id for one in choice)]
        if len(choices) < count:
            raise _NoGradeError(f"an elective group has fewer than its {count} choices (`optional_count`)")
        needed += [one for choice in (sound if len(sound) >= count else choices) for one in choice]
        electives.append((sound, count))
    ids = [question.id for question in needed]
    if unselected := [name for name in ids if name not in selected and name not in damaged]:
        raise _NoGradeError(f"it is incomplete: {len(unselected)} of its questions are not selected")
    if left_out := [name for name in ids if name in damaged]:
        raise _NoGradeError(
            f"it is incomplete: damaged questions are left out ({some(left_out, 5)}). "
            "Mend them in review, or pass --include-flagged"
        )
    if keyless := [name for name in ids if name in withheld]:
        raise _NoGradeError(f"it has no key for {some(keyless, 5)}")
    return replace(rules, electives=electives)


def _worth(questions: Sequence[Question]) -> float:
    return round(math.fsum(question.points for question in questions), 9)


def _stated(questions: Sequence[Question], name: str) -> float:
    return max((finite_number(question.extra.get(name)) or 0 for question in questions), default=0)


def _text(question: Question, name: str) -> str:
    return str(question.extra.get(name) or "").strip()


def _is_true(question: Question, name: str) -> bool:
    value = question.extra.get(name)
    return bool(read_truth(value) if isinstance(value, str) else value)


# What a model earns


def _grade(rules: _Rules, attempts: Mapping[str, Samples], row: Row, credits: _Credits) -> Grade:
    """With repeats, each question's first samples are one sitting of the paper, its second ones the next, and so on."""
    sittings = []
    for sample in range(max(map(len, attempts.values()))):
        own = {name: samples[sample % len(samples)] for name, samples in attempts.items()}
        counted = [question.id for question in rules.compulsory]
        for choices, count in rules.electives:
            answered_first = sorted(choices, key=lambda choice: all(_is_blank(own[one.id].script) for one in choice))
            counted += [question.id for choice in answered_first[:count] for question in choice]
        if unmarked := [own[name].key for name in counted if not own[name].script.mark]:
            return Grade(why_none=f"marks are missing for {some(unmarked, 5)}")
        points = {own[name].key: _points(own[name].script, row, credits) for name in counted}
        if lacking := [key for key, earned in points.items() if earned is None]:
            is_begun = any(attempt.script.steps for attempt in own.values())
            why = f"step marks are missing for {some(lacking, 5)}. Run evaluate --steps" if is_begun else NEEDS_STEPS
            return Grade(why_none=why)
        passed_over = tuple(attempt.key for attempt in own.values() if attempt.key not in points)
        sittings.append(Sitting(round(math.fsum(filter(None, points.values())), 9), passed_over))
    return Grade(statistics.fmean(sitting.points for sitting in sittings), tuple(sittings))


def _is_blank(script: Script) -> bool:
    return bool(script.reply and script.reply.blank)


def _points(script: Script, row: Row, credits: _Credits) -> float | None:
    """Choices and blanks need no `--steps`. The original release's marks do: they lack the options chosen."""
    if script.step_points is not None or not script.mark or ORIGINAL in row.method.protocol:
        return script.step_points
    mark = script.mark
    key = script.question.id, mark.points, mark.correct, mark.extracted, mark.reason, mark.right_parts
    if mark.votes or key not in credits:
        credits[key] = steps.points if (steps := steps_from_mark(script.question, mark)) else None
    return credits[key]
