"""A table as files: the leaderboard in four formats, the table for a paper, and every reply's mark."""

import codecs
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..files.storage import json_bytes, replacing, write_atomically
from . import listings, steps
from .columns import HEADLINES, SCORES
from .findings import DIVISIONS
from .listings import Cell, Listing
from .methods import NOT_FOR_PUBLICATION, counted, listed, title_of
from .pool import COUNTED_WRONG
from .results import Attempt, Group, Row, Table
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
    "reply_id",
)
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # some locales' spreadsheets split at semicolons


def write_exports(folder: Path, table: Table, spare: Path | None = None) -> None:
    """`spare` is a file that a person has edited, and is never replaced."""
    board = listings.full(table)
    rows = [[str(cell).lower() if isinstance(cell, bool) else cell for cell in row] for row in board.rows]
    has_steps = "step_score" in board.header
    replies = map(_reply_with_steps if has_steps else _reply, table.attempts)
    for suffix, header, cells in (
        (".csv", board.header, rows),
        (".replies.csv", [*_REPLY_COLUMNS, *["step_points"] * has_steps], replies),
        (".steps.csv", steps.COLUMNS if has_steps else (), steps.export_rows(table)),
    ):
        path = folder / (file_stem(table.sheet) + suffix)
        if spare and path.exists() and path.samefile(spare):
            continue
        if header:
            _write_csv(path, header, cells)
        else:
            path.unlink(missing_ok=True)  # an earlier table's
    for suffix, content in (
        (".json", json_bytes(_document(table), indent=True)),
        (".md", _markdown(table).encode()),
        (".tex", _latex(table).encode()),
        (".paper.md", _markdown_for_a_paper(table).encode()),
        (".paper.tex", _latex_for_a_paper(table).encode()),
    ):
        write_atomically(folder / (file_stem(table.sheet) + suffix), content)


def file_stem(sheet: str) -> str:
    """A sheet's name may hold a few characters that Windows does not allow in a file's."""
    return "".join(f"%{ord(char):02X}" if char in '"<>|%' else char for char in sheet)


# CSV


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    field = _CsvFields().__getitem__
    lines = [",".join(map(field, header)) + "\r\n"]
    lines += (",".join(map(field, row)) + "\r\n" for row in rows)
    with replacing(path) as file:
        file.write(b"" if all(map(str.isascii, lines)) else codecs.BOM_UTF8)  # Excel needs it to read Chinese
        file.writelines(map(str.encode, lines))


class _CsvFields(dict[Cell, str]):
    """A large table has half a million cells but few distinct ones, so each is guarded and quoted once."""

    def __missing__(self, cell: Cell) -> str:
        field = "" if cell is None else csv_text(cell) if isinstance(cell, str) else f"{cell:.15g}"
        self[cell] = field = '"' + field.replace('"', '""') + '"' if _NEEDS_QUOTES.search(field) else field
        return field


def _reply(attempt: Attempt) -> tuple[Cell, ...]:
    script, question = attempt.script, attempt.script.question
    reply, mark, critique = script.reply, script.mark, script.critique
    state = f"{attempt.state}: {attempt.why_left_out}" if attempt.why_left_out else attempt.state
    votes = mark.votes if mark else ()
    correction, judged = (script.correction, attempt.uncorrected.mark) if attempt.uncorrected else (None, None)
    # This file can be given to `--overrides`, which must not take a stand-in 0 for a person's mark.
    points = mark.points if mark and mark.marked_by != COUNTED_WRONG else None
    return (
        *(script.model, attempt.key, points, correction.note if correction else None),
        *(script.sample, attempt.run, state, question.points, question.subject, question.kind),
        *((mark.correct, mark.marked_by, mark.extracted, mark.reason) if mark else (None, None, None, script.problem)),
        "; ".join([f"{vote.verifier} {vote.right}/{vote.parts}" for vote in votes]) if votes else None,
        judged.points if judged else None,
        *((critique.errors, critique.cie, critique.lae, critique.dre, critique.critic) if critique else (None,) * 5),
        *((reply.tokens, reply.seconds, reply.cost, reply.finish_reason, reply.refusal) if reply else (None,) * 5),
        reply.id if reply else None,
    )


def _reply_with_steps(attempt: Attempt) -> tuple[Cell, ...]:
    return *_reply(attempt), attempt.script.step_points


# JSON


