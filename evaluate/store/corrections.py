"""People's corrections, under `metrics["corrections"]`. The list only grows, so that copies of a run can be united."""

import math
import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..records import Correction

KEY, VERSION = "corrections", 1


def read_corrections(metrics: Mapping[str, Any], path: Path) -> tuple[Correction, ...]:
    if KEY not in metrics:
        return ()
    try:
        return tuple(_correction(**fields) for fields in metrics[KEY])
    except (TypeError, ValueError, AttributeError):
        raise InputError(
            f"{path} has `{KEY}` that are damaged, or from a later release, and was left as it is. "
            "Repair them, or upgrade livek12bench."
        ) from None


def with_correction(metrics: Mapping[str, Any], correction: Correction) -> dict[str, Any]:
    """It becomes the latest, even if an earlier one came from a machine whose clock is ahead."""
    earlier = metrics.get(KEY, [])
    moment = max([time.time(), *(fields["time"] + 0.001 for fields in earlier)])
    return {**metrics, KEY: [*earlier, {"version": VERSION, **asdict(replace(correction, time=round(moment, 3)))}]}


def united(own: Mapping[str, Any], other: Mapping[str, Any]) -> dict[str, Any]:
    """`own`, with the corrections of both in the order in which they were made."""
    gained = [fields for fields in other.get(KEY, ()) if fields not in own.get(KEY, ())]
    return {**own, KEY: sorted([*own.get(KEY, ()), *gained], key=lambda fields: fields["time"])} if gained else {**own}


def _correction(version: int, **fields: Any) -> Correction:
    correction = Correction(**fields)
    numbers = correction.points, correction.out_of, correction.errors, correction.time, *correction.steps.values()
    if version != VERSION or not all(0 <= (number or 0) < math.inf for number in numbers):
        raise ValueError(fields)
    return correction
