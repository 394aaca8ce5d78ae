"""OlympicArena's rows as questions."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files.documents import Row, read_rows
from ...questions.select import normal_subject
from ...questions.values import read_list, read_string, typed_list
from ...records import BLANK, CHOICE, OPEN, Paper, Question, Source
from ..columns import distinct, one_of, optional, required, spelled
from .figures import locate
from .typed_keys import ANSWER_TYPES, PART_TYPES

HUB_ID = "GAIR/OlympicArena"
SUBJECTS = ("Math", "Physics", "Chemistry", "Biology", "Geography", "Astronomy", "CS")
SPLITS = ("val", "test")
LANGUAGES = ("EN", "ZH")
MODALITIES = ("text-only", "multi-modal")
PROGRAM = "CODE"

_KINDS = {"SC": CHOICE, "MC": CHOICE, "OT": OPEN, PROGRAM: OPEN}
_COLUMNS = ("id", "prompt", "answer", "answer_type", "subject", "language", "modality")
_TABLES = (".parquet", ".json", ".jsonl")
_NO_KEY = "Add it, or, if the answers are withheld, give --dataset with --split test"


def split_of(source: Source) -> str:
    return spelled(source.split or "val", SPLITS, "OlympicArena's --split")


def is_program(question: Question) -> bool:
    return bool(question.extra["answer_type"] == PROGRAM)


def read_problems(source: Source) -> Paper:
    split, place = split_of(source), source.json_path or source.dataset or HUB_ID
    subjects: tuple[str, ...] = SUBJECTS
    if source.subject:
        subjects = (spelled(normal_subject(source.subject), SUBJECTS, "--subject"),)
    path = Path(place).expanduser()
    revision = None
    if source.json_path or path.is_file():
        rows, folder = [(row, "") for row in read_rows(path, columns=_COLUMNS)], path.parent
    else:
        rows, folder = [], path
        files = {subject: list(_files(path, subject, split)) for subject in SUBJECTS} if path.is_dir() else {}
        for subject in subjects:
            if any(files.values()):
                found = [row for file in files[subject] for row in read_rows(file, columns=_COLUMNS)]
            else:
                from ...questions.hub import read_dataset

                found, revision = read_dataset(place, split, subject)
            rows += [(row, subject) for row in found]
    local = folder if folder.is_dir() else None
    questions = distinct((row, _question(row, subject, split, local)) for row, subject in rows)
    if not questions:
        raise InputError(f"{place} has no {split} problems of {', '.join(subjects)}. Check --split and --subject.")
    return Paper(split, questions, revision)


def _files(folder: Path, subject: str, split: str) -> Iterator[Path]:
    """Such as `Math/val-00000-of-00001.parquet`, `Math/val/0000.parquet` or `data/Math_val.jsonl`."""
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        words = re.split(r"[\W_]+", str(inside).lower())
        hidden = any(part.startswith(".") for part in inside.parts)
        if path.suffix in _TABLES and subject.lower() in words and split in words and not hidden:
            yield path


def _question(row: Row, config: str, split: str, folder: Path | None) -> Question:
    subject = config if config and not row.fields.get("subject") else one_of(row, "subject", SUBJECTS)
    kind = PROGRAM if subject == "CS" else one_of(row, "answer_type", ANSWER_TYPES)
    links = optional(row, "figure_urls", read_list)
    extra: dict[str, Any] = {
        "answer_type": kind,
        "language": one_of(row, "language", LANGUAGES),
        "modality": one_of(row, "modality", MODALITIES),
        "unit": optional(row, "unit", _read_slots),
        "answer_sequence": optional(row, "answer_sequence", _read_slots),
        "type_sequence": [
            spelled(name or "OT", PART_TYPES, f'{row.place}: "type_sequence"')
            for name in optional(row, "type_sequence", _read_slots)
        ],
        "figure_urls": links,
        "split": split,
    }
    answer: list[str] = []
    if split != "test" and kind == PROGRAM:
        extra["test_cases"] = required(row, "test_cases", _read_tests, _NO_KEY)
    elif split != "test":
        answer = required(row, "answer", read_list, _NO_KEY)
    return Question(
        id=required(row, "id", read_string),
        text=required(row, "prompt", read_string),
        answer=tuple(answer),
        kind=_KINDS.get(kind, BLANK),
        kind_raw=kind,
        point_value=1.0,
        subject=subject,
        images=tuple(locate(link, folder, row.place) for link in links),
        extra=extra,
    )


def _read_slots(value: Any) -> list[str]:
    """A list in which an empty item keeps its place."""
    if not isinstance(value, list):
        value = typed_list(value) if isinstance(value, str) else [] if not read_string(value) else [value]
    return [read_string(item) for item in value]


def _read_tests(value: Any) -> list[list[str]]:
    """[input, output] pairs, from two parallel lists or from a list of pairs."""
    cure = 'Write {"input": [...], "output": [...]}, with as many outputs as inputs, all of them text'
    try:
        value = json.loads(value) if isinstance(value, str) and value else value or []
        if isinstance(value, Mapping):
            sides = [value["input"] or [], value["output"] or []]
            value = zip(*([side] if isinstance(side, str) else side for side in sides), strict=True)
        pairs = [[case["input"], case["output"]] if isinstance(case, Mapping) else case for case in value]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"cannot be read. {cure}") from None
    for pair in pairs:
        if not (isinstance(pair, list | tuple) and len(pair) == 2 and all(isinstance(s, str | int) for s in pair)):
            raise ValueError(f"holds {pair!r:.60}. {cure}")
    return [[str(given), str(expected)] for given, expected in pairs]
