"""PolyMath's problems, from its dataset or from the files of replies, which repeat them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import InputError
from ...files.documents import Row, read_rows
from ...questions.values import read_list, read_string
from ...records import BLANK, Question
from ..columns import required
from .requests import REQUESTS

HUB_ID = "Qwen/PolyMath"
LANGUAGES = tuple(REQUESTS)
LEVELS = ("low", "medium", "high", "top")
LEVEL_ALIASES = {"middle": "medium"}

Cell = tuple[str, str]  # a language and a level


def cell_of(question: Question) -> Cell:
    return question.extra["language"], question.extra["level"]


def spellings(level: str) -> list[str]:
    return [level, *(alias for alias, meant in LEVEL_ALIASES.items() if meant == level)]


def question_id(cell: Cell, index: int) -> str:
    return f"{cell[0]}_{cell[1]}_{index:03d}"


def read_problem(row: Row, cell: Cell, index: int) -> Question:
    return Question(
        id=question_id(cell, index),
        text=required(row, "question", read_string),
        answer=(", ".join(required(row, "answer", read_list)),),
        kind=BLANK,
        point_value=1.0,
        subject="math",
        extra={"language": cell[0], "level": cell[1], "idx": index},
    )


def dataset_folder(dataset: str, cells: Sequence[Cell]) -> tuple[Path, str | None]:
    """A local copy, or the hub's cache of these cells' files, with its revision."""
    if (folder := Path(dataset).expanduser()).is_dir():
        return folder, None
    from huggingface_hub import snapshot_download

    try:
        files = [f"{language}/{name}.parquet" for language, level in cells for name in spellings(level)]
        folder = Path(snapshot_download(dataset, repo_type="dataset", allow_patterns=files))
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"{dataset} is not a folder, and cannot be fetched from the hub: {reason}. "
            "Check the name and the network, or give --dataset a folder that holds <lang>/<level>.parquet."
        ) from None
    return folder, folder.name


def dataset_problems(folder: Path, cells: Sequence[Cell]) -> Iterator[tuple[Row, Question]]:
    """The problems of those cells that the folder has."""
    for language, level in cells:
        names = [f"{name}.{suffix}" for name in spellings(level) for suffix in ("parquet", "jsonl", "json")]
        path = next(filter(Path.is_file, (folder / language / name for name in names)), None)
        if not path:
            continue
        rows = read_rows(path, columns=("question", "answer"))
        _refuse_repeats(rows)
        yield from ((row, read_problem(row, (language, level), index)) for index, row in enumerate(rows))


def _refuse_repeats(rows: Sequence[Row]) -> None:
    """Problems are known by position, but a repeated id means that a row was pasted twice."""
    places: dict[str, str] = {}
    for row in rows:
        given = row.fields.get("id", row.fields.get("idx"))
        if given is not None and (first := places.setdefault(str(given), row.place)) != row.place:
            raise InputError(f'{row.place}: duplicate id "{given}", which {first} has too. Give each its own.')
