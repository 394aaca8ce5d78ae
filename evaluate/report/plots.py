"""The plots of one table, drawn by Matplotlib. A plot whose input does not exist is left out."""

import base64
import hashlib
import io
import math
import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import matplotlib
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from ..benchmarks.protocol import Grid
from ..dates import parse_date
from ..files.storage import write_atomically
from .columns import SCORES
from .findings import DATE
from .methods import counted
from .page_data import KINDS
from .results import Breakdown, Checkpoint, Estimate, Row, Table

CREATOR = "livek12bench report"
ERRORS = {"CIE": "Misread condition", "LAE": "Unfounded assumption", "DRE": "Wrong step"}
STYLE = {
    "svg.fonttype": "none",  # labels stay text, so any script shows and a paper's author can edit them
    "svg.hashsalt": "livek12bench",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a93a1",
    "axes.axisbelow": True,
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
}
BLUE = "#1d5fb4"
# After Okabe and Ito's colours, which readers with colour blindness can tell apart. Markers differ too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
MARKERS = "osD^vP"
WIDTH, LINE_HEIGHT = 4.6, 0.24  # inches
MOST_PANELS = 8


@dataclass(frozen=True)
class Plot:
    file_name: str
    section: str  # of the page: "overview", "curves", a breakdown's `by`, or "" for a plot that is only saved
    title: str
    caption: str
    svg: bytes

    @property
    def url(self) -> str:
        """As a picture, an SVG can run nothing and cannot restyle the page."""
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


def draw_plots(table: Table, *, everything: bool = True) -> list[Plot]:
    """Short of `everything`, only those that a page shows."""
    with matplotlib.style.context(STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")  # the viewer draws text
        plots = [*_budget(table), *_cost(table), *_errors(table)]
        for breakdown in table.divided:
            plots += _by_date(table) if breakdown.by == DATE else _breakdown(table, breakdown)
        for series, checkpoints in table.curves.items():
            plots += _training_curves(table, series, checkpoints)
        if everything:
            plots += _leaderboard(table)
            grids = [(row, grid) for row in table.rows for grid in row.grids if grid.rows and grid.columns]
            plots += [_heat_map(row, grid) for row, grid in grids if grid.heat_map]
    return plots


def save_plots(root: Path, table: Table, plots: Sequence[Plot]) -> None:
    folder = root / _file_name(table.name)
    for plot in plots:
        write_atomically(folder / plot.file_name, plot.svg)
    # A plot of figures that the table no longer has must not find its way into a paper.
    for path in folder.glob("*.svg"):
        if all(path.name != plot.file_name for plot in plots) and CREATOR.encode() in path.read_bytes():
            path.unlink()


def _file_name(name: str) -> str:
    """Safe on every system, and different for different names."""
    safe = re.sub(r"[^\w.+-]+", "_", name)[:60].strip(".")
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:6]
    return name if name and safe == name else f"{safe}-{digest}"


def _plot(name: str, section: str, title: str, caption: str, figure: Figure) -> Plot:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Creator": CREATOR, "Date": None})
    return Plot(_file_name(name.replace(" ", "_")) + ".svg", section, title, caption, svg.getvalue())


def _leaderboard(table: Table) -> Iterator[Plot]:
    rows = [row for row in table.rows if row.estimate(table.ranked_by)]
    if rows:
        axes = Figure((WIDTH, 0.4 + LINE_HEIGHT * len(rows))).subplots()
        _intervals(axes, [row.model for row in rows], [row.estimate(table.ranked_by) for row in rows])
        axes.set_xlabel(f"{SCORES[table.ranked_by].title}, %, with 95% interval")
        yield _plot("leaderboard", "", "Leaderboard", "", axes.figure)


