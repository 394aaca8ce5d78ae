"""The Ray actor: a local executor on another machine."""

import pickle
from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from ..llm.faults import CallError
from ..plugins import run_file, supply_sources
from .executor import LocalExecutor


def pack(job: object) -> bytes:
    """Ray would unpickle a job as it arrives, before the plugin that defines its function has been run."""
    return pickle.dumps(job)


class ClusterWorker:
    """Errors are returned and not raised, so that the driver can tell them from a worker's death."""

    def __init__(self, plugins: Mapping[str, str]) -> None:
        supply_sources(plugins)
        for plugin in plugins:
            run_file(plugin)
        self._executor = LocalExecutor(tuple(plugins))

    async def warm_up(self, _: bytes) -> None:
        await self._executor.warm_up(())

    async def complete(self, request: bytes) -> Any:
        try:
            return await self._executor.complete(pickle.loads(request))
        except CallError as error:
            return error

    async def compute(self, task: bytes) -> Any:
        try:
            return await self._executor.compute(pickle.loads(task))
        except InputError as error:
            return error
