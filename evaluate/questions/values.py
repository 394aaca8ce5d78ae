"""The values of a question's fields, from whatever form they were typed or exported in.

Each reader raises `ValueError` with the rest of a sentence that begins with the field's name.
"""

import math
import re
import unicodedata
from decimal import Decimal
from typing import Any

from ..files.backslashes import has_single_backslash
from ..files.text import unix_lines

_NO_VALUE = frozenset(["", "-", "—", "/", "n/a", "na", "nan", "null", "none", "无"])
_TRUTH = {
    **dict.fromkeys(["true", "yes", "y", "是", "√", "✓"], True),
    **dict.fromkeys(["false", "no", "n", "否", "×"], False),
    "1": 1,
    "0": 0,
    "1.0": 1,
    "0.0": 0,
}
_MOST_POINTS = 1_000_000
_POINTS = re.compile(
    r"[(\[【]?\s*(?:本小?题)?(?:满分|共)?\s*\+?((?:\d+(?:\.\d*|,\d\d?)?|\.\d+)(?:e[+-]?\d+)?)"
    r"\s*(?:分|points?|pts?\.?|marks?)?\s*[)\]】]?",
    re.IGNORECASE,
)
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_TYPED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*(?:[,，]\s*)?)*\]", re.DOTALL)


def is_missing(value: Any) -> bool:
    """Null, or the NaN that pandas writes in its place."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def read_string(value: Any) -> str:
    if type(value) is str:
        return (unix_lines(value) if "\r" in value else value).strip()
    if is_missing(value):
        return ""
    if isinstance(value, float):
        return f"{Decimal(repr(value)).normalize():f}"  # 2603.0 was 2603, and 1e-07 must not look like Euler's e
    if isinstance(value, int | Decimal):
        return str(value)
    raise ValueError(f"is {value!r:.60}, which is not text. Write it as a string")


def read_lines(value: Any, separator: str = "\n") -> str:
    """Text, or a list of pieces of text."""
    return separator.join(read_list(value)) if isinstance(value, list) else read_string(value)


def read_list(value: Any) -> list[str]:
    """A list, a list typed into a cell, or one value alone. `[1, 2]` in a cell is one value: an interval."""
    if not isinstance(value, list):
        value = typed_list(value) if isinstance(value, str) else [value]
    return [text for text in map(read_string, value) if text]


def typed_list(text: str) -> list[str]:
    """The strings of `["a", "b"]` as JSON, Python or NumPy prints it, or else the text alone."""
    if not _TYPED_LIST.fullmatch(text.strip()):
        return [text]
    return [_unquoted(item) for item in re.findall(_QUOTED, text, re.DOTALL)]


def _unquoted(literal: str) -> str:
    if has_single_backslash(literal):  # typed by hand, so each backslash is meant as it stands
        return literal[1:-1]
    escapes = {"n": "\n", "r": "\r", "t": "\t"}
    text = re.sub(
        r"\\(?:u(.{4})|x(..)|(.))",
        lambda match: escapes.get(match[3], match[3]) if match[3] else chr(int(match[1] or match[2], 16)),
        literal[1:-1],
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins JSON's surrogate pairs


def read_names(value: Any) -> list[str]:
    """A list, or names with commas or semicolons between them."""
    names = (name.strip() for item in read_list(value) for name in re.split(r"[,;，；、|\n]", item))
    return [name for name in names if name.casefold() not in _NO_VALUE]


def read_points(value: Any) -> float | None:
    if type(value) in (int, float) and 0 <= value <= _MOST_POINTS:
        return float(value)
    if is_missing(value):
        return None
    number = value
    if isinstance(value, str):
        text = unicodedata.normalize("NFKC", value).strip().lstrip("'")
        if text.casefold() in _NO_VALUE:
            return None
        match = _POINTS.fullmatch(text) if len(text) < 40 else None
        number = float(match[1].replace(",", ".")) if match else None
    if isinstance(number, bool) or not isinstance(number, int | float | Decimal) or not 0 <= number <= _MOST_POINTS:
        raise ValueError(f"is {value!r:.60}, which is not a number of points. Write one number, such as 5")
    return float(number)


def read_truth(value: Any) -> bool | int | None:
    """What a typed yes or no stands for, or None if it is neither."""
    return _TRUTH.get(value.strip().casefold()) if isinstance(value, str) else None
