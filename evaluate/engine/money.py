"""What calls are likely to cost: the dry run's estimate and the budget."""

from collections.abc import Iterable, Mapping

from ..errors import InputError
from ..llm.limits import estimate_tokens
from ..llm.records import Spend
from ..llm.routes import Route
from ..terminal import print_table
from .jobs import Call

ASSUMED_REPLY_TOKENS = 2000


def print_estimate(calls: Iterable[Call], routes: Mapping[str, Route], typical_tokens: Mapping[str, float]) -> None:
    by_model: dict[str, list[Call]] = {model: [] for model in routes}
    for call in calls:
        by_model[call.model].append(call)
    rows = []
    for model, own in by_model.items():
        price = routes[model].price
        prompt = sum(estimate_tokens(call.prompt) for call in own)
        limits = [routes[model].limit(call.max_tokens) for call in own]
        output = round(sum(min(limit, typical_tokens.get(model, ASSUMED_REPLY_TOKENS)) for limit in limits))
        costs = [Spend(dollars=price.of(prompt, tokens)) if price else "unknown" for tokens in (output, sum(limits))]
        rows.append([model, len(own), f"{prompt:,}", f"{output:,}", *costs])
    print(f"Dry run: {sum(map(len, by_model.values()))} calls still to be made. Nothing was called or saved.")
    if rows:
        print_table(["model", "calls", "input tokens", "output tokens", "estimated cost", "cost at most"], rows)
        print(f"A reply is taken to be {ASSUMED_REPLY_TOKENS:,} tokens, or as long as a solver's stored ones.")


def require_price(route: Route) -> None:
    if route.price is None:
        raise InputError(
            f"--max-cost needs a price, and that of {route.name} is unknown. Add it to the configuration, in dollars "
            f'per million tokens: prices = {{"{route.name}" = {{input = 1.0, output = 4.0}}}}'
        )


class Budget:
    """Sets money aside for the calls in flight, so that together they do not pass the limit."""

    def __init__(self, limit: float) -> None:
        self.limit, self.spent = limit, 0.0
        self._reserved: dict[object, float] = {}
        self._dearest: dict[str, float] = {}

    def allows(self, call: Call, route: Route) -> bool:
        if not self._reserved and call.model not in self._dearest:
            return self.spent < self.limit  # one call at a time shows what a call costs
        return self.spent + sum(self._reserved.values()) + self._estimate(call, route) <= self.limit

    def reserve(self, holder: object, call: Call, route: Route) -> None:
        self._reserved[holder] = self._estimate(call, route)

    def settle(self, holder: object, model: str, spend: Spend) -> None:
        reserved = self._reserved.pop(holder, 0.0)
        if spend.calls:
            cost = reserved if spend.unpriced else spend.dollars  # a server that counts no tokens is not free
            self.spent += cost
            self._dearest[model] = max(cost, self._dearest.get(model, 0.0))

    def _estimate(self, call: Call, route: Route) -> float:
        if call.model in self._dearest:
            return self._dearest[call.model]
        return route.price.of(estimate_tokens(call.prompt), route.limit(call.max_tokens)) if route.price else 0.0
