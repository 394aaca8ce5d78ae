"""Lets a call await its row of a batch: gathers calls, sends them as batches, and hands out the results."""

import asyncio
import tempfile
import time
from collections import deque
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import IO, Any

from ...errors import BAD_INPUT, INCOMPLETE, InputError
from ...files.storage import json_bytes
from ...records import Call, Reply, Spend
from ...settings import Settings
from ...terminal import some
from ..client import Request, to_messages
from ..costs import Budget
from ..faults import CallError, Fault, Stopped
from ..outcome import Outcome, Progress
from ..pending import Model, Pending
from ..routes import Route
from .api import BatchApi, BatchError, Status
from .client import BatchClient, BatchResults, custom_id, unreachable
from .journal import Batch, SubmittedRows, call_digest, new_folder
from .providers import batch_api

# While other work may bring more calls, each batch waits longer for them than the one before.
GATHERING_SECONDS = (5.0, 20.0, 80.0, 300.0, 600.0)
_SETTLING_SECONDS = 0.05  # for the samples that a reply has woken to make their next calls
_NEWS_SECONDS = 600.0
_MONOTONIC_OFFSET = time.monotonic() - time.time()
_NO_API = "{}: there is no batch API for it, so it is called as usual."
_HELD_BACK = "--max-cost allows for the longest replies, so the calls go in turns. A lower --max-tokens means fewer."


@dataclass(frozen=True, eq=False)
class _Row:
    pending: Pending
    result: "asyncio.Future[Reply | None]"

    def end(self, result: Reply | Exception | None) -> None:
        """None makes `generate` try the call anew, with no retry used."""
        if self.result.done():
            return
        if isinstance(result, Exception):
            self.result.set_exception(result)
        else:
            self.result.set_result(result)


@dataclass(eq=False)
class _Watched:
    """A batch that this command waits for."""

    batch: Batch
    rows: dict[int, _Row] = field(default_factory=dict)  # by their place in the batch, until they have their results
    is_ours: bool = False  # an earlier command's faults are no news: those calls are simply made again
    is_accepted: bool = True
    was_running: bool = False
    submit_error: BatchError | None = None  # how the provider answered, if not with an id
    results: BatchResults | None = None
    is_over: bool = False
    told_at: float = field(default_factory=time.monotonic)


