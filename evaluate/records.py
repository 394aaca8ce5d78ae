"""The records that pass between the stages: question -> prompt -> reply -> mark."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import xxhash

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
        marked = (key for key, value in self.extra.items() if value in (True, 1))
        return name.casefold() in map(str.casefold, (*(self.extra.get("subset") or ()), *marked))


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


_OPTIONAL_METADATA = ("max_tokens", "served_model", "system_fingerprint", "server", "limited_by")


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
    server: str | None = None  # what the user's own server listed under the model's name
    limited_by: str | None = None  # "max_tokens" or "model", where it was cut off or refused at that limit for good

    @classmethod
    def of(cls, text: str, metadata: Mapping[str, Any], details: Mapping[str, Any]) -> "Reply":
        """The inverse of `metadata`. `details` has `reasoning`, `finish_reason` and `refusal`."""
        usage, tokens = dict(metadata.get("usage") or {}), output_tokens(metadata)
        usage.pop("completion_tokens", None)
        return cls(
            text=text,
            reasoning=details.get("reasoning") or "",
            finish_reason=details.get("finish_reason"),
            usage=usage if tokens is None else {**usage, "completion_tokens": tokens},
            seconds=finite_number(metadata.get("total_time")),
            cost=finite_number(metadata.get("cost")),
            refusal=details.get("refusal"),
            **{name: metadata[name] for name in _OPTIONAL_METADATA if name in metadata},
        )

    @property
    def tokens(self) -> int | None:
        return self.usage.get("completion_tokens")

    @property
    def id(self) -> str:
        """Ties a correction to this text."""
        return _short_id("r", self.text)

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

    @property
    def is_only_thinking(self) -> bool:
        """It ended by itself with no answer, as when a server's parser takes the whole reply for thinking."""
        return bool(self.reasoning) and not (self.text.strip() or self.truncated or self.refusal)

    def metadata(self) -> dict[str, Any]:
        """In the original release's shape, which has the time as text."""
        time = {} if self.seconds is None else {"total_time": f"{self.seconds:.3f}"}
        optional = {name: getattr(self, name) for name in _OPTIONAL_METADATA}
        known = {name: value for name, value in optional.items() if value is not None}
        return {"usage": dict(self.usage), **time, "tokens": self.tokens, "cost": self.cost, **known}


def _short_id(letter: str, text: str) -> str:
    """The letter keeps a spreadsheet from reading it as a number."""
    return letter + xxhash.xxh3_64_hexdigest(text.encode("utf-8", "surrogatepass"))[:10]


def output_tokens(metadata: Mapping[str, Any]) -> int | None:
    tokens = finite_number((metadata.get("usage") or {}).get("completion_tokens"))
    tokens = finite_number(metadata.get("tokens")) if tokens is None else tokens
    return None if tokens is None else int(tokens)


def finite_number(value: Any) -> float | None:
    try:
        return float(value) if value is not None and math.isfinite(float(value)) else None
    except (TypeError, ValueError):
        return None


@dataclass(frozen=True)
class Call:
    """One paid request, as `generate` takes it."""

    model: str
    prompt: Prompt
    max_tokens: int = DEFAULT_MAX_TOKENS
    params: Mapping[str, Any] = field(default_factory=dict)
    preferred_params: Mapping[str, Any] = field(default_factory=dict)  # sent only where the model takes them
    # For an embedded model, which cannot follow a format: the only replies that it may give.
    allowed_replies: tuple[str, ...] = ()
    # Tells apart calls that send the same request, such as two samples, and is the same in every command.
    key: str = ""
    optional: bool = False  # if its model cannot be used at all, the call fails and nothing stops
    pictures_optional: bool = False  # the same, if its model turns out not to see pictures
    is_scored: bool = False  # a reply that is cut off earns 0, so it must have had its room
    cut_short: Reply | None = None  # an earlier reply that lacked room: the call is sent only if there is more now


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


RULE, PANEL, READER = "rule", "panel", "reader"  # who gave a mark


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
    right_parts: tuple[bool, ...] = ()  # by rule, and only where the paper prints each blank's points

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


OVERRIDE = "override"  # who gave a mark that a person corrected


@dataclass(frozen=True)
class Scheme:
    """The marking scheme that a reply is marked by: the question's own, or a model's draft."""

    steps: tuple[Step, ...] = ()
    drafted_by: str = ""
    is_edited: bool = False  # a person has corrected the draft

    @property
    def step_ids(self) -> list[str]:
        """Each ties a correction to one step, for as long as that step stays as it is."""
        texts = (
            f"{step.part} {step.points:g} {step.criterion} {self.steps[:place].count(step)}"
            for place, step in enumerate(self.steps)
        )
        return [_short_id("s", text) for text in texts]


