"""One record of a file, and the names of its columns."""

import functools
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    place: str  # for messages: "paper.json, question 3" or "a.csv, row 4"
    fields: dict[str, Any]
    from_table: bool = False  # CSV or xlsx, where lists and truth values can only be typed as text


@functools.lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """What `Point Value`, `pointValue` and `point_value` have in common."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold()


def plain_names(names: Collection[str]) -> frozenset[str]:
    return frozenset(map(plain_name, names))
