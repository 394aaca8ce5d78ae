"""Runs tasks in worker processes, and kills one whose task takes too long."""

import asyncio
import contextlib
import os
import signal
import sys
from typing import Any

from ..errors import InputError
from ..plugins import source_of
from ..records import Failure, Task
from . import worker
from .frames import frame, read_frame

_WARM_UP_SECONDS = 300
_START = "import sys; sys.path[:] = sys.argv[2:]; import importlib; importlib.import_module(sys.argv[1]).serve()"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class TaskPool:
    """Starts a process for each task that runs at once, and keeps it for later ones."""

    def __init__(self, plugins: tuple[str, ...]) -> None:
        self._plugins = plugins
        self._idle: list[asyncio.subprocess.Process] = []

    async def compute(self, task: Task) -> Any:
        process = self._idle.pop() if self._idle else await self._start()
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
        if isinstance(result, InputError):
            raise result
        return result

    async def close(self) -> None:
        while self._idle:
            await _kill(self._idle.pop())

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
    process.stdin.write(frame(value))


async def _receive(process: asyncio.subprocess.Process) -> Any:
    assert process.stdout
    return await read_frame(process.stdout)


async def _kill(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        elif process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
    await process.communicate()
