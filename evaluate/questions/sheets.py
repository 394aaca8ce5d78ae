"""What a teacher's spreadsheet has that a JSON paper does not: a line of totals, and yes or no typed as text."""

from collections.abc import Sequence

from ..files.rows import Row, plain_name, plain_names
from .names import field_of
from .values import read_truth

_TOTALS = plain_names(["total", "totals", "grand total", "sum", "合计", "总计", "总分", "小计", "满分"])


def question_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """The rows without totals, and with truth values in each further column that holds nothing else."""
    if not rows or not rows[0].from_table:
        return rows
    rows = [row for row in rows if not _is_total(row)]
    for name in {name for row in rows for name in row.fields if field_of(name) is None}:
        typed = [row.fields for row in rows if isinstance(row.fields.get(name), str)]
        if all(read_truth(fields[name]) is not None for fields in typed):
            for fields in typed:
                fields[name] = read_truth(fields[name])
    return rows


def _is_total(row: Row) -> bool:
    words = [plain_name(cell[:20]) for cell in row.fields.values() if isinstance(cell, str)]
    filled = filter(None, (field_of(name) for name, cell in row.fields.items() if cell is not None))
    has_answer = any(field == "answer" for field, _ in filled)
    return not has_answer and not _TOTALS.isdisjoint(words) and all(w in _TOTALS or w[:1].isdigit() for w in words)
