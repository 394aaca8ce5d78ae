"""Books what a row cost, and decides what becomes of its call, as for a plain one."""

from dataclasses import replace

from ...llm.batches.api import Result
from ...llm.faults import CallError, Fault
from ...llm.prices import worst_cost
from ...llm.routes import Route
from ...records import Failure, Reply, Spend
from ..fitting import Fitter
from ..jobs import Wasted
from ..ledger import Ledger
from ..money import Budget
from ..plan import Plan
from ..standing import FITTED, REFUSALS, Refusal, Standing
from .journal import Batch
from .slips import Slip


class Receiver:
    def __init__(self, route: Route, ledger: Ledger, plan: Plan, budget: Budget | None, retries: int) -> None:
        self._route, self._ledger, self._budget, self._retries = route, ledger, budget, retries
        self.fitter, self.standing = Fitter(route), Standing(route, ledger, plan)
        self._held: list[tuple[Batch, int]] = []  # paid refusals, which `standing` may not have delivered yet

    def reserve(self, slip: Slip) -> bool:
        if not self._budget:
            return True
        worst = worst_cost(self._route, slip.call.prompt, slip.fit.max_tokens, slip.call.params, batch=True)
        return self._budget.reserve(slip, worst or 0.0)

    def settle(self, slip: Slip, paid: Reply | None = None) -> None:
        if paid:
            self._ledger.outcome.spend[slip.call.model] += Spend.of(paid)
        if self._budget:
            self._budget.settle(slip, paid.cost if paid else 0.0)
            self._ledger.outcome.charged = self._budget.spent

    def receive(self, slip: Slip, batch: Batch, row: int, result: Result) -> bool:
        """True if the call is to be made again."""
        self.settle(slip, paid := paid_reply(result))
        if paid and self._ledger.is_saving:
            batch.mark_offered(row)
        if isinstance(result, CallError):
            is_open = self.recover(slip, result, batch.at)
        else:
            sent = batch.max_tokens[row]
            reply, is_open = replace(result, max_tokens=sent if sent < slip.call.max_tokens else None), False
            if reply.refusal:
                self.recover(slip, CallError(Fault.FILTERED, reply.refusal, paid=reply), batch.at)
                self._held.append((batch, row))
                return False
            self._ledger.deliver(slip.account, slip.call, reply)
            self.fitter.worked(slip.fit)
            self.standing.succeeded(batch.at)
        if paid:
            self._mark_taken(batch, row)
        return is_open

    def recover(self, slip: Slip, error: CallError, asked_at: float) -> bool:
        """True if the call is to be made again."""
        refusal = Refusal(slip.account, slip.call, error, asked_at)
        if error.fault in FITTED and self.fitter.refit(slip.call, slip.fit, error.message):
            return True
        if error.fault in REFUSALS:
            self.standing.hold(refusal)
            return False
        if error.paid:
            self._ledger.deliver(slip.account, slip.call, Wasted(error.paid))
        if self.standing.is_fatal(slip.account, slip.call, error):
            return False
        slip.failures += 1
        slip.empty += error.fault is Fault.EMPTY
        if slip.failures > self._retries:
            self.standing.give_up(refusal, always_empty=slip.empty == slip.failures)
        return slip.failures <= self._retries

    def fail(self, slip: Slip, reason: str) -> None:
        self.settle(slip)
        self._ledger.deliver(slip.account, slip.call, Failure(reason))

    def judge_refusals(self, more_to_come: bool) -> None:
        self.standing.judge(more_to_come)
        self._mark_held()

    def close(self) -> None:
        self.standing.close()
        self._mark_held()

    def _mark_held(self) -> None:
        while self._held:
            self._mark_taken(*self._held.pop())

    def _mark_taken(self, batch: Batch, row: int) -> None:
        if self._ledger.is_saving:
            batch.mark_taken(row)


def paid_reply(result: Result | None) -> Reply | None:
    return result.paid if isinstance(result, CallError) else result
