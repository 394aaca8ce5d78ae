"""`load_questions`: the questions of a split or a file, as dicts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from livek12bench.evaluate.config import load_settings
from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.fields import as_dict
from livek12bench.evaluate.questions.hub import read_split
from livek12bench.evaluate.questions.local import read_paper
from livek12bench.evaluate.questions.select import select
from livek12bench.evaluate.settings import field_words

__all__ = ["load_questions"]

_PathLike = str | os.PathLike[str]


def load_questions(
    split: str | None = None,
    subject: str | None = None,
    json_path: _PathLike | None = None,
    limit: int | None = None,
    ids: str | Iterable[str] | None = None,
    cache_dir: _PathLike | None = None,
    *,
    dataset: _PathLike | None = None,
    paper_dir: _PathLike | None = None,
    field: Mapping[str, str | Sequence[str]] | Iterable[str] | None = None,
) -> list[dict[str, Any]]:
    """Load a split of the dataset or a local file, in the same shape. Raises `InputError`, a `ValueError`.

    `subject` labels the questions that have none, then filters. `ids` is a list, or a string with commas.
    `limit` applies last. A dataset's pictures are kept in `<cache_dir>/images`.
    `dataset` and `paper_dir` default to the configuration's. `field` is `--field`: {"question": "problem"}.
    Damaged questions, which the commands leave out, are returned too.
    """
    fields = field_words(field or ())
    if json_path and not split:
        folder = Path(paper_dir or load_settings().paper_dir).expanduser()
        paper = read_paper(Path(json_path).expanduser(), folder, subject, fields)
    elif split and not json_path:
        cache = Path(cache_dir).expanduser() if cache_dir else None
        paper = read_split(os.fspath(dataset or load_settings().dataset), split, subject, cache, fields)
    else:
        raise InputError('Give load_questions one source: split="en_2603", or json_path="paper.json".')
    wanted = None if ids is None else ids.split(",") if isinstance(ids, str) else list(ids)
    return [as_dict(question) for question in select(paper.questions, subject, wanted, limit)]
