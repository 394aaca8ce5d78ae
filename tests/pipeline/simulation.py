"""The real `generate` against simulated servers, on a clock that jumps: hours of calls take a moment."""

import asyncio
import random
import selectors
from dataclasses import dataclass, field
from unittest import mock

from livek12bench.evaluate.llm import generate, session
from livek12bench.evaluate.llm.faults import CallError, Fault
from livek12bench.evaluate.llm.routes import Route
from livek12bench.evaluate.records import Call, Prompt
from livek12bench.evaluate.settings import Settings


class _Clock(selectors.SelectSelector):
    now = 1000.0

    def select(self, timeout=None):
        self.now += (timeout or 0) + 1e-6
        return []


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

    def answer(self, questions, **settings):
        """Sets `seconds` and `outcome`."""
        self._clock, self._chance, self._minutes = _Clock(), random.Random(self.seed), {}
        self._slots = asyncio.Semaphore(self.capacity if self.beyond == "queue" else 10**9)
        route = Route("m", "hosted_vllm/m", ("http://simulated",))
        loop = asyncio.SelectorEventLoop(self._clock)
        with (
            mock.patch("time.monotonic", lambda: self._clock.now),
            mock.patch("random.uniform", self._chance.uniform),
            mock.patch("asyncio.run", loop.run_until_complete),
            mock.patch.object(generate, "acall_llm", self.acall_llm),
            mock.patch.object(session, "warm_up", mock.AsyncMock()),
            mock.patch.object(session.Routes, "find", lambda *_: route),
        ):
            running, cache = session.Session(Settings(**settings), "simulated"), mock.Mock()
            calls = [Call("m", Prompt("", (str(number),))) for number in range(questions)]
            self.outcome = running.run(lambda call: running.generate(call, cache), calls)
        loop.close()
        self.seconds = self._clock.now - _Clock.now
        return self

    async def acall_llm(self, messages, *_, **__):
        minute = self._clock.now // 60
        is_full = self.beyond == "429" and self.present >= self.capacity
        if is_full or self._minutes.get(minute, 0) >= self.per_minute or self._chance.random() < self.random_429s:
            self.turned_away += 1
            await asyncio.sleep(0.05)
            raise CallError(Fault.THROTTLED, "slow down")
        self._minutes[minute] = self._minutes.get(minute, 0) + 1
        number = int(messages[-1]["content"])
        work = self.median * min(6, random.Random(f"{self.seed} {number}").lognormvariate(0, self.sigma))
        self.present += 1
        self.peak = max(self.peak, self.present)
        try:
            async with self._slots:
                await self._work(self.delays.get(number, work))
        finally:
            self.present -= 1
        return "A", {"usage": {"completion_tokens": 100}, "rate_limits": {}}

    async def _work(self, seconds):
        while self.beyond == "share" and seconds > self.median / 4:
            seconds -= self.median / 4
            await asyncio.sleep(self.median / 4 * max(1, self.present / self.capacity))
        await asyncio.sleep(seconds)
