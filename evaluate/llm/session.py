"""Runs a command's samples side by side. Each is a coroutine that calls `session.generate` when it needs a model.

Every sample is first run as a dry run, in which `generate` counts the call and stops. That finishes the samples
that are cached, and shows which keys and pictures the others need before anything is paid for.
"""

import asyncio
import atexit
import contextlib
import gc
import itertools
import signal
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from ..errors import BAD_INPUT, InputError
from ..files.pictures import check_picture
from ..records import Call, Failure, Reply, Task
from ..settings import Settings
from ..terminal import warn
from ..workers.pool import ProcessPool, Workers
from .batches.journal import SubmittedRows
from .client import warm_up
from .costs import Expected, estimate
from .faults import CallFailed, Stopped
from .library import close_connections
from .outcome import Outcome, Plan, Progress
from .pending import Cache
from .routes import Routes

Sample = TypeVar("Sample")
Result = TypeVar("Result")

GRACE_SECONDS = 3.0  # that Ctrl-C gives the calls in flight
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Python's 700 makes LiteLLM's import and calls slower
_CTRL_C_SECONDS = 0.2  # Windows and notebooks deliver it only between waits
_DRAINING = "The run cannot go on. It says why once the calls in flight are saved; Ctrl-C gives them up."


class Session:
    """One command's use of models and worker processes. It runs once."""

    def __init__(self, settings: Settings, title: str) -> None:
        self.settings, self.routes, self.outcome = settings, Routes(settings), Outcome()
        self.submitted = SubmittedRows(settings.prediction_dir)
        self._progress = Progress(title, self.outcome)
        self._counted: list[Call] = []
        self._generator: Any = None  # None during the dry run
        self._workers: Workers = ProcessPool(settings.plugins)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._error: BaseException | None = None
        self._interruptions = 0

    @property
    def is_dry(self) -> bool:
        """Whether the samples are in their first run, where `generate` only counts."""
        return not self._generator

    async def generate(self, call: Call, cache: Cache) -> Reply:
        """The reply, saved in `cache`. Raises `CallFailed`, or `Stopped`, which a sample need not catch."""
        if self.is_dry:
            self._counted.append(call)
            raise Stopped
        try:
            return await self._generator.generate(call, cache)
        except CallFailed as failure:
            if not failure.unusable:
                self.outcome.count_failure(f"{call.model}: {failure}")
            raise

    async def compute(self, task: Task) -> Any:
        """The result of free work that may be slow or unsafe, or a `Failure`."""
        self._progress.show()
        async with self._task_slots:
            if self.outcome.halted:
                raise Stopped
            result = await self._workers.compute(task)
        if isinstance(result, Failure):
            self.outcome.count_failure(result.reason)
        self._wake()
        return result

    async def gather(self, work: Iterable[Awaitable[Result]]) -> list[Result]:
        """As `asyncio.gather`, but an error is raised only when the other calls have ended and are saved."""
        results: list[Any] = await asyncio.gather(*work, return_exceptions=True)
        errors = [result for result in results if isinstance(result, BaseException)]
        if errors:
            raise min(errors, key=lambda error: (isinstance(error, CallFailed), isinstance(error, Stopped)))
        return results

    def stop_model(self, model: str, reason: str) -> None:
        """For a fault in the set-up that only the caller can see."""
        self._generator.models[model].breaker.stop(reason, BAD_INPUT)

    def sent_params(self, call: Call) -> dict[str, Any]:
        """The call's settings, without those defaults of a benchmark that its model turned out not to take."""
        model = self._generator and self._generator.models.get(call.model)
        names = model.fitter.params(call) if model else {**call.preferred_params, **call.params}
        return {name: value for name, value in {**call.preferred_params, **call.params}.items() if name in names}

    def run(
        self, run_sample: Callable[[Sample], Awaitable[object]], samples: Sequence[Sample], plan: Plan | None = None
    ) -> Outcome:
        """Run each sample to its end, or until something stops the command. A sample must be safe to run twice.

        A missing key or picture raises `InputError` before any call. Ctrl-C gives the calls in flight a moment to
        land. It is then a stop for a command, and raised for other callers.
        """
        self._progress.total = len(samples)
        work = self._supervise(self._run_twice(run_sample, samples, plan or Plan()))
        try:
            (self._run_here if self.settings.owns_process and _has_no_loop() else self._run_in_thread)(work)
        finally:
            self._progress.close()
        if self._error:
            raise self._error
        return self.outcome

    async def _run_twice(
        self, run_sample: Callable[[Sample], Awaitable[object]], samples: Sequence[Sample], plan: Plan
    ) -> None:
        unfinished = await self._dry_run(run_sample, samples)
        if self.settings.owns_process and self._counted:
            atexit.register(gc.freeze)  # or Python takes seconds to collect LiteLLM's objects as it exits
            if not any(call.prompt.picture_paths for call in self._counted):  # their garbage is too large to keep
                gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        if self._counted and not self.outcome.halted:
            self._check(plan)
        if self.settings.dry_run and not self.outcome.halted:
            self._estimate([*map(Expected, self._counted), *plan.expected], plan.reply_tokens)
        if self.settings.dry_run or self.outcome.halted or not unfinished:
            return
        from .generate import Generator  # with the batch clients, which marking by rule does without

        await self._workers.warm_up(warm_up, len(self._counted))
        self._generator = Generator(
            self.settings, self.routes, self._workers, self.submitted, plan, self.outcome, self._progress
        )
        self._generator.batcher.note_unwanted(self._counted)
        self._counted = []
        self._progress.show()
        try:
            await asyncio.gather(*(self._run_one(run_sample, sample) for sample in unfinished))
        finally:
            await self._generator.batcher.close()
            self.outcome.charged = self._generator.budget.spent
        if self._generator.budget.is_reached and not self.outcome.halted:
            self.outcome.stop(self._generator.budget.message())

    async def _dry_run(
        self, run_sample: Callable[[Sample], Awaitable[object]], samples: Sequence[Sample]
    ) -> list[Sample]:
        """The samples that need a call."""
        left, unfinished = iter(enumerate(samples)), []

        async def work() -> None:
            for position, sample in itertools.takewhile(lambda _: not self.outcome.halted, left):
                if not await self._run_one(run_sample, sample):
                    unfinished.append(position)

        await asyncio.gather(*(work() for _ in range(self._workers.task_slots)))
        return [samples[position] for position in sorted(unfinished)]

    async def _run_one(self, run_sample: Callable[[Sample], Awaitable[object]], sample: Sample) -> bool:
        """False if it was stopped. An error halts the command, and is raised once the calls in flight are saved."""
        try:
            await run_sample(sample)
        except Stopped:
            return False
        except CallFailed:
            pass  # counted where it was raised
        except OSError as error:
            self.outcome.stop_unsaved(error)
        except Exception as error:  # noqa: BLE001 - raised by `run`
            self._error, self.outcome.halted = self._error or error, True
            self._wake()
        self._progress.advance()
        return True

    def _check(self, plan: Plan) -> None:
        calls = [call for call in self._counted if not call.optional]
        for path in dict.fromkeys(path for call in calls for path in call.prompt.picture_paths):
            check_picture(path)
        limits = {call.model: call.max_tokens for call in calls}
        self.routes.check([*limits, *plan.later_models], plan.advice_for)
        for model, asked in limits.items():
            if (limit := self.routes.find(model).output_limit) and limit < asked:
                warn(f"{model} writes at most {limit:,} tokens, so that is its limit in place of {asked:,}.")
        plan.before_calls()

    def _estimate(self, calls: list[Expected], reply_tokens: Mapping[str, float]) -> None:
        from .batches.batcher import batched_models

        unsubmitted = [one for one in calls if not self.submitted.claim(one.call)]
        if count := len(calls) - len(unsubmitted):
            self._progress.note(f"{count:,} calls are in batches that were sent earlier, and are not counted.")
        routes = {}
        for model, is_optional in dict.fromkeys((one.call.model, one.call.optional) for one in unsubmitted):
            with contextlib.suppress(InputError) if is_optional else contextlib.nullcontext():
                routes[model] = self.routes.find(model)
        batched = batched_models(routes, self._progress) if self.settings.batch else set()
        possible = (one for one in unsubmitted if one.call.model in routes)
        self.outcome.estimates = estimate(possible, routes, reply_tokens, batched)

    async def _supervise(self, work: Awaitable[None]) -> None:
        """Own the workers and the connections for as long as the work lasts, and let Ctrl-C cancel it."""
        self._work = asyncio.ensure_future(work)
        self._loop, self.outcome.on_stop = asyncio.get_running_loop(), self._wake
        ticker = asyncio.create_task(self._progress.keep_drawing())
        try:
            if self.settings.ray_address and not self.settings.dry_run:
                from ..workers.cluster import RayCluster

                self._workers = RayCluster(self.settings.ray_address, self.settings.plugins)
            self._task_slots = asyncio.Semaphore(self._workers.task_slots)
            await asyncio.wait([self._work])
            if not self._work.cancelled():
                self._work.result()
        finally:
            self._loop, self.outcome.on_stop = None, None
            for task in (ticker, self._work):
                task.cancel()
            await asyncio.gather(ticker, self._work, return_exceptions=True)
            await self._workers.close()
            await close_connections()

    def _wake(self) -> None:
        if self._generator and self._loop:
            self._generator.wake()
            if self.outcome.halted:
                self._loop.call_later(2 * GRACE_SECONDS, self._progress.note_once, _DRAINING)

    def _interrupt(self) -> None:
        """Start nothing new, and give the calls in flight a moment; the second time, none. Safe in any thread."""
        self._interruptions += 1
        self.outcome.stop("Interrupted. What arrived is saved, and the same command again does the rest.", notify=False)
        if loop := self._loop:
            grace = GRACE_SECONDS if self._interruptions == 1 else 0
            with contextlib.suppress(RuntimeError):  # the loop has just ended
                loop.call_soon_threadsafe(self._wake)
                loop.call_soon_threadsafe(lambda: loop.call_later(grace, self._work.cancel))

    def _run_here(self, work: Any) -> None:
        signals = (signal.SIGINT, signal.SIGTERM)
        earlier = [signal.signal(number, lambda *_: self._interrupt()) for number in signals]
        try:
            asyncio.run(work)
        finally:
            for number, handler in zip(signals, earlier, strict=True):
                signal.signal(number, handler)

    def _run_in_thread(self, work: Any) -> None:
        """A thread of our own leaves the caller's loop alone, and Ctrl-C cannot strike there during a save."""
        interruption = None
        with ThreadPoolExecutor(1, "livek12bench") as thread:
            running = thread.submit(asyncio.run, work)
            while not running.done():
                try:
                    wait([running], _CTRL_C_SECONDS)
                except BaseException as error:  # noqa: BLE001 - raised below, once the files are no longer in use
                    interruption = error
                    self._interrupt()
        running.result()
        if interruption:
            raise interruption


def _has_no_loop() -> bool:
    """A command can also be called as a function, from a thread or inside an event loop."""
    with contextlib.suppress(RuntimeError):
        asyncio.get_running_loop()
        return False
    return threading.current_thread() is threading.main_thread()
