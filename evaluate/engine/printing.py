"""An `Outcome` in words, for the commands."""

import sys
from collections.abc import Mapping

from ..errors import BAD_INPUT
from ..records import Spend
from ..terminal import print_table, printable
from .estimate import ASSUMED_REPLY_TOKENS, Forecast
from .outcome import Outcome

_REASONS_SHOWN = 5


def print_outcome(outcome: Outcome) -> None:
    """A dry run's estimate, what may have been billed, why jobs failed, and why work was left undone."""
    if outcome.estimates is not None:
        _print_estimates(outcome.estimates)
    for model, spend in outcome.unconfirmed.items():
        cost = "an unknown cost" if spend.unpriced else f"at most {spend}"
        print(printable(f"May have been billed: {model}, {spend.calls} calls that timed out or were cut off, {cost}."))
    for reason, count in outcome.failures.most_common(_REASONS_SHOWN):
        print(f"failed {count} x: {printable(reason)}", file=sys.stderr)
    for reason in outcome.stops:
        print(f"{'error' if outcome.status == BAD_INPUT else 'stopped'}: {printable(reason)}", file=sys.stderr)


def _print_estimates(estimates: Mapping[str, Forecast]) -> None:
    rows = [_row(model, [one]) for model, one in estimates.items()]
    rows += [_row("in all", list(estimates.values()))] if len(rows) > 1 else []
    calls = sum(one.calls for one in estimates.values())
    print(f"Dry run: {calls} calls still to be made. Nothing was called or saved.")
    if rows:
        print_table(["model", "calls", "input tokens", "output tokens", "estimated cost", "cost at most"], rows)
        print(f"A reply is taken to be {ASSUMED_REPLY_TOKENS:,} tokens, or as long as a solver's stored ones.")


def _row(name: str, estimates: list[Forecast]) -> list[object]:
    return [
        name,
        sum(one.calls for one in estimates),
        f"{sum(one.input_tokens for one in estimates):,}",
        f"{sum(one.output_tokens for one in estimates):,}",
        _total([one.cost for one in estimates]),
        _total([one.most_cost for one in estimates]),
    ]


def _total(costs: list[float | None]) -> Spend:
    return Spend(unpriced=costs.count(None), dollars=sum(filter(None, costs)))
