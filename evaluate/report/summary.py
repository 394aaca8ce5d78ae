"""The summary sheet: each model's mean over the run sheets."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..records import SUBJECTS
from ..terminal import some
from . import workbook
from .columns import (
    AUDIT,
    BOUNDS,
    CONTAMINATION,
    HEADLINES,
    NOTES,
    SCORES,
    SUMMARY_NOTES,
    column_named,
    is_ours,
    rounded,
)
from .listings import Cell, Listing
from .methods import NOT_FOR_PUBLICATION
from .results import RUN
from .scores import Figures, best_first
from .sheets import KEPT
from .workbook import SUMMARY, TABLE_KINDS, Book, Entry

SheetRow = Mapping[str, Any]
_NOT_AVERAGED = {
    *("rank", "repeats", "step"),
    *(f"{name}_{end}" for name in HEADLINES for end in ("low", "high")),
    *(column.name for column in (*BOUNDS[1:], *CONTAMINATION, *AUDIT, *NOTES)),
}


@dataclass(frozen=True)
class Averages:
    listing: Listing  # its title is the sheet's
    sheets: tuple[str, ...]
    warnings: tuple[str, ...]
    has_missing: bool


def write_summaries(book: Book, name: str, chosen: Sequence[str] = ()) -> list[Averages]:
    """Sheets of another mode, benchmark or scoring are never mixed in: they get summaries of their own."""
    if book.find(name, *TABLE_KINDS):
        raise InputError(f"{book.path}: the sheet {name} holds results. Give --summary-sheet another name.")
    groups = _groups(_chosen(book, chosen) if chosen else _run_sheets(book))
    if not groups:
        raise InputError(f"{book.path} has no run sheet. Run metric.py on a run first, or name sheets with --sheets.")
    if chosen and len(groups) > 1:
        kinds = [f"{entries[0].title} ({', '.join(key)})" for key, entries in groups.items()]
        raise InputError(f"--sheets mixes modes, benchmarks or scorings: {some(kinds)}. Average each kind on its own.")

    main, written, summaries = next(iter(groups)), [], []
    for position, (key, entries) in enumerate(groups.items()):
        differences = [part for part, usual in zip(key, main, strict=True) if part != usual]
        summary = book.claim(" ".join([name, *differences]), SUMMARY)
        summary.summary_of, summary.chosen = name, [entry.name for entry in entries] if chosen else []
        summaries.append(_write(book, summary, entries))
        book.workbook.move_sheet(summary.title, position - book.workbook.sheetnames.index(summary.title))
        written.append(summary)
    for entry in [entry for entry in book.entries if entry.summary_of == name and entry not in written]:
        book.remove(entry)
    book.front = book.sheet(written[0])
    return summaries


def refresh_summaries(book: Book) -> list[str]:
    """A summary must not outlive the numbers that it averaged. Returns a warning for each that cannot follow them."""
    front, warnings = book.front, []
    requests = {entry.summary_of: entry.chosen for entry in book.entries if entry.summary_of}
    for name, chosen in requests.items():
        try:
            write_summaries(book, name, chosen)
        except InputError as error:
            warnings.append(f"The summary sheet {name} is out of date. {error}")
    book.front = front
    return warnings


def _run_sheets(book: Book) -> list[Entry]:
    """A subject's sheet is passed over if its whole split has one, or its questions would count twice."""
    runs = [entry for entry in book.entries if entry.kind == RUN]
    parts = {
        (f"{entry.name.removesuffix(mode)}__{subject}{mode}", entry.scoring)
        for entry in runs
        for mode in ["" if entry.mode == "e2e" else f"__{entry.mode}"]
        for subject in SUBJECTS
    }
    return [entry for entry in runs if (entry.name, entry.scoring) not in parts]


def _chosen(book: Book, names: Sequence[str]) -> list[Entry]:
    tables = [entry for entry in book.entries if entry.kind in TABLE_KINDS]
    known = {entry.name: entry for entry in tables} | {entry.title: entry for entry in tables}
    if unknown := [name for name in names if name not in known]:
        titles = some([entry.title for entry in tables], 40) or "none"
        raise InputError(f"{book.path} has no sheet of results called {some(unknown)}. It has: {titles}.")
    return list({known[name].title: known[name] for name in names}.values())


def _groups(entries: Sequence[Entry]) -> dict[tuple[str, ...], list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.benchmark, entry.mode, entry.scoring].append(entry)
    usual = "livek12bench", "e2e", "reference"
    return {key: groups[key] for key in sorted(groups, key=lambda key: [part not in usual for part in key])}


