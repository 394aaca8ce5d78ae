"""Runs tasks in worker processes, and kills one whose task takes too long."""

import asyncio
import contextlib
import os
import pickle
import signal
import sys
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

from ..errors import InputError
from ..plugins import source_of
from ..records import Failure, Task
from . import worker

Result = TypeVar("Result")

_WARM_UP_SECONDS = 300
_START = "import sys; sys.path[:] = sys.argv[2:]; import importlib; importlib.import_module(sys.argv[1]).serve()"


class WorkerLost(Exception):
    """The machine that made a call died, which says nothing about the call."""


class Workers(Protocol):
    """Where tasks and calls are carried out: on this machine, or on a Ray cluster."""

    task_slots: int
    embedded_slots: int

    @property
    def is_idle(self) -> bool:
        """No task is running."""

    async def warm_up(self, function: Callable[[], Awaitable[None]], calls: int) -> None:
        """Run `function` wherever some of so many calls will be made."""

    async def call(self, request: Callable[[], Awaitable[Result]], seconds: float, embedded: bool) -> Result:
        """What `request` returns or raises, or else `WorkerLost`."""

    async def compute(self, task: Task) -> Any:
        """The task's result or a `Failure`. Raises the task's `InputError`."""

    async def close(self) -> None: ...


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ProcessPool:
    """Starts a process for each task that runs at once, and keeps it for later ones. Calls stay in this process."""

    embedded_slots = 1

    def __init__(self, plugins: tuple[str, ...]) -> None:
        self.task_slots = usable_cores()
        self._plugins = plugins
        self._idle: list[asyncio.subprocess.Process] = []
        self._running = 0

    @property
    def is_idle(self) -> bool:
        return not self._running

    async def warm_up(self, function: Callable[[], Awaitable[None]], calls: int) -> None:
        await function()

    async def call(self, request: Callable[[], Awaitable[Result]], seconds: float, embedded: bool) -> Result:
        return await request()

    async def compute(self, task: Task) -> Any:
        self._running += 1
        try:
            result = await self._compute(task, self._idle.pop() if self._idle else await self._start())
        finally:
            self._running -= 1
        if isinstance(result, InputError):
            raise result
        return result

    async def close(self) -> None:
        while self._idle:
            await _kill(self._idle.pop())

    async def _compute(self, task: Task, process: asyncio.subprocess.Process) -> Any:
        try:
            _send(process, task)
            await asyncio.wait_for(_receive(process), _WARM_UP_SECONDS)
            result = await asyncio.wait_for(_receive(process), task.seconds)
        except asyncio.TimeoutError:
            await _kill(process)
            return Failure(f"timed out after {task.seconds:g} s")
        except (asyncio.IncompleteReadError, ConnectionError):
            await _kill(process)
            return Failure("the process that worked on it died", lost=True)
        except asyncio.CancelledError:
            await _kill(process)
            raise
        self._idle.append(process)
        return result

    async def _start(self) -> asyncio.subprocess.Process:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _START, worker.__name__, *sys.path),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # out of Ctrl-C's reach, and with its children in one group
        )
        _send(process, {path: source_of(path) for path in self._plugins})
        return process


def _send(process: asyncio.subprocess.Process, value: object) -> None:
    assert process.stdin
    process.stdin.write(worker.frame(value))


async def _receive(process: asyncio.subprocess.Process) -> Any:
    assert process.stdout
    size = int.from_bytes(await process.stdout.readexactly(worker.SIZE_BYTES), "big")
    return pickle.loads(await process.stdout.readexactly(size))


async def _kill(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        elif process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
    await process.communicate()
