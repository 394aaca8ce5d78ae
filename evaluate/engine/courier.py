"""Makes one attempt at a call, books what it cost, and decides what becomes of the call."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import replace

from ..errors import InputError
from ..llm.client import Request
from ..llm.faults import CallError, Fault
from ..llm.limits import estimate_tokens
from ..llm.messages import to_messages
from ..llm.prices import worst_cost
from ..records import Failure, Reply, Spend
from ..settings import Settings
from .executor import Executor
from .jobs import Wasted
from .lane import Lane, Ticket
from .ledger import Ledger
from .money import Budget
from .standing import FITTED, REFUSALS, Refusal

_ENDLESS_SECONDS = 7 * 24 * 3600.0  # LiteLLM's time-out, where a `Patience` keeps the clock


def most_cost(lane: Lane, ticket: Ticket) -> float | None:
    call = ticket.call
    max_tokens = (ticket.fit or lane.fitter.first(call)).max_tokens
    return worst_cost(lane.route, call.prompt, max_tokens, call.params)


class Courier:
    def __init__(self, ledger: Ledger, executor: Executor, settings: Settings, budget: Budget | None) -> None:
        self._ledger, self._executor, self._settings, self._budget = ledger, executor, settings, budget

    async def attempt(self, lane: Lane, ticket: Ticket) -> None:
        result: Reply | CallError | Failure
        try:
            result = await self._send(lane, ticket)
        except InputError as error:  # a picture that passed the first check but cannot be decoded
            result = Failure(str(error))
        except CallError as error:
            result = replace(error)  # without its traceback, which holds the request and its pictures
        if isinstance(result, Reply) and not result.refusal:
            self._deliver(ticket, result)
            lane.succeeded(ticket, result)
            return
        lane.window.dropped(ticket.sent_at)
        if isinstance(result, Reply):
            await self._recover(lane, ticket, CallError(Fault.FILTERED, str(result.refusal), paid=result))
        elif isinstance(result, CallError):
            await self._recover(lane, ticket, result)
        else:
            self._deliver(ticket, result)

    async def _send(self, lane: Lane, ticket: Ticket) -> Reply:
        call = ticket.call
        fit = ticket.fit = ticket.fit or lane.fitter.first(call)
        paid, maybe_billed = None, False
        try:
            reply = paid = await self._complete(lane, ticket, fit.max_tokens)
        except CallError as error:
            paid, maybe_billed = error.paid, error.maybe_billed
            self._heed(lane, ticket, error.rate_limits, error.retry_after)
            raise
        finally:
            lane.sending.discard(ticket)
            self._book(lane, ticket, paid, maybe_billed)
        self._heed(lane, ticket, reply.rate_limits)
        lane.fitter.worked(fit)
        return replace(reply, rate_limits={}, max_tokens=fit.max_tokens if fit.max_tokens < call.max_tokens else None)

    async def _complete(self, lane: Lane, ticket: Ticket, max_tokens: int) -> Reply:
        prompt, route = ticket.call.prompt, lane.route
        if prompt.picture_paths:
            messages = await asyncio.to_thread(to_messages, prompt, route)
        else:
            messages = to_messages(prompt, route)
        timeout = _ENDLESS_SECONDS if lane.patience else self._settings.timeout
        request = Request(route, messages, max_tokens, timeout, lane.fitter.params(ticket.call), self._settings.stream)
        answer = self._executor.complete(request)
        return await (lane.patience.wait_for(answer) if lane.patience else answer)

    def _heed(self, lane: Lane, ticket: Ticket, headers: Mapping[str, str], retry_after: float | None = None) -> None:
        if headers:
            tokens = estimate_tokens(ticket.call.prompt)
            lane.allowance.heed(headers, ticket.number, ticket.sent_at, tokens, retry_after)

    def _book(self, lane: Lane, ticket: Ticket, paid: Reply | None, maybe_billed: bool) -> None:
        outcome, model = self._ledger.outcome, ticket.call.model
        cost: float | None = 0.0
        if paid:
            outcome.spend[model] += Spend.of(paid)
            cost = paid.cost
        elif maybe_billed:
            most, cost = most_cost(lane, ticket), None
            outcome.unconfirmed[model] += Spend(1, int(most is None), most or 0.0)
        if self._budget:
            self._budget.settle(ticket, cost)
            outcome.charged = self._budget.spent

    async def _recover(self, lane: Lane, ticket: Ticket, error: CallError) -> None:
        if error.fault in FITTED and ticket.fit and lane.fitter.refit(ticket.call, ticket.fit, error.message):
            lane.retry(ticket)
            return
        if error.fault in REFUSALS:
            lane.standing.hold(Refusal(ticket.account, ticket.call, error, ticket.sent_at))
            return
        if error.paid:
            self._deliver(ticket, Wasted(error.paid))
        is_empty = error.fault is Fault.EMPTY
        if lane.standing.is_fatal(ticket.account, ticket.call, error):
            return
        if stop := None if is_empty else lane.failed(error):
            lane.standing.stop(stop)
            return
        failed_at, in_flight = time.monotonic(), len(lane.sending)
        ticket.failures += 1
        ticket.empty += is_empty
        is_last = ticket.charged >= self._settings.retries
        if not is_last or error.fault is Fault.THROTTLED:  # whether throttling counts shows only after the wait
            await asyncio.sleep(lane.back_off(ticket, error))
        if error.fault in (Fault.THROTTLED, Fault.TRANSIENT):
            lane.window.shrink(in_flight)
        ticket.charged += not lane.is_excused(ticket, error, failed_at)
        if ticket.charged <= self._settings.retries:
            lane.retry(ticket)
        else:
            refusal = Refusal(ticket.account, ticket.call, error, ticket.first_sent_at)
            lane.standing.give_up(refusal, always_empty=is_empty and ticket.empty >= ticket.charged)

    def _deliver(self, ticket: Ticket, result: Reply | Failure | Wasted) -> None:
        self._ledger.deliver(ticket.account, ticket.call, result)
