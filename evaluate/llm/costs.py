"""What a call was charged, what one may cost, and the budget of `--max-cost`. None stands for an unknown price."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeGuard

from ..records import Call, Prompt, Spend
from .library import litellm
from .routes import Route
from .tokens import estimate_tokens, generous_tokens

_BATCH_SHARE = 0.5
_CACHE_WRITE_RATE = 1.25
_PROMPT_STEP = 256  # tokens to which a worst case is rounded up, so that few need working out


def charged(route: Route, usage: Any, stated: Mapping[str, Any], tier: str | None, batch: bool = False) -> float | None:
    """The user's own price comes first, then the provider's stated cost, then LiteLLM's list."""
    has_own_price = route.price and not route.listed_as
    if not has_own_price and (reported := _reported(stated, route)) is not None:
        return reported
    return _cost(route, usage, tier, batch) if usage else None


def cost_of(
    route: Route,
    prompt_tokens: float,
    output_tokens: float,
    params: Mapping[str, Any] | None = None,
    batch: bool = False,
) -> float | None:
    """Of one call. A sum of calls would fall in a dearer tier."""
    return _cost(route, _usage(round(prompt_tokens), round(output_tokens)), asked_tier(route, params), batch)


def worst_cost(
    route: Route, prompt: Prompt, max_tokens: int, params: Mapping[str, Any] | None = None, batch: bool = False
) -> float | None:
    """With the reply at its limit, and no discount that the provider might withhold."""
    if not route.price:
        return None
    size = math.ceil(generous_tokens(prompt) * (_CACHE_WRITE_RATE if prompt.shared else 1))
    output = route.limit(max_tokens)
    plain = route.price.of(size, output) * _share(route, batch)
    if not route.listed_as:
        return plain
    rounded = _PROMPT_STEP * math.ceil(size / _PROMPT_STEP)
    return max(plain, _listed_worst(route.listed_as, rounded, output, asked_tier(route, params), batch))


def asked_tier(route: Route, params: Mapping[str, Any] | None) -> str | None:
    sent = {**route.params, **(params or {})}
    return sent.get("service_tier") or (sent.get("extra_body") or {}).get("service_tier")


def _reported(stated: Mapping[str, Any], route: Route) -> float | None:
    cost = stated.get("cost")
    if isinstance(cost, Mapping):  # Perplexity
        cost = cost.get("total_cost")
    if _is_amount(ticks := stated.get("cost_in_usd_ticks")):  # xAI
        cost = ticks / 1e10
    if not _is_amount(cost):
        return None
    details = stated.get("cost_details")
    upstream = details.get("upstream_inference_cost") if stated.get("is_byok") and isinstance(details, dict) else 0
    total: float = cost + (
        upstream if _is_amount(upstream) else 0
    )  # with a key of your own, OpenRouter states only its fee
    return float(total) if total or "openrouter" in route.endpoint else None  # gateways say 0 where they do not know