def _write(book: Book, summary: Entry, entries: Sequence[Entry]) -> Averages:
    sheets = {entry.title: workbook.model_rows(book.sheet(entry)) for entry in entries}
    names = dict.fromkeys(
        name
        for entry in entries
        for name in workbook.header_of(book.sheet(entry))[1:]
        if (is_ours(name) or name in entry.columns) and name not in _NOT_AVERAGED
    )
    models = dict.fromkeys(model for sheet in sheets.values() for model in sheet)
    columns: dict[str, Figures] = {}
    for name in names:
        columns |= _averaged(name, models, sheets.values())
    order = [*names, *(column.name for column in BOUNDS[1:] if column.name in columns)]
    figures = {model: {name: rounded(name, columns[name][model]) for name in order} for model in models}

    rows, warnings = [], []
    for model in sorted(models, key=lambda model: best_first(figures[model], HEADLINES[0])):
        present = {title: sheet[model] for title, sheet in sheets.items() if model in sheet}
        lacking = [title for title in sheets if title not in present]
        notes = list(_notes(present, lacking))
        warnings += [f"{model}: {note}." for note in notes]
        row: dict[str, Cell] = {"model": model, **figures[model]}
        row |= {"sheets_used": ", ".join(present), "sheets_lacking": ", ".join(lacking), "mode": entries[0].mode}
        row |= {"scoring": entries[0].scoring, **{name: _words(name, present) for name in ("prompts", "protocol")}}
        rows.append(row | {"note": "; ".join(notes)})
    header = ["model", *order, *(column.name for column in SUMMARY_NOTES), "scoring", "prompts", "protocol", "note"]
    listing = Listing(summary.title, header, [[row[name] for name in header] for row in rows])
    fills = [workbook.MISSING_FILL if row["accuracy"] is None else None for row in rows]
    workbook.put_scores(book.sheet(summary), listing, fills)
    return Averages(listing, tuple(sheets), tuple(warnings), any(row.get("missing") for row in rows))


def _averaged(name: str, models: Collection[str], sheets: Iterable[Mapping[str, SheetRow]]) -> dict[str, Figures]:
    """One column, by model, over the sheets in which any model has it. A score that some sheet lacks gets bounds."""
    is_total = column_named(name).summed
    may_be_absent = not is_total or name in ("missing", "unjudged", "unfinished")
    sheets = [sheet for sheet in sheets if not may_be_absent or any(_ends(name, row) for row in sheet.values())]
    values: Figures = dict.fromkeys(models)
    least, most = dict(values), dict(values)
    for model in models if sheets else ():
        rows = [sheet[model] for sheet in sheets if model in sheet]
        known = [value for row in rows if (value := _value(name, row)) is not None]
        if known and len(known) == len(rows if is_total else sheets):
            values[model] = math.fsum(known) / (1 if is_total else len(known))
        ends = [_ends(name, sheet.get(model, {})) or (0, 100) for sheet in sheets]
        least[model], most[model] = (math.fsum(end) / len(sheets) for end in zip(*ends, strict=True))
    is_bounded = name in SCORES and sheets and None in values.values()
    return {name: values} | ({f"{name}_min": least, f"{name}_max": most} if is_bounded else {})


def _value(name: str, row: SheetRow) -> float | None:
    """Commit 1050144 gave an incomplete row scores, over the questions that it had."""
    is_partial = workbook.number_in(row.get("missing")) and not column_named(name).summed
    return None if is_partial else workbook.number_in(row.get(name))


def _ends(name: str, row: SheetRow) -> tuple[float, float] | None:
    if (value := _value(name, row)) is not None:
        return value, value
    least, most = (workbook.number_in(row.get(f"{name}_{end}")) for end in ("min", "max"))
    if least is None or most is None:
        return None if workbook.number_in(row.get(name)) is None else (0, 100)
    return least, most


def _notes(present: Mapping[str, SheetRow], lacking: Sequence[str]) -> Iterator[str]:
    if lacking:
        yield f"lacks {some(lacking)}, so it has bounds in place of means; --sheets chooses the sheets"
    if incomplete := [title for title, row in present.items() if _value("accuracy", row) is None]:
        yield f"marks are missing in {some(incomplete)}, so it has bounds in place of means"
    without = [title for title, row in present.items() if not _ends("total_score", row)]
    if 0 < len(without) < len(present):
        yield f"total_score and the other figures of reasoning leave out {some(without)}"
    for warning in (NOT_FOR_PUBLICATION, KEPT):
        if titles := [title for title, row in present.items() if "note" in row and warning in str(row["note"].value)]:
            yield f"{warning} ({some(titles)})"


def _words(name: str, rows: Mapping[str, SheetRow]) -> str:
    said = (row[name].value if name in row else None for row in rows.values())
    return ", ".join(dict.fromkeys(str(words or "not recorded") for words in said))
