"""A table's sheets in the workbook: the leaderboard with its chart, the points on each question, and the findings."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from openpyxl.chart import BarChart, LineChart, Reference
from openpyxl.chart.axis import ChartLines
from openpyxl.chart.marker import Marker
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.drawing.line import LineProperties
from openpyxl.formula.translate import Translator
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from ..files.text import read_text
from ..records import OVERRIDE
from ..terminal import some
from . import listings, workbook
from .columns import (
    AUDIT,
    BOUNDS,
    CONTAMINATION,
    HEADLINES,
    NOTES,
    OPTIONAL,
    SCORES,
    STANDARD,
    SUMMARY_NOTES,
    Column,
    is_ours,
)
from .corrections import Override
from .exports import file_stem
from .listings import Cell, Listing
from .results import LEFT_OUT, MARKED, MISSING, Attempt, Notice, Table
from .text import unguarded
from .workbook import FINDINGS, LEGEND, QUESTIONS, TABLE_KINDS, Book, Entry

KEPT = "kept as it was: it has no predictions to be worked out from"
_OVERRIDDEN = "overridden"
_FILLS = {
    MISSING: workbook.MISSING_FILL,
    LEFT_OUT: workbook.ASIDE_FILL,
    _OVERRIDDEN: workbook.OVERRIDE_FILL,
}
CHART_TITLE = "Leaderboard, with 95% intervals"
_BAR, _INK, _GRID = "7FB2DD", "222222", "DDDDDD"
SheetRows = Mapping[str, Mapping[str, Any]]


def earlier_models(book: Book, name: str, kind: str) -> list[str]:
    entry = book.find(name, kind)
    return list(workbook.model_rows(book.sheet(entry))) if entry else []


def write_table(book: Book, table: Table) -> Table:
    """Returns the table with its sheet's title, and a warning for any row that was only carried over."""
    entry = book.claim(table.name, table.kind)
    sheet = book.front = book.sheet(entry)
    earlier = workbook.model_rows(sheet)
    own_columns = [
        name for name in workbook.header_of(sheet)[1:] if name and not (is_ours(name) or name in entry.columns)
    ]
    present = {row.model for row in table.rows}
    kept = [model for model, row in earlier.items() if model not in present and _is_worth_keeping(row, own_columns)]
    table = replace(table, sheet=entry.title)
    if kept:
        warning = Notice(f"The sheet's rows for {some(kept)} have no predictions, and are kept as they were, in grey")
        table = replace(table, warnings=(*table.warnings, warning))

    _write_leaderboard(sheet, table, earlier, kept, own_columns)
    _describe(entry, table)
    _draw_leaderboard(sheet, table)
    _write_legend(book)
    _write_questions(book.sheet(book.claim(entry.title, QUESTIONS, " questions")), table)
    _write_findings(book.sheet(book.claim(entry.title, FINDINGS, " findings")), table)
    return table


def _is_worth_keeping(row: Mapping[str, Any], own_columns: list[str]) -> bool:
    return _has_scores(row) or any(row[name].value is not None for name in own_columns)


def _has_scores(row: Mapping[str, Any]) -> bool:
    """Commit 1050144 gave an incomplete row scores, over the questions that it had."""
    return not workbook.number_in(row.get("missing")) and any(
        workbook.number_in(row.get(name)) is not None for name in SCORES
    )


def _describe(entry: Entry, table: Table) -> None:
    entry.benchmark, entry.scoring = table.provenance.benchmark, table.provenance.scoring
    entry.mode = "+".join(sorted({item.run.mode for item in table.items}))
    entry.columns = [column.name for column in table.columns if not is_ours(column.name)]


def _write_leaderboard(sheet: Worksheet, table: Table, earlier: SheetRows, kept: list[str], own: list[str]) -> None:
    """Columns that the user added follow their models to the new rows."""
    board = listings.full(table)
    rows = [[*row, *[None] * len(own)] for row in board.rows]
    for model in kept:
        values = {name: cell.value for name, cell in earlier[model].items()} if _has_scores(earlier[model]) else {}
        values |= {"note": KEPT, "rank": None, "tied_with": None}
        rows.append([model, *(values.get(name) for name in board.header[1:]), *[None] * len(own)])
    fills = [workbook.MISSING_FILL if row.bounds("accuracy") else None for row in table.rows] + [
        workbook.ASIDE_FILL
    ] * len(kept)
    workbook.put_scores(sheet, Listing(table.name, [*board.header, *own], rows), fills)
    for number, row in enumerate(rows, 2):
        for column, name in enumerate(own, len(board.header) + 1):
            if (old := earlier.get(str(row[0]), {}).get(name)) is not None and old.value is not None:
                _carry_over(old, sheet, number, column)


