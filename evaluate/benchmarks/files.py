"""For the benchmarks' own files: reading rows with errors that name the place, filters, figures and outputs."""

import itertools
import re
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError
from ..files.storage import json_bytes, write_atomically
from ..files.tables import Row, plain_name
from ..grading import split_thinking
from ..questions.values import read_string
from ..records import Picture, Question, Reply, Source
from ..terminal import some, warn

Value = TypeVar("Value")


def optional(row: Row, name: str, read: Callable[[Any], Value]) -> Value:
    """A field through one of the readers in `questions.values`, which take None for an absent one."""
    try:
        return read(row.fields.get(name))
    except ValueError as error:
        raise InputError(f'{row.place}: "{name}" {error}.') from None


def required(row: Row, name: str, read: Callable[[Any], Value], cure: str = "Add it") -> Value:
    value = optional(row, name, read)
    if not value:
        raise InputError(
            f'{row.place}: "{name}" is missing or empty. The columns found are {some(list(row.fields), 30)}. {cure}.'
        )
    return value


def one_of(row: Row, name: str, allowed: Sequence[str]) -> str:
    return spelled(required(row, name, read_string), allowed, f'{row.place}: "{name}"')


def spelled(word: str, allowed: Sequence[str], where: str, aliases: Mapping[str, str] | None = None) -> str:
    """The allowed word that was meant, whatever its case and punctuation."""
    known = {plain_name(name): name for name in allowed} | dict(aliases or {})
    if plain_name(word) not in known:
        raise InputError(f'{where} cannot be "{word[:60]}". Use one of these: {", ".join(allowed)}.')
    return known[plain_name(word)]


def listed(source: Source, option: str) -> list[str]:
    """The values of a flag that takes several, with spaces or commas between them."""
    given = source.options.get(option) or ()
    words = re.split(r"[,\s]+", given if isinstance(given, str) else " ".join(given))
    return [word for word in words if word]


def chosen(source: Source, option: str, allowed: Sequence[str], aliases: Mapping[str, str] | None = None) -> list[str]:
    """What a filter keeps of `allowed`: all of it, if the flag was not given."""
    wanted = {spelled(word, allowed, f"--{option.replace('_', '-')}", aliases) for word in listed(source, option)}
    return [name for name in allowed if name in wanted or not wanted]


def distinct(placed: Iterable[tuple[Row, Question]]) -> tuple[Question, ...]:
    """The questions, none of which may share its id with another."""
    places: dict[str, str] = {}
    questions = []
    for row, question in placed:
        if question.id in places:
            raise InputError(
                f'{row.place}: duplicate id "{question.id}", which {places[question.id]} has too. Give each its own.'
            )
        places[question.id] = row.place
        questions.append(question)
    return tuple(questions)


def interleave(text: str, paths: Sequence[str], placeholder: re.Pattern[str]) -> tuple[str | Picture, ...]:
    """Each figure follows the first placeholder with its number, which stays as its label. The others come last."""
    waiting = dict(enumerate(paths, 1))
    parts: list[str | Picture] = []
    position = 0
    for mention in placeholder.finditer(text):
        if path := waiting.pop(int(mention[1]), None):
            parts += [text[position : mention.end()], Picture((path,))]
            position = mention.end()
    if text[position:].strip():
        parts.append(text[position:])
    return (*parts, *(Picture((path,)) for path in waiting.values()))


# Other tools' replies, and files in a folder that may hold them


def imported_reply(text: str, reasoning: str = "") -> Reply:
    thinking, answer = split_thinking(text)
    return Reply(answer, "\n".join(filter(None, [reasoning, thinking])))


def write_json(path: Path, value: Any) -> Path:
    write_atomically(path, json_bytes(value, indent=True) + b"\n")
    return path


def write_lines(path: Path, lines: Iterable[Mapping[str, Any]]) -> Path:
    write_atomically(path, b"".join(json_bytes(line) + b"\n" for line in lines))
    return path


def keep_copy(path: Path) -> None:
    """The replies about to be replaced may exist nowhere else."""
    copies = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
    copy = next(name for name in copies if not name.exists())
    shutil.copyfile(path, copy)
    warn(f"{path} held other replies than this run's. They are kept in {copy.name}.")
