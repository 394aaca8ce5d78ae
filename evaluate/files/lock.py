"""An operating-system lock on a file, which a killed process cannot leave held."""

import contextlib
import os
import socket
import time
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError


@contextlib.contextmanager
def locked(path: Path, wait_seconds: float = 0) -> Iterator[None]:
    """Be the only writer of `path`, or say who is."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    holder = path.with_name(f".{path.name}.holder")
    try:
        lock.acquire(timeout=wait_seconds)
    except Timeout:
        who = "another process"
        with contextlib.suppress(OSError):
            who = holder.read_text(encoding="utf-8") or who
        raise InputError(
            f"{path} is locked: it is held by {who}. Wait for it to finish, or stop it, then run this again."
        ) from None
    try:
        since = time.strftime("%Y-%m-%d %H:%M:%S")
        holder.write_text(f"process {os.getpid()} on {socket.gethostname()} since {since}", encoding="utf-8")
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()