def _budget(table: Table) -> Iterator[Plot]:
    if not any(row.budget_curve for row in table.rows):
        return
    axes, names = Figure((WIDTH, 2.7)).subplots(), _labels([row.model for row in table.rows])
    for place, row in enumerate(table.rows):
        if row.budget_curve:
            tokens, accuracy = zip(*row.budget_curve, strict=True)
            every = max(1, len(tokens) // 6)
            axes.plot(tokens, accuracy, label=names[place], markevery=every, markersize=3.5, **_look(place))
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda tokens, _: f"{tokens:,.0f}"))
    axes.set(xlabel="Token budget", ylabel="Accuracy, %", ylim=(-2, 102))
    _legend(axes, axes.lines)
    caption = "A reply that is longer than the budget counts as wrong."
    yield _plot("accuracy_by_token_budget", "overview", "Accuracy against token budget", caption, axes.figure)


def _cost(table: Table) -> Iterator[Plot]:
    points = [
        (place, name, cost, score)
        for place, (row, name) in enumerate(zip(table.rows, _labels([row.model for row in table.rows]), strict=True))
        if (cost := row.figures.get("cost_usd")) is not None and (score := row.estimate(table.ranked_by))
    ]
    if not points:
        return
    axes, dots = Figure((WIDTH, 2.7)).subplots(), []
    for place, model, cost, score in points:
        axes.vlines(cost, score.low, score.high, color=_look(place)["color"], linewidth=1)
        dots += axes.plot(cost, score.value, linestyle="", label=model, clip_on=False, **_look(place))
    costs = [cost for _, _, cost, _ in points]
    if 0 < min(costs) < max(costs) / 20:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if max(costs) < 1000 * min(costs) else (1,)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xlim(0, max(costs) * 1.1 or 1)
        axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda cost, _: f"${cost:g}"))
    axes.set(xlabel="Cost of solving, US dollars", ylabel=f"{SCORES[table.ranked_by].title}, %", ylim=(-2, 102))
    _legend(axes, dots)
    left_out = len(table.rows) - len(points)
    caption = "Lines are 95% intervals."
    if left_out:
        caption += f" Not shown: {counted(left_out, 'model')} with no known cost or no score."
    yield _plot("score_by_cost", "overview", "Score against cost", caption, axes.figure)


def _errors(table: Table) -> Iterator[Plot]:
    rates = {
        row.model: [100 - (row.figures[kind] or 0) for kind in ERRORS]
        for row in table.rows
        if all(row.figures[kind] is not None for kind in ERRORS)
    }
    rows = list(rates)
    if not rows:
        return
    panels = Figure((WIDTH - 0.6, 0.6 + LINE_HEIGHT * len(rows))).subplots(1, len(ERRORS), sharey=True)
    highest = max(map(max, rates.values()))
    for axes, (kind, meaning), lengths in zip(panels, ERRORS.items(), zip(*rates.values(), strict=True), strict=True):
        bars = axes.barh(range(len(rows)), lengths, 0.6, color=BLUE)
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
        axes.set(title=f"{kind}\n" + meaning.lower().replace(" ", "\n"), xlim=(0, highest * 1.4 or 1), xticks=[])
        axes.spines["bottom"].set_visible(False)
        axes.tick_params(left=False)
    _name_rows(panels[0], rows)
    panels[1].set_xlabel("% of critiqued replies with the error")
    caption = "Lower is better. The workbook's CIE, LAE and DRE columns are the shares without the error."
    yield _plot("error_kinds", "overview", "Kinds of error", caption, panels[0].figure)


def _breakdown(table: Table, breakdown: Breakdown) -> Iterator[Plot]:
    groups = list(breakdown.groups.items())[:MOST_PANELS]
    models = [row.model for row in table.rows if row.estimate("accuracy")]
    if not models:
        return
    across = min(len(groups), 4)
    down = math.ceil(len(groups) / across)
    height = 0.55 + LINE_HEIGHT * len(models)
    figure = Figure((2.3 * across, height * down))
    spacing = {"hspace": 0.65 / (LINE_HEIGHT * len(models)), "wspace": 0.18}
    cells = figure.add_gridspec(down, across, **spacing)
    for place, (name, group) in enumerate(groups):
        axes = figure.add_subplot(cells[place])
        estimates = [group.rows[model].estimate("accuracy") for model in models]
        _intervals(axes, models, estimates, named=place % across == 0)
        axes.set_title(f"{_label(KINDS.get(name, name), 20)} ({group.questions:,})")
        if place + across >= len(groups):
            axes.set_xlabel("Accuracy, %")
    caption = "Lines are 95% intervals, and the number of questions is in brackets."
    if len(breakdown.groups) > len(groups):
        caption += f" These are the first {len(groups)} of {len(breakdown.groups):,} groups."
    yield _plot(f"accuracy_by_{breakdown.by}", breakdown.by, f"Accuracy by {breakdown.by}", caption, figure)


