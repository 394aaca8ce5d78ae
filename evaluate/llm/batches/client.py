"""One batch's way to the provider and back, in steps after any of which the process may be killed."""

import asyncio
import contextlib
import itertools
import math
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, TypeVar

from ...errors import InputError
from ...records import Reply
from ...settings import Settings
from ..faults import CallError, Fault
from ..routes import find_route
from .api import BatchApi, BatchError, Result, Status, Submission
from .journal import Batch, read_batches
from .providers import batch_api

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 60.0
SETTLING_SECONDS = 120.0  # for a submission that was on its way to show in the provider's list
_LATEST_ARRIVAL_SECONDS, _LONGEST_UPLOAD_SECONDS = 900, 6 * 3600
_TRIES_IN_AN_OUTAGE = 70  # about an hour
T = TypeVar("T")


@dataclass(frozen=True)
class BatchResults:
    state: str
    results: dict[int, Result] = field(default_factory=dict)  # by row
    error: BatchError | None = None  # of the batch as a whole
    cancelled: bool = False


class BatchClient:
    """Raises `BatchError` when the provider will not or cannot answer. The journal is then as it should stay."""

    def __init__(self, api: BatchApi, retries: int) -> None:
        self.api, self._retries = api, retries
        self.is_submitting = False
        self._has_looked = False

    async def send(self, batch: Batch, rows: IO[bytes]) -> BatchError | None:
        """Submit the batch, at most once. An error that is returned leaves open whether the provider took it."""
        batch.file_id = await self._with_retries(lambda: self.api.upload(batch.name, rows))
        try:
            return await self._with_retries(lambda: self._submit(batch, rows))
        except BatchError:
            await self._discard_upload(batch)
            raise

    async def _submit(self, batch: Batch, rows: IO[bytes]) -> BatchError | None:
        async with batch.held():
            batch.at = time.time()
            batch.save()
            self.is_submitting = True
            try:
                batch.id = await self.api.submit(_submission(batch), rows)
            except BatchError as error:
                if not error.refused:
                    return error
                batch.remove()
                raise
            finally:
                self.is_submitting = False
            batch.save()
        return None

    async def follow(self, batch: Batch, seen: Callable[[Status], None]) -> BatchResults | None:
        """Wait for its end, and keep its replies. None if the submission never reached the provider."""
        since, pauses = time.monotonic(), _pauses()
        while not batch.id:
            if not await self.identify(batch, has_waited=time.monotonic() - since >= SETTLING_SECONDS):
                return None
            left = since + SETTLING_SECONDS - time.monotonic()
            await asyncio.sleep(0 if batch.id else min(next(pauses), left if left > 0 else math.inf))
        while not (ended := await self.check(batch, seen)):
            await asyncio.sleep(next(pauses))
        return ended

    async def identify(self, batch: Batch, *, has_waited: bool = False) -> bool:
        """Look once for a batch that has no id. False if it is sure not to exist, and so is removed."""
        self._check_place(batch)
        async with batch.held():
            if not batch.refresh():
                return False
            if batch.id:
                return True
            known = read_batches(batch.folder.parents[1])
            others = {other.id for other in known if other.id and other.endpoint == batch.endpoint}
            search = await self._with_retries(lambda: self.api.find(_submission(batch), others))
            if search.id:
                batch.id = search.id
                batch.save()
            elif not search.unsure and (has_waited or _is_long_past(batch)):
                batch.remove()
                await self._discard_upload(batch)
                return False
        return True

    async def check(self, batch: Batch, seen: Callable[[Status], None]) -> BatchResults | None:
        """Look once, and keep the replies if it has ended."""
        if batch.ending:
            return BatchResults(batch.ending, batch.kept())
        self._check_place(batch)
        ended = await self._with_retries(lambda: self._fetch(batch, seen))
        if ended:
            async with batch.held():
                if batch.refresh() and not batch.ending:
                    batch.keep(ended.state, ended.results)
            await self._discard_upload(batch)
        return ended

    async def cancel(self, batch: Batch) -> None:
        await self._with_retries(lambda: self.api.cancel(str(batch.id)))

    def _check_place(self, batch: Batch) -> None:
        """Another server would know nothing of the batch, and the old one may not be shown today's key."""
        if batch.endpoint != self.api.endpoint:
            raise BatchError(CallError(Fault.BAD_SETTING, f"calls go to {self.api.endpoint} now"))

    async def _fetch(self, batch: Batch, seen: Callable[[Status], None]) -> BatchResults | None:
        status = await self.api.look(str(batch.id))
        self._has_looked = True
        seen(status)
        if not status.ended:
            return None
        rows = {custom_id(batch, row): row for row in range(len(batch.calls))}
        results: dict[int, Result] = {}
        for name, result in await self.api.download(status):
            if name in rows and not isinstance(results.get(rows[name]), Reply):
                results[rows[name]] = result
        if status.answered and not results:
            raise BatchError.passing("its results have none of the ids that were sent")
        return BatchResults(status.state, results, status.error, status.cancelled)

    async def _discard_upload(self, batch: Batch) -> None:
        if batch.file_id:
            with contextlib.suppress(BatchError):
                await self.api.discard(batch.file_id)

    async def _with_retries(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """A wait of hours outlasts a lost connection, but a provider that was never reached is soon given up."""
        pauses = _pauses()
        for tries in itertools.count(1):
            try:
                return await attempt()
            except BatchError as error:
                is_outage = self._has_looked and not error.is_too_much and tries <= _TRIES_IN_AN_OUTAGE
                if not error.may_pass or (tries > self._retries and not is_outage):
                    raise
                await asyncio.sleep(max(next(pauses), min(error.error.retry_after or 0, LONGEST_PAUSE_SECONDS)))
        raise AssertionError


def unreachable(batch: Batch, why: str) -> str:
    return (
        f"batch {batch.name} cannot be fetched from {batch.endpoint} ({why}), and its calls were not made again. "
        f"Use the server and the key that sent it, or give it up: livek12bench batches --forget {batch.name}"
    )


def custom_id(batch: Batch, row: int) -> str:
    return f"{batch.name}-{row}"


def _is_long_past(batch: Batch) -> bool:
    """A submission that carries its rows may have been long on its way."""
    return time.time() - batch.at > (_LATEST_ARRIVAL_SECONDS if batch.file_id else _LONGEST_UPLOAD_SECONDS)


def _submission(batch: Batch) -> Submission:
    return Submission(batch.name, len(batch.calls), batch.at, batch.file_id)


def _pauses() -> Iterator[float]:
    pause = FIRST_PAUSE_SECONDS
    while True:
        yield pause
        pause = min(1.5 * pause, LONGEST_PAUSE_SECONDS)


@dataclass
class BatchCheck:
    batch: Batch
    status: Status | None = None
    problem: str = ""

    def see(self, status: Status) -> None:
        self.status = status


async def check_batches(batches: Sequence[Batch], settings: Settings, cancel: bool) -> list[BatchCheck]:
    """Poll each, and keep the replies of those that have ended. Cancelling waits for that end."""
    return await asyncio.gather(*(_check_batch(batch, settings, cancel) for batch in batches))


async def _check_batch(batch: Batch, settings: Settings, cancel: bool) -> BatchCheck:
    check = BatchCheck(batch)
    try:
        if api := batch_api(find_route(batch.model, settings)):
            await _poll_or_cancel(check, BatchClient(api, settings.retries), cancel)
        else:
            check.problem = unreachable(batch, "its calls go elsewhere now")
    except InputError as error:
        check.problem = unreachable(batch, str(error).rstrip("."))
    except BatchError as error:
        check.problem = unreachable(batch, error.error.message)
    batch.remove_if_used_up()
    return check


async def _poll_or_cancel(check: BatchCheck, client: BatchClient, cancel: bool) -> None:
    batch = check.batch
    if not batch.id and not await client.identify(batch):
        return
    if not batch.id:
        if cancel:
            check.problem = f"batch {batch.name} cannot be picked out at the provider yet, so it was not cancelled."
    elif not await client.check(batch, check.see) and cancel:
        try:
            await client.cancel(batch)
        except BatchError as error:  # it may have ended, or be cancelling already
            if not await client.check(batch, check.see) and not (check.status and check.status.cancelled):
                check.problem = f"batch {batch.name} was not cancelled: {error}"
                return
        await client.follow(batch, check.see)
