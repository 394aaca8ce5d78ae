"""The records that pass between the stages: question -> prompt -> reply -> mark."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .dates import Period

CHOICE, BLANK, OPEN, PROOF, UNKNOWN = "multiple_choice", "fill_in_blank", "open_ended", "proving", "unknown"
SUBJECTS = ("math", "physics", "chemistry", "biology")
DEFAULT_POINTS = 10.0
DEFAULT_MAX_TOKENS = 32768


@dataclass(frozen=True)
class Step:
    """One step of a marking scheme."""

    points: float
    criterion: str
    part: str = ""  # such as "(1)"


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    answer: tuple[str, ...] = ()
    kind: str = UNKNOWN
    kind_raw: str = ""
    point_value: float | None = None
    subject: str = ""
    set: str = ""
    solution: str = ""
    knowledge_points: str = ""
    images: tuple[str, ...] = ()  # absolute paths, or remote links, which are never fetched
    id_is_generated: bool = False  # such an id shifts when a question is inserted above it
    extra: Mapping[str, Any] = field(default_factory=dict)  # the source's other fields
    date: Period | None = None
    marking_scheme: tuple[Step, ...] = ()  # its points add up to the question's
    options_added: bool = False  # the source has them in columns of their own, and they were joined to `text`
    damage: str = ""  # what the loader found that makes it unfair to mark; see `why_damaged`

    @property
    def points(self) -> float:
        return DEFAULT_POINTS if self.point_value is None else self.point_value

    def in_subset(self, name: str) -> bool:
        return name in (self.extra.get("subset") or ()) or self.extra.get(name) in (True, 1)


@dataclass(frozen=True)
class Source:
    """What the flags say about where questions come from. A run's manifest records it."""

    benchmark: str = "livek12bench"
    split: str | None = None
    json_path: str | None = None
    dataset: str | None = None  # None: the benchmark's own hub id
    subject: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # the benchmark's own flags that were given
    native: str | None = None  # `--native`, on the stages after solving
    native_models: tuple[str, ...] = ()  # the models named beside it


@dataclass(frozen=True)
class Paper:
    """A split-and-subject slice or a whole local file, in order, before `--ids` and `--limit`."""

    name: str
    questions: tuple[Question, ...]
    revision: str | None = None


@dataclass(frozen=True)
class Picture:
    """Files that are read and encoded only when they are sent. Several are stitched into one."""

    paths: tuple[str, ...]


@dataclass(frozen=True)
class Prompt:
    system: str
    parts: tuple[str | Picture, ...]
    shared: int = 0  # how many of the first parts other prompts have too, so that a provider may cache them

    @property
    def picture_paths(self) -> list[str]:
        return [path for part in self.parts if isinstance(part, Picture) for path in part.paths]


@dataclass(frozen=True)
class Reply:
    text: str  # never the thinking
    reasoning: str = ""
    finish_reason: str | None = None
    usage: Mapping[str, Any] = field(default_factory=dict)
    seconds: float | None = None
    cost: float | None = None  # US dollars; None when the price is unknown
    refusal: str | None = None  # why the model would not or could not take the question
    max_tokens: int | None = None  # the limit that was sent, where it had to be lower than the one asked for
    served_model: str | None = None  # as the server names it
    system_fingerprint: str | None = None
    rate_limits: Mapping[str, str] = field(default_factory=dict, compare=False)  # the headers; never stored

    @property
    def tokens(self) -> int | None:
        return self.usage.get("completion_tokens")

    @property
    def truncated(self) -> bool:
        return self.finish_reason == "length"

    @property
    def blank(self) -> bool:
        """There is nothing for a judge to read."""
        return bool(self.refusal) or not self.text.strip()

    @property
    def is_empty(self) -> bool:
        """The model wrote nothing at all. Without a count, a reply that hit the limit may have been all thinking."""
        wrote = self.text.strip() or self.reasoning or self.tokens or (self.truncated and self.tokens is None)
        return not (wrote or self.refusal)

    def metadata(self) -> dict[str, Any]:
        """In the original release's shape, which has the time as text."""
        time = {} if self.seconds is None else {"total_time": f"{self.seconds:.3f}"}
        optional = {name: getattr(self, name) for name in ("max_tokens", "served_model", "system_fingerprint")}
        known = {name: value for name, value in optional.items() if value is not None}
        return {"usage": dict(self.usage), **time, "tokens": self.tokens, "cost": self.cost, **known}


@dataclass(frozen=True)
class Spend:
    """A sum of paid calls. Calls of unknown price are counted, never taken as free."""

    calls: int = 0
    unpriced: int = 0
    dollars: float = 0.0
    tokens: int = 0

    @classmethod
    def of(cls, reply: Reply) -> "Spend":
        return cls(1, int(reply.cost is None), reply.cost or 0.0, reply.tokens or 0)

    @property
    def cost(self) -> float | None:
        return None if self.unpriced else self.dollars

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls + other.calls,
            self.unpriced + other.unpriced,
            self.dollars + other.dollars,
            self.tokens + other.tokens,
        )

    def __str__(self) -> str:
        amount = f"${self.dollars:.4f}" if self.dollars < 1 else f"${self.dollars:,.2f}"
        if not self.unpriced:
            return amount
        return f"{amount} + unknown" if self.dollars else "unknown"


# Who gave a mark. `UNREAD` is the 0 of a choice that needed a reader when none could be used.
RULE, PANEL, READER, UNREAD = "rule", "panel", "reader", "unread"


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
class Reading:
    """Which options a reply chooses, as a model read it."""

    reader: str
    letters: str  # in order; empty if it chooses none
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
    reading: Reading | None = None

    @property
    def unread(self) -> bool:
        return self.marked_by == UNREAD

    @property
    def split(self) -> bool:
        return len({vote.right / vote.parts for vote in self.votes}) > 1


@dataclass(frozen=True)
class Referral:
    """The rules could not prove a mark, so a model decides."""

    extracted: str
    reason: str
    parts: tuple[str, ...]  # the key as verifiers see it, one string per part; never empty
    unboxed: bool = False
    figures: Mapping[str, Any] = field(default_factory=dict)
    to_reader: bool = False  # all that is unsure is which options were chosen, so no panel is needed


@dataclass(frozen=True)
class Critique:
    critic: str
    text: str
    errors: int
    cie: bool
    lae: bool
    dre: bool


SOLVER, VERIFIER, CRITIC = "solver", "verifier", "critic"


@dataclass(frozen=True)
class Script:
    """What is absent, failed or out of date is `None`, so a script without a mark is a missing question."""

    question: Question
    model: str
    sample: int = 0
    reply: Reply | None = None
    mark: Mark | None = None
    critique: Critique | None = None
    excluded: bool | None = None  # None: the filter has not drawn for this question
    spend: Mapping[str, Spend] = field(default_factory=dict)  # by role, over every call ever paid for


@dataclass(frozen=True)
class Task:
    """Free work, done in a process that can be killed. Its outcome is the function's result or a `Failure`."""

    function: Callable[..., Any]  # a module-level function; arguments and result must pickle
    arguments: tuple[Any, ...]
    seconds: float = 10.0
    # Called once in each process, before the clock starts: slow imports belong here.
    warm_up: Callable[[], object] | None = None


@dataclass(frozen=True)
class Failure:
    reason: str
    lost: bool = False  # the worker died, which says nothing about the job
    unusable: bool = False  # an optional call's model is unknown, or its key is missing or refused
