"""The leaderboard's chart. It floats below the rows, and takes up no cell."""

from typing import Any

from openpyxl.chart import BarChart, Reference
from openpyxl.chart.data_source import NumData, NumDataSource, NumVal
from openpyxl.chart.error_bar import ErrorBars
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.drawing.line import LineProperties
from openpyxl.worksheet.worksheet import Worksheet

from ..columns import HEADLINES
from ..results import Estimate, Table
from .cells import header_of

TITLE = "Leaderboard, with 95% intervals"
_COLOURS = {"accuracy": "56B4E9", "outcome_score": "2F7FBF", "total_score": "E69F00"}


def draw_leaderboard(sheet: Any, table: Table) -> None:
    sheet._charts = [chart for chart in sheet._charts if _title(chart) != TITLE]  # openpyxl has no way to remove one
    rows = [row for row in table.rows if row.rank]
    if not rows:
        return
    chart: Any = BarChart()
    for name in reversed(HEADLINES):
        estimates = [row.estimate(name) for row in rows]
        if any(estimates):
            _add_bars(chart, sheet, name, estimates)
    chart.set_categories(Reference(sheet, min_col=1, min_row=2, max_row=len(rows) + 1))
    chart.title, chart.legend.position = TITLE, "b"
    chart.title.overlay = chart.legend.overlay = chart.roundedCorners = False
    chart.x_axis.delete = chart.y_axis.delete = False
    chart.y_axis.scaling.min, chart.y_axis.scaling.max, chart.y_axis.number_format = 0, 100, '0"%"'
    chart.y_axis.majorGridlines.spPr = GraphicalProperties(ln=LineProperties(solidFill="DDDDDD"))
    chart.width, chart.height = max(16, 3 + 2.5 * len(rows)), 10
    sheet.add_chart(chart, f"B{sheet.max_row + 2}")


def _add_bars(chart: Any, sheet: Worksheet, name: str, estimates: list[Estimate | None]) -> None:
    column = header_of(sheet).index(name) + 1
    chart.add_data(Reference(sheet, min_col=column, min_row=1, max_row=len(estimates) + 1), titles_from_data=True)
    series = chart.series[-1]
    series.graphicalProperties.solidFill = _COLOURS[name]
    series.errBars = ErrorBars(
        errBarType="both",
        errValType="cust",
        noEndCap=False,
        plus=_numbers([found.high - found.value if found else 0 for found in estimates]),
        minus=_numbers([found.value - found.low if found else 0 for found in estimates]),
    )


def _numbers(values: list[float]) -> NumDataSource:
    points = [NumVal(index, v=f"{value:.1f}") for index, value in enumerate(values)]
    return NumDataSource(numLit=NumData(ptCount=len(points), pt=points))


def _title(chart: Any) -> str:
    text = chart.title and chart.title.tx and chart.title.tx.rich
    return "".join(run.t or "" for paragraph in text.p for run in paragraph.r or ()) if text else ""
