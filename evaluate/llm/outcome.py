"""What a caller tells a session (`Plan`), and what it hears back: progress, and in the end an `Outcome`."""

import asyncio
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import BAD_INPUT, COMPLETE, INCOMPLETE
from ..records import Spend
from ..redaction import redact
from ..settings import Settings
from ..terminal import print_table, printable, some
from .costs import ASSUMED_REPLY_TOKENS, Expected, Forecast
from .routes import is_embedded

_REASONS_SHOWN = 5
_REDRAW_SECONDS, _LOG_REDRAW_SECONDS = 0.2, 30.0


@dataclass(frozen=True)
class Plan:
    advice: str = ""  # added to the message when a model cannot be used
    advice_by_model: Mapping[str, str] = field(default_factory=dict)  # in place of `advice`
    later_models: Collection[str] = ()  # sure to be called later, so they are checked before anything is paid for
    independent: Collection[str] = ()  # models whose stop leaves the others running; any other's ends all new calls
    answered_before: Collection[str] = ()  # models that gave normal replies in an earlier command
    before_calls: Callable[[], None] = lambda: None  # run once the first calls are known to be possible
    expected: Iterable[Expected] = ()  # for `--dry-run`: the calls that follow from replies that do not exist yet
    reply_tokens: Mapping[str, float] = field(default_factory=dict)  # for `--dry-run`: a typical reply, by model

    def advice_for(self, model: str) -> str:
        return self.advice_by_model.get(model, self.advice)


@dataclass
class Outcome:
    spend: defaultdict[str, Spend] = field(default_factory=lambda: defaultdict(Spend))  # by the model called
    # Calls that timed out or were cut off, and may have been billed. The dollars are their worst case.
    unconfirmed: defaultdict[str, Spend] = field(default_factory=lambda: defaultdict(Spend))
    failures: Counter[str] = field(default_factory=Counter)  # how often each reason ended a call or a task
    stops: list[str] = field(default_factory=list)  # why work was left undone, with the cure
    status: int = COMPLETE  # of the stops alone; the stage knows what is missing
    charged: float = 0.0  # against `--max-cost`, which also charges for calls whose usage is unknown
    halted: bool = False  # nothing new may start
    estimates: dict[str, Forecast] | None = None  # a dry run's, by model
    on_stop: Callable[[], None] | None = None

    @property
    def total(self) -> Spend:
        return sum(self.spend.values(), Spend())

    def count_failure(self, reason: str) -> None:
        self.failures[redact(reason)] += 1

    def stop(self, reason: str, status: int = INCOMPLETE, halt: bool = True, notify: bool = True) -> None:
        if (reason := redact(reason)) not in self.stops:
            self.stops.append(reason)
        self.status = max(self.status, status)
        self.halted |= halt
        if self.on_stop and notify:
            self.on_stop()

    def stop_unsaved(self, error: OSError) -> None:
        self.stop(f"Results cannot be saved: {error}. Free some space, then run the same command again.")


class Progress:
    """The progress bar: samples done, tokens, cost and failures. It shows only once there is slow work."""

    def __init__(self, title: str, outcome: Outcome) -> None:
        self._title, self._outcome = title, outcome
        self.total = self._done = 0
        self._bar: Any = None
        self._noted: set[str] = set()

    def show(self) -> None:
        if self._bar is None:
            from tqdm import tqdm

            shape = {"unit": "sample", "dynamic_ncols": True, "smoothing": 0}
            self._bar = tqdm(total=self.total, initial=self._done, desc=self._title, **shape)  # type: ignore[call-overload]

    def advance(self) -> None:
        self._done += 1

    async def keep_drawing(self) -> None:
        while True:
            await asyncio.sleep(_REDRAW_SECONDS if sys.stderr.isatty() else _LOG_REDRAW_SECONDS)
            if self._bar is not None:
                self._update()
                self._bar.refresh()

    def note(self, text: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        print(printable(text), file=sys.stderr)

    def note_once(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self.note(text)

    def close(self) -> None:
        if self._bar is not None:
            self._update()
            self._bar.close()

    def _update(self) -> None:
        spend = self._outcome.total
        paid = f"{spend.tokens:,} tokens, cost {spend}, " if spend.calls else ""
        self._bar.n = self._done
        self._bar.set_postfix_str(f"{paid}{sum(self._outcome.failures.values())} failed", refresh=False)


def print_outcome(outcome: Outcome) -> None:
    """A dry run's estimate, what may have been billed, why calls failed, and why work was left undone."""
    if outcome.estimates is not None:
        _print_estimates(outcome.estimates)
    for model, spend in outcome.unconfirmed.items():
        cost = "an unknown cost" if spend.unpriced else f"at most {spend}"
        print(printable(f"May have been billed: {model}, {spend.calls} calls that timed out or were cut off, {cost}."))
    for reason, count in outcome.failures.most_common(_REASONS_SHOWN):
        print(f"failed {count} x: {printable(reason)}", file=sys.stderr)
    for reason in outcome.stops:
        print(f"{'error' if outcome.status == BAD_INPUT else 'stopped'}: {printable(reason)}", file=sys.stderr)


def print_spending(outcome: Outcome, missing: Mapping[str, Sequence[str]], settings: Settings) -> int:
    """`missing` has the ids that are still to do, by the name of their row. Returns the exit status."""
    for model, spend in outcome.spend.items():
        print(printable(f"Paid now: {model}, {spend.calls} calls, {spend.tokens:,} output tokens, cost {spend}."))
    for model in outcome.spend:
        if is_embedded(model, settings):
            print(f"{model} is an embedded model: it shows that the pipeline works; its marks are not for publication.")
    for row, ids in missing.items():
        if ids:
            print(printable(f"INCOMPLETE: {row} is missing {len(ids)}: {some(list(dict.fromkeys(ids)), 20)}"))
    return max(outcome.status, INCOMPLETE if any(missing.values()) else COMPLETE)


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
