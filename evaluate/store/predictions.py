"""Reads and writes the predictions file, which is one JSON object of entries by position, and replays its journal."""

import codecs
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.storage import json_bytes, parse_json, replacing
from ..files.text import decode
from . import fingerprints
from .journal import Journal
from .paths import RunFiles
from .sample import Fields, Sample

_NULL = type(None)
_TYPES: dict[str, tuple[type, ...]] = {
    "id": (str,),
    "prediction": (str, _NULL),
    "reasoning": (str, _NULL),
    "metadata": (dict, _NULL),
    "metrics": (dict, _NULL),
    "fingerprint": (dict,),
    "calls": (list,),
    "samples": (list,),
}
_NUMBER = (int, float, _NULL)
_METRIC_TYPES: dict[str, tuple[type, ...]] = {
    "outcome_score": _NUMBER,
    "error_num": _NUMBER,
    "correctness": _NUMBER,
    "CIE": _NUMBER,
    "LAE": _NUMBER,
    "DRE": _NUMBER,
    "process_eval": (str, _NULL),
}


def read_predictions(path: Path) -> dict[int, Fields]:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return {}
    try:
        document = _parse(content, path)
    except json.JSONDecodeError as error:
        raise _damaged(path, f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise _damaged(path, str(error)) from None
    if not isinstance(document, dict):
        raise _damaged(path, 'it is not one object with the keys "0", "1", ...')
    for key, entry in document.items():
        if not (key.isascii() and key.isdigit() and str(int(key[:9])) == key):
            raise _damaged(path, f"the key {key[:40]!r} is not a position")
        if problem := _problem(entry, path):
            raise _damaged(path, f'entry "{key}" {problem}')
    return {int(key): entry for key, entry in document.items()}


def write_predictions(path: Path, entries: Iterable[tuple[int, Fields]]) -> None:
    """An entry at a time, so that the run is never in memory twice."""
    with replacing(path) as file:
        file.write(b"{")
        for count, (position, entry) in enumerate(entries):
            file.write((b"," if count else b"") + json_bytes({str(position): entry}, indent=True)[1:-2])
        file.write(b"\n}\n")


def _parse(content: bytes, path: Path) -> Any:
    try:
        return parse_json(content.removeprefix(codecs.BOM_UTF8))
    except UnicodeDecodeError:
        return json.loads(decode(content, path))


def _problem(entry: Any, path: Path) -> str | None:
    if not isinstance(entry, dict):
        return "is not an object"
    if name := _mistyped(entry, _TYPES) or _mistyped(entry.get("metrics") or {}, _METRIC_TYPES):
        return f"has a value of the wrong type under `{name}`"
    for name in ("outcome_score", "error_num"):
        if not 0 <= ((entry.get("metrics") or {}).get(name) or 0) < math.inf:
            return f"has an impossible number under `{name}`"
    if not isinstance((entry.get("metadata") or {}).get("usage") or {}, dict):
        return "has a `usage` that is not an object"
    if entry and "id" not in entry and not {"prediction", "calls"} & set(entry):
        return "has no `prediction`"
    if entry.get("fingerprint", {}).get("version", fingerprints.VERSION) != fingerprints.VERSION:
        raise InputError(f"{path} was written by a later release. Upgrade livek12bench.")
    for call in entry.get("calls", ()):
        if not isinstance(call, dict) or not {"role", "model", "fingerprint", "prediction"} <= set(call):
            return "has an incomplete item under `calls`"
    for sample in entry.get("samples", ()):
        if problem := _problem(sample, path):
            return problem
    return None


def _mistyped(fields: Fields, types: dict[str, tuple[type, ...]]) -> str | None:
    for name in types.keys() & fields.keys():
        if not isinstance(fields[name], types[name]):
            return name
    return None


def _damaged(path: Path, problem: str) -> InputError:
    return InputError(
        f"{path} is damaged ({problem}), and was left as it is. To recover, repair that place or restore a backup. "
        "Or move the file away: the same command then buys again whatever the journal beside it does not hold."
    )


COUNTED = "counted_samples"  # of an entry whose later samples were set aside


@dataclass
class Contents:
    entries: dict[str, Fields] = field(default_factory=dict)  # by id
    unplaced: dict[int, Fields] = field(default_factory=dict)  # the original release's, by position
    replayed: bool = False

    def sample(self, question_id: str, index: int) -> Sample:
        """The stored sample, made if it is not there."""
        entry = self.entries.setdefault(question_id, {"id": question_id})
        while len(entry.get("samples", ())) < index:
            entry.setdefault("samples", []).append({})
        return Sample(entry["samples"][index - 1] if index else entry)

    def samples(self, question_id: str) -> list[Sample]:
        """At least one, which may be empty. Nothing is made."""
        entry = self.entries.get(question_id, {})
        return [Sample(fields) for fields in (entry, *entry.get("samples", ()))]

    def every_sample(self) -> Iterator[Sample]:
        for question_id in self.entries:
            yield from self.samples(question_id)

    def apply(self, record: Fields) -> None:
        # Room for the samples still to come, so that they count as missing.
        self.sample(record["id"], record.get("repeats", 1) - 1)
        sample = self.sample(record["id"], record["sample"])
        if "reply" in record:
            sample.set_reply(record["reply"])
        if "call" in record:
            sample.add_call(record["call"])
        if "metrics" in record:
            sample.set_metrics(record["metrics"])


def read_contents(files: RunFiles) -> Contents:
    # The journal first: a writer clears it only after the predictions file holds its records.
    records = Journal(files.journal).read()
    contents = Contents(replayed=bool(records))
    for position, entry in read_predictions(files.predictions).items():
        if "id" not in entry:
            contents.unplaced[position] = entry
            continue
        while entry["id"] in contents.entries:
            entry["id"] += "~"
        contents.entries[entry["id"]] = entry
    for record in records:
        contents.apply(record)
    return contents
