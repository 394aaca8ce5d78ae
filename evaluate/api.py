"""The stages as functions. Each takes its command's flags as keywords, and raises where the command would exit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .config import load_settings
from .errors import BAD_INPUT, COMPLETE, InputError
from .pipeline import entrance, reporting
from .pipeline.loop import Sweep
from .pipeline.opening import open_run
from .pipeline.reporting import Report
from .pipeline.selection import Selection
from .records import Mark, Script, Spend
from .terminal import some

_REPLY_COLUMNS = (
    *("model", "run", "id", "sample", "subject", "reply", "reasoning", "tokens", "cost", "finish_reason", "refusal"),
    *("correct", "points", "out_of", "extracted", "marked_by", "reason", "errors"),
)


@dataclass(frozen=True)
class Result:
    table: pd.DataFrame  # a row for each model
    replies: pd.DataFrame = field(repr=False)  # a row for each sample of each question
    cost: float | None = 0.0  # dollars paid by this call; None if a price is unknown
    workbook: Path | None = None
    report: Path | None = None


class IncompleteError(RuntimeError):
    """Some questions are still missing. What was done is saved and is in `result`; the same call does the rest."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result


def solve(**flags: Any) -> Result:
    """Have models answer the questions: `solve(json="paper.json", models=["m"])`."""
    return _result(entrance.solve(load_settings(flags)), None)


def evaluate(**flags: Any) -> Result:
    """Mark the stored replies, by rule or by a panel of verifiers."""
    return _result(entrance.evaluate(load_settings(flags)), None)


def evaluate_process(**flags: Any) -> Result:
    """Have a critic count the errors in the reasoning of the marked replies."""
    return _result(entrance.evaluate_process(load_settings(flags)), None)


def metric(**flags: Any) -> Result:
    """Score the marked replies, and write the workbook and the report."""
    return _result(None, reporting.metric(load_settings(flags)))


def run(**flags: Any) -> Result:
    """All four stages."""
    settings = load_settings(flags)
    sweep = entrance.sit(settings)
    return _result(sweep, entrance.report_on(sweep, settings))


def _result(sweep: Sweep | None, report: Report | None) -> Result:
    if sweep and sweep.status == BAD_INPUT:
        raise InputError("\n".join(sweep.outcome.stops))
    rows = report.table.rows if report and report.table else ()
    runs = sweep.runs if sweep else [(one, row.model) for one in (report.chosen if report else ()) for row in rows]
    overridden = {
        (row.model, attempt.run, attempt.script.question.id, attempt.script.sample): attempt.script.mark
        for row in rows
        for attempt in row.attempts
        if attempt.override
    }
    result = Result(
        _by_model({"model": row.model, **row.figures} for row in rows) if rows or not sweep else _counts(sweep),
        pd.DataFrame(_reply_rows(runs, overridden), columns=_REPLY_COLUMNS),
        _dollars(sweep.outcome.total) if sweep else 0.0,
        *((report.workbook, report.page) if report else (None, None)),
    )
    if any(part.status != COMPLETE for part in (sweep, report) if part):
        raise IncompleteError(_what_is_missing(sweep, report), result)
    return result


def _by_model(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows) or {"model": []}).set_index("model")
    return frame.apply(pd.to_numeric)


def _counts(sweep: Sweep) -> pd.DataFrame:
    """The last stage's counts, added up over the runs. For a dry run, the calls that it would make."""
    if sweep.outcome.estimates is not None or not sweep.tallies:
        return _by_model({"model": model, **vars(one)} for model, one in (sweep.outcome.estimates or {}).items())
    tallies = list(sweep.tallies.values())[-1]
    rows = ({"model": one.model, **one.counts, "cost": _dollars(one.counts["cost"])} for one in tallies)
    return _by_model(rows).groupby("model", sort=False).agg(lambda column: column.sum(skipna=False))


def _dollars(spend: Spend) -> float | None:
    return None if spend.unpriced else spend.dollars


def _reply_rows(
    runs: Iterable[tuple[Selection, str]], overridden: dict[tuple[str, str, str, int], Mark | None]
) -> Iterator[tuple[Any, ...]]:
    for selection, model in runs:
        with open_run(selection, model) as stored:
            for script in stored.scripts(selection.questions):
                place = (model, selection.run_id, script.question.id, script.sample)
                yield *place, *_reply_cells(script, overridden.get(place, script.mark))


def _reply_cells(script: Script, mark: Mark | None) -> tuple[Any, ...]:
    question, reply = script.question, script.reply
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
    )


def _what_is_missing(sweep: Sweep | None, report: Report | None) -> str:
    missing = sweep.missing if sweep else {}
    if report and report.table and not missing:
        missing = {row.model: row.missing for row in report.table.rows if row.missing}
    lines = [f"{row} is missing {len(ids)}: {some(list(dict.fromkeys(ids)))}." for row, ids in missing.items()]
    if sweep:
        lines += [f"Failed {count} x: {reason}" for reason, count in sweep.outcome.failures.most_common(3)]
        lines += sweep.outcome.stops
    return "\n".join([*lines, "What was done is saved, and is in this error's `result`."])