def _carry_over(old: Any, sheet: Worksheet, row: int, column: int) -> None:
    if old.data_type == "f" and isinstance(old.value, str):
        new = sheet.cell(row, column, Translator(old.value, old.coordinate).translate_formula(row_delta=row - old.row))
    else:
        new = workbook.put(sheet, row, column, old.value)
    new.number_format = old.number_format


def _write_questions(sheet: Worksheet, table: Table) -> None:
    header = ["id", "subject", "question_type", "point_value"]
    rows: list[list[Cell]] = [
        [item.key, item.question.subject, item.question.kind, item.question.points] for item in table.items
    ]
    fills = {}
    for row in table.rows:
        for index, (_, group) in enumerate(groupby(row.attempts, attrgetter("key"))):
            state, points = _outcome(list(group))
            if state != MARKED:
                fills[index + 2, len(header) + 1] = _FILLS[state]
            rows[index].append(points)
        header.append(row.model)
    workbook.put_heading(sheet, Listing(table.name, header, rows))
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{len(rows) + 1}"
    for number, values in enumerate(rows, 2):
        workbook.put_row(sheet, number, values)
    for place, fill in fills.items():
        sheet.cell(*place).fill = fill


def _outcome(samples: list[Attempt]) -> tuple[str, float | None]:
    """The state to show, and the mean points of the samples that count."""
    points = [attempt.script.mark.points for attempt in samples if attempt.script.mark and attempt.state == MARKED]
    if any(attempt.is_unknown for attempt in samples):
        return MISSING, None
    if not points:
        return samples[0].state, None
    state = _OVERRIDDEN if any(attempt.uncorrected for attempt in samples) else MARKED
    return state, points[0] if len(points) == 1 else round(sum(points) / len(points), 4)


def _write_findings(sheet: Worksheet, table: Table) -> None:
    workbook.clear(sheet)
    findings = listings.findings(table)
    number = 1
    for listing in findings:
        workbook.put(sheet, number, 1, listing.title).font = workbook.BOLD
        if listing.header:
            number += 1
            workbook.put_header(sheet, number, listing)
        for row in listing.rows:
            number += 1
            workbook.put_row(sheet, number, row)
            workbook.indent_text(sheet, number, row)
        number += 2
    tabular = [row for listing in findings if listing.header for row in (listing.header, *listing.rows[:50])]
    workbook.fit_widths(sheet, [["x" * 20], *tabular], widest=32)


def _draw_leaderboard(sheet: Any, table: Table) -> None:
    """The intervals are marks that read the sheet's own columns, so they follow when the user sorts the rows."""
    sheet._charts = [
        chart for chart in sheet._charts if _title(chart) != CHART_TITLE
    ]  # openpyxl has no way to remove one
    ranked = sum(row.rank is not None for row in table.rows)
    if not ranked:
        return
    chart: Any = BarChart()
    ends: Any = LineChart(hiLowLines=ChartLines(_outline(_INK)))
    for plot, suffix in ((chart, ""), (ends, "_low"), (ends, "_high")):
        column = workbook.header_of(sheet).index(table.ranked_by + suffix) + 1
        plot.add_data(Reference(sheet, min_col=column, min_row=1, max_row=ranked + 1), titles_from_data=True)
        plot.set_categories(Reference(sheet, min_col=1, min_row=2, max_row=ranked + 1))
    chart.series[0].graphicalProperties.solidFill = _BAR
    for series in ends.series:
        series.graphicalProperties.line.solidFill, series.graphicalProperties.line.noFill = None, True
        series.marker = Marker("dash", 12, GraphicalProperties(solidFill=_INK))
    chart += ends

    chart.title, chart.y_axis.title, chart.legend = CHART_TITLE, table.ranked_by, None
    chart.title.overlay = chart.y_axis.title.overlay = chart.roundedCorners = False
    chart.x_axis.delete = chart.y_axis.delete = False
    chart.y_axis.scaling.min, chart.y_axis.scaling.max = 0, 100
    chart.y_axis.majorGridlines.spPr = _outline(_GRID)
    chart.width, chart.height = max(16, 3 + 2.5 * ranked), 10
    sheet.add_chart(chart, f"B{sheet.max_row + 2}")


