"""JSON and JSON Lines as people type them, with errors that say where and what to do."""

import json
import re
from collections import Counter
from typing import Any

from ..errors import InputError
from .backslashes import CURE, check_backslashes

MAX_NESTING = 64
MAX_VALUES = 5_000_000

_SPACE = re.compile(r"[\s\ufeff]*")
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?\Z)'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*(?:[\]}}]|\Z))", re.DOTALL)


class _RepeatedKey(Exception):
    pass


def parse_values(text: str, where: str, *, latex: bool = True) -> list[tuple[int, Any]]:
    """Each top-level value and the line that it starts on: one for JSON, several for JSON Lines."""
    # Signs inside strings are discounted only when it matters, which is never for an ordinary file.
    if _value_count(text) > MAX_VALUES and _value_count(re.sub(_STRING, "", text, count=MAX_VALUES)) > MAX_VALUES:
        raise InputError(f"{where} has more than the limit of {MAX_VALUES:,} values. Split it.")
    try:
        try:
            values = _values(text)
        except json.JSONDecodeError:
            text = _LAST_COMMA.sub(_blank, _COMMENT.sub(_blank, text))
            values = _values(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{where}, line {error.lineno}, column {error.colno}: {_explain(error)}") from None
    except _RepeatedKey as error:
        raise InputError(f"{where}: {error}. Keep one of them.") from None
    except RecursionError:
        raise _too_deep(where) from None
    except ValueError:
        raise InputError(f"{where} holds a number with thousands of digits. Put it in quotes.") from None
    if not values:
        raise InputError(f"{where} is empty. Check that it was saved.")
    _check_nesting([value for _, value in values], where)
    if latex:
        check_backslashes(text, where)
    return values


def _value_count(text: str) -> int:
    return sum(map(text.count, ",[{")) if len(text) > MAX_VALUES else 0


def _values(text: str) -> list[tuple[int, Any]]:
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_object)  # not strict: typed tabs and line breaks
    values = []
    line, counted, position = 1, 0, _skip_space(text, 0)
    while position < len(text):
        line += text.count("\n", counted, position)
        counted = position
        value, position = decoder.raw_decode(text, position)
        values.append((line, value))
        if len(values) > 1 and not isinstance(value, dict | list):
            raise json.JSONDecodeError("Extra data", text, counted)
        position = _skip_space(text, position + text.startswith(",", position))
    return values


def _skip_space(text: str, position: int) -> int:
    match = _SPACE.match(text, position)
    return match.end() if match else position


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for key, value in pairs:
            if value is not fields[key] and value != fields[key]:
                count = Counter(name for name, _ in pairs)[key]
                raise _RepeatedKey(f'one object has "{key}" {count} times, as {value!r:.60} and as {fields[key]!r:.60}')
    return fields


def _blank(match: re.Match[str]) -> str:
    """Strings stay. The rest turns into spaces, so that lines and columns stay true."""
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def _explain(error: json.JSONDecodeError) -> str:
    near = error.doc[max(0, error.pos - 20) : error.pos + 20].replace("\n", " ").strip()
    found = error.doc[error.pos : error.pos + 1]
    if "escape" in error.msg:
        return f"a single backslash is not valid JSON (near: {near}). {CURE}"
    if not found or error.msg.startswith("Unterminated"):
        return "the JSON stops before its end. The file is cut short, or a closing quote or bracket is missing."
    if found in "'“”‘’，：":
        return f'{found} is not valid JSON here (near: {near}). Use the plain signs " , and : around the values.'
    return f"this is not valid JSON: {error.msg.lower()} (near: {near}). Check the commas, quotes and brackets there."


def _check_nesting(level: list[Any], where: str) -> None:
    level = [value for value in level if type(value) in (dict, list)]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is list or type(child) is dict
        ]
        if not level:
            return
    raise _too_deep(where)


def _too_deep(where: str) -> InputError:
    return InputError(f"{where} is nested deeper than the limit of {MAX_NESTING} levels. Flatten it.")
