"""Carries out calls and tasks on a Ray cluster. Requests and results travel as data, so workers need no shared disk."""

import asyncio
import logging
import os
import pickle
import shutil
import socket
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..config import CHECKOUT
from ..errors import InputError, missing_extra
from ..plugins import run_file, source_of, supply_sources
from ..records import Failure, Task
from .pool import ProcessPool, Result, WorkerLost

_TASK_TRIES = 3
_START_SECONDS = 300
_MOST_CALLERS = 16  # together they make calls faster than the driver can save the replies


@dataclass(eq=False)
class _Actor:
    handle: Any
    load: int = 0


class RayCluster:
    """One actor for each of the cluster's CPUs, started when the others are busy and replaced when it dies."""

    def __init__(self, address: str, plugins: tuple[str, ...]) -> None:
        self._ray, self._connected_here = _connect(address)
        self._plugins = {path: source_of(path) for path in plugins}
        resources = self._ray.cluster_resources()
        self._gpus = int(resources.get("GPU", 0))
        self.task_slots = max(1, int(resources.get("CPU", 1)))
        self.embedded_slots = self._gpus or max(1, sum(node["Alive"] for node in self._ray.nodes()))
        self._actors: dict[bool, list[_Actor]] = {False: [], True: []}  # by whether they hold an embedded model

    @property
    def is_idle(self) -> bool:
        return not any(actor.load for actors in self._actors.values() for actor in actors)

    async def warm_up(self, function: Callable[[], Awaitable[None]], calls: int) -> None:
        """A worker takes many seconds to start, which must not count against a call's timeout."""
        count = min(self.task_slots, calls, _MOST_CALLERS)
        await asyncio.gather(*(self.call(function, 0, embedded=False) for _ in range(count)), return_exceptions=True)

    async def call(self, request: Callable[[], Awaitable[Result]], seconds: float, embedded: bool) -> Result:
        return await self._ask("call", request, seconds, embedded)

    async def compute(self, task: Task) -> Any:
        for _ in range(_TASK_TRIES):
            try:
                return await self._ask("compute", task, task.seconds, embedded=False)
            except WorkerLost as error:
                reason = f"the worker was lost: {error}"
        return Failure(reason, lost=True)

    async def close(self) -> None:
        for actors in self._actors.values():
            for actor in actors:
                self._ray.kill(actor.handle)
        if self._connected_here:
            self._ray.shutdown()

    async def _ask(self, method: str, work: object, seconds: float, embedded: bool) -> Any:
        actor = self._least_busy(embedded, is_call=method == "call")
        actor.load += 1
        try:
            # Ray would unpickle it as it arrives, before the plugin that defines its function has been run.
            answer = getattr(actor.handle, method).remote(pickle.dumps(work))
            result = await asyncio.wait_for(asyncio.wrap_future(answer.future()), seconds + _START_SECONDS)
        except asyncio.CancelledError:
            self._ray.cancel(answer)
            raise
        except (self._ray.exceptions.RayError, asyncio.TimeoutError) as error:
            if actor in self._actors[embedded]:
                self._actors[embedded].remove(actor)
                self._ray.kill(actor.handle)
            detail = str(error).strip().rpartition("\n")[2] or "it did not answer"
            raise WorkerLost(detail[:300]) from None
        finally:
            actor.load -= 1
        if isinstance(result, Exception):
            raise result
        return result

    def _least_busy(self, embedded: bool, is_call: bool) -> _Actor:
        actors = self._actors[embedded]
        most = self.embedded_slots if embedded else min(self.task_slots, _MOST_CALLERS) if is_call else self.task_slots
        if all(actor.load for actor in actors) and len(actors) < most:
            # No CPU is reserved: an actor that waited for one would hold up the calls that were given to it.
            options = {"num_cpus": 0, "num_gpus": int(embedded and self._gpus > 0), "scheduling_strategy": "SPREAD"}
            remote = self._ray.remote(max_concurrency=100_000, **options)(ClusterWorker)
            actors.append(_Actor(remote.remote(self._plugins)))
        return min(actors, key=lambda actor: actor.load)


def _connect(address: str) -> tuple[Any, bool]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise missing_extra("ray", "--ray-address") from None
    if ray.is_initialized():
        return ray, False
    scratch = tempfile.TemporaryDirectory()
    # A checkout is sent to the workers. The installed package has to be installed on them too.
    environment = {"py_modules": [str(_as_installed(Path(scratch.name)))]} if CHECKOUT else {}
    _check_reachable(address)
    try:
        ray.init(address, runtime_env=environment, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise _unreachable(address, error) from None
    return ray, True


def _as_installed(folder: Path) -> Path:
    """A copy of the checkout's code, laid out as the wheel has it."""
    assert CHECKOUT
    package = folder / "livek12bench"
    for name in ("evaluate", "analyze"):
        shutil.copytree(CHECKOUT / name, package / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(CHECKOUT / ".editable" / "livek12bench" / "__init__.py", package)
    return package


def _check_reachable(address: str) -> None:
    """Ray itself goes on trying a dead address for minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if port.isdigit():
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        except (OSError, OverflowError) as error:
            raise _unreachable(address, error) from None


def _unreachable(address: str, error: Exception) -> InputError:
    return InputError(f"No Ray cluster answers at {address} ({error}). Start one with `ray start --head`.")


class ClusterWorker:
    """The Ray actor. Errors are returned and not raised, so that the driver can tell them from a worker's death."""

    def __init__(self, plugins: Mapping[str, str]) -> None:
        supply_sources(plugins)
        for plugin in plugins:
            run_file(plugin)
        self._pool = ProcessPool(tuple(plugins))

    async def call(self, request: bytes) -> Any:
        try:
            return await pickle.loads(request)()
        except Exception as error:  # noqa: BLE001 - raised by the driver
            return error

    async def compute(self, task: bytes) -> Any:
        try:
            return await self._pool.compute(pickle.loads(task))
        except InputError as error:
            return error
