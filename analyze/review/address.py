"""A folder's address, which is the same in every run: the open page and the browser's drafts depend on it."""

import contextlib
import hashlib
import hmac
import os
import secrets
from pathlib import Path

from livek12bench.evaluate.questions.figures import cache_folder

_SECRET = "review-v1.secret"  # random bytes
_SECRET_BYTES = 32
_LOWEST_PORT, _PORTS, _TRIES = 20_000, 12_000, 20  # below the ports that systems hand out by themselves


def folder_id(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]


def ports_of(folder: Path) -> list[int]:
    """To be tried in order. The last is any free one."""
    first = _LOWEST_PORT + int(folder_id(folder), 16) % _PORTS
    return [*range(first, first + _TRIES), 0]


def key_of(folder: Path) -> str:
    """It keeps out the other users of a shared machine."""
    return hmac.new(_secret(), folder_id(folder).encode(), "sha256").hexdigest()[:32]


def _secret() -> bytes:
    """One for this run alone, if the cache cannot keep it."""
    path, fresh = cache_folder() / _SECRET, secrets.token_bytes(_SECRET_BYTES)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if file.tell() < _SECRET_BYTES:
                file.write(fresh)
            file.seek(0)
            return file.read(_SECRET_BYTES)
    return fresh
