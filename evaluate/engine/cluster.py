"""Carries out jobs on a Ray cluster. Requests and results travel as data, so workers need no shared disk."""

import asyncio
import logging
import os
import shutil
import socket
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..config import CHECKOUT
from ..errors import InputError
from ..llm.client import Request
from ..llm.faults import CallError, Fault
from ..plugins import source_of
from ..records import Failure, Reply, Task
from .cluster_worker import ClusterWorker, pack
from .jobs import Call

_TASK_TRIES = 3
_START_SECONDS = 300
_MOST_CALLERS = 16  # together they make calls faster than the driver can save the replies


@dataclass(eq=False)
class _Actor:
    handle: Any
    load: int = 0


class ClusterExecutor:
    """One actor for each of the cluster's CPUs, started when the others are busy and replaced when it dies."""

    def __init__(self, address: str, plugins: tuple[str, ...]) -> None:
        self._ray, self._connected_here = _connect(address)
        self._plugins = {path: source_of(path) for path in plugins}
        resources = self._ray.cluster_resources()
        self._gpus = int(resources.get("GPU", 0))
        self.task_slots = max(1, int(resources.get("CPU", 1)))
        self.embedded_slots = self._gpus or max(1, sum(node["Alive"] for node in self._ray.nodes()))
        self._actors: dict[bool, list[_Actor]] = {False: [], True: []}  # by whether they hold an embedded model

    async def warm_up(self, calls: Sequence[Call]) -> None:
        """A worker takes many seconds to start, which must not count against a call's time-out."""
        count = min(self.task_slots, len(calls), _MOST_CALLERS)
        await asyncio.gather(*(self._ask("warm_up", None) for _ in range(count)))

    async def complete(self, request: Request) -> Reply:
        result = await self._ask("complete", request, embedded=request.route.embedded)
        if isinstance(result, Exception):
            raise result
        return result

    async def compute(self, task: Task) -> Any:
        for _ in range(_TASK_TRIES):
            result = await self._ask("compute", task)
            if isinstance(result, InputError):
                raise result
            if not isinstance(result, CallError):
                return result
        return Failure(str(result), lost=True)

    async def close(self) -> None:
        for actors in self._actors.values():
            for actor in actors:
                self._ray.kill(actor.handle)
        if self._connected_here:
            self._ray.shutdown()

    async def _ask(self, method: str, job: Request | Task | None, embedded: bool = False) -> Any:
        actor = self._least_busy(embedded, is_call=isinstance(job, Request))
        actor.load += 1
        seconds = job.timeout if isinstance(job, Request) else job.seconds if job else 0
        try:
            answer = getattr(actor.handle, method).remote(pack(job))
            return await asyncio.wait_for(asyncio.wrap_future(answer.future()), seconds + _START_SECONDS)
        except asyncio.CancelledError:
            self._ray.cancel(answer)
            raise
        except (self._ray.exceptions.RayError, asyncio.TimeoutError) as error:
            if actor in self._actors[embedded]:
                self._actors[embedded].remove(actor)
                self._ray.kill(actor.handle)
            detail = str(error).strip().rpartition("\n")[2] or "it did not answer"
            return CallError(Fault.LOST, detail[:300])
        finally:
            actor.load -= 1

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
        raise InputError(
            "--ray-address needs the `ray` extra. Run `bash setup.sh ray`, or `pip install '.[ray]'`."
        ) from None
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