def _document(table: Table) -> dict[str, Any]:
    rows = [
        {
            "model": row.model,
            **row.rounded,
            **({"cutoff": str(row.cutoff), "contamination_controls": row.controls} if row.cutoff else {}),
            "tied_with": row.tied_with,
            "missing_ids": row.missing,
            "method": asdict(row.method),
            "spend": {role: {**asdict(spend), "dollars": spend.cost} for role, spend in row.spend.items()},
            "budget_curve": row.budget_curve,
            "grids": [asdict(grid) for grid in row.grids],
        }
        for row in table.rows
    ]
    return {
        "format": FORMAT,
        "version": VERSION,
        "name": table.name,
        "kind": table.kind,
        "ranked_by": table.ranked_by,
        "warnings": list(map(str, table.warnings)),
        "methods": table.methods,
        "provenance": asdict(table.provenance),
        "rows": rows,
        "comparisons": [asdict(pair) for pair in table.comparisons],
        "contrasts": [asdict(one) | {"questions": [one.questions] * 2, "paired": True} for one in table.contrasts],
        "curves": {series: list(map(asdict, checkpoints)) for series, checkpoints in table.curves.items()},
        "papers": list(map(asdict, table.papers)),
        "panel": table.panel and asdict(table.panel),
        "audits": [asdict(audit) for audit in table.audits],
        "suspect_keys": [
            {"id": found.item.key, "answer": found.answer, "models": found.models, "answered": found.answered}
            for found in table.suspect_keys
        ],
        "breakdowns": {one.by: _by_group(table, one.by, _scores) for one in table.divided},
        "divisions": {by: _by_group(table, by, _estimates) for by in DIVISIONS if table.groups(by)},
    }


def _by_group(table: Table, by: str, fields: Callable[[Row], dict[str, Any]]) -> dict[str, Any]:
    """Without the models that have no score."""
    return {
        name: {
            model: {"questions": row.figures["sample_count"], **fields(row)}
            for model, row in group.rows.items()
            if row.figures["accuracy"] is not None
        }
        for name, group in table.groups(by).items()
    }


def _scores(row: Row) -> dict[str, Any]:
    scores = {name: row.figures[name] for name in HEADLINES if name in row.figures}
    return scores | {"accuracy": vars(row.estimate("accuracy"))}


def _estimates(row: Row) -> dict[str, Any]:
    return {"estimates": {name: vars(found) for name in HEADLINES if (found := row.estimate(name))}, "rank": row.rank}


# The table for a paper: models by subjects


def _paper_columns(table: Table) -> list[tuple[str, Group]]:
    subjects = [(name[:1].upper() + name[1:], group) for name, group in table.groups("subject").items()]
    overall = Group(table.questions, {row.model: row for row in table.rows})
    return [*(subjects if len(subjects) > 1 else ()), ("Overall", overall)]


def _paper_cell(group: Group, model: str, figure: str) -> tuple[str, str, bool]:
    """The score, its interval, and whether it is the best or tied with that."""
    row, best = group.rows[model], next(iter(group.rows.values()))
    if found := row.estimate(figure):
        is_best = model in (best.model, *best.tied_with)
        return f"{found.value:.1f}", f"({found.low:.1f}-{found.high:.1f})", is_best
    return "[{:.1f}, {:.1f}]".format(*bounds) if (bounds := row.bounds(figure)) else "-", "", False


