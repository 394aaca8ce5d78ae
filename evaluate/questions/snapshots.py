"""A split's rows as they were last read, so that loading it again needs neither `datasets` nor its files."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..files.atomic import write_atomically
from ..files.encoding import json_bytes, parse_json

_VERSION = 1  # part of the file's name, so releases that differ do not read each other's


@dataclass(frozen=True)
class Snapshot:
    stamp: str  # what the source looked like: the hub's commit, or the sizes and times of the local files
    revision: str
    records: list[dict[str, Any]]


def snapshot_path(pictures: Path, *source: str | None) -> Path:
    name = hashlib.sha256(json_bytes([str(pictures), *source])).hexdigest()[:32]
    return pictures.parent / "splits" / f"{name}.v{_VERSION}.json"


def load_snapshot(path: Path) -> Snapshot | None:
    """None if it is absent or damaged, or if one of its pictures is."""
    try:
        stored = parse_json(path.read_bytes())
        if all(Path(picture).stat().st_size == size for picture, size in stored["pictures"].items()):
            return Snapshot(stored["stamp"], stored["revision"], stored["records"])
    except (OSError, ValueError, LookupError, TypeError):
        pass
    return None


def save_snapshot(path: Path, snapshot: Snapshot, pictures: Path) -> None:
    sizes = {name: Path(name).stat().st_size for name in _paths_under(str(pictures), snapshot.records)}
    write_atomically(path, json_bytes({"version": _VERSION, "pictures": sizes, **vars(snapshot)}))


def _paths_under(folder: str, value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.startswith(folder):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths_under(folder, item)
