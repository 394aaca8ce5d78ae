"""A paper in a local file: JSON, JSON Lines, CSV, xlsx or parquet."""

import contextlib
import gc
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..files.documents import read_rows
from ..records import Paper
from .doubts import check_doubts
from .fields import to_questions
from .figures import Figures
from .names import COLUMNS
from .sheets import question_rows


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """The collector would search a large paper's many new objects for cycles, again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def read_paper(path: Path, paper_dir: Path, subject: str | None = None) -> Paper:
    """The whole file. `subject` only labels the questions that have none."""
    rows = question_rows(read_rows(path, columns=COLUMNS))
    if not rows:
        raise InputError(f"{path} has no questions. Check that it is the right file.")
    questions = to_questions(rows, path.stem, Figures([path.parent, paper_dir]), subject)
    check_doubts(questions, rows)
    return Paper(path.stem, questions)
