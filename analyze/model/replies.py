"""Reads the JSON object in a model's reply."""

import json
import re
from typing import Any

# Models forget to double the backslashes of LaTeX, and JSON would read the \f of \frac as a form feed.
_ESCAPE = re.compile(r'\\(["\\/]|u[0-9a-fA-F]{4}|n(?!(?:eq?|u|ot|otin|abla|i|mid|leq|geq)(?![A-Za-z])))?')
_MOST_TRIES = 50


def read_object(text: str, keys: set[str]) -> dict[str, Any] | None:
    """The last object that has any of `keys`."""
    text = _ESCAPE.sub(lambda found: found[0] if found[1] else "\\\\", text)
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    found, end = None, 0
    for opening in list(re.finditer(r'\{\s*"', text))[:_MOST_TRIES]:
        if opening.start() < end:
            continue
        try:
            value, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        found = value if keys & set(value) else found
    return found


def objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
