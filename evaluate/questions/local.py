"""A paper in a local file: JSON, JSON Lines, CSV, xlsx or parquet."""

from pathlib import Path

from ..errors import InputError
from ..files.documents import read_rows
from .fields import to_questions
from .figures import Figures
from .names import COLUMNS
from .record import Paper


def read_paper(path: Path, paper_dir: Path, subject: str | None = None) -> Paper:
    """The whole file. `subject` only labels the questions that have none."""
    rows = read_rows(path, columns=COLUMNS)
    if not rows:
        raise InputError(f"{path} has no questions. Check that it is the right file.")
    return Paper(path.stem, to_questions(rows, path.stem, Figures([path.parent, paper_dir]), subject))
