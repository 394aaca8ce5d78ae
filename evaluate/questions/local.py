"""Questions in a local file: JSON, JSON Lines, CSV, xlsx or parquet."""

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..dates import parse_date
from ..errors import InputError
from ..files.documents import read_rows
from ..files.tables import Row, plain_name, plain_names
from ..records import Paper, Question
from ..terminal import warn
from .damage import SPREADSHEET_ARTEFACT
from .fields import named_fields, to_questions, with_named_fields
from .figures import Figures
from .options import option_keys
from .values import COLUMNS, any_field_of, extra_key, field_of, read_truth

_TOTALS = plain_names(["total", "totals", "grand total", "sum", "合计", "总计", "总分", "小计", "满分"])
# How a CSV file shows 1/2 or 3:1 once a spreadsheet took it for a date or a time. 3:10 reads the same either way.
_DATE_OR_TIME = re.compile(
    r"(?:\d{4}年)?\d\d?月\d\d?日|\d{4}([/-])\d\d?\1\d\d?(?:[ T]0?0:00(?::00)?)?"
    r"|\d\d?([/.-])\d\d?\2\d{4}|\d\d([/.])\d\d\3\d\d"
    r"|(?:\d+:0\d(?::\d\d)?|\d+:\d\d?:0\d|0\d:\d\d(?::\d\d)?)(?: [AP]M)?"
)
_PASSAGE_COLUMNS = plain_names(["passage", "材料"])


def read_paper(path: Path, paper_dir: Path, subject: str | None = None, fields: Sequence[str] = ()) -> Paper:
    """The whole file. `subject` only labels the questions that have none. `fields` are the pairs of `--field`."""
    named = named_fields(fields)
    columns = [*COLUMNS, *(column for field in named.keys() - {"date", "year"} for column in named[field])]
    rows = _question_rows(with_named_fields(read_rows(path, columns=columns), named))
    if not rows:
        raise InputError(f"{path} has no questions. Check that it is the right file.")
    questions = list(to_questions(rows, path.stem, Figures([path.parent, paper_dir]), subject))
    for position, damage in _damage(questions, rows, named):
        questions[position] = replace(questions[position], damage=damage)
    if not any(question.answer or question.solution for question in questions):
        warn(f'{path} has no "answer" (答案) and no "solution" (解答). If it has keys, add --field answer=COLUMN.')
    _check_dates(questions)
    _check_schemes(questions, rows)
    return Paper(path.stem, tuple(questions))


def _question_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """A table's rows without totals, and with truth values in each further column that holds nothing else."""
    if not rows or not rows[0].from_table:
        return rows
    rows = [row for row in rows if not is_total(row)]
    for row in rows:
        _check_key_cell(row)
    options = {name for row in rows for name in option_keys(row.fields)}
    for name in {name for row in rows for name in row.fields if field_of(name) is None} - options:
        typed = [row.fields for row in rows if isinstance(row.fields.get(name), str)]
        if all(read_truth(fields[name]) is not None for fields in typed):
            for fields in typed:
                fields[name] = read_truth(fields[name])
    return rows


def is_total(row: Row) -> bool:
    words = [plain_name(cell[:20]) for cell in row.fields.values() if isinstance(cell, str)]
    filled = filter(None, (field_of(name) for name, cell in row.fields.items() if cell is not None))
    has_answer = any(field == "answer" for field, _ in filled)
    return not has_answer and not _TOTALS.isdisjoint(words) and all(w in _TOTALS or w[:1].isdigit() for w in words)


def _check_key_cell(row: Row) -> None:
    for name, cell in row.fields.items():
        if isinstance(cell, str) and any_field_of(name) == "answer" and _looks_altered(cell.strip(), row):
            raise InputError(
                f'{row.place}: the answer "{cell}" in {row.cell(name)} is a date, a time or an error, which a '
                "spreadsheet makes of 1/2, 3:1 or -x+1. Format the column as Text, and type the cell again. "
                f'If the answer is meant so, type it as ["{cell}"].'
            )


def _looks_altered(cell: str, row: Row) -> bool:
    """A workbook says which cells are dates, so there one that only looks like it was typed so."""
    return bool(SPREADSHEET_ARTEFACT.fullmatch(cell) or (row.altered is None and _DATE_OR_TIME.fullmatch(cell)))


def _damage(questions: Sequence[Question], rows: Sequence[Row], named: Collection[str]) -> Iterator[tuple[int, str]]:
    """By position: what shows that a question, though it can be read, is not what its author meant."""
    for position, (question, row) in enumerate(zip(questions, rows, strict=True)):
        if fault := _second_column(question, named) or (row.from_table and _table_fault(question, row)):
            yield position, fault
    for position, (above, below) in enumerate(itertools.pairwise(questions if rows[0].from_table else ())):
        if (above.text, above.images) == (below.text, below.images) and above.answer != below.answer:
            fault = (
                'it has several rows with different keys (use one row, with an answer such as ["(1) ...", "(2) ..."])'
            )
            yield from ((position, fault), (position + 1, fault))


def _second_column(question: Question, named: Collection[str]) -> str | None:
    """A further column is never sent, which is wrong for one that holds more of the question, or another key."""
    for name, value in question.extra.items():
        field = "question" if plain_name(name) in _PASSAGE_COLUMNS else any_field_of(name)
        if field not in ("question", "answer") or field in named or not value:
            continue
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        used = "\n".join(question.answer) if field == "answer" else question.text
        if not all(str(item).strip() in used for item in items):
            joined = f", or join them with --field question={name}+COLUMN" * (field == "question")
            cure = f"choose with --field {field}=COLUMN{joined}"
            return f'its "{name}" is not used, as another column gives the {field} ({cure})'
    return None


def _table_fault(question: Question, row: Row) -> str | None:
    if row.has_drawing and not question.images:
        return 'a picture, text box or equation lies over its row (put a picture\'s path under "images", or type it)'
    cells = {name: str(row.fields[name]).strip() for name in option_keys(row.fields) if row.fields[name] is not None}
    altered = [name for name, cell in cells.items() if name in (row.altered or ()) or _looks_altered(cell, row)]
    # Where every option has a year, a month or a clock time, the question asks for one.
    if altered and (
        row.altered or any(map(SPREADSHEET_ARTEFACT.fullmatch, cells.values())) or len(altered) < len(cells)
    ):
        return f"a spreadsheet turned its option in {row.cell(altered[0])} into a date, a time or an error"
    return None


def _check_dates(questions: Sequence[Question]) -> None:
    for question in questions:
        if (key := extra_key(question.extra, "date")) and not (
            question.date and question.date.first == question.date.last
        ):
            try:
                parse_date(question.extra[key])
            except ValueError as error:
                warn(f"The date of {question.id} is taken as {question.date or 'unknown'}: {error}.")
                return


def _check_schemes(questions: Sequence[Question], rows: Sequence[Row]) -> None:
    for question, row in zip(questions, rows, strict=True):
        key = extra_key(row.fields, "marking_scheme")
        if key and not question.marking_scheme and str(row.fields[key]).strip() not in ("", "[]"):
            warn(
                f'{row.place}: "{key}" is not read as steps. Give each a line such as "(1) Finds cos B (4 points)", '
                "with points that add up to the question's."
            )
            return
