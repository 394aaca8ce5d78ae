"""The process at the other end of a `ProcessPool`'s pipes."""

import contextlib
import functools
import os
import pickle
import signal
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

from ..errors import InputError
from ..plugins import run_file, supply_sources
from ..records import Failure, Task

SIZE_BYTES = 8
_MEMORY_BYTES = 4 << 30
_ORPHAN_GRACE_SECONDS = 10


def frame(value: object) -> bytes:
    """A value on the pipe: a length, then a pickle."""
    content = pickle.dumps(value)
    return len(content).to_bytes(SIZE_BYTES, "big") + content


def _read(pipe: BinaryIO) -> Any:
    """Raises `EOFError` once the other end has closed."""
    return pickle.loads(pipe.read(int.from_bytes(pipe.read(SIZE_BYTES), "big")))


def serve() -> None:
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not land among the answers
    _cap_memory()
    with contextlib.suppress(EOFError, BrokenPipeError):
        supply_sources(plugins := _read(requests))
        for plugin in plugins:
            run_file(plugin)
        while True:
            task: Task = _read(requests)
            problem = _guarded(_warm_up, task.warm_up)
            _write(answers, "started")
            _end_after(int(task.seconds) + _ORPHAN_GRACE_SECONDS)
            result = problem or _guarded(task.function, *task.arguments)
            _end_after(0)
            _write(answers, result)
    os._exit(0)


@functools.cache
def _warm_up(function: Callable[[], object] | None) -> None:
    if function:
        function()


def _guarded(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except InputError as error:
        return InputError(str(error))
    except Exception as error:  # noqa: BLE001 - reported as a failure, which is never a score
        return Failure(f"{type(error).__name__}: {str(error)[:200]}")


def _write(answers: BinaryIO, value: object) -> None:
    answers.write(frame(value))
    answers.flush()


def _end_after(seconds: int) -> None:
    """The pool kills a slow task, but the pool itself may have been killed."""
    if sys.platform != "win32":
        signal.alarm(seconds)


def _cap_memory() -> None:
    if sys.platform == "linux":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > _MEMORY_BYTES:
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, hard))
