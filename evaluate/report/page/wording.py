"""How the report words figures and names. The templates know this module as `say`."""

from collections.abc import Mapping
from urllib.parse import urlencode

from ...benchmarks.protocol import Grid
from ...records import BLANK, CHOICE, OPEN, PROOF, Question
from ..columns import column_named
from ..methods import COST, counted, title_of  # noqa: F401 - for the templates
from ..results import Estimate, Table

FIGURES = {"total_score": "Exam score (OES)", "outcome_score": "Outcome score (OCS)", "accuracy": "Accuracy (ACC)"}
ERRORS = {"CIE": "Misread condition", "LAE": "Unfounded assumption", "DRE": "Wrong step"}
KINDS = {CHOICE: "multiple choice", BLANK: "fill in the blank", OPEN: "open-ended", PROOF: "proof"}
SHORT = {name: column_named(name).paper_name for name in FIGURES}
ABSENT = "–"


def kind(question: Question) -> str:
    return KINDS.get(question.kind, question.kind_raw)


def group(name: str) -> str:
    return KINDS.get(name, name)


def number(value: float | None, decimals: int = 1) -> str:
    return ABSENT if value is None else f"{value:,.{decimals}f}"


def signed(value: float | None) -> str:
    return ABSENT if value is None else f"{round(value, 1) + 0.0:+.1f}".replace("-", "−")


def interval(estimate: Estimate) -> str:
    return f"{estimate.low:.1f}–{estimate.high:.1f}"


def dollars(value: float | None) -> str:
    return ABSENT if value is None else f"${value:.4f}" if 0 < value < 0.1 else f"${value:,.2f}"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


def heat(percent: float | None) -> str:
    """A cell's style. It stays light enough for dark text."""
    return "" if percent is None else f"background:rgb(29 95 180/{min(max(percent, 0), 100) / 200:.2f})"


def shown_figures(table: Table) -> Mapping[str, str]:
    """The headline figures that some model has, with the one that ranks them first."""
    names = sorted(FIGURES, key=lambda name: name != table.ranked_by)
    return {name: FIGURES[name] for name in names if any(row.figures.get(name) is not None for row in table.rows)}


def grids_by_title(table: Table) -> Mapping[str, list[tuple[str, Grid]]]:
    """Each of the benchmark's own tables, as every model has it."""
    grids: dict[str, list[tuple[str, Grid]]] = {}
    for row in table.rows:
        for grid in row.grids:
            grids.setdefault(grid.title, []).append((row.model, grid))
    return grids


def decimals(grid: Grid, column: int) -> int:
    """Percentages get one, counts none, and fractions three."""
    cells = [cell for line in grid.rows.values() if (cell := line[column]) is not None]
    if grid.heat_map:
        return 1
    return 0 if all(cell % 1 == 0 for cell in cells) else 3 if all(abs(cell) <= 1 for cell in cells) else 1


def link(**state: str) -> str:
    """To the scripts, with these filters. `route.js` reads it."""
    return "#" + urlencode({"view": "scripts", **state}, errors="replace")
