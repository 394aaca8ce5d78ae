"""`generate`: one call to a model, with its limits, retries and budget. Each attempt is one `acall_llm`."""

import asyncio
import functools
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..records import Call, Reply, Spend
from ..settings import Settings
from ..workers.pool import WorkerLost, Workers
from .batches.batcher import Batcher
from .batches.journal import SubmittedRows
from .breaker import CircuitBreaker, Refusal
from .client import acall_llm, to_messages
from .costs import Budget
from .faults import NO_PICTURES, REFUSALS, TOO_MANY_TOKENS, CallError, CallFailed, Fault
from .fitting import Fitter
from .limiter import Limiter
from .outcome import Outcome, Plan, Progress
from .pending import Cache, Model, Pending
from .routes import Routes

_ENDLESS_SECONDS = 7 * 24 * 3600.0  # LiteLLM's timeout, where ours allows for the server's queue


class Generator:
    """Makes the calls of one command."""

    def __init__(
        self,
        settings: Settings,
        routes: Routes,
        workers: Workers,
        submitted: SubmittedRows,
        plan: Plan,
        outcome: Outcome,
        progress: Progress,
    ) -> None:
        self._settings, self._routes, self._workers = settings, routes, workers
        self._plan, self._outcome = plan, outcome
        self.models: dict[str, Model] = {}
        self.budget = Budget(settings.max_cost, on_release=self.wake)
        self.batcher = Batcher(settings, submitted, self.budget, outcome, progress, self._is_idle)
        self._limiter = Limiter(settings, self.budget, outcome, workers.embedded_slots, on_idle=self.batcher.wake)

    async def generate(self, call: Call, cache: Cache) -> Reply:
        """The model's reply, which is saved in `cache` before it is returned. So is anything else that was paid for.

        Raises `CallFailed` once the retries are used up, and `Stopped` if the model or the command has stopped.
        """
        pending = None
        try:
            pending = Pending(call, cache, self._model(call.model))
            while True:
                pending.model.breaker.check(call)
                try:
                    reply = await self._attempt(pending)
                except CallError as error:
                    # Without its traceback, which holds the request and its pictures.
                    reply = await self._recover(pending, error.with_traceback(None))
                if reply:
                    pending.save(reply)
                    return reply
        except InputError as error:  # a spare judge without its key, or a picture that cannot be decoded
            raise CallFailed(str(error), unusable=call.optional and not pending) from None
        finally:
            if pending:
                self._limiter.release(pending)
                self.budget.settle(pending, 0.0)

    def wake(self) -> None:
        """Something has changed that may let a waiting call start, or end its wait."""
        for model in self.models.values() if self._outcome.halted else ():
            model.breaker.halt()
        self._limiter.wake()
        self.batcher.wake()

    async def _attempt(self, pending: Pending) -> Reply | None:
        """None if nothing was sent, and the call is to be tried anew."""
        call, model = pending.call, pending.model
        is_batched = self.batcher.takes(pending)
        if not is_batched and not (await self._limiter.acquire(pending) and model.breaker.is_closed):
            return None
        if call.pictures_optional and model.cannot_see and not pending.batch_row:
            raise CallFailed("the model cannot see pictures", unusable=True)
        fit = pending.fit = pending.fit or model.fitter.first(call)
        if (
            call.cut_short
            and not pending.batch_row
            and not model.fitter.has_more_room(call, fit, self._routes.stated_context(call.model))
        ):
            return self._reuse_cut_reply(pending, call.cut_short)
        reply = await (self.batcher.result(pending) if is_batched else self._send(pending))
        if reply is None:
            return None
        sent = pending.fit.max_tokens
        reply = replace(reply, max_tokens=sent if sent < call.max_tokens else None)
        if reply.refusal:
            raise CallError(Fault.FILTERED, reply.refusal, paid=reply)
        if reply.is_only_thinking:
            raise CallError(Fault.ONLY_THINKING, "the server's reasoning parser is probably set wrongly", paid=reply)
        model.fitter.worked(pending.fit)
        model.breaker.succeeded(pending.sent_at)
        self._limiter.succeeded(pending, reply)
        if reply.truncated and call.is_scored and not reply.limited_by:
            if cause := model.fitter.lacked_room(call, pending.fit, reply):
                pending.save(reply, unused=True)
                raise CallFailed(cause)
            return replace(reply, limited_by="model" if reply.max_tokens else "max_tokens")
        return reply

    async def _send(self, pending: Pending) -> Reply:
        call, model, settings = pending.call, pending.model, self._settings
        assert pending.fit
        await self._list_again(model)
        write = functools.partial(to_messages, call.prompt, model.route)
        messages = await asyncio.to_thread(write) if call.prompt.picture_paths else write()
        queue_timeout = self._limiter.queue_timeout(model)
        timeout = _ENDLESS_SECONDS if queue_timeout else settings.timeout
        params = {**model.fitter.params(call), "timeout": timeout, "stream": settings.stream}
        params.pop("max_tokens", None)
        request = functools.partial(acall_llm, messages, model.route, pending.fit.max_tokens, **params)
        try:
            answer = self._call_on_workers(request, timeout, model.route.embedded)
            text, metadata = await (queue_timeout.wait_for(answer) if queue_timeout else answer)
        except CallError as error:
            self._limiter.answered(pending, error.rate_limits, error.paid, error.retry_after)
            self._charge(pending, error.paid, error.maybe_billed)
            raise
        reply = Reply.of(text, metadata, metadata)
        self._limiter.answered(pending, metadata["rate_limits"], reply)
        self._charge(pending, reply)
        return reply

    async def _list_again(self, model: Model) -> None:
        """So that replies of another checkpoint are not stored under the one that the server began with."""
        if model.may_have_restarted and (not model.listing or model.listing.done()):
            model.may_have_restarted = False
            model.listing = asyncio.ensure_future(asyncio.to_thread(self._routes.list_again, model.route.name))
        if model.listing and not model.listing.done() and not await asyncio.shield(model.listing):
            model.may_have_restarted = True

    async def _call_on_workers(self, request: Any, seconds: float, embedded: bool) -> tuple[str, dict[str, Any]]:
        try:
            return await self._workers.call(request, seconds, embedded)
        except WorkerLost as error:
            raise CallError(Fault.LOST, str(error)) from None

    async def _recover(self, pending: Pending, error: CallError) -> Reply | None:
        """None to try again, or the refusal that stands as the model's reply. Raises `CallFailed` to give up."""
        call, model = pending.call, pending.model
        self._limiter.dropped(pending)
        model.may_have_restarted |= error.fault is Fault.TRANSIENT and call.is_scored and model.route.is_own_server
        if error.paid and error.fault not in REFUSALS:
            pending.save(error.paid, unused=True)
        if error.fault in TOO_MANY_TOKENS and pending.fit and model.fitter.refit(call, pending.fit, error.message):
            return None
        if error.dropped and model.fitter.leave_out(call, error.dropped):
            return None
        if call.pictures_optional and not error.paid and NO_PICTURES.search(error.message):
            model.cannot_see = True
            return None
        if error.fault in REFUSALS:
            return await self._settle_refusal(pending, error)
        if model.breaker.trips_on(error):
            return None
        pending.failures += 1
        pending.empty_replies += error.fault is Fault.EMPTY
        pending.retries_used += await self._limiter.back_off(pending, error)
        if pending.retries_used <= self._settings.retries:
            return None
        if pending.empty_replies >= pending.retries_used:  # if other questions fare the same, the model is stopped
            return await self._settle_refusal(pending, replace(error, paid=None))
        raise CallFailed(str(error))

    async def _settle_refusal(self, pending: Pending, error: CallError) -> Reply:
        """Only a hosted model's context or a content filter makes a refusal final, and only if the set-up works."""
        model, paid = pending.model, error.paid
        too_long_here = error.fault is Fault.TOO_LONG and model.route.is_own_server
        may_be_final = error.fault in (Fault.FILTERED, Fault.TOO_LONG) and not too_long_here
        is_final = False
        if paid and not may_be_final:
            pending.save(paid, unused=True)
        self._limiter.release(pending)
        try:
            asked_at = pending.first_sent_at if error.fault is Fault.EMPTY else pending.sent_at
            is_final = await model.breaker.confirm(Refusal(pending.call, error, asked_at)) and may_be_final
        finally:
            if paid and may_be_final and not (is_final and paid.refusal):
                pending.save(paid, unused=True)
        if not is_final:
            cure = ". Serve it with a longer context, and the same command asks again." if too_long_here else ""
            cure = ". It earns 0 only once the model has given a normal reply." if may_be_final else cure
            raise CallFailed(f"{((paid and paid.refusal) or str(error)).rstrip('.')}{cure}")
        if paid and paid.refusal:
            return paid
        return Reply("", cost=0.0, refusal=str(error), limited_by="model" if error.fault is Fault.TOO_LONG else None)

    def _reuse_cut_reply(self, pending: Pending, reply: Reply) -> Reply:
        """There is no more room than when this reply was cut off, so asking again would buy the same."""
        assert pending.fit
        if cause := pending.model.fitter.lacked_room(pending.call, pending.fit, reply):
            raise CallFailed(cause)
        return replace(reply, limited_by="model" if reply.max_tokens else "max_tokens")

    def _charge(self, pending: Pending, paid: Reply | None, maybe_billed: bool = False) -> None:
        if paid:
            self._outcome.spend[pending.call.model] += Spend.of(paid)
        elif maybe_billed:
            most = pending.worst_cost()
            self._outcome.unconfirmed[pending.call.model] += Spend(1, int(most is None), most or 0.0)
        self.budget.settle(pending, paid.cost if paid else None if maybe_billed else 0.0)

    def _model(self, name: str) -> Model:
        if name not in self.models:
            route = self._routes.find(name)
            fitter = Fitter(route)
            self.models[name] = Model(route, fitter, CircuitBreaker(route, self._outcome, self._plan))
            if self._outcome.halted:
                self.models[name].breaker.halt()
        return self.models[name]

    def _is_idle(self) -> bool:
        return self._limiter.is_idle and self._workers.is_idle
