"""Stores what `--enable-filtering` drew, so that it stands for later tables. Without that flag `metric` only reads."""

from ..report.pool import MarkedRun
from ..report.results import Table
from .opening import open_run
from .selection import Selection


def store_exclusions(selection: Selection, run: MarkedRun, table: Table) -> None:
    """Only a run whose choices have changed is opened for writing."""
    for row in table.rows:
        stored = {script.question.id: script.excluded for script in run.scripts[row.model] if script.reply}
        changes = [
            (script.question, script.excluded)
            for script in (attempt.script for attempt in row.attempts if attempt.run == run.info.id)
            if script.excluded is not None and stored.get(script.question.id, script.excluded) != script.excluded
        ]
        if changes:
            with open_run(selection, row.model, write=True) as writable:
                for question, excluded in changes:
                    writable.set_excluded(question, excluded)