@dataclass(frozen=True)
class StepVote:
    verifier: str
    awards: tuple[float, ...]  # the points that it gave for each step
    text: str  # where it cites the reply for each step

    @property
    def points(self) -> float:
        return round(math.fsum(self.awards), 9)


@dataclass(frozen=True)
class StepMarks:
    """What a reply earns in the exam: for its steps, or for its final answer if it is a choice or a blank."""

    points: float
    marked_by: str
    reason: str
    scheme: Scheme = Scheme()
    awards: tuple[float, ...] = ()  # for each step. They add up to `points`, unless a person marked the whole reply
    votes: tuple[StepVote, ...] = ()
    corrected: tuple[int, ...] = ()  # the places of the steps that a person marked

    def with_awards(self, given: Mapping[str, float]) -> "StepMarks":
        """`given` has a person's points, by the steps' ids."""
        ids = self.scheme.step_ids if given else ()
        if not (places := tuple(place for place, name in enumerate(ids) if name in given)):
            return self
        awards = tuple(given.get(name, award) for name, award in zip(ids, self.awards, strict=True))
        return replace(self, points=round(math.fsum(awards), 9), marked_by=OVERRIDE, awards=awards, corrected=places)


@dataclass(frozen=True)
class Correction:
    """A person's word on one reply. With no `points`, `errors` or `steps`, it withdraws the one before it."""

    reply: str  # the reply's id
    points: float | None = None
    out_of: float | None = None  # the question's points at that time
    errors: int | None = None
    note: str = ""
    time: float = 0.0  # seconds since 1970
    steps: Mapping[str, float] = field(default_factory=dict)  # points, by `Scheme.step_ids`
    step_notes: Mapping[str, str] = field(default_factory=dict)

    @property
    def withdraws(self) -> bool:
        return self.points is None and self.errors is None and not self.steps


@dataclass(frozen=True)
class AuditDraw:
    """A reply was drawn for a person to mark."""

    code: str  # what the sheet calls the reply; see `report/audit.py`
    seed: int
    sheet: str  # a digest of the sheet's codes
    row: int
    time: float = 0.0


@dataclass(frozen=True)
class AuditMark:
    """The points that a person gave a drawn reply. Unlike a correction, they replace no mark."""

    code: str
    points: float | None  # None withdraws the one before it
    note: str = ""
    time: float = 0.0


SOLVER, VERIFIER, CRITIC = "solver", "verifier", "critic"
DRAFTER, STEP_VERIFIER = "scheme drafter", "step verifier"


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
    problem: str = ""  # why it has no reply or no mark, where the last command that tried could tell
    critic_failed: bool = False  # it has no critique, though one was asked for
    corrections: tuple[Correction, ...] = ()  # all that were ever made, the oldest first
    steps: StepMarks | None = None  # only in a run that was marked with `--steps`
    audit_draws: tuple[AuditDraw, ...] = ()
    audit_marks: tuple[AuditMark, ...] = ()  # the oldest first

    def audit_mark(self, code: str) -> AuditMark | None:
        return next((mark for mark in reversed(self.audit_marks) if mark.code == code), None)

    @property
    def correction(self) -> Correction | None:
        """The one that holds: the latest for this reply, unless that is a withdrawal."""
        if not (self.corrections and self.reply):
            return None
        own = [one for one in self.corrections if one.reply == self.reply.id]
        return own[-1] if own and not own[-1].withdraws else None

    @property
    def step_points(self) -> float | None:
        """A person's mark of the whole reply stands for its steps too, even where no panel has awarded them."""
        if self.steps:
            return self.steps.points
        return self.mark.points if self.mark and self.mark.marked_by == OVERRIDE else None

    def corrected(self) -> "Script":
        """With its correction in place of what the rules and judges gave."""
        if not (correction := self.correction):
            return self
        mark, critique, full, steps = self.mark, self.critique, self.question.points, self.steps
        if (points := correction.points) is not None:
            if correction.out_of and correction.out_of != full:
                points = points / correction.out_of * full
            given = Mark(points, points >= full, "", correction.note or "Overridden.", OVERRIDE)
            mark = replace(mark or given, points=points, correct=given.correct, reason=given.reason, marked_by=OVERRIDE)
            steps = steps and replace(steps, points=points, marked_by=OVERRIDE, reason=given.reason)
        steps = steps and steps.with_awards(correction.steps)
        if (errors := correction.errors) is not None:
            none = Critique(critique.critic if critique else "", critique.text if critique else "", 0, *[False] * 3)
            critique = replace(critique if critique and errors else none, errors=errors)
        return replace(self, mark=mark, critique=critique, steps=steps)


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
