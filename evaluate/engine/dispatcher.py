"""Sends the calls: fairly among models, within the limits on concurrency, rate and cost."""

import asyncio
import math
import time

from ..errors import InputError
from ..llm.routes import Route
from ..records import Failure
from ..settings import Settings
from . import capacity
from .courier import Courier, most_cost
from .executor import Executor
from .fitting import Fitter
from .jobs import Call
from .lane import Lane, Ticket
from .ledger import Ledger
from .money import Budget
from .patience import Patience
from .plan import Plan
from .routing import Routes
from .standing import Standing
from .window import PROBE_CALLS, Window

_SELF_HOSTED = ("hosted_vllm", "lm_studio", "llamafile", "ollama", "ollama_chat")


class Dispatcher:
    def __init__(
        self, ledger: Ledger, routes: Routes, executor: Executor, settings: Settings, plan: Plan, budget: Budget | None
    ) -> None:
        self._ledger, self._routes, self._executor, self._settings = ledger, routes, executor, settings
        self._outcome, self._plan, self._budget = ledger.outcome, plan, budget
        self._courier = Courier(ledger, executor, settings, budget)
        self._most = capacity.most_in_flight(settings)
        self._lanes: dict[str, Lane] = {}
        self._patience: dict[str, Patience] = {}  # by endpoint: models on one server may share its queue
        self._next_send: dict[str, float] = {}  # by endpoint, for `--rpm`
        self._flying: dict[asyncio.Task[None], Ticket] = {}
        self._landed: list[asyncio.Task[None]] = []
        self._picture_bytes = 0
        self._alarm: asyncio.TimerHandle | None = None

    @property
    def is_idle(self) -> bool:
        return not self._flying

    def step(self) -> bool:
        self._admit()
        self._reap()
        pause = self._launch()
        if self._outcome.halted:
            return any(lane.sending for lane in self._lanes.values())
        if pause:
            if self._alarm:
                self._alarm.cancel()
            self._alarm = asyncio.get_running_loop().call_later(pause, self._ledger.wake)
        return bool(self._flying or pause)

    async def close(self) -> None:
        for flight in self._flying:
            flight.cancel()
        await asyncio.gather(*self._flying, return_exceptions=True)
        for lane in self._lanes.values():
            lane.standing.close()

    def _reap(self) -> None:
        while self._landed:
            ticket = self._flying.pop(flight := self._landed.pop())
            self._lanes[ticket.call.model].busy -= 1
            self._picture_bytes -= ticket.picture_bytes
            self._ledger.reap(flight)
        for patience in self._patience.values():
            patience.expire()
        for lane in self._lanes.values():
            while lane.queue and lane.standing.turns_away(lane.queue[0].account, lane.queue[0].call):
                lane.queue.popleft()
            if not lane.busy and not lane.has_room():
                lane.standing.judge(more_to_come=bool(lane.queue))

    def _admit(self) -> None:
        """Calls that follow from what is delivered here wait for the next step, so that other crews see them first."""
        for _ in range(len(self._ledger.calls)):
            account, call = self._ledger.calls.popleft()
            if call.model not in self._lanes:
                try:
                    self._lanes[call.model] = self._new_lane(self._routes.find(call.model), call)
                except InputError as error:  # such as a spare judge, which was not checked before the run
                    self._ledger.deliver(account, call, Failure(str(error), unusable=call.optional))
                    continue
            size = 0 if self._settings.max_workers else capacity.picture_bytes(call)
            self._lanes[call.model].queue.append(Ticket(account, call, size))

    def _new_lane(self, route: Route, first: Call) -> Lane:
        fixed = self._executor.embedded_slots if route.embedded else self._settings.max_workers
        # The first call writes the shared part of the prompts to the provider's cache, for the others to read.
        window = Window(fixed, 1 if first.prompt.shared else PROBE_CALLS)
        may_queue = not route.custom and (route.base_urls or route.provider in _SELF_HOSTED)
        patience = self._patience.setdefault(route.endpoint, Patience(self._settings.timeout)) if may_queue else None
        return Lane(route, window, Fitter(route), Standing(route, self._ledger, self._plan), patience)

    def _launch(self) -> float | None:
        """Start every call that may start. Returns how soon a limit on the rate lets the next one go."""
        while not self._outcome.halted and len(self._flying) < self._most:
            # An equal share each, so that a slow model cannot fill every slot.
            working = [lane for lane in self._lanes.values() if lane.queue and not lane.standing.stopped]
            share = math.ceil(self._most / max(1, len(working)))
            ready = [lane for lane in working if lane.busy < share and lane.has_room() and self._fits(lane.next)]
            if not (ready := self._affordable(ready)):
                return None
            lane = min(ready, key=lambda lane: (self._wait_for_rate(lane), lane.busy, lane.sent))
            if wait := self._wait_for_rate(lane):
                return wait
            self._start(lane)
        return None

    def _fits(self, ticket: Ticket) -> bool:
        if not ticket.picture_bytes or self._picture_bytes + ticket.picture_bytes <= capacity.MOST_PICTURE_BYTES:
            return True
        return sum(bool(other.picture_bytes) for other in self._flying.values()) < capacity.LEAST_WITH_PICTURES

    def _affordable(self, ready: list[Lane]) -> list[Lane]:
        """The budget goes round the models in turn, or the cheapest would spend it on votes that make no mark."""
        if not self._budget:
            return ready
        for lane in sorted(ready, key=lambda lane: (self._wait_for_rate(lane), lane.sent)):
            if self._budget.allows(most_cost(lane, lane.next) or 0.0, self._mean_cost(lane)):
                return [lane]
            if self._flying:
                break
        return []

    def _mean_cost(self, lane: Lane) -> float:
        spend = self._outcome.spend.get(lane.route.name)
        return spend.dollars / spend.calls if spend else 0.0

    def _wait_for_rate(self, lane: Lane) -> float:
        by_flag = self._next_send.get(lane.route.endpoint, 0.0) - time.monotonic() if self._next_send else 0.0
        return max(by_flag, lane.allowance.wait(lane.sent + 1))

    def _start(self, lane: Lane) -> None:
        ticket = lane.start()
        if self._settings.rpm:
            self._next_send[lane.route.endpoint] = ticket.sent_at + 60 / self._settings.rpm
        if self._budget:
            self._budget.reserve(ticket, most_cost(lane, ticket) or 0.0)
        self._picture_bytes += ticket.picture_bytes
        flight = asyncio.create_task(self._courier.attempt(lane, ticket))
        flight.add_done_callback(self._landed.append)
        flight.add_done_callback(self._ledger.wake)
        self._flying[flight] = ticket
