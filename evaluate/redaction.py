"""Keeps API keys out of messages and files: providers echo them in their errors."""

import os
import re

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_URL_SECRET = re.compile(r"(?<=://)[^/\s@]{1,200}(?=@)|(?<=[?&]key=)[^&\s'\"]+|(?<=[?&]api_key=)[^&\s'\"]+")
_SHORTEST_SECRET = 8
_known: set[str] = set()


def remember_secret(secret: str) -> None:
    """Hide a key that came from somewhere other than a variable with a telling name."""
    _known.add(secret)


def redact(text: str) -> str:
    secrets = _known | {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return _URL_SECRET.sub("[hidden]", text)
