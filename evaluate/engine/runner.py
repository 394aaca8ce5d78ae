"""The engine's entrance: free tasks first, then a check of every call, then the calls."""

import asyncio
import contextlib
import gc
import signal
import sys
from collections.abc import Iterable, Iterator

from ..errors import BAD_INPUT
from ..llm.library import close_connections
from ..redaction import redact
from ..settings import Settings
from ..terminal import printable
from .dispatcher import Dispatcher
from .executor import Executor, open_executor
from .jobs import Errand
from .ledger import Ledger
from .money import print_estimate
from .outcome import Outcome
from .plan import Plan
from .progress import Progress
from .routing import Routes

GRACE_SECONDS = 3.0
_REASONS_SHOWN = 5


def run_errands(errands: Iterable[Errand], settings: Settings, title: str, plan: Plan | None = None) -> Outcome:
    """Run the errands to their end, or until something stops the run, and print why any job failed.

    A missing key or picture raises `InputError` before any call. A dry run does the tasks and prices the calls.
    """
    plan = plan or Plan()
    outcome, progress = Outcome(), Progress(title)
    routes = Routes(settings)
    try:
        ledger = Ledger(errands, outcome, progress)
        if ledger.tasks or ledger.calls:
            asyncio.run(_run(ledger, routes, settings, plan))
    finally:
        progress.close(outcome)
    if settings.dry_run and not outcome.halted:
        print_estimate((call for _, call in ledger.calls), routes.found, plan.typical_tokens)
    for reason, count in outcome.failures.most_common(_REASONS_SHOWN):
        print(f"failed {count} x: {printable(redact(reason))}", file=sys.stderr)
    for reason in outcome.stops:
        print(f"{'error' if outcome.status == BAD_INPUT else 'stopped'}: {printable(redact(reason))}", file=sys.stderr)
    return outcome


async def _run(ledger: Ledger, routes: Routes, settings: Settings, plan: Plan) -> None:
    # LiteLLM's background logging complains as the loop closes; our own tasks raise where they are awaited.
    asyncio.get_running_loop().set_exception_handler(lambda *_: None)
    executor = open_executor(settings)
    dispatcher = Dispatcher(ledger, routes, executor, settings, plan)
    try:
        with _interruptible(ledger.outcome), contextlib.suppress(asyncio.CancelledError):
            while (ledger.tasks or ledger.calls) and not ledger.outcome.halted:
                await _run_tasks(ledger, executor)
                if not ledger.calls or ledger.outcome.halted:
                    break
                calls = [call for _, call in ledger.calls]
                routes.check(calls, plan.advice)
                plan.before_calls()
                if settings.dry_run:
                    break
                gc.freeze()  # LiteLLM and the stored replies are here to stay: do not search them for garbage
                await executor.warm_up(calls)
                await dispatcher.run()
    finally:
        await executor.close()
        await close_connections()


async def _run_tasks(ledger: Ledger, executor: Executor) -> None:
    async def work() -> None:
        while ledger.tasks and not ledger.outcome.halted:
            account, task = ledger.tasks.popleft()
            ledger.deliver(account, task, await executor.compute(task))

    workers = [asyncio.create_task(work()) for _ in range(min(executor.task_slots, len(ledger.tasks)))]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)


@contextlib.contextmanager
def _interruptible(outcome: Outcome) -> Iterator[None]:
    """Ctrl-C starts nothing new and gives the calls in flight a moment to land; a second one does not wait."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task
    timers: list[asyncio.TimerHandle] = []

    def interrupt() -> None:
        outcome.stop("Interrupted. What arrived is saved, and the same command again does the rest.")
        timers.append(loop.call_later(0 if timers else GRACE_SECONDS, task.cancel))

    signals = (signal.SIGINT, signal.SIGTERM)
    earlier = [signal.signal(number, lambda *_: loop.call_soon_threadsafe(interrupt)) for number in signals]
    try:
        yield
    finally:
        for timer in timers:
            timer.cancel()
        for number, handler in zip(signals, earlier, strict=True):
            signal.signal(number, handler)
