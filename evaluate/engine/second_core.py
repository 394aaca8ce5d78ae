"""A forked copy of this process that makes half of the calls.

LiteLLM spends milliseconds of CPU on a call, so against a fast server one core is the limit.
A fork starts at once and shares LiteLLM's memory, where a new process would import it again.
"""

import asyncio
import contextlib
import itertools
import os
import signal
import socket
import sys
from collections.abc import Sequence
from typing import Any

from ..llm.client import Request, complete, warm_up
from ..llm.faults import CallError, Fault
from ..records import Reply
from .frames import frame, read_frame
from .jobs import Call

LEAST_CALLS, LEAST_IN_FLIGHT = 500, 32


def would_pay(calls: Sequence[Call], in_flight: int, cores: int) -> bool:
    """Handing a picture over costs as much as it saves. Only on Linux is a fork safe."""
    is_busy = sum(not call.prompt.picture_paths for call in calls) >= LEAST_CALLS and in_flight >= LEAST_IN_FLIGHT
    return is_busy and cores > 1 and sys.platform == "linux"


class SecondCore:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._pid = os.fork()
        if self._pid == 0:
            _live_as_child(theirs)
        theirs.close()
        self._numbers = itertools.count(1)
        self._ready = asyncio.get_running_loop().create_future()
        self._awaited: dict[int, asyncio.Future[Any]] = {0: self._ready}

    @property
    def load(self) -> float:
        return float("inf") if self._listener.done() else len(self._awaited)

    async def connect(self) -> None:
        reader, self._writer = await asyncio.open_connection(sock=self._socket)
        self._listener = asyncio.create_task(self._listen(reader))
        await self._ready

    async def complete(self, request: Request) -> Reply:
        number = next(self._numbers)
        self._awaited[number] = answer = asyncio.get_running_loop().create_future()
        self._writer.write(frame((number, request)))
        try:
            result = await answer
        except asyncio.CancelledError:
            if not self._listener.done():
                self._writer.write(frame((number, None)))
            raise
        if isinstance(result, CallError):
            raise result
        return result

    def close(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                self._answer(*await read_frame(reader))
        for number in list(self._awaited):
            self._answer(number, CallError(Fault.LOST, "the second process died"))

    def _answer(self, number: int, result: Any) -> None:
        if not (answer := self._awaited.pop(number)).done():
            answer.set_result(result)


def _live_as_child(connection: socket.socket) -> None:
    try:
        os.setsid()  # Ctrl-C is the parent's to handle
        own = connection.fileno()
        os.closerange(3, own)  # above all the run's lock, which must end with the parent
        os.closerange(own + 1, max(map(int, os.listdir("/proc/self/fd"))) + 1)  # noqa: PTH208
        asyncio.new_event_loop().run_until_complete(_serve(connection))
    finally:
        os._exit(0)


async def _serve(connection: socket.socket) -> None:
    """Ends with an error as soon as the parent's end of the socket closes."""
    reader, writer = await asyncio.open_connection(sock=connection)
    flying: dict[int, asyncio.Task[None]] = {}

    async def answer(number: int, request: Request) -> None:
        try:
            result: Reply | CallError = await complete(request)
        except CallError as error:
            result = error
        except Exception:  # noqa: BLE001 - the parent then makes the call itself, and shows the error
            os._exit(1)
        if flying.pop(number, None):
            writer.write(frame((number, result)))

    await warm_up()
    writer.write(frame((0, None)))
    while True:
        number, request = await read_frame(reader)
        if request:
            flying[number] = asyncio.create_task(answer(number, request))
        elif number in flying:  # the parent has given up on it
            flying.pop(number).cancel()
            writer.write(frame((number, None)))
