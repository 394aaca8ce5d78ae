"""Long texts wait in a temporary file, so that a table of many reasoning models fits in memory.

It lies beside the workbook, and with the report's own copy needs about twice the size of the predictions.
"""

import functools
import os
import sys
import tempfile
import threading
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ..records import Script

LONG = 2000  # characters
_WRITE_BYTES = 1 << 20  # at a time


@dataclass(frozen=True, slots=True)
class Spooled:
    spool: "Spool"
    start: int
    size: int


class Spool:
    """The file has no name, so not even a killed process leaves it behind. It lasts as long as its texts are held."""

    def __init__(self, folder: Path) -> None:
        """`folder` is one on a real disk, which the system's temporary folder may not be."""
        self._folder, self._lock, self._size = folder, threading.Lock(), 0
        self._unwritten = bytearray()

    @functools.cached_property
    def _file(self) -> IO[bytes]:
        self._folder.mkdir(parents=True, exist_ok=True)
        file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115 - closed with the spool
        weakref.finalize(self, file.close)
        return file

    def put(self, text: str) -> Spooled:
        content = text.encode("utf-8", "surrogatepass")
        with self._lock:
            place = Spooled(self, self._size, len(content))
            self._unwritten += content
            self._size += place.size
            if len(self._unwritten) > _WRITE_BYTES:
                self._write()
        return place

    def get(self, place: Spooled) -> str:
        with self._lock:
            if self._unwritten:
                self._write()
            self._file.seek(place.start)
            content = self._file.read(place.size)
        return content.decode("utf-8", "surrogatepass")

    def _write(self) -> None:
        self._file.seek(0, os.SEEK_END)
        self._file.write(self._unwritten)
        self._unwritten.clear()

    def lighten(self, script: Script) -> None:
        """It stays the same script to any reader, but its long texts are fetched when they are asked for.

        Its records are changed in place, since copying each would add a tenth to the time of a large table.
        """
        if (reply := script.reply) and max(len(reply.text), len(reply.reasoning)) > LONG:
            self._move(reply, ("text", "reasoning", "id"))
            fields = vars(reply)
            for name in ("finish_reason", "served_model", "server"):  # the same for most replies
                fields[name] = fields[name] and sys.intern(str(fields[name]))
        votes: tuple[Any, ...] = (
            *(script.mark.votes if script.mark else ()),
            *(script.steps.votes if script.steps else ()),
        )
        for judged in (*votes, script.critique):
            if judged and len(judged.text) > LONG:
                self._move(judged, ("text",))

    def _move(self, record: Any, names: tuple[str, ...]) -> None:
        texts = [getattr(record, name) for name in names]
        object.__setattr__(record, "__class__", _fetching(record.__class__, names))
        for name, text in zip(names, texts, strict=True):
            vars(record)[name] = self.put(text) if len(text) > LONG else text


@functools.cache
def _fetching(kind: type, names: tuple[str, ...]) -> Any:
    """A subclass of the record, whose fields of these names may be `Spooled`."""

    def field(name: str) -> property:
        def fetch(record: object) -> str:
            held = vars(record)[name]
            return held.spool.get(held) if isinstance(held, Spooled) else held

        return property(fetch, lambda record, held: vars(record).update({name: held}))

    return type(kind.__name__, (kind,), {name: field(name) for name in names})