def _by_date(table: Table) -> Iterator[Plot]:
    """A panel for each model, so that each cutoff stands beside its own curve and the others'."""
    groups = table.groups(DATE)
    rows = [row for row in table.rows if row.estimate("accuracy")]
    if len(groups) < 2 or not rows:
        return
    periods = list(map(parse_date, groups))
    middles = [(_in_years(period.first) + _in_years(period.last)) / 2 for period in periods]
    curves = [[group.rows[row.model].estimate("accuracy") for group in groups.values()] for row in rows]
    start, end = _in_years(periods[0].first), _in_years(periods[-1].last)
    every = math.ceil(len(groups) / 4)
    figure, panels = _panels(len(rows))
    for place, (axes, row, name) in enumerate(zip(panels, rows, _labels([row.model for row in rows]), strict=True)):
        for other in curves:
            axes.plot(middles, [one.value if one else math.nan for one in other], color="#c9ced6", linewidth=0.7)
        _curve(axes, middles, curves[place])
        if row.cutoff:
            axes.axvline(_in_years(row.cutoff.last), color=COLOURS[1], linestyle="--", linewidth=1.2)
        axes.set_title(name + (f"\ncutoff {row.cutoff}" if row.cutoff else ""))
        axes.set_xticks(middles[::every], list(groups)[::every], fontsize=8)
        axes.set_xlim(start - (end - start) / 50, end + (end - start) / 50)
    figure.supylabel("Accuracy, %", fontsize=9)
    caption = "Bands are 95% intervals, grey lines are the other models, and a dashed line is the model's cutoff."
    yield _plot("accuracy_by_date", DATE, "Accuracy by the date of the questions", caption, figure)


def _in_years(day: date) -> float:
    return day.year + day.timetuple().tm_yday / 366


