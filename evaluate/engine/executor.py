"""Where jobs are carried out: on this machine, or on a Ray cluster."""

from typing import Any, Protocol

from ..llm.client import Request, complete
from ..llm.records import Reply
from ..settings import Settings
from .jobs import Task
from .pool import TaskPool, usable_cores


class Executor(Protocol):
    task_slots: int
    embedded_slots: int

    async def complete(self, request: Request) -> Reply:
        """One attempt at a call. Raises `CallError`."""

    async def compute(self, task: Task) -> Any:
        """The task's result or a `Failure`. Raises the task's `InputError`."""

    async def close(self) -> None: ...


class LocalExecutor:
    embedded_slots = 1

    def __init__(self, plugins: tuple[str, ...]) -> None:
        self.task_slots = usable_cores()
        self._pool = TaskPool(plugins)

    async def complete(self, request: Request) -> Reply:
        return await complete(request)

    async def compute(self, task: Task) -> Any:
        return await self._pool.compute(task)

    async def close(self) -> None:
        await self._pool.close()


def open_executor(settings: Settings) -> Executor:
    if settings.ray_address and not settings.dry_run:
        from .cluster import ClusterExecutor

        return ClusterExecutor(settings.ray_address, settings.plugins)
    return LocalExecutor(settings.plugins)
