"""A table as files for other tools: the leaderboard in four formats, and a CSV row for each reply."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..files.storage import json_bytes, write_atomically
from . import leaderboard
from .listings import Cell, Listing
from .results import Attempt, Table
from .text import csv_text, latex_text, markdown_text

FORMAT, VERSION = "livek12bench-table", 1
_REPLY_COLUMNS = (
    *("model", "id", "points", "note"),
    *("sample", "run", "state", "out_of", "subject", "question_type"),
    *("correct", "marked_by", "extracted", "reason"),
    "votes",
    "points_before_override",
    *("errors", "CIE", "LAE", "DRE", "critic"),
    *("tokens", "seconds", "cost_usd", "finish_reason", "refusal"),
)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # some locales' spreadsheets split at semicolons


def write_exports(folder: Path, table: Table, spare: Path | None = None) -> None:
    """`spare` is a file that a person has edited, and is never replaced."""
    board = leaderboard.full(table)
    contents = {
        ".csv": _csv(board.header, board.rows),
        ".json": json_bytes(_document(table), indent=True),
        ".md": _markdown(table).encode(),
        ".tex": _latex(table).encode(),
        ".replies.csv": _csv(_REPLY_COLUMNS, (_reply(attempt) for row in table.rows for attempt in row.attempts)),
    }
    for suffix, content in contents.items():
        path = folder / (file_stem(table.sheet) + suffix)
        if not (spare and path.exists() and path.samefile(spare)):
            write_atomically(path, content)


def file_stem(sheet: str) -> str:
    """A sheet's name may hold a few characters that Windows does not allow in a file's."""
    return "".join(f"%{ord(char):02X}" if char in '"<>|%' else char for char in sheet)


def _csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    fields = _CsvFields()
    content = "".join([",".join(map(fields.__getitem__, row)) + "\r\n" for row in [header, *rows]])
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")  # Excel needs the BOM to read Chinese


class _CsvFields(dict[Cell, str]):
    """A sweep has half a million cells but few distinct ones, so each is guarded and quoted once."""

    def __missing__(self, cell: Cell) -> str:
        field = "" if cell is None else csv_text(cell) if isinstance(cell, str) else f"{cell:.15g}"
        self[cell] = field = '"' + field.replace('"', '""') + '"' if _NEEDS_QUOTES.search(field) else field
        return field


def _reply(attempt: Attempt) -> tuple[Cell, ...]:
    script, override, question = attempt.script, attempt.override, attempt.script.question
    reply, mark, critique = script.reply, script.mark, script.critique
    state = f"{attempt.state}: {attempt.why_left_out}" if attempt.why_left_out else attempt.state
    votes = mark.votes if mark else ()
    return (
        *(script.model, attempt.key, mark.points if mark else None, override.note if override else None),
        *(script.sample, attempt.run, state, question.points, question.subject, question.kind),
        *((mark.correct, mark.marked_by, mark.extracted, mark.reason) if mark else (None,) * 4),
        "; ".join([f"{vote.verifier} {vote.right}/{vote.parts}" for vote in votes]) if votes else None,
        override.replaced.points if override and override.replaced else None,
        *((critique.errors, critique.cie, critique.lae, critique.dre, critique.critic) if critique else (None,) * 5),
        *((reply.tokens, reply.seconds, reply.cost, reply.finish_reason, reply.refusal) if reply else (None,) * 5),
    )


def _document(table: Table) -> dict[str, Any]:
    rows = [
        {
            "model": row.model,
            **row.figures,
            "tied_with": row.tied_with,
            "missing_ids": row.missing,
            "method": asdict(row.method),
            "spend": {role: {**asdict(spend), "dollars": spend.cost} for role, spend in row.spend.items()},
            "budget_curve": row.budget_curve,
            "grids": [asdict(grid) for grid in row.grids],
        }
        for row in table.rows
    ]
    breakdowns = {
        breakdown.by: {
            group: {model: {**vars(part), "accuracy": vars(part.accuracy)} for model, part in slices.items()}
            for group, slices in breakdown.groups.items()
        }
        for breakdown in table.breakdowns
    }
    return {
        "format": FORMAT,
        "version": VERSION,
        "name": table.name,
        "kind": table.kind,
        "ranked_by": table.ranked_by,
        "warnings": table.warnings,
        "methods": table.methods,
        "provenance": asdict(table.provenance),
        "rows": rows,
        "comparisons": [asdict(pair) for pair in table.comparisons],
        "contrasts": [asdict(contrast) for contrast in table.contrasts],
        "panel": table.panel and asdict(table.panel),
        "suspect_keys": [
            {"id": found.item.key, "answer": found.answer, "models": found.models, "answered": found.answered}
            for found in table.suspect_keys
        ],
        "breakdowns": breakdowns,
        "divisions": {division.by: asdict(division)["groups"] for division in table.divisions},
    }


def _markdown(table: Table) -> str:
    notes = [f"Table {table.name}. {leaderboard.caption(table)}", *(f"Note: {warning}" for warning in table.warnings)]
    blocks = [_markdown_table(leaderboard.brief(table)), *map(markdown_text, notes)]
    if subjects := leaderboard.by_subject(table):
        blocks += [f"**{markdown_text(subjects.title)}**", _markdown_table(subjects)]
    return "\n\n".join([*blocks, f"**Method.** {markdown_text(table.methods)}"]) + "\n"


def _markdown_table(listing: Listing) -> str:
    header, *rows = ([markdown_text(str(cell)) for cell in row] for row in [listing.header, *listing.rows])
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, [":--", *["--:"] * (len(header) - 1)], *rows])


def _latex(table: Table) -> str:
    caption = " ".join([f"{table.name}.", leaderboard.caption(table), *table.warnings])
    blocks = [r"% Needs \usepackage{booktabs}." + "\n" + _latex_table(leaderboard.brief(table), caption)]
    if subjects := leaderboard.by_subject(table):
        blocks.append(_latex_table(subjects, f"{table.name}. {subjects.title}, in percent, with 95% intervals."))
    return "\n\n".join([*blocks, rf"\paragraph{{Method.}} {latex_text(table.methods)}"]) + "\n"


def _latex_table(listing: Listing, caption: str) -> str:
    header = " & ".join(map(latex_text, listing.header))
    rows = [
        " & ".join([latex_text(str(model)), *(str(cell).replace("-", "--") or "--" for cell in figures)])
        for model, *figures in listing.rows
    ]
    lines = [
        r"\begin{table*}",
        r"\centering\footnotesize",
        rf"\caption{{{latex_text(caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(listing.header) - 1)}}}",
        r"\toprule",
        rf"{header} \\",
        r"\midrule",
        *(rf"{row} \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines)
