"""The leaderboard: in full for the workbook and CSV, and in brief for people."""

from .caveats import row_notes
from .columns import NOTES, shown
from .listings import Cell, Listing
from .results import Row, Table

BRIEF = ("accuracy", "outcome_score", "total_score", "latency_weighted_accuracy", "PES")
_IF_ANY = ("missing", "truncated", "refused", "excluded", "overridden")


def full(table: Table) -> Listing:
    names = [column.name for column in table.columns]
    rows: list[list[Cell]] = [
        [
            row.model,
            *(row.figures.get(name) for name in names),
            ", ".join(row.tied_with),
            table.provenance.scoring,
            ", ".join(row.method.prompts),
            ", ".join(row.method.protocol),
            "; ".join(row_notes(row)),
        ]
        for row in table.rows
    ]
    return Listing(table.name, ["model", *names, *(column.name for column in NOTES)], rows)


def brief(table: Table) -> Listing:
    """Every cell is text. A column that no model has is left out."""
    columns = {column.name: column for column in table.columns}
    names = [*BRIEF, "sample_count"]
    if repeats := max(row.figures.get("repeats") or 0 for row in table.rows):
        names += [f"pass@{repeats}", "accuracy_std"]
    names = [name for name in names if any(row.figures.get(name) is not None for row in table.rows)]
    names += [name for name in _IF_ANY if any(row.figures.get(name) for row in table.rows)]
    titles = ["questions" if name == "sample_count" else columns[name].paper_name or name for name in names]
    rows = [
        [row.model, shown(row.rank, 0), *(_figure(row, name, columns[name].decimals) for name in names)]
        for row in table.rows
    ]
    return Listing(table.name, ["model", "rank", *titles], rows)


def caption(table: Table) -> str:
    made = table.provenance
    paper_name = next(column.paper_name for column in table.columns if column.name == table.ranked_by)
    return (
        f"Percent, with 95% intervals. Rank is 1 + the number of models significantly better on {paper_name}. "
        f"Prompts: {made.prompts or 'none'}. Protocol: {made.protocol or 'none'}. Scoring: {made.scoring}."
    )


def _figure(row: Row, name: str, decimals: int) -> str:
    if estimate := row.estimate(name):
        return f"{estimate.value:.1f} ({estimate.low:.1f}-{estimate.high:.1f})"
    return shown(row.figures.get(name), decimals)
