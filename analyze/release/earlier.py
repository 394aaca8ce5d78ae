"""The questions that other splits and other datasets have published already."""

import re
from collections.abc import Iterator
from pathlib import Path

from livek12bench.evaluate.errors import InputError
from livek12bench.evaluate.questions.fields import to_questions
from livek12bench.evaluate.questions.figures import Figures
from livek12bench.evaluate.questions.hub import files_under, read_dataset
from livek12bench.evaluate.records import Question

from ..collection import read_originals

SPLIT = re.compile(r"(?<![a-z\d])[a-z]{2}_\d+")


def published(dataset: str, paper_dir: Path) -> Iterator[Question]:
    """`dataset` is a hub id, a dataset's folder, or papers."""
    root = Path(dataset).expanduser()
    if root.is_dir() and (splits := split_names(root)):
        for split in splits:
            yield from questions_of(dataset, split)
    elif root.exists():
        for paper in read_originals([root], paper_dir):
            yield from (*paper.questions, *paper.twins)
    else:
        for split in _hub_splits(dataset):
            yield from questions_of(dataset, split)


def split_names(root: Path) -> list[str]:
    """Those of a folder that are named as the hub's, such as zh_2603."""
    data = (path for path in files_under(root) if path.suffix in (".parquet", ".arrow", ".json", ".jsonl", ".csv"))
    names = (re.sub(r"-\d{4,5}\b.*|\.\w+$", "", part) for path in data for part in path.relative_to(root).parts)
    return sorted({name for name in names if SPLIT.fullmatch(name)})


def questions_of(dataset: str, split: str) -> tuple[Question, ...]:
    return to_questions(read_dataset(dataset, split)[0], split, Figures([Path(dataset)]), editable=False)


def _hub_splits(dataset: str) -> list[str]:
    from huggingface_hub import HfApi

    name, _, revision = dataset.removeprefix("hf://datasets/").partition("@")
    try:
        files = HfApi().list_repo_files(name, revision=revision or None, repo_type="dataset")
    except Exception as error:  # the hub's errors share no base class
        raise InputError(
            f"{dataset} is no local folder, and the hub does not offer it ({type(error).__name__}). "
            "Check the name and the connection, or give --against the folder of a copy."
        ) from error
    if not (splits := sorted({split for file in files for split in SPLIT.findall(file)})):
        raise InputError(f"{dataset} has no split named like zh_2603. Give --against a copy of its data files.")
    return splits
