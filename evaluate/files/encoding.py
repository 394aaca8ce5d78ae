"""JSON as UTF-8 bytes, whatever text a model sent."""

import json
from typing import Any

import orjson


def json_bytes(value: Any, *, indent: bool = False) -> bytes:
    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else 0)
    except orjson.JSONEncodeError:  # lone surrogates and huge integers, which only the standard library can write
        text = json.dumps(value, ensure_ascii=False, indent=2 if indent else None)
        return text.encode("utf-8", "backslashreplace")


def parse_json(content: bytes) -> Any:
    """Read what `json_bytes` wrote. Raises `ValueError`."""
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        return json.loads(content)
