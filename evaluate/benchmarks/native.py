"""Writing a benchmark's own files, in a folder that may hold another tool's replies."""

import itertools
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..files.storage import json_bytes, write_atomically
from ..grading import split_thinking
from ..records import Reply
from ..terminal import warn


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