def _paper_caption(table: Table) -> str:
    made, subjects = table.provenance, listed(table.groups("subject"))
    since = f", dated after {made.settings['since']}" if "since" in made.settings else ""
    is_bounded = any(row.bounds(table.ranked_by) for row in table.rows)
    sentences = [
        f"{SCORES[table.ranked_by].title} on {counted(table.questions, 'question')}{subjects and ' of ' + subjects}"
        f"{since}, under the {title_of(made.benchmark)} protocol: percent, with 95% intervals.",
        "Bold marks the best model of a column, and those that a paired test cannot tell from it "
        "(5% level, Holm's correction).",
        is_bounded and "Square brackets hold the least and the most that a model with missing marks can score.",
        any(row.method.embedded for row in table.rows) and f"An embedded model took part: {NOT_FOR_PUBLICATION}.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def _markdown_for_a_paper(table: Table) -> str:
    columns = _paper_columns(table)

    def cell(group: Group, model: str) -> str:
        score, interval, is_best = _paper_cell(group, model, table.ranked_by)
        return f"{f'**{score}**' if is_best else markdown_text(score)} {interval}".strip()

    header = ["Model", *(f"{markdown_text(name)} (n = {group.questions:,})" for name, group in columns)]
    rows = [[markdown_text(row.model), *(cell(group, row.model) for _, group in columns)] for row in table.rows]
    return f"{_markdown_grid(header, rows)}\n\nTable: {markdown_text(_paper_caption(table))}\n"


def _latex_for_a_paper(table: Table) -> str:
    """An interval is set below its score, so that four subjects fit a page of one column."""
    columns = _paper_columns(table)

    def stacked(top: str, bottom: str) -> str:
        return rf"\stack{{{top}}}{{{bottom}}}" if bottom else top

    def cell(group: Group, model: str) -> str:
        score, interval, is_best = _paper_cell(group, model, table.ranked_by)
        return stacked(rf"\textbf{{{score}}}" if is_best else _latex_figure(score), _latex_figure(interval))

    header = ["Model", *(stacked(latex_text(name), f"n = {group.questions:,}") for name, group in columns)]
    rows = [[latex_text(row.model), *(cell(group, row.model) for _, group in columns)] for row in table.rows]
    grid = _latex_grid(header, rows, _paper_caption(table), _label(table), is_stacked=True)
    needs = r"\usepackage{booktabs}" + ("" if grid.isascii() else ", and XeLaTeX with ctex for Chinese")
    return f"% {SCORES[table.ranked_by].paper_name} by subject. Needs {needs}.\n{grid}\n"


# The whole table, with its method


def _listings(table: Table) -> list[Listing]:
    found = (
        listings.grades(table),
        listings.bounds(table),
        *listings.audits(table),
        *listings.requested_groups(table),
        *listings.over_time(table),
    )
    return [listing for listing in found if listing.rows]


def _markdown(table: Table) -> str:
    def grid(listing: Listing) -> str:
        header, *rows = ([markdown_text(str(cell)) for cell in row] for row in [listing.header, *listing.rows])
        return _markdown_grid(header, rows)

    notes = [f"Table {table.name}. {listings.caption(table)}", *(f"Note: {one.text}." for one in table.warnings)]
    blocks = [grid(listings.brief(table)), *map(markdown_text, notes)]
    blocks += [f"**{SCORES[table.ranked_by].paper_name} by subject**", _markdown_for_a_paper(table).strip()]
    for listing in _listings(table):
        blocks += [f"**{markdown_text(listing.title)}**", grid(listing)]
    return "\n\n".join([*blocks, f"**Method.** {markdown_text(table.methods)}"]) + "\n"


def _markdown_grid(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, [":--", *["--:"] * (len(header) - 1)], *rows])


def _latex(table: Table) -> str:
    def grid(listing: Listing, caption: str, suffix: str) -> str:
        rows = [
            [latex_text(str(name)), *(_latex_figure(str(cell)) or "--" for cell in row)] for name, *row in listing.rows
        ]
        return _latex_grid(list(map(latex_text, listing.header)), rows, caption, f"{_label(table)}-{suffix}")

    caption = " ".join([listings.caption(table), *(f"{warning.text}." for warning in table.warnings)])
    blocks = [_latex_for_a_paper(table).strip(), grid(listings.brief(table), caption, "leaderboard")]
    blocks += [grid(listing, f"{listing.title}.", str(number)) for number, listing in enumerate(_listings(table), 1)]
    return "\n\n".join([*blocks, rf"\paragraph{{Method.}} {latex_text(table.methods)}"]) + "\n"


def _latex_grid(
    header: Sequence[str], rows: Sequence[Sequence[str]], caption: str, label: str, is_stacked: bool = False
) -> str:
    lines = [
        r"\begin{table*}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{latex_text(caption)}}}",
        rf"\label{{{label}}}\smallskip",
        *[r"\def\stack#1#2{\vtop{\halign{\hfil##\hfil\cr#1\cr\scriptsize\strut#2\cr}}}"] * is_stacked,
        r"\providecommand{\resizebox}[3]{#3}% With graphicx, a table that is too wide shrinks.",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}",
        r"\toprule",
        " & ".join(header) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" + r" \addlinespace[3pt]" * is_stacked for row in rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines)


def _latex_figure(text: str) -> str:
    """With a dash in an interval, and a true minus sign."""
    text = re.sub(r"(?<=\d\.\d)-(?=\d+\.\d\))|^-$", "--", latex_text(text))
    return re.sub(r"(?<![^ (])-(?=\d)", "$-$", text)


def _label(table: Table) -> str:
    return "tab:" + (re.sub(r"[^A-Za-z0-9_]+", "-", table.name).strip("-") or "results")
