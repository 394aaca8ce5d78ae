"""A table in the terminal."""

import textwrap
from collections.abc import Sequence

from ..records import SOLVER
from ..terminal import print_table, printable, some, warn
from . import leaderboard, listings
from .columns import column_named, is_ours
from .listings import Listing
from .results import Table

_HOW_MADE = ("mode", "prompts", "protocol", "scoring")


def print_results(table: Table) -> None:
    board = leaderboard.brief(table)
    costs = [str(row.spend[SOLVER]) if SOLVER in row.spend else None for row in table.rows]
    if any(costs):
        rows = [[*cells, cost] for cells, cost in zip(board.rows, costs, strict=True)]
        board = Listing(board.title, [*board.header, "cost"], rows)
    print_listing(board)
    print(textwrap.fill(printable(leaderboard.caption(table)), 110))
    for listing in (_own_figures(table), *listings.grids(table), listings.contrasts(table)):
        if listing.rows:
            print()
            print_listing(listing)
    if table.suspect_keys:
        keys = some([suspect.item.key for suspect in table.suspect_keys])
        print(printable(f"\nSuspect keys, where most models gave the same other answer: {keys}"))
    for warning in table.warnings:
        warn(warning)


def print_averages(summary: Listing, sheets: Sequence[str], warnings: Sequence[str]) -> None:
    rows = [dict(zip(summary.header, row, strict=True)) for row in summary.rows]
    names = ["model", *(name for name in (*leaderboard.BRIEF, "missing") if any(row.get(name) for row in rows))]
    title = f"{summary.title}: the mean over {some(sheets, len(sheets))}"
    header = [column_named(name).paper_name or name for name in names]
    print_listing(Listing(title, header, [[row[name] for name in names] for row in rows]))
    said = {name: dict.fromkeys(str(row[name]) for row in rows if row[name]) for name in _HOW_MADE}
    print(printable(" ".join(f"{name.capitalize()}: {', '.join(words)}." for name, words in said.items())) + "\n")
    for warning in warnings:
        warn(warning)


def print_listing(listing: Listing) -> None:
    print(printable(listing.title))
    print_table(listing.header, [[None if cell == "" else cell for cell in row] for row in listing.rows])


def _own_figures(table: Table) -> Listing:
    names = [column.name for column in table.columns if not is_ours(column.name)]
    return Listing(
        f"Figures of {table.provenance.benchmark}",
        ["", *(row.model for row in table.rows)],
        [[name, *(row.figures.get(name) for row in table.rows)] for name in names],
    )