def _is_amount(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and 0 <= value < math.inf


def _cost(route: Route, usage: Any, tier: str | None, batch: bool) -> float | None:
    listed = _listed(route.listed_as, usage, tier, batch) if route.listed_as else None
    if listed or not route.price:
        return listed
    return route.price.of(usage.prompt_tokens, usage.completion_tokens) * _share(route, batch)


def _share(route: Route, batch: bool) -> float:
    is_own_server = route.provider == "hosted_vllm" and not route.listed_as
    return _BATCH_SHARE if batch and not is_own_server else 1.0


def _listed(entry: str, usage: Any, tier: str | None, batch: bool) -> float | None:
    """The list also knows the prices of cached and very long prompts."""
    listing = litellm().model_cost[entry]
    provider = listing.get("litellm_provider")
    if provider not in litellm().provider_list:
        return None
    price = functools.partial(litellm().cost_per_token, entry, usage_object=usage, custom_llm_provider=provider)
    if not batch:
        return sum(price(service_tier=tier and tier.lower()))
    return sum(price(call_type="retrieve_batch")) if "output_cost_per_token_batches" in listing else sum(price()) / 2


@functools.lru_cache(maxsize=1024)
def _listed_worst(entry: str, prompt_tokens: int, output_tokens: int, tier: str | None, batch: bool) -> float:
    usage = _usage(prompt_tokens, output_tokens)
    return max(_listed(entry, usage, one, batch) or 0.0 for one in {None, tier})


def _usage(prompt_tokens: int, output_tokens: int) -> Any:
    total = prompt_tokens + output_tokens
    return litellm().Usage(prompt_tokens=prompt_tokens, completion_tokens=output_tokens, total_tokens=total)


_DIGITS = 12  # sums of prices are not exact


class Budget:
    """Reserves the worst case of every call in flight, so that only the last one to start can pass the limit."""

    def __init__(self, limit: float | None, on_release: Callable[[], None]) -> None:
        self.limit, self.spent, self._on_release = limit, 0.0, on_release
        self.is_reached = False  # calls were given up for lack of money
        self._reserved: dict[Hashable, float] = {}
        self._all_reserved = 0.0

    @property
    def may_free_up(self) -> bool:
        return bool(self._reserved)

    def allows(self, worst: float, likely: float = 0.0) -> bool:
        """A call starts only if its likely cost fits: waiting for its worst case to fit would leave much unspent."""
        room = math.inf if self.limit is None else round(self.limit - self.spent - self._all_reserved, _DIGITS)
        return not worst or (room > 0 and room >= round(min(likely, worst), _DIGITS))

    def reserve(self, holder: Hashable, worst: float) -> bool:
        if is_allowed := self.allows(worst):
            self._reserved[holder] = worst
            self._all_reserved += worst
        return is_allowed

    def settle(self, holder: Hashable, cost: float | None) -> None:
        """A cost that is not known is taken to be the worst case."""
        worst = self._reserved.pop(holder, None)
        self.spent += (worst or 0.0) if cost is None else cost
        if worst is not None:
            self._all_reserved = self._all_reserved - worst if self._reserved else 0.0
            self._on_release()

    def message(self) -> str:
        return f"The budget is reached: {Spend(dollars=self.spent)} spent. Run again, or raise --max-cost, to go on."


@dataclass(frozen=True)
class Expected:
    """A call that a dry run should price, which may follow from a reply that does not exist yet."""

    call: Call
    more_input_tokens: float = 0.0  # of what its prompt still lacks, such as the reply that it judges


ASSUMED_REPLY_TOKENS = 2000


@dataclass(frozen=True)
class Forecast:
    """One model's share of a dry run. Costs are in dollars, and None where the price is unknown."""

    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    most_cost: float | None  # if every reply runs to its limit


def estimate(
    calls: Iterable[Expected],
    routes: Mapping[str, Route],
    typical_tokens: Mapping[str, float],
    batched: Collection[str],
) -> dict[str, Forecast]:
    by_model = defaultdict(list)
    for one in calls:
        by_model[one.call.model].append(one)
    return {
        model: _estimate(own, routes[model], typical_tokens.get(model, ASSUMED_REPLY_TOKENS), model in batched)
        for model, own in by_model.items()
    }


def _estimate(calls: list[Expected], route: Route, typical_tokens: float, batch: bool) -> Forecast:
    read = written = cost = most_cost = 0.0
    for one in calls:
        prompt = estimate_tokens(one.call.prompt) + one.more_input_tokens
        limit = route.limit(one.call.max_tokens)
        reply = min(limit, typical_tokens)
        read, written = read + prompt, written + reply
        cost += cost_of(route, prompt, reply, one.call.params, batch) or 0.0
        most_cost += cost_of(route, prompt, limit, one.call.params, batch) or 0.0
    costs = (cost, most_cost) if route.price else (None, None)
    return Forecast(len(calls), round(read), round(written), *costs)
