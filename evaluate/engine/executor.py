"""Where jobs are carried out: on this machine, or on a Ray cluster."""

from collections.abc import Sequence
from typing import Any, Protocol

from ..llm.client import Request, complete, is_warm, warm_up
from ..records import Reply, Task
from .jobs import Call
from .pool import TaskPool, usable_cores
from .second_core import SecondCore, would_pay


class Executor(Protocol):
    task_slots: int
    embedded_slots: int

    async def warm_up(self, calls: Sequence[Call]) -> None:
        """Get ready for these calls."""

    async def complete(self, request: Request) -> Reply:
        """One attempt at a call. Raises `CallError`."""

    async def compute(self, task: Task) -> Any:
        """The task's result or a `Failure`. Raises the task's `InputError`."""

    async def close(self) -> None: ...


class LocalExecutor:
    embedded_slots = 1

    def __init__(self, plugins: tuple[str, ...], most_in_flight: int = 0) -> None:
        self.task_slots = usable_cores()
        self._pool = TaskPool(plugins)
        self._most_in_flight = most_in_flight
        self._second: SecondCore | None = None
        self._load = 0

    async def warm_up(self, calls: Sequence[Call]) -> None:
        if is_warm():  # by an earlier stage; LiteLLM has threads now, which a fork would lack
            return
        if would_pay(calls, self._most_in_flight, self.task_slots):
            self._second = SecondCore()
        await warm_up()
        if self._second:
            await self._second.connect()

    async def complete(self, request: Request) -> Reply:
        is_light = not request.route.custom and all(isinstance(one["content"], str) for one in request.messages)
        if self._second and is_light and self._second.load <= self._load:
            return await self._second.complete(request)
        self._load += 1
        try:
            return await complete(request)
        finally:
            self._load -= 1

    async def compute(self, task: Task) -> Any:
        return await self._pool.compute(task)

    async def close(self) -> None:
        if self._second:
            self._second.close()
        await self._pool.close()
