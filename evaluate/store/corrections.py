"""What people add to a reply's `metrics`: corrections, and an audit's draws and marks.

Each is a list that only grows, so that copies of a run can be united.
"""

import math
import re
import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError
from ..records import AuditDraw, AuditMark, Correction

KEYS, VERSION = {Correction: "corrections", AuditDraw: "audit_draws", AuditMark: "audit_marks"}, 1
Record = TypeVar("Record", Correction, AuditDraw, AuditMark)


def read_records(kind: type[Record], metrics: Mapping[str, Any], path: Path) -> tuple[Record, ...]:
    if (key := KEYS[kind]) not in metrics:
        return ()
    try:
        return tuple(_checked(kind, **fields) for fields in metrics[key])
    except (TypeError, ValueError, AttributeError):
        raise InputError(
            f"{path} has `{key}` that are damaged, or from a later release, and was left as it is. "
            "Repair them, or upgrade livek12bench."
        ) from None


def with_record(metrics: Mapping[str, Any], record: Correction | AuditDraw | AuditMark) -> dict[str, Any]:
    """It becomes the latest, even if an earlier one came from a machine whose clock is ahead."""
    earlier = metrics.get(key := KEYS[type(record)], [])
    moment = max([time.time(), *(fields["time"] + 0.001 for fields in earlier)])
    return {**metrics, key: [*earlier, {"version": VERSION, **asdict(replace(record, time=round(moment, 3)))}]}


def united(own: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    """`own`, with the records of both in the order in which they were made."""
    metrics = dict(own)
    for key in KEYS.values():
        if gained := [fields for fields in other.get(key, ()) if fields not in own.get(key, ())]:
            metrics[key] = sorted([*own.get(key, ()), *gained], key=lambda fields: fields["time"])
    return metrics


def _checked(kind: type[Record], /, version: int, **fields: Any) -> Record:
    numbers = *map(fields.get, ("points", "out_of", "errors", "row", "time")), *fields.get("steps", {}).values()
    is_coded = "code" not in fields or re.fullmatch("[FS]-[0-9a-f]+", fields["code"])
    if version != VERSION or not is_coded or not all(0 <= (number or 0) < math.inf for number in numbers):
        raise ValueError(fields)
    return kind(**fields)
