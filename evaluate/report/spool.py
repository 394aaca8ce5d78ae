"""Long texts wait in a temporary file, so that a table of many reasoning models fits in memory.

It lies beside the workbook, and with the report's own copy needs about twice the size of the predictions.
"""

import functools
import os
import sys
import tempfile
import threading
import weakref
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, TypeVar

from ..records import Script

LONG = 2000  # characters
_WRITE_BYTES = 1 << 20  # at a time
Record = TypeVar("Record")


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

    def lighten(self, script: Script) -> Script:
        """The same script to any reader, but its long texts are fetched when they are asked for."""
        reply, mark, critique = script.reply, script.mark, script.critique
        if reply and max(len(reply.text), len(reply.reasoning)) > LONG:
            reply = self._spooled(reply, "text", "reasoning", id=reply.id)
        if mark and any(len(vote.text) > LONG for vote in mark.votes):
            mark = replace(mark, votes=tuple(self._spooled(vote, "text") for vote in mark.votes))
        if critique and len(critique.text) > LONG:
            critique = self._spooled(critique, "text")
        if (steps := script.steps) and any(len(vote.text) > LONG for vote in steps.votes):
            votes = tuple(self._spooled(vote, "text") for vote in steps.votes)
            script = replace(script, steps=replace(steps, votes=votes))
        is_light = reply is script.reply and mark is script.mark and critique is script.critique
        return script if is_light else replace(script, reply=reply, mark=mark, critique=critique)

    def _spooled(self, record: Record, *names: str, **cached: str) -> Record:
        """A copy. Its short texts, such as the model's name, are shared with all the others."""
        light: Record = object.__new__(_fetching(type(record), (*names, *cached)))  # type: ignore[arg-type]
        for name, value in (vars(record) | cached).items():
            if isinstance(value, str):
                value = self.put(value) if name in names and len(value) > LONG else sys.intern(value)
            vars(light)[name] = value
        return light


@functools.cache
def _fetching(kind: type, names: tuple[str, ...]) -> Any:
    """A subclass of the record, whose fields of these names may be `Spooled`."""

    def field(name: str) -> property:
        def fetch(record: object) -> str:
            held = vars(record)[name]
            return held.spool.get(held) if isinstance(held, Spooled) else held

        return property(fetch, lambda record, held: vars(record).update({name: held}))

    return type(kind.__name__, (kind,), {name: field(name) for name in names})