class Batcher:
    """Takes the calls that earlier batches hold, and with `--batch` all others that a batch API can run."""

    def __init__(
        self,
        settings: Settings,
        submitted: SubmittedRows,
        budget: Budget,
        outcome: Outcome,
        progress: Progress,
        others_are_idle: Callable[[], bool],
    ) -> None:
        self.settings, self.budget, self.outcome, self.progress = settings, budget, outcome, progress
        self._submitted, self._others_are_idle = submitted, others_are_idle
        self._models: dict[Model, _ModelBatches | None] = {}
        self._has_changed = False
        self._next_look: asyncio.TimerHandle | None = None
        self._gathering_ends: asyncio.TimerHandle | None = None
        for batch in submitted.batches:
            batch.remove_if_used_up()

    def takes(self, pending: Pending) -> bool:
        pending.batch_row = self._submitted.claim(pending.call)
        own = self._of(pending.model) if pending.batch_row or self.settings.batch else None
        if pending.batch_row and not own:
            reason = unreachable(pending.batch_row[0], "its calls go elsewhere now")
            self.outcome.stop(f"{pending.call.model}: {reason}", BAD_INPUT)
            raise Stopped
        return bool(own and (pending.batch_row or own.sends))

    async def result(self, pending: Pending) -> Reply | None:
        """The reply, or None if the call is to be made anew. Raises what a plain call would."""
        own, row = self._of(pending.model), _Row(pending, asyncio.get_running_loop().create_future())
        assert own
        if pending.batch_row:
            own.await_row(row, *pending.batch_row)
        else:
            own.gather(row)
        self.wake()
        try:
            return await row.result
        finally:
            self.budget.settle(pending, 0.0)

    def note_unwanted(self, calls: Iterable[Call]) -> None:
        """A changed flag makes other calls, and the user may not know that the old ones are still being paid for."""
        running = [batch for batch in self._submitted.batches if not batch.ending]
        calls = [call for call in calls if any(batch.model == call.model for batch in running)]
        wanted, models = set(map(call_digest, calls)), {call.model for call in calls}
        for batch in running:
            if batch.model in models and wanted.isdisjoint(batch.calls):
                self.progress.note(f"{batch.model}: batch {batch.name} holds other calls. It is left running.")

    def wake(self) -> None:
        self._has_changed = True
        if self._models and not self._next_look:
            self._next_look = asyncio.get_running_loop().call_later(_SETTLING_SECONDS, self._dispatch)

    async def close(self) -> None:
        """Stop waiting. The batches run on at their providers."""
        models, self._models = self._active(), {}
        tasks = [task for own in models for task in own.tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        batches = [batch for own in models for batch in own.watched]
        for batch in batches:
            batch.remove_if_used_up()
        if names := [batch.name for batch in batches if batch.refresh() and not batch.ending]:
            self.outcome.stop(
                f"Left running at the provider: {some(names)}. The same command collects the replies, with or without "
                "--batch. `livek12bench batches --cancel` stops the work and keeps what is finished.",
                halt=False,
            )

    def _dispatch(self) -> None:
        """Send what is due: at once if nothing else is under way, or else when it has gathered for long enough."""
        has_changed, self._next_look = self._has_changed, None
        if has_changed:  # look again, to see whether it has settled
            self.wake()
        self._has_changed = False
        models = self._active()
        for own in models:
            own.end_if_stopped()
            if not own.tasks and not has_changed and (own.watched or own.sends):
                own.model.breaker.decide(more_to_come=bool(own.gathered or own.funded))
        is_quiet = not has_changed and self._others_are_idle()
        funding = due = [own for own in models if own.gathered and (is_quiet or own.seconds_left() <= 0)]
        while funding:  # the budget goes round the models in turn
            funding = [own for own in funding if own.fund_one()]
        if any(own.funded for own in due) and any(own.gathered for own in due):
            self.progress.note_once(_HELD_BACK)
        for own in due if not self.budget.may_free_up else ():
            self.budget.is_reached |= bool(own.gathered)
            while own.gathered:
                own.gathered.popleft().end(Stopped())
        for own in models:
            own.send()
        if self._gathering_ends:
            self._gathering_ends.cancel()
        if waits := [own.seconds_left() for own in models if own.gathered and own not in due]:
            self._gathering_ends = asyncio.get_running_loop().call_later(min(waits), self.wake)

    def _of(self, model: Model) -> "_ModelBatches | None":
        if model not in self._models:
            api = batch_api(model.route)
            self._models[model] = _ModelBatches(self, model, api) if api else None
            if not api and self.settings.batch:
                self.progress.note(_NO_API.format(model.route.name))
        return self._models[model]

    def _active(self) -> list["_ModelBatches"]:
        return [own for own in self._models.values() if own]


class _ModelBatches:
    """One model's batches: when they are sent, how large they are, and what their ends mean."""

    def __init__(self, batcher: Batcher, model: Model, api: BatchApi) -> None:
        self.model, self._batcher, self._budget = model, batcher, batcher.budget
        self._client = BatchClient(api, batcher.settings.retries)
        self.sends = batcher.settings.batch  # or else only the rows of earlier batches are taken
        self.gathered: deque[_Row] = deque()
        self.funded: deque[_Row] = deque()  # due, and with their cost reserved
        self.watched: dict[Batch, _Watched] = {}
        self.tasks: set[asyncio.Task[None]] = set()
        self._sending: asyncio.Task[None] | None = None
        self._gathering_since, self._batches_sent = 0.0, 0
        self._most_rows = api.most_rows
        self._is_full = False  # the provider has no room until a batch ends

    def gather(self, row: _Row) -> None:
        if not self.gathered:
            self._gathering_since = time.monotonic()
        self.gathered.append(row)

    def seconds_left(self) -> float:
        longest = GATHERING_SECONDS[min(self._batches_sent, len(GATHERING_SECONDS) - 1)]
        return self._gathering_since + longest - time.monotonic()

    def fund_one(self) -> bool:
        if is_funded := bool(self.gathered) and self._reserve(self.gathered[0].pending):
            self.funded.append(self.gathered.popleft())
            self._gathering_since = time.monotonic()
        return is_funded

    def await_row(self, row: _Row, batch: Batch, place: int) -> None:
        if batch not in self.watched:
            self.watched[batch] = _Watched(batch)
            self._start(self._collect(self.watched[batch]))
            if not batch.id:
                self._note(f"looking for batch {batch.name}, which an earlier command was sending as it ended.")
            elif not batch.ending:
                self._note(f"waiting for batch {batch.name}, which an earlier command sent.")
        self._reserve(row.pending)  # it is paid for, whether or not the budget has room
        self.watched[batch].rows[place] = row
        self._hand_out(self.watched[batch])

    def send(self) -> None:
        """One at a time, each once the last is accepted: the provider may have room for only some."""
        running = [one for one in self.watched.values() if not one.is_over]
        self._is_full &= bool(running)
        may_send = self._sending not in self.tasks and not self._is_full and all(one.is_accepted for one in running)
        if self.funded and may_send and self.model.breaker.is_closed:
            self._sending = self._start(self._send())

    def end_if_stopped(self) -> None:
        """A submission that is on its way is worth waiting for, since its answer is the batch's id."""
        if self.model.breaker.is_closed:
            return
        if self._client.is_submitting:
            self._batcher.wake()
            return
        if self._sending:
            self._sending.cancel()
        self._end_unsent()
        for one in self.watched.values():
            # Unless the whole command has stopped, the batches that are running are still collected.
            if self._batcher.outcome.halted or one.is_over or not one.batch.refresh():
                while one.rows:
                    one.rows.popitem()[1].end(Stopped())

    async def _send(self) -> None:
        api, folder = self._client.api, new_folder(self._batcher.settings.prediction_dir)
        batch = Batch(folder, self.model.route.name, api.endpoint, [], [])
        watched = self.watched[batch] = _Watched(batch, is_ours=True, is_accepted=False)
        with tempfile.TemporaryFile() as file:
            await self._write_rows(watched, file)
            try:
                watched.submit_error = await self._client.send(batch, file) if watched.rows else None
            except BatchError as error:
                del self.watched[batch]
                self._refused(list(watched.rows.values()), error)
                return
        if not batch.calls:
            del self.watched[batch]
            return
        self._batches_sent += 1
        news = f"may have arrived ({watched.submit_error}). Looking for it." if watched.submit_error else "is sent."
        self._note(f"batch {batch.name} of {len(batch.calls):,} calls {news}")
        self._start(self._collect(watched))

    async def _write_rows(self, watched: _Watched, file: IO[bytes]) -> None:
        """Move funded rows into the batch until it is full."""
        api, batch = self._client.api, watched.batch
        while self.funded and len(batch.calls) < self._most_rows:
            place = len(batch.calls)
            row = watched.rows[place] = self.funded.popleft()
            call, fit = row.pending.call, row.pending.fit
            assert fit
            try:
                messages = await asyncio.to_thread(to_messages, call.prompt, api.route)
                request = Request(api.route, messages, fit.max_tokens, 0, self.model.fitter.params(call))
                line = json_bytes(api.row(custom_id(batch, place), request)) + b"\n"
            except (InputError, CallError) as error:  # a picture that cannot be decoded, or a setting that is refused
                watched.rows.pop(place).end(error)
                continue
            if batch.calls and file.tell() + len(line) > api.most_bytes:
                self.funded.appendleft(watched.rows.pop(place))
                break
            file.write(line)
            batch.calls.append(call_digest(call))
            batch.max_tokens.append(fit.max_tokens)

    async def _collect(self, watched: _Watched) -> None:
        def seen(status: Status) -> None:
            watched.is_accepted |= status.accepted
            watched.was_running |= not status.ended and not status.cancelled
            if not status.ended and time.monotonic() - watched.told_at > _NEWS_SECONDS:
                watched.told_at = time.monotonic()
                self._note(f"batch {watched.batch.name}: {status}.")
            self._batcher.wake()

        try:
            watched.results = await self._client.follow(watched.batch, seen) or BatchResults("it never arrived")
        except BatchError as error:
            self._stop(unreachable(watched.batch, error.error.message), error)
        watched.is_over = True
        self._hand_out(watched)

    def _hand_out(self, watched: _Watched) -> None:
        if not (ended := watched.results):
            return
        batch, rows, watched.rows = watched.batch, watched.rows, {}
        if watched.is_ours and ended.error and not ended.results and not _may_pass(ended.error):
            self._refused(list(rows.values()), ended.error)
            return
        self._is_full = False
        was_cancelled = ended.cancelled and (watched.is_ours or watched.was_running)
        cause = ended.error or (None if batch.id else watched.submit_error)
        for place, row in rows.items():
            unanswered = CallError(Fault.TRANSIENT, f"its batch has no result for it ({cause or ended.state})")
            result, pending = ended.results.get(place, unanswered), row.pending
            paid = result.paid if isinstance(result, CallError) else result
            if paid:
                self._batcher.outcome.spend[batch.model] += Spend.of(paid)
            self._budget.settle(pending, paid.cost if paid else 0.0)
            pending.batch_row = (batch, place) if paid else None
            pending.first_sent_at = pending.sent_at = batch.at + _MONOTONIC_OFFSET
            if paid or (watched.is_ours and not was_cancelled):
                pending.fit = self.model.fitter.as_sent(pending.call, pending.fit, batch.max_tokens[place])
                row.end(replace(result))
            else:
                row.end(Stopped() if was_cancelled else None)
        if was_cancelled:
            reason = f"{batch.model}: batch {batch.name} was cancelled. The same command again does the rest."
            self._batcher.outcome.stop(reason)
        elif left := sum(not row.pending.batch_row for row in rows.values()):
            self._batcher.progress.note_once(f"{batch.model}: batch {batch.name} left {left:,} calls unanswered.")

    def _refused(self, rows: Collection[_Row], error: BatchError) -> None:
        """The provider would not run a batch, so nothing was paid."""
        has_others = any(not one.is_over for one in self.watched.values())
        if error.is_too_much and (has_others or len(rows) > 1):
            self._is_full, self._most_rows = has_others, self._most_rows if has_others else (len(rows) + 1) // 2
            self._note(f"no room for it ({error}). {'Waiting for room' if has_others else 'Trying half as many'}.")
            self.funded.extendleft(reversed(list(rows)))
            return
        if error.is_unoffered:
            self._note(f"there is no batch API for it ({error.error.message}), so it is called as usual.")
            self.sends = False
        elif not self.model.breaker.trips_on(error.error):
            self._stop(f"a batch was not taken ({error}). Try again later, or without --batch.", error)
        for row in rows:
            row.end(None)
        self._end_unsent()

    def _end_unsent(self) -> None:
        for queue in (self.funded, self.gathered):
            while queue:
                queue.popleft().end(None)

    def _reserve(self, pending: Pending) -> bool:
        return self._budget.limit is None or self._budget.reserve(pending, pending.worst_cost(batch=True) or 0.0)

    def _stop(self, reason: str, error: BatchError) -> None:
        status = INCOMPLETE if error.may_pass or error.is_too_much else BAD_INPUT
        self.model.breaker.stop(f"{self.model.route.name}: {reason}", status)

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        task.add_done_callback(self._finished)
        self.tasks.add(task)
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        """An error of our own, such as a full disk, is raised in the samples that were waiting."""
        self.tasks.remove(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self.model.breaker.halt()
            for row in (*self.funded, *(row for one in self.watched.values() for row in one.rows.values())):
                row.end(error)
        self._batcher.wake()

    def _note(self, text: str) -> None:
        self._batcher.progress.note(f"{self.model.route.name}: {text}")


def batched_models(routes: Mapping[str, Route], progress: Progress) -> set[str]:
    """For a dry run, which takes every server with OpenAI's routes to have batches."""
    batched = {model for model, route in routes.items() if batch_api(route)}
    for model in routes:
        progress.note(f"{model}: at batch prices." if model in batched else _NO_API.format(model))
    return batched


def _may_pass(error: BatchError) -> bool:
    return error.may_pass and not (error.is_too_much or error.is_unoffered)
