"""The labelled replies that `check-judges` reads: cases of one's own, a filled audit, or GAOKAO-Bench's results."""

import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.documents import read_rows
from ..files.tables import Row, plain_name
from ..questions.fields import to_questions
from ..questions.figures import Figures
from ..questions.values import normal_subject, read_truth
from ..records import BLANK, OPEN, STEP_VERIFIER, VERIFIER, Question, Scheme, finite_number
from ..report.audit import KINDS, STEPS, out_of
from ..report.audit_sheet import is_sheet
from ..report.corrections import typed_number
from ..settings import Settings
from ..store.fingerprints import digest
from ..store.sample import PaidCall
from .auditing import audited_replies

_COLUMNS = ("kind", "subject", "question_type", "question", "answer", "reply", "correct", "points", "code")
_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".parquet")
_GAOKAO_BENCH_SUBJECT = re.compile(r"_\d{4}-\d{4}_([A-Za-z]+)")  # in a file's name
_NO_QUESTION = "(not given)"


@dataclass(frozen=True)
class Case:
    place: str
    kind: str
    question: Question
    reply: str
    correct: bool | None  # of the final answer; None if the points are for the steps
    points: float | None = None
    scheme: Scheme | None = None  # the one that an auditor marked by
    paid: Sequence[PaidCall] = ()  # the judges' calls that its run holds


def select_cases(path: Path, settings: Settings) -> list[Case]:
    """`--limit` takes a random sample, which a larger limit extends."""
    files = sorted(one for one in path.rglob("[!.~]*") if one.suffix.lower() in _SUFFIXES) if path.is_dir() else [path]
    cases = [case for file in files for case in read_cases(file, settings, path if path.is_dir() else path.parent)]
    subjects = set(map(normal_subject, settings.subject))
    if not (cases := [case for case in cases if not subjects or case.question.subject in subjects]):
        raise InputError(
            f"{path} holds no case{' of those subjects' * bool(subjects)}. "
            "Give each line an `answer`, a `reply`, and a `correct` of true or false."
        )
    if settings.limit:
        return sorted(cases, key=lambda case: digest(case.question.text, case.reply))[: settings.limit]
    return cases


def read_cases(path: Path, settings: Settings | None = None, folder: Path | None = None) -> list[Case]:
    """Each case's place is told from `folder` on."""
    rows = read_rows(path, latex=not _GAOKAO_BENCH_SUBJECT.search(path.name), columns=_COLUMNS, noun="case")
    found = _audited(path, settings or Settings()) if is_sheet(rows) else (_case(row, path) for row in rows)
    return [replace(case, place=case.place.removeprefix(f"{folder or path.parent}/")) for case in found if case]


def _case(row: Row, path: Path) -> Case | None:
    own = {plain_name(name): value for name, value in row.fields.items()}
    if "correctionscore" in own:
        return _from_gaokao_bench(row, path)
    # Alone, `points` is one of the names of the question's own.
    most = next((own[name] for name in ("outof", "pointvalue", "分值") if own.get(name) is not None), None)
    has_points = most is not None and own.get("points") is not None
    label = own.get("correct")
    correct = label if label in (0, 1) else read_truth(label)
    if (correct is None and not has_points) or "reply" not in own or "answer" not in own:
        raise InputError(
            f"{row.place} needs an `answer`, a `reply`, and either a `correct` of true or false, or the `points` that "
            "its steps earn and what they are `out_of`. Add them."
        )
    others = ("kind", "question", *("points", "pointvalue", "分值") * has_points)
    fields = {name: value for name, value in row.fields.items() if plain_name(name) not in others}
    fields |= {"question": own.get("question") or _NO_QUESTION} | ({"point_value": most} if has_points else {})
    question, reply = _question(row, fields, path), "" if own["reply"] is None else str(own["reply"])
    case = Case(row.place, str(own.get("kind") or question.kind), question, reply, bool(correct))
    return _with_step_points(case, typed_number(str(own["points"]).strip())) if has_points else case


def _from_gaokao_bench(row: Row, path: Path) -> Case | None:
    """Only the file's name tells the subject. As in its authors' scoring, the mark is the mean of the teachers'.

    A reply that no teacher marked is no case.
    """
    given, marks = row.fields, row.fields.get("correction_score")
    marks = [finite_number(mark) for mark in (marks if isinstance(marks, list) else [marks]) if mark is not None]
    if not marks:
        return None
    subject = _GAOKAO_BENCH_SUBJECT.search(path.name)
    fields = {
        "subject": subject[1] if subject else "",
        "question_type": BLANK if re.search("Fill-in|Cloze|Dictation", path.name) else OPEN,
        "point_value": given.get("score"),
        "question": given.get("question"),
        "answer": [given.get("answer") or given.get("standard_answer") or ""],
        "solution": given.get("analysis"),
    }
    question = _question(row, fields, path)
    case = Case(row.place, question.subject, question, str(given.get("model_output") or ""), None)
    return _with_step_points(case, None if None in marks else statistics.fmean(marks))


def _question(row: Row, fields: dict[str, Any], path: Path) -> Question:
    return to_questions([replace(row, fields=fields)], path.stem, Figures([path.parent]))[0]


def _with_step_points(case: Case, points: float | None) -> Case:
    most = case.question.points
    if points is None or not (most and 0 <= points <= most):
        raise InputError(f"{case.place}: the reply's points must be a number from 0 to {most:g}. Correct them.")
    return replace(case, correct=None, points=points)


def _audited(path: Path, settings: Settings) -> Iterator[Case]:
    """With the reply and the question as the run has them, so that no vote of the run is paid for again."""
    for entry, script, sample in audited_replies(path, settings):
        kind, question = KINDS[entry.code[0]], script.question
        assert script.reply and entry.points is not None
        correct = None if kind is STEPS else entry.points >= out_of(script)
        points, scheme = min(entry.points, question.points), kind.scheme_of(script)
        paid = (*sample.calls(VERIFIER), *sample.calls(STEP_VERIFIER))
        yield Case(entry.place, question.kind, question, script.reply.text, correct, points, scheme, paid)
