"""One model's batches: when they are sent, how large they are, and what their ends mean."""

import asyncio
import tempfile
import time
from collections.abc import Collection, Coroutine
from dataclasses import dataclass, field
from typing import Any

from ...errors import BAD_INPUT, INCOMPLETE
from ...llm.batches.api import BatchApi, BatchError, Status
from ...llm.faults import CallError, Fault
from ...records import Reply
from ...settings import Settings
from ..ledger import Ledger
from ..standing import Stop
from .broker import Broker, Harvest, unreachable
from .journal import Batch, new_folder
from .packing import pack
from .receiver import Receiver, paid_reply
from .slips import Slip
from .tray import Tray

_NEWS_SECONDS = 600.0


@dataclass(eq=False)
class Watch:
    """A batch that this command waits for."""

    batch: Batch
    slips: dict[int, Slip] = field(default_factory=dict)  # by row, until they are received
    is_ours: bool = False  # an earlier command's faults are no news: those calls are simply made again
    is_accepted: bool = True
    was_running: bool = False
    doubt: BatchError | None = None  # how the provider answered the order, if not with an id
    harvest: Harvest | None = None
    is_over: bool = False
    told_at: float = field(default_factory=time.monotonic)


class Desk:
    def __init__(self, api: BatchApi, receiver: Receiver, ledger: Ledger, settings: Settings) -> None:
        self.receiver, self._ledger, self._settings = receiver, ledger, settings
        self._broker, self._model = Broker(api, settings.retries), api.route.name
        self.sends = settings.batch  # or else calls go back to be made as usual
        self.watches: dict[Batch, Watch] = {}
        self.tray = Tray(receiver.reserve)
        self._most_rows = api.most_rows
        self._is_full = False  # the provider has no room until a batch ends
        self._sending: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def is_busy(self) -> bool:
        return bool(self._tasks)

    def gather(self, slip: Slip) -> None:
        if self.sends:
            self.tray.add(slip)
        else:
            self._ledger.calls.append((slip.account, slip.call))
            self._ledger.wake()

    def await_row(self, slip: Slip, batch: Batch, row: int) -> None:
        if batch not in self.watches:
            self._follow(Watch(batch))
            if not batch.id:
                self._note(f"looking for batch {batch.name}, which an earlier command was sending as it ended.")
            elif not batch.ending:
                self._note(f"waiting for batch {batch.name}, which an earlier command sent.")
        self.receiver.reserve(slip)  # it is bought, whether or not the budget has room
        self.watches[batch].slips[row] = slip

    def receive(self) -> None:
        for task in [task for task in self._tasks if task.done()]:
            self._tasks.remove(task)
            if not task.cancelled():
                task.result()
        for watch in self.watches.values():
            if watch.harvest and watch.slips:
                self._receive(watch, watch.harvest)
        standing = self.receiver.standing
        for queue in (self.tray.funded, self.tray.gathered):
            while queue and (standing.stopped or standing.turns_away(queue[0].account, queue[0].call)):
                self.receiver.settle(queue.popleft())
        if not self._tasks:
            self.receiver.judge_refusals(more_to_come=bool(self.tray))

    def send(self) -> None:
        """One at a time, each once the last is accepted: the provider may have room for only some."""
        running = [watch for watch in self.watches.values() if not watch.is_over]
        self._is_full &= bool(running)
        may_send = self._sending not in self._tasks and not self._is_full and all(one.is_accepted for one in running)
        if self.tray.funded and may_send:
            self._sending = self._start(self._send())

    def halt(self) -> bool:
        """Send nothing more. True while an order is on its way, whose answer is worth a moment."""
        if self._sending and not self._broker.is_ordering:
            self._sending.cancel()
        return self._broker.is_ordering

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self.receiver.close()
        for batch in self.watches:
            batch.remove_if_used_up()

    async def _send(self) -> None:
        api = self._broker.api
        batch = Batch(new_folder(self._settings.prediction_dir), self._model, api.endpoint, [], [])
        with tempfile.TemporaryFile() as file:
            if slips := await pack(self.tray.funded, batch, file, api, self.receiver, self._most_rows):
                watch = self.watches[batch] = Watch(batch, dict(enumerate(slips)), is_ours=True, is_accepted=False)
                try:
                    watch.doubt = await self._broker.send(batch, file)
                except BatchError as error:
                    del self.watches[batch]
                    self._refused(slips, error)
                else:
                    self.tray.rounds += 1
                    news = f"may have arrived ({watch.doubt}). Looking for it." if watch.doubt else "is sent."
                    self._note(f"batch {batch.name} of {len(slips):,} calls {news}")
                    self._follow(watch)

    def _follow(self, watch: Watch) -> None:
        self.watches[watch.batch] = watch
        self._start(self._wait_for(watch))

    async def _wait_for(self, watch: Watch) -> None:
        def seen(status: Status) -> None:
            watch.is_accepted |= status.accepted
            watch.was_running |= not status.ended and not status.cancelled
            if not status.ended and time.monotonic() - watch.told_at > _NEWS_SECONDS:
                watch.told_at = time.monotonic()
                self._note(f"batch {watch.batch.name}: {status}.")

        try:
            watch.harvest = await self._broker.follow(watch.batch, seen) or Harvest("it never arrived")
        except BatchError as error:
            self._stop(unreachable(watch.batch, error.error.message), error)
        watch.is_over = True

    def _receive(self, watch: Watch, harvest: Harvest) -> None:
        slips, watch.slips = watch.slips, {}
        if watch.is_ours and harvest.error and not harvest.results and not _may_pass(harvest.error):
            self._refused(list(slips.values()), harvest.error)
            return
        self._is_full = False
        is_called_off = harvest.cancelled and (watch.is_ours or watch.was_running)
        cause = harvest.error or (None if watch.batch.id else watch.doubt)
        unanswered = CallError(Fault.TRANSIENT, f"its batch has no result for it ({cause or harvest.state})")
        again = 0
        for row in sorted(slips, key=lambda row: not _is_answer(harvest.results.get(row))):  # which vouch for refusals
            slip, result = slips[row], harvest.results.get(row, unanswered)
            if paid_reply(result) or (watch.is_ours and not is_called_off):
                is_open = self.receiver.receive(slip, watch.batch, row, result)
            else:
                self.receiver.settle(slip)
                is_open = not is_called_off
            if is_open:
                again += 1
                self.gather(slip)
        if is_called_off:
            reason = f"{self._model}: batch {watch.batch.name} was cancelled. The same command again does the rest."
            self._ledger.outcome.stop(reason)
        elif again:
            self._note(f"batch {watch.batch.name} left {again:,} calls unanswered. They are made again.")

    def _refused(self, slips: Collection[Slip], error: BatchError) -> None:
        """The provider would not run a batch, so nothing was paid."""
        has_others = any(not watch.is_over for watch in self.watches.values())
        if error.is_too_much and (has_others or len(slips) > 1):
            self._is_full, self._most_rows = has_others, self._most_rows if has_others else (len(slips) + 1) // 2
            self._note(f"no room for it ({error}). {'Waiting for room' if has_others else 'Trying half as many'}.")
            self.tray.funded.extendleft(reversed(list(slips)))
            return
        if error.is_unoffered:
            self._note(f"there is no batch API for it ({error.error.message}), so it is called as usual.")
            self.sends, slips = False, [*slips, *self.tray.empty()]
        for slip in slips:
            self.receiver.settle(slip)
            if not self.sends:
                self.gather(slip)
            elif not self.receiver.standing.is_fatal(slip.account, slip.call, error.error):
                self._stop(f"a batch was not taken ({error}). Try again later, or without --batch.", error)

    def _stop(self, reason: str, error: BatchError) -> None:
        status = INCOMPLETE if error.may_pass or error.is_too_much else BAD_INPUT
        self.receiver.standing.stop(Stop(f"{self._model}: {reason}", status))

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        task.add_done_callback(self._ledger.wake)
        self._tasks.add(task)
        return task

    def _note(self, text: str) -> None:
        self._ledger.progress.note(f"{self._model}: {text}")


def _is_answer(result: object) -> bool:
    return isinstance(result, Reply) and not result.refusal


def _may_pass(error: BatchError) -> bool:
    return error.may_pass and not (error.is_too_much or error.is_unoffered)
