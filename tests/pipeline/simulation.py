"""The real dispatcher against simulated servers, on a clock that jumps: hours of calls take a moment."""

import asyncio
import random
import selectors
from dataclasses import dataclass, field
from unittest import mock

from livek12bench.evaluate.engine import runner
from livek12bench.evaluate.engine.jobs import Call, Errand
from livek12bench.evaluate.engine.ledger import Ledger
from livek12bench.evaluate.engine.outcome import Outcome
from livek12bench.evaluate.engine.plan import Plan
from livek12bench.evaluate.llm.faults import CallError, Fault
from livek12bench.evaluate.llm.routes import Route
from livek12bench.evaluate.records import Prompt, Reply
from livek12bench.evaluate.settings import Settings


class _Clock(selectors.SelectSelector):
    now = 1000.0

    def select(self, timeout=None):
        self.now += timeout + 1e-6
        return []


class _Asking(Errand):
    def __init__(self, number):
        self.jobs = [Call("m", Prompt("", (str(number),)))]

    def needs(self):
        return self.jobs

    def receive(self, job, outcome):
        self.jobs = []


@dataclass
class Simulated:
    """A server that works on `capacity` calls at once. Past that it answers "429", or they "queue" or "share" it."""

    capacity: int = 100
    beyond: str = "429"
    median: float = 4.0
    sigma: float = 0.8
    random_429s: float = 0.0
    per_minute: int = 10**9
    delays: dict = field(default_factory=dict)  # of single questions, by their number
    seed: int = 1
    present: int = 0
    peak: int = 0
    turned_away: int = 0
    embedded_slots = task_slots = 1

    def sit(self, questions, **settings):
        """Sets `seconds` and `outcome`."""
        self._clock, self._chance, self._minutes = _Clock(), random.Random(self.seed), {}
        self._slots = asyncio.Semaphore(self.capacity if self.beyond == "queue" else 10**9)
        self.outcome = Outcome()
        ledger = Ledger(map(_Asking, range(questions)), self.outcome, _Silence())
        route = Route("m", "hosted_vllm/m", ("http://simulated",))
        with (
            mock.patch("time.monotonic", lambda: self._clock.now),
            mock.patch("random.uniform", self._chance.uniform),
            mock.patch.object(runner, "_open_executor", lambda _: self),
            mock.patch.object(runner, "Routes", lambda _: mock.Mock(find=lambda _: route)),
        ):
            loop = asyncio.SelectorEventLoop(self._clock)
            loop.run_until_complete(runner.Runner(ledger, Settings(**settings), Plan()).run())
            loop.close()
        self.seconds = self._clock.now - _Clock.now
        return self

    async def complete(self, request):
        minute = self._clock.now // 60
        is_full = self.beyond == "429" and self.present >= self.capacity
        if is_full or self._minutes.get(minute, 0) >= self.per_minute or self._chance.random() < self.random_429s:
            self.turned_away += 1
            await asyncio.sleep(0.05)
            raise CallError(Fault.THROTTLED, "slow down")
        self._minutes[minute] = self._minutes.get(minute, 0) + 1
        number = int(request.messages[-1]["content"])
        work = self.median * min(6, random.Random(f"{self.seed} {number}").lognormvariate(0, self.sigma))
        self.present += 1
        self.peak = max(self.peak, self.present)
        try:
            async with self._slots:
                await self._work(self.delays.get(number, work))
        finally:
            self.present -= 1
        return Reply("A", usage={"completion_tokens": 100})

    async def _work(self, seconds):
        while self.beyond == "share" and seconds > self.median / 4:
            seconds -= self.median / 4
            await asyncio.sleep(self.median / 4 * max(1, self.present / self.capacity))
        await asyncio.sleep(seconds)

    async def warm_up(self, calls):
        pass

    async def close(self):
        pass


class _Silence:
    def __getattr__(self, name):
        return lambda *_: None
