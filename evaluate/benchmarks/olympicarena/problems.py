"""OlympicArena's rows as questions, and their figures, each of which is downloaded once."""

import hashlib
import json
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import InputError
from ...files.documents import Row, read_rows
from ...files.pictures import check_picture, is_link
from ...files.storage import write_atomically
from ...files.tables import field_pairs, with_fields
from ...questions.figures import cache_folder
from ...questions.select import normal_subject
from ...questions.values import read_list, read_string, typed_list
from ...records import BLANK, CHOICE, OPEN, Paper, Question, Source
from ...terminal import some
from ..files import distinct, one_of, optional, required, spelled
from .marks import ANSWER_TYPES, PART_TYPES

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
    revision, fields = None, source.options.get("field", ())
    if source.json_path or path.is_file():
        rows, folder = [(row, "") for row in read_rows(path, columns=_COLUMNS, fields=fields)], path.parent
    else:
        rows, folder = [], path
        files = {subject: list(_files(path, subject, split)) for subject in SUBJECTS} if path.is_dir() else {}
        for subject in subjects:
            if any(files.values()):
                found = [row for file in files[subject] for row in read_rows(file, columns=_COLUMNS, fields=fields)]
            else:
                from ...questions.hub import read_dataset

                found, revision = read_dataset(place, split, subject)
                found = with_fields(found, field_pairs(fields))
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
        images=tuple(_figure_path(link, folder, row.place) for link in links),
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


if TYPE_CHECKING:
    import httpx

# Figures

_MOST_BYTES = 32 << 20
_AT_ONCE, _TRIES, _SECONDS = 8, 3, 60.0


def _figure_path(link: str, folder: Path | None, place: str) -> str:
    """Where the figure is, or will be once downloaded. A local copy of the dataset may hold its figures too."""
    if re.match(r"https?://", link, re.IGNORECASE):
        return str(cache_folder() / "figures" / hashlib.sha256(link.encode("utf-8", "replace")).hexdigest()[:32])
    if folder and not is_link(link) and (path := (folder / link).resolve()).is_relative_to(folder.resolve()):
        return str(path)
    raise InputError(
        f'{place}: the figure "{link[:200]}" cannot be used. Give an http(s) link, or a file inside the local dataset.'
    )


def fetch_figures(questions: Sequence[Question]) -> None:
    """Download what the cache lacks, and check every figure."""
    figures = {
        path: (question.id, link)
        for question in questions
        for path, link in zip(question.images, question.extra["figure_urls"], strict=True)
    }
    absent = {path: link for path, (_, link) in figures.items() if is_link(link) and not Path(path).is_file()}
    faults = _download_all(absent) if absent else {}
    for path in figures.keys() - faults.keys():
        try:
            check_picture(path)
        except InputError as error:
            faults[path] = str(error).rstrip(".")
            if path in absent:
                Path(path).unlink()
                faults[path] = "what the server sent is not a whole picture"
    if faults:
        failed = [path for path in figures if path in faults]
        name, link = figures[failed[0]]
        others = list(dict.fromkeys(figures[path][0] for path in failed if figures[path][0] != name))
        raise InputError(
            f"Problem {name}: the figure {link} cannot be read: {faults[failed[0]]}. "
            + (f"Figures of {some(others)} failed too. " if others else "")
            + f"Run this again, save the picture as {failed[0]}, or give --modality text-only or --text-only."
        )


def _download_all(links: dict[str, str]) -> dict[str, str]:
    """Returns what went wrong, by path."""
    import httpx

    with httpx.Client(follow_redirects=True, timeout=_SECONDS) as client, ThreadPoolExecutor(_AT_ONCE) as pool:
        faults = pool.map(lambda path: _download(client, links[path], Path(path)), links)
        return {path: fault for path, fault in zip(links, faults, strict=True) if fault}


def _download(client: "httpx.Client", link: str, path: Path) -> str | None:
    import httpx

    fault = None
    for attempt in range(_TRIES):
        time.sleep(attempt / 2)
        content, deadline = bytearray(), time.monotonic() + _SECONDS
        try:
            with client.stream("GET", link) as response:
                response.raise_for_status()
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > _MOST_BYTES or time.monotonic() > deadline:
                        return f"it is larger than {_MOST_BYTES >> 20} MB, or took more than {_SECONDS:g} s"
        except httpx.HTTPStatusError as error:
            fault = f"HTTP {error.response.status_code}"
            if error.response.is_client_error and error.response.status_code not in (408, 429):
                break
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            fault = str(error).rstrip(".") or type(error).__name__
        else:
            write_atomically(path, bytes(content))
            return None
    return fault