def _outline(colour: str) -> GraphicalProperties:
    return GraphicalProperties(ln=LineProperties(solidFill=colour))


def _title(chart: Any) -> str:
    text = chart.title and chart.title.tx and chart.title.tx.rich
    return "".join(run.t or "" for paragraph in text.p for run in paragraph.r or ()) if text else ""


def _write_legend(book: Book) -> None:
    passes = Column("pass@k", "Percent of questions with a right reply among k samples.")
    bounds = Column("<score>_min, _max", "The least and the most that any other score can be, while it is unknown.")
    headline_bounds = BOUNDS[: 1 + 2 * len(HEADLINES)]
    columns = (*STANDARD, *headline_bounds, bounds, *OPTIONAL, passes, *CONTAMINATION, *AUDIT, *NOTES, *SUMMARY_NOTES)
    colours = (
        ("orange", "Marks are missing, so there are bounds in place of scores.", workbook.MISSING_FILL),
        ("grey", "A row kept from earlier, or a question that is left out.", workbook.ASIDE_FILL),
        ("blue", "A reply that a person has corrected.", workbook.OVERRIDE_FILL),
    )
    rows: list[list[Cell]] = [[column.name, column.paper_name, column.meaning] for column in columns]
    rows.append(["an empty cell", "", "The figure is unknown, or lacks its input, such as token counts or critiques."])
    fills = [*[None] * len(rows), *(fill for _, _, fill in colours)]
    rows += [[name, "", meaning] for name, meaning, _ in colours]
    sheet = book.sheet(book.claim("Legend", LEGEND))
    workbook.put_listing(sheet, Listing("Legend", ("column", "name in the paper", "meaning"), rows), fills)
    sheet.column_dimensions["C"].width = 115


# Overrides in a workbook of commit 1050144


def released_overrides(book: Book, exports: Path) -> Iterator[Override]:
    """They are the blue cells of each sheet of questions. The table's export of replies adds their runs and notes."""
    for entry in (entry for entry in book.entries if entry.kind in TABLE_KINDS):
        rows, questions = workbook.model_rows(book.sheet(entry)), book.find(entry.title, QUESTIONS)
        if not questions or not any(workbook.number_in(row.get("overridden")) for row in rows.values()):
            continue
        book.needs_backup = True
        replies = _exported_replies(exports / f"{file_stem(entry.title)}.replies.csv")
        for key, by_model in workbook.model_rows(book.sheet(questions)).items():
            for model, cell in by_model.items():
                if model in rows and cell.fill.fgColor.rgb == workbook.OVERRIDE_FILL.fgColor.rgb:
                    found = Override(f"{book.path}, sheet {questions.title}", model, key, workbook.number_in(cell))
                    if replies[model, key]:
                        yield from _as_exported(found, replies[model, key])
                    elif (workbook.number_in(rows[model].get("repeats")) or 1) == 1:  # or the cell is a mean
                        yield from (replace(found, run=run) for run in _runs_of(book, entry))


def _exported_replies(path: Path) -> Mapping[tuple[str, str], list[dict[str, str]]]:
    replies = defaultdict(list)
    for row in csv.DictReader(read_text(path).splitlines(keepends=True)) if path.is_file() else ():
        fields = {name: unguarded(value) for name, value in row.items() if isinstance(value, str)}
        if {"model", "id", "points", "note", "sample", "run", "marked_by", "seconds"} <= set(fields):
            replies[fields["model"], fields["id"]].append(fields)
    return replies


def _as_exported(found: Override, samples: Sequence[Mapping[str, str]]) -> Iterator[Override]:
    for row in samples:
        if len(samples) == 1 or row["marked_by"] == OVERRIDE:
            yield replace(
                found,
                points=found.points if len(samples) == 1 else float(row["points"]),
                note=row["note"],
                sample=int(row["sample"]),
                run=row["run"],
                seconds=float(row["seconds"]) if row["seconds"] else None,
            )


def _runs_of(book: Book, entry: Entry) -> list[str]:
    """Those in the mode that counts, as the findings list them."""
    findings = book.find(entry.title, FINDINGS)
    lines = book.sheet(findings).iter_rows(max_col=2, values_only=True) if findings else ()
    endings = tuple(f", {mode} mode" for mode in entry.mode.split("+"))
    runs = [str(name)[4:] for name, about in lines if str(name).startswith("run ") and str(about).endswith(endings)]
    return runs or entry.name.split("+")
