"""The stages as functions. Each takes its command's flags as keywords, and raises where the command would exit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .config import load_settings
from .errors import BAD_INPUT, COMPLETE, InputError
from .pipeline import reporting, stages
from .pipeline.opening import open_run
from .pipeline.reporting import Report
from .pipeline.selection import Selection
from .pipeline.stages import Results
from .records import Script, Spend
from .terminal import some

_REPLY_COLUMNS = (
    *("model", "run", "id", "sample", "subject", "reply", "reasoning", "tokens", "cost", "finish_reason", "refusal"),
    *("correct", "points", "out_of", "extracted", "marked_by", "reason", "errors", "step_points"),
)
_JUDGE_COLUMNS = ("audit", "judge", "model", "marks", "agreement", "bias", "bias_low", "bias_high")
_GRADE_COLUMNS = ("model", "paper", "exam_grade", "exam_total", "why_none")


@dataclass(frozen=True)
class Result:
    table: pd.DataFrame  # a row for each model
    replies: pd.DataFrame = field(repr=False)  # a row for each sample of each question
    cost: float | None = 0.0  # dollars paid by this call; None if a price is unknown
    workbook: Path | None = None
    report: Path | None = None
    reused: int = 0  # the solvers' replies that came from the cache, and were not asked for by this call
    grades: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)  # a row for each model on each paper
    judges: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)  # their agreement and bias in an audit


class IncompleteError(RuntimeError):
    """Some questions are still missing. What was done is saved and is in `result`; the same call does the rest."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result


def solve(**flags: Any) -> Result:
    """Have models answer the questions: `solve(json="paper.json", models=["m"])`."""
    return _result(stages.solve(load_settings(flags)), None)


def evaluate(**flags: Any) -> Result:
    """Mark the stored replies, by rule or by a panel of verifiers."""
    return _result(stages.evaluate(load_settings(flags)), None)


def evaluate_process(**flags: Any) -> Result:
    """Have a critic count the errors in the reasoning of the marked replies."""
    return _result(stages.evaluate_process(load_settings(flags)), None)


def metric(**flags: Any) -> Result:
    """Score the marked replies, and write the workbook and the report."""
    return _result(None, reporting.metric(load_settings(flags)))


def audit(sample: int = 60, output: str | Path = "audit.csv", **flags: Any) -> Path:
    """Write a blind sample of the judged replies for a person to mark. Give the filled sheet to `metric(audit=...)`."""
    from .pipeline.auditing import draw_sheet

    settings, path = load_settings(flags), Path(output).expanduser().absolute()
    draw_sheet(reporting.table_selections(settings), settings, sample, path)
    return path


def run(**flags: Any) -> Result:
    """All four stages."""
    settings = load_settings(flags)
    results = stages.solve_and_judge(settings)
    report = stages.report_on(results, settings)
    return _result(results, report, is_settled=bool(report and stages.is_settled(results, report, settings)))


def _result(results: Results | None, report: Report | None, *, is_settled: bool = False) -> Result:
    if results and results.status == BAD_INPUT:
        raise InputError("\n".join(results.outcome.stops))
    rows = report.rows if report else ()
    runs = results.runs if results else [(one, row.model) for one in (report.chosen if report else ()) for row in rows]
    result = Result(
        _by_model({"model": row.model, **row.rounded} for row in rows) if rows or not results else _counts(results),
        pd.DataFrame(_reply_rows(runs), columns=_REPLY_COLUMNS),
        _dollars(results.outcome.total) if results else 0.0,
        *((report.workbook, report.page) if report else (None, None)),
        reused=results.reused if results else 0,
        grades=pd.DataFrame(_grade_rows(report) if report else [], columns=_GRADE_COLUMNS),
        judges=pd.DataFrame(_judge_rows(report), columns=_JUDGE_COLUMNS),
    )
    if not is_settled and any(part.status != COMPLETE for part in (results, report) if part):
        raise IncompleteError(_what_is_missing(results, report), result)
    return result


def _by_model(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows) or {"model": []}).set_index("model")
    return frame.apply(lambda column: column if column.name == "contaminated" else pd.to_numeric(column))


def _counts(results: Results) -> pd.DataFrame:
    """The last stage's counts, added up over the runs. For a dry run, the calls that it would make."""
    if results.outcome.estimates is not None or not results.counts:
        return _by_model({"model": model, **vars(one)} for model, one in (results.outcome.estimates or {}).items())
    stage_counts = list(results.counts.values())[-1]
    rows = ({"model": one.model, **one.counts, "cost": _dollars(one.counts["cost"])} for one in stage_counts)
    return _by_model(rows).groupby("model", sort=False).agg(lambda column: column.sum(skipna=False))


def _dollars(spend: Spend) -> float | None:
    return None if spend.unpriced else spend.dollars


def _judge_rows(report: Report | None) -> Iterator[tuple[Any, ...]]:
    for found in report.table.audits if report and report.table else ():
        for one in found.judges:
            yield found.of, one.judge or "all", one.model or "all", one.marks, one.agreement, *vars(one.bias).values()


def _grade_rows(report: Report) -> Iterator[tuple[Any, ...]]:
    for paper in report.table.papers if report.table else ():
        for row in report.rows:
            grade = paper.grades.get(row.model)
            yield row.model, paper.name, grade and grade.points, paper.total, (grade or paper).why_none


def _reply_rows(runs: Iterable[tuple[Selection, str]]) -> Iterator[tuple[Any, ...]]:
    for selection, model in runs:
        with open_run(selection, model) as stored:
            for script in stored.scripts(selection.questions):
                place = (model, selection.run_id, script.question.id, script.sample)
                yield *place, *_reply_cells(script.corrected())


def _reply_cells(script: Script) -> tuple[Any, ...]:
    question, reply, mark = script.question, script.reply, script.mark
    return (
        question.subject,
        *(
            reply and getattr(reply, name)
            for name in ("text", "reasoning", "tokens", "cost", "finish_reason", "refusal")
        ),
        *((mark.correct, mark.points) if mark else (None, None)),
        question.points,
        *((mark.extracted, mark.marked_by, mark.reason) if mark else (None, None, None)),
        script.critique and script.critique.errors,
        script.step_points,
    )


def _what_is_missing(results: Results | None, report: Report | None) -> str:
    missing = results.missing if results else {}
    if report and not missing:
        missing = {row.model: row.missing for row in report.rows if row.missing}
    lines = [f"{row} is missing {len(ids)}: {some(list(dict.fromkeys(ids)))}." for row, ids in missing.items()]
    if results:
        lines += [f"Failed {count} x: {reason}" for reason, count in results.outcome.failures.most_common(3)]
        lines += results.outcome.stops
        lines += ["To go on, leave out `fresh`, or the new replies are bought again."] * results.fresh_is_unfinished
    elif report:
        lines.append(report.advice)
    return "\n".join([*lines, "What was done is saved, and is in this error's `result`."])
