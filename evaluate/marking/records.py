"""What marking produces. Each result says what was read, who decided and why."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

RULE, PANEL = "rule", "panel"
PARTIAL_CREDIT = ("none", "half", "proportional", "stated")


@dataclass(frozen=True)
class MarkingOptions:
    strict_box: bool = False
    always_verify: bool = False
    partial_credit: str = "none"


@dataclass(frozen=True)
class Vote:
    verifier: str
    right: int
    parts: int
    points: float
    text: str


@dataclass(frozen=True)
class Mark:
    points: float
    correct: bool
    extracted: str
    reason: str
    marked_by: str = RULE
    unboxed: bool = False
    votes: tuple[Vote, ...] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)  # a benchmark's own measurements, as JSON values

    @property
    def split(self) -> bool:
        return len({vote.right / vote.parts for vote in self.votes}) > 1


@dataclass(frozen=True)
class Referral:
    """The rules could not prove a mark, so the panel decides."""

    extracted: str
    reason: str
    parts: tuple[str, ...]  # the key as verifiers see it, one string per part; never empty
    unboxed: bool = False
    figures: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Critique:
    critic: str
    text: str
    errors: int
    cie: bool
    lae: bool
    dre: bool
