"""A paper in a local file: JSON, JSON Lines, CSV, xlsx or parquet."""

from pathlib import Path

from ..errors import InputError
from ..files.documents import read_rows
from .doubts import check_doubts
from .fields import to_questions
from .figures import Figures
from .names import COLUMNS
from .record import Paper
from .sheets import question_rows


def read_paper(path: Path, paper_dir: Path, subject: str | None = None) -> Paper:
    """The whole file. `subject` only labels the questions that have none."""
    rows = question_rows(read_rows(path, columns=COLUMNS))
    if not rows:
        raise InputError(f"{path} has no questions. Check that it is the right file.")
    questions = to_questions(rows, path.stem, Figures([path.parent, paper_dir]), subject)
    check_doubts(questions, rows)
    return Paper(path.stem, questions)
