"""Keeps API keys out of messages and files: providers echo them in their errors."""

import os
import re
from collections.abc import Mapping
from typing import Any

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SECRET_PARAMETER = re.compile(
    r"headers$|(?:^|[-_])key$|api.?key|secret|password|authorization|credential|^(?:\w*(?:access|auth|session|ad|api)_)?token$",
    re.IGNORECASE,
)
_URL_SECRET = re.compile(r"(?<=://)[^/\s@]{1,200}(?=@)|(?<=[?&]key=)[^&\s'\"]+|(?<=[?&]api_key=)[^&\s'\"]+")
_SHORTEST_SECRET = 8
_known: set[str] = set()


def remember_secret(secret: str) -> None:
    """Hide a key that came from somewhere other than a variable with a telling name."""
    _known.add(secret)


def without_secrets(params: Mapping[str, Any]) -> dict[str, Any]:
    """A request's parameters as they may be recorded: without headers or credentials, which are remembered."""
    kept = {}
    for name, value in params.items():
        if _SECRET_PARAMETER.search(name):
            for secret in value.values() if isinstance(value, Mapping) else [value]:
                if isinstance(secret, str) and "/" not in secret[:12]:  # a media type is no secret
                    remember_secret(secret.rpartition(" ")[2])
        else:
            kept[name] = without_secrets(value) if isinstance(value, Mapping) else value
    return kept


def redact(text: str) -> str:
    secrets = _known | {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return _URL_SECRET.sub("[hidden]", text)
