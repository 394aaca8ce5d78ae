"""Keeps track of what each errand waits for, and hands it its outcomes."""

import asyncio
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..records import Failure, Task
from ..redaction import redact
from .jobs import Call, Errand, Wasted
from .outcome import Outcome
from .progress import Progress


@dataclass
class Account:
    errand: Errand
    awaited: int = 0


class Ledger:
    def __init__(self, errands: Iterable[Errand], outcome: Outcome, progress: Progress) -> None:
        self.outcome, self.progress = outcome, progress
        self.tasks: deque[tuple[Account, Task]] = deque()
        self.calls: deque[tuple[Account, Call]] = deque()
        self.is_saving = True  # until a write fails
        self.error: BaseException | None = None
        self.woken = asyncio.Event()
        for errand in errands:
            self._ask(Account(errand))

    def wake(self, *_: object) -> None:
        """Have every crew look for work."""
        self.woken.set()

    def reap(self, work: "asyncio.Task[None]") -> None:
        """An error in finished work halts the run. It is raised at the end, so that the calls in flight are saved."""
        if error := work.exception():
            self.error, self.outcome.halted = self.error or error, True

    def deliver(self, account: Account, job: Call | Task, result: Any) -> None:
        if isinstance(result, Failure) and not result.unusable:
            reason = f"{job.model}: {result.reason}" if isinstance(job, Call) else result.reason
            self.outcome.failures[redact(reason)] += 1
        is_last = not isinstance(result, Wasted)
        account.awaited -= is_last
        try:
            account.errand.receive(job, result)
            if not account.awaited:
                self._ask(account)
        except OSError as error:
            self.outcome.stop_unsaved(error)
            self.is_saving = False
        if is_last:
            self.progress.advance(self.outcome)

    def _ask(self, account: Account) -> None:
        jobs = account.errand.needs()
        for errand in () if jobs else account.errand.finish():
            self._ask(Account(errand))
        for job in jobs:
            account.awaited += 1
            self.progress.expect()
            self.wake()
            if isinstance(job, Call):
                self.calls.append((account, job))
            else:
                self.tasks.append((account, job))
