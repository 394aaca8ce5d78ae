"""A call whose reply has to be read, such as a judge's: from the stored calls if it can be, or else from the model."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..errors import BAD_INPUT
from ..files.storage import locked
from ..llm.faults import CallFailed, Stopped
from ..llm.session import Session
from ..records import Call, Reply
from . import fingerprints
from .journal import Journal
from .sample import PaidCall, call_fields, read_call

Value = TypeVar("Value")

UNREADABLE = "its reply was not in the form that was asked for"
_TRIES = 2  # in one command, while the reply cannot be read


@dataclass
class CachedCall(Generic[Value]):
    """`await CachedCall(role, call, fingerprint, read).logged_in(log).get(session)`"""

    role: str
    call: Call
    fingerprint: str  # of all that the reply depends on
    read: Callable[[str], Value | None]  # None: unsure, so the model is asked again
    reject: Callable[[Reply], str | None] = lambda reply: None  # why such a reply must stop the command
    value: Value | None = None  # once a stored or a new reply could be read
    _save: Callable[[PaidCall], None] | None = None
    _place: str = ""
    _attempts: int = 0  # stored so far
    _finished: int = 0  # those of them that the server did not break off

    def using(
        self, stored: Iterable[PaidCall], save: Callable[[PaidCall], None], place: str = ""
    ) -> "CachedCall[Value]":
        """`place` tells apart calls that send the same request, such as those for two samples."""
        self._save, self._place = save, place
        for paid in (paid for paid in stored if paid.model == self.model):
            if paid.fingerprint == self.fingerprint:
                self._take(paid.reply)
            if paid.fingerprint in (self.fingerprint, fingerprints.unused(self.fingerprint)):
                self._attempts = max(self._attempts, paid.attempt + 1)
        return self

    def logged_in(self, log: "CallLog", place: str = "") -> "CachedCall[Value]":
        return self.using(log.calls(self.fingerprint), log.save, place)

    async def get(self, session: Session, **call_options: Any) -> Value:
        """Raises `CallFailed` if the call fails, or if its reply cannot be read twice running."""
        for _ in range(_TRIES):
            if self.value is None:
                reply = await session.generate(replace(self.next_call(), **call_options), self)
                if reason := self.reject(reply):
                    session.outcome.stop(reason, BAD_INPUT)
                    raise Stopped
                if reply.refusal:
                    raise CallFailed(reply.refusal)
        if self.value is None:
            raise CallFailed(UNREADABLE)
        return self.value

    @property
    def model(self) -> str:
        return self.call.model

    @property
    def has_failed_before(self) -> bool:
        return self.value is None and self._attempts > 0

    def next_call(self) -> Call:
        """An attempt that was broken off goes on under the same key."""
        key = fingerprints.digest(self._place, self.role, self.model, self.fingerprint, self._finished)
        return replace(self.call, key=key)

    def save(self, reply: Reply, unused: bool) -> None:
        assert self._save
        fingerprint = fingerprints.unused(self.fingerprint) if unused else self.fingerprint
        self._attempts += 1
        self._save(PaidCall(self.role, self.model, fingerprint, reply, self._attempts - 1))
        if not unused:
            self._take(reply)

    def _take(self, reply: Reply) -> None:
        """The last box of a reply that was cut off is not its verdict."""
        self._finished += 1
        if self.value is None and not (reply.refusal or reply.truncated or self.reject(reply)):
            self.value = self.read(reply.text)


class CallLog:
    """The cache of calls that belong to no run, such as those of `analyze`: a journal that is never cleared."""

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

    def save(self, call: PaidCall) -> None:
        self._journal.append(call_fields(call))
        self._calls[str(call.fingerprint)].append(call)