def _training_curves(table: Table, series: str, checkpoints: Sequence[Checkpoint]) -> Iterator[Plot]:
    subjects = table.groups("subject")
    parts: dict[str, Mapping[str, Row]] = {f"Overall ({table.questions:,})": {row.model: row for row in table.rows}}
    if len(subjects) > 1:
        parts |= {f"{_label(name, 20)} ({group.questions:,})": group.rows for name, group in subjects.items()}
    if not any(table.row(one.model).estimate(table.ranked_by) for one in checkpoints):
        return
    figure, panels = _panels(len(parts))
    for axes, (title, rows) in zip(panels, parts.items(), strict=True):
        estimates = [rows[one.model].estimate(table.ranked_by) for one in checkpoints]
        _curve(axes, [one.step for one in checkpoints], estimates)
        axes.set(title=title, xlabel="Step")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda step, _: f"{step:,.0f}"))
    figure.supylabel(f"{SCORES[table.ranked_by].title}, %", fontsize=9)
    caption = "Bands are 95% intervals, and the number of questions is in brackets."
    yield _plot(f"training_curve_{series}", "curves", f"Training curve of {series}", caption, figure)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    across = min(count, 5 if count % 5 == 0 else 3 if count % 3 == 0 else 4)
    down = math.ceil(count / across)
    figure = Figure((max(WIDTH, 2.4 * across), 2.3 * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def _curve(axes: Axes, positions: Sequence[float], estimates: Sequence[Estimate | None]) -> None:
    """It has a gap where a score is unknown."""
    values, lows, highs = zip(*(vars(one).values() if one else [math.nan] * 3 for one in estimates), strict=True)
    axes.fill_between(positions, lows, highs, color=BLUE, alpha=0.18, linewidth=0)
    axes.vlines(positions, lows, highs, color=BLUE, alpha=0.35, linewidth=0.8)
    axes.plot(positions, values, "o-", color=BLUE, markersize=3.5, linewidth=1.3)
    axes.set_ylim(-2, 102)
    axes.grid()


def _heat_map(row: Row, grid: Grid) -> Plot:
    axes = Figure((0.4 + 0.8 * len(grid.columns), 0.4 + LINE_HEIGHT * len(grid.rows))).subplots()
    cells = [[math.nan if cell is None else cell for cell in line] for line in grid.rows.values()]
    colours = matplotlib.colormaps["Blues"].with_extremes(bad="white")
    axes.pcolormesh(cells, cmap=colours, vmin=0, vmax=100, edgecolors="white", linewidth=0.5)
    for y, line in enumerate(grid.rows.values()):
        for x, cell in enumerate(line):
            ink = "white" if (cell or 0) > 60 else "black"
            axes.text(
                x + 0.5,
                y + 0.5,
                "–" if cell is None else f"{cell:.1f}",
                ha="center",
                va="center",
                color=ink,
                fontsize=8,
            )
    axes.set_xticks([x + 0.5 for x in range(len(grid.columns))], [_label(name, 12) for name in grid.columns])
    axes.set_yticks([y + 0.5 for y in range(len(grid.rows))], [_label(name) for name in grid.rows])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set_title(f"{_label(row.model)}: {_label(grid.title, 60)}")
    return _plot(f"{grid.title} {row.model}", "", grid.title, "", axes.figure)


def _intervals(axes: Axes, models: Sequence[str], estimates: Sequence[Estimate | None], named: bool = True) -> None:
    known = {place: estimate for place, estimate in enumerate(estimates) if estimate}
    axes.hlines(list(known), [one.low for one in known.values()], [one.high for one in known.values()], color=BLUE)
    axes.plot([one.value for one in known.values()], list(known), "o", color=BLUE, markersize=4.5, clip_on=False)
    axes.set(xlim=(0, 100), xticks=(0, 25, 50, 75, 100), ylim=(len(models) - 0.4, -0.6), yticks=[])
    axes.hlines(range(len(models)), 0, 100, color=STYLE["grid.color"], linewidth=0.8, zorder=0)
    axes.grid(axis="x")
    if named:
        _name_rows(axes, models)


def _name_rows(axes: Axes, models: Sequence[str]) -> None:
    axes.set_yticks(range(len(models)), _labels(models))
    axes.set_ylim(len(models) - 0.4, -0.6)


def _legend(axes: Axes, lines: Sequence) -> None:
    axes.grid()
    labels = [line.get_label() for line in lines]  # given outright, or Matplotlib drops a name that starts with _
    longest = max(map(len, labels))
    across = 1 if longest > 34 else 3 if len(labels) != 4 and longest < 15 else 2
    axes.legend(list(lines), labels, loc="upper center", bbox_to_anchor=(0.46, -0.2), ncols=across, fontsize=8)


def _look(place: int) -> dict[str, str]:
    return {"color": COLOURS[place % len(COLOURS)], "marker": MARKERS[place % len(MARKERS)]}


def _labels(models: Sequence[str]) -> list[str]:
    """Cut no shorter than tells them apart."""
    for longest in range(34, 2 * max(map(len, models), default=0) + 40, 6):
        labels = [_label(model, longest) for model in models]
        if len(set(labels)) == len(models):
            break
    return labels


def _label(text: str, longest: int = 34) -> str:
    """Without what XML cannot hold, and cut in the middle, because names tend to differ at their ends."""
    text = "".join(" " if unicodedata.category(char) in ("Cc", "Cs", "Cn") else char for char in text)
    if any(unicodedata.east_asian_width(char) == "W" for char in text):
        longest = longest * 3 // 5
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"
