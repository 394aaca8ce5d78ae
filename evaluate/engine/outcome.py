"""How a run of the engine went."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..errors import COMPLETE, INCOMPLETE
from ..records import Spend
from ..redaction import redact
from .estimate import Forecast


@dataclass
class Outcome:
    spend: defaultdict[str, Spend] = field(default_factory=lambda: defaultdict(Spend))  # by the model called
    # Calls that timed out or were cut off, and may have been billed. The dollars are their worst case.
    unconfirmed: defaultdict[str, Spend] = field(default_factory=lambda: defaultdict(Spend))
    failures: Counter[str] = field(default_factory=Counter)  # how often each reason ended a job
    stops: list[str] = field(default_factory=list)  # why work was left undone, with the cure
    status: int = COMPLETE  # of the stops alone; the stage knows what is missing
    charged: float = 0.0  # against `--max-cost`, which also charges for calls whose usage is unknown
    halted: bool = False  # no new job may start
    estimates: dict[str, Forecast] | None = None  # a dry run's, by model

    @property
    def total(self) -> Spend:
        return sum(self.spend.values(), Spend())

    def stop(self, reason: str, status: int = INCOMPLETE, halt: bool = True) -> None:
        if (reason := redact(reason)) not in self.stops:
            self.stops.append(reason)
        self.status = max(self.status, status)
        self.halted |= halt

    def stop_unsaved(self, error: OSError) -> None:
        self.stop(f"Results cannot be saved: {error}. Free some space, then run the same command again.")
