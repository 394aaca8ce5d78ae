"""An append-only file of JSON lines, which makes each record durable as it arrives."""

import contextlib
import os
import threading
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.storage import json_bytes, parse_json, sync_folder

VERSION = 1


class Journal:
    """Only the holder of the run's lock may append or clear. Records must be harmless to apply twice."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor: int | None = None
        self._size = 0
        self._unsynced = threading.Event()
        self._closing = threading.Event()
        self._syncer: threading.Thread | None = None
        self._sync_error: OSError | None = None

    def read(self) -> list[dict[str, Any]]:
        """The records so far. A last line that a crash tore is passed over."""
        try:
            with self.path.open("rb") as file:
                return [self._parse(line, number) for number, line in enumerate(file, 1) if line.endswith(b"\n")]
        except FileNotFoundError:
            return []

    def append(self, record: dict[str, Any]) -> None:
        """On return the record survives this process; a thread syncs it to the disk moments later."""
        line = json_bytes({"version": VERSION, **record}) + b"\n"
        descriptor = self._descriptor if self._descriptor is not None else self._open()
        try:
            written = 0
            while written < len(line):
                written += os.write(descriptor, line[written:])
        except OSError as error:
            with contextlib.suppress(OSError):
                os.ftruncate(descriptor, self._size)
            error.filename = str(self.path)
            raise
        self._size += len(line)
        self._unsynced.set()
        if self._sync_error:
            raise self._sync_error

    def close(self) -> None:
        if self._descriptor is not None and self._syncer:
            self._closing.set()
            self._unsynced.set()
            self._syncer.join()
            os.close(self._descriptor)
            self._descriptor = None

    def clear(self) -> None:
        """Call this only once what the records say is safe elsewhere."""
        self.close()
        self.path.unlink(missing_ok=True)

    def _open(self) -> int:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._size = self.path.read_bytes().rfind(b"\n") + 1 if self.path.exists() else 0
        descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0), 0o666)
        os.ftruncate(descriptor, self._size)
        sync_folder(self.path.parent)
        self._descriptor = descriptor
        self._closing.clear()
        self._syncer = threading.Thread(target=self._keep_syncing, args=(descriptor,), daemon=True)
        self._syncer.start()
        return descriptor

    def _keep_syncing(self, descriptor: int) -> None:
        closing = False
        while not closing:
            self._unsynced.wait()
            self._closing.wait(0.05)  # one sync serves all the records of this moment
            self._unsynced.clear()
            closing = self._closing.is_set()
            try:
                os.fsync(descriptor)
            except OSError as error:
                self._sync_error = error

    def _parse(self, line: bytes, number: int) -> dict[str, Any]:
        try:
            record = parse_json(line)
            version = record.pop("version")
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"{self.path}, line {number}, is damaged. Nothing was changed. "
                "Delete that line, and the same command buys again only what it held."
            ) from None
        if version != VERSION:
            raise InputError(f"{self.path} was written by a later release (version {version}). Upgrade livek12bench.")
        return record
