"""Paid calls that belong to no run, kept in a journal so that they too are bought only once."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..files.storage import locked
from .journal import Journal
from .sample import PaidCall, call_fields, read_call


class CallLog:
    def __init__(self, path: Path) -> None:
        self._journal = Journal(path)
        self._calls: defaultdict[str, list[PaidCall]] = defaultdict(list)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        with locked(self._journal.path), contextlib.closing(self._journal):
            for record in self._journal.read():
                self._calls[record["fingerprint"]].append(read_call(record))
            yield

    def calls(self, fingerprint: str) -> list[PaidCall]:
        return self._calls[fingerprint]

    def keep(self, call: PaidCall) -> None:
        self._journal.append(call_fields(call))
