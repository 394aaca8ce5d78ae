"""Copies what an overlapping run has paid for, so that it is not bought twice."""

import copy

from . import metrics
from .sample import Sample


def take_over(own: Sample, other: Sample) -> bool:
    """What `own` has stands. Returns whether it gained anything."""
    gained = False
    if "prediction" not in own.fields and "prediction" in other.fields:
        shared = {name: value for name, value in other.fields.items() if name not in ("id", "samples", "calls")}
        own.fields.update(copy.deepcopy(shared))
        gained = True
    for call in other.paid():
        gained |= own.add_call(call)
    if own.fields.get("prediction") == other.fields.get("prediction"):
        for belongs in (metrics.is_mark_key, metrics.is_critique_key):
            theirs = {name: value for name, value in other.metrics.items() if belongs(name)}
            if theirs and not any(map(belongs, own.metrics)):
                own.set_metrics(metrics.with_scores(own.metrics | theirs))
                gained = True
    return gained
